//! `cargo xtask`.

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", about)]
enum Task {}

fn main() {
    Task::parse();
}
