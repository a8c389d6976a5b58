//! The SAUL registry: the devices of an nRF52840-MDK, and then those that the script adds.

use ocaml_riot_bindings::saul::{FIRST_SENSOR, Failure, Reading, SWITCH, Saul};

use crate::pins::BUTTONS;
use crate::world::World;

/// What scripts call the kinds of sensor, in RIOT's order.
pub(crate) const KINDS: &str = "any_sensor button temperature humidity light acceleration \
    magnetic_field gyroscope color pressure analog ultraviolet object_temperature count distance \
    co2 tvoc gas occupancy proximity rssi charge current particulate_matter capacitance voltage \
    ph power size";

/// What scripts call the units, in RIOT's order.
pub(crate) const UNITS: &str = "undefined no_unit celsius fahrenheit kelvin lux metre \
    square_metre cubic_metre g_force degrees_per_second gram ampere volt watt gauss tesla dbm \
    coulomb farad ohm acidity bar pascal candela boolean counts percent permille ppm ppb time \
    date grams_per_cubic_metre counts_per_cubic_metre";

const BUTTON: u8 = FIRST_SENSOR + 1;
const TEMPERATURE: u8 = FIRST_SENSOR + 2;
const CELSIUS: u8 = 2;
const BOOLEAN: u8 = 25;

/// What a script does to a sensor.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub name: String,
    /// The class and unit, which only a new sensor has.
    pub definition: Option<(u8, u8)>,
    /// Without values, reading the sensor fails.
    pub values: Option<(Reading, u32)>,
}

enum Behaviour {
    Led(u32),
    Button,
    Sensor {
        unit: u8,
        values: Option<(Reading, u32)>,
    },
}

struct Device {
    name: String,
    class: u8,
    behaviour: Behaviour,
}

pub(crate) struct Sensors(Vec<Device>);

/// One to three numbers, with as many digits as SAUL's 16 bits hold.
pub(crate) fn fit(numbers: &[f64]) -> Option<(Reading, u32)> {
    let scaled = |scale: i8| {
        numbers
            .iter()
            .map(move |n| (n * 10f64.powi(-i32::from(scale))).round())
    };
    let scale = (-30..=30).find(|&scale| scaled(scale).all(|n| n.abs() <= f64::from(i16::MAX)))?;
    let scale = (scale..=scale.max(0))
        .take_while(|&coarser| coarser == scale || scaled(coarser - 1).all(|n| n % 10.0 == 0.0))
        .last()?;
    let mut reading = Reading {
        scale,
        ..Reading::default()
    };
    for (value, n) in reading.values.iter_mut().zip(scaled(scale)) {
        *value = n as i16;
    }
    (1..=3)
        .contains(&numbers.len())
        .then_some((reading, numbers.len() as u32))
}

impl Default for Sensors {
    fn default() -> Self {
        let temperature = Behaviour::Sensor {
            unit: CELSIUS,
            values: fit(&[21.5]),
        };
        let devices = [
            ("Led Red", SWITCH, Behaviour::Led(0)),
            ("Led Green", SWITCH, Behaviour::Led(1)),
            ("Led Blue", SWITCH, Behaviour::Led(2)),
            ("Button 1", BUTTON, Behaviour::Button),
            ("NRF_TEMP", TEMPERATURE, temperature),
        ];
        let device = |(name, class, behaviour): (&str, _, _)| Device {
            name: name.into(),
            class,
            behaviour,
        };
        Self(devices.map(device).into())
    }
}

impl Sensors {
    /// Whether a script can set the values of a device by this name, if there is one.
    pub fn is_sensor(&self, name: &str) -> Option<bool> {
        let device = self.0.iter().find(|device| device.name == name)?;
        Some(matches!(device.behaviour, Behaviour::Sensor { .. }))
    }

    pub fn apply(&mut self, change: &Change) {
        let Change {
            name,
            definition,
            values,
        } = change.clone();
        if let Some((class, unit)) = definition {
            let behaviour = Behaviour::Sensor { unit, values };
            self.0.push(Device {
                name,
                class,
                behaviour,
            });
        } else if let Some(device) = self.0.iter_mut().find(|device| device.name == name)
            && let Behaviour::Sensor { values: shown, .. } = &mut device.behaviour
        {
            *shown = values;
        }
    }
}

impl Saul for &mut World<'_> {
    fn saul_count(&mut self) -> u32 {
        self.sensors.0.len() as u32
    }

    fn saul_name(&self, device: u32) -> &[u8] {
        self.sensors.0[device as usize].name.as_bytes()
    }

    fn saul_class(&mut self, device: u32) -> u8 {
        self.sensors.0[device as usize].class
    }

    fn saul_read(&mut self, device: u32) -> Result<(Reading, u32), Failure> {
        self.pass(1);
        let boolean = |on: bool| {
            (
                Reading {
                    values: [on.into(), 0, 0],
                    unit: BOOLEAN,
                    scale: 0,
                },
                1,
            )
        };
        match self.sensors.0[device as usize].behaviour {
            Behaviour::Led(led) => Ok(boolean(self.chip.leds[led as usize])),
            Behaviour::Button => Ok(boolean(self.wires.is_held_low(BUTTONS[0]))),
            Behaviour::Sensor { unit, values } => {
                let (reading, count) = values.ok_or(Failure::Failed)?;
                Ok((Reading { unit, ..reading }, count))
            }
        }
    }

    fn saul_write(&mut self, device: u32, reading: Reading) -> Result<(), Failure> {
        self.pass(1);
        let Behaviour::Led(led) = self.sensors.0[device as usize].behaviour else {
            return Err(Failure::Unsupported);
        };
        self.light(led, reading.values[0] != 0);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_the_digits_that_fit() {
        let parts =
            |numbers: &[f64]| fit(numbers).map(|(reading, _)| (reading.values, reading.scale));
        assert_eq!(parts(&[21.5]), Some(([215, 0, 0], -1)));
        assert_eq!(parts(&[0.0]), Some(([0, 0, 0], 0)));
        assert_eq!(parts(&[400.0, -0.5]), Some(([4000, -5, 0], -1)));
        assert_eq!(parts(&[101_326.0]), Some(([10133, 0, 0], 1)));
        for refused in [&[][..], &[1.0; 4], &[f64::NAN], &[1e40]] {
            assert_eq!(parts(refused), None);
        }
    }

    #[test]
    fn names_are_those_of_the_library() {
        let interface = include_str!("../../../ocaml-lib/riot_saul.mli").to_lowercase();
        let constructors: Vec<_> = interface
            .split('|')
            .filter_map(|part| part.split_whitespace().next())
            .collect();
        for names in [KINDS, UNITS] {
            let names: Vec<_> = names.split_whitespace().collect();
            assert!(constructors.windows(names.len()).any(|run| run == names));
        }
    }
}
