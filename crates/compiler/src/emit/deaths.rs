//! Where variables die. A spilled one is cleared there, or the heap would keep its value.

use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BinaryHeap;

/// The instructions that it takes to make an exception and report it, at most.
const SHORT_EXIT: usize = 2;

#[derive(Default)]
pub struct Deaths {
    /// Those that may be alive on a way into a block, and are dead in it.
    pub at_start: SecondaryMap<Label, Vec<Var>>,
    /// Those that an instruction of a block, or its end, is the last to use.
    pub at_use: FxHashMap<(Label, usize), Vec<Var>>,
}

/// Where a variable is defined, and its last use in each block that has one.
#[derive(Clone, Default)]
struct Mentions {
    home: Label,
    last_uses: Vec<(Label, usize)>,
}

/// For one block, a bit for each variable of a group.
#[derive(Clone, Copy, Default)]
struct Bits {
    defined: u64,
    live_in: u64,
    live_out: u64,
}

pub fn of(function: &Function, graph: &Graph, vars: &[Var]) -> Deaths {
    let mut mentions = SecondaryMap::<Var, Mentions>::new();
    // Any block within a `try` may lead to its handler.
    let mut predecessors = graph.predecessors.clone();
    for (label, block) in &function.blocks {
        block
            .definitions()
            .for_each(|var| mentions[var].home = label);
        for (index, args) in block.operand_lists().enumerate() {
            for var in args.iter().filter_map(|arg| arg.var()) {
                let uses = &mut mentions[var].last_uses;
                uses.pop_if(|earlier| earlier.0 == label);
                uses.push((label, index));
            }
        }
        graph.handler[label].inspect(|&handler| predecessors[handler].push(label));
    }

    let mut deaths = Deaths::default();
    // Sixty-four at a time, each group visiting only the blocks where one of them lives.
    for group in vars.chunks(u64::BITS as usize) {
        let members = || {
            group
                .iter()
                .enumerate()
                .map(|(bit, &var)| (1u64 << bit, var))
        };
        let (mut blocks, mut pending) = (FxHashMap::<Label, Bits>::default(), BinaryHeap::new());
        for (bit, var) in members() {
            let Mentions { home, last_uses } = &mentions[var];
            blocks.entry(*home).or_default().defined |= bit;
            for &(label, _) in last_uses.iter().filter(|(label, _)| label != home) {
                blocks.entry(label).or_default().live_in |= bit;
                pending.push(label);
            }
        }
        while let Some(label) = pending.pop() {
            let live = blocks[&label].live_in;
            for &from in &predecessors[label] {
                let bits = blocks.entry(from).or_default();
                let entering = live & !bits.defined & !bits.live_in;
                (bits.live_out, bits.live_in) = (bits.live_out | live, bits.live_in | entering);
                pending.extend((entering != 0).then_some(from));
            }
        }

        let mut arriving = FxHashMap::<Label, u64>::default();
        for (&label, bits) in &blocks {
            for &target in &function.blocks[label].end.targets {
                *arriving.entry(target).or_default() |= bits.live_out;
            }
            if let Some(handler) = graph.handler[label] {
                *arriving.entry(handler).or_default() |= bits.live_in | bits.defined;
            }
        }
        // Nothing need be cleared on a short way out of the function, or to a handler.
        arriving.retain(|&label, _| {
            let block = &function.blocks[label];
            !block.end.targets.is_empty() || block.instrs.len() > SHORT_EXIT
        });
        for (label, alive) in arriving {
            let dying = alive & !blocks.get(&label).map_or(0, |bits| bits.live_in);
            let dying = members().filter(|(bit, _)| dying & bit != 0);
            deaths.at_start[label].extend(dying.map(|(_, var)| var));
        }
        for (bit, var) in members() {
            for &place in &mentions[var].last_uses {
                if blocks[&place.0].live_out & bit == 0 {
                    deaths.at_use.entry(place).or_default().push(var);
                }
            }
        }
    }
    deaths
}
