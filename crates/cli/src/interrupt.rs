//! Ctrl-C and its kin leave nothing behind.
//!
//! Whatever must not outlive the command is listed here while it exists. On a signal, a thread of
//! its own ends the child processes, removes the files, and lets the signal end the command. Any
//! other thread that comes here meanwhile stops for good, so it adds nothing and reports nothing.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

struct Listed {
    /// Files and folders, the oldest first.
    paths: Vec<PathBuf>,
    /// The process group of each running child, which holds the child's own children too.
    groups: Vec<Pid>,
}

static LISTED: Mutex<Listed> = Mutex::new(Listed {
    paths: Vec::new(),
    groups: Vec::new(),
});

/// Whether a signal has come. It is there once [`watch`] has been called.
static SIGNALLED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

fn lock() -> MutexGuard<'static, Listed> {
    LISTED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The list, unless a signal has come: then this never returns.
fn listed() -> MutexGuard<'static, Listed> {
    while SIGNALLED
        .get()
        .is_some_and(|has| has.load(Ordering::SeqCst))
    {
        thread::park();
    }
    lock()
}

/// From now on, signals clean up before they end the process.
pub(crate) fn watch() -> io::Result<()> {
    let numbers = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
    let numbers: Vec<_> = numbers.into_iter().filter(|&n| !is_ignored(n)).collect();
    let mut signals = Signals::new(&numbers)?;
    for number in numbers {
        signal_hook::flag::register(number, SIGNALLED.get_or_init(Arc::default).clone())?;
    }
    thread::Builder::new().spawn(move || {
        if let Some(number) = signals.forever().next() {
            let listed = lock();
            listed.clean_up();
            _ = signal_hook::low_level::emulate_default_handler(number);
        }
    })?;
    Ok(())
}

/// Whether the command was started with this signal ignored, as by `nohup`. Only Linux tells.
fn is_ignored(number: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (number - 1) & 1 == 1)
}

impl Listed {
    fn clean_up(&self) {
        for &group in &self.groups {
            _ = kill_process_group(group, Signal::TERM);
            if !soon(|| test_kill_process_group(group).is_err()) {
                _ = kill_process_group(group, Signal::KILL);
            }
        }
        // A lock is older than the folder that it guards, and so goes after it.
        for path in self.paths.iter().rev() {
            if path.is_dir() {
                // The main thread may still be filling it, so it has to stay away for a moment.
                soon(|| remove(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound));
            } else {
                _ = remove(path);
            }
        }
    }
}

/// Whether `holds` comes true within a second.
fn soon(holds: impl Fn() -> bool) -> bool {
    (0..50).any(|_| {
        holds() || {
            thread::sleep(Duration::from_millis(20));
            false
        }
    })
}

/// Removes a file, a link or a whole folder.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path)?.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    }
}

/// Runs `work`, which must be brief, to its end even if a signal comes.
pub(crate) fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let _held = listed();
    work()
}

/// A file or folder that is removed when this is dropped, and on a signal.
pub(crate) struct Transient(Option<PathBuf>);

impl Transient {
    /// Takes charge of the path that `make` creates, with no moment in between for a signal.
    pub fn new<E>(make: impl FnOnce() -> Result<PathBuf, E>) -> Result<Self, E> {
        let mut listed = listed();
        let path = make()?;
        listed.paths.push(path.clone());
        Ok(Self(Some(path)))
    }

    /// A new, empty folder among the system's temporary files.
    pub fn folder() -> Result<Self> {
        Self::new(|| tempfile::tempdir().map(tempfile::TempDir::keep))
            .context("cannot make a temporary folder (set TMPDIR to a writable folder)")
    }

    pub fn path(&self) -> &Path {
        self.0.as_ref().expect("only `keep` takes it")
    }

    /// Lets it stay.
    pub fn keep(mut self) {
        listed().paths.retain(|path| path != self.path());
        self.0 = None;
    }
}

impl Drop for Transient {
    fn drop(&mut self) {
        if let Some(own) = &self.0 {
            let mut listed = listed();
            _ = remove(own);
            listed.paths.retain(|path| path != own);
        }
    }
}

/// A file of results, which a signal removes unless this has been dropped before.
pub struct Output {
    file: File,
    /// There is none for a link, a pipe or a device, which the command did not make.
    unfinished: Option<Transient>,
}

impl Output {
    pub fn create(path: &Path) -> io::Result<Self> {
        let is_ours = fs::symlink_metadata(path).map_or(true, |found| found.is_file());
        let make = || File::create(path).map(|_| path.to_owned());
        Ok(Self {
            unfinished: is_ours.then(|| Transient::new(make)).transpose()?,
            file: File::create(path)?,
        })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Some(finished) = self.unfinished.take() {
            finished.keep();
        }
    }
}

/// Whether signals clean up. If not, a child must stay in the terminal's process group to get them.
pub(crate) fn is_watched() -> bool {
    SIGNALLED.get().is_some()
}

/// Starts `command` and has `wait` wait for it. A signal ends it, with all that it has started.
pub(crate) fn supervise<T>(
    command: &mut Command,
    wait: impl FnOnce(Child) -> io::Result<T>,
) -> io::Result<T> {
    if is_watched() {
        command.process_group(0);
    }
    let mut before = listed();
    let child = command.spawn()?;
    let own = Pid::from_child(&child);
    before.groups.push(own);
    drop(before);
    let result = wait(child);
    listed().groups.retain(|&group| group != own);
    result
}
