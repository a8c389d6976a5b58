//! Externals whose name is a piece of C, as `ocaml-riot bind` writes them.
//!
//! ```text
//! C1 direct abs(x -1073741824..1073741823) -> int
//! #include "stdlib.h"
//! return abs(_0);
//! ```
//!
//! The first line has the format's version, perhaps a [`Mode`], a name for messages, and a
//! [`Signature`]. The rest is the body of a C function, whose arguments are `_0`, `_1` and so on, with
//! `_0_length` for a string. Lines that begin with `#include` or `static` go before that function.
//!
//! [`c`] writes the C around it, and [`rust`] the firmware's calls.

mod c;
pub(crate) mod rust;

use crate::options::{Backtraces, Options};
use crate::{Compiled, Error, flow, lift, read};
use ocaml_riot_vm::shim::{Answer, Parameter, Signature};
use ocaml_riot_vm::{Effect, Primitive, Returns, Use, Value, block};

pub use c::CFile;

/// How each of these names begins.
pub(crate) const PREFIX: &str = "C1 ";
/// `constant header claim value` is the value. If the program uses that, C checks the claim.
pub(crate) const CONSTANT: &str = "C1 constant";
/// Whether the program is compiled for the simulator.
pub(crate) const SIMULATED: &str = "C1 simulated";

/// A job notes its strings in the bits of one word.
const MOST_CELLS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    /// The body only calls the function of this name, which has a symbol. A firmware may call that instead.
    Direct,
    /// The body runs on a thread of its own, with copies of the strings. The call gives the job's number.
    Worker,
    /// The body only touches memory, so the simulator can build it without its header.
    Data,
}

#[derive(Clone, Copy, Debug)]
pub struct Shim {
    /// The external's whole name.
    text: &'static str,
    pub signature: Signature,
    pub mode: Mode,
}

/// That a constant has, in its header, the value that it has in OCaml.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Claim {
    header: &'static str,
    /// As in `NAME == 4`.
    equation: &'static str,
}

fn bounds<T: std::str::FromStr>(text: &str) -> Option<(T, T)> {
    let (least, most) = text.split_once("..")?;
    Some((least.parse().ok()?, most.parse().ok()?))
}

fn parameter(text: &'static str) -> Option<(&'static str, Parameter)> {
    let words: Vec<_> = text.split_whitespace().collect();
    let (&name, kind) = words.split_first()?;
    let kind = match *kind {
        ["unit"] => Parameter::Unit,
        ["bool"] => Parameter::Bool,
        ["int32"] => Parameter::Int32,
        ["int64"] => Parameter::Int64,
        ["float"] => Parameter::Float,
        ["pointer"] => Parameter::Pointer,
        ["text"] => Parameter::Text,
        [kind @ ("string" | "bytes"), ref rest @ ..] if rest.len() <= 2 => {
            let any = Some((0, block::MAX_STRING));
            let (least, most) = rest.first().map_or(any, |range| bounds(range))?;
            let step = |step: &&str| step.strip_prefix('/')?.parse().ok();
            Parameter::Buffer {
                is_written: kind == "bytes",
                least,
                most,
                step: rest.get(1).map_or(Some(1), step)?,
            }
        }
        [range] => {
            let (least, most) = match range {
                "int" => (Value::MIN_INT, Value::MAX_INT),
                "unsigned" => (0, Value::MAX_INT),
                range => bounds(range)?,
            };
            Parameter::Int { least, most }
        }
        _ => return None,
    };
    Some((name, kind))
}

fn answer(text: &str) -> Option<Answer> {
    Some(match text {
        "unit" => Answer::Unit,
        "bool" => Answer::Bool,
        "int" => Answer::Int,
        "unsigned" => Answer::Unsigned,
        "int32" => Answer::Int32,
        "uint32" => Answer::Unsigned32,
        "int64" => Answer::Int64,
        "float" => Answer::Float,
        "pointer" => Answer::Pointer,
        "text" => Answer::Text,
        _ => return None,
    })
}

impl Shim {
    /// The shim that an external's name describes, if it is one.
    pub fn parse(text: &'static str) -> Option<Self> {
        let first = text.strip_prefix(PREFIX)?.lines().next()?;
        let (head, rest) = first.split_once('(')?;
        let (parameters, result) = rest.split_once(") ->")?;
        let (mode, name) = match head.split_once(' ') {
            None => (Mode::Plain, head),
            Some(("direct", name)) => (Mode::Direct, name),
            Some(("worker", name)) => (Mode::Worker, name),
            Some(("data", name)) => (Mode::Data, name),
            Some(_) => return None,
        };
        let parameters: Option<Vec<_>> = parameters.split(',').map(parameter).collect();
        let signature = Signature {
            name,
            // Rows are static, since most come from tables. A program has few of these.
            parameters: parameters?.leak(),
            answer: answer(result.trim())?,
        };
        let is_sound = signature.cells().max(signature.parameters.len()) <= MOST_CELLS
            && (mode != Mode::Worker || signature.answer == Answer::Int);
        is_sound.then_some(Self {
            text,
            signature,
            mode,
        })
    }

    pub(crate) fn of(row: &Primitive) -> Option<Self> {
        Self::parse(row.names.last()?)
    }

    /// Tells it from every other shim.
    fn key(&self) -> String {
        let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = self.text.bytes().fold(0xcbf2_9ce4_8422_2325, mix);
        let name = self.signature.name;
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        format!("{name}_{:08x}", (hash ^ hash >> 32) as u32)
    }

    /// The symbol of its [`Thunk`](ocaml_riot_vm::shim::Thunk).
    pub fn thunk(&self) -> String {
        format!("ocaml_vm_thunk_{}", self.key())
    }

    /// The symbol of the C function that has its body.
    fn symbol(&self) -> String {
        format!("ocaml_vm_shim_{}", self.key())
    }

    /// Nothing escapes to C, which sees only numbers and bytes. The first name is short, and as unique as the text.
    pub(crate) fn row(&self) -> Primitive {
        let usage = |&(_, kind): &(_, Parameter)| match kind {
            Parameter::Unit => Use::Unit,
            Parameter::Bool => Use::Bool,
            Parameter::Int { .. } => Use::Int,
            Parameter::Int32 => Use::Int32,
            Parameter::Int64 | Parameter::Pointer => Use::Int64,
            Parameter::Float => Use::Float,
            Parameter::Buffer { is_written, .. } if is_written => Use::Write,
            Parameter::Text | Parameter::Buffer { .. } => Use::Read,
        };
        Primitive {
            names: vec![&*self.module().leak(), self.text].leak(),
            path: "",
            arguments: Vec::from_iter(self.signature.parameters.iter().map(usage)).leak(),
            returns: match self.signature.answer {
                Answer::Unit => Returns::Unit,
                Answer::Bool => Returns::Bool,
                Answer::Int | Answer::Unsigned => Returns::Int,
                Answer::Int32 | Answer::Unsigned32 => Returns::Int32,
                Answer::Int64 | Answer::Pointer => Returns::Int64,
                Answer::Float => Returns::Float,
                Answer::Text => Returns::String,
            },
            effect: Effect::World,
            roles: &[],
            needs: None,
        }
    }
}

impl Claim {
    /// A primitive that stands for the constant, so that the analysis tells whether that is used.
    pub(crate) fn row(header: &'static str, equation: &'static str) -> Primitive {
        Primitive {
            names: vec![CONSTANT, header, equation].leak(),
            path: "",
            arguments: &[],
            returns: Returns::Any,
            effect: Effect::Pure,
            roles: &[],
            needs: None,
        }
    }

    /// Those of the constants that the program uses. The others may differ on this board, or be missing.
    pub(crate) fn all(
        executable: &read::Executable,
        options: &Options,
    ) -> Result<Vec<Self>, Error> {
        if !executable.primitives.iter().any(|name| name == CONSTANT) {
            return Ok(Vec::new());
        }
        let sees = lift::Sees {
            lifetimes: false,
            backtraces: Backtraces::None,
            constants: false,
        };
        let program = lift::program(executable, options, sees)?;
        let used = flow::analyse(&program).primitives_with_used_result(&program);
        let claim = |id| match *program.primitives[id].names {
            [CONSTANT, header, equation] => Some(Self { header, equation }),
            _ => None,
        };
        let mut claims: Vec<_> = used.into_iter().filter_map(claim).collect();
        claims.sort();
        Ok(claims)
    }
}

impl Compiled {
    /// The C that the program's shims and constants need: a file for each set of headers.
    pub fn c_files(&self) -> Vec<CFile> {
        CFile::all(self.primitives().filter_map(Shim::of), &self.claims)
    }
}
