//! Updates that the program receives. The rules are those of the crate `ocaml-riot-update`.

use crate::board::reboot;
use crate::restart::{crash, reset};
use ocaml_riot_update::{Device, Refusal, Sender, Ticket, Updater};
use ocaml_riot_vm::{Result, Service, Value, Vm, service};

pub trait Updates {
    type Device: Device;

    /// Lends the updater, which has booted, while the serial link waits.
    fn with_updater<R>(&mut self, f: impl FnOnce(&mut Updater, &mut Self::Device) -> R) -> R;

    /// Calls off the reset at the end of the trial.
    fn end_trial(&mut self);
}

fn start<B: Updates>(vm: &mut Vm<B>, (): ()) -> i32 {
    let start = |updater: &mut Updater, device: &mut _| updater.start(device, Sender::Program);
    vm.board.with_updater(start) as i32
}

fn write<B: Updates>(vm: &mut Vm<B>, ticket: i32, piece: Value) -> i32 {
    let memory = vm.memory();
    let outcome = (vm.board).with_updater(|updater, device| {
        updater.write(device, ticket as Ticket, memory.bytes(piece))
    });
    Refusal::status(outcome).into()
}

fn finish<B: Updates>(vm: &mut Vm<B>, ticket: i32) -> i32 {
    let outcome =
        (vm.board).with_updater(|updater, device| updater.finish(device, ticket as Ticket));
    Refusal::status(outcome).into()
}

fn missing<B: Updates>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let (runtime, board) = vm.split();
    board.with_updater(|updater, device| runtime.string(updater.missing(device)))
}

fn state<B: Updates>(vm: &mut Vm<B>, (): ()) -> i32 {
    vm.board.with_updater(|updater, _| updater.state()) as i32
}

fn sequence<B: Updates>(vm: &mut Vm<B>, (): ()) -> i64 {
    (vm.board).with_updater(|updater, device| updater.sequence(device)) as i64
}

fn confirm<B: Updates>(vm: &mut Vm<B>, (): ()) {
    if (vm.board).with_updater(|updater, device| updater.confirm(device)) {
        vm.board.end_trial();
    }
}

/// A program that is rolled back to can always ask why.
pub const SERVICE: Service = Service::named("update")
    .modules(&["hashes", "ztimer_msec"])
    .features(&["periph_flashpage"])
    .needs(&[
        &crash::SERVICE,
        &reboot::SERVICE,
        &reset::SERVICE,
        &service::MONITOR,
    ]);

/// The serial link. No row needs it: the Makefile asks for it.
pub const LINK: Service = Service::named("link").needs(&[&SERVICE, &service::STDIN]);

/// After a request over the link, the board puts off a reset of its own for so long.
pub const LINK_PATIENCE_MS: u32 = 1500;

ocaml_riot_vm::primitives! {
    for Updates, needs SERVICE;
    start(Unit) -> Int, World = "riot_update_start";
    write(Int, Read) -> Int, World = "riot_update_write";
    finish(Int) -> Int, World = "riot_update_finish";
    missing(Unit) -> String, World = "riot_update_missing";
    state(Unit) -> Int, World = "riot_update_state";
    sequence(Unit) -> Int64, World = "riot_update_sequence";
    confirm(Unit) -> Unit, World = "riot_update_confirm";
}
