//! `ocaml-riot top`, `test` and `merlin`, and the steps behind the host library.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::ocaml::{Ocaml, hosted, sources_in};
use crate::program::Program;
use crate::{relay, tool};

#[derive(clap::Args)]
pub struct Application {
    /// The application's folder
    #[arg(default_value = ".")]
    pub folder: PathBuf,
}

#[derive(clap::Args)]
pub struct Line {
    /// The serial port of a board that takes `push`, such as /dev/ttyACM0 [default: the simulated board]
    #[arg(long, value_name = "DEVICE")]
    port: Option<PathBuf>,
    #[arg(long, default_value_t = 115_200, value_parser = clap::value_parser!(u32).range(1..), requires = "port")]
    baud: u32,
}

#[derive(clap::Args)]
pub struct Top {
    #[command(flatten)]
    application: Application,
    #[command(flatten)]
    line: Line,
    /// Uses the stock toplevel even if utop is installed
    #[arg(long)]
    no_utop: bool,
}

impl Top {
    /// The toplevel takes the place of this process, so that Ctrl-C is its own.
    pub fn run(&self) -> Result<()> {
        let folder = &self.application.folder;
        let packages = Program::at(folder).all_packages();
        let is_typed_at = io::stdin().is_terminal() && io::stdout().is_terminal();
        let prefers_utop = is_typed_at && !self.no_utop;
        let (mut ocaml, init) =
            Ocaml::from_environment().toplevel(folder, &packages, prefers_utop)?;
        if let Some(port) = &self.line.port {
            // With the process's id, no program that a phrase starts takes the board too.
            let line = format!(
                "{} {} {}",
                std::process::id(),
                self.line.baud,
                port.display()
            );
            ocaml.env("OCAML_RIOT_TOPLEVEL", line);
        }
        let cause = ocaml.arg("-init").arg(init).exec();
        Err(tool::not_started(&ocaml, &cause))
    }
}

impl Application {
    pub fn test(&self, out: &mut impl Write) -> Result<()> {
        let Self { folder } = self;
        refuse_dune(folder, "run `dune test`")?;
        let mut tests = sources_in(&folder.join("tests")).unwrap_or_default();
        tests.retain(|file| file.extension().is_some_and(|it| it == "ml"));
        ensure!(!tests.is_empty(), "{} has no tests/*.ml", folder.display());
        let (packages, mut failed) = (Program::at(folder).all_packages(), 0);
        for test in &tests {
            let (mut ocaml, _) = Ocaml::from_environment().toplevel(folder, &packages, false)?;
            // The files that a test leaves are gone before the next.
            let scratch = crate::interrupt::Transient::folder()?;
            ocaml
                .current_dir(scratch.path())
                .arg(std::path::absolute(test)?);
            let output = tool::output(&mut ocaml)?;
            out.write_all(&[output.stdout, output.stderr].concat())?;
            let verdict = if output.status.success() {
                "ok  "
            } else {
                "FAIL"
            };
            failed += usize::from(!output.status.success());
            writeln!(out, "{verdict} {}", test.display())?;
            out.flush()?;
        }
        ensure!(failed == 0, "{failed} of {} failed", tests.len());
        Ok(())
    }
}

fn refuse_dune(folder: &Path, remedy: &str) -> Result<()> {
    let is_dune = folder.join("dune-project").is_file();
    ensure!(
        !is_dune,
        "{} is a dune project\nhelp: {remedy}",
        folder.display()
    );
    Ok(())
}

pub fn write_merlin(folder: &Path) -> Result<()> {
    refuse_dune(folder, "run `dune build`, which tells the editor")?;
    let text = Ocaml::from_environment().merlin(&Program::at(folder).all_packages())?;
    let path = folder.join(".merlin");
    fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
}

#[derive(clap::Subcommand)]
pub enum Step {
    /// Prints dune's stanzas for the host library
    Stanzas,
    /// Writes its sources into the current folder
    Sources { ocaml_version: String },
    /// Is the board that it talks to, on the standard streams
    Board(Line),
}

pub fn run(step: &Step, out: &mut impl Write) -> Result<()> {
    match step {
        Step::Stanzas => writeln!(out, "{}", hosted::stanzas()?)?,
        Step::Sources { ocaml_version } => {
            let major = ocaml_version.split('.').next().unwrap_or_default();
            for (name, text) in hosted::sources(major.parse()?)? {
                fs::write(name, text)?;
            }
        }
        Step::Board(Line { port: None, .. }) => relay::serve()?,
        Step::Board(Line {
            port: Some(port),
            baud,
        }) => relay::live::serve(port, *baud)?,
    }
    Ok(())
}
