//! What a program needs for backtraces: calls of the VM's monitor, and the table of its sites.
//!
//! Both come after the optimiser, which therefore makes the same code with and without them.

mod source;
mod table;

use crate::ir::*;
use crate::read::RaiseKind;
use crate::{Compiled, Error, emit};
use ocaml_riot_image::sites::{HEADER_BYTES, Sites};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::Hasher;

/// What follows the name of an uncaught exception.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Backtraces {
    #[default]
    None,
    /// Numbers, which [`Compiled::sites`] turns into text.
    Positions,
    /// Text. GDB can stop the program at any OCaml function too.
    Names,
    /// Names, which the program can also get from `Printexc`. One that asks for them always has this.
    #[strum(disabled)]
    Readable,
}

impl Backtraces {
    /// The primitive that prints one.
    pub(crate) fn postmortem(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Positions => Some("ocaml_riot_postmortem_positions"),
            Self::Names | Self::Readable => Some("ocaml_riot_postmortem_names"),
        }
    }
}

/// Puts the primitives that read real backtraces in place of those that give empty ones.
pub fn choose_primitives(
    names: &mut FxHashMap<(&'static str, usize), PrimitiveId>,
    backtraces: Backtraces,
) {
    if backtraces == Backtraces::Readable {
        let recorded = names.iter().filter_map(|(&(name, arity), &id)| {
            Some(((name.strip_prefix("recorded:")?, arity), id))
        });
        names.extend(recorded.collect::<Vec<_>>());
    }
}

pub fn reads_backtraces(program: &Program) -> bool {
    let reach = Reach::of(program);
    let mut instrs = reach
        .functions()
        .flat_map(|id| program.functions[id].instrs());
    instrs.any(|instr| {
        program.calls_any(
            instr.op,
            &["caml_record_backtrace", "caml_get_current_callstack"],
        )
    })
}

/// Has each `raise` recorded, and gives the string that is to hold the table.
pub fn instrument(program: &mut Program, backtraces: Backtraces) -> Option<Operand> {
    backtraces.postmortem()?;
    let [start, raising, reraising] = [
        "ocaml_riot_monitor",
        "ocaml_riot_raising",
        "ocaml_riot_reraising",
    ]
    .map(|name| Op::Primitive(program.builtin(name, 1)));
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
    pub fn sites(&self) -> Sites<'_> {
        Sites(&self.sites)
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
            primitive.path.starts_with("ocaml_riot_vm::monitor::")
                || ["caml_gc_stat", "caml_gc_quick_stat", "caml_gc_counters"]
                    .contains(&primitive.names[0])
        })
    }
}
