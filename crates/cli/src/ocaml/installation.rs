//! What is wrong with the program that `OCAMLC` names.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, bail};
use ocaml_riot_compiler::read::Version;

use super::Ocaml;
use crate::tool;

impl Ocaml {
    /// Fails if `OCAMLC` chose a compiler that cannot be used.
    pub(super) fn check_setting(&self) -> Result<()> {
        if let Some(setting) = &self.setting
            && let Some(flaw) = self.flaw()
        {
            bail!(
                "OCAMLC is `{}`, which {flaw}\n\
                 help: set it to the ocamlc of OCaml {} to {}, or unset it to take the one on the PATH",
                setting.display(),
                Version::OLDEST,
                Version::NEWEST
            );
        }
        Ok(())
    }

    /// Completes a sentence about the compiler, if it cannot be used.
    fn flaw(&self) -> Option<String> {
        if self.ocamlc.is_dir() {
            return Some("is a folder".into());
        }
        let output = match tool::output(self.ocamlc().arg("-v")) {
            Ok(output) => output,
            Err(error) => {
                let has_space = self.ocamlc.to_string_lossy().contains(' ');
                let cause = error.downcast_ref::<tool::NotStarted>()?.cause;
                return Some(match cause {
                    ErrorKind::NotFound if self.ocamlc.exists() => {
                        "needs an interpreter that was not found".into()
                    }
                    ErrorKind::NotFound if has_space => {
                        "was not found (it cannot hold arguments)".into()
                    }
                    ErrorKind::NotFound => "was not found".into(),
                    _ => "is not a program that can be run".into(),
                });
            }
        };
        let banner = String::from_utf8_lossy(&output.stdout);
        let after = |start| banner.lines().find_map(|line| line.strip_prefix(start));
        if after("The OCaml native-code compiler").is_some() {
            return Some("is OCaml's native-code compiler, and writes no bytecode".into());
        }
        let Some(number) = after("The OCaml compiler, version ") else {
            return Some("is not OCaml's bytecode compiler".into());
        };
        let mut parts = number.split(|c: char| !c.is_ascii_digit());
        let mut part = || parts.next()?.parse().ok();
        let version = Version {
            major: part()?,
            minor: part()?,
        };
        if !(Version::OLDEST..=Version::NEWEST).contains(&version) {
            return Some(format!("is the compiler of OCaml {number}"));
        }
        let stdlib = after("Standard library directory: ")?;
        let has_stdlib = Path::new(stdlib).join("stdlib.cma").is_file();
        (!has_stdlib).then(|| format!("finds no Stdlib in {stdlib} (OCAMLLIB moves that folder)"))
    }
}
