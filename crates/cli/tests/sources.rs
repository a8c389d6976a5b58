//! From sources to bytecode. Stock `ocamlrun` runs the result.

use std::fs;
use std::path::Path;
use std::process::Command;

use ocaml_riot::ocaml::Ocaml;
use ocaml_riot::program::Program;
use ocaml_riot::tool;
use tempfile::TempDir;
use testkit::toolchains::{Toolchain, Version};

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::with_prefix("my application ").unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn output(program: &Program) -> String {
    let executable = program.executable(&Ocaml::at("ocamlc")).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, executable.bytes).unwrap();
    tool::run(Command::new("ocamlrun").arg(file.path())).unwrap()
}

fn error(path: &Path) -> String {
    let result = Program::at(path).executable(&Ocaml::at("ocamlc"));
    format!("{:#}", result.unwrap_err())
}

#[test]
fn orders_a_folder_and_leaves_it_untouched() {
    let files = [
        ("main.ml", "let () = print_int Alpha.x"),
        ("alpha.ml", "let x = Zeta.y + 1"),
        ("alpha.mli", "val x : Types.t"),
        ("types.mli", "type t = int"),
        ("Zeta.ml", "let y = 41"),
        ("unused.ml", "let () = print_string \"first \""),
        (".#main.ml", "not OCaml"),
        ("alpha.cmi", "stale"),
    ];
    let folder = folder(&files);
    assert_eq!(output(&Program::at(folder.path())), "first 42");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), files.len());
}

#[test]
fn keeps_the_given_order_where_dependencies_allow() {
    let folder = folder(&[
        ("b.ml", "let () = print_string \"b\""),
        ("a.ml", "let () = print_string C.name"),
        ("c.ml", "let name = \"a\" let () = print_string \"c\""),
    ]);
    let paths = ["b.ml", "a.ml", "c.ml"].map(|name| folder.path().join(name));
    let program = Program {
        paths: paths.into(),
        ..Program::default()
    };
    assert_eq!(output(&program), "bca");
}

#[test]
fn takes_files_as_people_name_and_save_them() {
    let folder = folder(&[
        (
            "my-first app.ml",
            "\u{feff}(* é *)\r\nlet () =\r\n  print_string Text.s\r\n",
        ),
        ("-dash.ml", "let () = print_string __FILE__"),
        ("Text.ML", "let s = \" °C\""),
        ("données.ml", "let () = ignore Text.s"),
        ("queue.ml", "include Queue"),
    ]);
    assert_eq!(output(&Program::at(folder.path())), "-dash.ml °C");
}

#[test]
fn generates_lexers_and_parsers() {
    let folder = folder(&[
        (
            "lexer.mll",
            "rule token = parse ['0'-'9'] as c { Parser.N (Char.code c - 48) } | eof { Parser.EOF }",
        ),
        (
            "parser.mly",
            "%token <int> N\n%token EOF\n%start sum\n%type <int> sum\n%%\nsum: EOF { 0 } | N sum { $1 + $2 };\n",
        ),
        (
            "main.ml",
            "let () = print_int (Parser.sum Lexer.token (Lexing.from_string \"123\"))",
        ),
    ]);
    assert_eq!(output(&Program::at(folder.path())), "6");
}

#[test]
fn builds_a_dune_project_elsewhere() {
    let folder = folder(&[
        ("dune-project", "(lang dune 2.0)"),
        (
            "bin/dune",
            "(executable (name main) (modes byte) (libraries answer))",
        ),
        ("bin/main.ml", "let () = print_int Answer.it"),
        ("lib/dune", "(library (name answer))"),
        ("lib/answer.ml", "let it = 42"),
    ]);
    assert_eq!(output(&Program::at(folder.path())), "42");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn shows_ocamlcs_message_with_the_users_path() {
    for (text, cause) in [
        ("let x : int = \"\"", "has type string"),
        ("let let", "Syntax error"),
    ] {
        let folder = folder(&[("main.ml", text)]);
        let path = folder.path().join("main.ml");
        let message = error(&path);
        assert!(
            message.starts_with(&format!("File \"{}\", line 1", path.display())),
            "{message}"
        );
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn checks_a_file_against_the_interface_beside_it() {
    let same = folder(&[("a.ml", "let x = 1"), ("a.mli", "val x : string")]);
    assert!(error(&same.path().join("a.ml")).contains("does not match the interface"));
    for names in [["A.ml", "a.mli"], ["a.ml", "A.mli"]] {
        let other_case = folder(&[(names[0], "let x = 1"), (names[1], "val x : string")]);
        assert!(error(other_case.path()).contains("does not match the interface"));
    }
}

#[test]
fn a_module_named_like_one_of_riots_makes_no_circle() {
    let folder = folder(&[
        ("blink.ml", "open Riot let wait () = Timer.sleep_ms 5"),
        ("net.ml", "let bind () = Riot.(Udp.bind ())"),
        ("timer.ml", "let wait = Blink.wait"),
        ("udp.ml", "let bind = Net.bind"),
        (
            "main.ml",
            "let _ = Udp.bind, Riot.Udp.bind let () = Timer.wait (); print_int 5",
        ),
    ]);
    let mut run = Command::new(env!("CARGO_BIN_EXE_ocaml-riot"));
    assert_eq!(tool::run(run.arg("run").arg(folder.path())).unwrap(), "5");
}

#[test]
fn adds_the_remedy_that_ocamlc_cannot_know() {
    let others = [("timer.ml", "let own = 1"), ("my-sensor.ml", "")];
    for (main, remedy) in [
        ("let s = “a”", "no accents, curly quotes"),
        ("l\0e\0t\0", "as UTF-8"),
        ("let a = 1\rlet b = 2\r", "LF or CRLF"),
        (
            "let _ = My_sensor.read",
            "my-sensor.ml with `_`, as in my_sensor.ml",
        ),
        ("let () = Led.toggle 0", "`open Riot`"),
        (
            "open Riot let _ = Timer.own",
            "Timer is Riot.Timer and not ",
        ),
        ("let () = Unix.sleep 1", "a board has no Unix"),
        ("let _ = Thread.self ()", "a board has no Thread"),
        ("let _ = Yojson.Safe.to_string", "`--package NAME`"),
    ] {
        let folder = folder(&[others[0], others[1], ("main.ml", main)]);
        for version in [Version::V4_13, Version::V5_3] {
            let ocaml = Ocaml::at(Toolchain::host(version).unwrap().tool("ocamlc"));
            let message = Program::at(folder.path())
                .executable(&ocaml)
                .unwrap_err()
                .to_string();
            let help = message.split_once("\nhelp: ").unwrap_or_default().1;
            assert!(help.contains(remedy), "{message}");
        }
    }
    let alone = folder(&[others[0], ("main.ml", "let _ = Timer.own")]);
    assert!(error(&alone.path().join("main.ml")).contains("timer.ml was not given"));
    let typo = folder(&[others[0], ("main.ml", "let _ = List.own")]);
    assert!(!error(typo.path()).contains("help"));
}

#[test]
fn names_what_is_wrong_with_a_folder() {
    let circle = folder(&[("a.ml", "let x = B.x"), ("b.ml", "let x = A.x")]);
    assert!(error(circle.path()).contains("in a circle"));
    let twice = folder(&[("a.ml", ""), ("a.mll", "rule a = parse eof { () }")]);
    assert!(error(twice.path()).contains("both define the module A"));
    assert!(error(folder(&[("main.mli", "")]).path()).contains("only interfaces"));
    assert!(error(folder(&[("-a.mll", "")]).path()).contains("for an option"));
    assert!(error(folder(&[]).path()).contains("has no OCaml sources"));
    assert!(error(Path::new("absent.ml")).starts_with("cannot read absent.ml"));
}

#[test]
fn names_a_missing_compiler_with_the_remedy() {
    let folder = folder(&[("main.ml", "")]);
    let result = Program::at(folder.path()).executable(&Ocaml::at("/absent/ocamlc"));
    let message = result.unwrap_err().to_string();
    assert!(
        message.starts_with("/absent/ocamlc was not found\nhelp: install OCaml"),
        "{message}"
    );
}
