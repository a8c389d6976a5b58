//! `cargo xtask`.

use anyhow::Result;
use clap::Parser;
use xtask::sysroot;

#[derive(Parser)]
#[command(name = "cargo xtask", about)]
enum Task {
    /// Installs a bare-metal Rust target, and prints the sysroot that has it
    Sysroot { target: String },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Sysroot { target } => println!("{}", sysroot::for_target(&target)?.display()),
    }
    Ok(())
}
