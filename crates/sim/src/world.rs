//! Virtual time, and everything that happens in it.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{fmt, io, panic, thread};

use ocaml_riot_bindings::event::{Events, Queue, Source};
use ocaml_riot_bindings::restart::{crash::Report, reset::Reason};
use ocaml_riot_bindings::time::{clock::Clock, micros::Micros, timer::Timer};

use crate::buses::Buses;
use crate::chip::Chip;
use crate::expect::Expectation;
use crate::foreign::Foreign;
use crate::network::Link;
use crate::pins::Wires;
use crate::remote::Session;
use crate::script::{Action, Cue, Script};
use crate::sensors::Sensors;
use crate::serial::Serial;
use crate::streams::Streams;
use crate::trace::Waveform;
use crate::{Folder, Loopback, Options, Slots};

/// Microseconds since the run began.
pub(crate) type Time = u64;

/// A time that never comes, and to which any delay can still be added.
const NEVER: Time = Time::MAX / 2;

pub(crate) fn micros(duration: Duration) -> Time {
    duration.as_micros().min((NEVER / 2).into()) as Time
}

/// A time as the log shows it: in seconds during the first hour, and then as on a clock.
fn stamp(time: Time) -> String {
    let (seconds, ms) = (time / 1_000_000, time / 1000 % 1000);
    let (minutes, hours, days) = (seconds / 60, seconds / 3600, seconds / 86_400);
    match hours {
        0 => format!("{seconds:6}.{ms:03} s"),
        _ => format!(
            "{days}d {:02}:{:02}:{:02}.{ms:03}",
            hours % 24,
            minutes % 60,
            seconds % 60
        ),
    }
}

/// Why the board stops running its program.
pub(crate) enum Halt {
    Reset,
    End,
    PowerCut,
    Failed(io::Error),
}

impl Halt {
    pub fn now(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }
}

/// The board and its surroundings. A reset renews [`Self::chip`] and keeps the rest.
pub(crate) struct World<'a> {
    pub now: Time,
    pub limit: Time,
    /// When the run began, if virtual time keeps to the host's.
    pub began: Option<Instant>,
    /// What the script has yet to do, by time and then in the order of its lines.
    agenda: BTreeMap<(Time, usize), Cue>,
    /// How many cues have been put there.
    cues: usize,
    /// The output since the last that the script has found, if it looks for any.
    pub unmatched_output: Option<Vec<u8>>,
    pub session: Session,
    boots: u32,
    pub quiet: bool,
    pub chip: Chip,
    pub wires: Wires,
    pub buses: Buses,
    pub sensors: Sensors,
    pub streams: Streams<'a>,
    pub files: Option<Folder>,
    pub slots: Slots,
    pub serial: Option<Serial>,
    pub reset_reason: Reason,
    pub link: Rc<Link>,
    pub loopback: Loopback,
    pub waveform: Waveform<'a>,
    pub foreign: Foreign,
    pub input_is_shared: bool,
    pub random: fastrand::Rng,
    states: BTreeMap<TypeId, Box<dyn Any>>,
}

impl<'a> World<'a> {
    pub fn new(options: Options<'a>) -> Self {
        let cues = &options.script.cues;
        let scripted_input = cues.iter().any(|cue| matches!(cue.action, Action::Type(_)));
        let host_input = (!scripted_input && options.serial.is_none()).then_some(options.input);
        let mut world = Self {
            now: 0,
            limit: options.limit.map_or(NEVER, micros),
            began: options.real_time.then(Instant::now),
            agenda: BTreeMap::new(),
            cues: 0,
            unmatched_output: None,
            session: Session::default(),
            boots: 0,
            quiet: options.quiet,
            chip: Chip::default(),
            wires: Wires::default(),
            buses: Buses::default(),
            sensors: Sensors::default(),
            streams: Streams::new(
                host_input,
                options.output,
                options.error,
                options.real_time || options.input_is_typed,
            ),
            files: options.files,
            slots: options.slots,
            serial: options.serial.map(Serial::new),
            reset_reason: Reason::PowerOn,
            link: Rc::new(Link::new(options.loopback.host_network)),
            loopback: options.loopback,
            waveform: Waveform::new(options.waveform),
            foreign: options.foreign,
            input_is_shared: options.input_is_shared,
            random: fastrand::Rng::with_seed(0),
            states: BTreeMap::new(),
        };
        world.schedule(options.script);
        world
    }

    /// Adds a script, whose times count from now.
    fn schedule(&mut self, script: Script) {
        for cue in script.cues {
            if matches!(cue.action, Action::Expect(_, Expectation::Output(_))) {
                self.unmatched_output.get_or_insert_default();
            }
            self.agenda.insert((self.now + cue.at, self.cues), cue);
            self.cues += 1;
        }
    }

    /// The same, and does what is due at once.
    pub fn play(&mut self, script: Script) {
        self.schedule(script);
        self.pass(0);
    }

    /// The run has ended, so what the script expects once more must hold already.
    pub fn expect_the_rest(&mut self) -> io::Result<()> {
        for ((at, _), cue) in std::mem::take(&mut self.agenda) {
            let is_repetition = cue.period.is_some() && at > cue.at;
            if let Action::Expect(line, expectation) = &cue.action
                && !is_repetition
            {
                self.expect(*line, expectation)?;
            }
        }
        Ok(())
    }

    /// The one value of a type that a device keeps to itself. It lasts through resets.
    pub fn state<T: Any + Default>(&mut self) -> &mut T {
        let entry = self.states.entry(TypeId::of::<T>());
        let state = entry.or_insert_with(|| Box::new(T::default()));
        state.downcast_mut().expect("its type is its key")
    }

    pub fn boot(&mut self) {
        self.reset_pins();
        self.files.iter_mut().for_each(Folder::reset);
        self.chip = Chip::default();
        self.link.set_radio(true);
        self.foreign.link.close();
        self.boot_watchdog();
        // A reset takes time, so that even a program that does nothing else reaches the limit.
        self.pass(if self.boots == 0 { 0 } else { 1000 });
        if self.boots > 0 {
            self.chip.booted = self.now;
        }
        self.boots += 1;
        self.state::<Report>().begin();
        self.boot_slots();
        self.boot_serial();
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.waveform.write(self.now)?;
        self.streams.finish()
    }

    /// Tells the user what the board does.
    pub fn log(&mut self, what: fmt::Arguments<'_>) {
        if !self.quiet {
            let line = format!("[{}] {what}\n", stamp(self.now));
            self.streams.report(line.as_bytes());
        }
    }

    /// The chip's clock.
    pub fn uptime(&mut self) -> u64 {
        self.pass(1);
        self.clock()
    }

    /// The same, read in no time.
    pub fn clock(&self) -> u64 {
        self.now - self.chip.booted + self.chip.head_start
    }

    /// Lets this much time pass, whatever happens in it.
    pub fn pass(&mut self, duration: Time) {
        let until = self.now + duration;
        while self.step(until) {}
    }

    /// Lets time pass until an interrupt wakes the program, or else until `until`.
    pub fn idle(&mut self, until: Option<Time>) {
        let until = until.unwrap_or(NEVER);
        while !self.chip.woken && self.step(until) {}
        self.chip.woken = false;
    }

    /// Goes on to the next thing that happens, and tells whether that was before `until`.
    fn step(&mut self, until: Time) -> bool {
        let cue = self
            .agenda
            .first_key_value()
            .map_or(NEVER, |((at, _), _)| *at);
        let deadlines = self
            .chip
            .deadlines
            .iter()
            .map(|(&device, it)| (it.at, device));
        let (deadline, device) = deadlines.min().unwrap_or((NEVER, ""));
        let next = until.min(cue).min(deadline);
        if until.saturating_sub(self.now) >= crate::busy::SLEEP {
            self.chip.busy_instructions = 0;
        }
        if self.await_network(next.min(self.limit)) || self.keep_pace(next.min(self.limit)) {
            self.chip.woken = true;
            return true;
        }
        if next == NEVER {
            self.log(format_args!("nothing is left to wake the program"));
            Halt::End.now();
        }
        self.now = next.min(self.limit);
        if next >= self.limit {
            Halt::End.now();
        }
        if next == cue {
            self.play_first_cue();
        } else if next == deadline
            && let Some(due) = self.chip.deadlines.remove(device)
        {
            (due.action)(self);
        }
        next == cue || next == deadline
    }

    /// Holds virtual time until a person has typed, and tells whether anyone could.
    pub fn await_typing(&mut self) -> bool {
        self.began.is_none() && self.streams.await_host_input(Duration::MAX)
    }

    /// In real time, waits until the host's clock reaches `until`, or tells that input came first.
    fn keep_pace(&mut self, until: Time) -> bool {
        let Some(began) = self.began else {
            return until == NEVER && self.await_typing();
        };
        let left = || Duration::from_micros(until).saturating_sub(began.elapsed());
        if left() < Duration::from_millis(1) {
            return false;
        }
        self.streams.show_output();
        if self.streams.await_host_input(left()) {
            self.now = micros(began.elapsed()).clamp(self.now, until);
            return true;
        }
        if until != NEVER {
            thread::sleep(left());
        }
        false
    }

    fn play_first_cue(&mut self) {
        let Some(((at, order), cue)) = self.agenda.pop_first() else {
            return;
        };
        match &cue.action {
            Action::Port { port, pins } => self.wires.set_port(*port, *pins),
            Action::Uptime(uptime) => self.chip.head_start = *uptime,
            Action::Jumper(one, other) => _ = self.wires.join(*one, *other),
            Action::UartJumper(port) => self.buses.looped_uarts[*port as usize] = true,
            Action::Drive(pin, level) => self.drive(*pin, *level),
            Action::Adc { line, ratio } => self.buses.analog[*line] = *ratio,
            Action::Sensor(change) => self.sensors.apply(change),
            Action::I2c(device, change) => self.buses.change_i2c(*device, change),
            Action::Spi(pin, reply) => self.buses.queue_spi_reply(*pin, reply),
            Action::Type(byte) => self.type_byte(*byte),
            Action::Uart(port, byte) => self.receive_byte(*port, *byte),
            Action::Post {
                channel,
                value,
                times,
            } => {
                (0..*times).for_each(|_| self.post(Source::channel(*channel), *value));
            }
            Action::Network { is_up } => self.set_link(*is_up),
            Action::Expect(line, expectation) => {
                if let Err(error) = self.expect(*line, expectation) {
                    Halt::Failed(error).now();
                }
            }
            Action::Stop => Halt::End.now(),
        }
        if let Some(period) = cue.period {
            self.agenda.insert((at + period, order), cue);
        }
    }

    pub fn post(&mut self, source: Source, value: i32) {
        self.chip.queue.post(source, value);
        self.chip.woken = true;
    }

    /// When the millisecond clock will have ticked this often. RIOT counts ticks too.
    fn after_ticks(&mut self, ms: u32) -> Time {
        let into_tick = self.uptime() % 1000;
        self.now + (Time::from(ms) * 1000).saturating_sub(into_tick)
    }
}

impl Timer for &mut World<'_> {
    fn ticks(&mut self) -> u32 {
        self.now_ms() as u32
    }

    fn sleep_ms(&mut self, ms: u32) {
        let duration = self.after_ticks(ms) - self.now;
        self.pass(duration);
    }
}

impl Clock for &mut World<'_> {
    fn now_ms(&mut self) -> u64 {
        self.uptime() / 1000
    }
}

impl Micros for &mut World<'_> {
    fn now_us(&mut self) -> u64 {
        self.uptime()
    }

    fn sleep_us(&mut self, us: u32) {
        self.pass(us.max(1).into());
    }
}

impl Events for &mut World<'_> {
    fn with_queue<R>(&mut self, f: impl FnOnce(&mut Queue) -> R) -> R {
        f(&mut self.chip.queue)
    }

    fn wait(&mut self, timeout_ms: Option<u32>) {
        let until = timeout_ms.map(|ms| self.after_ticks(ms));
        self.idle(until);
    }
}
