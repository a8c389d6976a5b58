//! One alarm on the microsecond clock, which wakes the event loop. The library keeps its timers on it.

use ocaml_riot_vm::{Service, Vm};

pub trait Alarm {
    /// Keeps the clock counting, or lets it stop and clears the alarm. The two alternate, and the
    /// other methods are called only in between.
    fn hold_alarm_clock(&mut self, hold: bool);

    /// Microseconds, which wrap.
    fn alarm_clock(&mut self) -> u32;

    /// Ends [`Events::wait`](crate::event::Events::wait) so long from now, instead of at any earlier setting.
    fn set_alarm(&mut self, us: u32);
}

fn hold<B: Alarm>(vm: &mut Vm<B>, hold: bool) {
    vm.board.hold_alarm_clock(hold);
}

/// Dropping the top bit leaves a clock that wraps together with OCaml's ints.
fn ticks<B: Alarm>(vm: &mut Vm<B>, (): ()) -> i32 {
    vm.board.alarm_clock() as i32
}

fn set<B: Alarm>(vm: &mut Vm<B>, due: i32) {
    // The difference of two OCaml ints has its sign in bit 30.
    let left = due.wrapping_sub(ticks(vm, ())) << 1 >> 1;
    vm.board.set_alarm(left.max(0) as u32);
}

pub const SERVICE: Service = Service::named("alarm")
    .modules(&["ztimer_usec"])
    .needs(&[&crate::event::SERVICE]);

ocaml_riot_vm::primitives! {
    for Alarm, needs SERVICE;
    hold(Bool) -> Unit, World = "riot_alarm_hold";
    ticks(Unit) -> Int, World = "riot_alarm_ticks";
    set(Int) -> Unit, World = "riot_alarm_set";
}
