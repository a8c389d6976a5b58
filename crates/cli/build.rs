//! Lists the files below `module/`, for the command to carry within itself.
//!
//! That folder holds only links into the checkout, because `cargo package` follows links and cannot
//! otherwise reach outside a crate. It would skip a folder with a `Cargo.toml`, so the links to
//! Cargo's own files end in `.in`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=module");
    let module = env::current_dir()?.join("module");
    let mut files = Vec::new();
    collect(&module, &mut files)?;
    files.sort();

    let mut list = String::from("&[\n");
    for file in &files {
        let name = file.strip_prefix(&module).expect("it was found there");
        let name = name.to_string_lossy();
        let name = name.strip_suffix(".in").unwrap_or(&name);
        list += &format!("({name:?}, include_bytes!({file:?})),\n");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("module.rs"), list + "]")
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() {
            files.push(path);
        } else if path.is_dir() && !path.ends_with("_build") {
            collect(&path, files)?;
        }
    }
    Ok(())
}
