//! Sleeping and telling the time. The three families differ in what they cost on a board.

/// The low-power millisecond clock, which wraps.
pub mod timer {
    use ocaml_riot_vm::{Result, Service, Vm};

    pub trait Timer {
        fn ticks(&mut self) -> u32;
        fn sleep_ms(&mut self, ms: u32);
    }

    /// Dropping the top bit leaves a clock that wraps together with OCaml's ints.
    fn ticks<B: Timer>(vm: &mut Vm<B>, (): ()) -> i32 {
        vm.board.ticks() as i32
    }

    fn sleep<B: Timer>(vm: &mut Vm<B>, ms: i32) -> Result<()> {
        vm.collect_before_sleeping(false)?;
        vm.tell_observer();
        vm.board.sleep_ms(ms.max(0) as u32);
        Ok(())
    }

    pub const SERVICE: Service = Service::named("timer").modules(&["ztimer_msec"]);
    /// A program that counts ticks has times to keep, so its output is sent in the background.
    const PACE: Service = Service::named("pace").needs(&[&SERVICE]);

    ocaml_riot_vm::primitives! {
        for Timer, needs SERVICE;
        ticks(Unit) -> Int, World = "riot_timer_ticks", needs PACE;
        sleep(Int) -> Unit, World = "riot_timer_sleep";
    }
}

/// The millisecond clock, extended so that it never wraps.
pub mod clock {
    use ocaml_riot_vm::Vm;

    pub trait Clock {
        fn now_ms(&mut self) -> u64;
    }

    fn now<B: Clock>(vm: &mut Vm<B>, (): ()) -> i64 {
        vm.board.now_ms() as i64
    }

    ocaml_riot_vm::primitives! {
        for Clock, needs ocaml_riot_vm::service::CLOCK;
        now(Unit) -> Int64, World = "riot_clock_now";
    }
}

/// The microsecond clock.
pub mod micros {
    use ocaml_riot_vm::{Service, Vm};

    pub trait Micros {
        fn now_us(&mut self) -> u64;
        fn sleep_us(&mut self, us: u32);
    }

    fn now<B: Micros>(vm: &mut Vm<B>, (): ()) -> i64 {
        vm.board.now_us() as i64
    }

    fn sleep<B: Micros>(vm: &mut Vm<B>, us: i32) {
        vm.tell_observer();
        vm.board.sleep_us(us.max(0) as u32);
    }

    /// A sleep runs the timer only while it lasts, but telling the time keeps it running.
    pub const SERVICE: Service = Service::named("micros").modules(&["ztimer_usec"]);
    pub const CLOCK: Service = Service::named("micros_clock")
        .modules(&["ztimer64_usec"])
        .needs(&[&SERVICE]);

    ocaml_riot_vm::primitives! {
        for Micros, needs SERVICE;
        now(Unit) -> Int64, World = "riot_micros_now", needs CLOCK;
        sleep(Int) -> Unit, World = "riot_micros_sleep";
    }
}
