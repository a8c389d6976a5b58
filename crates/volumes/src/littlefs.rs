//! littlefs in the last pages of a chip's flash, set up as in `pkg/ocaml_vm/storage.c`.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ops::Range;
use std::slice;

use littlefs2_sys as lfs;
use ocaml_riot_bindings::files::{Access, LONGEST_NAME, Mount, Volumes, slot};
use ocaml_riot_vm::{FileError, FileKind, FileResult};

use crate::{Descriptors, Medium, ROOT, Volume, within};

#[derive(Clone, Copy, Debug)]
pub struct Chip {
    pub page: usize,
    /// What an erased byte reads as.
    pub erased: u8,
}

impl Chip {
    pub const NRF52: Self = Self {
        page: 4096,
        erased: 0xff,
    };
    pub const STM32L0: Self = Self {
        page: 128,
        erased: 0,
    };

    pub fn blank(self, bytes: usize) -> Medium {
        Medium::new(vec![self.erased; bytes])
    }
}

struct Slot {
    chip: Chip,
    medium: Medium,
    pages: Range<u32>,
}

impl Slot {
    /// # Safety
    /// The configuration is that of a live [`Littlefs`].
    unsafe fn of<'a>(config: *const lfs::lfs_config) -> &'a Self {
        // SAFETY: its context is its slot.
        unsafe { &*(*config).context.cast() }
    }

    fn address(&self, block: u32, offset: u32) -> usize {
        (self.pages.start + block) as usize * self.chip.page + offset as usize
    }

    fn erase(&self, address: usize) {
        let blank = vec![self.chip.erased; self.chip.page];
        self.medium.write(address, &blank);
    }
}

unsafe extern "C" fn read(
    config: *const lfs::lfs_config,
    block: u32,
    offset: u32,
    buffer: *mut c_void,
    size: u32,
) -> c_int {
    // SAFETY: littlefs passes its configuration, and a buffer of that size.
    let (slot, buffer) = unsafe {
        let buffer = slice::from_raw_parts_mut(buffer.cast(), size as usize);
        (Slot::of(config), buffer)
    };
    slot.medium.read(slot.address(block, offset), buffer);
    0
}

unsafe extern "C" fn program(
    config: *const lfs::lfs_config,
    block: u32,
    offset: u32,
    bytes: *const c_void,
    size: u32,
) -> c_int {
    // SAFETY: littlefs passes its configuration, and that many bytes.
    let (slot, bytes) = unsafe {
        let bytes: &[u8] = slice::from_raw_parts(bytes.cast(), size as usize);
        (Slot::of(config), bytes)
    };
    let (address, erased) = (slot.address(block, offset), slot.chip.erased);
    let mut cells = vec![0; bytes.len()];
    slot.medium.read(address, &mut cells);
    // Only erasing takes a bit back.
    for (cell, byte) in cells.iter_mut().zip(bytes) {
        *cell = ((*cell ^ erased) | (byte ^ erased)) ^ erased;
    }
    slot.medium.write(address, &cells);
    0
}

unsafe extern "C" fn erase(config: *const lfs::lfs_config, block: u32) -> c_int {
    // SAFETY: littlefs passes its configuration.
    let slot = unsafe { Slot::of(config) };
    slot.erase(slot.address(block, 0));
    0
}

extern "C" fn sync(_: *const lfs::lfs_config) -> c_int {
    0
}

fn checked(status: c_int) -> FileResult<usize> {
    usize::try_from(status).map_err(|_| match status {
        lfs::lfs_error_LFS_ERR_NOENT => FileError::NotFound,
        lfs::lfs_error_LFS_ERR_EXIST => FileError::Exists,
        lfs::lfs_error_LFS_ERR_NOTDIR => FileError::NotDirectory,
        lfs::lfs_error_LFS_ERR_ISDIR => FileError::IsDirectory,
        lfs::lfs_error_LFS_ERR_NOTEMPTY => FileError::NotEmpty,
        lfs::lfs_error_LFS_ERR_INVAL => FileError::Invalid,
        lfs::lfs_error_LFS_ERR_NOSPC | lfs::lfs_error_LFS_ERR_NAMETOOLONG => FileError::Full,
        _ => FileError::Io,
    })
}

fn done(status: c_int) -> FileResult<()> {
    checked(status).map(drop)
}

/// C holds pointers to all of its parts. Nothing is unmounted, as after a reset, so caches leak.
pub struct Littlefs {
    slot: Box<Slot>,
    config: Box<lfs::lfs_config>,
    state: Box<lfs::lfs_t>,
    files: Descriptors<lfs::lfs_file_t>,
    is_mounted: bool,
    /// Each of these prints an error on a board.
    pub failed_mounts: usize,
    /// A path whose renaming fails, as if there were no room for its new entry.
    pub immovable: Option<CString>,
}

impl Littlefs {
    /// The last `slot_bytes` of `medium`, not yet mounted.
    pub fn new(chip: Chip, medium: &Medium, slot_bytes: usize) -> Self {
        let end = (medium.contents().len() / chip.page) as u32;
        let block_count = (slot_bytes / chip.page) as u32;
        let (medium, pages) = (medium.clone(), end - block_count..end);
        let slot = Box::new(Slot {
            chip,
            medium,
            pages,
        });
        let config = Box::new(lfs::lfs_config {
            context: (&raw const *slot).cast_mut().cast(),
            read: Some(read),
            prog: Some(program),
            erase: Some(erase),
            sync: Some(sync),
            read_size: 32,
            prog_size: 32,
            block_size: chip.page as u32,
            block_count,
            block_cycles: 512,
            cache_size: chip.page.min(256) as u32,
            lookahead_size: 16,
            name_max: LONGEST_NAME as u32,
            ..Default::default()
        });
        Self {
            slot,
            config,
            state: Box::default(),
            files: Descriptors::NONE,
            is_mounted: false,
            failed_mounts: 0,
            immovable: None,
        }
    }

    /// A new volume of `bytes`, after one page of firmware.
    pub fn formatted(chip: Chip, bytes: usize) -> Self {
        let mut volume = Self::new(chip, &chip.blank(chip.page + bytes), bytes);
        volume.restart().unwrap();
        volume
    }

    fn mounted(&mut self) -> *mut lfs::lfs_t {
        assert!(self.is_mounted);
        &raw mut *self.state
    }

    /// Does what `ocaml_vm_reload_volumes` does, if there was no room.
    fn recovered<T>(&mut self, outcome: FileResult<T>) -> FileResult<T> {
        if let Err(FileError::Full) = outcome {
            let open_files = self.state.mlist;
            self.config.read_buffer = self.state.rcache.buffer.cast();
            self.config.prog_buffer = self.state.pcache.buffer.cast();
            slot::Flash::mount(self).unwrap();
            self.state.mlist = open_files;
        }
        outcome
    }

    fn seek_from(&mut self, descriptor: u8, offset: u32, origin: u32) -> FileResult<usize> {
        let (state, file) = (self.mounted(), self.files.get(descriptor));
        // SAFETY: the volume is mounted, and the file open.
        let outcome =
            checked(unsafe { lfs::lfs_file_seek(state, file, offset as i32, origin as c_int) });
        self.recovered(outcome)
    }
}

impl slot::Flash for Littlefs {
    fn slot(&self) -> Range<u32> {
        self.slot.pages.clone()
    }

    fn head(&self, page: u32) -> slot::Head {
        let (mut head, Slot { medium, chip, .. }) = ([0; _], &*self.slot);
        medium.read(page as usize * chip.page, &mut head);
        head
    }

    fn erase(&mut self, page: u32) {
        self.slot.erase(page as usize * self.slot.chip.page);
    }

    fn mount(&mut self) -> FileResult<()> {
        // SAFETY: both are boxed, and stay for as long as the volume.
        let outcome = done(unsafe { lfs::lfs_mount(&mut *self.state, &*self.config) });
        self.is_mounted = outcome.is_ok();
        self.failed_mounts += usize::from(outcome.is_err());
        outcome
    }

    fn format(&mut self) -> FileResult<()> {
        // SAFETY: both are valid, and nothing is mounted.
        done(unsafe { lfs::lfs_format(&mut *self.state, &*self.config) })
    }
}

impl Volume for Littlefs {
    fn medium(&self) -> &Medium {
        &self.slot.medium
    }

    fn restart(&mut self) -> FileResult<()> {
        (self.files, self.is_mounted) = (Descriptors::NONE, false);
        slot::mount(self, false)
    }
}

impl Volumes for Littlefs {
    type Kept = CString;

    fn keep(path: &CStr) -> Option<CString> {
        Some(path.into())
    }

    fn home(&self) -> &str {
        ROOT
    }

    fn mount_of(&mut self, path: &CStr) -> FileResult<Mount> {
        crate::mount_of(path, false)
    }

    fn kind(&mut self, path: &CStr) -> FileResult<FileKind> {
        let mut info = lfs::lfs_info::default();
        // SAFETY: the volume is mounted, and the path a C string.
        done(unsafe { lfs::lfs_stat(self.mounted(), within(path).as_ptr(), &mut info) })?;
        Ok(match info.type_.into() {
            lfs::lfs_type_LFS_TYPE_DIR => FileKind::Directory,
            _ => FileKind::Regular,
        })
    }

    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()> {
        let (state, mut info) = (self.mounted(), lfs::lfs_info::default());
        let mut folder = lfs::lfs_dir_t::default();
        // SAFETY: the folder stays in place until it is closed, and a name ends with a zero.
        unsafe {
            done(lfs::lfs_dir_open(state, &mut folder, within(path).as_ptr()))?;
            let outcome = loop {
                match lfs::lfs_dir_read(state, &mut folder, &mut info) {
                    1.. => each(CStr::from_ptr(info.name.as_ptr()).to_bytes()),
                    end => break done(end),
                }
            };
            lfs::lfs_dir_close(state, &mut folder);
            outcome
        }
    }

    fn unlink(&mut self, path: &CStr) -> FileResult<()> {
        // SAFETY: the volume is mounted, and the path a C string.
        let outcome = done(unsafe { lfs::lfs_remove(self.mounted(), within(path).as_ptr()) });
        self.recovered(outcome)
    }

    fn rename(&mut self, from: &CStr, to: &CStr) -> FileResult<()> {
        if self.immovable.as_deref() == Some(from) {
            return Err(FileError::Full);
        }
        let [from, to] = [from, to].map(|path| within(path).as_ptr());
        // SAFETY: the volume is mounted, and the paths are C strings.
        let outcome = done(unsafe { lfs::lfs_rename(self.mounted(), from, to) });
        self.recovered(outcome)
    }

    fn make_directory(&mut self, path: &CStr) -> FileResult<()> {
        // SAFETY: the volume is mounted, and the path a C string.
        let outcome = done(unsafe { lfs::lfs_mkdir(self.mounted(), within(path).as_ptr()) });
        self.recovered(outcome)
    }

    fn remove_directory(&mut self, path: &CStr) -> FileResult<()> {
        self.unlink(path)
    }

    fn open(&mut self, path: &CStr, access: Access) -> FileResult<u8> {
        let flags = match access {
            Access::Read => lfs::lfs_open_flags_LFS_O_RDONLY,
            Access::Update => lfs::lfs_open_flags_LFS_O_RDWR,
            Access::Replace => {
                lfs::lfs_open_flags_LFS_O_RDWR
                    | lfs::lfs_open_flags_LFS_O_CREAT
                    | lfs::lfs_open_flags_LFS_O_TRUNC
            }
        };
        let (state, path) = (self.mounted(), within(path).as_ptr());
        let outcome = self.files.add(|| {
            let mut file = Box::default();
            // SAFETY: the file is boxed, and stays until it is closed or the volume restarts.
            done(unsafe { lfs::lfs_file_open(state, &mut *file, path, flags as c_int) })?;
            Ok(file)
        });
        self.recovered(outcome)
    }

    fn close(&mut self, descriptor: u8) -> FileResult<()> {
        // SAFETY: the volume is mounted, and the file open.
        let outcome =
            done(unsafe { lfs::lfs_file_close(self.mounted(), &mut *self.files.take(descriptor)) });
        self.recovered(outcome)
    }

    fn read(&mut self, descriptor: u8, buffer: &mut [u8]) -> FileResult<usize> {
        let (state, file) = (self.mounted(), self.files.get(descriptor));
        let (start, room) = (buffer.as_mut_ptr().cast(), buffer.len() as u32);
        // SAFETY: the file is open, and the pointer and the length are those of a slice.
        let outcome = checked(unsafe { lfs::lfs_file_read(state, file, start, room) });
        self.recovered(outcome)
    }

    fn write(&mut self, descriptor: u8, bytes: &[u8]) -> FileResult<usize> {
        let (state, file) = (self.mounted(), self.files.get(descriptor));
        let (start, length) = (bytes.as_ptr().cast(), bytes.len() as u32);
        // SAFETY: the file is open, and the pointer and the length are those of a slice.
        let outcome = checked(unsafe { lfs::lfs_file_write(state, file, start, length) });
        self.recovered(outcome)
    }

    fn sync(&mut self, descriptor: u8) -> FileResult<()> {
        // SAFETY: the volume is mounted, and the file open.
        let outcome =
            done(unsafe { lfs::lfs_file_sync(self.mounted(), self.files.get(descriptor)) });
        self.recovered(outcome)
    }

    fn seek(&mut self, descriptor: u8, position: u32) -> FileResult<()> {
        let origin = lfs::lfs_whence_flags_LFS_SEEK_SET;
        self.seek_from(descriptor, position, origin).map(drop)
    }

    fn seek_end(&mut self, descriptor: u8) -> FileResult<u32> {
        let origin = lfs::lfs_whence_flags_LFS_SEEK_END;
        self.seek_from(descriptor, 0, origin).map(|end| end as u32)
    }
}
