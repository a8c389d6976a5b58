//! `ocaml-riot new`.

use std::fs;
use std::io::Write;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::interrupt;

const MAKEFILE: &str = include_str!("../../template/Makefile");
const MAIN: &str = include_str!("../../template/main.ml");

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to create, whose name becomes the application's
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments, out: &mut impl Write) -> Result<()> {
    let shown = folder.display();
    let is_used = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
    ensure!(
        !is_used,
        "{shown} exists and is not empty\nhelp: choose another name"
    );
    let absolute = path::absolute(folder)?;
    // RIOT puts the name into file names, shell commands and a C string, all unquoted.
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");

    let files = [
        ("Makefile", &*MAKEFILE.replace("@NAME@", &name)),
        ("main.ml", MAIN),
        (".gitignore", "/bin/\n"),
    ];
    interrupt::deferred(|| {
        fs::create_dir_all(folder)?;
        files
            .iter()
            .try_for_each(|(name, text)| fs::write(folder.join(name), text))
    })
    .with_context(|| format!("cannot create {shown}"))?;

    writeln!(out, "Created {shown}. In that folder:")?;
    writeln!(out, "  ocaml-riot run .    runs it on the simulated board")?;
    if absolute.to_string_lossy().contains(char::is_whitespace) {
        writeln!(
            out,
            "To build it for a board, move it first: RIOT refuses a path with a space."
        )?;
    } else {
        writeln!(
            out,
            "  make RIOTBASE=/path/to/RIOT BOARD=nrf52840-mdk flash term"
        )?;
    }
    Ok(())
}
