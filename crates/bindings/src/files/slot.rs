//! Mounting the flash that `SLOT_AUX_LEN` sets aside, and formatting it if that costs no file.
//!
//! The slot ends with the flash, so it starts elsewhere when its length changes. The files are then
//! still there, and only the first two pages of their volume give them away.

use core::ops::Range;
use ocaml_riot_vm::{FileError, FileResult};

/// The first bytes of a page.
pub type Head = [u8; 96];

/// The chip's flash, with littlefs in some of its pages.
pub trait Flash {
    fn slot(&self) -> Range<u32>;
    fn head(&self, page: u32) -> Head;
    fn erase(&mut self, page: u32);
    /// littlefs prints an error if there is no volume.
    fn mount(&mut self) -> FileResult<()>;
    fn format(&mut self) -> FileResult<()>;
}

/// Whether a page starts with the superblock of littlefs 2: a revision, a tag and its name.
fn starts_volume(head: &Head) -> bool {
    // The firmware is searched too. If it held these bytes as they are, it might find itself.
    const INVERTED: [u8; 12] = {
        let (mut bytes, mut index) = (*b"\xf0\x0f\xff\xf7littlefs", 0);
        while index < bytes.len() {
            bytes[index] = !bytes[index];
            index += 1;
        }
        bytes
    };
    let mut pairs = head[4..].iter().zip(core::hint::black_box(&INVERTED));
    pairs.all(|(&byte, &inverted)| byte == !inverted)
}

/// Whether there is more than the 64 bytes that formatting writes. Erased flash is all ones on some
/// chips, and all zeros on others.
fn was_used(head: &Head) -> bool {
    head[64..].iter().any(|&byte| byte != head[64])
}

/// Mounts the slot. Files that cannot be mounted are an error, unless the user lets them be erased.
pub fn mount(flash: &mut impl Flash, may_erase: bool) -> FileResult<()> {
    let Range { start, end } = flash.slot();
    // A want of memory says nothing about the volume.
    if (start..start + 2).any(|page| starts_volume(&flash.head(page)))
        && let outcome @ (Ok(()) | Err(FileError::TooManyOpen)) = flash.mount()
    {
        return outcome;
    }
    // The firmware starts in the first page.
    let pages = 1..end;
    let holds_files = |head| starts_volume(&head) && was_used(&head);
    if !may_erase && pages.clone().any(|page| holds_files(flash.head(page))) {
        return Err(FileError::Unmountable);
    }
    // If the slot got its old length again, an old volume would be mounted over the new one.
    for page in pages {
        if starts_volume(&flash.head(page)) {
            flash.erase(page);
        }
    }
    flash.format()?;
    flash.mount()
}
