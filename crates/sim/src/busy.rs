//! The time that computing takes. A short stretch of it takes none, so that what a run prints does
//! not depend on the compiler. A long one takes time, so that a watchdog or a limit can end it.

use ocaml_riot_vm::host::PULSE_INSTRUCTIONS;

use crate::world::{Time, World, micros};

/// A little faster than an nRF52840 interprets them.
const INSTRUCTIONS_PER_MICROSECOND: u32 = 8;
/// So many are free after each sleep, or far fewer while the watchdog runs.
const FREE_INSTRUCTIONS: u64 = 1 << 24;
const FREE_WHILE_WATCHED: u64 = 1 << 13;
/// A shorter wait does not count as a sleep.
pub(crate) const SLEEP: Time = 500;

/// The program has run another [`PULSE_INSTRUCTIONS`].
pub(crate) fn pulse(world: &mut &mut World<'_>) {
    let busy = world.chip.busy_instructions + u64::from(PULSE_INSTRUCTIONS);
    let free = match world.is_watched() {
        true => FREE_WHILE_WATCHED,
        false => FREE_INSTRUCTIONS,
    };
    if busy > free {
        let duration = match world.began {
            // To keep to the board's speed in real time would be to slow the program down.
            Some(began) => micros(began.elapsed()).saturating_sub(world.now),
            None => (PULSE_INSTRUCTIONS / INSTRUCTIONS_PER_MICROSECOND).into(),
        };
        if busy > FREE_INSTRUCTIONS && world.now + duration >= world.limit {
            world.log(format_args!("the time is up while the program computes"));
        }
        world.pass(duration);
    }
    world.chip.busy_instructions = busy;
}
