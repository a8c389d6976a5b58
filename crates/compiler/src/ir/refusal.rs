//! What the VM cannot run, in words for the program's author.

use std::fmt;

/// Something that is an error only if the program can reach it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Primitive {
        name: String,
        arity: usize,
    },
    /// A primitive of one of the libraries that come with OCaml.
    Desktop {
        name: String,
        library: &'static str,
    },
    WideInt(i64),
    WideNativeint(i64),
    /// The first line of a shim that makes no sense.
    Shim(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Desktop {
                name,
                library: "str",
            } => write!(
                out,
                "needs the primitive {name:?} of the library str, which is written in C\nhelp: avoid that function; the library re has regular expressions in OCaml"
            ),
            Self::Desktop { name, library } => write!(
                out,
                "needs the primitive {name:?} of the library {library}, which needs an operating system\nhelp: avoid that function; time, input and concurrency are in Riot"
            ),
            Self::Primitive { name, .. } if name.starts_with("caml_") => write!(
                out,
                "needs the primitive {name:?}, which this VM does not have\nhelp: avoid that function if it depends on the stock runtime; define one of your own in a C file beside main.ml"
            ),
            Self::Primitive { name, arity } => write!(
                out,
                "needs the external {name:?} of arity {arity}, which is unknown\nhelp: check its name and arguments; one that is written in C or Rust works only in a RIOT application"
            ),
            Self::WideInt(int) => write!(
                out,
                "uses the int {int}, which does not fit in 31 bits\nhelp: make it an Int32 or an Int64"
            ),
            Self::Shim(line) => write!(
                out,
                "has the external {line:?}, whose signature is malformed or has another arity\nhelp: write its module again with `ocaml-riot bind`"
            ),
            Self::WideNativeint(int) => write!(
                out,
                "uses the nativeint {int}, which does not fit in 32 bits\nhelp: make it an Int64"
            ),
        }
    }
}
