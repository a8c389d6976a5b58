//! Which functions become native code: all, those that a list names, or the hot ones.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_compiler::map::Map;
use ocaml_riot_compiler::native::Settings;

use crate::command::lookup;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Native {
    /// Compiles to native code: `all`, `hot`, or modules and functions such as `Crc,Main.filter`
    #[arg(long, value_name = "CHOICE", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub native: Option<String>,
}

impl Native {
    /// Gives `compiled` the native code that is asked for.
    pub fn apply(&self, compiled: &mut Compiled) -> Result<()> {
        let list = self.native.as_deref().unwrap_or_default();
        let words: Vec<_> = list
            .split([',', ' ', '\t', '\r'])
            .filter(|word| !word.is_empty())
            .collect();
        if words.is_empty() {
            return Ok(());
        }
        let (map, mut chosen) = (compiled.map(), BTreeSet::new());
        for word in words {
            match word {
                "all" => chosen.extend(0..map.functions.len()),
                name => chosen.extend(named(&map, name)?),
            }
        }
        Ok(compiled.translate(|index| chosen.contains(&index), Settings::default())?)
    }
}

/// The functions that are called `name`, or that hold a copy of one that is.
fn named(map: &Map, name: &str) -> Result<Vec<usize>> {
    let origins = |index: usize| {
        let function = &map.functions[index];
        function
            .code
            .iter()
            .flat_map(|line| &line.origins)
            .chain([&function.name])
    };
    let all = 0..map.functions.len();
    let found: Vec<_> = all
        .clone()
        .filter(|&index| origins(index).any(|path| lookup::names(name, path)))
        .collect();
    if found.is_empty() {
        let paths: BTreeSet<_> = all.flat_map(origins).map(|path| &**path).collect();
        bail!(
            "nothing called {name} is in the program, so it cannot be native\n\
             help: the nearest name is {}\n\
             help: code that is unused, or that runs only at build time, is removed; `ocaml-riot size` lists what is left",
            nearest(name, paths)
        );
    }
    Ok(found)
}

/// The run of parts of one of `paths` that is most like `name`.
fn nearest<'a>(name: &str, paths: impl IntoIterator<Item = &'a str>) -> String {
    let mut runs = BTreeSet::from(["all".to_owned(), "hot".to_owned()]);
    for path in paths {
        let parts: Vec<_> = path.split('.').collect();
        runs.extend(
            (1..=parts.len())
                .flat_map(|length| parts.windows(length))
                .map(|run| run.join(".")),
        );
    }
    let distance =
        |run: &String| strsim::damerau_levenshtein(&name.to_lowercase(), &run.to_lowercase());
    runs.into_iter().min_by_key(distance).unwrap_or_default()
}
