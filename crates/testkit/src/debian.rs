//! Debian packages of any release and architecture, unpacked without being installed.
//!
//! The system's apt supplies the mirror, the keys and the transport settings. Its sources, lists
//! and package database are neither used for the download nor changed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use ocaml_riot::tool;
use tempfile::TempDir;

use crate::files;

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// Debian's name for this machine's architecture.
pub fn host_architecture() -> Result<String> {
    Ok(tool::run(Command::new("dpkg").arg("--print-architecture"))?
        .trim()
        .to_owned())
}

fn mirror() -> Result<String> {
    if let Ok(mirror) = env::var("DEBIAN_MIRROR") {
        return Ok(mirror);
    }
    let query = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"];
    let mirrors = tool::run(Command::new("apt-get").args(query))?;
    mirrors.lines().next().map(str::to_owned).context(
        "apt knows no Debian mirror\n\
         help: on Debian, run `apt-get update`; elsewhere, set DEBIAN_MIRROR to a mirror's address",
    )
}

/// Unpacks `packages`, without their dependencies, into the folder `root`.
pub fn unpack(release: &str, architecture: &str, packages: &[&str], root: &Path) -> Result<()> {
    let downloads = fetch(
        "deb",
        release,
        architecture,
        &[&["download"], packages].concat(),
    )?;
    fs::create_dir_all(root)?;
    for archive in files(downloads.path())?
        .iter()
        .filter(|file| file.extension() == Some("deb".as_ref()))
    {
        tool::run(Command::new("dpkg-deb").arg("-x").arg(archive).arg(root))?;
    }
    Ok(())
}

/// A folder with the upstream archive of the source package `name`.
pub fn upstream_archive(release: &str, name: &str) -> Result<TempDir> {
    let request = ["source", "--download-only", name];
    let downloads = fetch("deb-src", release, &host_architecture()?, &request)?;
    for file in files(downloads.path())? {
        if file.to_string_lossy().contains(".debian.tar") {
            fs::remove_file(file)?;
        }
    }
    Ok(downloads)
}

/// Runs `apt-get` with `request` on the release's index of this `kind`, in a folder that it gives.
fn fetch(kind: &str, release: &str, architecture: &str, request: &[&str]) -> Result<TempDir> {
    ensure!(
        Path::new(KEYRING).exists(),
        "{KEYRING} is missing\nhelp: install debian-archive-keyring"
    );
    let scratch = tempfile::tempdir()?;
    let state = scratch.path();
    fs::create_dir_all(state.join("lists/partial"))?;
    fs::write(
        state.join("sources.list"),
        format!(
            "{kind} [signed-by={KEYRING}] {} {release} main\n",
            mirror()?
        ),
    )?;
    // The hooks that are cleared would refresh the system's own caches.
    let settings = format!(
        "#clear APT::Update;\n#clear APT::Architectures;\n#clear Acquire::IndexTargets::deb::DEP-11;\n\
         APT::Architecture \"{architecture}\";\nAPT::Architectures {{ \"{architecture}\"; }};\n\
         Acquire::Languages \"none\";\n\
         Dir::State \"{state}\";\nDir::State::status \"/dev/null\";\nDir::Cache \"{state}\";\n\
         Dir::Etc::sourcelist \"{state}/sources.list\";\nDir::Etc::sourceparts \"-\";\n",
        state = state.display()
    );
    fs::write(state.join("apt.conf"), settings)?;
    let apt = || {
        let mut command = Command::new("apt-get");
        command.current_dir(state).args(["-qq", "-c", "apt.conf"]);
        command
    };
    tool::run(apt().args(["update", "--error-on=any"]))?;
    tool::run(apt().args(request))?;
    Ok(scratch)
}

/// The dynamic loader of the `libc6` unpacked in `root`, relative to `root`.
///
/// Programs of another release need it, because the system's C library may be too old for them.
pub fn loader(root: &Path) -> Result<PathBuf> {
    let folders = ["lib", "usr/lib"]
        .iter()
        .flat_map(|lib| files(&root.join(lib)))
        .flatten();
    let loader = folders
        .flat_map(|folder| files(&folder))
        .flatten()
        .find(|file| {
            file.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"ld-linux"))
        })
        .with_context(|| format!("no dynamic loader in {}", root.display()))?;
    Ok(loader.strip_prefix(root)?.to_owned())
}
