//! Where a board cannot do what a desktop does, the program hears of it and no file is harmed.

use std::ffi::CString;

use ocaml_riot_bindings::files::{Access, FileSystem, LARGEST_COPY, OPEN_FILES, Volumes};
use ocaml_riot_sim::Folder;
use ocaml_riot_vm::{FileError, Files};
use volumes::{Chip, Fat, Littlefs, Volume};

use crate::{APPEND, READ, REPLACE, names, pattern, read, read_rest, reset, write};

fn littlefs() -> FileSystem<Littlefs> {
    FileSystem::new(Littlefs::formatted(Chip::NRF52, 0x8000))
}

fn on_fat(bytes: usize, test: impl FnOnce(&mut FileSystem<Fat>) + Send) {
    Fat::with(bytes, |fat| test(&mut FileSystem::new(fat)));
}

fn name(length: usize) -> CString {
    CString::new("n".repeat(length)).unwrap()
}

#[test]
fn the_simulator_has_the_limits_of_littlefs() {
    let scratch = tempfile::tempdir().unwrap();
    let mut folder = Folder::new(scratch.path()).unwrap();
    let places: [&mut dyn Files; 2] = [&mut littlefs(), folder.files()];
    for files in places {
        let too_long = Err(FileError::NameTooLong);
        assert_eq!(write(files, &name(32), REPLACE, b""), too_long);
        assert_eq!(files.make_directory(&name(32)), too_long);
        assert_eq!(write(files, &name(31), REPLACE, b""), Ok(()));
        assert_eq!(files.rename(&name(31), &name(32)), too_long);
        assert_eq!(names(files), ["n".repeat(31)]);

        let path = |length| {
            CString::new(format!(
                "{0}/{0}/{0}/{1}",
                "d".repeat(31),
                "n".repeat(length)
            ))
        };
        let deep = path(0).unwrap().into_bytes();
        for depth in 1..=3 {
            files
                .make_directory(&CString::new(&deep[..32 * depth]).unwrap())
                .unwrap();
        }
        assert_eq!(write(files, &path(26).unwrap(), REPLACE, b""), too_long);
        assert_eq!(files.kind(&path(25).unwrap()), Err(FileError::NotFound));

        for _ in 0..OPEN_FILES {
            files.open(&name(31), READ).unwrap();
        }
        assert_eq!(files.open(&name(31), READ), Err(FileError::TooManyOpen));
    }
}

#[test]
fn fat_takes_no_name_for_another() {
    on_fat(128 << 10, |files| {
        write(files, c"settings.json", REPLACE, b"kept").unwrap();
        for alias in [c"Settings.json", c"SETTIN~1.JSO"] {
            assert_eq!(
                write(files, alias, REPLACE, b""),
                Err(FileError::OtherSpelling)
            );
            assert_eq!(read(files, alias), Err(FileError::NotFound));
            assert_eq!(files.remove(alias), Err(FileError::NotFound));
        }
        for barred in [c"settings.json.", c"settings.json ", c"a:b", c"a\\b", c"a?"] {
            assert_eq!(write(files, barred, REPLACE, b""), Err(FileError::Invalid));
        }
        write(files, c"README", REPLACE, b"").unwrap();
        assert_eq!(
            write(files, c"readme", REPLACE, b""),
            Err(FileError::OtherSpelling)
        );
        files.remove(c"README").unwrap();
        files.rename(c"settings.json", c"Settings.json").unwrap();
        write(files, &name(100), REPLACE, b"").unwrap();
        assert_eq!(names(files), ["Settings.json", &"n".repeat(100)]);
        assert_eq!(read(files, c"Settings.json").unwrap(), b"kept");
    });
}

#[test]
fn files_from_a_fat_without_long_names_answer_to_their_old_names() {
    on_fat(128 << 10, |files| {
        let fat = files.abandon();
        let old = fat.open(c"/nvm0/PERIOD.TXT", Access::Replace).unwrap();
        fat.write_all(old, b"10").and(fat.close(old)).unwrap();
        assert_eq!(read(files, c"period.txt").unwrap(), b"10");
        write(files, c"period.new", REPLACE, b"20").unwrap();
        files.rename(c"period.new", c"period.txt").unwrap();
        assert_eq!(read(files, c"period.txt").unwrap(), b"20");

        write(files, c"README", REPLACE, b"").unwrap();
        assert_eq!(read(files, c"period.txt").unwrap(), b"20");
    });
}

#[test]
fn only_the_private_names_are_reserved() {
    let files = &mut littlefs();
    let similar = [c".OCAML-RIOT-1A", c".ocaml-riot-10", c".ocaml-riot-1A"];
    for name in similar {
        write(files, name, REPLACE, b"").unwrap();
    }
    reset(files);
    assert_eq!(names(files), similar.map(|it| it.to_str().unwrap()));
    let denied = Err(FileError::Denied);
    assert_eq!(write(files, c".ocaml-riot-1a", REPLACE, b""), denied);
    on_fat(128 << 10, |files| {
        assert_eq!(write(files, c".OCAML-RIOT-1A", REPLACE, b""), denied);
    });
}

#[test]
fn fat_renames_a_file_that_is_too_large_to_copy() {
    on_fat(256 << 10, |files| {
        let large = pattern(1, LARGEST_COPY as usize + 1);
        write(files, c"log", REPLACE, &large).unwrap();
        write(files, c"log.1", REPLACE, b"old").unwrap();
        files.rename(c"log", c"log.1").unwrap();
        assert_eq!(names(files), ["log.1"]);
        assert_eq!(read(files, c"log.1").unwrap(), large);
    });
}

fn fill_up(files: &mut FileSystem<impl Volume>) {
    let kept = pattern(1, 3000);
    write(files, c"kept", REPLACE, &kept).unwrap();
    let (log, mut flushed) = (files.open(c"log", APPEND).unwrap(), 0);
    let error = loop {
        match files.write(log, &[7; 500]).and_then(|()| files.flush(log)) {
            Ok(()) => flushed += 500,
            Err(error) => break error,
        }
    };
    assert_eq!(error, FileError::Full);
    assert_eq!(files.write(log, b"more"), Err(FileError::Full));
    assert_eq!(files.flush(log), Err(FileError::Full));
    files.close(log).unwrap();
    assert!(read(files, c"log").unwrap().len() >= flushed);
    files.rename(c"kept", c"moved").unwrap();
    files.remove(c"log").unwrap();
    write(files, c"log", REPLACE, &kept).unwrap();
    reset(files);
    assert_eq!(names(files), ["log", "moved"]);
    assert_eq!(read(files, c"moved").unwrap(), kept);
}

#[test]
fn a_full_volume_says_so_and_recovers() {
    fill_up(&mut littlefs());
    on_fat(128 << 10, fill_up);
}

/// Far more is removed than the volume holds, so nothing may stay behind.
fn remove_open_files(files: &mut FileSystem<impl Volume>) {
    let contents = pattern(1, 6000);
    for round in 0..60 {
        write(files, c"scratch", REPLACE, &contents).unwrap();
        let reader = files.open(c"scratch", READ).unwrap();
        files.remove(c"scratch").unwrap();
        assert!(names(files).is_empty());
        assert_eq!(read_rest(files, reader).unwrap(), contents);
        match round % 2 {
            0 => files.close(reader).unwrap(),
            _ => reset(files),
        }
    }
    assert!(names(files).is_empty());
    let mut stored = 0;
    let mut count = |name: &[u8]| stored += usize::from(name.len() > 2);
    files.abandon().list(c"/nvm0", &mut count).unwrap();
    assert_eq!(stored, 0);
}

#[test]
fn a_removed_file_goes_with_its_last_channel_or_the_next_start() {
    remove_open_files(&mut littlefs());
    on_fat(128 << 10, remove_open_files);
}

#[test]
fn a_rename_that_fails_leaves_its_open_target() {
    let files = &mut littlefs();
    files.abandon().immovable = Some(c"/nvm0/new".into());
    write(files, c"old", REPLACE, b"old").unwrap();
    write(files, c"new", REPLACE, b"new").unwrap();
    let reader = files.open(c"old", READ).unwrap();
    assert_eq!(files.rename(c"new", c"old"), Err(FileError::Full));
    assert_eq!(read_rest(files, reader).unwrap(), b"old");
    files.close(reader).unwrap();
    reset(files);
    assert_eq!(read(files, c"old").unwrap(), b"old");
    assert_eq!(read(files, c"new").unwrap(), b"new");
}
