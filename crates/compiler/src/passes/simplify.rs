//! Runs the passes that look at one function at a time.

use super::{fold, handlers, hoist, loops, ranges, scalars, sink, split, thread};
use crate::ir::*;
use crate::options::{Enabled, Pass};

/// How often the passes may take turns on one function.
const MOST_TURNS: usize = 8;

pub fn all(program: &mut Program, enabled: Enabled) {
    for id in program.live_functions() {
        program.with_function(id, |function, program| {
            let promotes = id == program.toplevel && !program.observes_lifetimes;
            simplify(function, id, program, enabled, promotes);
        });
    }
}

/// Runs the passes that gain most once no more is inlined, and that open up little for the others.
pub fn finish(program: &mut Program, enabled: Enabled) {
    let has_fibers = (program.functions.values().flat_map(Function::instrs))
        .any(|instr| matches!(instr.op, Op::Effect(_)));
    for id in program.live_functions() {
        program.with_function(id, |function, program| {
            if enabled.has(Pass::Ranges) && ranges::run(function, program) {
                simplify(function, id, program, enabled, false);
            }
            if enabled.has(Pass::Hoist) && hoist::run(function, program, has_fibers) {
                simplify(function, id, program, enabled, false);
            }
        });
    }
}

/// Runs them until they find little more to do. `promotes` lets blocks that are made once become static.
pub fn simplify(
    function: &mut Function,
    id: FunctionId,
    program: &mut Program,
    enabled: Enabled,
    promotes: bool,
) {
    clean(function, program);
    // A pass tells whether it has changed the function.
    let mut run = |pass: Pass, run: &dyn Fn(&mut Function, &mut Program) -> bool| {
        let changed = enabled.has(pass) && run(function, program);
        if changed {
            clean(function, program);
            check::after(&pass.to_string(), function);
        }
        changed
    };
    for _ in 0..MOST_TURNS {
        let changes = [
            run(Pass::Fold, &|function, program| {
                fold::run(function, program, promotes)
            }),
            run(Pass::Loops, &|function, _| loops::run(function, id)),
            run(Pass::Handlers, &|function, program| {
                handlers::run(function, program)
            }),
            run(Pass::Thread, &|function, _| thread::run(function)),
            run(Pass::Scalars, &|function, _| scalars::run(function)),
            run(Pass::Unbox, &|function, program| {
                split::run(function, program)
            }),
        ];
        if !changes.contains(&true) {
            break;
        }
    }
    run(Pass::Sink, &|function, program| {
        sink::run(function, program)
    });
}
