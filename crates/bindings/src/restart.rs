//! What a board remembers through a reset, in RAM that start-up leaves alone. After a power cut
//! that RAM holds noise, so each of these types takes any bits, and can tell that they are not its own.

/// Why the board has started.
pub mod reset {
    use ocaml_riot_vm::{Service, Vm};

    /// OCaml's `Board.cause` has the same order, and so has `reset.c` for those up to `Software`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Reason {
        Unknown,
        PowerOn,
        ResetPin,
        Watchdog,
        Brownout,
        Wake,
        Software,
        Reboot,
        Crash,
        Push,
        TrialExpired,
    }

    impl Reason {
        const ALL: [Self; 11] = [
            Self::Unknown,
            Self::PowerOn,
            Self::ResetPin,
            Self::Watchdog,
            Self::Brownout,
            Self::Wake,
            Self::Software,
            Self::Reboot,
            Self::Crash,
            Self::Push,
            Self::TrialExpired,
        ];

        pub fn from_number(number: u32) -> Option<Self> {
            Self::ALL.get(number as usize).copied()
        }

        /// Whether the reset may have cut short a program that will cause another at once.
        pub fn is_abrupt(self) -> bool {
            use Reason::*;
            matches!(self, Unknown | ResetPin | Watchdog | Software)
        }
    }

    /// Why the firmware is about to reset the board. To the chip, all those resets are alike.
    #[derive(Default)]
    #[repr(transparent)]
    pub struct Note(u32);

    impl Note {
        const MARK: u32 = 0x0ca3_1e00;

        pub fn set(&mut self, reason: Reason) {
            self.0 = Self::MARK + reason as u32;
        }

        /// Gives the reason for this boot from what the `chip` says, and clears the note.
        pub fn take(&mut self, chip: Reason) -> Reason {
            let noted = Reason::from_number(self.0.wrapping_sub(Self::MARK));
            self.set(Reason::Unknown);
            match (chip, noted) {
                (Reason::Unknown, None) => Reason::PowerOn,
                (Reason::Watchdog | Reason::Brownout, _) | (_, None | Some(Reason::Unknown)) => {
                    chip
                }
                (_, Some(noted)) => noted,
            }
        }
    }

    pub trait Resets {
        fn reset_reason(&mut self) -> Reason;
    }

    fn reason<B: Resets>(vm: &mut Vm<B>, (): ()) -> i32 {
        vm.board.reset_reason() as i32
    }

    pub const SERVICE: Service = Service::named("reset");

    ocaml_riot_vm::primitives! {
        for Resets, needs SERVICE;
        reason(Unit) -> Int, World = "riot_reset_reason";
    }
}

/// The report of an uncaught exception.
pub mod crash {
    use ocaml_riot_vm::{Result, Service, Value, Vm};

    /// The status of a program that an exception has ended.
    pub const UNCAUGHT: i32 = 2;

    /// The VM and `Printexc` both start their report so.
    const OPENING: &[u8] = b"Fatal error: exception ";
    const CAPACITY: usize = 376;

    /// Keeps the start of the last report on standard error. One counts once the program has ended
    /// with it, and for one boot.
    #[repr(C)]
    pub struct Report {
        /// One of the constants below. The last two have the text's sum added.
        stage: u32,
        /// How much of [`OPENING`] has just been written.
        matched: u16,
        length: u16,
        text: [u8; CAPACITY],
    }

    const EMPTY: u32 = 0;
    const RECORDING: u32 = 1;
    const OF_THIS_RUN: u32 = 0x0ca3_1c00;
    const OF_LAST_RUN: u32 = 0x1ca3_1c00;

    impl Default for Report {
        fn default() -> Self {
            Self {
                stage: EMPTY,
                matched: 0,
                length: 0,
                text: [0; CAPACITY],
            }
        }
    }

    impl Report {
        fn text(&self) -> &[u8] {
            self.text.get(..self.length.into()).unwrap_or_default()
        }

        #[inline(never)]
        fn sealed(&self, stage: u32) -> u32 {
            let add = |sum: u32, &byte: &u8| sum.wrapping_mul(33).wrapping_add(byte.into());
            stage.wrapping_add(self.text().iter().fold(self.length.into(), add) >> 4)
        }

        /// A program is about to start.
        pub fn begin(&mut self) {
            self.matched = 0;
            self.stage = match self.stage == self.sealed(OF_THIS_RUN) {
                true => self.sealed(OF_LAST_RUN),
                false => EMPTY,
            };
        }

        /// The program writes to standard error.
        pub fn overhear(&mut self, bytes: &[u8]) {
            for &byte in bytes {
                if let (RECORDING, Some(place)) =
                    (self.stage, self.text.get_mut(usize::from(self.length)))
                {
                    *place = byte;
                    self.length += 1;
                }
                self.matched = match OPENING.get(usize::from(self.matched)) == Some(&byte) {
                    true => self.matched + 1,
                    false => (byte == OPENING[0]).into(),
                };
                if usize::from(self.matched) == OPENING.len() {
                    (self.stage, self.length) = (RECORDING, 0);
                }
            }
        }

        /// The program has ended.
        pub fn end(&mut self, status: i32) {
            if (self.stage, status) == (RECORDING, UNCAUGHT) {
                self.stage = self.sealed(OF_THIS_RUN);
            }
        }

        /// The last run's report, or nothing.
        pub fn last(&self) -> &[u8] {
            match self.stage == self.sealed(OF_LAST_RUN) {
                true => self.text(),
                false => &[],
            }
        }
    }

    pub trait Crashes {
        fn report(&mut self) -> &mut Report;
    }

    fn last<B: Crashes>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
        let (runtime, board) = vm.split();
        runtime.string(board.report().last())
    }

    pub const SERVICE: Service = Service::named("crash");

    ocaml_riot_vm::primitives! {
        for Crashes, needs SERVICE;
        last(Unit) -> String, World = "riot_crash_last";
    }
}

/// How often in a row the program has failed soon after its start.
#[repr(transparent)]
pub struct Streak(u32);

impl Streak {
    const MARK: u32 = 0x0ca3_1d00;
    const MOST_DOUBLINGS: u32 = 8;
    /// A program that has run for so long starts a new streak.
    const HEALTHY_MS: u32 = 10 * 60 * 1000;

    /// Counts a failure, and gives the seconds to wait before the restart.
    pub fn fail(&mut self, uptime_ms: u32) -> u32 {
        let doublings = match self.0.wrapping_sub(Self::MARK) {
            count @ ..=Self::MOST_DOUBLINGS if uptime_ms < Self::HEALTHY_MS => count,
            _ => 0,
        };
        self.0 = Self::MARK + Self::MOST_DOUBLINGS.min(doublings + 1);
        1 << doublings
    }
}

#[cfg(test)]
mod tests {
    use super::Streak;
    use super::crash::Report;
    use super::reset::{Note, Reason};

    #[test]
    fn the_delay_doubles_until_a_run_is_long() {
        let mut streak = Streak(0xdead_beef);
        let delays = [(); 11].map(|()| streak.fail(50));
        assert_eq!(delays, [1, 2, 4, 8, 16, 32, 64, 128, 256, 256, 256]);
        assert_eq!([600_000, 50].map(|ms| streak.fail(ms)), [1, 2]);
    }

    #[test]
    fn a_note_tells_software_resets_apart_once() {
        let mut note = Note::default();
        assert_eq!(note.take(Reason::Unknown), Reason::PowerOn);
        assert_eq!(note.take(Reason::Unknown), Reason::Unknown);
        note.set(Reason::Crash);
        assert_eq!(note.take(Reason::Software), Reason::Crash);
        assert_eq!(note.take(Reason::Software), Reason::Software);
        note.set(Reason::Reboot);
        assert_eq!(note.take(Reason::Watchdog), Reason::Watchdog);
    }

    #[test]
    fn a_report_lasts_for_one_run_if_it_ended_the_program() {
        let mut report = Report::default();
        let mut run = |pieces: &[&[u8]], status, last: &[u8]| {
            report.begin();
            assert_eq!(report.last(), last);
            pieces.iter().for_each(|piece| report.overhear(piece));
            report.end(status);
        };
        run(&[b"FFatal error: ex", b"ception Exit\n", b"Raised"], 2, b"");
        run(&[b"Fatal error: exception Quoted"], 0, b"Exit\nRaised");
        run(&[b"no report"], 2, b"");
        run(&[b"Fatal error: exception ", &[b'x'; 999]], 2, b"");
        run(&[], 0, &[b'x'; 376]);
        run(&[], 0, b"");
    }
}
