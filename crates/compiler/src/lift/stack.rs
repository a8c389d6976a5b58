//! The stock machine's stack, as the operands that it holds.
//!
//! A slot is a node in a tree, so the stack at a label is remembered by its top alone.

use super::damaged;
use crate::Error;
use crate::ir::Operand;

/// What pushed a slot: an instruction's index, and which of its pushes it was.
pub(super) type Origin = (usize, usize);

#[derive(Clone, Copy)]
pub(super) struct Slot {
    below: Top,
    pub depth: usize,
    pub origin: Origin,
    pub operand: Operand,
}

/// A whole stack.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct Top(Option<usize>);

#[derive(Default)]
pub(super) struct Stack {
    nodes: Vec<Slot>,
    current: Vec<usize>,
}

impl Stack {
    pub fn depth(&self) -> usize {
        self.current.len()
    }

    pub fn top(&self) -> Top {
        Top(self.current.last().copied())
    }

    pub fn push(&mut self, origin: Origin, operand: Operand) {
        self.nodes.push(Slot {
            below: self.top(),
            depth: self.depth(),
            origin,
            operand,
        });
        self.current.push(self.nodes.len() - 1);
    }

    /// The slot that lies under `count` others.
    pub fn peek(&self, count: u32) -> Result<Slot, Error> {
        let node = self.current.iter().rev().nth(count as usize);
        node.map(|&node| self.nodes[node])
            .ok_or_else(|| damaged("an instruction reads below the stack"))
    }

    pub fn drop(&mut self, count: u32) -> Result<(), Error> {
        let depth = self
            .depth()
            .checked_sub(count as usize)
            .ok_or_else(|| damaged("an instruction pops an empty stack"))?;
        self.current.truncate(depth);
        Ok(())
    }

    pub fn restore(&mut self, mut top: Top) {
        self.current.resize(
            top.0.map_or(0, |node| self.nodes[node].depth + 1),
            usize::MAX,
        );
        while let Some(node) = top
            .0
            .filter(|&node| self.current[self.nodes[node].depth] != node)
        {
            self.current[self.nodes[node].depth] = node;
            top = self.nodes[node].below;
        }
    }
}
