//! What the parts of one chunk share while they are written: its states, its descriptors and its tails.
//!
//! A *state* is the number of a place at which the chunk can be entered. A *tail* is code at the
//! chunk's end, to which all the places that leave a function in the same way jump.

use super::descriptors::{Descriptors, way_in};
use super::frame::Frame;
use super::graph::{FIRST_STATE, Nodes, Piece, Role};
use super::names;
use super::whole::Whole;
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
    /// To a caller outside the chunk.
    Return,
    /// A closure that lies outside the chunk, takes another number of arguments or lacks stack.
    Apply(usize),
    /// Calls `target` by way of the VM: it lies outside the chunk, or the stack must grow.
    Call(usize),
    /// Runs the effect instruction that is the function `target`.
    Effect(Opcode, usize),
    /// Has the interpreter go on at `target`.
    Interpret,
    /// Raises `a0` with the key `a1`, at the descriptor `target`.
    Raise,
    OutOfBounds,
    DivisionByZero,
    Halt,
}

/// The expression for the word of this index among a call's arguments.
pub fn carrier(index: usize) -> String {
    if index < CARRIED {
        format!("a{index}")
    } else {
        format!("m.get({index})")
    }
}

impl Tail {
    pub fn label(self) -> String {
        format!("'to_{self:?}")
            .replace(['(', ' '], "_")
            .replace([',', ')'], "")
            .to_lowercase()
    }

    /// The tail's statements.
    pub fn code(self, chunk: &mut Chunk) -> String {
        let store = |count: usize| -> String {
            (0..count.min(CARRIED))
                .map(|index| format!("m.set({index}, a{index}); "))
                .collect()
        };
        let enter = |registers: &str| format!("at = {registers}; continue 'enter;");
        match self {
            Self::Return => "rarely(); return m.leave(a0);".into(),
            Self::Apply(count) => {
                let apply = enter(&format!("m.apply({}, {count})", carrier(count)));
                format!("rarely(); {}{apply}", store(count + 1))
            }
            Self::Call(count) => store(count) + &enter("m.call(target)"),
            Self::Effect(opcode, count) => {
                store(count) + &enter(&format!("m.effect(target, handlers::{opcode:?})"))
            }
            Self::Interpret => "rarely(); return m.release(target);".into(),
            Self::Raise => format!(
                "if let Some(handler) = m.catch(a1) {{ {} }}\nrarely(); {}",
                chunk.dispatch("m.state(handler)", 1),
                enter("m.raise(target, a0, a1)"),
            ),
            Self::OutOfBounds | Self::DivisionByZero => {
                enter(&format!("m.fail(0, Fault::{self:?})"))
            }
            Self::Halt => "rarely(); return m.halt();".into(),
        }
    }
}

pub struct Chunk<'a> {
    pub whole: &'a Whole<'a>,
    pub frames: &'a BTreeMap<FunctionId, Frame<'a>>,
    /// The functions that may return to code outside the chunk.
    exposed: FxHashSet<FunctionId>,
    first_state: usize,
    states: FxHashMap<Piece, usize>,
    /// The offset in the image of each interpreted block that native code goes on to.
    pub exits: FxHashMap<Piece, String>,
    /// Whether its states fill more than one page, so that the dispatcher reads both of their bytes.
    is_wide: bool,
    descriptors: BTreeMap<FunctionId, Descriptors>,
    /// The tails that have been asked for.
    pub tails: BTreeSet<Tail>,
    /// Whether the code of every closure is known to be in this chunk.
    owns_closures: bool,
    /// How many jumps to the dispatcher have been written.
    dispatches: usize,
}

/// The functions that something other than this chunk's native code may call, and those that they end in.
fn exposed(whole: &Whole, frames: &BTreeMap<FunctionId, Frame>) -> FxHashSet<FunctionId> {
    let mut functions = whole.reach.in_closures.clone();
    for id in whole.reach.functions() {
        let blocks = whole.program.functions[id].blocks.iter();
        let outside = blocks
            .filter(|&(label, _)| frames.get(&id).is_none_or(|frame| !frame.is_native[label]));
        for instr in outside.flat_map(|(_, block)| &block.instrs) {
            if let Op::Call(callee) = instr.op {
                functions.insert(callee);
            }
        }
    }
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

impl<'a> Chunk<'a> {
    pub fn new(
        whole: &'a Whole,
        frames: &'a BTreeMap<FunctionId, Frame<'a>>,
        nodes: &Nodes,
        first_page: usize,
    ) -> Self {
        let is_own = |id| frames.get(id).is_some_and(|frame| frame.is_native[ENTRY]);
        Self {
            whole,
            frames,
            exposed: exposed(whole, frames),
            first_state: first_page * PAGE,
            states: nodes.states.clone(),
            exits: FxHashMap::default(),
            is_wide: nodes.state_count() > PAGE,
            descriptors: BTreeMap::new(),
            tails: BTreeSet::new(),
            owns_closures: whole.reach.in_closures.iter().all(is_own),
            dispatches: 0,
        }
    }

    /// What the image keeps of each function.
    pub fn into_descriptors(self) -> Vec<Assembled> {
        self.descriptors
            .into_values()
            .map(|descriptors| descriptors.assembled)
            .collect()
    }

    /// Starts the descriptors of a function, and gives its interpreted blocks if it has any.
    ///
    /// The image holds the two as separate functions. The one with the entry has the original's id.
    pub fn begin(&mut self, id: FunctionId, nodes: &Nodes) -> Option<Assembled> {
        let frame = &self.frames[&id];
        let start_of = |label: Label| {
            let block = &frame.function.blocks[label];
            block.instrs.first().map_or(block.end.at, |first| first.at)
        };
        let (mut slot, mut values) = (0, Vec::new());
        for param in frame.function.params() {
            values.extend(
                (frame.reprs[*param] == Repr::Value && frame.live[ENTRY].contains(param))
                    .then_some(slot),
            );
            slot += frame.words(*param);
        }
        let entry = frame.is_native[ENTRY].then(|| (self.state(Piece::entry(id)), values));
        let twin = self.whole.twins.get(&id).copied().unwrap_or(id);
        let (descriptors_id, rest_id) = if entry.is_some() {
            (id, twin)
        } else {
            (twin, id)
        };
        self.descriptors
            .insert(id, Descriptors::new(descriptors_id, entry, start_of(ENTRY)));
        self.descriptors_of(id).reach(frame.slots().max(slot));

        let pieces = nodes.nodes.iter().map(|node| node.piece);
        let exits: Vec<_> = pieces
            .filter(|piece| piece.function == id && piece.role == Role::ToInterpreter)
            .collect();
        let way_into = |label: Label| {
            // If the interpreter never goes on to this block, any state will do.
            let state = self
                .states
                .get(&Piece::new(id, label, Role::FromInterpreter))
                .or(self.states.get(&Piece::entry(id)));
            frame.is_native[label]
                .then(|| way_in(0, self.first_state + state.unwrap_or(&0), start_of(label)))
        };
        let labels: Vec<_> = exits.iter().map(|exit| exit.label).collect();
        let (rest, offsets) = frame.divided.as_ref()?.assemble(rest_id, way_into, &labels);
        let start = names::offset_of(Item::Function(rest_id));
        self.exits.extend(
            exits
                .into_iter()
                .zip(offsets)
                .map(|(exit, offset)| (exit, format!("{start} + {offset}"))),
        );
        Some(rest)
    }

    pub fn descriptors_of(&mut self, id: FunctionId) -> &mut Descriptors {
        self.descriptors
            .get_mut(&id)
            .expect("the function is in this chunk")
    }

    /// The state of a piece, as the image has it.
    pub fn state(&self, piece: Piece) -> usize {
        self.first_state + self.states[&piece]
    }

    /// The state of the root of this index, as the dispatcher reads it.
    pub fn case(&self, root: usize) -> usize {
        FIRST_STATE + root + if self.is_wide { self.first_state } else { 0 }
    }

    /// The place in the source to give a descriptor. Without backtraces it is always the same, so
    /// that descriptors which differ in nothing else are shared.
    pub fn place(&self, at: Place) -> Place {
        if self.whole.positions {
            at
        } else {
            Place::default()
        }
    }

    /// The expression that jumps to `tail`, which the chunk then includes.
    pub fn go(&mut self, tail: Tail) -> String {
        self.tails.insert(tail);
        format!("break {}", tail.label())
    }

    /// The statements that go on at `state`, with the first `carried` carriers set. Each place has its
    /// own, since a tail would cost one more jump.
    pub fn dispatch(&mut self, state: &str, carried: usize) -> String {
        self.dispatches += 1;
        let unused: String = (carried..CARRIED)
            .map(|index| format!("a{index} = any(); "))
            .collect();
        format!(
            "{unused}state = apart::<{}>({state}); continue 'dispatch;",
            self.dispatches
        )
    }

    /// The statements by which the function `id` returns `a0`.
    pub fn return_from(&mut self, id: FunctionId) -> String {
        let within = self.dispatch("m.state(m.link())", 1);
        if !self.exposed.contains(&id) {
            return within;
        }
        format!(
            "if m.owns(m.link()) {{ {within} }}\n{};",
            self.go(Tail::Return)
        )
    }

    /// The statements that apply the closure which follows `count` arguments.
    pub fn apply(&mut self, count: usize) -> String {
        let owns = if self.owns_closures {
            ""
        } else {
            "&& m.owns(code)"
        };
        format!(
            "if let Some(code) = m.code({}, {count}) {owns} {{ {} }}\n{};",
            carrier(count),
            self.dispatch("m.state(code)", count + 1),
            self.go(Tail::Apply(count))
        )
    }
}
