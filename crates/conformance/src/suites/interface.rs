//! What the command does with other runtimes' data, with generated sources and with bad input.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ocaml_riot::ocaml::Ocaml;
use testkit::files;
use testkit::toolchains::{Toolchain, Version};

use super::{Length, Suite, WITH_RUNTIME};
use crate::outcome::Outcome;
use crate::program::{Program, host_tool, stock_run};
use crate::simulator::{Simulator, ocaml_riot};

fn fixture(name: &str) -> PathBuf {
    testkit::root().join("tests/programs").join(name)
}

fn marshal_both_ways(version: Version) -> Result<()> {
    let executable = Program::read(version, &fixture("marshal_peer.ml"))?.bytecode()?;
    let ours = |input: &[u8]| Simulator::with_memory(4 << 20).run_executable(&executable, input);
    let reading = |written: Outcome| [b"read\n", &written.stdout[..]].concat();
    let expected = Outcome::recorded(
        "equal true, shared true\nequal true, shared false\nring 2 true\nexit 0",
        "",
    )?;
    let from_ours = reading(ours(b"write\n")?);
    for toolchain in [Toolchain::i386(version)?, Toolchain::host(version)?] {
        let stock = |input: &[u8]| stock_run(&toolchain, &executable, input, 10);
        stock(&from_ours)?
            .check(&expected)
            .context("the stock runtime reads ours")?;
        ours(&reading(stock(b"write\n")?))?
            .check(&expected)
            .context("ours reads the stock runtime's")?;
    }
    Ok(())
}

fn file_operations(version: Version) -> Result<()> {
    let program = Program::read(version, &fixture("files.ml"))?;
    Simulator::with_memory(8 << 10).check(&program, &program.reference(5)?)
}

fn lexer_and_parser(version: Version) -> Result<()> {
    let (folder, ocamlc) = (fixture("calculator"), host_tool(version, "ocamlc")?);
    let deep = format!("{}7{};", "(-".repeat(300), ")".repeat(300));
    let input = format!(
        "x = 2m30s; (* a (* nested *) comment *) x * (3 - -4) / 2;\n1 + + 2; 8 / 0; {deep} x - 1 - 1;\n"
    );
    let executable = tempfile::NamedTempFile::new()?;
    fs::write(
        &executable,
        Ocaml::at(&ocamlc).compile(&files(&folder)?, &[])?.bytes,
    )?;
    let expected = stock_run(
        &Toolchain::i386(version)?,
        executable.path(),
        input.as_bytes(),
        10,
    )?;
    ensure!(
        expected.output().starts_with("x set\n525 at "),
        "the stock runtime says {}",
        expected.output()
    );
    let mut command = ocaml_riot()?;
    Outcome::of(
        command
            .env("OCAMLC", ocamlc)
            .args(["run", "--memory=64K"])
            .arg(folder),
        input.as_bytes(),
    )?
    .check(&expected)
}

/// The source that `ocaml-riot build` writes for `program`, in a folder and an environment of its own.
fn build(program: &Path, environment: &[(&str, &OsStr)]) -> Result<(Outcome, Option<Vec<u8>>)> {
    let folder = tempfile::tempdir()?;
    let mut command = ocaml_riot()?;
    command
        .current_dir(&folder)
        .env("OCAMLC", host_tool(Version::V5_3, "ocamlc")?)
        .envs(environment.iter().copied());
    let outcome = Outcome::of(
        command
            .arg("build")
            .arg(program)
            .args(["--memory=8K", "-o", "image.rs"]),
        b"",
    )?;
    Ok((outcome, fs::read(folder.path().join("image.rs")).ok()))
}

/// The image depends neither on the run nor on the host's environment, folder or clock.
fn reproducible(source: &Path) -> Result<()> {
    let (outcome, first) = build(source, &[])?;
    ensure!(first.is_some(), "no image: {}", outcome.errors());
    let elsewhere = tempfile::tempdir()?;
    let copy = elsewhere
        .path()
        .join(source.file_name().context("no file name")?);
    fs::copy(source, &copy)?;
    let environment = [
        ("OCAMLRUNPARAM", "R".as_ref()),
        ("TMPDIR", elsewhere.path().as_os_str()),
    ];
    ensure!(
        build(&copy, &environment)?.1 == first,
        "a second build differs"
    );
    Ok(())
}

/// What a build is given, and words that its error must hold.
struct Refusal {
    name: &'static str,
    file: &'static str,
    content: fn() -> Result<Vec<u8>>,
    words: &'static [&'static str],
}

fn hello() -> Result<Vec<u8>> {
    Ok(fs::read(
        Program::single(Version::V5_3, "hello", "let () = print_endline \"hello\"").bytecode()?,
    )?)
}

fn with_magic(magic: &[u8; 12]) -> Result<Vec<u8>> {
    let bytes = hello()?;
    Ok([&bytes[..bytes.len() - magic.len()], magic].concat())
}

const REFUSALS: [Refusal; 13] = [
    Refusal {
        name: "type_error",
        file: "main.ml",
        content: || Ok(b"let () =\n  print_int \"one\"".into()),
        words: &["main.ml", "line 2", "has type", "string"],
    },
    Refusal {
        name: "empty_file",
        file: "main.bc",
        content: || Ok(Vec::new()),
        words: &["main.bc", "empty", "help:"],
    },
    Refusal {
        name: "foreign_file",
        file: "main.bc",
        content: || Ok(fs::read("/bin/sh")?),
        words: &["main.bc", "bytecode", "help:"],
    },
    Refusal {
        name: "end_cut_off",
        file: "main.bc",
        content: || Ok(hello()?[..9000].into()),
        words: &["main.bc", "help:"],
    },
    Refusal {
        name: "start_cut_off",
        file: "main.bc",
        content: || Ok(hello()?[9000..].into()),
        words: &["main.bc", "help:"],
    },
    Refusal {
        name: "too_old",
        file: "main.bc",
        content: || with_magic(b"Caml1999X028"),
        words: &["4.12", "5.4", "help:"],
    },
    Refusal {
        name: "too_new",
        file: "main.bc",
        content: || with_magic(b"Caml1999X099"),
        words: &["4.12", "5.4", "help:"],
    },
    Refusal {
        name: "unknown_external",
        file: "main.ml",
        content: || {
            Ok(b"external poke : int -> unit = \"no_such_poke\"\nlet rec prod n = poke n; prod n\nlet () = prod (read_int ())".into())
        },
        words: &["no_such_poke", "Main.prod", "help:"],
    },
    Refusal {
        name: "wide_int_literal",
        file: "main.ml",
        content: || Ok(b"let () = print_int (read_int () land 0xffff_ffff)".into()),
        words: &["4294967295", "31", "Main (main.ml:1)", "help:"],
    },
    Refusal {
        name: "named_wide_int",
        file: "main.ml",
        content: || {
            Ok(b"let n = read_int ()\n(* 0xFFFF_FFFF *)\nlet mask = 0xFFFF_FFFF\nlet () = print_int (n land mask)".into())
        },
        words: &["4294967295", "main.ml:3"],
    },
    Refusal {
        name: "sum_with_max_int_plus_one",
        file: "main.ml",
        content: || Ok(b"let () = print_int (read_int () + 0x4000_0000)".into()),
        words: &["1073741824", "main.ml:1"],
    },
    Refusal {
        name: "wide_int_in_a_table",
        file: "main.ml",
        content: || {
            Ok(b"let table = [ 1; 5_000_000_000 ]\nlet () = print_int (List.nth table (read_int ()))".into())
        },
        words: &["5000000000", "31", "help:"],
    },
    Refusal {
        name: "wide_nativeint_literal",
        file: "main.ml",
        content: || {
            Ok(b"let () = print_string (Nativeint.to_string (Nativeint.add 0x1_0000_0000n (Nativeint.of_int (read_int ()))))".into())
        },
        words: &["4294967296", "help:"],
    },
];

fn check_refusal((outcome, image): (Outcome, Option<Vec<u8>>), words: &[&str]) -> Result<()> {
    let message = outcome.errors();
    ensure!(
        outcome.status > 0 && image.is_none(),
        "not refused (status {}): {message}",
        outcome.status
    );
    ensure!(!message.contains("panicked"), "{message}");
    words.iter().try_for_each(|word| {
        ensure!(message.contains(word), "`{word}` is not in: {message}");
        Ok(())
    })
}

fn build_file(
    file: &str,
    content: &[u8],
    environment: &[(&str, &OsStr)],
) -> Result<(Outcome, Option<Vec<u8>>)> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(file), content)?;
    build(&folder.path().join(file), environment)
}

/// Programs that must build, though their top level never ends or their dead code is unusable.
const BUILDABLE: [(&str, &str); 11] = [
    // These three break their typing in code that runs at build time.
    (
        "applying_no_closure",
        "let rec pick n = if n = 0 then Obj.magic (n, n + 1) else pick (n - 1) let () = pick 3 ()",
    ),
    (
        "blitting_no_array",
        "let rec pick n = if n = 0 then Obj.magic 7 else pick (n - 1) let () = Bytes.unsafe_blit (pick 3) (-5) (pick 2) max_int 9",
    ),
    (
        "filling_no_array",
        "let rec pick n = if n = 0 then Obj.magic (-1) else pick (n - 1) let () = Bytes.unsafe_fill (pick 3) max_int 9 'x'",
    ),
    (
        "unread_wide_field",
        "type t = { small : int; wide : int } let all = [ { small = 1; wide = 0xffff_ffff } ] let () = print_int (List.nth all (read_int ())).small",
    ),
    (
        "wide_literal_that_is_only_passed_on",
        "let rec first n a b = if n = 0 then a else first (n - 1) a b let () = print_int (first (read_int ()) 1 0x1_0000_0000n)",
    ),
    ("endless_loop", "let () = while true do () done"),
    (
        "endless_calls",
        "let rec spin n = spin (n + 1) let () = spin 0",
    ),
    (
        "endless_recursion",
        "let rec dive n = 1 + dive (n + 1) let () = print_int (dive 0)",
    ),
    (
        "endless_allocation",
        "let rec grow l = grow (0 :: l) let () = grow []",
    ),
    (
        "unreachable_external",
        "external poke : int -> unit = \"no_such_poke\" let unused n = poke n let () = print_int 1",
    ),
    (
        "unreachable_wide_literal",
        "let unused n = n land 0xffff_ffff let () = print_int 1",
    ),
];

pub fn add(suite: &mut Suite) {
    let mut add = |name: String, test: Box<dyn FnOnce() -> Result<()> + Send>| {
        suite.add(name, Length::Quick, test)
    };
    for version in WITH_RUNTIME {
        add(
            format!("files/{version}"),
            Box::new(move || file_operations(version)),
        );
        add(
            format!("marshal/{version}"),
            Box::new(move || marshal_both_ways(version)),
        );
        add(
            format!("lex-yacc/{version}"),
            Box::new(move || lexer_and_parser(version)),
        );
    }
    for source in [
        "tests/cases/startup_hashtbl_buffer_lazy.ml",
        "tests/cases/object_dispatch_and_copies.ml",
        "bench/log_lines.ml",
    ] {
        add(
            format!("reproducible/{source}"),
            Box::new(move || reproducible(&testkit::root().join(source))),
        );
    }
    for Refusal {
        name,
        file,
        content,
        words,
    } in REFUSALS
    {
        add(
            format!("refused/{name}"),
            Box::new(move || check_refusal(build_file(file, &content()?, &[])?, words)),
        );
    }
    let no_compiler = || build_file("main.ml", b"", &[("OCAMLC", "/nowhere/ocamlc".as_ref())]);
    add(
        "refused/missing_compiler".into(),
        Box::new(move || check_refusal(no_compiler()?, &["/nowhere/ocamlc", "help:"])),
    );
    for (name, source) in BUILDABLE {
        let test = move || {
            let (outcome, image) = build_file("main.ml", source.as_bytes(), &[])?;
            ensure!(
                outcome.status == 0 && image.is_some(),
                "status {}: {}",
                outcome.status,
                outcome.errors()
            );
            Ok(())
        };
        add(format!("builds/{name}"), Box::new(test));
    }
}
