//! Closes the gaps that unused captures leave in closures.
//!
//! Closures that one instruction may read have to agree on their layout, so they are renumbered
//! together. That is done only where every access is known, and at a fixed index.

use crate::flow::{Flow, Node};
use crate::ir::*;

/// Needs `flow` to describe the program as it is.
pub fn run(program: &mut Program, flow: &Flow) {
    let mut accesses = Vec::new();
    for_each_instr(program, flow, |instr, nodes, _| {
        accesses.extend(Access::of(instr).map(|access| (nodes[0], access.index)))
    });
    let layouts = flow.closure_layouts(&accesses);
    for_each_instr(program, flow, |instr, nodes, result| {
        match (instr.op, Access::of(instr)) {
            (Op::Block(_), _) => {
                if let Some(kept) = layouts.of(result) {
                    instr.args = select(&instr.args, kept).collect();
                }
            }
            (_, Some(access)) => {
                let Some(index) = layouts
                    .of(nodes[0])
                    .and_then(|kept| kept.binary_search(&access.index).ok())
                else {
                    return;
                };
                Access::renumber(instr, index);
            }
            _ => {}
        }
    });
    for (id, object) in &mut program.objects {
        if let (Content::Fields(_, fields), Some(kept)) =
            (&mut object.content, layouts.of_object(id))
        {
            *fields = select(fields, kept).collect();
        }
    }
    // Their closures may have another layout now than new ones would.
    program.partials.clear();
}

/// A closure that is too short for a field is of a kind that the read of it never meets.
fn select(fields: &[Operand], kept: &[usize]) -> impl Iterator<Item = Operand> {
    kept.iter().map_while(|&index| fields.get(index).copied())
}

/// Visits the instructions that can run, with the nodes of their operands and result.
pub(super) fn for_each_instr(
    program: &mut Program,
    flow: &Flow,
    mut visit: impl FnMut(&mut Instr, &[Node], Node),
) {
    for (id, function) in &mut program.functions {
        let Some(nodes) = flow.functions.get(&id) else {
            continue;
        };
        for (label, block) in &mut function.blocks {
            for (instr, operands) in block.instrs.iter_mut().zip(&nodes.operands[label]) {
                visit(instr, operands, nodes.var(instr.result));
            }
        }
    }
}
