//! The `ocaml-riot` command.

fn main() -> std::process::ExitCode {
    ocaml_riot::main(std::env::args_os())
}
