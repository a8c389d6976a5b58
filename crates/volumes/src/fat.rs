//! FatFs with long names, on a card of 512-byte sectors.
//!
//! Unlike RIOT's, this build refuses to open a file twice or to move an open one, which the rules
//! must never try.

use std::ffi::{CStr, CString};
use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

use embassy_futures::block_on;
use fatfs_embedded::fatfs::diskio::{self, DiskResult, FatFsDriver, IoctlCommand};
use fatfs_embedded::fatfs::{
    Error, FS, File, FileAttributes, FileOptions, FormatOptions, RawFileSystem,
};
use ocaml_riot_bindings::files::{Access, Mount, Volumes};
use ocaml_riot_vm::{FileError, FileKind, FileResult};

use crate::{Descriptors, Medium, ROOT, Volume, within};

const SECTOR: usize = 512;
const RIOT_CODE_PAGE: u16 = 437;

struct Card {
    medium: Medium,
    sectors: u32,
}

impl FatFsDriver for Card {
    fn disk_status(&self, _drive: u8) -> u8 {
        0
    }

    fn disk_initialize(&mut self, _drive: u8) -> u8 {
        0
    }

    fn disk_read(&mut self, _drive: u8, buffer: &mut [u8], sector: u32) -> DiskResult {
        self.medium.read(sector as usize * SECTOR, buffer);
        DiskResult::Ok
    }

    fn disk_write(&mut self, _drive: u8, bytes: &[u8], first: u32) -> DiskResult {
        for (sector, bytes) in (first as usize..).zip(bytes.chunks(SECTOR)) {
            self.medium.write(sector * SECTOR, bytes);
        }
        DiskResult::Ok
    }

    fn disk_ioctl(&self, command: &mut IoctlCommand) -> DiskResult {
        match command {
            IoctlCommand::CtrlSync(()) => {}
            IoctlCommand::GetSectorCount(count) => *count = self.sectors,
            IoctlCommand::GetSectorSize(size) => *size = SECTOR as u16,
            IoctlCommand::GetBlockSize(sectors) => *sectors = 1,
        }
        DiskResult::Ok
    }
}

pub struct Fat {
    medium: Medium,
    files: Descriptors<File>,
}

/// Calls FatFs, and gives the error that RIOT would.
fn call<T>(function: impl FnOnce(&mut RawFileSystem) -> Result<T, Error>) -> FileResult<T> {
    function(&mut block_on(FS.lock())).map_err(|error| match error {
        Error::NoFile | Error::NoPath | Error::InvalidName => FileError::NotFound,
        Error::Denied | Error::WriteProtected | Error::Locked => FileError::Denied,
        Error::Exists => FileError::Exists,
        Error::TooManyOpenFiles | Error::NotEnoughCore => FileError::TooManyOpen,
        _ => FileError::Io,
    })
}

/// The crate hands a `str` to C as it is, so that must hold the zero.
fn text(path: &CStr) -> &str {
    str::from_utf8(within(path).to_bytes_with_nul()).expect("the tests' names are UTF-8")
}

impl Fat {
    /// Lends a new volume of `bytes`. There is only one FatFs, and only a thread named "main" may call it.
    pub fn with<T: Send>(bytes: usize, test: impl FnOnce(Self) -> T + Send) -> T {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = thread::scope(|scope| {
            let main = thread::Builder::new().name("main".into());
            let running = main.spawn_scoped(scope, || test(Self::formatted(bytes)));
            running.unwrap().join()
        });
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    fn formatted(bytes: usize) -> Self {
        // A used card is not blank, and that shows in a gap which nobody fills.
        let medium = Medium::new(vec![0xa5; bytes]);
        block_on(diskio::install(Card {
            medium: medium.clone(),
            sectors: (bytes / SECTOR) as u32,
        }));
        call(|fat| fat.setcp(RIOT_CODE_PAGE)).unwrap();
        call(|fat| fat.mkfs("\0", FormatOptions::FAT, 0, 0, SECTOR as u32, 0)).unwrap();
        let files = Descriptors::NONE;
        let mut volume = Self { medium, files };
        volume.restart().unwrap();
        volume
    }
}

impl Volume for Fat {
    fn medium(&self) -> &Medium {
        &self.medium
    }

    fn restart(&mut self) -> FileResult<()> {
        // The crate's own `mount` passes a path with no zero at its end.
        unsafe extern "C" {
            fn f_mount(state: *mut State, path: *const std::ffi::c_char, at_once: u8) -> u32;
        }
        /// Room for a `FATFS`, whose type the crate does not export.
        type State = [u64; size_of::<RawFileSystem>().div_ceil(8)];
        static mut STATE: State = [0; _];

        self.files = Descriptors::NONE;
        // SAFETY: the state is static and large enough, and `with` lets one thread in at a time.
        let status = unsafe { f_mount(&raw mut STATE, c"".as_ptr(), 1) };
        call(|_| Error::try_from(status).map_or(Ok(()), Err))
    }
}

impl Volumes for Fat {
    type Kept = CString;

    fn keep(path: &CStr) -> Option<CString> {
        Some(path.into())
    }

    fn home(&self) -> &str {
        ROOT
    }

    fn mount_of(&mut self, path: &CStr) -> FileResult<Mount> {
        crate::mount_of(path, true)
    }

    fn kind(&mut self, path: &CStr) -> FileResult<FileKind> {
        let attributes = call(|fat| fat.stat(text(path)))?.fattrib;
        Ok(match attributes & FileAttributes::Directory.as_u8() {
            0 => FileKind::Regular,
            _ => FileKind::Directory,
        })
    }

    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()> {
        call(|fat| {
            let mut folder = fat.opendir(text(path))?;
            loop {
                let name = fat.readdir(&mut folder)?.fname.map(|it| it as u8);
                match CStr::from_bytes_until_nul(&name).unwrap().to_bytes() {
                    [] => return fat.closedir(&mut folder),
                    name => each(name),
                }
            }
        })
    }

    fn unlink(&mut self, path: &CStr) -> FileResult<()> {
        call(|fat| fat.unlink(text(path)))
    }

    fn rename(&mut self, from: &CStr, to: &CStr) -> FileResult<()> {
        call(|fat| fat.rename(text(from), text(to)))
    }

    fn make_directory(&mut self, path: &CStr) -> FileResult<()> {
        call(|fat| fat.mkdir(text(path)))
    }

    fn remove_directory(&mut self, path: &CStr) -> FileResult<()> {
        self.unlink(path)
    }

    fn open(&mut self, path: &CStr, access: Access) -> FileResult<u8> {
        let mode = match access {
            Access::Read => FileOptions::Read,
            Access::Update => FileOptions::Read | FileOptions::Write,
            Access::Replace => FileOptions::Read | FileOptions::Write | FileOptions::CreateAlways,
        };
        let open = || call(|fat| fat.open(text(path), mode)).map(Box::new);
        self.files.add(open)
    }

    fn close(&mut self, descriptor: u8) -> FileResult<()> {
        call(|fat| fat.close(&mut self.files.take(descriptor)))
    }

    fn read(&mut self, descriptor: u8, buffer: &mut [u8]) -> FileResult<usize> {
        call(|fat| fat.read(self.files.get(descriptor), buffer)).map(|count| count as usize)
    }

    fn write(&mut self, descriptor: u8, bytes: &[u8]) -> FileResult<usize> {
        call(|fat| fat.write(self.files.get(descriptor), bytes)).map(|count| count as usize)
    }

    fn sync(&mut self, descriptor: u8) -> FileResult<()> {
        call(|fat| fat.sync(self.files.get(descriptor)))
    }

    fn seek(&mut self, descriptor: u8, position: u32) -> FileResult<()> {
        call(|fat| fat.seek(self.files.get(descriptor), position))
    }

    fn seek_end(&mut self, descriptor: u8) -> FileResult<u32> {
        let length = self.files.get(descriptor).obj.objsize;
        self.seek(descriptor, length).map(|()| length)
    }
}
