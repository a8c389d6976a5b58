//! OCaml programs on each volume, against the stock runtime and recorded output.

use std::fs;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ocaml_riot::{ocaml::Ocaml, tool};
use ocaml_riot_bindings::files::FileSystem;
use ocaml_riot_compiler::{Options, Verified};
use ocaml_riot_sim::Folder;
use ocaml_riot_vm::host::{self, Settings, Trusted};
use ocaml_riot_vm::{Files, Stream, System, prims};
use testkit::root;
use testkit::toolchains::{Toolchain, Version};
use volumes::{Chip, Fat, Littlefs, Medium};

struct Board<'a> {
    files: &'a mut dyn Files,
    input: &'a [u8],
    output: Vec<u8>,
}

impl System for Board<'_> {
    fn write(&mut self, _: Stream, bytes: &[u8]) {
        self.output.extend(bytes);
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.input.read(buffer).unwrap()
    }

    fn uptime_us(&mut self) -> u64 {
        0
    }

    fn entropy(&mut self) -> u32 {
        0
    }

    fn files(&mut self) -> Option<&mut dyn Files> {
        Some(self.files)
    }
}

pub struct Program {
    bytecode: Vec<u8>,
    image: Verified,
}

impl Program {
    pub fn new(path: impl AsRef<Path>) -> Self {
        let ocamlc = Toolchain::host(Version::V5_3).unwrap().tool("ocamlc");
        let executable = Ocaml::at(&ocamlc).compile(&[root().join(path)], &[]);
        let bytecode = executable.unwrap().bytes;
        let compiled = ocaml_riot_compiler::compile(&bytecode, &Options::default());
        let image = compiled.unwrap().image();
        Self { bytecode, image }
    }

    /// Its output, and then its exit status.
    pub fn run(&self, files: &mut dyn Files, input: &str) -> String {
        let entries: Vec<_> = prims::entries().collect();
        // SAFETY: the tests' programs are well typed, and compiled for the VM's own primitives.
        let program = unsafe { Trusted::new(&self.image, &entries) };
        let board = Board {
            files,
            input: input.as_bytes(),
            output: Vec::new(),
        };
        let settings = Settings {
            memory: 1 << 20,
            stress: false,
        };
        let (status, board) = host::run(&program, board, &settings).unwrap();
        format!("{}exit {status}\n", String::from_utf8_lossy(&board.output))
    }

    /// The same on the stock runtime, in an empty folder.
    fn run_stock(&self, input: &str) -> String {
        let scratch = tempfile::tempdir().unwrap();
        let [executable, folder] = ["program", "files"].map(|name| scratch.path().join(name));
        fs::write(&executable, &self.bytecode).unwrap();
        fs::create_dir(&folder).unwrap();
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        stdin.rewind().unwrap();
        let mut stock = Command::new(Toolchain::i386(Version::V5_3).unwrap().tool("ocamlrun"));
        let output = tool::output(stock.arg(executable).current_dir(folder).stdin(stdin)).unwrap();
        assert!(output.status.success(), "{output:?}");
        format!("{}exit 0\n", String::from_utf8_lossy(&output.stdout))
    }

    /// Runs it on each kind of empty volume, and on the simulator's folder.
    fn check_everywhere(&self, name: &str, input: &str, expected: &str) {
        let check = |place: &str, files: &mut dyn Files| {
            compare(
                &self.run(files, input),
                expected,
                &format!("{name} on {place}"),
            );
        };
        for chip in [Chip::NRF52, Chip::STM32L0] {
            let files: &mut FileSystem<_> =
                &mut FileSystem::new(Littlefs::formatted(chip, 1 << 19));
            check(&format!("littlefs, {chip:?}"), files);
        }
        Fat::with(1 << 20, |fat| check("FAT", &mut FileSystem::<_>::new(fat)));
        let folder = tempfile::tempdir().unwrap();
        check("the simulator", Folder::new(folder.path()).unwrap().files());
    }
}

/// Fails with the first line that differs, and the lines of its seed before it.
fn compare(found: &str, expected: &str, what: &str) {
    let pairs = found.lines().zip(expected.lines());
    let same: Vec<_> = pairs.map_while(|(a, b)| (a == b).then_some(a)).collect();
    let start = same.iter().rposition(|line| line.starts_with("seed "));
    assert!(
        found == expected,
        "{what}:\n{}\n   found: {:?}\nexpected: {:?}",
        same[start.unwrap_or(0)..].join("\n"),
        found.lines().nth(same.len()),
        expected.lines().nth(same.len()),
    );
}

fn check_random(first: u32, seeds: u32, longest_write: u32) {
    static PROGRAM: LazyLock<Program> =
        LazyLock::new(|| Program::new("tests/programs/random_files.ml"));
    let input = format!("{first} {seeds} {longest_write}\n");
    PROGRAM.check_everywhere("random_files", &input, &PROGRAM.run_stock(&input));
}

#[test]
fn random_operations_do_what_they_do_on_the_stock_runtime() {
    check_random(1, 150, 600);
    check_random(1001, 30, 9000);
}

#[test]
#[ignore = "takes minutes"]
fn many_random_operations_do_what_they_do_on_the_stock_runtime() {
    for batch in 1..=20 {
        check_random(batch * 10_000, 500, batch * 300);
    }
}

#[test]
fn the_cases_print_what_is_recorded() {
    let mut paths: Vec<PathBuf> = testkit::files(&root().join("tests/files")).unwrap();
    paths.retain(|path| path.extension() == Some("ml".as_ref()));
    assert!(!paths.is_empty());
    for path in paths {
        let expected = fs::read_to_string(path.with_extension("expected")).unwrap();
        let (program, name) = (Program::new(&path), path.display().to_string());
        compare(&program.run_stock(""), &expected, &name);
        program.check_everywhere(&name, "", &expected);
    }
}

#[test]
fn a_volume_of_the_first_release_opens_whole() {
    let stored = fs::read(root().join("tests/files/first_release.littlefs")).unwrap();
    let flash = Medium::new([vec![0xff; 0xf8000], stored].concat());
    let files = &mut FileSystem::new(Littlefs::new(Chip::NRF52, &flash, 0x8000));
    let program = Program::new("tests/programs/stored_files.ml");
    for count in [41, 42] {
        crate::reset(files);
        assert_eq!(
            program.run(files, ""),
            format!("count notes state.bin\nlong.txt\n{count}\ntrue\ntrue\nexit 0\n")
        );
    }
}
