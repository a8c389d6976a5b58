//! The event loop's two ways into the start and the end of a program. The compiler writes the code
//! for both, so their functions here are never called.

pub use ocaml_riot_vm::System;
use ocaml_riot_vm::{Runtime, Stop, Value};

fn replaced(runtime: &mut Runtime, _: Value) -> Stop {
    runtime.exit(ocaml_riot_vm::interpreter::UNREACHABLE)
}

use {replaced as after_application, replaced as end_as_uncaught};

ocaml_riot_vm::primitives! {
    for System;
    after_application(Escape) -> Never, World = "riot_after_application" as AfterApplication;
    end_as_uncaught(Escape) -> Never, World = "riot_uncaught" as EndAsUncaught;
}
