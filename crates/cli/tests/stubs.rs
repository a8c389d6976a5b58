//! Hand-written stubs: the names that they may have, their arity, and what they can ask of the collector.
//!
//! `tests/stubs/NAME.expected` is all that the application `NAME` prints, and its exit status.

mod common;

use std::fs;

use common::{Home, ocaml_riot, transcript, with_ocaml5};
use testkit::toolchains::{self, Version};
use testkit::{debian, root};

/// Under the plain collector and the pacer, each also with a collection at every allocation.
fn under_every_collector(name: &str) {
    let expected = fs::read_to_string(root().join(format!("tests/stubs/{name}.expected"))).unwrap();
    for options in [
        "--memory 8K",
        "--memory 8K --gc-stress",
        "--memory 64K --check-facts",
        "--memory 64K --gc-stress",
    ] {
        let run = ocaml_riot(&format!("run tests/stubs/{name} {options}"));
        assert_eq!(transcript(run), expected, "with {options}");
    }
}

#[test]
fn bigarrays_stay_where_c_has_seen_them() {
    under_every_collector("bigarrays");
}

#[test]
fn custom_blocks_are_finalised_once_and_compared_by_c() {
    under_every_collector("custom_blocks");
}

#[test]
fn global_roots_follow_their_blocks() {
    under_every_collector("global_roots");
}

/// What a command prints for an application of this OCaml and this C.
fn outcome(command: &str, ocaml: &str, c: &str) -> String {
    let c = format!("#include <caml/mlvalues.h>\n{c}");
    let home = Home::with(&[("main.ml", ocaml), ("stubs.c", &c)]);
    transcript(home.command(command))
}

#[track_caller]
fn assert_refused(transcript: String, words: &[&str]) {
    let says_all = words.iter().all(|word| transcript.contains(word));
    assert!(says_all && transcript.ends_with("exit 1\n"), "{transcript}");
}

#[test]
fn only_a_finaliser_ends_short_pauses() {
    let ocaml = "external keep : bool -> int list -> unit = \"keep\"
        let churn finalised =
          let lists = Array.make 100 [] in
          for i = 0 to 9999 do
            lists.(i mod 100) <- List.init 10 (( + ) i);
            keep finalised lists.(i mod 100)
          done;
          Printf.printf \"%b \" (Riot.Memory.long_pauses () > 0)
        let () = churn false; churn true";
    let c = "#include <caml/custom.h>
        static void nothing(value block) {}
        static const struct custom_operations kinds[] = { { \"plain\" }, { \"finalised\", nothing } };
        value keep(value finalised, value list) {
            static value root;
            root = list;
            caml_register_global_root(&root);
            caml_alloc_custom(&kinds[Bool_val(finalised)], 4, 0, 1);
            return Val_unit;
        }";
    assert_eq!(outcome("run --memory 64K", ocaml, c), "false true exit 0\n");
}

#[test]
fn only_the_names_of_the_vm_are_reserved() {
    for name in ["caml_read_sensor", "caml_atomic_level", "unix_level"] {
        let ocaml = format!(
            "external read_sensor : int -> float = {name:?} let () = print_float (read_sensor 3)"
        );
        let c = format!("value {name}(value n) {{ return caml_copy_double(Int_val(n) / 2.0); }}");
        let transcript = outcome("run --disable analysis", &ocaml, &c);
        assert_eq!(transcript, "1.5exit 0\n");
    }
    let ocaml = "external now : unit -> float = \"caml_sys_time\" let () = print_float (now ())";
    let c = "value caml_sys_time(value unit) { return caml_copy_double(1); }";
    let words = ["caml_sys_time", "stubs.c:2", "never be called"];
    assert_refused(outcome("run", ocaml, c), &words);
}

#[test]
fn a_stub_of_another_arity_stops_the_build() {
    let two = "external add : int -> int -> int = \"add\" let () = print_int (add 1 2)";
    let six = "external add : int -> int -> int -> int -> int -> int -> int = \"add\" \"add_native\" \
               let () = print_int (add 1 2 3 4 5 6)";
    for (ocaml, parameters, words) in [
        (
            two,
            "value a",
            "has arity 2, but its stub at ./stubs.c:2 has arity 1",
        ),
        (two, "value a, value b, value c", "has arity 3"),
        (
            six,
            "value a, value b, value c, value d, value e, value f",
            "come as an array",
        ),
    ] {
        let c = format!("value add({parameters}) {{ return a; }}");
        assert_refused(outcome("build -o image.rs", ocaml, &c), &[words]);
    }
    let hidden = "#define STUB(name) value name(value a) { return a; }\nSTUB(add)";
    assert_refused(outcome("run", two, hidden), &["\"add\"", "has arity 1"]);
    let chosen =
        "#if 0\nvalue add(value a) {}\n#else\nvalue add(value a, value b) { return b; }\n#endif";
    assert_eq!(outcome("run", two, chosen), "2exit 0\n");
}

#[test]
fn an_application_may_define_what_unix_lacks() {
    let ocaml = "let () = print_int (Unix.getpid ())";
    let c = "value unix_getpid(value unit) { return Val_int(7); } \
             value caml_unix_getpid(value unit) { return Val_int(7); }";
    assert_eq!(outcome("run --package unix", ocaml, c), "7exit 0\n");
    let time = "let () = print_int (Obj.magic (Unix.gmtime 0.))";
    let own = c.replace("getpid", "gmtime");
    assert_eq!(outcome("run --package unix", time, &own), "7exit 0\n");
    let words = ["getpid", "library unix", "operating system"];
    assert_refused(outcome("run --package unix", ocaml, ""), &words);
}

#[test]
fn an_error_names_the_library_that_needs_an_operating_system() {
    let libraries = toolchains::c_libraries(Version::V5_3, &debian::host_architecture().unwrap());
    let (libraries, home) = (libraries.unwrap(), Home::with(&[]));
    let source = "let _ = Bitstring.bitstring_of_file_descr Unix.stdin";
    fs::write(home.path("main.ml"), source).unwrap();
    // As a RIOT build does, it leaves unknown externals to the linker.
    let mut build = with_ocaml5(home.command("riot needs --foreign --package bitstring"));
    build.env("OCAMLPATH", libraries);
    let words = [
        "library unix",
        "the library bitstring brings it in: Main → ",
    ];
    assert_refused(transcript(build), &words);
}
