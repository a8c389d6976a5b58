//! One Rust function for a set of OCaml functions.
//!
//! ```text
//! 'enter: loop {           from the interpreter, an exception or another slow path
//!     'dispatch: loop {    from a return or the application of a closure
//!         match state { the roots, with the nodes that they lead to }
//!         the tails that all nodes share
//! ```

use super::chunk::{Chunk, PAGE};
use super::frame::Frame;
use super::graph::Nodes;
use super::whole::Whole;
use super::{locals, structure};
use crate::emit::Assembled;
use crate::ir::*;
use ocaml_riot_vm::interpreter::native::CARRIED;
use std::collections::BTreeMap;

/// A chunk as Rust, and as its part of the image.
#[derive(Clone, Debug)]
pub struct Translated {
    /// The body of a function of `m` and `at`.
    pub text: String,
    /// The descriptors of its functions.
    pub functions: Vec<Assembled>,
    /// The other blocks of those that are only partly native.
    pub interpreted: Vec<Assembled>,
    pub pages: std::ops::Range<usize>,
}

/// Translates the functions of `frames`, whose states are numbered from the start of `first_page`.
pub fn chunk<'a>(
    whole: &'a Whole,
    frames: &'a BTreeMap<FunctionId, Frame<'a>>,
    first_page: usize,
) -> Translated {
    let nodes = Nodes::new(frames);
    let mut chunk = Chunk::new(whole, frames, &nodes, first_page);
    let mut text = String::from("let (mut state, mut target): (u32, u32);\n");
    let mut interpreted = Vec::new();
    for (&id, frame) in frames {
        interpreted.extend(chunk.begin(id, &nodes));
        let vars = frame.function.blocks.values().flat_map(Block::definitions);
        for var in vars.filter(|&var| frame.words(var) > 0) {
            text += &format!(
                "let mut {}: u{};\n",
                locals::name(id, var),
                32 * frame.words(var)
            );
        }
    }
    let nodes_text = structure::write(&mut chunk, &nodes);
    text += "'enter: loop {\nlet Some(first) = m.enter(at) else { return at };\nstate = first;\n";
    text.extend((0..CARRIED).map(|index| format!("let mut a{index} = m.get({index});\n")));
    text += "'dispatch: loop {\nm.pin();\n";
    text.extend(chunk.tails.iter().rev().map(|tail| tail.label() + ": {\n"));
    text += &nodes_text;
    for tail in chunk.tails.clone() {
        text += &format!("}}\n{}\n", tail.code(&mut chunk));
    }
    Translated {
        text: text + "}\n}\n",
        functions: chunk.into_descriptors(),
        interpreted,
        pages: first_page..first_page + nodes.state_count().div_ceil(PAGE),
    }
}
