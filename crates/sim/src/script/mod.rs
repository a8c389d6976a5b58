//! Scripts: one line for each thing that happens around the board, as `docs/simulator.md` describes.
//!
//! Everything is checked here, so playing a script cannot fail.

mod words;

use std::fmt;
use std::str::FromStr;

use ocaml_riot_bindings::gpio::Pin;
use ocaml_riot_bindings::saul::FIRST_SENSOR;
use ocaml_riot_vm::Value;

use self::words::{Result, Words};
use crate::buses::{ADC_LINES, I2C_BUSES, I2cAddress, UARTS};
use crate::expect::Expectation;
use crate::i2c_devices::{I2cChange, Layout};
use crate::pins::{BUTTONS, Wires};
use crate::sensors::{self, Sensors};
use crate::trace::Signal;
use crate::world::Time;

/// A byte takes this long at 115,200 baud.
pub(crate) const BYTE_TIME: Time = 87;
const BOUNCE_TIME: Time = 200;
const PRESS_TIME: Time = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    Port {
        port: usize,
        pins: u32,
    },
    Uptime(u64),
    Jumper(Pin, Pin),
    UartJumper(u32),
    Drive(Pin, Option<bool>),
    Adc {
        line: usize,
        ratio: f64,
    },
    Sensor(sensors::Change),
    I2c(I2cAddress, I2cChange),
    Spi(Pin, Vec<u8>),
    Type(u8),
    Uart(u32, u8),
    Post {
        channel: u8,
        value: i32,
        times: u32,
    },
    Network {
        is_up: bool,
    },
    /// With the number of its line.
    Expect(usize, Expectation),
    Stop,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cue {
    pub at: Time,
    pub period: Option<Time>,
    pub action: Action,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    pub(crate) cues: Vec<Cue>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ScriptError {
    pub line: usize,
    pub cause: String,
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for ScriptError {}

/// The lines of `text`, whichever ends they have.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim_start_matches('\u{feff}');
    text.split("\r\n").flat_map(|part| part.split(['\n', '\r']))
}

impl Script {
    /// Reads the content of a file.
    pub fn from_bytes(bytes: &[u8]) -> std::result::Result<Self, ScriptError> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let (before, rest) = bytes.split_at(error.valid_up_to());
            ScriptError {
                line: lines(&String::from_utf8_lossy(before)).count(),
                cause: format!(
                    "the byte {:#04x} is not UTF-8 text\nhelp: save the script as UTF-8",
                    rest[0]
                ),
            }
        })?;
        text.parse()
    }
}

impl FromStr for Script {
    type Err = ScriptError;

    fn from_str(text: &str) -> std::result::Result<Self, ScriptError> {
        Reader::default().read(text)
    }
}

/// The lines so far, and the board as they have defined it.
#[derive(Default)]
pub(crate) struct Reader {
    number: usize,
    cues: Vec<Cue>,
    wires: Wires,
    sensors: Sensors,
}

impl Reader {
    /// Reads a script for the board that earlier ones have defined.
    pub fn read(&mut self, text: &str) -> std::result::Result<Script, ScriptError> {
        self.cues.clear();
        for (line, text) in (1..).zip(lines(text)) {
            self.number = line;
            self.line(text)
                .map_err(|cause| ScriptError { line, cause })?;
        }
        let cues = std::mem::take(&mut self.cues);
        Ok(Script { cues })
    }

    fn line(&mut self, text: &str) -> Result<()> {
        let words = &mut Words::of(text)?;
        if words.is_empty() {
            return Ok(());
        }
        let start = words.skip("at").then(|| words.time()).transpose()?;
        let period = words.skip("every").then(|| words.time()).transpose()?;
        if period == Some(0) {
            return Err("a period cannot be zero".into());
        }
        let start = start.or(period).unwrap_or(0);
        for (delay, action) in self.command(words)? {
            let at = start + delay;
            let defines = match &action {
                Action::Sensor(change) => change.definition.is_some(),
                action => matches!(
                    action,
                    Action::Port { .. }
                        | Action::Uptime(_)
                        | Action::Jumper(..)
                        | Action::UartJumper(_)
                ),
            };
            if defines && (at != 0 || period.is_some()) {
                return Err("this line defines the board, so it cannot have a time".into());
            }
            if at == 0 && matches!(action, Action::Expect(..)) {
                return Err("`expect` needs a time, as in `at 1s expect led 0 on`".into());
            }
            self.cues.push(Cue { at, period, action });
        }
        words.end()
    }

    /// What a command does, and how long after its start.
    fn command(&mut self, words: &mut Words) -> Result<Vec<(Time, Action)>> {
        let commands = "a command (press, pin, sensor, adc, i2c, spi, stdin, uart, post, network, expect, stop, port, jumper, uptime)";
        let command = words.take(commands, |word| Some(word.to_owned()))?;
        let action = match command.to_ascii_lowercase().as_str() {
            "press" => return press(words),
            "stdin" => return serial(words, Action::Type),
            "uart" => {
                let port = uart_port(words)?;
                return serial(words, |byte| Action::Uart(port, byte));
            }
            "pin" => {
                let pin = self.pin(words)?;
                let level = words.name("a level", "low high float")?;
                Action::Drive(pin, (level < 2).then_some(level == 1))
            }
            "sensor" => Action::Sensor(self.sensor(words)?),
            "adc" => Action::Adc {
                line: words.number("a line", 0, ADC_LINES as i64 - 1)?,
                ratio: words.take("a share of the full scale, from 0 to 1", |word| {
                    word.parse()
                        .ok()
                        .filter(|ratio| (0.0..=1.0).contains(ratio))
                })?,
            },
            "i2c" => {
                let bus = words.number("a bus", 0, i64::from(I2C_BUSES) - 1)?;
                let device = (bus, words.number("an address", 0, 127)?);
                Action::I2c(device, i2c_change(words)?)
            }
            "expect" => Action::Expect(self.number, self.expectation(words)?),
            "spi" => Action::Spi(self.pin(words)?, words.bytes()?),
            "post" => Action::Post {
                channel: words.number("a channel", 0, 255)?,
                value: words.number("a value", Value::MIN_INT.into(), Value::MAX_INT.into())?,
                times: if words.skip("times") {
                    words.number("a count", 1, 1_000_000)?
                } else {
                    1
                },
            },
            "network" => Action::Network {
                is_up: words.name("its state", "down up")? == 1,
            },
            "stop" => Action::Stop,
            "port" => {
                let port = words.number("a port", 0, 15)?;
                let pins = words.number("a number of pins", 0, 32)?;
                self.wires.set_port(port, pins);
                Action::Port { port, pins }
            }
            "jumper" if words.skip("uart") => Action::UartJumper(uart_port(words)?),
            "jumper" => {
                let (one, other) = (self.pin(words)?, self.pin(words)?);
                if !self.wires.join(one, other) {
                    return Err("a pin can take only one end of one jumper".into());
                }
                Action::Jumper(one, other)
            }
            "uptime" => Action::Uptime(words.time()?),
            _ => return Err(format!("expected {commands}, but found {command:?}")),
        };
        Ok(vec![(0, action)])
    }

    fn pin(&self, words: &mut Words) -> Result<Pin> {
        words.take("a pin that the board has, such as P0.4", |word| {
            let (port, number) = word.strip_prefix(['P', 'p'])?.split_once('.')?;
            Pin::new(port.parse().ok()?, number.parse().ok()?).filter(|&pin| self.wires.has(pin))
        })
    }

    fn expectation(&self, words: &mut Words) -> Result<Expectation> {
        let (signal, levels) = match words.name("what to expect", "output pin led")? {
            0 => {
                let text = Some(words.text()?).filter(|text| !text.is_empty());
                return Ok(Expectation::Output(text.ok_or("the text is empty")?));
            }
            1 => (Signal::Pin(self.pin(words)?), "low high"),
            _ => (Signal::Led(words.number("an LED", 0, 2)?), "off on"),
        };
        Ok(Expectation::Level(
            signal,
            words.name("a level", levels)? == 1,
        ))
    }

    fn sensor(&mut self, words: &mut Words) -> Result<sensors::Change> {
        let name = words.take("a sensor's name", |word| Some(word.to_owned()))?;
        let definition = match self.sensors.is_sensor(&name) {
            Some(true) => None,
            Some(false) => {
                return Err(format!(
                    "{name:?} follows the board's LED or button, and cannot be set"
                ));
            }
            None => {
                let what = format!("the kind of the new sensor {name:?}");
                let class = FIRST_SENSOR + words.name(&what, sensors::KINDS)?;
                Some((class, words.name("its unit", sensors::UNITS)?))
            }
        };
        let values = if words.skip("fail") {
            None
        } else {
            let numbers = words.rest(|words| words.take("a number", |word| word.parse().ok()))?;
            Some(
                sensors::fit(&numbers)
                    .ok_or("expected \"fail\", or one to three numbers that a sensor can give")?,
            )
        };
        let change = sensors::Change {
            name,
            definition,
            values,
        };
        self.sensors.apply(&change);
        Ok(change)
    }
}

fn i2c_change(words: &mut Words) -> Result<I2cChange> {
    let word = |words: &mut Words, what| words.number::<u16>(what, 0, 0xffff);
    let layout = |number, width| Layout { number, width };
    Ok(if words.skip("off") {
        I2cChange::Detach
    } else if words.skip("command") {
        I2cChange::Answer(word(words, "a command")?, words.bytes()?)
    } else if words.skip("memory") {
        I2cChange::Store(layout(2, 1), word(words, "an address")?, words.bytes()?)
    } else if words.skip("words") {
        let first = words.number("a register", 0, 255)?;
        let values = words.rest(|words| Ok(word(words, "a word")?.to_be_bytes()))?;
        I2cChange::Store(layout(1, 2), first, values.concat())
    } else {
        let what = "\"off\", \"command\", \"memory\", \"words\" or a register";
        I2cChange::Store(layout(1, 1), words.number(what, 0, 255)?, words.bytes()?)
    })
}

fn uart_port(words: &mut Words) -> Result<u32> {
    words.number("a port", 1, i64::from(UARTS) - 1)
}

/// The bytes of a text, one after another.
fn serial(words: &mut Words, action: impl Fn(u8) -> Action) -> Result<Vec<(Time, Action)>> {
    let bytes = (0..).zip(words.text()?);
    Ok(bytes
        .map(|(index, byte)| (index * BYTE_TIME, action(byte)))
        .collect())
}

/// A press and a release, each followed by the contact's bounces.
fn press(words: &mut Words) -> Result<Vec<(Time, Action)>> {
    let pin = BUTTONS[words.number::<usize>("a button", 0, BUTTONS.len() as i64 - 1)?];
    let held = if words.skip("for") {
        words.time()?
    } else {
        PRESS_TIME
    };
    let bounces: Time = if words.skip("bounce") {
        words.number("a count", 0, 100_000)?
    } else {
        0
    };
    if 2 * bounces * BOUNCE_TIME >= held {
        return Err("the press is over before it has stopped bouncing".into());
    }
    let edges = |start: Time, pressed: bool| {
        (0..=2 * bounces).map(move |edge| {
            let closed = pressed == (edge % 2 == 0);
            (
                start + edge * BOUNCE_TIME,
                Action::Drive(pin, closed.then_some(false)),
            )
        })
    };
    Ok(edges(0, true).chain(edges(held, false)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cues(text: &str) -> Vec<Cue> {
        text.parse::<Script>().unwrap().cues
    }

    #[test]
    fn a_press_bounces_at_both_ends() {
        let cues = cues("at 1s every 1min press 0 for 50ms bounce 1");
        let edges = cues
            .iter()
            .map(|cue| (cue.at - 1_000_000, cue.action.clone()));
        let down = Action::Drive(BUTTONS[0], Some(false));
        let up = Action::Drive(BUTTONS[0], None);
        let levels = [&down, &up, &down, &up, &down, &up].map(Clone::clone);
        assert!(
            edges.eq([0, 200, 400, 50_000, 50_200, 50_400]
                .into_iter()
                .zip(levels))
        );
        assert!(cues.iter().all(|cue| cue.period == Some(60_000_000)));
    }

    #[test]
    fn text_arrives_at_the_baud_rate() {
        let typed = cues(r#"stdin "é #\r\x5c""#)
            .into_iter()
            .map(|cue| (cue.at, cue.action));
        assert!(typed.eq((0..).step_by(87).zip("é #\r\\".bytes().map(Action::Type))));
    }

    #[test]
    fn editors_may_save_it_their_way() {
        let plain = cues("at 1s pin P0.4 high\nat 2s stop\n");
        assert_eq!(
            cues("\u{feff}# it's a test\r\n\r\n\tAt  1s\tPin p0.4 HIGH # why\r\nat 2s stop"),
            plain
        );
        assert_eq!(
            cues("# a test\rat 1s\u{a0}pin P0.4 high\rat 2s stop\r"),
            plain
        );
    }

    #[test]
    fn an_escape_means_the_same_however_the_text_is_quoted() {
        let plain = cues(r#"stdin "\x5cn\x22\x27\x0d""#);
        assert_eq!(plain.len(), 5);
        for text in [
            r#""\\n\"'\r""#,
            r#"'\\n"\'\r'"#,
            r#"“\\n"'\r”"#,
            r#"\\n"'\r"#,
        ] {
            assert_eq!(cues(&format!("stdin {text} # it's done")), plain, "{text}");
        }
    }

    #[test]
    fn a_fault_gets_its_line_and_cause() {
        for (text, cause) in [
            (
                "at 5 stop",
                "expected a time such as 250ms, 1.5s, 10min or 2days, but found \"5\"",
            ),
            ("at 1s", "expected a command"),
            ("push 0", "but found \"push\""),
            ("press 2", "a button from 0 to 1"),
            ("press 0 for 1ms bounce 9", "stopped bouncing"),
            ("pin P1.16 low", "a pin that the board has"),
            ("jumper P0.4 P0.4", "only one end"),
            ("jumper uart 0", "a port from 1 to 2"),
            ("at 1s jumper P0.4 P0.5", "cannot have a time"),
            ("every 0s stop", "cannot be zero"),
            ("adc 0 1.5", "from 0 to 1"),
            ("i2c 0 0x80 0", "an address from 0 to 127"),
            ("i2c 0 0x50 0 256", "a byte from 0 to 255"),
            ("sensor Hall 20", "the kind of the new sensor \"Hall\""),
            ("at 1s sensor Hall light lux 20", "cannot have a time"),
            ("sensor NRF_TEMP 21,5", "a number, but found \"21,5\""),
            ("sensor 'Led Red' 1", "cannot be set"),
            ("stdin \"open", "a quote is not closed"),
            (r#"stdin "\q""#, "no escapes but"),
            ("network off", "its state"),
            ("expect led 0 on", "needs a time"),
            ("at 1s expect output ''", "is empty"),
            ("i2c 0 0x44 0x2400 1", "\"command\""),
            ("stop now", "the end of the line"),
        ] {
            let error = format!("# first\n{text}").parse::<Script>().unwrap_err();
            assert_eq!(error.line, 2);
            assert!(error.cause.contains(cause), "{text}: {}", error.cause);
        }
    }
}
