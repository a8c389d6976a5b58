//! The three faulty programs of docs/debugging.md, each located to its line, and the tools' edges.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use ocaml_riot::compilation::Compilation;
use ocaml_riot::elf::Elf;
use ocaml_riot::program::Program;
use ocaml_riot_compiler::{Backtraces, Options, Pass};
use tempfile::TempDir;
use testkit::firmware::{Cpu, Linker, Untrimmed};
use testkit::gdb::Target;
use testkit::qemu;
use testkit::toolchains::{Toolchain, Version};

const CRASH: &str = r#"Fatal error: exception Crash.Unknown_channel(3, "no calibration")
Raised at Crash.gain in file "crash.ml", line 10, characters 12-63
Called from Crash.scale in file "crash.ml", line 12, characters 33-45
Called from Crash.total in file "crash.ml", line 17, characters 19-31
Called from Crash.average in file "crash.ml", line 20, characters 20-31
Called from Crash.report in file "crash.ml", line 23, characters 16-29
Called from Crash in file "crash.ml", line 28, characters 4-49
"#;

static LINKER: LazyLock<Linker> = LazyLock::new(|| Linker::new(Cpu::CortexM4).unwrap());

fn faulty(name: &str) -> PathBuf {
    testkit::root().join("tests/faulty").join(name)
}

struct Outcome {
    output: String,
    errors: String,
    status: i32,
}

fn outcome(command: &mut Command, input: &str) -> Outcome {
    let done = qemu::run(command, input.as_bytes(), Duration::from_secs(120)).unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome {
        output: text(&done.stdout),
        errors: text(&done.stderr),
        status: done.status.code().unwrap(),
    }
}

fn ocaml_riot(arguments: &str, path: &Path, input: &str) -> Outcome {
    outcome(
        Command::new(env!("CARGO_BIN_EXE_ocaml-riot"))
            .args(arguments.split(' '))
            .arg(path),
        input,
    )
}

fn run_source(arguments: &str, source: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.ml"), source).unwrap();
    ocaml_riot(arguments, folder.path(), "0\n")
}

/// The number that follows `label`.
fn figure(text: &str, label: &str) -> u32 {
    let rest = text
        .split_once(label)
        .unwrap_or_else(|| panic!("no {label:?} in {text}"))
        .1;
    rest.split(|c: char| !c.is_ascii_digit())
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

/// The first row of the table with this title.
fn top_row<'a>(report: &'a str, title: &str) -> &'a str {
    report
        .lines()
        .skip_while(|line| !line.contains(title))
        .nth(1)
        .unwrap_or_else(|| panic!("{report}"))
}

struct Firmware(TempDir);

impl Firmware {
    fn build(name: &str, backtrace: Backtraces, memory: u32, disable: &[Pass]) -> Self {
        let compilation = Compilation {
            program: Program::at(faulty(name)),
            backtrace: Some(backtrace),
            disable: disable.into(),
            ..Compilation::default()
        };
        let (compiled, _) = compilation.compile_with(Options::default()).unwrap();
        // Where RIOT would put it.
        let firmware = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(firmware.elf().with_file_name("")).unwrap();
        LINKER.build(&compiled, memory, &firmware.elf()).unwrap();
        firmware
    }

    fn elf(&self) -> PathBuf {
        self.0.path().join("bin/board/application.elf")
    }

    fn run(&self) -> Outcome {
        outcome(&mut qemu::command(Cpu::CortexM4, &self.elf()), "")
    }

    /// All that GDB says to `commands`.
    fn debug(&self, commands: &[&str]) -> String {
        let target = Target::start(Cpu::CortexM4, &self.elf(), Stdio::null).unwrap();
        let mut gdb = target.gdb(&self.elf());
        gdb.arg("--batch")
            .args(commands.iter().flat_map(|&command| ["-ex", command]));
        let said = outcome(&mut gdb, "");
        said.output + &said.errors
    }
}

fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part)
            .unwrap_or_else(|| panic!("{part:?} is missing, or early, in\n{text}"))
            .1
    });
}

#[test]
fn the_crash_shows_its_five_calls_whatever_is_inlined() {
    for arguments in ["run", "run --gc-stress", "run --disable inline"] {
        let crash = ocaml_riot(arguments, &faulty("crash.ml"), "");
        assert_eq!((&*crash.errors, crash.status), (CRASH, 2), "{arguments}");
        assert_eq!(crash.output, "frame 0: 2800\nframe 1: 2350\n");
    }
}

#[test]
fn a_device_without_names_logs_what_symbolize_can_read() {
    let firmware = Firmware::build("crash.ml", Backtraces::Positions, 4096, &[]);
    let log = firmware.run().errors;
    assert!(
        log.lines().count() == 2 && !log.contains("crash.ml"),
        "{log}"
    );
    let symbolize = |log: &str| ocaml_riot("symbolize", &firmware.elf(), log);
    assert_eq!(symbolize(&log).output, CRASH);
    assert_eq!(symbolize(log.trim_end()).output, CRASH);

    let stamped = |text: &str| -> String {
        text.lines()
            .map(|line| format!("2026-03-01 10:15:02,113 # {line}\r\n"))
            .collect()
    };
    assert_eq!(
        ocaml_riot("symbolize", firmware.0.path(), &stamped(&log)).output,
        stamped(CRASH)
    );

    let cut = symbolize(&log[..log.match_indices(' ').nth_back(1).unwrap().0]).output;
    assert_in_order(&cut, &["Raised at Crash.gain", "missing from the log"]);
    assert!(!cut.contains("Crash.report"), "{cut}");

    let other = ocaml_riot(
        "run --backtrace positions --disable inline",
        &faulty("crash.ml"),
        "",
    );
    let refusal = symbolize(&other.errors);
    assert!(
        refusal.status == 1 && refusal.errors.contains("another build"),
        "{}",
        refusal.errors
    );
    assert!(!refusal.output.contains("Raised"), "{}", refusal.output);

    assert!(
        ocaml_riot("symbolize", &faulty("crash.ml"), &log)
            .errors
            .contains("not an ELF file")
    );
    assert!(
        firmware
            .debug(&["ocaml break scale"])
            .contains("OCAML_BACKTRACE = names")
    );
}

#[test]
fn a_device_with_names_prints_them_and_answers_gdb() {
    // Each call of `total` is to have a frame of its own, with its whole argument.
    let firmware = Firmware::build("crash.ml", Backtraces::Names, 4096, &[Pass::Recursion]);
    assert_eq!(firmware.run().errors, CRASH);
    // The program is in the interpreter that never stops, as when GDB attaches to a board.
    let late = firmware.debug(&[
        "stepi 700",
        "ocaml backtrace",
        "ocaml break scale",
        "continue",
    ]);
    assert_in_order(
        &late,
        &["Crash at crash.ml:", "OCaml breakpoint, Crash.scale"],
    );
    let said = firmware.debug(&[
        "ocaml heap",
        "ocaml break nowhere",
        "ocaml break scale",
        "ocaml catch",
        "continue",
        "ocaml backtrace",
        "ocaml delete scale",
        "ocaml break Crash.total",
        "continue",
        "continue",
        "ocaml backtrace full",
        "ocaml print 2 * -21 + 1",
        "ocaml heap",
        "continue",
        "ocaml backtrace full",
        "ocaml delete Crash.total",
        // Within an instruction, as after Ctrl-C.
        "stepi 25",
        "ocaml backtrace",
        "continue",
        "ocaml backtrace",
    ]);
    assert_in_order(
        &said,
        &[
            "OCaml breakpoint, Crash.scale at crash.ml:12\n",
            "#0  Crash.scale at crash.ml:12\n#1  Crash.total at crash.ml:17\n#2  Crash.average at crash.ml:20\n",
            "OCaml breakpoint, Crash.total at crash.ml:",
            "#0  Crash.total at crash.ml:14\n",
            " = 0\n",
            " = 2000\n",
            " = 3600\n",
            "\n-21\n",
            "OCaml memory: ",
            "records, variants, arrays: 2 blocks, 24 bytes\n",
            " = [(2, 300); (0, 200)]\n",
            "Crash at crash.ml:28\n",
            "Crash at crash.ml:28\n",
            "Uncaught exception Crash.Unknown_channel(3, \"no calibration\")\n",
            "#0  Crash.gain at crash.ml:10\n",
            "#5  Crash at crash.ml:28\n",
            "not running",
            "no code for nowhere",
        ],
    );
}

#[test]
fn the_leak_is_the_largest_site_and_the_memory_it_needs_is_enough() {
    let leak = faulty("leak.ml");
    let report = ocaml_riot("run --heap-sites", &leak, "").errors;
    assert!(
        top_row(&report, "live at the peak").ends_with("leak.ml:7 (Leak.send)"),
        "{report}"
    );
    let needed = figure(&report, "OCAML_MEMORY = ");
    let status =
        |kilobytes: u32| ocaml_riot(&format!("run --memory {kilobytes}K"), &leak, "").status;
    assert_eq!(
        (status(needed), status(needed * 85 / 100)),
        (0, 2),
        "{report}"
    );
}

#[test]
fn a_device_that_runs_out_of_memory_says_where_and_with_what() {
    let firmware = Firmware::build("leak.ml", Backtraces::Names, 16 << 10, &[]);
    let errors = firmware.run().errors;
    assert_in_order(
        &errors,
        &[
            "Out_of_memory\n",
            "Leak in file \"leak.ml\"",
            "OCaml memory: ",
            "strings: ",
        ],
    );
    assert!(
        figure(&errors, "heap: ") > 15_000 && figure(&errors, "strings: ") > 100,
        "{errors}"
    );
    let said = firmware.debug(&["ocaml catch", "continue", "ocaml heap"]);
    for label in [
        "OCaml memory: ",
        "heap: ",
        "collections: ",
        "strings: ",
        "arrays: ",
    ] {
        assert_eq!(figure(&said, label), figure(&errors, label), "{label}");
    }
}

#[test]
fn the_hot_function_heads_the_profile() {
    let folder = tempfile::tempdir().unwrap();
    let graph = folder.path().join("hot.svg");
    let run = ocaml_riot(
        &format!("run --profile={}", graph.display()),
        &faulty("hot.ml"),
        "",
    );
    assert_eq!((&*run.output, run.status), ("started\n102163\n", 0));
    assert!(
        top_row(&run.errors, "line, with").contains("hot.ml:7 (Hot.rank"),
        "{}",
        run.errors
    );
    // 200 arrays of 101 ints, and a short string.
    assert!(
        (81_600..81_700).contains(&figure(&run.errors, "instructions, ")),
        "{}",
        run.errors
    );
    assert!(figure(&fs::read_to_string(graph).unwrap(), "<title>Hot.rank (") >= 50);
}

#[test]
fn printexc_gives_the_backtraces_of_the_stock_runtime() {
    for version in [Version::V4_13, Version::V5_3] {
        let toolchain = Toolchain::host(version).unwrap();
        let folder = tempfile::tempdir().unwrap();
        fs::copy(faulty("backtraces.ml"), folder.path().join("main.ml")).unwrap();
        let mut ocamlc = Command::new(toolchain.tool("ocamlc"));
        ocaml_riot::tool::run(ocamlc.current_dir(&folder).args(["-g", "main.ml"])).unwrap();
        let executable = folder.path().join("a.out");
        let stock = outcome(
            Command::new(toolchain.tool("ocamlrun")).arg(&executable),
            "0\n",
        );
        assert!(stock.output.contains("Re-raised at Main.collecting"));
        for arguments in ["run", "run --gc-stress --backtrace none"] {
            let ours = ocaml_riot(arguments, &executable, "0\n");
            assert_eq!(
                (&ours.output, &ours.errors, ours.status),
                (&stock.output, &stock.errors, 2)
            );
        }
    }
}

#[test]
fn a_runaway_recursion_keeps_its_callers_and_exit_handlers_keep_the_trace() {
    let source = "let rec deep n = 1 + deep (n + 1)
        let () = at_exit (fun () -> try ignore (List.assoc (read_line ()) []) with _ -> ())
        let () = print_int (deep (read_int ()))";
    let errors = run_source("run --memory 8K", source).errors;
    assert_in_order(
        &errors,
        &[
            "Stack_overflow",
            "Main.deep",
            " calls left out)",
            "Main.deep",
            "line 3",
            "OCaml memory",
        ],
    );
    assert!(errors.lines().count() < 14, "{errors}");
}

#[test]
fn only_an_exception_that_will_be_dropped_goes_unrecorded() {
    let source = |ending: &str| {
        format!(
            "let zero = read_int () exception Late of int
            let rec origin n = if n = 0 then raise (Late n) else 1 + origin (n - 1)
            let rec other n = if n = 0 then raise Exit else 1 + other (n - 1)
            let rec passing n = if n = 0 then origin 1 else try passing (n - 1) with Exit -> 0
            let () = print_int (try passing (zero + 2) with Late _ -> 1)
            let () = print_int ({ending})"
        )
    };
    for ending in [
        "passing (zero + 2)",
        "try passing zero with Late 1 -> 0",
        "try passing zero with Late n when other 0 > n -> 0 | Exit -> 1",
        "try passing zero with Late _ as late -> print_int 0; raise late",
        "Fun.protect ~finally:print_newline (fun () -> 1 + passing zero)",
    ] {
        // Without the analysis every raise is recorded.
        let [errors, all] =
            ["run", "run --disable analysis"].map(|run| run_source(run, &source(ending)).errors);
        assert!(errors.contains("Raised at Main.o"), "{ending}: {errors}");
        assert_eq!(errors, all, "{ending}");
    }
    // So a dropped one does not take the place of the one that is being handled.
    let ending = "try passing zero with late -> print_int (try other 2 with Exit -> 0); raise late";
    let errors = run_source("run", &source(ending)).errors;
    assert_in_order(&errors, &["Raised at Main.origin", "Re-raised at Main"]);
}

#[test]
fn gc_and_riot_memory_count_what_is_live() {
    let source = r#"let count = 100 + read_int ()
        let rec deep n = if n = 0 then 0 else 1 + deep (n - 1)
        let () =
          let before = Gc.stat () in
          let (words, blocks, promoted) = (before.live_words, before.live_blocks, before.promoted_words) in
          let kept = List.init count (fun _ -> Bytes.make 10 'x') in
          ignore (Sys.opaque_identity (Array.make (5 * count) 0));
          let after = Gc.stat () in
          Printf.printf "words %d blocks %d promoted %.0f forced %d\n" (after.live_words - words)
            (after.live_blocks - blocks) (after.promoted_words -. promoted) after.forced_major_collections;
          let depth = deep (10 * count) in
          let usage = Riot.Memory.usage () in
          let strings = List.find (fun blocks -> blocks.Riot.Memory.kind = "strings") usage.blocks in
          Printf.printf "strings %d deepest %d unshared %d\n" strings.count (usage.peak_stack / depth)
            (usage.capacity - usage.heap - usage.stack - usage.free);
          Riot.Memory.print ();
          List.iter print_bytes kept"#;
    let output = run_source("run", source).output;
    // A cell of 3 words and a string of 4, and perhaps the record `before`.
    for (label, range) in [
        ("words ", 700..730),
        ("blocks ", 200..205),
        ("promoted ", 700..730),
        ("forced ", 2..3),
        ("strings ", 100..105),
        // One frame may serve two levels of the recursion.
        ("deepest ", 2..17),
        ("unshared ", 0..1),
        ("strings: ", 100..115),
    ] {
        assert!(
            range.contains(&figure(&output, label)),
            "{label}in {output}"
        );
    }
}

/// The firmware is linked without a C library or an allocator, so a call of either would not link.
#[test]
fn the_whole_vm_links_without_malloc() {
    let firmware = Untrimmed::new(&LINKER).unwrap();
    let elf = Elf::read(&firmware.elf()).unwrap();
    let has = |part: &str| elf.symbols.iter().any(|symbol| symbol.name.contains(part));
    assert!(has("prims::marshal") && has("monitor::primitives"));
    for name in ["malloc", "calloc", "realloc", "sbrk", "__rust_alloc"] {
        assert!(!has(name), "{name}");
    }
}

#[test]
fn an_exception_in_a_fiber_keeps_its_origin() {
    let folder = tempfile::tempdir().unwrap();
    let source = "let find key = 1 + List.assoc key [ (1, 2) ]
        let _ = Riot.Fiber.spawn (fun () -> Riot.Timer.sleep_ms 5; print_int (find 3))";
    fs::write(folder.path().join("main.ml"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocaml-riot"));
    command.env(
        "OCAMLC",
        Toolchain::host(Version::V5_3).unwrap().tool("ocamlc"),
    );
    let errors = outcome(command.arg("run").arg(folder.path()), "").errors;
    assert_in_order(
        &errors,
        &[
            "Not_found\nRaised at Stdlib.List.assoc",
            "Called from Main.find",
        ],
    );
}
