//! Where each live variable is: in its Rust local, in its home in the frame, or in both.
//!
//! A variable is stored when a call first needs it to be, and loaded when it is next read.

use super::frame::{Frame, Vars};
use crate::ir::*;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Held {
    pub local: bool,
    pub stored: bool,
}

pub const LOCAL: Held = Held {
    local: true,
    stored: false,
};
pub const STORED: Held = Held {
    local: false,
    stored: true,
};

#[derive(Clone)]
pub struct Locals<'a> {
    pub id: FunctionId,
    pub frame: &'a Frame<'a>,
    pub held: BTreeMap<Var, Held>,
}

pub fn name(id: FunctionId, var: Var) -> String {
    format!("{id}{var}")
}

impl<'a> Locals<'a> {
    /// Has all of `vars` in the frame only, as they are when the chunk's dispatcher leads to a node.
    pub fn stored(id: FunctionId, frame: &'a Frame<'a>, vars: &Vars) -> Self {
        Self {
            id,
            frame,
            held: vars.iter().map(|&var| (var, STORED)).collect(),
        }
    }

    /// Decides where each variable is to be at the start of `label`, from where it is on each of
    /// the `ways` there. If `label` starts a loop, the ways back to it are not known yet.
    pub fn join(ways: &[&Self], label: Label, is_loop: bool) -> Self {
        let Self { id, frame, .. } = *ways[0];
        let agree = |&var: &Var| {
            let all = |holds: fn(Held) -> bool| ways.iter().all(|way| holds(way.held[&var]));
            let (local, soon) = (all(|held| held.local), frame.soon[label].contains(&var));
            // Storing it once before the loop is cheaper than at a call in each turn.
            let is_invariant =
                frame.is_resumed[label] && !frame.function.blocks[label].params.contains(&var);
            let stored = all(|held| held.stored) || !local && !soon || is_invariant;
            (
                var,
                Held {
                    local: !stored || if is_loop { soon } else { local },
                    stored,
                },
            )
        };
        Self {
            id,
            frame,
            held: frame.live[label].iter().map(agree).collect(),
        }
    }

    pub fn name(&self, var: Var) -> String {
        name(self.id, var)
    }

    /// Notes that `var` gets a new value, which is only in its local, and gives the name of that.
    pub fn define(&mut self, var: Var) -> String {
        self.held.insert(var, LOCAL);
        self.name(var)
    }

    fn home(&self, var: Var) -> usize {
        self.frame.homes[var].expect("what outlives a call has a home")
    }

    /// The statement that reads a variable from `slot`.
    pub fn get(&self, var: Var, slot: usize) -> String {
        match self.frame.words(var) {
            2 => format!(
                "{} = pair(m.get({slot}), m.get({}));\n",
                self.name(var),
                slot + 1
            ),
            _ => format!("{} = m.get({slot});\n", self.name(var)),
        }
    }

    /// The statements that write a variable to `slot`.
    pub fn set(&self, var: Var, slot: usize) -> String {
        let words = (slot..).zip(words(self.name(var), self.frame.reprs[var]));
        words
            .map(|(slot, word)| format!("m.set({slot}, {word});\n"))
            .collect()
    }

    pub fn load(&mut self, var: Var, text: &mut String) {
        if !self.held[&var].local {
            *text += &self.get(var, self.home(var));
            self.held.insert(
                var,
                Held {
                    local: true,
                    stored: true,
                },
            );
        }
    }

    pub fn store(&mut self, var: Var, text: &mut String) {
        if !self.held[&var].stored {
            *text += &self.set(var, self.home(var));
            self.held.insert(
                var,
                Held {
                    local: true,
                    stored: true,
                },
            );
        }
    }

    /// The statements that put every variable where `wanted` has it.
    pub fn conform(&self, wanted: &Self) -> String {
        let (mut locals, mut text) = (self.clone(), String::new());
        for (&var, held) in &wanted.held {
            if held.stored {
                locals.store(var, &mut text);
            }
            if held.local {
                locals.load(var, &mut text);
            }
        }
        text
    }
}

/// An expression for each word of `expression`.
pub fn words(expression: String, repr: Repr) -> Vec<String> {
    match repr {
        Repr::Pair => vec![
            format!("{expression} as u32"),
            format!("({expression} >> 32) as u32"),
        ],
        _ => vec![expression],
    }
}
