//! The slots for updates, in the flash of an nRF52840.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use ocaml_riot_bindings::restart::reset::Reason;
use ocaml_riot_bindings::update::Updates;
use ocaml_riot_update::file::Number;
use ocaml_riot_update::host::{Chip, Firmware, Geometry};
use ocaml_riot_update::{State, Updater};

use crate::chip::Deadline;
use crate::world::{Halt, Time, World};

const ERASE_TIME: Time = 85_000;
const WRITE_TIME: Time = 41;
const TRIAL: &str = "trial";

/// The status of a run that a power cut has ended.
pub const POWER_CUT: i32 = 3;

/// A firmware and its slots. The default has no key, and so takes no update.
pub struct Slots {
    chip: Chip,
    /// For each of the firmware's primitives, its number among the simulator's.
    numbers: Vec<usize>,
    file: Option<File>,
    updater: Updater,
}

impl Default for Slots {
    fn default() -> Self {
        Self::new(Firmware::default(), Vec::new())
    }
}

/// An update that is to run.
pub(crate) struct Installed {
    pub image: Vec<u8>,
    /// The numbers of its primitives among the simulator's.
    pub imports: Vec<usize>,
    pub statics_bytes: u32,
    pub arena_bytes: u32,
}

impl Slots {
    /// Empty slots. `firmware` is linked for `host::LINKED_BASES`, and `numbers` has, for each of its
    /// primitives, that primitive's number in an image for the simulator.
    pub fn new(firmware: Firmware, numbers: Vec<usize>) -> Self {
        Self {
            chip: Chip::new(firmware, Geometry::NRF52840),
            numbers,
            file: None,
            updater: Updater::NEW,
        }
    }

    /// Takes their content from a file, which is made if it is missing or empty, and keeps it there.
    pub fn kept_in(mut self, path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        let mut file = (options.read(true).write(true).create(true).truncate(false)).open(path)?;
        let length = self.chip.cells.len() as u64;
        match file.metadata()?.len() {
            0 => file.write_all_at(&self.chip.cells, 0)?,
            found if found == length => file.read_exact(&mut self.chip.cells)?,
            found => {
                let flaw = format!("it has {found} bytes, and the board's slots have {length}");
                return Err(io::Error::new(ErrorKind::InvalidData, flaw));
            }
        }
        self.file = Some(file);
        Ok(self)
    }

    /// Has the power fail during this erase or write of a word, counted from 1.
    pub fn cut_at(mut self, operation: Option<u64>) -> Self {
        self.chip.cut = operation;
        self
    }

    pub(crate) fn has_firmware(&self) -> bool {
        !self.chip.firmware.first_program.is_empty()
    }

    pub(crate) fn installed(&self) -> Option<Installed> {
        self.updater.runs_update().then_some(())?;
        let (file, firmware) = (self.updater.program(&self.chip)?, &self.chip.firmware);
        let imports = file.imports();
        let imports = imports.map(|import| Some(self.numbers[import.find(&firmware.primitives)?]));
        Some(Installed {
            image: file.image().to_vec(),
            imports: imports.collect::<Option<_>>()?,
            statics_bytes: file.header().number(Number::StaticsBytes),
            arena_bytes: file.header().arena_bytes(firmware.ram_bytes)?,
        })
    }
}

impl World<'_> {
    /// Lends the updater, and gives the time that the flash has taken too.
    pub fn use_slots<R>(&mut self, f: impl FnOnce(&mut Updater, &mut Chip) -> R) -> (R, Time) {
        let Slots {
            chip,
            updater,
            file,
            ..
        } = &mut self.slots;
        let before = chip.work;
        let result = f(updater, chip);
        let work = chip.work;
        if let Some(file) = file.as_ref().filter(|_| work != before)
            && let Err(error) = file.write_all_at(&chip.cells, 0)
        {
            Halt::Failed(error).now();
        }
        if !chip.has_power() {
            let number = work.operations();
            self.log(format_args!("the power fails in flash operation {number}"));
            Halt::PowerCut.now();
        }
        let (erases, writes) = (work.erases - before.erases, work.writes - before.writes);
        (result, erases * ERASE_TIME + writes * WRITE_TIME)
    }

    pub fn is_on_trial(&self) -> bool {
        self.slots.updater.state() == State::Trial
    }

    /// Picks the program, after a reset.
    pub fn boot_slots(&mut self) {
        let ((state, sequence, trial_ms), _) = self.use_slots(|updater, chip| {
            *updater = Updater::NEW;
            updater.boot(chip);
            (
                updater.state(),
                updater.sequence(chip),
                updater.trial_ms(chip),
            )
        });
        let program = match self.slots.updater.runs_update() {
            true => format!("update {sequence}"),
            false => "the first program".into(),
        };
        match state {
            State::Trial => self.log(format_args!("{program} runs on trial")),
            State::RolledBack => self.log(format_args!("rolled back to {program}")),
            State::Confirmed if self.slots.updater.runs_update() => {
                self.log(format_args!("{program} runs"))
            }
            State::Confirmed => {}
        }
        if let Some(ms) = trial_ms {
            let action = |world: &mut World<'_>| {
                world.reset(Reason::TrialExpired, format_args!("the trial's time is up"))
            };
            let at = self.now + Time::from(ms) * 1000;
            self.chip.deadlines.insert(TRIAL, Deadline { at, action });
        }
    }
}

impl Updates for &mut World<'_> {
    type Device = Chip;

    fn with_updater<R>(&mut self, f: impl FnOnce(&mut Updater, &mut Chip) -> R) -> R {
        let (result, time) = self.use_slots(f);
        self.pass(time);
        result
    }

    fn end_trial(&mut self) {
        self.chip.deadlines.remove(TRIAL);
    }
}
