//! The recorded figures, and the gate that keeps them from growing.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};

const FILE: &str = "recorded.tsv";

/// A measurement for which less is better.
pub struct Figure {
    name: String,
    value: u64,
    tolerance_percent: u64,
    /// The most that the project promises, which recording does not raise.
    limit: u64,
}

impl Figure {
    pub fn bytes(name: &str, value: u64) -> Self {
        Self {
            name: format!("{name}, bytes"),
            value,
            tolerance_percent: 2,
            limit: u64::MAX,
        }
    }

    pub fn instructions(name: &str, value: u64) -> Self {
        Self {
            name: format!("{name}, instructions"),
            value,
            tolerance_percent: 3,
            limit: u64::MAX,
        }
    }

    pub fn cycles(name: &str, value: u64) -> Self {
        Self {
            name: format!("{name}, cycles"),
            ..Self::instructions(name, value)
        }
    }

    /// For a figure that any change moves at random, so that only its `limit` is of use.
    pub fn anywhere_up_to(self, limit: u64) -> Self {
        Self {
            tolerance_percent: 100 * limit,
            ..self.at_most(limit)
        }
    }

    pub fn at_most(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// What is wrong with it, given the `recorded` values.
    fn regression(&self, recorded: &BTreeMap<String, u64>) -> Option<String> {
        let Self {
            name,
            value,
            tolerance_percent,
            limit,
        } = self;
        match recorded.get(name) {
            _ if value > limit => Some(format!("{name}: {value}, over its limit of {limit}")),
            None => Some(format!("{name}: {value}, and none is recorded")),
            Some(old) if value * 100 > old * (100 + tolerance_percent) => Some(format!(
                "{name}: {value}, more than {tolerance_percent}% over {old}"
            )),
            Some(_) => None,
        }
    }
}

fn read() -> Result<BTreeMap<String, u64>> {
    let entry = |line: &str| {
        let (name, value) = line.split_once('\t')?;
        Some((name.to_owned(), value.parse().ok()?))
    };
    let text = fs::read_to_string(super::path(FILE))?;
    let entries = text
        .lines()
        .map(|line| entry(line).with_context(|| format!("{FILE} has `{line}`")));
    entries.collect()
}

/// Records `figures`, and keeps the values of those that were not measured.
pub fn write(figures: &[Figure]) -> Result<()> {
    let mut recorded = read()?;
    recorded.extend(
        figures
            .iter()
            .map(|figure| (figure.name.clone(), figure.value)),
    );
    let lines = recorded
        .iter()
        .map(|(name, value)| format!("{name}\t{value}\n"));
    Ok(fs::write(super::path(FILE), lines.collect::<String>())?)
}

/// Makes `tables` the content of the manual's section of results.
pub fn document(tables: &str) -> Result<()> {
    const HEADING: &str = "\n## Results\n\n";
    let path = testkit::root().join("docs/performance.md");
    let page = fs::read_to_string(&path)?;
    let (before, rest) = page
        .split_once(HEADING)
        .context("the page has no results")?;
    let after = rest.find("\n## ").map_or("", |end| &rest[end..]);
    Ok(fs::write(
        &path,
        format!("{before}{HEADING}{}\n{after}", tables.trim_end()),
    )?)
}

pub fn check(figures: &[Figure]) -> Result<()> {
    let recorded = read()?;
    let regressions: Vec<_> = figures
        .iter()
        .filter_map(|figure| figure.regression(&recorded))
        .collect();
    ensure!(
        regressions.is_empty(),
        "these figures have grown:\n  {}\nhelp: if that is meant, run `cargo xtask bench --quick --native --hot --record`",
        regressions.join("\n  ")
    );
    println!(
        "All {} figures are within their recorded values.",
        figures.len()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Figure;

    #[test]
    fn allows_two_percent_of_size_and_three_of_speed_up_to_the_limit() {
        let recorded = [("a, bytes".into(), 1000), ("a, instructions".into(), 1000)].into();
        let passes = |figure: Figure| figure.regression(&recorded).is_none();
        assert!(passes(Figure::bytes("a", 1020)) && !passes(Figure::bytes("a", 1021)));
        assert!(
            passes(Figure::instructions("a", 1030)) && !passes(Figure::instructions("a", 1031))
        );
        assert!(!passes(Figure::bytes("new", 1)));
        assert!(passes(Figure::bytes("a", 1010).at_most(1010)));
        assert!(!passes(Figure::bytes("a", 1010).at_most(1009)));
    }
}
