//! The board as a whole. Each of these needs a RIOT feature of its own.

pub mod name {
    use ocaml_riot_vm::{Result, Service, Value, Vm};

    pub trait Named {
        const NAME: &'static str;
    }

    fn name<B: Named>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
        vm.string(B::NAME.as_bytes())
    }

    pub const SERVICE: Service = Service::named("board");

    ocaml_riot_vm::primitives! {
        for Named, needs SERVICE;
        name(Unit) -> String, World = "riot_board_name";
    }
}

pub mod cpu_id {
    use ocaml_riot_vm::{Result, Service, Value, Vm};

    pub trait CpuId {
        fn cpu_id_length(&mut self) -> u32;
        /// `id` has that length.
        fn cpu_id(&mut self, id: &mut [u8]);
    }

    fn get<B: CpuId>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
        let length = vm.board.cpu_id_length();
        let (id, memory) = (vm.alloc_string(length)?, vm.memory());
        // SAFETY: the string is new.
        let bytes = unsafe { memory.bytes_mut(id) };
        vm.board.cpu_id(bytes);
        Ok(id)
    }

    pub const SERVICE: Service = Service::named("cpuid").features(&["periph_cpuid"]);

    ocaml_riot_vm::primitives! {
        for CpuId, needs SERVICE;
        get(Unit) -> String, World = "riot_cpuid_get";
    }
}

pub mod reboot {
    use ocaml_riot_vm::{Service, Stop, Vm};

    pub trait Reboot {
        /// Closes the files, and lets the console send what it holds, before it resets.
        fn reboot(&mut self) -> !;
    }

    fn now<B: Reboot>(vm: &mut Vm<B>, (): ()) -> Stop {
        vm.board.reboot()
    }

    pub const SERVICE: Service = Service::named("reboot")
        .modules(&["ztimer_msec"])
        .features(&["periph_pm"]);

    ocaml_riot_vm::primitives! {
        for Reboot, needs SERVICE;
        now(Unit) -> Never, World = "riot_reboot_now";
    }
}

pub mod rng {
    use crate::slice;
    use ocaml_riot_vm::{Result, Service, Value, Vm};

    pub trait Rng {
        /// `bytes` is not empty.
        fn fill_random(&mut self, bytes: &mut [u8]);
    }

    fn fill<B: Rng>(vm: &mut Vm<B>, bytes: Value, position: i32, length: i32) -> Result<()> {
        let memory = vm.memory();
        // SAFETY: this is the only view.
        let room = unsafe { slice::destination(vm, &memory, bytes, position, length)? };
        if !room.is_empty() {
            vm.board.fill_random(room);
        }
        Ok(())
    }

    pub const SERVICE: Service = Service::named("rng").features(&["periph_hwrng"]);

    ocaml_riot_vm::primitives! {
        for Rng, needs SERVICE;
        fill(Write, Int, Int) -> Unit, World = "riot_rng_fill";
    }
}

pub mod watchdog {
    use crate::claims::{Opened, Refusal, status};
    use ocaml_riot_vm::{Service, Vm};

    pub trait Watchdog {
        /// Whether it has been started since the last reset, perhaps by an earlier run of the program.
        fn watchdog_runs(&mut self) -> bool;
        /// An nRF's runs on through a reboot, and then refuses another time-out as [`Refusal::Taken`].
        fn start_watchdog(&mut self, timeout_ms: u32) -> Opened;
        fn kick_watchdog(&mut self);
    }

    fn start<B: Watchdog>(vm: &mut Vm<B>, timeout_ms: i32) -> i32 {
        status(match timeout_ms {
            _ if vm.board.watchdog_runs() => Err(Refusal::Taken),
            1.. => vm.board.start_watchdog(timeout_ms as u32),
            _ => Err(Refusal::Unsupported),
        })
    }

    fn kick<B: Watchdog>(vm: &mut Vm<B>, (): ()) {
        if vm.board.watchdog_runs() {
            vm.board.kick_watchdog();
        }
    }

    pub const SERVICE: Service = Service::named("watchdog").features(&["periph_wdt"]);

    ocaml_riot_vm::primitives! {
        for Watchdog, needs SERVICE;
        start(Int) -> Int, World = "riot_watchdog_start";
        kick(Unit) -> Unit, World = "riot_watchdog_kick";
    }
}
