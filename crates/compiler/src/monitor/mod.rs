//! What a program needs for backtraces: [`keys`] for its raises and handlers, and the source map.
//!
//! Both come after the optimiser, which therefore makes the same code with and without them.

mod keys;
mod source;
mod table;

use crate::flow::Flow;
use crate::ir::*;
use crate::options::Backtraces;
use crate::{Compiled, Error, emit};
use ocaml_riot_image::source_map::{HEADER_BYTES, SourceMap};
use ocaml_riot_vm::service;
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// Has each `raise` recorded that may need to be, and gives the string that is to hold the table.
pub fn instrument(
    program: &mut Program,
    flow: Option<&Flow>,
    backtraces: Backtraces,
) -> Option<Operand> {
    backtraces.postmortem()?;
    // A program that reads backtraces may do so in any handler.
    keys::add(program, flow.filter(|_| backtraces != Backtraces::Readable));
    let [start, print] =
        [Role::StartMonitor, Role::PrintPositions].map(|role| Op::Primitive(program.builtin(role)));
    let table = program.constant(Content::String(Vec::new()));
    if backtraces == Backtraces::Positions {
        let functions = program.functions.values_mut();
        let blocks = functions.flat_map(|function| function.blocks.values_mut());
        for instr in blocks
            .flat_map(|block| &mut block.instrs)
            .filter(|instr| instr.op == print)
        {
            instr.args[0] = table;
        }
        return Some(table);
    }
    let entry = &mut program.functions[program.entry];
    let call = entry.instr(Repr::Value, start, &[table], Place::default());
    entry.blocks[ENTRY].instrs.insert(0, call);
    Some(table)
}

/// Gives the table for every instruction, and puts in `string` as much of one as the device needs.
pub fn fill_table(
    program: &mut Program,
    code: &emit::Code,
    string: Option<Operand>,
    backtraces: Backtraces,
) -> Result<Vec<u8>, Error> {
    let mut complete = table::write(program, code, false, |_| true);
    if let Some(Operand::Object(string)) = string {
        let mut hasher = FxHasher::default();
        hasher.write(&code.image(program, emit::Vocabulary::Trimmed)?.0.bytes);
        hasher.write(&complete);
        let mut kept = match backtraces {
            Backtraces::Positions => vec![0; HEADER_BYTES / 2],
            _ => table::write(
                program,
                code,
                backtraces == Backtraces::Readable,
                can_be_in_backtrace,
            ),
        };
        for table in [&mut complete, &mut kept] {
            table[..4].copy_from_slice(&(hasher.finish() as u32).to_le_bytes());
        }
        program.objects[string].content = Content::String(kept);
    }
    Ok(complete)
}

/// Whether an instruction may call, raise, allocate or catch.
fn can_be_in_backtrace(opcode: Opcode) -> bool {
    use Opcode::*;
    use ocaml_riot_image::Tree;
    fn can_fail(tree: Tree) -> bool {
        matches!(tree, Tree::Apply(operation, trees)
            if matches!(operation.class(), Class::Check | Class::Allocate) || trees.iter().copied().any(can_fail))
    }
    match opcode.computes() {
        Some((_, tree)) => can_fail(tree),
        None => !matches!(
            opcode,
            Move | Move2
                | MovePair
                | Fields01
                | GetFields
                | ConstByte
                | ConstHalf
                | ConstWord
                | ConstPair
                | Jump
                | MoveJump
                | Step
                | StepHalf
                | PopTrap
        ),
    }
}

impl Compiled {
    /// Where in the source each instruction comes from.
    pub fn source_map(&self) -> SourceMap<'_> {
        SourceMap(&self.source_map)
    }

    /// The position at which each function of the image starts.
    pub fn function_starts(&self) -> impl Iterator<Item = u32> {
        let functions = &self.layout.functions;
        functions
            .iter()
            .map(|placed| placed.code.start - functions[0].code.start)
    }

    /// Whether the VM for this program needs the feature `monitor`.
    pub fn needs_monitor(&self) -> bool {
        self.primitives().any(|primitive| {
            [Some(&service::MONITOR), Some(&service::MEMORY)].contains(&primitive.needs)
        })
    }
}
