//! Gives each variable a slot.
//!
//! Steps are numbered through the function. Step `n` reads at time `2n` and writes at `2n + 1`,
//! and a variable lives in a set of spans of time. A parameter shares its slot with its
//! arguments where their spans allow it, so that most jumps move nothing.

use super::select::Selected;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::Field;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// From a time up to, but without, another.
type Span = (u32, u32);

pub struct Slots {
    of: SecondaryMap<Var, u8>,
    /// For each slot, the spans in which it is taken. Each start leads to the end, and to whether
    /// the slot then holds a value that the collector must trace.
    taken: Vec<BTreeMap<u32, (u32, bool)>>,
    /// The time at which each block gets its parameters.
    starts: SecondaryMap<Label, u32>,
}

impl Slots {
    pub fn of(&self, var: Var) -> u8 {
        self.of[var]
    }

    pub fn count(&self) -> usize {
        self.taken.len()
    }

    /// When the step of this index reads its inputs.
    pub fn time(&self, label: Label, index: usize) -> u32 {
        self.starts[label] + 2 + 2 * index as u32
    }

    /// The slots that are in use at a time, and whether each holds a value.
    pub fn live(&self, time: u32) -> impl Iterator<Item = (u8, bool)> {
        (0..=u8::MAX)
            .zip(&self.taken)
            .filter_map(move |(slot, spans)| {
                spans
                    .range(..=time)
                    .next_back()
                    .filter(|(_, (end, _))| time < *end)
                    .map(|(_, &(_, is_value))| (slot, is_value))
            })
    }

    fn is_free(&self, slot: usize, spans: &[Span]) -> bool {
        let Some(taken) = self.taken.get(slot) else {
            return true;
        };
        spans.iter().all(|&(start, end)| {
            taken
                .range(..end)
                .next_back()
                .is_none_or(|(_, &(other_end, _))| other_end <= start)
        })
    }
}

/// Gives each variable of `selected` a slot, or `None` if that takes more than `most` slots.
pub fn slots(selected: &Selected, most: usize) -> Option<Slots> {
    let mut slots = Slots {
        of: SecondaryMap::new(),
        taken: Vec::new(),
        starts: SecondaryMap::new(),
    };
    let (mut time, mut calls) = (0, Vec::new());
    for (label, block) in &selected.blocks {
        slots.starts[label] = time;
        let is_call = |index: &usize| block.steps[*index].opcode.fields().contains(&Field::Frame);
        calls.extend(
            (0..block.steps.len())
                .filter(is_call)
                .map(|index| slots.time(label, index)),
        );
        time = slots.time(label, block.steps.len());
    }
    let mut spans = spans(selected, &slots, most)?;
    let groups = coalesce(selected, &mut spans);
    let leader = |var: Var| Var::from_u32(groups.find(var.as_u32()));

    let mut fixed = SecondaryMap::<Var, Option<usize>>::new();
    let mut slot = 0;
    for &param in &selected.blocks[ENTRY].params {
        fixed[leader(param)] = Some(slot);
        slot += selected.reprs[param].slots();
    }
    // What lives across a call goes low, since the callee's frame starts above it.
    let crosses_call = |&(start, end): &Span| {
        calls
            .get(calls.partition_point(|&call| call < start))
            .is_some_and(|&call| call + 1 < end)
    };
    let mut leaders: Vec<_> = selected
        .reprs
        .keys()
        .filter(|&var| !spans[var].is_empty())
        .collect();
    leaders.sort_by_cached_key(|&var| {
        (
            fixed[var].is_none(),
            !spans[var].iter().any(crosses_call),
            spans[var][0],
        )
    });
    for var in leaders {
        let (repr, spans) = (selected.reprs[var], &spans[var]);
        let first = fixed[var].or_else(|| {
            (0..most)
                .find(|&first| (first..first + repr.slots()).all(|slot| slots.is_free(slot, spans)))
        })?;
        slots
            .taken
            .resize(slots.count().max(first + repr.slots()), BTreeMap::new());
        for taken in &mut slots.taken[first..first + repr.slots()] {
            taken.extend(
                spans
                    .iter()
                    .map(|&(start, end)| (start, (end, repr == Repr::Value))),
            );
        }
        slots.of[var] = first as u8;
    }
    for var in selected.reprs.keys() {
        slots.of[var] = slots.of[leader(var)];
    }
    Some(slots)
}

/// When each variable is live. Gives up if more than `most` live into one block.
fn spans(selected: &Selected, slots: &Slots, most: usize) -> Option<SecondaryMap<Var, Vec<Span>>> {
    let mut births = SecondaryMap::<Var, (Label, u32)>::new();
    let mut uses = SecondaryMap::<Var, Vec<(Label, u32)>>::new();
    let mut spans = SecondaryMap::<Var, Vec<Span>>::new();
    // Any block within a `try` may lead to its handler.
    let mut predecessors = selected.graph.predecessors.clone();
    for (label, block) in &selected.blocks {
        if let Some(handler) = selected.graph.handler[label] {
            predecessors[handler].push(label);
        }
        if let Some(trap) = selected.traps[label] {
            uses[trap].push((label, slots.starts[label]));
        }
        let results = block
            .steps
            .iter()
            .enumerate()
            .filter_map(|(index, step)| Some((step.result?, slots.time(label, index) + 1)));
        for (var, time) in block
            .params
            .iter()
            .map(|&param| (param, slots.starts[label]))
            .chain(results)
        {
            births[var] = (label, time);
            spans[var].push((time, time + 1));
        }
        let inputs = block
            .steps
            .iter()
            .enumerate()
            .map(|(index, step)| (index, &step.inputs))
            .chain([(block.steps.len() - 1, &block.moves)]);
        for (index, inputs) in inputs {
            for var in inputs.iter().filter_map(|input| input.var()) {
                uses[var].push((label, slots.time(label, index)));
            }
        }
    }

    let mut visited = SecondaryMap::<Label, (Option<Var>, usize)>::new();
    for var in selected.reprs.keys() {
        let (spans, (home, birth)) = (&mut spans[var], births[var]);
        while let Some((label, time)) = uses[var].pop() {
            spans.push((
                if label == home {
                    birth
                } else {
                    slots.starts[label]
                },
                time + 1,
            ));
            if label != home && visited[label].0.replace(var) != Some(var) {
                visited[label].1 += 1;
                (visited[label].1 <= most).then_some(())?;
                uses[var].extend(predecessors[label].iter().map(|&from| {
                    (
                        from,
                        slots.time(from, selected.blocks[from].steps.len()) - 1,
                    )
                }));
            }
        }
        merge(spans);
    }
    Some(spans)
}

/// Sorts spans, and joins those that overlap.
fn merge(spans: &mut Vec<Span>) {
    spans.sort();
    spans.dedup_by(|later, earlier| {
        let overlaps = later.0 < earlier.1;
        if overlaps {
            earlier.1 = earlier.1.max(later.1);
        }
        overlaps
    });
}

/// Groups the variables that can share a slot, those in the deepest loops first. A group's spans go to its leader.
fn coalesce(selected: &Selected, spans: &mut SecondaryMap<Var, Vec<Span>>) -> UnionFind<u32> {
    let loops = selected.graph.loops();
    let mut jumps: Vec<_> = selected
        .blocks
        .iter()
        .filter(|(_, block)| !block.moves.is_empty() && !block.targets.is_empty())
        .collect();
    jumps.sort_by_key(|&(label, _)| std::cmp::Reverse(loops[label].len()));
    let mut groups = UnionFind::new(selected.reprs.len());
    // The spans of the groups that have been looked at. As trees, they are joined in the time
    // that the smaller takes, however many variables a long function gives the larger.
    let mut trees = FxHashMap::<u32, BTreeSet<Span>>::default();
    for (_, block) in jumps {
        for (arg, param) in block
            .moves
            .iter()
            .zip(&selected.blocks[block.targets[0]].params)
        {
            let Some(arg) = arg.var() else { continue };
            let [a, b] = [arg, *param].map(|var| groups.find_mut(var.as_u32()));
            if a == b {
                continue;
            }
            let mut pair = [a, b].map(|leader| {
                let mut first = || std::mem::take(&mut spans[Var::from_u32(leader)]);
                let tree = trees.remove(&leader);
                (leader, tree.unwrap_or_else(|| BTreeSet::from_iter(first())))
            });
            pair.sort_by_key(|(_, tree)| tree.len());
            let [smaller, mut larger] = pair;
            let overlaps = |&(start, end): &Span| {
                let before = larger.1.range(..(end, 0)).next_back();
                before.is_some_and(|&(_, other_end)| other_end > start)
            };
            if smaller.1.iter().any(overlaps) {
                trees.extend([smaller, larger]);
            } else {
                groups.union(a, b);
                larger.1.extend(smaller.1);
                trees.insert(groups.find(a), larger.1);
            }
        }
    }
    for (leader, tree) in trees {
        spans[Var::from_u32(leader)] = Vec::from_iter(tree);
    }
    groups
}
