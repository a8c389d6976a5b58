//! Serial ports, and a pseudo-terminal that makes the simulator look like one.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, ControlModes, InputModes, OptionalActions, QueueSelector};

use crate::interrupt::Transient;

/// A board whose USB is its own chip's is gone for a while after a reset.
const RETURN_TIME: Duration = Duration::from_secs(5);

fn open_raw(path: &Path, baud: u32) -> rustix::io::Result<File> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = rustix::fs::open(path, flags, Mode::empty())?;
    let mut settings = termios::tcgetattr(&file)?;
    settings.make_raw();
    settings.set_speed(baud)?;
    settings.control_modes |= ControlModes::CLOCAL | ControlModes::CREAD;
    settings.control_modes -= ControlModes::CRTSCTS | ControlModes::CSTOPB;
    settings.input_modes -= InputModes::IXOFF;
    termios::tcsetattr(&file, OptionalActions::Now, &settings)?;
    Ok(file.into())
}

pub struct Port {
    pub path: PathBuf,
    pub baud: u32,
    file: Option<File>,
}

impl Port {
    /// Opens it, and drops what has come before.
    pub fn open(path: &Path, baud: u32) -> Result<Self> {
        let file = open_raw(path, baud).map_err(|cause| match cause {
            Errno::NOTTY | Errno::ISDIR => anyhow!("it is not a serial port"),
            Errno::NOENT => {
                anyhow!("it does not exist\nhelp: `make list-ttys` shows the boards' ports")
            }
            Errno::ACCESS => anyhow!("{cause}\nhelp: join the group that owns it, such as dialout"),
            _ => cause.into(),
        });
        let file = file.with_context(|| format!("cannot open {}", path.display()))?;
        termios::tcflush(&file, QueueSelector::IFlush)?;
        Ok(Self {
            path: path.into(),
            baud,
            file: Some(file),
        })
    }

    /// Waits until the port is ready for `operation`, and gives what that does, or 0 after `timeout`.
    fn when(
        &mut self,
        ready: PollFlags,
        timeout: Duration,
        operation: impl FnOnce(&File) -> io::Result<usize>,
    ) -> Result<usize> {
        let file = self.file.as_ref().context("the port is closed")?;
        let timeout = Timespec::try_from(timeout)?;
        if matches!(
            poll(&mut [PollFd::new(file, ready)], Some(&timeout)),
            Ok(0) | Err(Errno::INTR)
        ) {
            return Ok(0);
        }
        match operation(file) {
            Ok(count @ 1..) => Ok(count),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0),
            _ => self.reopen().map(|()| 0),
        }
    }

    fn reopen(&mut self) -> Result<()> {
        // While it is open, the board would come back under another name.
        self.file = None;
        let since = Instant::now();
        while self.file.is_none() && since.elapsed() < RETURN_TIME {
            thread::sleep(Duration::from_millis(20));
            self.file = open_raw(&self.path, self.baud).ok();
        }
        let file = self.file.as_ref().map(drop);
        file.with_context(|| format!("{} has gone", self.path.display()))
    }

    pub fn is_open(&self) -> bool {
        self.file.is_some()
    }

    pub fn read(&mut self, buffer: &mut [u8], timeout: Duration) -> Result<usize> {
        self.when(PollFlags::IN, timeout, |mut file| file.read(buffer))
    }

    /// What a stalled port does not take is lost, as it may be on the line.
    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            match self.when(PollFlags::OUT, Duration::from_secs(1), |mut file| {
                file.write(bytes)
            })? {
                0 => break,
                count => bytes = &bytes[count..],
            }
        }
        Ok(())
    }
}

/// The port's end of a pseudo-terminal, and the link to it.
pub struct Simulated {
    _end: File,
    _link: Transient,
}

impl Simulated {
    /// Also gives the board's end, which does not block.
    pub fn at(link: &Path) -> Result<(Self, File)> {
        let board = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        pty::grantpt(&board)?;
        pty::unlockpt(&board)?;
        rustix::io::ioctl_fionbio(&board, true)?;
        let device = PathBuf::from(pty::ptsname(&board, Vec::new())?.into_string()?);
        // A run that was killed leaves its link.
        let is_leftover = fs::read_link(link).is_ok_and(|old| old == device || !link.exists());
        if is_leftover {
            fs::remove_file(link)?;
        }
        let port = Self {
            _end: open_raw(&device, 115_200)?,
            _link: Transient::new(|| symlink(&device, link).map(|()| link.into()))?,
        };
        Ok((port, board.into()))
    }
}
