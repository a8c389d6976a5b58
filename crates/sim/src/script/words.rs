//! The words of one line of a script, and the numbers, times and texts that they stand for.

use std::iter::Peekable;
use std::vec;

use crate::world::{Time, micros};

/// Opening and closing. Some editors curl quotes as they are typed.
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

pub(super) type Result<T> = std::result::Result<T, String>;

/// What is left of a line.
pub(super) struct Words(Peekable<vec::IntoIter<String>>);

impl Words {
    /// Unlike a shell's splitting, this leaves backslashes to [`Self::text`], quoted or not.
    pub fn of(line: &str) -> Result<Self> {
        let (mut words, mut rest) = (Vec::new(), line.trim_start());
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let (word, after) = match QUOTES.iter().find(|(opening, _)| *opening == first) {
                Some(&(_, closing)) => {
                    let inside = &rest[first.len_utf8()..];
                    let length = quoted_length(inside, closing).ok_or("a quote is not closed")?;
                    (&inside[..length], &inside[length + closing.len_utf8()..])
                }
                None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
            };
            words.push(word.to_owned());
            rest = after.trim_start();
        }
        Ok(Self(words.into_iter().peekable()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }

    /// Reads the next word, which should be `what`.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let word = self
            .0
            .next()
            .ok_or(format!("expected {what}, but the line ends"))?;
        read(&word).ok_or(format!("expected {what}, but found {word:?}"))
    }

    pub fn skip(&mut self, keyword: &str) -> bool {
        self.0
            .next_if(|word| word.eq_ignore_ascii_case(keyword))
            .is_some()
    }

    pub fn number<T: TryFrom<i64>>(&mut self, what: &str, least: i64, most: i64) -> Result<T> {
        self.take(&format!("{what} from {least} to {most}"), |word| {
            let number = match word.to_ascii_lowercase().strip_prefix("0x") {
                Some(hex) => i64::from_str_radix(hex, 16),
                None => word.parse(),
            };
            number
                .ok()
                .filter(|number| (least..=most).contains(number))?
                .try_into()
                .ok()
        })
    }

    pub fn time(&mut self) -> Result<Time> {
        let read = |word: &str| humantime::parse_duration(word).ok().map(micros);
        self.take("a time such as 250ms, 1.5s, 10min or 2days", read)
    }

    /// The position of the next word among `names`.
    pub fn name(&mut self, what: &str, names: &str) -> Result<u8> {
        let names: Vec<_> = names.split_whitespace().collect();
        let position = |word: &str| {
            names
                .iter()
                .position(|name| name.eq_ignore_ascii_case(word))
        };
        Ok(self.take(&format!("{what} ({})", names.join(", ")), position)? as u8)
    }

    pub fn rest<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        std::iter::from_fn(|| self.0.peek().is_some().then(|| read(self))).collect()
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        self.rest(|words| words.number("a byte", 0, 255))
    }

    pub fn text(&mut self) -> Result<Vec<u8>> {
        self.take(
            r#"a quoted text, with no escapes but \n, \r, \t, \\, \" and \xHH"#,
            unescape,
        )
    }

    pub fn end(&mut self) -> Result<()> {
        match self.0.next() {
            Some(word) => Err(format!("expected the end of the line, but found {word:?}")),
            None => Ok(()),
        }
    }
}

/// The length of what stands before `quote`, which a backslash hides.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|c| {
        let ends = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        ends
    })
}

fn unescape(mut text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        let (byte, rest) = match escape.split_at_checked(1)? {
            ("n", rest) => (b'\n', rest),
            ("r", rest) => (b'\r', rest),
            ("t", rest) => (b'\t', rest),
            (itself @ ("\\" | "\"" | "'"), rest) => (itself.as_bytes()[0], rest),
            ("x", rest) => (u8::from_str_radix(rest.get(..2)?, 16).ok()?, &rest[2..]),
            _ => return None,
        };
        bytes.extend(plain.bytes().chain([byte]));
        text = rest;
    }
    bytes.extend(text.bytes());
    Some(bytes)
}
