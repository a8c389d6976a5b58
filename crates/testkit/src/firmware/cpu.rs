//! The CPUs that firmware is built for, and the QEMU machines that stand in for them.

use std::fmt;
use std::ops::Range;

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub enum Cpu {
    /// For QEMU's mps2-an386
    CortexM4,
    /// For QEMU's microbit
    CortexM0,
    /// For QEMU's virt
    Riscv32,
}

const MEGABYTE: u32 = 1 << 20;

impl Cpu {
    pub const ALL: [Self; 3] = [Self::CortexM4, Self::CortexM0, Self::Riscv32];

    /// The Rust target that RIOT uses for it.
    pub fn target(self) -> &'static str {
        match self {
            Self::CortexM4 => "thumbv7em-none-eabihf",
            Self::CortexM0 => "thumbv6m-none-eabi",
            Self::Riscv32 => "riscv32imac-unknown-none-elf",
        }
    }

    /// The arena when none is asked for. A real micro:bit has 16 KB in all.
    pub fn default_memory(self) -> u32 {
        match self {
            Self::CortexM0 => 8 << 10,
            Self::CortexM4 | Self::Riscv32 => 64 << 10,
        }
    }

    pub(crate) fn flash(self) -> Range<u32> {
        let start = match self {
            Self::CortexM4 | Self::CortexM0 => 0,
            Self::Riscv32 => 0x8000_0000,
        };
        start..start + 4 * MEGABYTE
    }

    pub(crate) fn ram(self) -> Range<u32> {
        let start = match self {
            Self::CortexM4 => 0x2100_0000,
            Self::CortexM0 => 0x2000_0000,
            Self::Riscv32 => 0x8100_0000,
        };
        start..start + 16 * MEGABYTE
    }

    /// The emulator, and the arguments that give it [`Self::flash`] and [`Self::ram`].
    pub(crate) fn emulator(self) -> (&'static str, String) {
        match self {
            Self::CortexM4 => ("qemu-system-arm", "-M mps2-an386".into()),
            Self::CortexM0 => {
                let (flash, ram) = (self.flash().len(), self.ram().len());
                let machine = format!(
                    "-M microbit -global nrf51-soc.flash-size={flash} -global nrf51-soc.sram-size={ram}"
                );
                ("qemu-system-arm", machine)
            }
            Self::Riscv32 => ("qemu-system-riscv32", "-M virt -bios none".into()),
        }
    }

    /// The options that select Arm GCC's `libgcc` for it. On RISC-V, Rust's own routines are faster.
    pub fn gcc_options(self) -> Option<&'static str> {
        match self {
            Self::CortexM4 => Some("-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"),
            Self::CortexM0 => Some("-mcpu=cortex-m0 -mthumb"),
            Self::Riscv32 => None,
        }
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
