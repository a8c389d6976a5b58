//! What the stock runtime does around the top level, written in the IR so that it is optimised,
//! and trimmed, with the program.

use super::Lifter;
use super::libraries::is_unix;
use crate::ir::*;
use crate::read::Instr as Bytecode;

/// Applies the closure in `cell`, if there is one.
pub(super) fn apply_registered(
    builder: &mut Builder,
    cell: ObjectId,
    args: &[Operand],
    then: impl FnOnce(&mut Builder),
) {
    let closure = builder.push(Operation::field, &[Operand::Object(cell), UNIT]);
    builder.when(closure, |builder| {
        builder.push(Op::Apply, &[args, &[closure]].concat());
        then(builder);
    });
}

impl Lifter<'_> {
    pub(super) fn entry_function(&self) -> Function {
        let (mut builder, _) = Builder::new("<entry>".into(), 0);
        let (handler, exception) = builder.block_with(1);
        builder.end_and_continue(Exit::Try, &[], &[handler]);
        builder.push(Op::Call(self.program.toplevel), &[]);
        builder.current = handler;
        builder.push(Op::Call(self.uncaught), &exception);
        builder.function
    }

    /// Runs the exit handlers, prints an exception and exits.
    pub(super) fn uncaught_function(&mut self) -> Function {
        // This stands for the source map, which is written last.
        let source_map = match self.backtraces {
            crate::Backtraces::Positions => self.program.constant(Content::String(Vec::new())),
            _ => UNIT,
        };
        let (mut builder, exception) = Builder::new("<uncaught exception>".into(), 1);
        let postmortem = self.backtraces.postmortem();
        let call = |builder: &mut Builder, role, argument| {
            builder.push(Op::Primitive(self.program.builtin(role)), &[argument])
        };
        let end = |builder: &mut Builder| {
            postmortem.inspect(|&role| _ = call(builder, role, source_map));
            call(builder, Role::Exit, Operand::Int(2));
        };
        if postmortem.is_some() {
            call(&mut builder, Role::NoteCrash, exception[0]);
        }
        builder.ignoring_exceptions(|builder| {
            if self.needs_printexc() {
                // Its handler drops its own exceptions, so without room it may have printed nothing.
                call(builder, Role::HadRoom, UNIT);
                apply_registered(
                    builder,
                    self.cells.uncaught_handler,
                    &[exception[0], UNIT],
                    |builder| {
                        let had_room = call(builder, Role::HadRoom, UNIT);
                        builder.when(had_room, end);
                    },
                );
            }
            apply_registered(builder, self.cells.at_exit, &[UNIT], |_| {});
        });
        if postmortem.is_some() {
            call(&mut builder, Role::DescribeException, exception[0]);
            end(&mut builder);
        } else {
            call(&mut builder, Role::ReportUncaught, exception[0]);
        }
        builder.function
    }

    /// `Printexc` takes over uncaught exceptions as soon as it is linked, and brings most of `Printf`
    /// with it. That is only worth it if the program may have given it printers or a handler, or
    /// uses effects, whose exceptions need theirs.
    /// The printer that `Unix` registers is only for its own exception.
    fn needs_printexc(&self) -> bool {
        self.executable
            .code
            .iter()
            .enumerate()
            .any(|(index, (_, instr))| match instr {
                Bytecode::GetGlobal(slot) => {
                    let name = self.executable.global_names[*slot as usize]
                        .as_deref()
                        .unwrap_or_default();
                    ["Stdlib__Printexc", "Stdlib__printexc"].contains(&name)
                        && !is_stdlib(&self.unit_at(index))
                        && (!is_unix(&self.unit_at(index)) || self.names_unix_error())
                }
                Bytecode::Perform => !is_stdlib(&self.unit_at(index)),
                _ => false,
            })
    }
}
