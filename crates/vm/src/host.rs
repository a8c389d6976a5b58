//! Running images on a desktop computer.
//!
//! The whole 32-bit address space is reserved, so a stray read or write by a program that breaks
//! OCaml's typing stays out of the host's own memory. That is no sandbox: like the stock runtime,
//! this trusts the program, and so the image, which must be as the compiler made it. A process
//! that is short of addresses, as under `ulimit -v`, reserves only what the program uses, and a
//! stray access then crashes it as it would the stock runtime.

extern crate std;

use crate::interpreter::{Registers, arguments};
use crate::runtime::Pending;
use crate::{Arguments, Entry, Memory, Placement, Runtime, Vm};
use memmap2::{MmapMut, MmapOptions};
use ocaml_riot_image::{Image, Opcode, Region};
use std::io;

/// The status of a bounded run that was stopped.
pub const STOPPED: i32 = i32::MIN;

/// The largest arena.
pub const MAX_ARENA_BYTES: u32 = 1 << 30;

/// The address of an image on the host. Also the alignment of its RAM, and the space at both ends.
const FLASH: u32 = 1 << 16;

/// What is reserved beyond the last address, so that the longest block that starts there fits.
const OVERHANG: usize = 1 << 26;

/// Reserves every 32-bit address if the process can spare them, and else the first `used`.
fn reserve(used: usize) -> io::Result<MmapMut> {
    const ALL: usize = 1 << 32;
    let map = |addresses| {
        let mut options = MmapOptions::new();
        options.len(addresses + OVERHANG).no_reserve_swap();
        options.map_anon()
    };
    // It can spare them if as many again would be left for everything else.
    let is_roomy = map(2 * ALL).is_ok();
    map(if is_roomy { ALL } else { used }).map_err(|cause| {
        let message = std::format!(
            "cannot reserve {} MB of addresses for the program's memory: {cause}\n\
             help: give it a smaller arena, or raise `ulimit -v`",
            (used + OVERHANG) >> 20
        );
        io::Error::new(cause.kind(), message)
    })
}

/// How to run an image.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The size of the arena in bytes.
    pub memory: u32,
    /// See [`Vm::run`].
    pub stress: bool,
}

/// Runs an image of the full numbering, with its flash read-only, and gives the exit status and the board.
pub fn run<B>(
    image: &Image,
    entries: &[Entry<B>],
    board: B,
    settings: &Settings,
) -> io::Result<(i32, B)> {
    let mut machine = Machine::new(image, entries, board, settings.memory)?;
    machine.protect_flash()?;
    let status = machine.vm.run(settings.stress);
    Ok((status, machine.vm.board))
}

/// A way to do what [`run`] does, while looking on.
pub trait Runner {
    /// Gives the exit status. The board may end the run by unwinding.
    fn run<B>(
        &mut self,
        image: &Image,
        entries: &[Entry<B>],
        board: B,
        settings: &Settings,
    ) -> io::Result<i32>;
}

/// The [`Runner`] that only runs.
pub struct Plain;

impl Runner for Plain {
    fn run<B>(
        &mut self,
        image: &Image,
        entries: &[Entry<B>],
        board: B,
        settings: &Settings,
    ) -> io::Result<i32> {
        run(image, entries, board, settings).map(|(status, _)| status)
    }
}

/// A VM with its memory.
pub struct Machine<'entries, B> {
    pub vm: Vm<B>,
    entries: &'entries [Entry<B>],
    space: MmapMut,
    ram: u32,
}

impl<'entries, B> Machine<'entries, B> {
    /// Loads an image of the full numbering, whose primitives are `entries`.
    pub fn new(
        image: &Image,
        entries: &'entries [Entry<B>],
        board: B,
        arena_bytes: u32,
    ) -> io::Result<Self> {
        let invalid = |message| io::Error::new(io::ErrorKind::InvalidInput, message);
        if image.numbering.0 != Opcode::ALL || image.primitive_words.len() > entries.len() {
            return Err(invalid(std::format!(
                "the image is numbered for a VM with other than these {} primitives",
                entries.len()
            )));
        }
        let least = image.least_arena_bytes();
        if !(least..=MAX_ARENA_BYTES).contains(&arena_bytes) {
            return Err(invalid(std::format!(
                "an arena of {arena_bytes} bytes will not do: this program needs from {least} to {MAX_ARENA_BYTES}"
            )));
        }
        let ram = (FLASH + image.bytes.len() as u32).next_multiple_of(FLASH);
        let parts = [FLASH, ram, image.statics_bytes(), arena_bytes];
        let mut space = reserve(parts.iter().map(|&bytes| bytes as usize).sum())?;
        space[2 * FLASH as usize..][..image.bytes.len()].copy_from_slice(&image.link(FLASH, ram));
        let base = space.as_mut_ptr().wrapping_add(FLASH as usize);
        let placement = Placement {
            base,
            image: FLASH,
            ram,
            arena_bytes: arena_bytes & !3,
        };
        // SAFETY: an `Image` that leaves the compiler is verified, it is linked for this place,
        // and the machine keeps the memory and the table for as long as the VM.
        let vm = unsafe { Vm::new(placement, entries.as_ptr(), board) };
        Ok(Self {
            vm,
            entries,
            space,
            ram,
        })
    }

    /// Makes a write to the image fault, as it would on a device.
    pub(crate) fn protect_flash(&mut self) -> io::Result<()> {
        let length = (FLASH + self.ram) as usize;
        // SAFETY: these pages belong to `space`, through which nothing more is written.
        unsafe { region::protect(self.space.as_ptr(), length, region::Protection::READ) }
            .map_err(io::Error::other)
    }

    /// The address of the image.
    pub fn flash(&self) -> u32 {
        FLASH
    }

    /// The address of the statics.
    pub fn ram(&self) -> u32 {
        self.ram
    }

    pub fn address(&self, region: Region, offset: u32) -> u32 {
        offset
            + if region == Region::Flash {
                FLASH
            } else {
                self.ram
            }
    }

    /// Runs with its flash read-only, and shows `look` each call of the primitive numbered `probe`,
    /// until that gives false. The blocks of the heap can be [labelled](Runtime::set_label) meanwhile.
    pub fn run_probed(
        &mut self,
        probe: u16,
        mut look: impl FnMut(&mut Runtime, Arguments) -> bool,
    ) -> io::Result<i32> {
        self.protect_flash()?;
        self.vm.keep_labels();
        Ok(self.vm.run_with(|vm, registers: Registers| {
            let is_probe = registers.opcode() == Opcode::Primitive as usize
                && registers.operand::<u16>(1) == probe;
            !is_probe || look(vm, arguments(registers))
        }))
    }

    pub fn memory(&self) -> Memory {
        self.vm.memory
    }

    /// Runs for at most `fuel` steps, and only while no step allocates more than `largest` bytes
    /// or finds the arena full.
    /// A program that has broken its typing is stopped too, when it leaves its code or its stack.
    pub fn run_bounded(&mut self, fuel: u64, largest: u32) -> i32 {
        self.vm.fuel = fuel;
        let (code, primitives) = (FLASH..self.ram, self.entries.len());
        let mut heap_pointer = self.vm.heap_pointer();
        self.vm.run_with(|vm, registers: Registers| {
            let allocated = core::mem::replace(&mut heap_pointer, vm.heap_pointer())
                .saturating_sub(heap_pointer);
            let in_place = code.contains(&vm.address(registers.pc))
                && (vm.stack_base..vm.heap_end).contains(&vm.address(registers.frame))
                && match Opcode::ALL.get(registers.opcode()) {
                    Some(Opcode::Primitive | Opcode::PrimitivePair) => {
                        usize::from(registers.operand::<u16>(1)) < primitives
                    }
                    opcode => opcode.is_some(),
                };
            let goes_on =
                in_place && allocated <= largest && !vm.was_exhausted && vm.step().is_ok();
            if !goes_on {
                vm.pending = Pending::Exit(STOPPED);
            }
            goes_on
        })
    }
}
