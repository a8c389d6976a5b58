//! Why the board has started.

use crate::{retained::retained, shared::Shared, shared::without_interrupts};
use ocaml_riot_bindings::restart::reset::{Note, Reason, Resets};

static REASON: Shared<Option<Reason>> = Shared::new(None);

fn with_note<R>(f: impl FnOnce(&mut Note) -> R) -> R {
    let note = retained!(Note, 8);
    // SAFETY: nothing else runs meanwhile.
    without_interrupts(|| f(unsafe { &mut *note }))
}

pub fn note(reason: Reason) {
    with_note(|note| note.set(reason));
}

/// The first call clears what the chip and the note say, so it must come at each boot.
pub fn reason() -> Reason {
    REASON.get().unwrap_or_else(|| {
        let chip = Reason::from_number(crate::glue::ocaml_vm_reset_cause());
        let reason = with_note(|note| note.take(chip.unwrap_or(Reason::Unknown)));
        REASON.set(Some(reason));
        reason
    })
}

impl Resets for crate::Riot {
    fn reset_reason(&mut self) -> Reason {
        reason()
    }
}
