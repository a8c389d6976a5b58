//! A simulated board in virtual time, with the pins, LEDs and sensors of an nRF52840-MDK.
//!
//! Time passes while the program sleeps or computes for long, and by a microsecond whenever it
//! touches a pin or a clock, so that polling loops end. A run depends on nothing but the program,
//! the script and standard input, until the program opens a socket.

#![deny(unsafe_code)]

mod alarm;
mod buses;
mod busy;
mod chip;
mod expect;
mod files;
mod foreign;
mod i2c_devices;
mod network;
mod pins;
mod power;
mod pwm;
pub mod remote;
mod resets;
mod rtc;
mod script;
mod sensors;
mod serial;
mod streams;
mod threads;
mod tls;
mod trace;
mod updates;
mod watchdog;
mod world;

use std::fs::File;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use ocaml_riot_image::Verified;
use ocaml_riot_vm::host::{self, Linked, Runner, Settings, Trusted};
use ocaml_riot_vm::{Primitive, prims};

pub use files::Folder;
pub use foreign::{External, Foreign};
pub use network::Loopback;
pub use script::{Script, ScriptError};
pub use updates::{POWER_CUT, Slots};
use world::{Halt, World};

/// How to run a program. The default is without a script or a limit, on the process's streams.
pub struct Options<'a> {
    pub script: Script,
    /// The virtual time at which the run ends, with status 0.
    pub limit: Option<Duration>,
    /// Lets virtual time pass no faster than the host's.
    pub real_time: bool,
    /// Leaves out the log of what the board does, which otherwise goes to `error`.
    pub quiet: bool,
    /// Gets the pins and LEDs as a VCD waveform when the run ends.
    pub waveform: Option<Box<dyn Write + 'a>>,
    /// Without one, the board has no file system.
    pub files: Option<Folder>,
    pub slots: Slots,
    /// A line that does not block, which takes the place of `input` and `output` and of the program's
    /// `error`, and on which updates can be pushed. It needs `real_time`. The run outlasts the program.
    pub serial: Option<File>,
    pub loopback: Loopback,
    pub foreign: Foreign,
    pub input: Box<dyn Read + Send>,
    /// Whether a person types `input`, so that time must go on while none comes.
    pub input_is_typed: bool,
    /// Whether the program uses `Riot.Console`. The Stdlib then gets `input` as on a board: byte by
    /// byte, with its line ends made LF.
    pub input_is_shared: bool,
    pub output: Box<dyn Write + 'a>,
    pub error: Box<dyn Write + 'a>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            script: Script::default(),
            limit: None,
            real_time: false,
            quiet: false,
            waveform: None,
            files: None,
            slots: Slots::default(),
            serial: None,
            loopback: Loopback::default(),
            foreign: Foreign::default(),
            input: Box::new(io::stdin()),
            input_is_typed: false,
            input_is_shared: false,
            output: Box::new(io::stdout()),
            error: Box::new(io::stderr()),
        }
    }
}

/// The externals that the simulator adds to the Stdlib's, for the compiler.
pub fn externals() -> Vec<Primitive> {
    ocaml_riot_bindings::table().copied().collect()
}

/// Runs an image with a `runner` that may look on, and gives its exit status.
///
/// # Safety
/// The program is well typed, and was compiled with [`externals`] and then for the foreign ones in `options`
/// or else those of [`remote`].
/// The same holds for any update that the slots take: one that their key has signed, or that comes
/// over the serial line if they have none.
#[allow(unsafe_code)]
pub unsafe fn run(
    image: &Verified,
    settings: &Settings,
    options: Options<'_>,
    runner: &mut impl Runner,
) -> io::Result<i32> {
    let mut world = World::new(options);
    let status = loop {
        // The board ends a run from within an external, by unwinding, since a real one never does.
        let boot = panic::catch_unwind(AssertUnwindSafe(|| {
            world.boot();
            let entries: Vec<_> = prims::entries()
                .chain(ocaml_riot_bindings::entries())
                .chain(world.foreign.entries())
                .chain(remote::entries())
                .collect();
            let status = match world.slots.installed() {
                None => {
                    // SAFETY: the caller's promise, and these are the primitives in the compiler's order.
                    let program = unsafe { Trusted::new(image, &entries) }.with_pulse(busy::pulse);
                    runner.run(&program, &mut world, settings)
                }
                Some(update) => {
                    let program = Linked {
                        bytes: &update.image,
                        statics_bytes: update.statics_bytes,
                        entries: &Vec::from_iter(update.imports.iter().map(|&it| entries[it])),
                        pulse: busy::pulse,
                    };
                    let settings = Settings {
                        memory: update.arena_bytes,
                        ..*settings
                    };
                    // SAFETY: the caller's promise, and the updater has linked it and checked what it needs.
                    unsafe { host::run_linked(&program, &mut world, &settings) }
                }
            };
            ocaml_riot_bindings::pwm::release_all(&mut &mut world);
            ocaml_riot_bindings::spi::release_all(&mut &mut world);
            status.inspect(|&status| world.end_program(status))
        }));
        match boot.map_err(|payload| payload.downcast::<Halt>()) {
            Ok(status) => break status,
            Err(Ok(halt)) => match *halt {
                Halt::Reset => {}
                Halt::End => break Ok(0),
                Halt::PowerCut => break Ok(POWER_CUT),
                Halt::Failed(error) => break Err(error),
            },
            Err(Err(payload)) => panic::resume_unwind(payload),
        }
    };
    world.finish()?;
    // A program that has failed has said more than the script could.
    if matches!(status, Ok(0)) {
        world.expect_the_rest()?;
    }
    status
}
