//! RIOT's registry of sensors and actuators. Readings cross as they are, and OCaml scales them,
//! so a program that only lists devices links no floating point.

use crate::slice;
use ocaml_riot_vm::{Result, Service, Value, Vm};

/// RIOT's class of the first sensor, and of the first actuator. Those of each group follow on.
pub const FIRST_SENSOR: u8 = 0x80;
pub const FIRST_ACTUATOR: u8 = 0x40;
const SENSORS: u8 = 29;
const ACTUATORS: u8 = 8;

const RGB_LED: u8 = FIRST_ACTUATOR + 1;
const SERVO: u8 = FIRST_ACTUATOR + 2;
pub const SWITCH: u8 = FIRST_ACTUATOR + 4;
const DIMMER: u8 = FIRST_ACTUATOR + 5;

/// RIOT's codes of some units.
const NO_UNIT: u8 = 1;
const PERCENT: u8 = 27;
const PERMILLE: u8 = 28;

/// RIOT's `phydat_t`: the values times ten to the power of `scale`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub values: [i16; 3],
    pub unit: u8,
    pub scale: i8,
}

impl Reading {
    /// What to send so that an actuator of this class does what the reading says. `None` if that
    /// does not fit. RIOT's lights, servos, switches and dimmers know only the scale 0.
    fn for_actuator(mut self, class: u8) -> Option<Self> {
        if !matches!(class, RGB_LED | SERVO | SWITCH | DIMMER) {
            return Some(self);
        }
        // The servo's driver has 255 for full deflection, and converts shares to that wrongly.
        let (factor, exponent, unit) = match (class, self.unit) {
            (SERVO, PERCENT) => (255, -2, NO_UNIT),
            (SERVO, PERMILLE) => (255, -3, NO_UNIT),
            (_, unit) => (1, 0, unit),
        };
        let exponent = exponent + i32::from(self.scale);
        let power = 10i32.pow(exponent.unsigned_abs().min(9));
        for value in &mut self.values {
            let scaled = factor * i32::from(*value);
            let whole = match exponent {
                0.. => scaled.checked_mul(power)?,
                _ => (scaled + scaled.signum() * power / 2) / power,
            };
            *value = whole.try_into().ok()?;
        }
        Some(Self {
            unit,
            scale: 0,
            ..self
        })
    }

    fn to_bytes(self) -> [u8; 8] {
        let [[a, b], [c, d], [e, f]] = self.values.map(i16::to_le_bytes);
        [a, b, c, d, e, f, self.unit, self.scale as u8]
    }

    fn from_bytes([a, b, c, d, e, f, unit, scale]: [u8; 8]) -> Self {
        let values = [[a, b], [c, d], [e, f]].map(i16::from_le_bytes);
        Self {
            values,
            unit,
            scale: scale as i8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Unsupported = -1,
    Failed = -2,
}

pub trait Saul {
    fn saul_count(&mut self) -> u32;
    fn saul_name(&self, device: u32) -> &[u8];
    fn saul_class(&mut self, device: u32) -> u8;
    /// Also gives how many of the values count.
    fn saul_read(&mut self, device: u32) -> core::result::Result<(Reading, u32), Failure>;
    fn saul_write(&mut self, device: u32, reading: Reading) -> core::result::Result<(), Failure>;
}

fn existing<B: Saul>(vm: &mut Vm<B>, device: i32) -> Result<u32> {
    if (device as u32) < vm.board.saul_count() {
        Ok(device as u32)
    } else {
        Err(vm.invalid_argument("Saul: there is no such device"))
    }
}

/// The constructor of OCaml's `kind`: the sensors, the actuators, then `Unknown`.
fn constructor(class: u8) -> u8 {
    match (
        class.wrapping_sub(FIRST_SENSOR),
        class.wrapping_sub(FIRST_ACTUATOR),
    ) {
        (sensor @ ..SENSORS, _) => sensor,
        (_, actuator @ ..ACTUATORS) => SENSORS + actuator,
        _ => SENSORS + ACTUATORS,
    }
}

fn count<B: Saul>(vm: &mut Vm<B>, (): ()) -> i32 {
    vm.board.saul_count() as i32
}

fn name<B: Saul>(vm: &mut Vm<B>, device: i32) -> Result<Value> {
    let device = existing(vm, device)?;
    let length = vm.board.saul_name(device).len();
    let (string, memory) = (vm.alloc_string(length as u32)?, vm.memory());
    // SAFETY: the string is new.
    let bytes = unsafe { memory.bytes_mut(string) };
    for (to, from) in bytes.iter_mut().zip(vm.board.saul_name(device)) {
        *to = *from;
    }
    Ok(string)
}

fn kind<B: Saul>(vm: &mut Vm<B>, device: i32) -> Result<i32> {
    existing(vm, device).map(|device| constructor(vm.board.saul_class(device)).into())
}

fn read<B: Saul>(vm: &mut Vm<B>, device: i32, raw: Value) -> Result<i32> {
    let device = existing(vm, device)?;
    let memory = vm.memory();
    // SAFETY: this is the only view.
    let raw = unsafe { slice::destination(vm, &memory, raw, 0, 8)? };
    Ok(match (vm.board.saul_read(device), raw.first_chunk_mut()) {
        (Ok((reading, count @ 1..=3)), Some(raw)) => {
            *raw = reading.to_bytes();
            count as i32
        }
        (Err(failure), _) => failure as i32,
        _ => Failure::Failed as i32,
    })
}

fn write<B: Saul>(vm: &mut Vm<B>, device: i32, raw: Value) -> Result<i32> {
    let device = existing(vm, device)?;
    let memory = vm.memory();
    let raw = slice::source(vm, &memory, raw, 0, 8)?
        .try_into()
        .unwrap_or_default();
    let Some(reading) = Reading::from_bytes(raw).for_actuator(vm.board.saul_class(device)) else {
        return Err(vm.invalid_argument("Saul.write: a value is out of range"));
    };
    let written = vm.board.saul_write(device, reading);
    Ok(written.err().map_or(0, |failure| failure as i32))
}

pub const SERVICE: Service = Service::named("saul").modules(&["saul_default"]);

ocaml_riot_vm::primitives! {
    for Saul, needs SERVICE;
    count(Unit) -> Int, World = "riot_saul_count";
    name(Int) -> String, World = "riot_saul_name";
    kind(Int) -> Int, World = "riot_saul_kind";
    read(Int, Write) -> Int, World = "riot_saul_read";
    write(Int, Read) -> Int, World = "riot_saul_write";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actuators_get_the_scale_that_they_know() {
        const MOTOR: u8 = FIRST_ACTUATOR + 3;
        for (class, (value, unit, scale), expected) in [
            (SERVO, (905, NO_UNIT, -1), Some((91, NO_UNIT, 0))),
            (SERVO, (100, PERCENT, 0), Some((255, NO_UNIT, 0))),
            (SERVO, (2505, PERMILLE, -1), Some((64, NO_UNIT, 0))),
            (DIMMER, (3333, PERCENT, -2), Some((33, PERCENT, 0))),
            (RGB_LED, (-15, NO_UNIT, -1), Some((-2, NO_UNIT, 0))),
            (SWITCH, (1, NO_UNIT, -128), Some((0, NO_UNIT, 0))),
            (DIMMER, (4000, NO_UNIT, 1), None),
            (SERVO, (9999, PERCENT, 127), None),
            (MOTOR, (905, NO_UNIT, -1), Some((905, NO_UNIT, -1))),
        ] {
            let reading = |(value, unit, scale)| Reading {
                values: [value, 0, value],
                unit,
                scale,
            };
            assert_eq!(
                reading((value, unit, scale)).for_actuator(class),
                expected.map(reading)
            );
        }
    }

    #[test]
    fn every_class_is_a_constructor() {
        let classes = [0x80, 0x82, 0x9c, 0x40, 0x47, 0x9d, 0x48, 0x00, 0xff];
        assert_eq!(
            classes.map(super::constructor),
            [0, 2, 28, 29, 36, 37, 37, 37, 37]
        );
    }
}
