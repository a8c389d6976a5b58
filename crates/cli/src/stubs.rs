//! Whether the application's stubs take the arguments that their externals pass.
//!
//! C sources are skimmed as soon as the program is compiled, which needs none of their headers. That
//! cannot see through macros or into other modules, so what the C compiler has built is checked too.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use ocaml_riot_compiler::Compiled;

use crate::tool;

/// An external with more arguments passes an array of them, and their number.
const MOST_DIRECT: usize = 5;

/// The definition of a function that others can call.
#[derive(Debug, PartialEq)]
pub struct Stub {
    pub name: String,
    parameters: usize,
    /// Where it is, as far as that is known.
    place: String,
}

/// Fails if a stub has other than its external's arity, or a name under which the VM would be called.
pub fn check(compiled: &Compiled, stubs: &[Stub]) -> Result<()> {
    for primitive in compiled.primitives() {
        let arity = primitive.arguments.len();
        let wanted = if arity > MOST_DIRECT { 2 } else { arity };
        // There are several if the preprocessor is to choose.
        let mut namesakes = (stubs.iter()).filter(|stub| primitive.names.contains(&&*stub.name));
        let Some(Stub {
            name,
            parameters,
            place,
        }) = namesakes.clone().next()
        else {
            continue;
        };
        let fits = namesakes.any(|stub| stub.parameters == wanted);
        if primitive.is_foreign() && !fits {
            let remedy = match arity > MOST_DIRECT {
                true => "over five come as an array, so write `(value *arguments, int count)`",
                false => "give it one `value` for each argument, a `unit` included",
            };
            bail!(
                "the external {name:?} has arity {arity}, but its stub{place} has arity {parameters}\n\
                 help: {remedy}"
            );
        } else if !primitive.is_foreign() && fits && !primitive.is_of_library() {
            bail!(
                "the stub {name:?}{place} would never be called, since the VM has a primitive of that name\n\
                 help: rename it and its external"
            );
        }
    }
    Ok(())
}

/// The functions that return a `value` in C files.
pub fn in_sources(files: impl IntoIterator<Item = PathBuf>) -> Vec<Stub> {
    let skim = |file: PathBuf| {
        let text = fs::read(&file).unwrap_or_default();
        in_source(&String::from_utf8_lossy(&text), &file)
    };
    files.into_iter().flat_map(skim).collect()
}

fn in_source(text: &str, file: &Path) -> Vec<Stub> {
    let (tokens, lines): (Vec<_>, Vec<_>) = tokens(text).into_iter().unzip();
    let definition = |at: usize| {
        let ["value", name, "(", rest @ ..] = &tokens[at..] else {
            return None;
        };
        let mut before = tokens[..at].rsplit(|token| [";", "}"].contains(token));
        let end = rest.iter().position(|&token| token == ")")?;
        if rest.get(end + 1) != Some(&"{") || before.next()?.contains(&"static") {
            return None;
        }
        let parameters: Vec<_> = match &rest[..end] {
            [] | ["void"] => Vec::new(),
            list => list.split(|&token| token == ",").collect(),
        };
        // Any other may be a macro for several.
        let is_plain = |words: &&[&str]| words.contains(&"value") || words.contains(&"int");
        parameters.iter().all(is_plain).then(|| Stub {
            name: (*name).to_owned(),
            parameters: parameters.len(),
            place: format!(" at {}:{}", file.display(), lines[at + 1]),
        })
    };
    (0..tokens.len()).filter_map(definition).collect()
}

/// The words and signs of C with their lines. Comments, literals and directives are left out.
fn tokens(mut text: &str) -> Vec<(&str, usize)> {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = text.chars().next() {
        let (length, is_kept) = match first {
            '/' if text.starts_with("/*") => (text[2..].find("*/").map(|at| at + 4), false),
            '/' if text.starts_with("//") => (length_through(text, '\n'), false),
            '#' => (length_through(text, '\n'), false),
            '"' | '\'' => (length_through(text, first), false),
            _ if is_in_word(first) => (text.find(|it| !is_in_word(it)), true),
            _ => (Some(first.len_utf8()), !first.is_whitespace()),
        };
        let token;
        (token, text) = text.split_at(length.unwrap_or(text.len()));
        tokens.extend(is_kept.then_some((token, line)));
        line += token.matches('\n').count();
    }
    tokens
}

/// The length of `text` up to and with the next `last` that no backslash hides.
fn length_through(text: &str, last: char) -> Option<usize> {
    let mut rest = text.char_indices().skip(1).filter(|&(_, it)| it != '\r');
    loop {
        match rest.next()? {
            (_, '\\') => _ = rest.next(),
            (at, found) if found == last => return Some(at + 1),
            _ => {}
        }
    }
}

/// The functions that the debugging information of an ELF file describes. None without `readelf`.
pub fn in_object(file: &Path) -> Vec<Stub> {
    let mut readelf = Command::new("readelf");
    readelf.args(["--debug-dump=info", "--dwarf-depth=3"]);
    let listing = tool::run(readelf.env("LC_ALL", "C").arg(file)).unwrap_or_default();
    let definition = |family: &str| {
        // The entry at depth 1, and then those that it holds.
        let mut entries = family.split("\n <2>");
        let own = entries.next()?;
        let is_definition = own.contains("(DW_TAG_subprogram)")
            && own.contains("DW_AT_external")
            && !own.contains("DW_AT_declaration");
        let name = own.lines().find(|line| line.contains("DW_AT_name"))?;
        let parameters = entries.filter(|entry| entry.contains("(DW_TAG_formal_parameter)"));
        is_definition.then(|| Stub {
            name: name.rsplit(' ').next().unwrap_or_default().to_owned(),
            parameters: parameters.count(),
            place: String::new(),
        })
    };
    listing.split("\n <1>").filter_map(definition).collect()
}

/// The stubs of the program's externals in a firmware, from what `nm -P` lists for its objects.
pub fn in_symbols(compiled: &Compiled, symbols: &str) -> Vec<Stub> {
    let is_external = |name: &str| {
        let mut foreign = compiled.primitives().filter(|row| row.is_foreign());
        foreign.any(|row| row.names == [name])
    };
    let (mut stubs, mut unread) = (Vec::new(), None);
    for line in symbols.lines() {
        let symbol = line.split(' ').next().unwrap_or_default();
        if let Some(object) = line.strip_suffix(':') {
            unread = Some(Path::new(object));
        } else if let Some((name, arguments)) = symbol.split_once(".takes.") {
            // The macro `external!` leaves these.
            stubs.push(Stub {
                name: name.to_owned(),
                parameters: arguments.split('.').count(),
                place: " in Rust".to_owned(),
            });
        } else if line.contains(" T ") && is_external(symbol) {
            stubs.extend(unread.take().into_iter().flat_map(in_object));
        }
    }
    stubs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skimming_finds_only_definitions_that_it_is_sure_of() {
        let text = "/* value a(value x) { */ // value b(value x) {\r\n\
                    #define C \\\r\n value c(value x) {\n\
                    const char *d = \"\\\" value d(value x) {\", quote = '\"';\n\
                    value e(value x);\n\
                    static inline value f(value x) { return e(x); }\n\
                    value g(ARGUMENTS) {}\n\
                    CAMLprim value\nh(value x, /* , */ value y)\n{}\n\
                    value i(void) {} value j(value *all, int count) {}";
        let found = in_source(text, Path::new("s.c"));
        let found: Vec<_> = (found.iter())
            .map(|stub| (&*stub.name, stub.parameters, &*stub.place))
            .collect();
        let expected = [
            ("h", 2, " at s.c:9"),
            ("i", 0, " at s.c:11"),
            ("j", 2, " at s.c:11"),
        ];
        assert_eq!(found, expected);
    }
}
