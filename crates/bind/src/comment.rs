//! A declaration's comment, which may be Doxygen's.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Direction {
    #[default]
    Unknown,
    In,
    Out,
    Both,
}

#[derive(Clone, Debug, Default)]
pub struct Comment {
    /// What may be copied to the module.
    pub paragraphs: Vec<String>,
    /// For a parameter: what `@param` says of it, copied or not.
    pub direction: Direction,
    pub description: String,
}

/// The text between the marks of a comment, in blocks that begin at a command or after an empty line.
fn blocks(raw: &str) -> Vec<String> {
    let mut blocks = vec![String::new()];
    for line in raw.lines() {
        let line = line.trim().trim_end_matches("*/");
        let line = line.trim_start_matches(['/', '*', '!', '<']).trim();
        let is_command = line.starts_with(['@', '\\']) && !is_inline(&line[1..]);
        if line.is_empty() || is_command {
            blocks.push(String::new());
        }
        let block = blocks.last_mut().expect("there is one from the start");
        for word in line.split_whitespace() {
            if !word.strip_prefix(['@', '\\']).is_some_and(is_inline) {
                *block += &format!("{word} ");
            }
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks
}

/// Whether a command only marks up the next word.
fn is_inline(command: &str) -> bool {
    let name = command.split(' ').next().unwrap_or_default();
    ["p", "c", "a", "b", "e", "ref"].contains(&name)
}

impl Comment {
    pub fn of(raw: &str, is_copied: bool) -> Self {
        let paragraph = |block: String| {
            let Some(command) = block.strip_prefix(['@', '\\']) else {
                return Some(block);
            };
            let (name, text) = command.split_once(' ')?;
            match name {
                "brief" | "details" => Some(text.into()),
                "return" | "returns" | "retval" => Some(format!("Returns {text}")),
                "note" | "warning" | "pre" | "post" | "deprecated" => Some(format!(
                    "{}{}: {text}",
                    name[..1].to_uppercase(),
                    &name[1..]
                )),
                _ => None,
            }
        };
        let paragraphs = blocks(raw).into_iter().filter_map(paragraph);
        Self {
            paragraphs: paragraphs.filter(|_| is_copied).collect(),
            ..Self::default()
        }
    }

    /// What a function's comment says of one parameter.
    pub fn of_parameter(raw: &str, name: &str, is_copied: bool) -> Self {
        let about = |block: String| {
            let rest = block.strip_prefix(['@', '\\'])?.strip_prefix("param")?;
            let (ways, rest) = match rest.trim_start().strip_prefix('[') {
                Some(rest) => rest.split_once(']')?,
                None => ("", rest),
            };
            let text = rest.trim_start().strip_prefix(name)?.strip_prefix(' ')?;
            Some(Self {
                paragraphs: Vec::from_iter(is_copied.then(|| text.to_owned())),
                direction: match (ways.contains("in"), ways.contains("out")) {
                    (false, false) => Direction::Unknown,
                    (true, false) => Direction::In,
                    (false, true) => Direction::Out,
                    (true, true) => Direction::Both,
                },
                description: text.to_lowercase(),
            })
        };
        blocks(raw).into_iter().find_map(about).unwrap_or_default()
    }

    /// Its paragraphs, as they can stand in a comment of OCaml.
    pub fn escaped(&self) -> impl Iterator<Item = String> {
        let paragraphs = self.paragraphs.iter().map(|text| escape(text.trim()));
        paragraphs.filter(|text| !text.is_empty())
    }
}

/// Text that neither OCaml's lexer nor its documentation tools take for anything else.
pub fn escape(text: &str) -> String {
    let text = text.replace('{', "(").replace('}', ")").replace('"', "'");
    let text = text.replace("(*", "( *").replace("*)", "* )");
    (text.replace('@', "\\@").replace('[', "\\[")).replace(']', "\\]")
}

/// A piece of C, likewise.
pub fn code(text: &str) -> String {
    format!("[{}]", text.replace("(*", "( *").replace("*)", "* )"))
}

/// A documentation comment, wrapped. It is empty if there is nothing to say.
pub fn document(paragraphs: impl IntoIterator<Item = String>) -> String {
    let mut wrapped = Vec::new();
    for paragraph in paragraphs {
        let (mut text, mut column) = (String::new(), 0);
        for word in paragraph.split_whitespace() {
            if column + word.len() > 90 && column > 0 {
                (text, column) = (text + "\n    ", 0);
            } else if column > 0 {
                text.push(' ');
            }
            (text, column) = (text + word, column + word.len() + 1);
        }
        wrapped.push(text);
    }
    match wrapped.is_empty() {
        true => String::new(),
        false => format!("(** {} *)\n", wrapped.join("\n\n    ")),
    }
}
