//! A program installs an update itself: trial, rollback, refusals and power cuts.

use std::io::Cursor;

use ocaml_riot::compilation::Compilation;
use ocaml_riot::program::Program;
use ocaml_riot::update::firmware::Firmware;
use ocaml_riot_sim::{Options, POWER_CUT};
use ocaml_riot_vm::host::{Plain, Settings};

use crate::desk::{Desk, KEYED};

/// The input on which `node.ml` installs a file.
fn offer(file: &[u8]) -> Vec<u8> {
    [format!("{}\n", file.len()).as_bytes(), file].concat()
}

#[test]
fn an_update_stays_only_if_it_confirms() {
    let desk = Desk::new();
    desk.node("one", "()");
    desk.node(
        "two",
        "print_endline (string_of_float (sqrt (float (Sys.opaque_identity 9))))",
    );
    let [bad, idle, spinning, ending, starving, good] = [1, 2, 3, 4, 5, 6]
        .map(|n| offer(&desk.pack("two", &format!("--key own.pem --sequence {n}"))));

    let log = desk.run(KEYED, &[&bad, b"reboot\ncrash\n", &bad, b"reboot\nexit\n"]);
    let (before, after) = log.split_once("last crash: ").unwrap();
    assert_eq!(
        before,
        "one, confirmed, power on\ninstalled\ntwo, trial, reboot\none, rolled back, crash\n"
    );
    assert!(
        after.starts_with("Failure(\"broken\")\nRaised at Stdlib.failwith"),
        "{after}"
    );
    assert!(
        after.contains("Called from Main.obey in file \"main.ml\""),
        "{after}"
    );
    let end = "its sequence number has been used\none, rolled back, reboot\nexit 7\n";
    assert!(after.ends_with(end), "{after}");

    for (update, failure, reason) in [
        (&idle, "sleep", "trial expired"),
        (&ending, "exit", "trial expired"),
        (&starving, "starve", "watchdog"),
    ] {
        assert_eq!(
            desk.run(KEYED, &[update, format!("reboot\n{failure}\n").as_bytes()]),
            format!(
                "one, rolled back, power on\ninstalled\ntwo, trial, reboot\none, rolled back, {reason}\nexit 0\n"
            )
        );
    }
    assert_eq!(
        desk.run(
            KEYED,
            &[&spinning, &good, b"reboot\nconfirm\nsleep\nown\ncrash\n"]
        ),
        "one, rolled back, power on\nolder than one installed before\ninstalled\ntwo, trial, reboot\n3.\nexit 2\n"
    );
    let spinning = offer(&desk.pack("one", "--key own.pem --sequence 7 --trial 100ms"));
    assert_eq!(
        desk.run(KEYED, &[&spinning, b"reboot\nspin\n"]),
        "two, confirmed, power on\ninstalled\none, trial, reboot\ntwo, rolled back, trial expired\nexit 0\n"
    );
}

#[test]
fn a_watchdog_does_not_outlast_its_program() {
    let desk = Desk::new();
    desk.node("one", "ignore (Riot.Watchdog.start ~timeout_ms:5000)");
    desk.node(
        "two",
        "Riot.(ignore (Watchdog.start ~timeout_ms:9000); Timer.sleep_s 8; print_endline \"alive\")",
    );
    let update = offer(&desk.pack("two", "--key own.pem --sequence 1"));
    let start = "confirmed, power on\ninstalled\ntwo, trial, reboot\n";
    assert_eq!(
        desk.run(
            KEYED,
            &[&update, b"own\nreboot\nconfirm\nsleep\nown\nsleep\n"]
        ),
        format!("one, {start}alive\ntwo, confirmed, watchdog\nexit 0\n")
    );
}

#[test]
fn an_update_on_trial_cannot_switch_the_board_off() {
    let desk = Desk::new();
    desk.node("one", "()");
    desk.node("two", "Riot.Power.off ()");
    let update = offer(&desk.pack("two", "--key own.pem --sequence 1"));
    let log = desk.run(KEYED, &[&update, b"reboot\nown\n"]);
    let end = "two, trial, reboot\none, rolled back, trial expired\nexit 0\n";
    assert!(log.ends_with(end), "{log}");
}

#[test]
fn a_refused_update_leaves_the_program_running() {
    let desk = Desk::new();
    desk.node("one", "()");
    desk.node("two", "print_int (Riot.Adc.(read (open_ 0)))");
    desk.node("big", &format!("print_string {:?}", "x".repeat(70_000)));
    let good = desk.pack("one", "--key own.pem --sequence 5");
    let changed = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    let cases = [
        (good[..good.len() - 1].to_vec(), "truncated"),
        (changed(7), "not an update of this format"),
        (changed(41), "altered since it was signed"),
        (changed(2000), "altered since it was signed"),
        (
            desk.pack("one", "--key other.pem --sequence 5"),
            "signed with another key",
        ),
        (
            desk.pack("one", "--key own.pem --sequence 5 --application x"),
            "for another application",
        ),
        (
            desk.pack("one", "--key own.pem --sequence 4"),
            "its sequence number has been used",
        ),
        (
            desk.pack("one", "--key own.pem --sequence 3"),
            "older than one installed before",
        ),
        (
            desk.pack("big", "--key own.pem --sequence 5"),
            "too large for the slot",
        ),
        (
            desk.pack("two", "--key own.pem --sequence 5"),
            "the firmware lacks riot_adc_open",
        ),
    ];
    let input: Vec<_> = cases.iter().flat_map(|(file, _)| offer(file)).collect();
    let refusals: String = cases.iter().map(|(_, text)| format!("{text}\n")).collect();
    let options = format!("{KEYED} --update-sequence 4 --update-families led");
    assert_eq!(
        desk.run(&options, &[&input, b"reboot\n"]),
        format!("one, confirmed, power on\n{refusals}one, confirmed, reboot\nexit 0\n")
    );
    assert_eq!(
        desk.run("", &[&offer(&good)]),
        "one, confirmed, power on\nthe firmware has no key\nexit 0\n"
    );
    assert_eq!(
        desk.run(&format!("{KEYED} --cut-power 9"), &[&offer(&good)]),
        "one, confirmed, power on\nexit 3\n"
    );
}

/// The simulator's own `run`, so that the programs are compiled once for all cuts.
#[test]
fn power_may_fail_at_any_operation() {
    let desk = Desk::new();
    let installer = "open Riot let () = print_string \"old \"; if read_line () = \"go\" then begin
        let update = Update.start () in
        (try while true do ignore (Update.write update (String.make 1 (input_char stdin))) done
         with End_of_file -> ());
        if Update.finish update = Ok () then Board.reboot () end";
    desk.write("old/node/main.ml", installer);
    desk.write(
        "good/node/main.ml",
        "let () = Riot.Update.confirm (); print_string \"new \"",
    );
    desk.write("bad/node/main.ml", "let () = print_string \"bad \"; exit 1");
    let compilation = Compilation {
        program: Program::at(desk.path("old/node")),
        ..Compilation::default()
    };
    let compiled = compilation.compile().unwrap();
    let firmware = Firmware {
        update_key: Some(desk.path("public.pem")),
        ..Firmware::default()
    };
    let (image, memory) = (compiled.image(), 8192);
    let run = |input: Vec<u8>, cut| {
        let slots = firmware
            .slots(&compiled, &compilation.program, memory)
            .unwrap();
        let mut output = Vec::new();
        let options = Options {
            slots: slots.kept_in(&desk.path("flash")).unwrap().cut_at(cut),
            input: Box::new(Cursor::new(input)),
            output: Box::new(&mut output),
            error: Box::new(std::io::sink()),
            ..Options::default()
        };
        let settings = Settings {
            memory,
            stress: false,
        };
        // SAFETY: the programs above are well typed.
        let status = unsafe { ocaml_riot_sim::run(&image, &settings, options, &mut Plain) };
        (status.unwrap(), String::from_utf8(output).unwrap())
    };
    for (name, whole, outcomes) in [("good", "old new ", 2), ("bad", "old bad old ", 1)] {
        let file = desk.pack(name, "--key own.pem --sequence 1 --backtrace none");
        let mut seen = std::collections::BTreeSet::new();
        for cut in 1.. {
            desk.write("flash", "");
            let (status, output) = run([b"go\n", &file[..]].concat(), Some(cut));
            if status != POWER_CUT {
                assert!(output == whole && cut as usize > file.len() / 4, "{output}");
                break;
            }
            let (status, output) = run(b"stay\n".into(), None);
            assert_eq!(status, 0, "cut {cut}");
            seen.insert(output.replace("bad ", ""));
        }
        assert!(
            seen.iter().rev().eq(["old ", "new "].iter().take(outcomes)),
            "{seen:?}"
        );
    }
}
