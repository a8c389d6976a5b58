//! Mounting the flash that is set aside, which must never cost a file unasked.

use ocaml_riot_bindings::files::{FileSystem, slot};
use ocaml_riot_vm::FileError;
use volumes::{Chip, Littlefs, Medium, Volume};

use crate::{REPLACE, names, read, write};

const FLASH: usize = 0x20000;
const SLOT: usize = 0x8000;
const CHIPS: [Chip; 2] = [Chip::NRF52, Chip::STM32L0];

fn boot(
    chip: Chip,
    flash: &Medium,
    bytes: usize,
    may_erase: bool,
) -> Result<FileSystem<Littlefs>, FileError> {
    let mut volume = Littlefs::new(chip, flash, bytes);
    slot::mount(&mut volume, may_erase).map(|()| FileSystem::new(volume))
}

fn with_key(chip: Chip) -> Medium {
    let flash = chip.blank(FLASH);
    let files = &mut boot(chip, &flash, SLOT, false).unwrap();
    write(files, c"key", REPLACE, b"precious").unwrap();
    flash
}

#[test]
fn flash_without_a_volume_is_formatted_without_a_complaint() {
    for chip in CHIPS {
        for flash in [chip.blank(FLASH), Medium::new(crate::pattern(0, FLASH))] {
            let mut volume = Littlefs::new(chip, &flash, SLOT);
            assert_eq!((volume.restart(), volume.failed_mounts), (Ok(()), 0));
        }
    }
}

#[test]
fn a_slot_of_another_length_leaves_the_files_alone() {
    for chip in CHIPS {
        let flash = with_key(chip);
        let before = flash.contents();
        for pages in [-4, -2, -1, 1, 2, 8] {
            let bytes = SLOT.wrapping_add_signed(pages * chip.page as isize);
            let outcome = boot(chip, &flash, bytes, false).err();
            assert_eq!(outcome, Some(FileError::Unmountable), "{pages}");
            assert!(flash.contents() == before);
        }
        let files = &mut boot(chip, &flash, SLOT, false).unwrap();
        assert_eq!(read(files, c"key").unwrap(), b"precious");
    }
}

#[test]
fn a_damaged_volume_is_left_alone() {
    let flash = with_key(Chip::NRF52);
    let mut damaged = flash.contents();
    for page in 0..2 {
        damaged[FLASH - SLOT + page * Chip::NRF52.page + 30] ^= 1;
    }
    flash.set_contents(&damaged);
    let outcome = boot(Chip::NRF52, &flash, SLOT, false).err();
    assert_eq!(outcome, Some(FileError::Unmountable));
    assert!(flash.contents() == damaged);
}

#[test]
fn erasing_when_asked_leaves_no_trace_of_the_old_volume() {
    for chip in CHIPS {
        for bytes in [SLOT / 2, SLOT * 2] {
            let flash = with_key(chip);
            let files = &mut boot(chip, &flash, bytes, true).unwrap();
            assert!(names(files).is_empty());
            write(files, c"new", REPLACE, b"").unwrap();
            let outcome = boot(chip, &flash, SLOT, false).err();
            assert_eq!(outcome, Some(FileError::Unmountable));
            assert_eq!(
                names(&mut boot(chip, &flash, bytes, true).unwrap()),
                ["new"]
            );
        }
    }
}

#[test]
fn a_volume_that_never_held_a_file_may_move() {
    for chip in CHIPS {
        let flash = chip.blank(FLASH);
        for bytes in [SLOT, SLOT - chip.page, SLOT * 2, SLOT] {
            assert!(boot(chip, &flash, bytes, false).is_ok());
        }
    }
}

#[test]
fn a_power_cut_while_formatting_does_no_harm() {
    for (chip, tears) in CHIPS
        .into_iter()
        .flat_map(|chip| [(chip, false), (chip, true)])
    {
        for writes in 0.. {
            let flash = Medium::new(crate::pattern(0, FLASH));
            flash.cut_after(writes, tears);
            boot(chip, &flash, SLOT, false).unwrap();
            let was_cut = flash.restore_power();
            let files = &mut boot(chip, &flash, SLOT, false).unwrap();
            assert_eq!(write(files, c"key", REPLACE, b"precious"), Ok(()));
            if !was_cut {
                assert!(writes >= 4);
                break;
            }
        }
    }
}
