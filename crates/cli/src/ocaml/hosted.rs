//! The `Riot` library for stock OCaml programs: the same sources, with each external of the board
//! made a function that asks the simulator. See [`crate::relay`] for the other end.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use anyhow::Result;

use super::library;

const EXTERNALS: &str = include_str!("../../host-lib/riot_externals.ml");
const OWN: [(&str, &str); 7] = [
    ("riot_host.ml", include_str!("../../host-lib/riot_host.ml")),
    (
        "riot_host.mli",
        include_str!("../../host-lib/riot_host.mli"),
    ),
    ("riot_externals.ml", EXTERNALS),
    (
        "riot_prompt.ml",
        include_str!("../../host-lib/riot_prompt.ml"),
    ),
    (
        "riot_prompt.mli",
        include_str!("../../host-lib/riot_prompt.mli"),
    ),
    ("riot_sim.ml", include_str!("../../host-lib/riot_sim.ml")),
    ("riot_sim.mli", include_str!("../../host-lib/riot_sim.mli")),
];

/// A path as a string of OCaml's, or of dune's.
pub fn quoted(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    let text: String = path
        .as_os_str()
        .as_encoded_bytes()
        .iter()
        .map(escape)
        .collect();
    format!("\"{text}\"")
}

/// Each file's name and text, for this major version of OCaml.
pub fn sources(major: u32) -> Result<BTreeMap<&'static str, String>> {
    let mut files: BTreeMap<_, _> = OWN.map(|(name, text)| (name, text.to_owned())).into();
    let calls = Vec::from_iter(crate::relay::rows().map(|row| format!("{:?}", row.names[0])));
    let (path, calls) = (quoted(&env::current_exe()?), calls.join("; "));
    let command = format!("let path = {path}\nlet calls = [ {calls} ]\n");
    files.insert("riot_command.ml", command);
    for (name, text) in library::sources_for(major) {
        let is_interface = name.ends_with(".mli");
        let mut text = String::from_utf8_lossy(text).into_owned();
        if !is_interface {
            text = with_state_kept(&text);
        }
        text = without_externals(&text, is_interface);
        if name == "riot_loop.ml" {
            text += include_str!("../../host-lib/loop_ending.ml");
        }
        files.insert(name, text);
    }
    Ok(files)
}

/// Lines keep their numbers.
fn without_externals(mut text: &str, is_interface: bool) -> String {
    let mut result = String::new();
    while let Some(line) = text.split_inclusive('\n').next() {
        let declaration = line.trim_start().strip_prefix("external ");
        let parts = declaration.and_then(|it| it.split_once(" = \"").or(it.split_once(" = {|")));
        let Some((heading, name)) = parts.filter(|(_, name)| !name.starts_with('%')) else {
            result += line;
            text = &text[line.len()..];
            continue;
        };
        let closing = if line.contains(" = {|") { "|}" } else { "\"" };
        let rest = &text[line.len() - name.len()..];
        let (name, rest) = rest
            .split_once(closing)
            .expect("the library is valid OCaml");
        result += &match is_interface {
            true => format!("val {heading}"),
            false => format!("let {heading} = Obj.magic ({})", replacement(name)),
        };
        result += &"\n".repeat(name.matches('\n').count());
        text = rest;
    }
    result
}

/// What stands for the external of this name.
fn replacement(name: &str) -> String {
    let word = name.replace(' ', "_").to_lowercase();
    if EXTERNALS.contains(&format!("\nlet {word} ")) {
        return format!("Riot_externals.{word}");
    }
    match crate::relay::rows().find(|row| row.names.contains(&name)) {
        Some(row) => format!(
            "Riot_host.remote {:?} {}",
            row.names[0],
            row.arguments.len()
        ),
        None => format!(
            "Riot_host.missing {:?}",
            name.split('(').next().unwrap_or(name)
        ),
    }
}

/// Shows `Riot_host` a module's variables, so that a fresh board can have them as they were at first.
fn with_state_kept(text: &str) -> String {
    let (mut result, mut variables) = (String::new(), String::new());
    for line in text.lines() {
        result += line;
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            ["let", name, "=" | ":", ..] | ["let", "rec", name, "=", ..]
                if line.starts_with("let") && name.starts_with(char::is_lowercase) =>
            {
                variables += &format!("Obj.repr {name}; ");
            }
            // One of an inner module.
            ["let", name, "=", "ref", _] => {
                result += &format!(" let () = Riot_host.keep [ Obj.repr {name} ]")
            }
            _ => {}
        }
        result += "\n";
    }
    match variables.is_empty() {
        true => result,
        false => format!("{result}let () = Riot_host.keep [ {variables}]\n"),
    }
}

/// What dune needs to build the library in a project's own folder.
pub fn stanzas() -> Result<String> {
    let names = Vec::from_iter(sources(4)?.into_keys()).join(" ");
    let command = quoted(&env::current_exe()?);
    Ok(format!(
        "(rule (targets {names}) (action (run {command} host sources %{{ocaml_version}})))\n\
         (library (name riot) (public_name {}) (wrapped false) (libraries unix) (flags (-g -w -a)))",
        library::PACKAGE
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_c_and_the_arena_are_missing_on_the_host() {
        for (name, text) in super::sources(5).unwrap() {
            let is_exempt = matches!(name, "riot_ffi.ml" | "riot_memory.ml");
            assert_eq!(text.contains("Riot_host.missing"), is_exempt, "{name}");
        }
    }
}
