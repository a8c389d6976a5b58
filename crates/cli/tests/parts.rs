//! A firmware leaves out the parts of the VM that its program cannot reach, and has those that it can.

use std::fs;
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::time::Duration;

use ocaml_riot::compilation::Compilation;
use ocaml_riot::elf::Elf;
use ocaml_riot::program::Program;
use ocaml_riot_compiler::Options;
use testkit::firmware::{Cpu, Linker};
use testkit::qemu;

static LINKER: LazyLock<Linker> = LazyLock::new(|| Linker::new(Cpu::CortexM4).unwrap());

/// Checks that the firmware of `source` does what the simulator's whole VM does, and gives its size.
fn flash_bytes(source: &str, memory: u32) -> u64 {
    let folder = tempfile::tempdir().unwrap();
    let [file, elf] = ["main.ml", "main.elf"].map(|name| folder.path().join(name));
    fs::write(&file, source).unwrap();
    let compilation = Compilation {
        program: Program::at(file.clone()),
        ..Compilation::default()
    };
    let (compiled, _) = compilation.compile_with(Options::default()).unwrap();
    LINKER.build(&compiled, memory, &elf).unwrap();
    let run = |command: &mut Command| {
        let Output {
            status,
            stdout,
            stderr,
        } = qemu::run(command, b"1\n", Duration::from_secs(60)).unwrap();
        (
            status.code(),
            String::from_utf8([stdout, stderr].concat()).unwrap(),
        )
    };
    let mut simulator = Command::new(env!("CARGO_BIN_EXE_ocaml-riot"));
    let expected = run(simulator.args(["run", "--backtrace=none"]).arg(&file));
    assert!(!expected.1.is_empty(), "{source}");
    assert_eq!(
        run(&mut qemu::command(Cpu::CortexM4, &elf)),
        expected,
        "{source}"
    );
    Elf::read(&elf).unwrap().flash_bytes
}

#[test]
fn values_made_at_build_time_keep_their_cases_in_compare_and_hash() {
    let [plain, numbers, bigarrays] = [
        "fun n -> Some [ n ]",
        "fun n -> (float n, Int64.of_int n)",
        "fun n -> Bigarray.(Array1.of_array int8_signed c_layout [| n |])",
    ]
    .map(|make| {
        let source = format!(
            "let values = Array.map ({make}) [| 3; 2; 1; 2 |]
            let i = read_int ()
            let show j = print_int (compare values.(i) values.(j)); print_int (Hashtbl.hash values.(j))
            let () = for j = 0 to 3 do show j done"
        );
        flash_bytes(&source, 2048)
    });
    assert!(
        plain + 300 < numbers && numbers + 600 < bigarrays,
        "{plain} {numbers} {bigarrays}"
    );
}

#[test]
fn each_part_is_there_when_it_is_reached() {
    let names: Vec<_> = (0..20).map(|index| format!("s{index}")).collect();
    let lets = names
        .iter()
        .map(|name| format!("let {name} = string_of_int (Sys.opaque_identity n) in "));
    let large_frame = format!(
        "let n = read_int () let () = {} Gc.full_major (); List.iter print_string [{}]",
        lets.collect::<String>(),
        names.join("; ")
    );
    for source in [
        &large_frame,
        "let fs = [| (fun a b -> a + b); (fun a -> print_int a; fun b -> a * b) |]
        let () = let n = read_int () in print_int (Sys.opaque_identity (fs.(n - 1) 2) (fs.(n) 3 4))",
        "external format : string -> int -> string = \"caml_format_int\"
        let () = let n = read_int () in print_string (format \"%+05d\" n)",
        "let () = let n = read_int () in Printf.printf \"%04x %X %u %i %o\" (n - 1) (n * 255) (-n) (-n) (n * 8)",
        "let () = print_string \"open\"; close_out stdout; print_string \"closed\"",
        "let weak = Weak.create 1
        let () = Weak.set weak 0 (Some (ref (read_int ()))); Gc.full_major (); print_string (string_of_bool (Weak.check weak 0))",
    ] {
        flash_bytes(source, 2048);
    }
}

#[test]
fn a_tiny_arena_has_a_smaller_collector() {
    let source = "module M = Map.Make (Int)
        let queue = Queue.create ()
        let rec churn map n =
          Queue.push (string_of_int n) queue;
          let map = if Queue.length queue > 9 then M.add (n mod 17) (Queue.pop queue) map else map in
          if n = 0 then map else churn map (n - 1)
        let () = M.iter (fun _ -> print_string) (churn M.empty (2000 * read_int ()))";
    assert!(flash_bytes(source, 4096) + 600 < flash_bytes(source, 4100));
}
