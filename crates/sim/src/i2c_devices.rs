//! The kinds of I2C device that a script can attach.

use std::collections::BTreeMap;

use ocaml_riot_bindings::i2c::Outcome;

/// How many bytes a register's number has, and how many the register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Layout {
    pub number: usize,
    pub width: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum I2cChange {
    /// Sets the registers from this one on.
    Store(Layout, u16, Vec<u8>),
    /// Sets what is read after this command.
    Answer(u16, Vec<u8>),
    Detach,
}

pub(crate) enum Device {
    /// A write begins with the number of a register, and every other byte moves on.
    Registers {
        layout: Layout,
        bytes: Vec<u8>,
        next: usize,
    },
    /// A write begins with a command of two bytes, whose answer can be read once.
    Commands {
        answers: BTreeMap<u16, Vec<u8>>,
        pending: Vec<u8>,
    },
}

impl Device {
    /// What takes the place of `old`. A device of another kind is replaced.
    pub fn changed(old: Option<Self>, change: &I2cChange) -> Option<Self> {
        match *change {
            I2cChange::Detach => None,
            I2cChange::Store(new, first, ref values) => {
                let (mut bytes, next) = match old {
                    Some(Self::Registers {
                        layout,
                        bytes,
                        next,
                    }) if layout == new => (bytes, next),
                    _ => (vec![0; new.width << (8 * new.number)], 0),
                };
                let mut at = usize::from(first) * new.width;
                values
                    .iter()
                    .for_each(|&it| *step(&mut bytes, &mut at) = it);
                Some(Self::Registers {
                    layout: new,
                    bytes,
                    next,
                })
            }
            I2cChange::Answer(command, ref answer) => {
                let (mut answers, pending) = match old {
                    Some(Self::Commands { answers, pending }) => (answers, pending),
                    _ => Default::default(),
                };
                answers.insert(command, answer.clone());
                Some(Self::Commands { answers, pending })
            }
        }
    }

    pub fn transfer(&mut self, written: &[u8], room: &mut [u8]) -> Outcome {
        match self {
            Self::Registers {
                layout,
                bytes,
                next,
            } => {
                if let Some((number, rest)) = written.split_at_checked(layout.number) {
                    let number = number
                        .iter()
                        .fold(0, |high, &low| high << 8 | usize::from(low));
                    *next = number * layout.width;
                    rest.iter().for_each(|&it| *step(bytes, next) = it);
                }
                let selected = *next;
                room.fill_with(|| *step(bytes, next));
                // Chips with wide registers read the same one until another is selected.
                if layout.width > 1 {
                    *next = selected;
                }
            }
            Self::Commands { answers, pending } => {
                if !written.is_empty() {
                    let command = written.first_chunk().map(|&it| u16::from_be_bytes(it));
                    let Some(answer) = command.and_then(|it| answers.get(&it)) else {
                        return Outcome::Nack;
                    };
                    pending.clone_from(answer);
                }
                if !room.is_empty() {
                    if pending.is_empty() {
                        return Outcome::Nack;
                    }
                    fill(room, &std::mem::take(pending));
                }
            }
        }
        Outcome::Done
    }
}

/// Beyond the device's answer, nothing pulls the line low.
pub(crate) fn fill(room: &mut [u8], answer: &[u8]) {
    let mut answer = answer.iter().copied();
    room.fill_with(|| answer.next().unwrap_or(0xff));
}

fn step<'a>(bytes: &'a mut [u8], at: &mut usize) -> &'a mut u8 {
    let index = std::mem::replace(at, (*at + 1) % bytes.len());
    &mut bytes[index]
}
