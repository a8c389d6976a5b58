//! The stock OCaml compilers and runtimes that tests and benchmarks compare with.
//!
//! Each is unpacked on first use into the user's cache folder. Its `bin` holds launchers that
//! need no environment.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};
use ocaml_riot::{cache, tool};

use crate::debian;

/// An OCaml release that a registry offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version {
    V4_13,
    V4_14,
    V5_3,
    V5_4,
}

impl Version {
    pub const ALL: [Self; 4] = [Self::V4_13, Self::V4_14, Self::V5_3, Self::V5_4];

    /// The Debian release that ships it. Only these versions have 32-bit runtimes and sources.
    pub fn debian_release(self) -> Option<&'static str> {
        match self {
            Self::V4_13 => Some("bookworm"),
            Self::V4_14 => None,
            Self::V5_3 => Some("trixie"),
            Self::V5_4 => Some("forky"),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V4_13 => "4.13",
            Self::V4_14 => "4.14",
            Self::V5_3 => "5.3",
            Self::V5_4 => "5.4",
        })
    }
}

/// The cache entry `name`, filled by `fill` if this is its first use.
fn once(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    cache::entry(&format!("ocaml-{name}"), |folder| {
        eprintln!("unpacking {}", folder.display());
        fill(folder).with_context(|| format!("cannot set up OCaml {name}"))
    })
}

/// Writes `bin/NAME`, a shell script in which `$root` is `root`.
fn launcher(root: &Path, name: &str, command: &str) -> Result<()> {
    fs::create_dir_all(root.join("bin"))?;
    let script = root.join("bin").join(name);
    fs::write(
        &script,
        format!("#!/bin/sh\nroot=\"${{0%/bin/*}}\"\n{command} \"$@\"\n"),
    )?;
    Ok(fs::set_permissions(
        script,
        fs::Permissions::from_mode(0o755),
    )?)
}

/// A compiler or a runtime of one version, for one architecture.
#[derive(Clone, Debug)]
pub struct Toolchain {
    root: PathBuf,
}

impl Toolchain {
    /// The path of one of its programs, such as `ocamlc`.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.root.join("bin").join(name)
    }

    /// The compiler as users have it, for this machine's word size: `ocamlc`, `ocamldep`,
    /// `ocamllex`, `ocamlyacc` and `ocamlrun`.
    pub fn host(version: Version) -> Result<Self> {
        if version.debian_release().is_some() {
            return Self::debian(version, &debian::host_architecture()?);
        }
        let root = once(&format!("{version}-conda"), |root| {
            let mut create = Command::new("micromamba");
            create
                .args(["create", "-y", "--no-deps", "-c", "conda-forge", "-p"])
                .arg(root.join("prefix"));
            tool::run(create.arg(format!("ocaml={version}")))?;
            TOOLS.iter().try_for_each(|name| {
                let environment =
                    "OCAML_PREFIX=\"$root/prefix\" OCAMLLIB=\"$root/prefix/lib/ocaml\"";
                launcher(
                    root,
                    name,
                    &format!("{environment} exec \"$root/prefix/bin/{name}\""),
                )
            })
        })?;
        Ok(Self { root })
    }

    /// The same programs with 32-bit words: its `ocamlrun` is the reference for results.
    pub fn i386(version: Version) -> Result<Self> {
        Self::debian(version, "i386")
    }

    /// The same programs under `qemu-arm`: the peer in benchmarks, and the reference for floats,
    /// which the x87 rounds twice. In 4.13 there is also `ocamlopt`, which needs
    /// `arm-linux-gnueabihf-gcc`; the tool `exec` runs what it builds.
    pub fn armhf(version: Version) -> Result<Self> {
        Self::debian(version, "armhf")
    }

    /// As [`Self::host`] for 5.3, with the toplevel `ocaml` and with `dune`.
    pub fn with_dune() -> Result<Self> {
        let more = ["ocaml-dune", "ocaml-interp", "libcompiler-libs-ocaml-dev"];
        Self::debian_with(Version::V5_3, &debian::host_architecture()?, "-dune", &more)
    }

    fn debian(version: Version, architecture: &str) -> Result<Self> {
        Self::debian_with(version, architecture, "", &[])
    }

    fn debian_with(
        version: Version,
        architecture: &str,
        suffix: &str,
        more: &[&str],
    ) -> Result<Self> {
        let release = release(version)?;
        let root = once(&format!("{version}-{architecture}{suffix}"), |root| {
            let mut packages = vec!["libc6", "libgcc-s1", "libzstd1", "ocaml-base", "ocaml"];
            if version >= Version::V5_3 {
                packages.extend(["libstdlib-ocaml", "libstdlib-ocaml-dev"]);
            }
            packages.extend(more);
            debian::unpack(release, architecture, &packages, root)?;
            write_launchers(root, architecture)?;
            let found = tool::run(Command::new(root.join("bin/ocamlrun")).arg("-vnum"))?;
            ensure!(
                found.starts_with(&format!("{version}.")),
                "Debian {release} now ships OCaml {found}"
            );
            Ok(())
        })?;
        Ok(Self { root })
    }
}

const TOOLS: [&str; 6] = [
    "ocamlrun",
    "ocamlc",
    "ocamlopt",
    "ocamldep",
    "ocamllex",
    "ocamlyacc",
];

fn release(version: Version) -> Result<&'static str> {
    version
        .debian_release()
        .with_context(|| format!("no Debian release ships OCaml {version}"))
}

fn write_launchers(root: &Path, architecture: &str) -> Result<()> {
    let loader = debian::loader(root)?;
    let libraries = loader
        .parent()
        .and_then(Path::file_name)
        .context("the loader is in no folder")?
        .display();
    let emulator = match architecture {
        "armhf" => "qemu-arm ",
        "i386" if env::consts::ARCH != "x86_64" => "qemu-i386 ",
        _ => "",
    };
    let stdlib = match crate::files(&root.join(format!("usr/lib/{libraries}/ocaml"))) {
        Ok(versions) => versions
            .first()
            .context("no Stdlib")?
            .strip_prefix(root)?
            .to_owned(),
        Err(_) => PathBuf::from("usr/lib/ocaml"),
    };
    let exec = format!(
        "OCAMLLIB=\"$root/{}\" exec {emulator}\"$root/{}\" --library-path \"$root/lib/{libraries}:$root/usr/lib/{libraries}\"",
        stdlib.display(),
        loader.display(),
    );
    launcher(root, "exec", &exec)?;
    for name in TOOLS.into_iter().chain(["ocaml", "dune"]) {
        let Ok(program) = fs::read(root.join("usr/bin").join(name)) else {
            continue;
        };
        let runtime = if program.starts_with(b"#!") {
            " \"$root/usr/bin/ocamlrun\""
        } else {
            ""
        };
        launcher(
            root,
            name,
            &format!("{exec}{runtime} \"$root/usr/bin/{name}\""),
        )?;
    }
    Ok(())
}

/// OCaml's source tree, which holds its testsuite.
pub fn source(version: Version) -> Result<PathBuf> {
    let release = release(version)?;
    once(&format!("{version}-source"), |root| {
        let package = tempfile::tempdir()?;
        debian::unpack(release, "i386", &["ocaml-source"], package.path())?;
        // The package holds an archive, which holds the upstream archive.
        let archives = package.path().join("usr/src");
        extract_archive(&archives, package.path())?;
        extract_archive(package.path(), root)
    })
}

/// Extracts the one tar archive in `folder`, less its top folder, into `target`.
fn extract_archive(folder: &Path, target: &Path) -> Result<()> {
    let is_archive = |file: &PathBuf| {
        file.file_name()
            .is_some_and(|name| name.to_string_lossy().contains(".tar"))
    };
    let archive = crate::files(folder)?
        .into_iter()
        .find(is_archive)
        .context("no source archive")?;
    tool::run(
        Command::new("tar")
            .args(["--strip-components=1", "-xf"])
            .arg(archive)
            .arg("-C")
            .arg(target),
    )
    .map(drop)
}

/// The folder that holds Debian's builds of fmt, re, yojson, base64, astring and lwt for 4.13.
pub fn libraries() -> Result<PathBuf> {
    let root = once("4.13-libraries", |root| {
        let names = ["fmt", "yojson", "base64", "astring", "lwt"];
        let mut packages = vec!["libre-ocaml-dev".to_owned()];
        packages.extend(
            names
                .iter()
                .flat_map(|name| [format!("lib{name}-ocaml"), format!("lib{name}-ocaml-dev")]),
        );
        let packages: Vec<&str> = packages.iter().map(String::as_str).collect();
        debian::unpack(
            release(Version::V4_13)?,
            &debian::host_architecture()?,
            &packages,
            root,
        )
    })?;
    Ok(root.join("usr/lib/ocaml"))
}

/// The folder that holds Debian's builds of the libraries whose C the VM stands in for, and of those
/// that rest on them. Its `stublibs` has that C for the stock runtime, with `Unix`'s and `Str`'s.
pub fn c_libraries(version: Version, architecture: &str) -> Result<PathBuf> {
    let root = once(&format!("{version}-{architecture}-c-libraries"), |root| {
        let mut names = Vec::from_iter(
            "angstrom base bigstringaf bitstring cstruct hex qcheck-core sexplib0".split(' '),
        );
        let mut packages = vec!["ocaml-base".to_owned()];
        if version >= Version::V5_3 {
            names.extend(["ocaml-intrinsics-kernel", "stdlib"]);
        }
        for name in names {
            packages.extend([format!("lib{name}-ocaml"), format!("lib{name}-ocaml-dev")]);
        }
        let packages: Vec<&str> = packages.iter().map(String::as_str).collect();
        debian::unpack(release(version)?, architecture, &packages, root)
    })?;
    // Later releases have a folder for each architecture and version.
    let folders = crate::files(&root.join("usr/lib"))?.into_iter();
    let versioned = folders.flat_map(|folder| crate::files(&folder.join("ocaml")));
    (versioned.flatten().chain([root.join("usr/lib/ocaml")]))
        .find(|folder| folder.join("stublibs").is_dir())
        .with_context(|| format!("no libraries in {}", root.display()))
}

/// The root of Debian's servers for the network's tests, and of Ptime. Installing them would start
/// services, and chrony would take over the host's clock.
pub fn servers() -> Result<PathBuf> {
    once("servers", |root| {
        let packages = "mosquitto libmosquitto1 libdlt2 libwrap0 libnsl2 chrony lighttpd \
                        lighttpd-mod-openssl libptime-ocaml libptime-ocaml-dev";
        let (release, packages) = (
            release(Version::V4_13)?,
            Vec::from_iter(packages.split(' ')),
        );
        debian::unpack(release, &debian::host_architecture()?, &packages, root)
    })
}

/// The folder that holds Debian's build of OCaml 4.13's own compiler as a library.
pub fn compiler_libs() -> Result<PathBuf> {
    let root = once("4.13-compiler-libs", |root| {
        let release = release(Version::V4_13)?;
        let architecture = debian::host_architecture()?;
        debian::unpack(release, &architecture, &["ocaml-compiler-libs"], root)
    })?;
    Ok(root.join("usr/lib/ocaml/compiler-libs"))
}

/// Debian's i386 build of ocamlgraph for 4.13, and the folder of its tests.
pub fn ocamlgraph() -> Result<(PathBuf, PathBuf)> {
    let root = once("4.13-i386-ocamlgraph", |root| {
        let release = release(Version::V4_13)?;
        debian::unpack(release, "i386", &["libocamlgraph-ocaml-dev"], root)?;
        extract_archive(
            debian::upstream_archive(release, "ocamlgraph")?.path(),
            root,
        )
    })?;
    let archive = root.join("usr/lib/ocaml/ocamlgraph/graph.cma");
    Ok((archive, root.join("tests")))
}
