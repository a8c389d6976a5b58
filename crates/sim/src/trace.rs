//! The waveform of the pins and LEDs. VCD names its signals first, so it is written at the end.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufWriter, Write};

use ocaml_riot_bindings::gpio::Pin;

use crate::world::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Signal {
    Led(u32),
    Pin(Pin),
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Led(led) => write!(f, "LED{led}"),
            Self::Pin(pin) => write!(f, "P{}.{}", pin.port(), pin.number()),
        }
    }
}

pub(crate) struct Waveform<'a> {
    file: Option<Box<dyn Write + 'a>>,
    pub is_kept: bool,
    changes: Vec<(Time, Signal, bool)>,
}

impl<'a> Waveform<'a> {
    pub fn new(file: Option<Box<dyn Write + 'a>>) -> Self {
        Self {
            is_kept: file.is_some(),
            file,
            changes: Vec::new(),
        }
    }

    pub fn record(&mut self, at: Time, signal: Signal, level: bool) {
        if self.is_kept {
            self.changes.push((at, signal, level));
        }
    }

    /// The times at which the signal of this name has changed, each after a space. It starts low.
    pub fn changes_of(&self, name: &str) -> String {
        let changes = self.changes.iter().filter(|it| it.1.to_string() == name);
        changes.map(|(at, ..)| format!(" {at}")).collect()
    }

    pub fn write(&mut self, end: Time) -> io::Result<()> {
        let Some(file) = self.file.take() else {
            return Ok(());
        };
        let mut vcd = vcd::Writer::new(BufWriter::new(file));
        vcd.timescale(1, vcd::TimescaleUnit::US)?;
        vcd.add_module("board")?;
        let mut wires: BTreeMap<_, _> = self
            .changes
            .iter()
            .map(|change| (change.1, vcd::IdCode::FIRST))
            .collect();
        for (signal, wire) in &mut wires {
            // Viewers take a dot for a step in the hierarchy.
            *wire = vcd.add_wire(1, &signal.to_string().replace('.', "_"))?;
        }
        vcd.upscope()?;
        vcd.enddefinitions()?;

        let mut shown = 0;
        vcd.timestamp(shown)?;
        wires
            .values()
            .try_for_each(|&wire| vcd.change_scalar(wire, false))?;
        for &(at, signal, level) in &self.changes {
            if at != shown {
                vcd.timestamp(at)?;
                shown = at;
            }
            vcd.change_scalar(wires[&signal], level)?;
        }
        if end != shown {
            vcd.timestamp(end)?;
        }
        vcd.flush()
    }
}
