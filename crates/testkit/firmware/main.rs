//! Bare-metal firmware for QEMU: the VM and one program, with standard streams over semihosting.
//!
//! `testkit::firmware` compiles this crate, once per program. `OCAML_SOURCE` names the Rust that
//! our compiler generated. With `--cfg untrimmed` that is the whole VM and no image, and QEMU loads
//! a [`Job`] beside the firmware.

#![no_std]
#![no_main]

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
mod cpu;
mod semihosting;

use ocaml_riot_builtins as _;
use semihosting::Host;

mod program {
    type Board = super::Host;
    include!(env!("OCAML_SOURCE"));
}

/// Called once, by the start-up code.
#[cfg(not(untrimmed))]
extern "C" fn main() -> ! {
    // SAFETY: this is the only call.
    semihosting::exit(unsafe { program::run(Host::open()) })
}

/// What the untrimmed firmware is to run, as `testkit::firmware::Untrimmed` writes it.
#[cfg(untrimmed)]
#[repr(C)]
struct Job {
    image: *const u8,
    ram: *mut u32,
    arena_bytes: u32,
    stress: u32,
}

/// Called once, by the start-up code.
#[cfg(untrimmed)]
extern "C" fn main() -> ! {
    unsafe extern "C" {
        static __job: Job;
    }
    // SAFETY: the job's image was verified and linked for these addresses, its RAM lies beyond the
    // firmware's own, and this is the only call.
    semihosting::exit(unsafe {
        let job = &__job;
        program::run(
            Host::open(),
            job.image,
            job.ram,
            job.arena_bytes,
            job.stress != 0,
        )
    })
}

/// A panic is a fault of the VM. Looking at its message would link `core::fmt`.
#[panic_handler]
fn panic(_info: &core::panic::PanicInfo) -> ! {
    #[cfg(untrimmed)]
    {
        use core::fmt::Write;
        let _ = writeln!(Host::open(), "{_info}");
    }
    cpu::fault()
}
