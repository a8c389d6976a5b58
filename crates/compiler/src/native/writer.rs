//! The text of a node in the making, to which [`body`](super::body) and
//! [`collecting`](super::collecting) add statements.

use super::chunk::Chunk;
use super::descriptors::Descriptors;
use super::frame::Vars;
use super::graph::Piece;
use super::locals::{Locals, words};
use super::names;
use crate::ir::*;
use std::collections::BTreeMap;

/// How a node chooses among its edges.
pub enum Choice {
    /// It has one, or none.
    Only,
    /// The condition for the first of two.
    If(String),
    /// A number, and the pattern of each edge.
    Match(String, Vec<String>),
}

pub struct Body<'a> {
    pub text: String,
    pub choice: Choice,
    pub locals: Locals<'a>,
    /// How many words it leaves in the carriers for its edge.
    pub carried: usize,
}

pub struct Writer<'a, 'chunk> {
    pub chunk: &'chunk mut Chunk<'a>,
    pub piece: Piece,
    pub body: Body<'a>,
    /// What outlives each instruction that can call or collect.
    pub live: BTreeMap<usize, Vars>,
    /// The bytes that have been taken from the heap for blocks yet to be made.
    pub taken: u32,
}

impl Writer<'_, '_> {
    pub fn line(&mut self, line: String) {
        self.body.text += &line;
        self.body.text.push('\n');
    }

    pub fn descriptors(&mut self) -> &mut Descriptors {
        self.chunk.descriptors_of(self.piece.function)
    }

    /// The expression for `operand`. A variable that is only in the frame is loaded first.
    pub fn read(&mut self, operand: Operand) -> String {
        let object = |id: ObjectId| {
            let region = if self.chunk.whole.program.objects[id].constant {
                "flash"
            } else {
                "ram"
            };
            format!("m.{region}({})", names::offset_of(Item::Object(id)))
        };
        match operand {
            Operand::Var(var) => {
                self.body.locals.load(var, &mut self.body.text);
                self.body.locals.name(var)
            }
            Operand::Object(id) => object(id),
            Operand::Inside(id, index) => {
                format!("{}.wrapping_add({})", object(id), index.wrapping_mul(4))
            }
            Operand::Code(id) => format!("m.flash({})", names::offset_of(Item::Function(id))),
            Operand::Pair(bits) => format!("{bits}u64"),
            _ => format!("{}u32", operand.bits().unwrap_or(0)),
        }
    }

    pub fn read_all(&mut self, operands: &[Operand]) -> String {
        let expressions: Vec<_> = operands.iter().map(|&operand| self.read(operand)).collect();
        expressions.join(", ")
    }

    pub fn read_words(&mut self, operand: Operand) -> Vec<String> {
        words(
            self.read(operand),
            self.body.locals.frame.function.repr(operand),
        )
    }
}
