//! Standard input from a serial terminal.

use crate::standard_input::StandardInput;
use ocaml_riot_vm::{Service, System, Value, Vm};

pub trait Console: System {
    /// The next byte, if one has arrived. Its arrival ends [`Events::wait`](crate::event::Events::wait).
    fn take_input(&mut self) -> Option<u8>;

    /// Lends the state, while no interrupt can touch it.
    fn with_input<R>(&mut self, f: impl FnOnce(&mut StandardInput) -> R) -> R;
}

fn take_held<B: Console>(vm: &mut Vm<B>, channel: Value) -> Option<u8> {
    let byte = vm.take_held(channel)?;
    vm.board.with_input(|input| input.decode(byte))
}

/// The caller keeps the byte in `unread` until the program gets it, so `stdin` must look there too.
fn take<B: Console>(vm: &mut Vm<B>, stdin: Value, unread: Value) -> i32 {
    vm.share_input(stdin, unread, take_held);
    let byte = vm.board.take_input();
    if byte.is_some() {
        // The event loop reports what this reader misses.
        vm.board.with_input(StandardInput::advance);
    }
    byte.map_or(-1, i32::from)
}

fn swap_ending<B: Console>(vm: &mut Vm<B>, byte: i32) -> i32 {
    let swap = |input: &mut StandardInput| core::mem::replace(&mut input.ending, byte as u8);
    vm.board.with_input(swap).into()
}

pub const SERVICE: Service = Service::named("console")
    .modules(&["stdio_available"])
    .needs(&[&crate::event::SERVICE, &ocaml_riot_vm::service::STDIN]);

ocaml_riot_vm::primitives! {
    for Console, needs SERVICE;
    take(Escape, Escape) -> Int, World = "riot_console_take" as Needs(SharedInput);
    swap_ending(Int) -> Int, World = "riot_console_swap_ending";
}
