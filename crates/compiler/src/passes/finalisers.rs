//! Has a program that registers finalisers run them. The VM never calls OCaml, so such a program
//! asks for them itself: after the calls of `Gc`, in each loop, and on entering a function. Other
//! programs pay nothing.

use crate::ir::*;

pub fn add_polls(program: &mut Program) {
    if !program
        .functions
        .values()
        .flat_map(Function::instrs)
        .any(|instr| program.has_role(instr.op, Role::RegisterFinaliser))
    {
        return;
    }
    let functions = program.live_functions();
    let poll = poll_function(program);
    let poll = Op::Call(program.functions.push(poll));
    for id in functions {
        // The entry function has no handler yet, and the one for exceptions has none left.
        let is_unguarded = id == program.entry
            || program.functions[program.entry]
                .callees()
                .any(|callee| callee == id && id != program.toplevel);
        if !is_unguarded {
            program.with_function(id, |function, program| insert(function, program, poll));
        }
    }
}

fn insert(function: &mut Function, program: &Program, poll: Op) {
    let graph = Graph::new(function);
    let makes_calls = function.instrs().any(|instr| instr.op.is_call());
    for &label in &graph.order {
        let mut instrs = Vec::new();
        if graph.is_loop_header(label) || label == ENTRY && makes_calls {
            function.emit(&mut instrs, poll, &[], function.blocks[label].end.at);
        }
        for instr in std::mem::take(&mut function.blocks[label].instrs) {
            let collects = program.has_role(instr.op, Role::Collect);
            let at = instr.at;
            instrs.push(instr);
            if collects {
                function.emit(&mut instrs, poll, &[], at);
            }
        }
        function.blocks[label].instrs = instrs;
    }
}

/// Runs the finalisers that are due. An exception from one interrupts the program where it polled,
/// but the handlers of effects around that place are hidden from it.
fn poll_function(program: &Program) -> Function {
    let [due, done, hide, reveal] = [
        Role::StartFinaliser,
        Role::EndFinaliser,
        Role::HideFibers,
        Role::RevealFibers,
    ]
    .map(|role| Op::Primitive(program.builtin(role)));
    let (mut builder, _) = Builder::new("<finalisers>".into(), 0);
    let (finished, (handler, exception)) = (builder.block(), builder.block_with(1));
    builder.end_and_continue(Exit::Jump, &[], &[]);
    let again = builder.current;
    let next = builder.push(due, &[UNIT]);
    builder.end_and_continue(Exit::Branch, &[next], &[finished]);
    let fibers = builder.push(hide, &[UNIT]);
    builder.end_and_continue(Exit::Try, &[], &[handler]);
    let args = [1, 0].map(|index| builder.push(Op::Field(index), &[next]));
    builder.push(Op::Apply, &args);
    builder.end_and_continue(Exit::EndTry, &[], &[]);
    builder.push(reveal, &[fibers]);
    builder.push(done, &[UNIT]);
    builder.end(Exit::Jump, &[], &[again]);
    builder.current = handler;
    builder.push(reveal, &[fibers]);
    builder.push(done, &[UNIT]);
    builder.end(
        Exit::Raise(crate::read::RaiseKind::Reraise),
        &exception,
        &[],
    );
    builder.current = finished;
    builder.returning(UNIT)
}
