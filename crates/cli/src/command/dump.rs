//! `ocaml-riot dump`.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::compilation::{Compilation, board_options};
use crate::lookup;
use crate::ocaml::Ocaml;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    /// Shows only the code of this function or module, wherever it was inlined
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let (compiled, mut folders) = arguments.compilation.compile_with(board_options())?;
    folders.extend(Ocaml::from_environment().library_folders());
    let map = compiled.map();
    let functions = match &arguments.function {
        Some(name) => lookup::functions(&map, name)?
            .into_iter()
            .map(|(function, _)| function)
            .collect::<Vec<_>>(),
        None => map.functions.iter().collect(),
    };

    let mut files = HashMap::new();
    for function in functions {
        writeln!(out, "{} ({} bytes)", function.name, function.bytes)?;
        let mut shown = None;
        let name = arguments.function.as_deref();
        let code = function.code.iter();
        for line in code.filter(|line| name.is_none_or(|name| lookup::concerns(name, line))) {
            if let Some(source @ (file, number)) =
                line.source.as_ref().filter(|&source| Some(source) != shown)
            {
                let lines = files
                    .entry(file)
                    .or_insert_with(|| read_lines(&folders, file));
                let text = (*number as usize)
                    .checked_sub(1)
                    .and_then(|index| lines.get(index));
                let text = text.map_or("", String::as_str);
                writeln!(out, "  {file}:{number}: {text}")?;
                shown = Some(source);
            }
            writeln!(out, "  {:8}  {}", line.offset, line.text)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// The lines of `file` in the first of `folders` that has it, or none.
fn read_lines(folders: &[PathBuf], file: &str) -> Vec<String> {
    let bytes = folders
        .iter()
        .find_map(|folder| fs::read(folder.join(file)).ok())
        .unwrap_or_default();
    String::from_utf8_lossy(&bytes)
        .lines()
        .map(|line| line.trim().into())
        .collect()
}
