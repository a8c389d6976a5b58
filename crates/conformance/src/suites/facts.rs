//! That the checks of the compiler's assumptions catch what is false. Each test has a primitive
//! whose row lies, in a program whose output does not show it.

use std::fs;
use std::panic;

use anyhow::{Context, Result, ensure};
use ocaml_riot_compiler::{Compiled, Options, Verified};
use ocaml_riot_vm::host::{self, Runner, Settings, Trusted};
use ocaml_riot_vm::{Entry, prims};
use testkit::toolchains::Version;

use super::sweep::Recorder;
use super::{Length, Suite};
use crate::program::Program;

pub mod liars {
    use ocaml_riot_vm::{Result, Runtime, System, Value, primitives};

    fn pair(runtime: &mut Runtime, (): ()) -> Result<Value> {
        runtime.block(0, [Value::UNIT; 2])
    }

    fn same(_: &mut Runtime, value: Value) -> Value {
        value
    }

    fn increment(runtime: &mut Runtime, counter: Value) {
        let count = runtime.field(counter, 0).as_int();
        // SAFETY: the tests pass a ref that is made at run time.
        unsafe { runtime.write_field(counter, 0, Value::int(count + 1)) };
    }

    fn store_without_barrier(runtime: &mut Runtime, block: Value, value: Value) {
        // SAFETY: as above, and the run is stopped before the collector misses this.
        unsafe { runtime.pointer::<Value>(block.bits()).write(value) };
    }

    primitives! {
        for System;
        pair(Unit) -> String, World = "pair";
        same(Inspect) -> Any, World = "same";
        increment(Inspect) -> Unit, World = "increment";
        store_without_barrier(Escape, Escape) -> Unit, World = "store_without_barrier";
    }
}

/// The name of a test, a program whose third line has the false fact, and what is said of it.
const FALSE_FACTS: [(&str, &str, &str); 3] = [
    (
        "wrong_result",
        "external pair : unit -> Obj.t = \"pair\"\nlet f () =\n  print_int (Hashtbl.hash (pair ()) land 0)\nlet () = f ()",
        "a value is a block of tag 0, but was found to be one of these only: a string",
    ),
    (
        "unseen_escape",
        "external same : int ref -> int ref = \"same\"\nlet f r =\n  print_int (!(same r) land 0)\nlet () = for i = 1 to 2 do f (ref i) done",
        "but was found to be one of these only: an int, a block that has escaped",
    ),
    (
        "unseen_write",
        "external increment : int ref -> unit = \"increment\"\nlet f r =\n  increment r\nlet () = for i = 1 to 2 do f (ref i) done",
        "a primitive changes a block of tag 0 that was found never to change",
    ),
];

fn compile(source: &str) -> Result<(Compiled, Vec<Entry<Recorder<'static>>>)> {
    let options = Options {
        externals: liars::TABLE.into(),
        keeps_facts: true,
        ..Options::default()
    };
    let executable = fs::read(Program::single(Version::V4_13, "main", source).bytecode()?)?;
    let entries = prims::entries().chain(liars::entries()).collect();
    Ok((
        ocaml_riot_compiler::compile(&executable, &options)?,
        entries,
    ))
}

fn trusted<'a, B>(image: &'a Verified, entries: &'a [Entry<B>]) -> Trusted<'a, B> {
    // SAFETY: each lie is one that the optimiser has no use for in its program.
    unsafe { Trusted::new(image, entries) }
}

const SETTINGS: Settings = Settings {
    memory: 1 << 16,
    stress: false,
};

fn is_named(source: &str, finding: &str) -> Result<()> {
    let (compiled, entries) = compile(source)?;
    let (status, _) = host::run(
        &trusted(&compiled.image(), &entries),
        Recorder::new(b""),
        &SETTINGS,
    )?;
    ensure!(status == 0, "the program fails without the check");
    let mut check = compiled.facts()[0].check(u64::MAX)?;
    check.run(
        &trusted(&check.image(), &entries),
        Recorder::new(b""),
        &SETTINGS,
    )?;
    let false_fact = check.verdict().err().context("no fact was false")?;
    ensure!(
        false_fact.place == "Main.f (main.ml:3)" && false_fact.finding.contains(finding),
        "{false_fact}"
    );
    Ok(())
}

fn missing_barrier_shows_under_stress() -> Result<()> {
    let (compiled, entries) = compile(
        r#"external store : Obj.t ref -> Obj.t -> unit = "store_without_barrier"
           let () = for i = 1 to 100 do
             let old = ref (Obj.repr 0) in store old (Obj.repr (ref i)); store old (Obj.repr (ref i))
           done"#,
    )?;
    let (image, stress) = (compiled.image(), true);
    let settings = Settings { stress, ..SETTINGS };
    let run = panic::catch_unwind(|| {
        host::run(&trusted(&image, &entries), Recorder::new(b""), &settings)
    });
    let payload = run.err().context("the run passed")?;
    let message = payload.downcast_ref::<String>().context("no message")?;
    ensure!(message.contains("is not remembered"), "{message}");
    Ok(())
}

pub(super) fn add(suite: &mut Suite) {
    for (name, source, finding) in FALSE_FACTS {
        let test = move || is_named(source, finding);
        suite.add(format!("facts/{name}"), Length::Quick, test);
    }
    let name = "facts/missing_barrier".into();
    suite.add(name, Length::Quick, missing_barrier_shows_under_stress);
}
