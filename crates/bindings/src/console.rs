//! Standard input from a serial terminal.

use ocaml_riot_vm::{Service, Vm};

pub trait Console {
    /// The next byte, if one has arrived. Its arrival ends [`Events::wait`](crate::event::Events::wait).
    fn take_input(&mut self) -> Option<u8>;
}

fn take<B: Console>(vm: &mut Vm<B>, (): ()) -> i32 {
    vm.board.take_input().map_or(-1, i32::from)
}

pub const SERVICE: Service = Service::named("console")
    .modules(&["stdio_available"])
    .needs(&[&crate::event::SERVICE, &ocaml_riot_vm::service::STDIN]);

ocaml_riot_vm::primitives! {
    for Console, needs SERVICE;
    take(Unit) -> Int, World = "riot_console_take";
}
