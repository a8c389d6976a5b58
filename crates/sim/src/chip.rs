//! What a reset clears, and the chip's own small services.

use std::collections::{BTreeMap, VecDeque};

use ocaml_riot_bindings::board::{cpu_id::CpuId, name::Named, rng::Rng};
use ocaml_riot_bindings::claims::{Claims, Devices};
use ocaml_riot_bindings::edge::Edge;
use ocaml_riot_bindings::event::Queue;
use ocaml_riot_bindings::gpio::Pin;
use ocaml_riot_bindings::pwm::Periods;
use ocaml_riot_bindings::spi::Selected;
use ocaml_riot_bindings::standard_input::StandardInput;
use ocaml_riot_bindings::tls::Sessions;
use ocaml_riot_bindings::uart::Received;
use ocaml_riot_bindings::wall;

use crate::network::Network;
use crate::pins::Setting;
use crate::world::{Time, World};

/// What a device will do at a certain time, unless the board is reset first.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    pub at: Time,
    pub action: fn(&mut World<'_>),
}

#[derive(Default)]
pub(crate) struct Chip {
    pub booted: Time,
    /// What the clock showed at boot.
    pub head_start: u64,
    claims: Claims,
    pub queue: Queue,
    /// An interrupt has come since the program last waited for one.
    pub woken: bool,
    /// By the name of the device, each of which has one at most.
    pub deadlines: BTreeMap<&'static str, Deadline>,
    pub pins: BTreeMap<Pin, Setting>,
    /// The pins that have ever been armed. As on an nRF52, each keeps its line.
    pub interrupts: BTreeMap<Pin, Option<Edge>>,
    /// The pin that ends a sleep of the whole board.
    pub sensed: Option<Pin>,
    /// The console's receiver is off.
    pub is_deaf: bool,
    pub network: Network,
    pub tls: Sessions<ocaml_riot_tls::Session>,
    pub wall: wall::Setting,
    pub leds: [bool; 3],
    pub typed: VecDeque<u8>,
    pub input: StandardInput,
    pub uarts: BTreeMap<u32, Received<Vec<u8>>>,
    pub spi_selected: Selected,
    pub pwm_periods: Periods,
    pub has_started_watchdog: bool,
    /// How many the program has run since it last slept.
    pub busy_instructions: u64,
}

impl Devices for &mut World<'_> {
    fn claims(&mut self) -> &mut Claims {
        &mut self.chip.claims
    }
}

impl Named for &mut World<'_> {
    const NAME: &'static str = "simulator";
}

impl CpuId for &mut World<'_> {
    fn cpu_id_length(&mut self) -> u32 {
        8
    }

    fn cpu_id(&mut self, id: &mut [u8]) {
        id.copy_from_slice(&[1, 2, 3, 4, 5, 6, 7, 8]);
    }
}

impl Rng for &mut World<'_> {
    fn fill_random(&mut self, bytes: &mut [u8]) {
        self.random.fill(bytes);
    }
}
