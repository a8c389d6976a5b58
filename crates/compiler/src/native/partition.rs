//! Divides the native functions into chunks.
//!
//! A call within a chunk is a jump, and one between chunks passes through the interpreter. But
//! LLVM's time grows faster than a function's size. So chunks are bounded, and the calls that
//! are likely to run most often are joined first.

use super::frame::Frame;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use petgraph::unionfind::UnionFind;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The largest [`size`] of a chunk. A larger function is a chunk by itself.
const MAX_CHUNK: usize = 3000;
/// The greatest [`heat`].
const HOTTEST: usize = 8;

fn size(frame: &Frame) -> usize {
    let native = frame
        .function
        .blocks
        .iter()
        .filter(|&(label, _)| frame.is_native[label]);
    native.map(|(_, block)| 1 + block.instrs.len()).sum()
}

/// What each function calls or makes a closure of, and within how many loops.
fn references(program: &Program, reach: &Reach) -> Vec<(FunctionId, FunctionId, usize)> {
    let mut references = Vec::new();
    for id in reach.functions() {
        let function = &program.functions[id];
        let loops = Graph::new(function).loops();
        let recurses = program.calls_itself(id);
        for (label, block) in &function.blocks {
            let depth = if block.is_cold() {
                0
            } else {
                loops[label].len() + usize::from(recurses)
            };
            for instr in &block.instrs {
                if let Op::Call(callee) = instr.op {
                    references.push((id, callee, depth));
                }
            }
            for operand in block.operands() {
                // A closure that is static is named by its block.
                let code = match operand {
                    Operand::Object(object) => {
                        program.objects[object].content.fields().first().copied()
                    }
                    other => Some(other),
                };
                if let Some(Operand::Code(code)) = code {
                    references.push((id, code, depth + usize::from(depth > 0)));
                }
            }
        }
        // Deeper in the data, such as in a record of functions.
        let holders = reach.chain(Item::Function(id)).skip(1);
        if let Some(holder) = holders.take(16).find_map(Item::function) {
            references.push((holder, id, 0));
        }
    }
    references.retain(|(from, to, _)| from != to);
    references
}

/// For each function, the most loops on a way to it from the program's start.
fn heat(references: &[(FunctionId, FunctionId, usize)]) -> SecondaryMap<FunctionId, usize> {
    let mut heat = SecondaryMap::<FunctionId, usize>::new();
    for _ in 0..2 {
        for &(from, to, depth) in references {
            heat[to] = heat[to].max(heat[from] + depth).min(HOTTEST);
        }
    }
    heat
}

pub fn chunks(
    program: &Program,
    reach: &Reach,
    native: &BTreeMap<FunctionId, Frame>,
) -> Vec<Vec<FunctionId>> {
    let mut references = references(program, reach);
    let heat = heat(&references);
    references.sort_by_key(|&(from, _, depth)| Reverse(heat[from] + depth));
    let mut sizes: BTreeMap<_, _> = native
        .iter()
        .map(|(id, frame)| (id.as_u32(), size(frame)))
        .collect();
    let mut groups = UnionFind::new(program.functions.len());
    for (from, to, _) in references {
        let [a, b] = [from, to].map(|id| groups.find_mut(id.as_u32()));
        if let (Some(first), Some(second)) = (sizes.get(&a), sizes.get(&b))
            && let together @ ..=MAX_CHUNK = first + second
            && groups.union(a, b)
        {
            sizes.insert(groups.find(a), together);
        }
    }
    let mut members = BTreeMap::<u32, Vec<FunctionId>>::new();
    for &id in native.keys() {
        members
            .entry(groups.find(id.as_u32()))
            .or_default()
            .push(id);
    }
    let mut members: Vec<_> = members
        .into_iter()
        .map(|(leader, ids)| (sizes[&leader], ids))
        .collect();
    members.sort_by_key(|&(size, _)| Reverse(size));
    let mut chunks = Vec::<(usize, Vec<FunctionId>)>::new();
    for (size, ids) in members {
        match chunks
            .iter_mut()
            .find(|(filled, _)| filled + size <= MAX_CHUNK)
        {
            Some((filled, chunk)) => (*filled += size, chunk.extend(ids)).1,
            None => chunks.push((size, ids)),
        }
    }
    chunks.into_iter().map(|(_, chunk)| chunk).collect()
}
