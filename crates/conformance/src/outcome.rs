//! What a run leaves behind, and how two runs are compared.

use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, bail, ensure};
use ocaml_riot::tool;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The exit status, or minus the signal that ended the process.
    pub status: i32,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let status = output
            .status
            .code()
            .or(output.status.signal().map(|signal| -signal));
        Self {
            stdout: output.stdout,
            stderr: output.stderr,
            status: status.unwrap_or(i32::MIN),
        }
    }
}

/// A command that is killed after `seconds` of processor time, so that load fails no test.
pub fn limited(program: &Path, seconds: u32) -> Command {
    let mut command = Command::new("prlimit");
    command
        .arg(format!("--cpu={seconds}"))
        .args(["--core=0", "--"])
        .arg(program);
    command
        .env_remove("OCAMLRUNPARAM")
        .env_remove("CAMLRUNPARAM")
        .env_remove("RUST_BACKTRACE");
    command
}

impl Outcome {
    pub fn of(command: &mut Command, input: &[u8]) -> Result<Self> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        Ok(tool::output(command.stdin(stdin))?.into())
    }

    /// Reads a recording: standard output, then a line `exit N`.
    pub fn recorded(text: &str, stderr: &str) -> Result<Self> {
        let (stdout, status) = text
            .rsplit_once("exit ")
            .context("a recording ends with `exit N`")?;
        Ok(Self {
            stdout: stdout.into(),
            stderr: stderr.into(),
            status: status.trim_end().parse()?,
        })
    }

    pub fn was_killed(&self) -> bool {
        self.status < 0
    }

    /// Whether the program, or the VM for it, has reported a full arena, in either spelling.
    pub fn ran_out(&self) -> bool {
        let text = (self.output() + &self.errors())
            .to_lowercase()
            .replace('_', " ");
        matches!(self.status, 0 | 2)
            && (text.contains("out of memory") || text.contains("stack overflow"))
    }

    pub fn errors(&self) -> String {
        String::from_utf8_lossy(&self.stderr).into_owned()
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Fails with the first difference from `expected`.
    pub fn check(&self, expected: &Self) -> Result<()> {
        if self.status != expected.status {
            let ending = match self.status {
                -9 | -24 => "out of time".into(),
                signal @ ..0 => format!("killed by signal {}", -signal),
                status => format!("exit status {status}"),
            };
            let errors: String = self.errors().chars().take(1500).collect();
            bail!(
                "{ending}, not exit status {}, after {} bytes of output\n{errors}",
                expected.status,
                self.stdout.len()
            );
        }
        same_text("standard output", &self.stdout, &expected.stdout)?;
        same_text("standard error", &self.stderr, &expected.stderr)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let header = format!("{} {}\n", self.status, self.stdout.len());
        [header.as_bytes(), &self.stdout, &self.stderr].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (header, body) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
        let (status, length) = str::from_utf8(header).ok()?.trim_end().split_once(' ')?;
        let (stdout, stderr) = body.split_at_checked(length.parse().ok()?)?;
        Some(Self {
            stdout: stdout.into(),
            stderr: stderr.into(),
            status: status.parse().ok()?,
        })
    }
}

fn same_text(stream: &str, found: &[u8], expected: &[u8]) -> Result<()> {
    let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n');
    let equal = lines(found)
        .zip(lines(expected))
        .take_while(|(a, b)| a == b)
        .count();
    let show = |text| {
        lines(text).nth(equal).map_or("nothing".into(), |line| {
            format!("{:.300}", line.escape_ascii().to_string())
        })
    };
    ensure!(
        found == expected,
        "{stream} differs in line {}\n   found: {}\nexpected: {}",
        equal + 1,
        show(found),
        show(expected)
    );
    Ok(())
}
