//! Why a file cannot be read, and what to do about it.

use std::borrow::Cow;

/// The largest file that is read. It keeps every index within 32 bits.
pub const MAX_EXECUTABLE_BYTES: usize = 256 << 20;

/// Why a file is not a usable bytecode executable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the file is empty\nhelp: link the program again with ocamlc")]
    Empty,
    #[error(
        "the bytecode executable is truncated\n\
         help: copy the whole file, or link the program again with ocamlc"
    )]
    Truncated,
    #[error(
        "this is not an OCaml bytecode executable\n\
         help: give .ml files, or an executable linked by ocamlc (the .bc target in dune)"
    )]
    Foreign,
    #[error(
        "this is a native executable, not OCaml bytecode\n\
         help: link with ocamlc rather than ocamlopt, and without -output-complete-exe \
         (in dune, build the .bc target of `(modes byte)`)"
    )]
    Native,
    #[error(
        "this is a compiled OCaml module, interface or library, not an executable\n\
         help: link it first, as in `ocamlc -g -o main.bc main.cmo`"
    )]
    NotLinked,
    #[error(
        "unsupported OCaml version: this bytecode (format {format}) is older than OCaml 4.12\n\
         help: compile the program with OCaml 4.12 to 5.4"
    )]
    TooOld { format: u16 },
    #[error(
        "unsupported OCaml version: this bytecode (format {format}) is newer than OCaml 5.4\n\
         help: compile the program with OCaml 4.12 to 5.4"
    )]
    TooNew { format: u16 },
    #[error(
        "the file has {bytes} bytes, over the limit of {MAX_EXECUTABLE_BYTES}\n\
         help: link fewer libraries, or link without -g"
    )]
    TooLarge { bytes: usize },
    #[error(
        "the bytecode executable is damaged: in its {section} section, {cause}\n\
         help: link the program again with a stock ocamlc"
    )]
    Damaged {
        section: &'static str,
        cause: String,
    },
}

/// What is wrong inside a section. It completes the sentence of [`Error::Damaged`].
#[derive(Debug)]
pub(super) struct Flaw(pub Cow<'static, str>);

impl Flaw {
    #[cold]
    pub fn new(cause: impl Into<Cow<'static, str>>) -> Self {
        Self(cause.into())
    }
}
