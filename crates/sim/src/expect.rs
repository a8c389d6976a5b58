//! What a script demands of the program.

use std::io;

use crate::trace::Signal;
use crate::world::World;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expectation {
    Output(Vec<u8>),
    Level(Signal, bool),
}

impl World<'_> {
    /// Fails unless what the script's `line` expects holds now.
    pub fn expect(&mut self, line: usize, expectation: &Expectation) -> io::Result<()> {
        let fault = match *expectation {
            Expectation::Output(ref text) => {
                let output = self.unmatched_output.get_or_insert_default();
                if let Some(at) = output.windows(text.len()).position(|it| it == text) {
                    output.drain(..at + text.len());
                    return Ok(());
                }
                let last = String::from_utf8_lossy(&output[output.len().saturating_sub(200)..]);
                let text = String::from_utf8_lossy(text);
                format!("the output {text:?}, but the latest is {last:?}")
            }
            Expectation::Level(signal, level) => {
                let (actual, words) = match signal {
                    Signal::Pin(pin) => (self.pin_level(pin), ["low", "high"]),
                    Signal::Led(led) => (self.chip.leds[led as usize], ["off", "on"]),
                };
                if actual == level {
                    return Ok(());
                }
                let [level, actual] = [level, actual].map(|it| words[usize::from(it)]);
                format!("{signal} {level}, but it is {actual}")
            }
        };
        let now = self.now as f64 / 1e6;
        Err(io::Error::other(format!(
            "line {line} of the script expects {fault} at {now:.3} s"
        )))
    }
}
