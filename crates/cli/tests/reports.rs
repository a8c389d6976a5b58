//! `ocaml-riot size` and `ocaml-riot dump`, and what `build` does with its output.

use std::fs;
use std::process::Command;

use ocaml_riot::tool;

const SOURCE: &str = "\
let counters = Array.make 5 0
let rec depth n = if n = 0 then 0 else 1 + depth (n / 2)
let rec walk n = if n = 0 then 0 else depth n + walk (n - 1) + depth (n + 1)
let double n = n * 2
let unused n = n + 1
let () = let n = read_int () in counters.(n) <- double (walk n); print_int counters.(1)
";

fn command(arguments: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.ml"), SOURCE).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocaml-riot"));
    command.args(arguments.split(' ')).arg(folder.path());
    tool::run(&mut command).map_err(|error| error.to_string())
}

/// Flash, RAM and name of each row of a table.
fn rows(table: &str) -> Vec<(u32, u32, &str)> {
    let number = |cell: &str| cell.trim().parse().unwrap();
    let rows = table.lines().skip(1);
    rows.map(|row| (number(&row[..8]), number(&row[8..17]), row[17..].trim()))
        .collect()
}

#[test]
fn size_accounts_for_every_byte_by_module_and_function() {
    let report = command("size --top 1000").unwrap();
    let tables: Vec<_> = report.split("\n\n").take(2).map(rows).collect();
    for table in &tables {
        let (total, parts) = table.split_last().unwrap();
        let sum = parts
            .iter()
            .fold((0, 0), |sum, row| (sum.0 + row.0, sum.1 + row.1));
        assert_eq!((sum.0, sum.1, "total"), *total);
    }
    assert_eq!(tables[0].last(), tables[1].last());
    let row = |table: usize, name| tables[table].iter().find(|row| row.2 == name);
    assert!(
        row(0, "Main").unwrap().1 >= 24,
        "the array is in RAM: {report}"
    );
    assert!(
        row(1, "Main.double").is_some() && row(1, "Main.unused").is_none(),
        "{report}"
    );
    assert!(report.contains("caml_int_of_string"), "{report}");
}

#[test]
fn why_follows_callers_inlining_and_primitives() {
    let depth = command("size --disable inline --why depth").unwrap();
    assert!(depth.starts_with("Main.depth ("), "{depth}");
    assert_eq!(depth.lines().nth(1), Some("  kept by Main.walk"));
    assert!(
        command("size --why Main.double")
            .unwrap()
            .starts_with("Main.double is inlined in ")
    );
    assert!(
        command("size --why caml_int_of_string")
            .unwrap()
            .contains(" is called by ")
    );
    assert!(
        command("size --why unused")
            .unwrap_err()
            .contains("nothing called unused")
    );
}

#[test]
fn dump_shows_code_under_its_source_line() {
    let dump = command("dump --function double").unwrap();
    let lines: Vec<_> = dump.trim_end().lines().collect();
    assert_eq!(lines[1], "  main.ml:4: let double n = n * 2");
    assert!((3..6).contains(&lines.len()), "{dump}");
    assert!(
        command("dump").unwrap().contains("let read_int () ="),
        "the Stdlib's lines are shown"
    );
}

#[test]
fn build_leaves_an_unchanged_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("new/image.rs");
    let build = |memory: &str| {
        command(&format!("build --memory {memory} -o {}", output.display())).unwrap();
        (
            fs::read(&output).unwrap(),
            fs::metadata(&output).unwrap().modified().unwrap(),
        )
    };
    let first = build("4K");
    assert!(build("4096") == first);
    assert!(build("8K").0 != first.0);
}
