//! What a program needs for backtraces: calls of the VM's monitor, and the source map.
//!
//! Both come after the optimiser, which therefore makes the same code with and without them.

mod source;
mod table;

use crate::ir::*;
use crate::options::Backtraces;
use crate::read::RaiseKind;
use crate::{Compiled, Error, emit};
use ocaml_riot_image::source_map::{HEADER_BYTES, SourceMap};
use ocaml_riot_vm::service;
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// Has each `raise` recorded, and gives the string that is to hold the table.
pub fn instrument(program: &mut Program, backtraces: Backtraces) -> Option<Operand> {
    backtraces.postmortem()?;
    let [start, raising, reraising] = [Role::StartMonitor, Role::NoteRaise, Role::NoteReraise]
        .map(|role| Op::Primitive(program.builtin(role)));
    for function in program.functions.values_mut() {
        for label in function.blocks.keys() {
            let End { exit, args, at, .. } = function.blocks[label].end.clone();
            let op = match exit {
                Exit::Raise(RaiseKind::Regular) => raising,
                Exit::Raise(RaiseKind::Reraise) => reraising,
                _ => continue,
            };
            let call = function.instr(Repr::Value, op, &args, at);
            function.blocks[label].instrs.push(call);
        }
    }
    let table = program.constant(Content::String(Vec::new()));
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
                | ConstByte
                | ConstHalf
                | ConstWord
                | ConstPair
                | Jump
                | MoveJump
                | Step
                | StepHalf
                | PopTrap
                | Raise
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
