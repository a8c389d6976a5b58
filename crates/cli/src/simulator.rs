//! The command's one `unsafe` promise.

use std::io;

use ocaml_riot_compiler::Verified;
use ocaml_riot_sim::Options;
use ocaml_riot_vm::host::{Runner, Settings};

/// Runs an image that the compiler has made for the simulated board, and gives its exit status.
#[allow(unsafe_code)]
pub(crate) fn run(
    image: &Verified,
    settings: &Settings,
    options: Options,
    runner: &mut impl Runner,
) -> io::Result<i32> {
    // SAFETY: whoever asks the command to run a program vouches for it, as they would with
    // `ocamlrun`. Only `Obj`, the `unsafe_` functions, `Marshal` and externals can break its typing.
    // With a key or a serial line they vouch for the updates that those let in.
    unsafe { ocaml_riot_sim::run(image, settings, options, runner) }
}
