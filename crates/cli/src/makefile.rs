//! The settings in an application's Makefile, as far as they can be known without RIOT and a board.

use std::fs;
use std::path::Path;

/// The value of `variable`, unless it is empty, or needs make to work it out.
pub fn setting(folder: &Path, variable: &str) -> Option<String> {
    let text = fs::read(folder.join("Makefile")).ok()?;
    value(&String::from_utf8_lossy(&text), variable)
}

fn value(text: &str, variable: &str) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}').replace('\r', "");
    let (mut value, mut depth) = (None::<String>, 0);
    for line in text.replace("\\\n", " ").lines() {
        let line = line.split('#').next().unwrap_or_default().trim();
        match line.split([' ', '\t', '(']).next() {
            Some("ifeq" | "ifneq" | "ifdef" | "ifndef" | "define") => depth += 1,
            Some("endif" | "endef") => depth -= 1,
            _ => {}
        }
        let line = line
            .trim_start_matches("export ")
            .trim_start_matches("override ");
        let assignment = line.trim_start().strip_prefix(variable);
        let Some((operator, new)) = assignment.and_then(|rest| rest.split_once('=')) else {
            continue;
        };
        value = match (operator.trim(), value) {
            (_, old) if depth > 0 => old,
            ("" | ":" | "::", _) | ("?" | "+", None) => Some(new.into()),
            ("+", Some(old)) => Some(format!("{old} {new}")),
            (_, old) => old,
        };
    }
    let value = value?.trim().to_owned();
    (!value.is_empty() && !value.contains('$')).then_some(value)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_holds_for_every_board_counts() {
        for (text, expected) in [
            ("\u{feff}A ?= 1 # why\r\nA ?= 2\r\n", Some("1")),
            ("A = 1\nexport A:=2\nAB = 3\n# A = 4", Some("2")),
            ("A += x\\\ny\nA +=z", Some("x y z")),
            ("ifeq (a,$(BOARD))\n  A = 1\nendif\nA ?= 2", Some("2")),
            ("A = $(if $(B),1,2)", None),
            ("A =", None),
        ] {
            assert_eq!(super::value(text, "A").as_deref(), expected, "{text}");
        }
    }
}
