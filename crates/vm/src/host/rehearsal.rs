//! Runs the start of a program that no one has vouched for, in a child process.
//!
//! The compiler does this to initialise modules at build time. A program that breaks its typing can
//! crash the child or fill it with nonsense, but all that comes back is bytes, to be read by a [`View`].

extern crate std;

use super::{Machine, Onlooker, Trusted, View};
use crate::{Effect, Entry, Stream, System, Value, Vm, prims};
use ocaml_riot_image::Verified;
use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::vec::Vec;

/// The processor time after which the child is killed. [`Limits::steps`] ends a sound program sooner.
const MOST_SECONDS: libc::rlim_t = 60;

/// A rehearsal ends before any primitive that touches the world or is not the VM's own, when the
/// arena is full, and at these limits.
#[derive(Clone, Copy)]
pub struct Limits {
    pub arena_bytes: u32,
    /// Instructions, and turns of the loops within primitives.
    pub steps: u64,
    /// The most that one instruction may allocate.
    pub largest_allocation: u32,
}

/// What a rehearsal leaves.
pub struct Remains {
    /// The last value that the observer noted.
    pub noted: Value,
    /// The identity that the next object or exception would get.
    pub next_identity: u32,
    spans: [(u32, Vec<u8>); 2],
}

impl Remains {
    pub fn view(&self) -> View<'_> {
        View(
            self.spans
                .each_ref()
                .map(|(start, bytes)| (*start, bytes.as_slice())),
        )
    }

    fn read(mut bytes: &[u8]) -> Option<Self> {
        let mut word = || Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?));
        let [noted, next_identity, image, image_bytes, heap] =
            [word()?, word()?, word()?, word()?, word()?];
        let (first, second) = bytes.split_at_checked(image_bytes as usize)?;
        Some(Self {
            noted: Value(noted),
            next_identity,
            spans: [(image, first.into()), (heap, second.into())],
        })
    }

    fn write(onlooker: &Onlooker, noted: Value, out: &mut impl Write) -> io::Result<()> {
        let View([(image, first), (heap, second)]) = onlooker.view();
        let words = [
            noted.0,
            onlooker.runtime.next_identity,
            image,
            first.len() as u32,
            heap,
        ];
        out.write_all(&[words.map(u32::to_le_bytes).as_flattened(), first, second].concat())
    }
}

/// A board that no primitive gets to.
struct NoBoard;

impl System for NoBoard {
    fn write(&mut self, _: Stream, _: &[u8]) {}

    fn read(&mut self, _: &mut [u8]) -> usize {
        0
    }

    fn uptime_us(&mut self) -> u64 {
        0
    }

    fn entropy(&mut self) -> u32 {
        0
    }
}

/// Runs an image of the full numbering. `observer` is shown each call of the primitive numbered
/// `probe`: it may note a value, and tells whether to go on. Gives `None` if nothing was noted, or
/// the program has crashed.
pub fn rehearse(
    image: &Verified,
    limits: Limits,
    probe: u16,
    mut observer: impl FnMut(&mut Onlooker, &mut Option<Value>) -> bool,
) -> io::Result<Option<Remains>> {
    let mut entries: Vec<Entry<NoBoard>> = prims::entries().collect();
    entries.resize(image.primitive_words.len(), |vm: &mut Vm<_>, _| {
        Err(vm.exit(super::STOPPED))
    });
    let is_local: Vec<_> = prims::table()
        .map(|row| row.effect != Effect::World)
        .collect();
    // SAFETY: this promise may be false, but the machine only ever runs in the child.
    let program = unsafe { Trusted::new(image, &entries) };
    let mut machine = Machine::load(&program, NoBoard, limits.arena_bytes, false)?;
    machine.vm.fuel = limits.steps;
    let bytes = in_child(|out| {
        let (mut noted, mut heap_bytes) = (None, 0);
        machine.run_watched(|onlooker| {
            let earlier = core::mem::replace(&mut heap_bytes, onlooker.heap_bytes());
            heap_bytes.saturating_sub(earlier) <= limits.largest_allocation
                && !onlooker.runtime.was_exhausted
                && onlooker.runtime.step().is_ok()
                && match onlooker.primitive() {
                    Some(number) if number == probe => observer(onlooker, &mut noted),
                    Some(number) => is_local.get(usize::from(number)) == Some(&true),
                    None => true,
                }
        });
        noted.map_or(Ok(()), |noted| {
            Remains::write(&machine.onlooker(), noted, out)
        })
    })?;
    Ok(bytes.and_then(|bytes| Remains::read(&bytes)))
}

/// Does `work` in a copy of this process, and gives what it wrote unless it failed.
fn in_child(
    work: impl FnOnce(&mut io::PipeWriter) -> io::Result<()>,
) -> io::Result<Option<Vec<u8>>> {
    let (mut reader, mut writer) = io::pipe()?;
    // SAFETY: the child takes no lock but the allocator's, which `fork` leaves usable, unless it
    // panics. Should it then wait for another thread's lock, the alarm ends it.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let limit = |value| libc::rlimit {
            rlim_cur: value,
            rlim_max: value,
        };
        // SAFETY: these calls concern only the child, which is to end without a word or a trace.
        unsafe {
            libc::close(libc::STDERR_FILENO);
            libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
            libc::setrlimit(libc::RLIMIT_CPU, &limit(MOST_SECONDS));
            libc::alarm(10 * MOST_SECONDS as u32);
            drop(reader);
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&mut writer)));
            libc::_exit(!matches!(outcome, Ok(Ok(()))) as i32)
        }
    } else if child < 0 {
        return Err(io::Error::last_os_error());
    }
    drop(writer);
    let (mut bytes, mut status) = (Vec::new(), 0);
    let read = reader.read_to_end(&mut bytes);
    // SAFETY: `status` is a place for the call to write to.
    while unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    read.map(|_| (status == 0).then_some(bytes))
}
