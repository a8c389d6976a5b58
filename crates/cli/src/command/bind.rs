//! `ocaml-riot bind`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ocaml_riot_bind::{MARK, Request, file_stem};

use super::build::update;
use crate::staticlib::clang_arguments;

#[derive(clap::Args)]
pub struct Arguments {
    /// A path, or a name as #include would have it
    header: String,
    /// What to call the module's files [default: as the header]
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// A folder to look for headers in
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<String>,
    /// A macro to define while the header is read
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Copies none of the header's comments, which are under its licence
    #[arg(long)]
    no_comments: bool,
    /// RIOT's CARGO_COMPILE_COMMANDS, which has the application's flags
    #[arg(long, hide = true)]
    compile_commands: Option<PathBuf>,
    /// Further flags for clang
    #[arg(last = true)]
    flags: Vec<String>,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let header = &arguments.header;
    let stem = file_stem(arguments.module.as_ref().unwrap_or(header));
    let paths = ["ml", "mli"].map(|extension| Path::new(&stem).with_extension(extension));
    for path in &paths {
        ensure!(
            !fs::read(path).is_ok_and(|text| !String::from_utf8_lossy(&text).contains(MARK)),
            "{} is there, and bind has not written it\nhelp: choose another name with --module",
            path.display()
        );
    }
    let mut flags = match &arguments.compile_commands {
        // The first is the compiler.
        Some(path) => clang_arguments(path)?.into_iter().skip(1).collect(),
        None => Vec::new(),
    };
    flags.extend(arguments.include.iter().map(|it| format!("-I{it}")));
    flags.extend(arguments.define.iter().map(|it| format!("-D{it}")));
    flags.extend(arguments.flags.iter().cloned());
    let request = Request {
        header,
        flags: &flags,
        copies_comments: !arguments.no_comments,
    };
    let module = ocaml_riot_bind::bind(&request)?;
    update(&paths[0], &module.ml)?;
    update(&paths[1], &module.mli)?;
    writeln!(
        out,
        "{stem}.ml and {stem}.mli have {} of the {} functions of {header}, {} of them unsafe",
        module.bound, module.declared, module.unsafe_
    )?;
    for (name, reason) in &module.left_out {
        writeln!(out, "left out {name}: {reason}")?;
    }
    Ok(())
}
