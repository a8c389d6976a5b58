//! The sets of whole programs. Each is a folder, whose `baseline.tsv` lists them with their peers' figures.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result};

use super::measure::{Pair, Subject};

/// A row of a `baseline.tsv`.
pub struct Baseline {
    /// The source's path in `bench/`, less `.ml`.
    pub name: String,
    pub n: u64,
    outputs: [String; 2],
    figures: HashMap<String, u64>,
}

impl Baseline {
    pub fn figure(&self, column: &str) -> Result<u64> {
        let figure = self.figures.get(column).copied();
        figure.with_context(|| format!("baseline.tsv has no {column} for {}", self.name))
    }

    /// Counts `subject`, which is this program as `who` runs it. Fails unless it prints what it should.
    pub fn count(&self, who: &str, subject: &dyn Subject) -> Result<Pair> {
        let expected = self.outputs.each_ref().map(String::as_str);
        let pair = subject.pair("", self.n);
        pair.and_then(|pair| pair.checked(expected))
            .with_context(|| format!("{} failed on {who}", self.name))
    }
}

/// Whether a program is mostly floating point, which the peers may do in hardware. Means leave it out.
pub fn is_float(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.starts_with("float_") || file.starts_with("single_")
}

/// The folder of `set` within `bench/`, as a prefix of its programs' names.
pub fn prefix(set: &str) -> String {
    match set {
        "main" => String::new(),
        _ => format!("{set}/"),
    }
}

pub fn read(set: &str) -> Result<Vec<Baseline>> {
    let prefix = prefix(set);
    let text = fs::read_to_string(super::path(&format!("{prefix}baseline.tsv")))?;
    let mut lines = text.lines();
    let columns = lines.next().unwrap_or_default().split('\t');
    let row = |line: &str| {
        let [name, n, output_n, output_2n, figures @ ..] =
            &line.split('\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let figures = columns.clone().skip(4).zip(figures);
        Some(Baseline {
            name: format!("{prefix}{name}"),
            n: n.parse().ok()?,
            outputs: [output_n.to_string(), output_2n.to_string()],
            figures: figures
                .map(|(column, cell)| Some((column.into(), cell.parse().ok()?)))
                .collect::<Option<_>>()?,
        })
    };
    lines
        .map(|line| row(line).with_context(|| format!("baseline.tsv has `{line}`")))
        .collect()
}
