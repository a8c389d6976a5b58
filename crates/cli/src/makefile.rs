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
    let (mut is_overridden, mut is_in_rule) = (false, false);
    for line in text.replace("\\\n", " ").lines() {
        // A recipe's line is the shell's.
        if is_in_rule && line.starts_with('\t') {
            continue;
        }
        let mut line = line.split('#').next().unwrap_or_default().trim();
        let mut overrides = false;
        while let Some((word @ ("export" | "override"), rest)) = line.split_once([' ', '\t']) {
            overrides |= word == "override";
            line = rest.trim_start();
        }
        match line.split([' ', '\t', '(']).next() {
            Some("ifeq" | "ifneq" | "ifdef" | "ifndef" | "define") => depth += 1,
            Some("endif" | "endef") => depth -= 1,
            Some("" | "else") => {}
            _ => {
                let target = line.split('=').next().unwrap_or_default();
                let is_assignment =
                    line.contains('=') && !target.trim_end_matches(':').contains(':');
                is_in_rule = !is_assignment && target.contains(':');
            }
        }
        let assignment = line
            .strip_prefix(variable)
            .and_then(|it| it.split_once('='));
        let Some((operator, new)) = assignment else {
            continue;
        };
        if depth > 0 || (is_overridden && !overrides) {
            continue;
        }
        value = match (operator.trim(), value.take()) {
            ("" | ":" | "::" | ":::", _) | ("?" | "+", None) => Some(new.into()),
            ("+", Some(old)) => Some(format!("{old} {new}")),
            ("!", _) => Some(format!("$(shell {new})")),
            (_, old) => {
                value = old;
                continue;
            }
        };
        is_overridden |= overrides;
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
            (
                "A = 1\nsmall:\n\n\tA=2 run\nB := c:d\n\tA += 3",
                Some("1  3"),
            ),
            ("override\tA = 1\nA = 2\nsmall: A = 3", Some("1")),
            ("export define B\nA = 1\nendef\nifdef C\nA = 2\nendif", None),
            ("A = 1\nA != echo 2", None),
        ] {
            assert_eq!(super::value(text, "A").as_deref(), expected, "{text}");
        }
    }
}
