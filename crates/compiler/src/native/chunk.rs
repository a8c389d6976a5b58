//! One Rust function for a set of OCaml functions.
//!
//! ```text
//! 'enter: loop {           from the interpreter, an exception or another slow path
//!     'dispatch: loop {    from a return or the application of a closure
//!         match state { the roots, with the nodes that they lead to }
//!         the tails that all nodes share
//! ```

use super::frame::Frame;
use super::graph::{Nodes, Piece};
use super::sites::Sites;
use super::{locals, structure};
use crate::emit::Assembled;
use crate::ir::*;
use ocaml_riot_vm::interpreter::native::CARRIED;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// States that share a high byte belong to one chunk.
pub const PAGE: usize = 256;

/// A way out of a function. A count says how many carriers are set, or how many arguments there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tail {
    /// To a caller that is known to be in this chunk.
    Return,
    ReturnAnywhere,
    Apply(usize),
    /// Goes on at `state`.
    Dispatch(usize),
    /// Calls `target` by way of the VM: it lies outside the chunk, or the stack must grow.
    Call(usize),
    Raise,
    OutOfBounds,
    DivisionByZero,
    Halt,
}

impl Tail {
    fn label(self) -> String {
        format!("'to_{self:?}")
            .replace('(', "_")
            .replace(')', "")
            .to_lowercase()
    }

    fn code(self) -> String {
        let dispatch = |count: usize| {
            let unused: String = (count..CARRIED)
                .map(|index| format!("a{index} = any(); "))
                .collect();
            unused + "continue 'dispatch;"
        };
        let store = |count: usize| -> String {
            (0..count.min(CARRIED))
                .map(|index| format!("m.set({index}, a{index}); "))
                .collect()
        };
        let enter = |registers: &str| format!("at = {registers}; continue 'enter;");
        match self {
            Self::Return => format!("state = m.state(m.link()); {}", dispatch(1)),
            Self::ReturnAnywhere => format!(
                "if m.owns(m.link()) {{ {} }}\nreturn m.leave(a0);",
                Self::Return.code()
            ),
            Self::Apply(count) => format!(
                "let closure = {};\nif let Some(code) = m.code(closure, {count}) && m.owns(code) {{ state = m.state(code); {} }}\nrarely(); {}{}",
                if count < CARRIED {
                    format!("a{count}")
                } else {
                    format!("m.get({count})")
                },
                dispatch(count + 1),
                store(count + 1),
                enter(&format!("m.apply(closure, {count})")),
            ),
            Self::Dispatch(count) => dispatch(count),
            Self::Call(count) => store(count) + &enter("m.call(target)"),
            Self::Raise => "rarely(); ".to_owned() + &enter("m.raise(a0)"),
            Self::OutOfBounds | Self::DivisionByZero => {
                enter(&format!("m.fail(0, Fault::{self:?})"))
            }
            Self::Halt => "rarely(); return m.halt();".into(),
        }
    }
}

pub struct Chunk<'a> {
    pub program: &'a Program,
    /// Whether each check and allocation keeps its position in the source, for backtraces.
    pub positions: bool,
    pub frames: &'a BTreeMap<FunctionId, Frame<'a>>,
    /// The functions that may return to code outside the chunk.
    exposed: FxHashSet<FunctionId>,
    first_state: usize,
    states: FxHashMap<Piece, usize>,
    is_wide: bool,
    sites: BTreeMap<FunctionId, Sites>,
    tails: BTreeSet<Tail>,
}

/// A chunk as Rust, and as its part of the image.
#[derive(Clone, Debug)]
pub struct Translated {
    /// The body of a function of `m` and `at`.
    pub text: String,
    pub functions: Vec<Assembled>,
    pub pages: std::ops::Range<usize>,
}

/// `entered` are the functions that something outside the chunk may call.
pub fn translate<'a>(
    program: &'a Program,
    frames: &'a BTreeMap<FunctionId, Frame<'a>>,
    entered: FxHashSet<FunctionId>,
    first_page: usize,
    positions: bool,
) -> Translated {
    let nodes = Nodes::new(frames);
    let mut chunk = Chunk {
        program,
        positions,
        frames,
        exposed: with_tail_callees(entered, frames),
        first_state: first_page * PAGE,
        states: nodes.states.clone(),
        is_wide: nodes.roots.len() > PAGE,
        sites: BTreeMap::new(),
        tails: BTreeSet::new(),
    };
    let mut text = String::from("let (mut state, mut target): (u32, u32);\n");
    for (&id, frame) in frames {
        let (mut slot, mut values) = (0, Vec::new());
        for param in frame.function.params() {
            values.extend(
                (frame.reprs[*param] == Repr::Value && frame.live[ENTRY].contains(param))
                    .then_some(slot),
            );
            slot += frame.words(*param);
        }
        let entry = &frame.function.blocks[ENTRY];
        let at = entry.instrs.first().map_or(entry.end.at, |first| first.at);
        chunk.sites.insert(
            id,
            Sites::new(id, chunk.state(Piece::entry(id)), &values, at),
        );
        for var in frame
            .function
            .blocks
            .values()
            .flat_map(Block::definitions)
            .filter(|&var| frame.words(var) > 0)
        {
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
    text.extend(
        chunk
            .tails
            .iter()
            .map(|tail| format!("}}\n{}\n", tail.code())),
    );
    Translated {
        text: text + "}\n}\n",
        functions: chunk
            .sites
            .into_values()
            .map(|sites| sites.assembled)
            .collect(),
        pages: first_page..first_page + nodes.roots.len().div_ceil(PAGE),
    }
}

fn with_tail_callees(
    mut functions: FxHashSet<FunctionId>,
    frames: &BTreeMap<FunctionId, Frame>,
) -> FxHashSet<FunctionId> {
    let mut pending: Vec<_> = functions.iter().copied().collect();
    while let Some(id) = pending.pop() {
        let blocks = frames
            .get(&id)
            .into_iter()
            .flat_map(|frame| frame.function.blocks.values());
        for call in blocks.filter_map(Block::tail_call) {
            if let Op::Call(callee) = call.op
                && functions.insert(callee)
            {
                pending.push(callee);
            }
        }
    }
    functions
}

impl Chunk<'_> {
    pub fn sites_of(&mut self, id: FunctionId) -> &mut Sites {
        self.sites
            .get_mut(&id)
            .expect("the function is in this chunk")
    }

    /// The state of a piece, as the image has it.
    pub fn state(&self, piece: Piece) -> usize {
        self.first_state + self.states[&piece]
    }

    /// The state of the root of this index, as the dispatcher reads it.
    pub fn case(&self, root: usize) -> usize {
        root + if self.is_wide { self.first_state } else { 0 }
    }

    /// Sites that differ only in their position are one, unless backtraces tell them apart.
    pub fn place(&self, at: Place) -> Place {
        if self.positions { at } else { Place::default() }
    }

    /// The expression that leads to a tail.
    pub fn go(&mut self, tail: Tail) -> String {
        self.tails.insert(tail);
        format!("break {}", tail.label())
    }

    pub fn return_from(&self, id: FunctionId) -> Tail {
        if self.exposed.contains(&id) {
            Tail::ReturnAnywhere
        } else {
            Tail::Return
        }
    }

    /// `args` less a last one, the closure, that `callee` does not read.
    pub fn needed<'args>(&self, callee: FunctionId, args: &'args [Operand]) -> &'args [Operand] {
        let callee = &self.program.functions[callee];
        let is_unread = |&param: &Var| callee.operands().all(|operand| operand != param.into());
        &args[..args.len() - usize::from(callee.params().last().is_some_and(is_unread))]
    }
}
