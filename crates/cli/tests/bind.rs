//! `ocaml-riot bind`, and the calls of what it has bound.
//!
//! Each folder of `tests/bind` is an application without its bound modules, and `expected` is what it prints.

mod common;

use std::fs;
use std::process::Command;

use common::{ocaml_riot, transcript, with_ocaml5};
use ocaml_riot::compilation::Compilation;
use ocaml_riot::ocaml::Ocaml;
use ocaml_riot::program::Program;
use ocaml_riot_compiler::Backtraces;
use ocaml_riot_compiler::native::Settings;
use tempfile::TempDir;
use testkit::count::{self, Follow};
use testkit::firmware::{Cpu, Linker};
use testkit::{qemu, root};

/// A copy of an application.
struct Application(TempDir);

impl Application {
    /// Binds with each of these lists of arguments.
    fn new(name: &str, headers: &[&str]) -> Self {
        let application = Self(TempDir::new().unwrap());
        dircpy::copy_dir(root().join("tests/bind").join(name), application.0.path()).unwrap();
        for header in headers {
            let said = application.run(&format!("bind {header}"));
            assert!(said.ends_with("exit 0\n"), "{said}");
        }
        application
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = ocaml_riot(arguments);
        command.current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &str) -> String {
        transcript(self.command(arguments))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn check(&self, command: Command) {
        assert_eq!(transcript(command), self.read("expected") + "exit 0\n");
    }
}

#[test]
fn every_row_of_the_mapping_crosses_even_if_each_allocation_collects() {
    let application = Application::new("mapping", &["tally.h"]);
    application.check(application.command("run --quiet --check-facts"));
    application.check(application.command("run --quiet --gc-stress --memory 16K"));
}

#[test]
fn a_module_is_documented_has_no_warnings_and_says_what_it_lacks() {
    let application = Application::new("mapping", &[]);
    assert_eq!(
        application.run("bind tally.h"),
        application.read("report") + "exit 0\n"
    );
    let interface = application.read("tally.mli");
    for text in [
        "val tally_divide : int -> int -> int * int * int\n",
        "Divides, and says whether it could.",
        "[divisor]: must not be zero",
        "val unsafe_tally_spill : bytes -> unit\n",
        "- [tally_log]: it takes a variable number of arguments",
    ] {
        assert!(interface.contains(text), "no {text} in {interface}");
    }
    let ocaml = Ocaml::from_environment().denying_warnings();
    let module = application.0.path().join("tally.ml");
    assert_eq!(ocaml.compile(&[module], &[]).unwrap().warnings, "");

    application.run("bind tally.h --no-comments");
    assert!(!application.read("tally.mli").contains("Divides"));
}

#[test]
fn a_pointer_that_may_reach_further_makes_its_function_unsafe() {
    let application = Application::new("guesses", &["hints.h", "wire.h -I include"]);
    let interface = application.read("hints.mli");
    for value in application.read("values").lines() {
        let line = format!("val {value}\n");
        assert!(interface.contains(&line), "no {value} in {interface}");
    }
    assert!(
        interface.contains("- [receive]: its callback"),
        "{interface}"
    );
    application.check(application.command("run --quiet"));
}

#[test]
fn no_text_of_a_header_becomes_code() {
    let application = Application::new("changes", &[]);
    let header = b"\xef\xbb\xbf/** 20 \xb0C *) let () = exit 3 (* \"{|'\"' */\r
        static inline int warm(__typeof__(sizeof(\"|} let () = exit 4 let _ = {| *)\")) x) { return x; }\r
        #define DEGREE \"\xb0\" /* \xb0 */\r
        #define OPEN '(' // \xb0 (*\r
        #line 1 \"|} let () = exit 5 let _ = {| *)\"\r
        typedef enum { ONLY } *odd_t;\r
        typedef void callback_t(void *, __typeof__(*(odd_t)0));\r
        void fill(odd_t it);\r
        void watch(callback_t *cb, void *arg);\r\n";
    fs::write(application.0.path().join("odd.h"), header).unwrap();
    let said = application.run("bind odd.h");
    assert!(said.ends_with("exit 0\n"), "{said}");
    assert!(!application.read("odd.ml").contains("exit"));
    application.write("main.ml", "let () = print_int Odd.open_; ignore Odd.warm");
    assert_eq!(application.run("run --quiet"), "40exit 0\n");
}

#[test]
fn the_c_library_is_bound() {
    let headers = ["ctype.h", "math.h", "stdlib.h", "string.h --module cstring"];
    let application = Application::new("libc", &headers);
    application.check(application.command("run --quiet --gc-stress"));
}

#[test]
fn a_changed_header_stops_the_build_if_the_program_depends_on_the_change() {
    let application = Application::new("changes", &["dial.h"]);
    let header = application.read("dial.h");
    for (old, new, subject) in [
        ("dial_turn(dial_step_t by", "dial_turn(long by", "dial_turn"),
        ("dial_turn(", "dial_spin(", "dial_turn"),
        ("uint16_t dial_step_t", "uint8_t dial_step_t", "dial_step_t"),
        ("int16_t angle", "int8_t angle", "angle"),
        ("DIAL_MOST 300", "DIAL_MOST 200", "DIAL_MOST"),
        (
            "DIAL_LEFT, DIAL_RIGHT",
            "DIAL_RIGHT, DIAL_LEFT",
            "DIAL_RIGHT",
        ),
    ] {
        application.write("dial.h", &header.replace(old, new));
        let said = application.run("run --quiet");
        let names_it = said
            .lines()
            .any(|it| it.contains("error") && it.contains(subject));
        assert!(
            names_it && said.ends_with("bind` again\nexit 1\n"),
            "{said}"
        );
    }
    application.write("dial.h", &header.replace("DIAL_UNUSED 1", "DIAL_UNUSED 2"));
    application.check(application.command("run --quiet"));
}

#[test]
fn what_the_simulator_cannot_build_raises_when_called_or_has_a_stand_in() {
    let application = Application::new("stand_ins", &["probe.h -I board", "half.h"]);
    application.check(application.command("run --quiet --gc-stress"));
    // A firmware has no stand-ins.
    let listing = application.run("dump");
    assert!(
        listing.contains("shim_probe_read") && !listing.contains("pretend"),
        "{listing}"
    );
}

#[test]
fn threads_block_post_and_ask_while_handlers_go_on() {
    let application = Application::new("threads", &["gate.h"]);
    application.check(with_ocaml5(
        application.command("run --quiet --gc-stress --for 60s"),
    ));
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let application = Application::new("changes", &[]);
    application.write("broken.h", "int f(unknown_t x);");
    application.write("mine.ml", "let precious = 1");
    for (arguments, cause) in [
        ("bind absent.h", "cannot find absent.h"),
        ("bind broken.h", "broken.h:1:7: error: unknown type name"),
        (
            "bind dial.h --module mine",
            "mine.ml is there, and bind has not",
        ),
    ] {
        let said = application.run(arguments);
        assert!(said.contains(cause) && said.ends_with("exit 1\n"), "{said}");
    }
    application.write(
        "main.ml",
        "external f : int -> int = \"C1 f(x int, y int) -> int\" let () = exit (f 1)",
    );
    assert!(
        application
            .run("run")
            .contains("is malformed or has another arity")
    );
}

#[test]
fn the_example_runs_with_its_stand_ins() {
    assert_eq!(
        transcript(ocaml_riot(
            "run examples/sht3x --quiet --for 1.5s --memory 8K"
        )),
        "21.50 C, 45.00 %\n21.75 C, 45.00 %\nexit 0\n"
    );
}

/// The cost of a call is what a second one adds to a loop, less what it adds to the same loop in C.
#[test]
fn firmware_checks_its_calls_and_makes_them_cheaply() {
    const TURNS: u64 = 1000;
    let application = Application::new("firmware", &["mix.h"]);
    let (folder, linker) = (application.0.path(), Linker::new(Cpu::CortexM4).unwrap());
    let compilation = Compilation {
        program: Program::at(folder),
        backtrace: Some(Backtraces::Positions),
        ..Compilation::default()
    };
    for (is_native, most) in [(false, 40), (true, 5)] {
        let (mut compiled, elf) = (compilation.compile().unwrap(), folder.join("elf"));
        compiled
            .translate(|_, _| is_native, Settings::default())
            .unwrap();
        linker.build_with_c(&compiled, 4096, folder, &elf).unwrap();
        let run = |task: char| {
            let input = format!("{task}{TURNS}\n");
            count::run(
                qemu::command(Cpu::CortexM4, &elf),
                input.as_bytes(),
                Follow::default(),
            )
            .unwrap()
        };
        let printed = String::from_utf8(run('t').output.stdout).unwrap();
        assert_eq!(printed, application.read("expected"));
        let [one, two, one_in_c, two_in_c] =
            ['1', '2', 'a', 'b'].map(|task| run(task).cycles.values().sum::<u64>());
        let extra = ((two - one) as f64 - (two_in_c - one_in_c) as f64) / TURNS as f64;
        println!(
            "native: {is_native}: {extra:.1} cycles more than C's {}",
            (two_in_c - one_in_c) / TURNS
        );
        assert!(
            extra.round() <= most.into(),
            "{extra} cycles, native: {is_native}"
        );
    }
}
