//! `Riot.Store`, with the power cut at each write.

use std::sync::LazyLock;

use ocaml_riot_bindings::files::FileSystem;
use ocaml_riot_vm::Files;
use volumes::{Chip, Fat, Littlefs, Volume};

use crate::power::cut_everywhere;
use crate::programs::Program;
use crate::reset;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| Program::new("tests/programs/store_steps.ml"));

/// The program checks each item. Its changes are undone.
fn stored(files: &mut FileSystem<impl Volume>) -> String {
    let medium = files.abandon().medium().clone();
    let before = medium.contents();
    reset(files);
    let found = PROGRAM.run(files, "show\n");
    assert!(found.ends_with("exit 0\n"), "{found}");
    medium.set_contents(&before);
    reset(files);
    found
}

fn sweep(files: &mut FileSystem<impl Volume>, tears: &[bool]) {
    let steps = "push push set drop push push set push push push drop drop drop push push push push \
                 drop drop drop drop drop drop drop push drop";
    let mut cuts = 0;
    for step in steps.split(' ') {
        let (old, mut found) = (stored(files), Vec::new());
        let change = |files: &mut dyn Files| {
            assert_eq!(PROGRAM.run(files, &format!("{step}\n")), "exit 0\n");
            Ok(())
        };
        cuts += cut_everywhere(files, tears, &change, &mut |files| {
            found.push(stored(files))
        });
        let new = stored(files);
        assert_ne!(old, new, "{step}");
        assert!(
            found.iter().all(|it| [&old, &new].contains(&it)),
            "{step}: {found:?}"
        );
    }
    assert!(stored(files).starts_with("12 0 ") && cuts > 100, "{cuts}");
    println!("{cuts} writes");
}

#[test]
fn each_change_on_littlefs_is_whole_or_absent() {
    let flash = Littlefs::formatted(Chip::NRF52, 0x8000);
    sweep(&mut FileSystem::new(flash), &[false, true]);
}

#[test]
fn each_change_on_fat_is_whole_or_absent() {
    Fat::with(256 << 10, |fat| sweep(&mut FileSystem::new(fat), &[false]));
}

fn fill(files: &mut FileSystem<impl Volume>) {
    assert_eq!(PROGRAM.run(files, "fill\n"), "no room\nno room\nexit 0\n");
}

#[test]
fn a_queue_that_fills_the_volume_can_be_emptied() {
    let flash = Littlefs::formatted(Chip::NRF52, 0x8000);
    fill(&mut FileSystem::new(flash));
    Fat::with(256 << 10, |fat| fill(&mut FileSystem::new(fat)));
}
