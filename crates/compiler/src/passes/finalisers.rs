//! Has a program that registers finalisers run them. The VM never calls OCaml, so such a program
//! asks for them itself: after the calls of `Gc`, in each loop, and on entering a function. Other
//! programs pay nothing.

use crate::flow::{self, Nodes};
use crate::ir::*;

const REGISTER: &[&str] = &[
    "caml_final_register",
    "caml_final_register_called_without_value",
];

const WATCH: &[&str] = &[
    "caml_ephe_create",
    "caml_obj_is_shared",
    "caml_gc_minor_words",
];

/// Whether the program reaches weak pointers, finalisers or the count of allocated words, and so can
/// tell when a block is made or dies. Unless it `analyses`, whatever is linked counts as reached.
pub fn observes_lifetimes(program: &Program, analyses: bool) -> bool {
    let observes =
        |instr: &Instr| program.calls_any(instr.op, REGISTER) || program.calls_any(instr.op, WATCH);
    let is_reached = |(&id, nodes): (&FunctionId, &Nodes)| {
        let mut blocks = program.functions[id].blocks.iter();
        blocks.any(|(label, block)| nodes.reaches(label) && block.instrs.iter().any(observes))
    };
    let mut instrs = program.functions.values().flat_map(Function::instrs);
    instrs.any(observes) && (!analyses || flow::analyse(program).functions.iter().any(is_reached))
}

pub fn add_polls(program: &mut Program) {
    if !program
        .functions
        .values()
        .flat_map(Function::instrs)
        .any(|instr| program.calls_any(instr.op, REGISTER))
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
            let collects = matches!(instr.op, Op::Primitive(id) if program.primitives[id].names[0].starts_with("caml_gc_"));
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
        "ocaml_riot_finaliser_due",
        "ocaml_riot_finaliser_done",
        "ocaml_riot_hide_fibers",
        "ocaml_riot_reveal_fibers",
    ]
    .map(|name| Op::Primitive(program.builtin(name, 1)));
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
