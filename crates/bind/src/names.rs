//! C's names in OCaml. The module's own helpers have a prime in theirs, so none can collide with those.

use std::collections::BTreeSet;

const KEYWORDS: &str = "_ and as asr assert begin class constraint do done downto effect else end \
    exception external false for fun function functor if in include inherit initializer land lazy let \
    lor lsl lsr lxor match method mod module mutable new nonrec object of open or private rec sig \
    struct then to true try type val virtual when while with";

/// The names that are taken in one of OCaml's namespaces.
pub struct Names(BTreeSet<String>);

impl Names {
    pub fn without(reserved: &str) -> Self {
        let words = KEYWORDS.split(' ').chain(reserved.split(' '));
        Self(words.map(String::from).collect())
    }

    fn fresh(&mut self, mut name: String) -> String {
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    /// For a value, a type or a field.
    pub fn lower(&mut self, name: &str) -> String {
        let name = identifier(name);
        self.fresh(name[..1].to_lowercase() + &name[1..])
    }

    pub fn module(&mut self, name: &str) -> String {
        let name = with_letter(name);
        self.fresh(name[..1].to_uppercase() + &name[1..])
    }
}

pub fn identifier(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

fn with_letter(name: &str) -> String {
    match identifier(name) {
        name if name.starts_with(char::is_alphabetic) => name,
        name => format!("c_{name}"),
    }
}

/// What the files of a header's module are called. A program needs OCaml's `Stdlib` and our `Riot`.
pub fn file_stem(header: &str) -> String {
    let stem = std::path::Path::new(header).file_stem().unwrap_or_default();
    let name = with_letter(&stem.to_string_lossy());
    match &*name.to_lowercase() {
        "stdlib" | "riot" | "main" | "std_exit" => format!("c_{name}"),
        _ => name,
    }
}
