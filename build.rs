//! Tells the compiler what RIOT's build has decided. `Makefile.include` sets the variables.
//!
//! - `cfg(riot_has = "PART")` holds for some optional parts of RIOT, if the firmware has them.
//! - `cfg(service = "NAME")` holds for each service that the program reaches.
//! - The module `services` gets the RIOT halves of just those services.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Sets `cfg(KEY = "WORD")` for each word of a variable, and gives the words.
fn configure(key: &str, variable: &str) -> Vec<String> {
    println!("cargo::rerun-if-env-changed={variable}");
    println!("cargo::rustc-check-cfg=cfg({key}, values(any()))");
    let words = env::var(variable).unwrap_or_default();
    let words: Vec<_> = words.split_whitespace().map(String::from).collect();
    for word in &words {
        println!("cargo::rustc-cfg={key}={word:?}");
    }
    words
}

/// The file of a service's RIOT half, if it has one.
fn source(folder: &Path, service: &str) -> Option<PathBuf> {
    let names = [format!("{service}.rs"), format!("{service}/mod.rs")];
    let mut paths = names.into_iter().map(|name| folder.join(name));
    paths.find(|path| path.is_file())
}

fn main() -> io::Result<()> {
    configure("riot_has", "OCAML_RIOT_HAS");

    println!("cargo::rerun-if-changed=src/services");
    let folder = env::current_dir()?.join("src/services");
    let (mut modules, mut releases) = (String::new(), String::new());
    for service in configure("service", "OCAML_RIOT_SERVICES") {
        if let Some(path) = source(&folder, &service) {
            modules += &format!("#[path = {path:?}]\npub mod {service};\n");
            // The module's own `release`, if it has one, hides the one that does nothing.
            releases += &format!("    {{ use {service}::*; release(); }}\n");
        }
    }
    let allow = "#[allow(dead_code, unused_imports)]";
    let text =
        format!("{modules}{allow}\npub fn release_all() {{\n    fn release() {{}}\n{releases}}}\n");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("services.rs"), text)
}
