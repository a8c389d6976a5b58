//! Chooses native code from a profile.
//!
//! Inlining leaves few functions, so the choice is of blocks. A native block gains by each
//! instruction that ran in it and costs flash, and each passage between a native block and an
//! interpreted one loses time. For a given price of a byte, the best choice is a minimum cut.
//! The price is bisected to the least such choice that exceeds the budget, which is then trimmed.

use super::probe::Probe;
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{BTreeMap, BTreeSet};

/// The machine instructions that one passage into or out of native code takes.
const PASSAGE: u64 = 40;

/// The bytes that a place of passage takes.
const PASSAGE_BYTES: u64 = 20;
/// The bytes that any native code takes.
const FIXED_BYTES: u64 = 300;
/// Without a budget, the least part of the possible gain. Loops go whole, so most choices exceed it.
const AIM: f64 = 0.78;
/// Beyond that, code is a bargain if its share of the gain is so many times its share of the growth.
const BARGAIN: f64 = 3.0;

/// How often the instruction at `position` ran, in a function called from the position `caller`.
pub struct Sample {
    pub position: u32,
    pub caller: Option<u32>,
    pub steps: u64,
}

/// What a run says of the blocks.
struct Weights {
    gains: Vec<u64>,
    /// Two blocks, and how often control passed between them.
    passages: Vec<(usize, usize, u64)>,
}

impl Weights {
    /// The machine instructions that a choice saves.
    fn gain(&self, chosen: &[bool]) -> i64 {
        let gains = self
            .gains
            .iter()
            .zip(chosen)
            .map(|(&gain, &is_chosen)| gain * u64::from(is_chosen));
        let passages = self
            .passages
            .iter()
            .filter(|&&(a, b, _)| chosen[a] != chosen[b]);
        gains.sum::<u64>() as i64 - passages.map(|(.., count)| PASSAGE * count).sum::<u64>() as i64
    }
}

impl Probe {
    /// The blocks to make native for about `budget` more bytes, or else the fewest that give most of the gain.
    pub fn choose(
        &self,
        samples: impl IntoIterator<Item = Sample>,
        budget: Option<u64>,
    ) -> BTreeSet<(usize, usize)> {
        let weights = self.weigh(samples);
        let total = weights.gains.iter().sum::<u64>() as f64;
        let exceeds = |chosen: &[bool]| match budget {
            Some(budget) => chosen.contains(&true) && self.growth(&weights, chosen) > budget,
            None => weights.gain(chosen) as f64 > AIM * total,
        };
        // Below the first price the gain is not worth any flash, and at the second nothing pays.
        let (mut low, mut high) = (total / 1e6, total);
        let (mut over, mut under) = (self.cut(&weights, low), vec![false; self.blocks.len()]);
        for _ in 0..12 {
            let price = (low * high).sqrt();
            let chosen = self.cut(&weights, price);
            if exceeds(&chosen) {
                (over, low) = (chosen, price);
            } else {
                (under, high) = (chosen, price);
            }
        }
        let mut last_over = over.clone();
        while exceeds(&over)
            && let Some(block) = self.least_useful(&weights, &over)
        {
            last_over.clone_from(&over);
            over[block] = false;
        }
        let best = match budget {
            Some(_) => std::cmp::max_by_key(over, under, |chosen| weights.gain(chosen)),
            None => {
                let whole: u64 = self.blocks.iter().map(|block| block.growth).sum();
                let bargains = self.cut(&weights, BARGAIN * total / whole as f64);
                std::cmp::max_by_key(last_over, bargains, |chosen| weights.gain(chosen))
            }
        };
        let chosen = self.blocks.iter().zip(best);
        chosen
            .filter_map(|(block, is_chosen)| is_chosen.then_some(block.key))
            .collect()
    }

    /// The chosen block that loses least, for the bytes that it frees, by being interpreted.
    fn least_useful(&self, weights: &Weights, chosen: &[bool]) -> Option<usize> {
        let mut losses: Vec<_> = weights.gains.iter().map(|&gain| gain as f64).collect();
        let mut freed: Vec<_> = self
            .blocks
            .iter()
            .map(|block| block.growth as f64)
            .collect();
        for &(a, b, count) in weights.passages.iter().filter(|(a, b, _)| a != b) {
            let added = if chosen[a] && chosen[b] { 1.0 } else { -1.0 };
            for block in [a, b] {
                losses[block] += added * (PASSAGE * count) as f64;
                freed[block] -= added * PASSAGE_BYTES as f64;
            }
        }
        let use_of = |block: usize| (losses[block] + 1.0) / freed[block].max(0.01);
        (0..chosen.len())
            .filter(|&block| chosen[block])
            .min_by(|&a, &b| use_of(a).total_cmp(&use_of(b)))
    }

    fn weigh(&self, samples: impl IntoIterator<Item = Sample>) -> Weights {
        let line_at =
            |position: u32| self.lines.partition_point(|line| line.position <= position) - 1;
        let (mut steps, mut calls) = (vec![0; self.lines.len()], BTreeMap::new());
        for Sample {
            position,
            caller,
            steps: count,
        } in samples
        {
            steps[line_at(position)] += count;
            if let Some((&entry, caller)) = self.entries.get(&position).zip(caller) {
                *calls.entry((line_at(caller), entry)).or_insert(0) += count;
            }
        }
        let (mut gains, mut counts) = (vec![0; self.blocks.len()], vec![None; self.blocks.len()]);
        for (line, &steps) in self.lines.iter().zip(&steps) {
            gains[line.block] += line.gain * steps;
            counts[line.block] = counts[line.block].max(Some(steps));
        }
        // A block without instructions runs no more often than those before it, which come earlier.
        let (mut arrivals, mut passages) = (vec![0; self.blocks.len()], Vec::new());
        for (from, block) in self.blocks.iter().enumerate() {
            let count = counts[from].unwrap_or_else(|| match block.key.1 {
                0 => block.onward.iter().filter_map(|&to| counts[to]).sum(),
                _ => arrivals[from],
            });
            for &to in &block.onward {
                let passed = count.min(counts[to].unwrap_or(count));
                arrivals[to] += passed;
                passages.push((from, to, passed));
            }
            passages.extend(
                block
                    .handler
                    .map(|handler| (from, handler, u64::from(u32::MAX))),
            );
        }
        // A call passes there and back. A function may start with a loop, so the caller's count bounds it.
        passages.extend(calls.into_iter().map(|((line, entry), count)| {
            (self.lines[line].block, entry, 2 * count.min(steps[line]))
        }));
        Weights { gains, passages }
    }

    fn growth(&self, weights: &Weights, chosen: &[bool]) -> u64 {
        let bytes: u64 = self
            .blocks
            .iter()
            .zip(chosen)
            .filter(|(_, is_chosen)| **is_chosen)
            .map(|(block, _)| block.growth)
            .sum();
        let passages = weights
            .passages
            .iter()
            .filter(|&&(from, to, _)| chosen[from] != chosen[to]);
        FIXED_BYTES + bytes + PASSAGE_BYTES * passages.count() as u64
    }

    /// Whether each block is native in the best choice, if a byte is worth `price` instructions.
    fn cut(&self, weights: &Weights, price: f64) -> Vec<bool> {
        let worth = |bytes: u64| (bytes as f64 * price) as u64;
        let (native, interpreted) = (self.blocks.len(), self.blocks.len() + 1);
        let mut edges = vec![(native, interpreted, 0)];
        for (index, (block, &gain)) in self.blocks.iter().zip(&weights.gains).enumerate() {
            let cost = if block.can_be_native {
                worth(block.growth)
            } else {
                u64::MAX >> 8
            };
            edges.push(if gain > cost {
                (native, index, gain - cost)
            } else {
                (index, interpreted, cost - gain)
            });
        }
        for &(a, b, count) in &weights.passages {
            let cost = PASSAGE * count + worth(PASSAGE_BYTES);
            edges.extend([(a, b, cost), (b, a, cost)]);
        }
        let network = DiGraph::<(), u64>::from_edges(
            edges
                .iter()
                .map(|&(a, b, capacity)| (a as u32, b as u32, capacity)),
        );
        let (_, flows) = petgraph::algo::dinics(
            &network,
            NodeIndex::new(native),
            NodeIndex::new(interpreted),
        );
        let mut slack = vec![Vec::new(); interpreted + 1];
        for (&(a, b, capacity), flow) in edges.iter().zip(flows) {
            slack[a].extend((flow < capacity).then_some(b));
            slack[b].extend((flow > 0).then_some(a));
        }
        let (mut chosen, mut pending) = (vec![false; interpreted + 1], vec![native]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut chosen[node], true) {
                pending.extend(&slack[node]);
            }
        }
        chosen.truncate(native);
        chosen
    }
}
