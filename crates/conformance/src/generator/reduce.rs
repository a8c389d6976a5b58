//! Shrinking a failing program.
//!
//! The generator marks each part of its text that has a simpler stand-in of the same type, so
//! reduction needs no parser. A candidate that no longer compiles simply does not fail.

const OPEN: char = '\u{1}';
const OR: char = '\u{2}';
const CLOSE: char = '\u{3}';

/// `text`, which the reducer may replace with `simpler`.
pub fn replaceable(text: &str, simpler: &str) -> String {
    format!("{OPEN}{text}{OR}{simpler}{CLOSE}")
}

/// `text`, which the reducer may drop.
pub fn optional(text: &str) -> String {
    replaceable(text, "")
}

/// Source text with marks.
#[derive(Clone)]
pub struct Marked(pub String);

impl Marked {
    pub fn source(&self) -> String {
        let mut hidden = false;
        let visible = |c: &char| {
            hidden = (hidden || *c == OR) && *c != CLOSE;
            !hidden && *c != OPEN && *c != CLOSE
        };
        self.0.chars().filter(visible).collect()
    }

    /// The text with the part that opens at `start` replaced, if that makes it shorter.
    fn simplified(&self, start: usize) -> Option<Self> {
        let mut depth = 0;
        let end = start
            + self.0[start..].find(|c| {
                depth += i32::from(c == OPEN) - i32::from(c == CLOSE);
                depth == 0
            })?;
        let or = self.0[..end].rfind(OR)?;
        let (before, simpler, after) = (&self.0[..start], &self.0[or + 1..end], &self.0[end + 1..]);
        (simpler.len() + 1 < or - start).then(|| Self(format!("{before}{simpler}{after}")))
    }

    /// The starts of the parts that have `level` others around them.
    fn starts(&self, level: usize) -> Vec<usize> {
        let mut depth = 0;
        let at_level = |&(_, c): &(usize, char)| {
            depth = depth + usize::from(c == OPEN) - usize::from(c == CLOSE);
            c == OPEN && depth == level + 1
        };
        self.0
            .char_indices()
            .filter(at_level)
            .map(|(start, _)| start)
            .collect()
    }

    /// Goes from the outside in, and backwards, so that uses go before their definitions.
    pub fn reduce(&self, mut fails: impl FnMut(&str) -> bool) -> Self {
        let mut best = self.clone();
        loop {
            let before = best.0.len();
            for level in 0.. {
                let starts = best.starts(level);
                if starts.is_empty() {
                    break;
                }
                for start in starts.into_iter().rev() {
                    if let Some(smaller) =
                        best.simplified(start).filter(|text| fails(&text.source()))
                    {
                        best = smaller;
                    }
                }
            }
            if best.0.len() == before {
                return best;
            }
        }
    }
}
