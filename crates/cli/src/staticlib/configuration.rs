//! What `riot-sys` is shown of a RIOT build: the board's flags and generated headers, and nothing
//! that tells one application from another.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Staticlib;

/// The file from which `riot-sys` takes its flags.
pub const COMPILE_COMMANDS: &str = "compile_commands.json";

/// The header from which `riot-wrappers` learns what to wrap. It is told only of the clocks, since
/// its drivers for pins and I2C do not compile for every board.
pub const WRAPPED_MODULES: &str = "wrapped.h";

/// How RIOT's headers are read for one board and set of modules.
#[derive(Debug, Default, Hash, PartialEq)]
pub struct Configuration {
    flags: Vec<Flag>,
    /// The headers that RIOT generated, by their path in BINDIR.
    headers: BTreeMap<PathBuf, String>,
}

#[derive(Debug, Hash, PartialEq)]
enum Flag {
    Plain(String),
    /// An option, which may be empty, followed by a path in BINDIR.
    Generated(&'static str, PathBuf),
}

/// The arguments with which the module's own C is compiled, as clang would take them.
pub fn clang_arguments(compile_commands: &Path) -> Result<Vec<String>> {
    let text = fs::read(compile_commands)
        .with_context(|| format!("cannot read {}", compile_commands.display()))?;
    let commands: Vec<Value> = serde_json::from_slice(&text)?;
    let is_ours = |command: &&Value| {
        command["file"]
            .as_str()
            .is_some_and(|file| file.ends_with("ocaml_vm/main.c"))
    };
    let ours = commands
        .iter()
        .find(is_ours)
        .context("RIOT does not compile the module ocaml_vm")?;
    let arguments: Vec<String> = serde_json::from_value(ours["arguments"].clone())?;
    Ok(arguments
        .into_iter()
        .take_while(|argument| argument != "-MQ" && argument != "-c")
        .collect())
}

impl Staticlib {
    pub(super) fn configuration(&self) -> Result<Configuration> {
        let mut configuration = Configuration::default();
        for argument in clang_arguments(&self.compile_commands)? {
            let (option, path) = argument
                .strip_prefix("-I")
                .map_or(("", &*argument), |path| ("-I", path));
            let path = Path::new(path);
            if let Ok(generated) = path.strip_prefix(&self.bin) {
                for header in headers(path)? {
                    let text = fs::read_to_string(&header)?;
                    let lines = text.split_inclusive('\n').filter(|line| !is_hidden(line));
                    configuration
                        .headers
                        .insert(header.strip_prefix(&self.bin)?.to_owned(), lines.collect());
                }
                configuration
                    .flags
                    .push(Flag::Generated(option, generated.to_owned()));
                continue;
            }
            // Every definition is in riotbuild.h too. An application's headers can replace RIOT's.
            let matters = !argument.starts_with("-D")
                && !path.starts_with(self.root.join("pkg"))
                && (path != self.application || !headers(path)?.is_empty());
            if matters {
                configuration.flags.push(Flag::Plain(argument));
            }
        }
        Ok(configuration)
    }
}

impl Configuration {
    pub fn write(&self, folder: &Path) -> Result<()> {
        for (path, text) in &self.headers {
            fs::create_dir_all(folder.join(path).with_file_name(""))?;
            fs::write(folder.join(path), text)?;
        }
        let lines = self
            .headers
            .values()
            .flat_map(|text| text.split_inclusive('\n'));
        let clocks: String = lines
            .filter(|line| line.starts_with("#define MODULE_ZTIMER"))
            .collect();
        fs::write(folder.join(WRAPPED_MODULES), clocks)?;
        let arguments = self.flags.iter().map(|flag| match flag {
            Flag::Plain(flag) => flag.clone(),
            Flag::Generated(option, path) => format!("{option}{}", folder.join(path).display()),
        });
        // Include folders may be missing from the copy, and clang knows other warnings than GCC.
        let arguments: Vec<_> = arguments.chain(["-w".into()]).collect();
        let commands = json!([{ "arguments": arguments }]);
        Ok(fs::write(
            folder.join(COMPILE_COMMANDS),
            commands.to_string(),
        )?)
    }
}

/// Whether `riot-sys` is not shown this line of a generated header. It cannot translate
/// tinydtls's bit fields, so only the module's C knows of DTLS. Nor do the module's own
/// settings matter to it.
fn is_hidden(line: &str) -> bool {
    line.starts_with("#define RIOT_APPLICATION ")
        || line.starts_with("#define OCAML_VM_")
        || line.starts_with("#define MODULE_") && line.contains("DTLS")
}

/// The header at `path`, or those directly in it.
fn headers(path: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = vec![path.to_owned()];
    if path.is_dir() {
        paths = fs::read_dir(path)?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<_>>()?;
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "h"));
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The configuration of an application that has these files, and whose board has `module`.
    fn configuration(name: &str, module: &str, files: &[&str]) -> Configuration {
        let scratch = tempfile::tempdir().unwrap();
        let application = scratch.path().join(name);
        let bin = application.join("bin/board");
        fs::create_dir_all(bin.join("riotbuild")).unwrap();
        let header = bin.join("riotbuild/riotbuild.h");
        fs::write(
            &header,
            format!("#define RIOT_APPLICATION \"{name}\"\n#define MODULE_{module} 1\n"),
        )
        .unwrap();
        for file in files.iter() {
            fs::write(application.join(file), "").unwrap();
        }
        let define = format!("-DRIOT_APPLICATION={name}");
        let include = format!("-I{}", application.display());
        let arguments = json!([
            "clang",
            define,
            "-include",
            header,
            include,
            "-I/riot/core",
            "-MQ",
            name
        ]);
        let compile_commands = bin.join("commands.json");
        let commands = json!([{ "file": "/module/pkg/ocaml_vm/main.c", "arguments": arguments }]);
        fs::write(&compile_commands, commands.to_string()).unwrap();
        let root = "/module".into();
        let target = String::new();
        let output = PathBuf::new();
        let cargo = Vec::new();
        let build = Staticlib {
            root,
            compile_commands,
            application,
            bin,
            target,
            output,
            cargo,
        };
        build.configuration().unwrap()
    }

    #[test]
    fn applications_share_a_build_unless_the_headers_could_differ() {
        let plain = configuration("one", "ZTIMER", &["main.ml"]);
        assert_eq!(
            plain,
            configuration("two", "ZTIMER", &["main.ml", "stubs.c"])
        );
        assert_ne!(plain, configuration("one", "SAUL", &["main.ml"]));
        assert_ne!(plain, configuration("one", "ZTIMER", &["periph_conf.h"]));
    }
}
