//! Runs one image for the `miri/` tests. Miri could not get through the compiler, and has no
//! `mprotect`, so this has neither.
//!
//! The arguments are a file with the first bytes of the address space, the address of the image in
//! them, the sizes of the statics and the arena, the most instructions to run, and 1 for stress.

use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::{env, fs};

use ocaml_riot_vm::{Placement, Stream, System, Vm, prims};

/// The exit status of a run that was cut short.
const UNFINISHED: u8 = 75;

struct Terminal;

impl System for Terminal {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        match stream {
            Stream::Output => io::stdout().write_all(bytes),
            Stream::Error => io::stderr().write_all(bytes),
        }
        .expect("the test reads both streams");
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        io::stdin().read(buffer).expect("the input is a file")
    }

    fn uptime_us(&mut self) -> u64 {
        0
    }

    fn entropy(&mut self) -> u32 {
        0
    }
}

fn main() -> io::Result<ExitCode> {
    let mut arguments = env::args().skip(1);
    let flash = fs::read(arguments.next().expect("a file is named"))?;
    let [image, statics_bytes, arena_bytes, mut fuel, stress] = std::array::from_fn(|_| {
        let number = arguments.next().and_then(|text| text.parse::<u32>().ok());
        number.expect("five numbers follow")
    });
    let ram = flash.len().next_multiple_of(4);
    // RAM ends with the allocation, so that Miri sees an overrun. As on a device, it is not cleared.
    let words = (ram + (statics_bytes + arena_bytes) as usize) / 4;
    let space = &mut Vec::<u32>::new();
    space.reserve_exact(words);
    let base = space.as_mut_ptr().cast::<u8>();
    // SAFETY: the vector has room for `words`, which the flash is shorter than.
    unsafe {
        base.write_bytes(0xa4, 4 * words);
        base.copy_from_nonoverlapping(flash.as_ptr(), flash.len());
    }
    let placement = Placement {
        base,
        image,
        ram: ram as u32,
        statics_bytes,
        arena_bytes,
    };
    let entries = Vec::from_iter(prims::entries());
    // SAFETY: the test compiled the image for these primitives, and linked it for this placement.
    let mut vm = unsafe { Vm::new(placement, entries.as_ptr(), Terminal) };
    let status = vm.run_while(stress == 1, |_| {
        fuel -= 1;
        fuel > 0
    });
    Ok(ExitCode::from(if fuel == 0 {
        UNFINISHED
    } else {
        status as u8
    }))
}
