//! Builds the application's C and its shims for the simulator, as far as they need nothing of RIOT.
//!
//! Each external stands or falls alone: one that cannot be compiled or linked raises when it is called.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, anyhow, bail};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_compiler::shim::{CFile, Mode, Shim};
use ocaml_riot_sim::{External, Foreign};

use crate::externals::c_files;
use crate::interrupt::Transient;
use crate::{module, stubs, tool};

/// What a tool said when it failed.
type Refusal = String;

struct Build<'a> {
    /// The application's.
    folder: &'a Path,
    scratch: &'a Path,
    objects: Vec<PathBuf>,
    /// Why the application's C files that are left out are.
    refusals: Vec<Refusal>,
    /// Why each symbol that is missing is.
    missing: BTreeMap<String, String>,
}

/// The externals of `compiled`, which is the file or folder `program`.
pub fn externals(program: &Path, compiled: &Compiled) -> Result<Foreign> {
    let (files, reached) = (compiled.c_files(), compiled.foreign().flatten());
    let symbol = |(name, _)| Shim::parse(name).map_or(name.into(), |shim| shim.thunk());
    let symbols: Vec<String> = reached.map(symbol).collect();
    if symbols.is_empty() && files.is_empty() {
        return Ok(Foreign::unreached(compiled.foreign().count()));
    }
    let parent = Path::new(".").join(program.with_file_name(""));
    let scratch = Transient::folder()?;
    let mut build = Build {
        folder: if program.is_dir() { program } else { &parent },
        scratch: scratch.path(),
        objects: Vec::new(),
        refusals: Vec::new(),
        missing: BTreeMap::new(),
    };
    build.add_runtime()?;
    for file in c_files(build.folder) {
        let outcome = build.compile(&Path::new(".").join(file), &[])?;
        build.refusals.extend(outcome.err());
    }
    files.iter().try_for_each(|file| build.add_shims(file))?;
    build.link_most(&symbols)?;
    stubs::check(compiled, &stubs::in_object(&build.library()))?;

    let external = |(name, arity): (&'static str, usize)| {
        let (shim, symbol) = (Shim::parse(name), symbol((name, arity)));
        let cause = build.missing.get(&symbol);
        let unbuilt = format!(
            "{} cannot run on the simulator, and has no stand-in: {}",
            shim.map_or(name, |shim| shim.signature.name),
            cause.cloned().unwrap_or_else(|| build.undefined(&symbol))
        );
        External {
            symbol: cause.is_none().then_some(symbol),
            arity,
            signature: shim.map(|shim| shim.signature),
            unbuilt,
        }
    };
    let externals = compiled.foreign().map(|reached| reached.map(external));
    Foreign::load(&build.library(), externals)
        .map_err(|cause| anyhow!("the simulator cannot run the program's externals: {cause}"))
}

/// The first error that a compiler reports, without its place unless that is the application's.
fn first_error(refusal: &str, scratch: &Path) -> String {
    let line = refusal.lines().find(|line| line.contains("error: "));
    let line = line.unwrap_or("the C compiler failed");
    match line.split_once("error: ") {
        Some((place, cause)) if Path::new(place).starts_with(scratch) => cause.into(),
        _ => line.trim_start_matches("./").into(),
    }
}

impl Build<'_> {
    fn library(&self) -> PathBuf {
        self.scratch.join("externals.so")
    }

    fn cc(&self, add_arguments: impl FnOnce(&mut Command)) -> Result<Result<(), Refusal>> {
        let chosen = env::var_os("CC").filter(|cc| !cc.is_empty());
        let mut cc = Command::new(chosen.unwrap_or("cc".into()));
        cc.env("LC_ALL", "C").args(["-fPIC", "-pthread"]);
        add_arguments(&mut cc);
        let output = tool::output(&mut cc)?;
        let refusal = || String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(output.status.success().then_some(()).ok_or_else(refusal))
    }

    /// Adds the object of a C file, if that compiles.
    fn compile(&mut self, file: &Path, options: &[&str]) -> Result<Result<(), Refusal>> {
        let object = self.scratch.join(format!("{}.o", self.objects.len()));
        let outcome = self.cc(|cc| {
            cc.args(["-O1", "-g", "-fwrapv"]).args(options);
            cc.args(["-ffunction-sections", "-fdata-sections"]);
            cc.arg("-Dpthread_create=ocaml_vm_thread_create");
            cc.arg("-I").arg(self.scratch).arg("-I").arg(self.folder);
            cc.args(["-c", "-o"]).arg(&object).arg(file);
        })?;
        self.objects.extend(outcome.is_ok().then_some(object));
        Ok(outcome)
    }

    /// The module's headers, and its C that needs nothing of RIOT.
    fn add_runtime(&mut self) -> Result<()> {
        fs::create_dir(self.scratch.join("caml"))?;
        fs::write(self.scratch.join("host.c"), include_str!("host.c"))?;
        for (path, content) in module::FILES {
            let name = path.strip_prefix("pkg/ocaml_vm/").unwrap_or_default();
            let is_portable = name.starts_with("externals") || name == "jobs.c";
            if let Some(name) = name
                .strip_prefix("include/")
                .or(is_portable.then_some(name))
            {
                fs::write(self.scratch.join(name), content)?;
            }
        }
        for file in c_files(self.scratch) {
            if let Err(refusal) = self.compile(&file, &[])? {
                bail!("the host's C compiler does not work\n{refusal}");
            }
        }
        Ok(())
    }

    fn compile_shims(&mut self, file: &CFile, options: &[&str]) -> Result<Result<(), Refusal>> {
        let source = self.scratch.join("shims.c");
        fs::write(&source, file.text())?;
        self.compile(&source, options)
    }

    fn has_headers(&mut self, headers: &[&'static str]) -> Result<bool> {
        let alone = CFile {
            headers: headers.into(),
            ..CFile::default()
        };
        let found = self.compile_shims(&alone, &[])?.is_ok();
        // A header may define a variable, which must not be there twice.
        self.objects
            .truncate(self.objects.len() - usize::from(found));
        Ok(found)
    }

    fn add_shims(&mut self, file: &CFile) -> Result<()> {
        let Err(refusal) = self.compile_shims(file, &[])? else {
            return Ok(());
        };
        let is_own = |header: &&str| self.folder.join(header).is_file();
        let (is_own, has_headers) = (
            file.headers.iter().all(is_own),
            self.has_headers(&file.headers)?,
        );
        if is_own && has_headers {
            bail!(
                "the C compiler refuses what was bound from {}\n{refusal}\
                 help: if the header has changed, run `ocaml-riot bind` again",
                file.headers.join(" and ")
            );
        }
        let mut rest = CFile {
            claims: Vec::new(),
            ..file.clone()
        };
        if has_headers {
            // The host's C library is not the board's, so it may have only some of what was bound.
            for shim in &file.shims {
                rest.shims = vec![*shim];
                if let Err(refusal) = self.compile_shims(&rest, &[])? {
                    (self.missing).insert(shim.thunk(), first_error(&refusal, self.scratch));
                }
            }
            return Ok(());
        }
        // Structs can do without a header, unless other shims have theirs from it.
        let lacks_structs = file.headers.len() == 1 || !self.has_headers(&file.headers[..1])?;
        let is_spared = |shim: &Shim| lacks_structs && shim.mode == Mode::Data;
        for shim in file.shims.iter().filter(|shim| !is_spared(shim)) {
            (self.missing).insert(shim.thunk(), first_error(&refusal, self.scratch));
        }
        rest.shims.retain(is_spared);
        if let Err(refusal) = self.compile_shims(&rest, &["-DOCAML_VM_WITHOUT_HEADER"])? {
            bail!("the C compiler refuses the shims of structs\n{refusal}");
        }
        Ok(())
    }

    fn undefined(&self, symbol: &str) -> String {
        let first = self.refusals.first();
        let aside = first.map(|refusal| format!(" ({})", first_error(refusal, self.scratch)));
        let aside = aside.unwrap_or_default();
        format!("no C that it can build defines {symbol}{aside}")
    }

    /// Links what these symbols reach, and nothing else.
    fn link(&self, symbols: &[String]) -> Result<Result<(), Refusal>> {
        let exports: String = symbols.iter().map(|it| format!("{it:?}; ")).collect();
        let script = self.scratch.join("exports");
        let always = "ocaml_vm_host; ocaml_vm_call_external;";
        let text = format!("{{ global: {always} {exports} local: *; }};");
        fs::write(&script, text)?;
        self.cc(|cc| {
            cc.args(["-shared", "-Wl,--gc-sections,--no-undefined", "-Xlinker"]);
            cc.arg(format!("--version-script={}", script.display()));
            cc.arg("-o").arg(self.library());
            cc.args(&self.objects).arg("-lm");
        })
    }

    /// Links all of the symbols that can be.
    fn link_most(&mut self, symbols: &[String]) -> Result<()> {
        let present = |build: &Self| -> Vec<_> {
            let all = symbols.iter().cloned();
            all.filter(|it| !build.missing.contains_key(it)).collect()
        };
        if self.link(&present(self))?.is_ok() {
            return Ok(());
        }
        self.sift(&present(self))?;
        let outcome = self.link(&present(self))?;
        outcome.map_err(|refusal| anyhow!("cannot link the application's C\n{refusal}"))
    }

    /// Finds which of the symbols cannot be linked.
    fn sift(&mut self, symbols: &[String]) -> Result<()> {
        match (self.link(symbols)?, symbols) {
            (Ok(()), _) | (_, []) => {}
            (Err(refusal), [symbol]) => {
                let forms = ["undefined reference to `", "undefined symbol: "];
                let rest = forms.iter().find_map(|form| refusal.split(form).nth(1));
                let name = rest.and_then(|rest| rest.split(['\'', '\n']).next());
                let cause = self.undefined(name.unwrap_or(symbol));
                self.missing.insert(symbol.clone(), cause);
            }
            (Err(_), _) => {
                let (first, second) = symbols.split_at(symbols.len() / 2);
                self.sift(first)?;
                self.sift(second)?;
            }
        }
        Ok(())
    }
}
