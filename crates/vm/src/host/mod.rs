//! Running images on a desktop computer.
//!
//! The whole 32-bit address space is reserved, so a stray read or write by a program that breaks
//! OCaml's typing stays out of the host's own memory. That is no sandbox: like the stock runtime,
//! this trusts the program, and so running one takes the promise of [`Trusted::new`]. A process
//! that is short of addresses, as under `ulimit -v`, reserves only what the program uses, and a
//! stray access then crashes it as it would the stock runtime.

extern crate std;

pub(crate) mod labels;
mod onlooker;
mod rehearsal;
mod view;

pub use crate::collector::arena_for;
pub use onlooker::Onlooker;
pub use rehearsal::{Limits, Remains, rehearse};
pub use view::{Block, View};

use crate::{Entry, Placement, Vm};
use memmap2::{MmapMut, MmapOptions};
use ocaml_riot_image::{Opcode, Region, Verified};
use std::io;

/// The status of a run that was ended from outside.
pub(crate) const STOPPED: i32 = i32::MIN;

/// The largest arena.
pub const MAX_ARENA_BYTES: u32 = 1 << 30;

/// The address of an image on the host. Also the alignment of its RAM, and the space at both ends.
const FLASH: u32 = 1 << 16;

/// What is reserved beyond the last address, so that the longest block that starts there fits.
const OVERHANG: usize = 1 << 26;

/// Reserves every 32-bit address if that is wanted and the process can spare them, and else the first `used`.
fn reserve(used: usize, wants_all: bool) -> io::Result<MmapMut> {
    const ALL: usize = 1 << 32;
    let map = |addresses| {
        let mut options = MmapOptions::new();
        options.len(addresses + OVERHANG).no_reserve_swap();
        options.map_anon()
    };
    // It can spare them if as many again would be left for everything else.
    let is_roomy = wants_all && map(2 * ALL).is_ok();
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

/// How many instructions run between two calls of a [`Trusted::with_pulse`].
pub const PULSE_INSTRUCTIONS: u32 = 1024;

/// Gives a function to call at each instruction, which calls `pulse` when it is due.
fn pulsing<B>(pulse: fn(&mut B)) -> impl FnMut(&mut B) {
    let mut left = PULSE_INSTRUCTIONS;
    move |board| {
        left -= 1;
        if left == 0 {
            left = PULSE_INSTRUCTIONS;
            pulse(board);
        }
    }
}

/// An image and its primitives, which someone has vouched for.
pub struct Trusted<'a, B> {
    image: &'a Verified,
    entries: &'a [Entry<B>],
    pulse: fn(&mut B),
}

impl<'a, B> Trusted<'a, B> {
    /// # Safety
    /// The program is well typed: the compiler made `image` of OCaml that keeps to its types, and
    /// `entries` are the primitives that it was compiled for, each of which keeps to its row:
    /// it reads a value only as what its OCaml type says that it is.
    pub unsafe fn new(image: &'a Verified, entries: &'a [Entry<B>]) -> Self {
        Self {
            image,
            entries,
            pulse: |_| (),
        }
    }

    /// Tells the board that the program is running, even while that calls no primitive.
    pub fn with_pulse(self, pulse: fn(&mut B)) -> Self {
        Self { pulse, ..self }
    }

    pub fn image(&self) -> &'a Verified {
        self.image
    }
}

/// Runs an image of the full numbering, and gives the exit status and the board.
pub fn run<B>(program: &Trusted<B>, board: B, settings: &Settings) -> io::Result<(i32, B)> {
    Ok(Machine::new(program, board, settings.memory)?.run(settings.stress))
}

/// The addresses of a [`Linked`] image and of its RAM.
pub const LINKED_BASES: [u32; 2] = [FLASH, FLASH + (1 << 20)];

/// An image that is already linked, as one in a device's flash is.
pub struct Linked<'bytes, 'entries, B> {
    pub bytes: &'bytes [u8],
    pub statics_bytes: u32,
    pub entries: &'entries [Entry<B>],
    /// See [`Trusted::with_pulse`].
    pub pulse: fn(&mut B),
}

/// Runs one, and gives the exit status.
///
/// # Safety
/// As for [`Trusted::new`]. The image has also passed the verifier, has the full numbering of opcodes
/// and so many statics, is linked for [`LINKED_BASES`], and can start in this arena.
pub unsafe fn run_linked<B>(program: &Linked<B>, board: B, settings: &Settings) -> io::Result<i32> {
    // SAFETY: the caller's promise.
    let machine =
        unsafe { Machine::place(program, LINKED_BASES[1], board, settings.memory, true)? };
    Ok(machine.run(settings.stress).0)
}

/// A way to do what [`run`] does, while looking on.
pub trait Runner {
    /// Gives the exit status. The board may end the run by unwinding.
    fn run<B>(&mut self, program: &Trusted<B>, board: B, settings: &Settings) -> io::Result<i32>;
}

/// The [`Runner`] that only runs.
pub struct Plain;

impl Runner for Plain {
    fn run<B>(&mut self, program: &Trusted<B>, board: B, settings: &Settings) -> io::Result<i32> {
        run(program, board, settings).map(|(status, _)| status)
    }
}

/// The address that an offset into a region of `image` has on the host.
pub fn address(image: &Verified, region: Region, offset: u32) -> u32 {
    offset
        + match region {
            Region::Flash => FLASH,
            Region::Ram => (FLASH + image.bytes.len() as u32).next_multiple_of(FLASH),
        }
}

/// A VM with its memory. A write to the image faults, as it would on a device.
pub struct Machine<'program, B> {
    vm: Vm<B>,
    pulse: fn(&mut B),
    /// What the VM's pointers lead into.
    _owned: (MmapMut, &'program [Entry<B>]),
}

impl<'program, B> Machine<'program, B> {
    /// Loads an image of the full numbering.
    pub fn new(program: &Trusted<'program, B>, board: B, arena_bytes: u32) -> io::Result<Self> {
        Self::load(program, board, arena_bytes, true)
    }

    fn load(
        &Trusted {
            image,
            entries,
            pulse,
        }: &Trusted<'program, B>,
        board: B,
        arena_bytes: u32,
        wants_all_addresses: bool,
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
        let ram = address(image, Region::Ram, 0);
        let linked = Linked {
            bytes: &image.link(FLASH, ram),
            statics_bytes: image.statics_bytes(),
            entries,
            pulse,
        };
        // SAFETY: the image is verified, vouched for and linked for this place.
        unsafe { Self::place(&linked, ram, board, arena_bytes, wants_all_addresses) }
    }

    /// # Safety
    /// As for `Vm::new`, with the image at [`FLASH`] and its statics at `ram`.
    unsafe fn place(
        &Linked {
            bytes,
            statics_bytes,
            entries,
            pulse,
        }: &Linked<'_, 'program, B>,
        ram: u32,
        board: B,
        arena_bytes: u32,
        wants_all_addresses: bool,
    ) -> io::Result<Self> {
        let parts = [FLASH, ram, statics_bytes, arena_bytes];
        let mut space = reserve(
            parts.iter().map(|&bytes| bytes as usize).sum(),
            wants_all_addresses,
        )?;
        space[2 * FLASH as usize..][..bytes.len()].copy_from_slice(bytes);
        let base = space.as_mut_ptr().wrapping_add(FLASH as usize);
        let placement = Placement {
            base,
            image: FLASH,
            ram,
            statics_bytes,
            arena_bytes: arena_bytes & !3,
        };
        // SAFETY: these pages belong to `space`, through which nothing more is written.
        unsafe {
            region::protect(
                space.as_ptr(),
                (FLASH + ram) as usize,
                region::Protection::READ,
            )
        }
        .map_err(io::Error::other)?;
        // SAFETY: the caller's promise, and the machine keeps the memory and the table for as long as the VM.
        let vm = unsafe { Vm::new(placement, entries.as_ptr(), board) };
        Ok(Self {
            vm,
            pulse,
            _owned: (space, entries),
        })
    }

    fn run(mut self, stress: bool) -> (i32, B) {
        let mut count = pulsing(self.pulse);
        let status = self.vm.run_while(stress, |board| {
            count(board);
            true
        });
        (status, self.vm.board)
    }

    /// Runs to the exit status, or until `before`, which is called ahead of each instruction, gives false.
    /// The plain collector is in charge, since blocks keep their order under it.
    pub fn run_watched(&mut self, mut before: impl FnMut(&mut Onlooker) -> bool) -> i32 {
        self.vm.stop_pacing();
        let mut count = pulsing(self.pulse);
        self.vm.run_with(|vm, registers| {
            count(&mut vm.board);
            before(&mut Onlooker::new(vm, Some(registers)))
        })
    }

    /// For a look before or after a run, however that has ended.
    pub fn onlooker(&mut self) -> Onlooker<'_> {
        Onlooker::new(&mut self.vm, None)
    }
}
