//! The slots for updates, and running the program that they or the firmware hold.

use crate::{Riot, program, restart, shared::Flag};
use cty::{c_int, c_void};
use ocaml_riot_bindings::restart::{crash::UNCAUGHT, reset::Reason};
use ocaml_riot_bindings::update::Updates;
use ocaml_riot_update::file::{File, Number, UNIT};
use ocaml_riot_update::{Bases, Device, Slot, State, Updater};
use ocaml_riot_vm::interpreter::UNREACHABLE;

type Filler = extern "C" fn(*mut c_void, &mut [u8; UNIT]) -> usize;

// `pkg/ocaml_vm/update.c` defines and documents these.
unsafe extern "C" {
    safe fn ocaml_vm_update_slot(slot: u32, length: &mut usize) -> *mut u8;
    safe fn ocaml_vm_update_page_bytes() -> usize;
    safe fn ocaml_vm_update_erased_byte() -> u8;
    fn ocaml_vm_update_erase(page: *const u8);
    fn ocaml_vm_update_write(to: *const u8, bytes: *const u8, length: usize);
    fn ocaml_vm_update_hash(digest: &mut [u8; 32], fill: Filler, argument: *mut c_void);
    fn ocaml_vm_update_is_signed(
        key: &[u8; 32],
        message: *const u8,
        length: usize,
        signature: &[u8; 64],
    ) -> bool;
    safe fn ocaml_vm_update_lock(lock: bool);
    safe fn ocaml_vm_update_set_trial(ms: u32);
}

pub struct Chip;

impl Device for Chip {
    fn first_program(&self) -> &[u8] {
        &program::OCAML_FIRST_PROGRAM
    }

    fn key(&self) -> Option<&[u8; 32]> {
        program::KEY.as_ref()
    }

    fn primitives(&self) -> &[u32] {
        &program::PRIMITIVE_IDS
    }

    fn ram_bytes(&self) -> u32 {
        program::RAM_BYTES
    }

    fn bases(&self, image: &[u8]) -> Bases {
        program::bases(image)
    }

    #[inline(never)]
    fn slot(&self, slot: Slot) -> &[u8] {
        let mut length = 0;
        let start = ocaml_vm_update_slot(slot as u32, &mut length);
        // SAFETY: that flash is mapped, and changes only through a `&mut Chip`.
        unsafe { core::slice::from_raw_parts(start, length) }
    }

    fn page_bytes(&self) -> usize {
        ocaml_vm_update_page_bytes()
    }

    fn erased_byte(&self) -> u8 {
        ocaml_vm_update_erased_byte()
    }

    fn erase(&mut self, slot: Slot, offset: usize) {
        if let Some(page) = self.place(slot, offset, 1) {
            // SAFETY: the page is in a slot, and the updater spares the one that runs.
            unsafe { ocaml_vm_update_erase(page) }
        }
    }

    fn write(&mut self, slot: Slot, offset: usize, bytes: &[u8]) {
        if let Some(to) = self.place(slot, offset, bytes.len()) {
            // SAFETY: the place is in a slot, and no part of an image that runs.
            unsafe { ocaml_vm_update_write(to, bytes.as_ptr(), bytes.len()) }
        }
    }

    fn sha256(&self, mut next: &mut dyn FnMut(&mut [u8; UNIT]) -> usize) -> [u8; 32] {
        extern "C" fn fill(next: *mut c_void, piece: &mut [u8; UNIT]) -> usize {
            // SAFETY: this is the pointer from below, whose call has not returned.
            unsafe { (*next.cast::<&mut dyn FnMut(&mut [u8; UNIT]) -> usize>())(piece) }
        }
        let mut digest = [0; 32];
        // SAFETY: `fill` takes this argument.
        unsafe { ocaml_vm_update_hash(&mut digest, fill, (&raw mut next).cast()) };
        digest
    }

    fn is_signed(&self, key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> bool {
        // SAFETY: the message has that length.
        unsafe { ocaml_vm_update_is_signed(key, message.as_ptr(), message.len(), signature) }
    }
}

impl Chip {
    /// The address of so many bytes, if they are in the slot.
    fn place(&self, slot: Slot, offset: usize, count: usize) -> Option<*const u8> {
        let mut length = 0;
        let start = ocaml_vm_update_slot(slot as u32, &mut length);
        (offset + count <= length).then(|| start.wrapping_add(offset).cast_const())
    }
}

impl Updates for Riot {
    type Device = Chip;

    fn with_updater<R>(&mut self, f: impl FnOnce(&mut Updater, &mut Chip) -> R) -> R {
        static mut UPDATER: Updater = Updater::NEW;
        let updater = &raw mut UPDATER;
        ocaml_vm_update_lock(true);
        // SAFETY: the lock keeps the other thread out.
        let result = f(unsafe { &mut *updater }, &mut Chip);
        ocaml_vm_update_lock(false);
        result
    }

    fn end_trial(&mut self) {
        ocaml_vm_update_set_trial(0);
    }
}

/// The trial's timer calls this just before it resets the board.
#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_note_trial_expired() {
    restart::note(Reason::TrialExpired);
}

/// Picks the program, and starts what must run beside it.
#[inline(never)]
fn boot() {
    #[cfg(service = "watchdog")]
    super::watchdog::adopt();
    let _is_update = Riot.with_updater(|updater, chip| {
        updater.boot(chip);
        ocaml_vm_update_set_trial(updater.trial_ms(chip).unwrap_or(0));
        updater.runs_update()
    });
    #[cfg(service = "link")]
    super::link::start(_is_update && super::reset::reason().is_abrupt());
}

/// Runs the program and gives its exit status.
///
/// # Safety
/// No other call of this function is running.
pub unsafe fn run() -> c_int {
    static HAS_BOOTED: Flag = Flag::new(false);
    if !HAS_BOOTED.replace(true) {
        boot();
    }
    let file: Option<File<'static>> = Riot.with_updater(|updater, _| updater.program(&Chip));
    let Some((file, arena_bytes)) =
        file.and_then(|file| Some((file, file.header().arena_bytes(program::RAM_BYTES)?)))
    else {
        return UNREACHABLE;
    };
    let imports = file.imports().filter_map(|it| it.find(Chip.primitives()));
    let statics_bytes = file.header().number(Number::StaticsBytes);
    // SAFETY: the caller's promise. The updater has checked the file's needs, and that it comes from
    // the firmware's build, from the holder of its key or, if there is none, over the cable.
    unsafe { program::run(Riot, file.image(), imports, statics_bytes, arena_bytes) }
}

/// A program that ends or switches the board off on trial has failed it.
pub fn reboot_if_on_trial(status: c_int) {
    if Riot.with_updater(|updater, _| updater.state()) == State::Trial {
        restart::reboot(match status {
            UNCAUGHT => Reason::Crash,
            _ => Reason::TrialExpired,
        });
    }
}
