//! Cutting the power at every write.

use ocaml_riot_bindings::files::{FileSystem, LARGEST_COPY, OPEN_FILES};
use ocaml_riot_vm::{FileError, FileResult, Files};
use volumes::{Chip, Fat, Littlefs, Volume};

use crate::{APPEND, READ, REPLACE, names, pattern, read, reset, write};

/// A volume, and whether a write to it can be torn. A card writes a sector whole or not at all.
struct Bench<V: Volume> {
    files: FileSystem<V>,
    tears: &'static [bool],
}

impl<V: Volume> Bench<V> {
    /// Runs `change` with a cut at each of its writes, and calls `check` after the next start. That
    /// start's own repairs are cut at each of their writes too. Leaves the change made.
    fn sweep(
        &mut self,
        change: impl Fn(&mut dyn Files) -> FileResult<()>,
        check: impl Fn(&mut dyn Files),
    ) {
        let tears = self.tears;
        let cuts = cut_everywhere(&mut self.files, tears, &change, &mut |files| {
            let start = |files: &mut dyn Files| files.kind(c".").map(drop);
            cut_everywhere(files, tears, &start, &mut |files| check(files));
            check(files);
        });
        assert!(cuts > 0);
    }

    /// The recipe in the manual, over files of every size, with or without a reader of the old one.
    fn saves(&mut self, rounds: u8) {
        let bystander = pattern(99, 1500);
        write(&mut self.files, c"bystander", REPLACE, &bystander).unwrap();
        let mut old = Err(FileError::NotFound);
        for round in 0..rounds {
            let new = pattern(round, [3, 700, 0, 5000, 40][usize::from(round) % 5]);
            let save = |files: &mut dyn Files| {
                let reader = (round % 2 == 1).then(|| files.open(c"settings.json", READ));
                write(files, c"settings.new", REPLACE, &new)?;
                files.rename(c"settings.new", c"settings.json")?;
                reader.map_or(Ok(()), |reader| files.close(reader?))
            };
            self.sweep(save, |files| {
                let found = read(files, c"settings.json");
                assert!(
                    found == old || found.as_ref() == Ok(&new),
                    "round {round}: {found:?}"
                );
                // The next save works, and takes no other file's space.
                write(files, c"settings.new", REPLACE, b"next").unwrap();
                files.rename(c"settings.new", c"settings.json").unwrap();
                write(files, c"filler", REPLACE, &pattern(7, 2000)).unwrap();
                assert_eq!(read(files, c"settings.json").unwrap(), b"next");
                assert_eq!(read(files, c"bystander").unwrap(), bystander);
            });
            assert_eq!(names(&mut self.files), ["bystander", "settings.json"]);
            old = read(&mut self.files, c"settings.json");
            assert_eq!(old, Ok(new));
        }
    }

    /// A log keeps what was flushed, and has all of the next record or none.
    fn appends(&mut self) {
        let mut log = pattern(0, 10);
        write(&mut self.files, c"log", REPLACE, &log).unwrap();
        for (seed, length) in (1..).zip([20, 600, 4000, 1]) {
            let record = pattern(seed, length);
            let longer = [&log[..], &record].concat();
            self.sweep(
                |files| write(files, c"log", APPEND, &record),
                |files| assert!([&log, &longer].contains(&&read(files, c"log").unwrap())),
            );
            log = longer;
        }
    }
}

/// Gives the number of cuts.
pub fn cut_everywhere<V: Volume>(
    files: &mut FileSystem<V>,
    tears: &[bool],
    change: &dyn Fn(&mut dyn Files) -> FileResult<()>,
    after_cut: &mut dyn FnMut(&mut FileSystem<V>),
) -> usize {
    let medium = files.abandon().medium().clone();
    let before = medium.contents();
    for writes in 0.. {
        for &tears in tears {
            medium.set_contents(&before);
            reset(files);
            medium.cut_after(writes, tears);
            change(files).unwrap();
            let was_cut = medium.restore_power();
            reset(files);
            if !was_cut {
                return writes;
            }
            after_cut(files);
        }
    }
    unreachable!()
}

fn flash(chip: Chip) -> Bench<Littlefs> {
    Bench {
        files: FileSystem::new(Littlefs::formatted(chip, 0x10000)),
        tears: &[false, true],
    }
}

fn on_card(test: impl FnOnce(&mut Bench<Fat>) + Send) {
    Fat::with(256 << 10, |fat| {
        let (files, tears) = (FileSystem::new(fat), &[false][..]);
        test(&mut Bench { files, tears });
    });
}

#[test]
fn a_save_on_littlefs_leaves_the_old_contents_or_the_new() {
    flash(Chip::NRF52).saves(30);
    flash(Chip::STM32L0).saves(10);
}

#[test]
fn a_save_on_fat_leaves_the_old_contents_or_the_new() {
    on_card(|bench| bench.saves(10));
}

#[test]
fn a_log_keeps_whole_records() {
    flash(Chip::NRF52).appends();
    on_card(Bench::appends);
}

#[test]
fn littlefs_keeps_a_file_that_is_rewritten_in_place_whole() {
    let (mut bench, [old, new]) = (flash(Chip::NRF52), [1, 2].map(|it| pattern(it, 5000)));
    write(&mut bench.files, c"state", REPLACE, &old).unwrap();
    bench.sweep(
        |files| write(files, c"state", REPLACE, &new),
        |files| assert!([&old, &new].contains(&&read(files, c"state").unwrap())),
    );
}

/// The names are in two folders, so that their entries do not share a sector.
fn save_in_folder(bench: &mut Bench<impl Volume>, length: usize, readers: usize) {
    let [old, new] = [1, 2].map(|seed| pattern(seed, length));
    bench.files.make_directory(c"d").unwrap();
    for reader in 1..readers {
        write(&mut bench.files, &numbered(reader), REPLACE, b"").unwrap();
    }
    write(&mut bench.files, c"d/state", REPLACE, &old).unwrap();
    write(&mut bench.files, c"new", REPLACE, &new).unwrap();
    bench.sweep(
        |files| {
            if readers > 0 {
                files.open(c"d/state", READ)?;
            }
            (1..readers).try_for_each(|reader| files.open(&numbered(reader), READ).map(drop))?;
            files.rename(c"new", c"d/state")
        },
        |files| {
            write(files, c"new", REPLACE, &pattern(3, length)).unwrap();
            assert!([&old, &new].contains(&&read(files, c"d/state").unwrap()));
        },
    );
}

fn numbered(number: usize) -> std::ffi::CString {
    std::ffi::CString::new(format!("f{number}")).unwrap()
}

#[test]
fn a_save_is_safe_with_every_channel_open() {
    save_in_folder(&mut flash(Chip::NRF52), 700, OPEN_FILES);
}

const TOO_LARGE_TO_COPY: usize = LARGEST_COPY as usize + 1;

#[test]
fn a_save_on_fat_is_safe_at_any_length() {
    for readers in [0, 1] {
        on_card(|bench| save_in_folder(bench, TOO_LARGE_TO_COPY, readers));
    }
}

#[test]
fn removing_a_large_open_file_from_fat_leaves_it_whole_or_gone() {
    on_card(|bench| {
        let log = pattern(1, TOO_LARGE_TO_COPY);
        bench.files.make_directory(c"d").unwrap();
        write(&mut bench.files, c"d/log", REPLACE, &log).unwrap();
        bench.sweep(
            |files| files.open(c"d/log", READ).and(files.remove(c"d/log")),
            |files| {
                write(files, c"filler", REPLACE, &pattern(2, log.len())).unwrap();
                let found = read(files, c"d/log");
                assert!(found == Err(FileError::NotFound) || found.as_ref() == Ok(&log));
            },
        );
    });
}
