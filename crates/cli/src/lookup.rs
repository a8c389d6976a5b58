//! Finding the functions of an image by a name that the user gave.

use anyhow::{Result, ensure};
use ocaml_riot_compiler::map::{Function, Line, Map};

/// What a function has to do with the name.
pub enum Relation {
    Named,
    Inlines,
    CallsPrimitive,
}

/// Whether `name` is a run of whole parts of `path`, as `List` and `map` are of `Stdlib.List.map`.
pub fn names(name: &str, path: &str) -> bool {
    format!(".{path}.").contains(&format!(".{name}."))
}

/// Whether `line` comes from something called `name`, or calls it as a primitive.
pub fn concerns(name: &str, line: &Line) -> bool {
    line.primitive.contains(&name) || line.origins.iter().any(|path| names(name, path))
}

pub fn functions<'a>(map: &'a Map, name: &str) -> Result<Vec<(&'a Function, Relation)>> {
    let related = |function: &'a Function| {
        let relation = if names(name, &function.name) {
            Relation::Named
        } else if function
            .code
            .iter()
            .any(|line| line.primitive.contains(&name))
        {
            Relation::CallsPrimitive
        } else {
            function
                .code
                .iter()
                .any(|line| concerns(name, line))
                .then_some(Relation::Inlines)?
        };
        Some((function, relation))
    };
    let functions: Vec<_> = map.functions.iter().filter_map(related).collect();
    ensure!(
        !functions.is_empty(),
        "nothing called {name} is in the image\nhelp: unused code is removed, and `ocaml-riot size` lists what is left"
    );
    Ok(functions)
}
