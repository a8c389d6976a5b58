//! Random operations on volumes that are nearly always full.

use std::collections::BTreeMap;
use std::ffi::CString;

use ocaml_riot_bindings::files::FileSystem;
use ocaml_riot_vm::{FileError, Files};
use volumes::{Chip, Fat, Littlefs, Volume};

use crate::{READ, REPLACE, pattern, read, read_rest, reset, write};

/// Each operation happens whole, or says that there is no room and harms no other file.
fn crowd(files: &mut FileSystem<impl Volume>, seed: u32, longest: usize) {
    let mut state = seed;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as usize % bound
    };
    let folders = match files.make_directory(c"d") {
        Ok(()) => &["", "d/"][..],
        Err(_) => &[""],
    };
    let name = |n: usize| format!("{}{n:0>1$}", folders[n % folders.len()], n % 31);
    let paths: Vec<_> = (0..90).map(|n| CString::new(name(n)).unwrap()).collect();
    let mut stored = BTreeMap::new();
    for step in 0..600 {
        let [path, other] = [(); 2].map(|()| &paths[below(paths.len())]);
        let held = stored.get(path).cloned().filter(|_| below(2) == 0);
        let reader = held.map(|contents| (files.open(path, READ).unwrap(), contents));
        let choice = below(9);
        let outcome = match choice {
            0 if stored.contains_key(path) => files.remove(path).map(|()| _ = stored.remove(path)),
            1..4 if stored.contains_key(other) => files.rename(other, path).map(|()| {
                let contents = stored.remove(other).unwrap();
                stored.insert(path, contents);
            }),
            4 => match files.make_directory(c"d/e") {
                Err(FileError::Exists) => files.remove_directory(c"d/e"),
                Err(FileError::NotFound) => Ok(()),
                outcome => outcome,
            },
            _ if stored.contains_key(path) => Ok(()),
            _ => {
                let contents = pattern(step as u8, below(longest));
                let outcome = write(files, path, REPLACE, &contents);
                if let Some(found) = outcome.map_or(read(files, path).ok(), |()| Some(contents)) {
                    stored.insert(path, found);
                }
                outcome
            }
        };
        let what = format!("seed {seed}, step {step}, choice {choice}: {outcome:?}");
        assert!(matches!(outcome, Ok(()) | Err(FileError::Full)), "{what}");
        if let Some((reader, contents)) = reader {
            assert_eq!(read_rest(files, reader), Ok(contents), "{what}");
            assert_eq!(files.close(reader), Ok(()), "{what}");
        }
        if step % 50 == 49 {
            reset(files);
        }
        for path in paths
            .iter()
            .filter(|&it| step % 50 == 49 || it == path || it == other)
        {
            assert!(
                read(files, path).ok().as_ref() == stored.get(path),
                "{what} {path:?}"
            );
        }
    }
}

/// On small pages some seeds, such as 1, meet the fault of littlefs's own that the manual names.
#[test]
fn a_crowded_littlefs_loses_nothing() {
    for (chip, bytes, seed, longest) in [
        (Chip::NRF52, 0x2000, 0, 20),
        (Chip::NRF52, 0x8000, 1, 300),
        (Chip::STM32L0, 0x1000, 0, 20),
        (Chip::STM32L0, 0x1000, 3, 300),
    ] {
        let files = &mut FileSystem::new(Littlefs::formatted(chip, bytes));
        crowd(files, seed, longest);
    }
}

#[test]
fn a_crowded_fat_loses_nothing() {
    for seed in 0..4 {
        Fat::with(128 << 10, |fat| {
            crowd(&mut FileSystem::new(fat), seed, 6000)
        });
    }
}
