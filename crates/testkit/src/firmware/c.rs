//! Firmware with C of its own, and the shims that call it. There is no C library.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use ocaml_riot::tool;
use ocaml_riot_compiler::Compiled;

use super::{Kind, Linker};

impl Linker {
    /// As [`Self::build`], with the C files in `folder`, each compiled on its own at `-O2`.
    pub fn build_with_c(
        &self,
        compiled: &Compiled,
        memory: u32,
        folder: &Path,
        elf: &Path,
    ) -> Result<()> {
        let options = self.cpu.gcc_options().context("C is built only for Arm")?;
        let (scratch, mut sources) = (tempfile::tempdir()?, crate::files(folder)?);
        sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
        for (index, file) in compiled.c_files().iter().enumerate() {
            let path = scratch.path().join(format!("shims_{index}.c"));
            fs::write(&path, file.text())?;
            sources.push(path);
        }
        let mut gcc = Command::new("arm-none-eabi-gcc");
        gcc.args(options.split(' ')).current_dir(scratch.path());
        gcc.args(["-O2", "-ffreestanding", "-ffunction-sections", "-std=c11"]);
        gcc.args(["-Wall", "-Wextra", "-Werror", "-c"])
            .args(sources);
        gcc.arg("-I")
            .arg(crate::root().join("pkg/ocaml_vm/include"));
        tool::run(gcc.arg("-I").arg(folder))?;
        let mut objects = crate::files(scratch.path())?;
        objects.retain(|path| path.extension().is_some_and(|extension| extension == "o"));
        let kind = Kind::Trimmed(&compiled.vm_features(memory));
        self.link_with(&compiled.rust_source(memory)?, kind, &objects, elf)
    }
}
