//! What goes wrong around the command: a damaged cache, a wrong `OCAMLC`, a script's encoding.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{Home, transcript};
use walkdir::WalkDir;

/// A way to damage a file or a folder.
type Damage = fn(&Path);

fn truncate(path: &Path) {
    let bytes = fs::read(path).unwrap();
    fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
}

/// Changes the content, but neither the size nor the time.
fn garble(path: &Path) {
    let time = fs::metadata(path).unwrap().modified().unwrap();
    let bytes: Vec<_> = fs::read(path).unwrap().iter().map(|byte| !byte).collect();
    fs::write(path, bytes).unwrap();
    fs::File::open(path).unwrap().set_modified(time).unwrap();
}

fn delete(path: &Path) {
    fs::remove_file(path)
        .or_else(|_| fs::remove_dir_all(path))
        .unwrap();
}

fn replace_by_a_file(path: &Path) {
    delete(path);
    fs::write(path, "").unwrap();
}

/// The one entry in the cache.
fn entry(home: &Home) -> PathBuf {
    let [entry] = &testkit::files(&home.path("cache/ocaml-riot")).unwrap()[..] else {
        panic!("there is more than the entry");
    };
    entry.clone()
}

#[test]
fn a_damaged_library_is_rebuilt() {
    let home = Home::with(&[(
        "main.ml",
        "let () = Riot.Timer.sleep_ms 1; print_string \"up\\n\"",
    )]);
    let run = || transcript(home.command("run main.ml"));
    assert_eq!(run(), "up\nexit 0\n");
    let damages: [(&str, Damage); 7] = [
        ("riot-os/riot.cma", truncate),
        ("riot-os/riot.cma", garble),
        ("riot-os/riot.cmi", delete),
        ("riot-os", delete),
        (".complete", truncate),
        ("", replace_by_a_file),
        ("..", |path| delete(&path.canonicalize().unwrap())),
    ];
    for (name, damage) in damages {
        damage(&entry(&home).join(name).components().collect::<PathBuf>());
        assert_eq!(run(), "up\nexit 0\n", "{name}");
    }

    let witness = entry(&home).join("witness");
    fs::write(&witness, "").unwrap();
    assert_eq!(run(), "up\nexit 0\n");
    assert!(witness.exists(), "an intact entry was rebuilt");
}

#[test]
fn a_damaged_module_is_unpacked_again() {
    let home = Home::with(&[]);
    let unpack = || {
        assert!(transcript(home.command("module")).ends_with("/pkg\nexit 0\n"));
        let files = WalkDir::new(entry(&home)).sort_by_file_name().into_iter();
        let read = |file: walkdir::DirEntry| {
            let content = file.file_type().is_file().then(|| fs::read(file.path()));
            (file.into_path(), content.map(Result::unwrap))
        };
        Vec::from_iter(files.map(Result::unwrap).map(read))
    };
    let intact = unpack();
    let damages: [(&str, Damage); 5] = [
        ("Makefile.include", truncate),
        ("crates/vm/src/lib.rs", garble),
        ("crates/vm", delete),
        ("bin/ocaml-riot", delete),
        ("pkg", replace_by_a_file),
    ];
    for (name, damage) in damages {
        damage(&entry(&home).join(name));
        assert!(unpack() == intact, "{name}");
    }

    // Every build changes this file, and must not find all the others new.
    let source = entry(&home).join("src/lib.rs");
    let written = || fs::metadata(&source).unwrap().modified().unwrap();
    let before = written();
    truncate(&entry(&home).join("Cargo.lock"));
    assert!(unpack() == intact);
    assert_eq!(written(), before);
}

#[test]
fn commands_that_start_together_repair_an_entry_once() {
    let home = Home::with(&[("main.ml", "let () = Riot.Timer.sleep_ms 1")]);
    let run = || assert_eq!(transcript(home.command("run main.ml")), "exit 0\n");
    run();
    truncate(&entry(&home).join("riot-os/riot.cma"));
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(run))));
    assert!(entry(&home).is_dir());
}

#[test]
fn a_wrong_ocamlc_is_named_as_the_cause() {
    let home = Home::with(&[
        ("plain.ml", "let () = print_string \"up\""),
        ("board.ml", "let () = Riot.Timer.sleep_ms 1"),
        ("app/dune-project", "(lang dune 2.0)"),
        ("app/dune", "(executable (name main) (modes byte))"),
        ("app/main.ml", ""),
        ("notes", "not a program"),
    ]);
    home.script("orphan", "#!/absent/ocamlrun");
    home.script(
        "old",
        "#!/bin/sh\necho 'The OCaml compiler, version 4.08.1'; exit 2",
    );
    home.script("moved", "#!/bin/sh\nOCAMLLIB=/absent exec ocamlc \"$@\"");
    for (setting, flaw) in [
        ("/absent/ocamlc", "was not found"),
        ("ocamlcc", "was not found"),
        (
            "ocamlfind ocamlc",
            "was not found (it cannot hold arguments)",
        ),
        ("./app", "is a folder"),
        ("./notes", "is not a program that can be run"),
        ("./orphan", "needs an interpreter that was not found"),
        ("true", "is not OCaml's bytecode compiler"),
        ("false", "is not OCaml's bytecode compiler"),
        ("cc", "is not OCaml's bytecode compiler"),
        ("ocaml", "is not OCaml's bytecode compiler"),
        ("ocamlopt", "is OCaml's native-code compiler"),
        ("./old", "is the compiler of OCaml 4.08.1"),
        ("./moved", "finds no Stdlib in /absent"),
    ] {
        for program in ["plain.ml", "board.ml", "app"] {
            let mut command = home.command(&format!("run {program}"));
            command.env("OCAMLC", setting);
            let said = transcript(command);
            let expected = format!("error: OCAMLC is `{setting}`, which {flaw}");
            assert!(said.starts_with(&expected), "{program}: {said}");
            assert!(said.contains("\nhelp: ") && said.ends_with("exit 1\n"));
        }
    }
}

#[test]
fn a_right_ocamlc_is_not_blamed_for_the_program() {
    let home = Home::with(&[("main.ml", "let x : int = \"\"")]);
    let mut command = home.command("run main.ml");
    command.env("OCAMLC", "ocamlc");
    let said = transcript(command);
    assert!(said.starts_with("File \"main.ml\", line 1"), "{said}");
}

#[test]
fn a_script_that_is_not_utf8_gets_its_line_number() {
    let home = Home::with(&[("main.ml", "")]);
    let scripts: [(&[u8], _, _); 5] = [
        (b"press 0\n\n# 20 \xb0C\nstop\n", 3, "0xb0"),
        (b"# 20 \xc2\xb0C\r\npress 0\r\n\xe9\r\n", 3, "0xe9"),
        (b"press 0\rstdin \"\x93\"\r", 2, "0x93"),
        (b"\xff\xfes\0t\0o\0p\0", 1, "0xff"),
        (b"\xef\xbb\xbfstop\n# \xe2\x82", 2, "0xe2"),
    ];
    for (script, line, byte) in scripts {
        fs::write(home.path("board.sim"), script).unwrap();
        assert_eq!(
            transcript(home.command("run main.ml --script board.sim")),
            format!(
                "error: board.sim: line {line}: the byte {byte} is not UTF-8 text\n\
                 help: save the script as UTF-8\nexit 1\n"
            )
        );
    }
}
