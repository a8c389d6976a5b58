//! Fills in the slots, masks and frames of each step, and the moves that jumps need.

use super::allocate::Slots;
use super::arrange::{self, Run};
use super::line::{Argument, Assembled, Line};
use super::select::{self, Selected, reads_field};
use super::selector::{Step, constant_opcode};
use crate::ir::*;
use cranelift_entity::PrimaryMap;
use ocaml_riot_image::Field;
use ocaml_riot_image::layout::fiber;
use std::mem::replace;

fn slot<Target>(slot: u8) -> Argument<Target> {
    Argument::Number(slot.into())
}

fn constant(field: Field, operand: Operand) -> Argument<Label> {
    match operand
        .bits()
        .or((operand == Operand::Undefined).then_some(0))
    {
        Some(bits) => Argument::Number(field.store_constant(bits as u32).unwrap_or(i32::MAX)),
        None => Argument::Address(operand),
    }
}

/// The instruction that puts a constant in the slot `to`.
fn load(operand: Operand, to: u8, at: Place) -> Line<Label> {
    let opcode = constant_opcode(operand);
    match operand {
        Operand::Pair(bits) => Line::new(
            opcode,
            [
                Argument::Number(bits as i32),
                Argument::Number((bits >> 32) as i32),
                slot(to),
            ],
            at,
        ),
        _ => Line::new(
            opcode,
            [constant(opcode.fields()[0], operand), slot(to)],
            at,
        ),
    }
}

/// Assembles a function whose whole body is one effect instruction, such as `Perform`.
pub fn intrinsic(id: FunctionId, opcode: Opcode, function: &Function) -> Assembled {
    let cell = function
        .operands()
        .last()
        .map(Argument::Address)
        .into_iter()
        .chain([slot(0), slot(1)]);
    Assembled {
        id,
        lines: vec![Line::new(opcode, cell, Place::default())],
        live_on_entry: (0..function.params().len() as u8).collect(),
        slots: fiber::SLOTS,
    }
}

/// Replaces each tail call of the function that is a `Continue` by that instruction.
pub fn continue_in_place(functions: &mut [Assembled]) {
    let Some(intrinsic) = functions
        .iter()
        .find(|function| function.lines[0].opcode == Opcode::Continue)
    else {
        return;
    };
    let callee = Argument::Address(Operand::Code(intrinsic.id));
    let cell = intrinsic.lines[0].operands[0].1.clone();
    for line in functions
        .iter_mut()
        .flat_map(|function| &mut function.lines)
    {
        if line.opcode == Opcode::TailCall2 && line.operands[0].1 == callee {
            *line = Line::new(
                Opcode::Continue,
                [cell.clone()]
                    .into_iter()
                    .chain(line.arguments().skip(1).cloned()),
                line.at,
            );
        }
    }
}

/// Makes `first` do the work of `second` too, if both read a field of the same block.
fn join_reads(first: &mut Line<Label>, second: &Line<Label>) -> bool {
    let parts = |line: &Line<Label>| {
        let operand = |index: usize| line.operands[index].1.clone();
        reads_field(line.opcode).then(|| [0, 1, 2].map(operand))
    };
    let (Some([block, i, a]), Some([same, j, b])) = (parts(first), parts(second)) else {
        return false;
    };
    if block != same || block == a {
        return false;
    }
    *first = match (first.opcode, second.opcode) {
        (Opcode::Field0, Opcode::Field1) => Line::new(Opcode::Fields01, [block, a, b], first.at),
        _ => Line::new(Opcode::GetFields, [block, i, a, j, b], first.at),
    };
    true
}

struct Assembler<'a> {
    selected: &'a Selected,
    slots: &'a Slots,
    /// One more than the highest slot that has been touched.
    extent: usize,
}

/// The instructions of a function. A block for which `instead` gives a run is replaced by that.
pub fn function(
    id: FunctionId,
    selected: &Selected,
    slots: &Slots,
    instead: impl Fn(Label) -> Option<Run>,
) -> Assembled {
    let mut assembler = Assembler {
        selected,
        slots,
        extent: slots.count(),
    };
    let runs: PrimaryMap<Label, _> = selected
        .blocks
        .keys()
        .map(|label| instead(label).unwrap_or_else(|| assembler.block(label)))
        .collect();
    let live_on_entry = slots
        .live(1)
        .filter(|&(_, is_value)| is_value)
        .map(|(slot, _)| slot)
        .collect();
    Assembled {
        id,
        lines: arrange::lines(runs, &selected.graph),
        live_on_entry,
        slots: assembler.extent,
    }
}

impl Assembler<'_> {
    fn block(&mut self, label: Label) -> Run {
        let block = &self.selected.blocks[label];
        let mut lines: Vec<_> = block
            .steps
            .iter()
            .enumerate()
            .map(|(index, step)| self.line(step, self.slots.time(label, index), &block.targets))
            .collect();
        let last = lines.pop().expect("a block ends in a step");
        let destinations: Vec<_> = match block.targets.first() {
            Some(&target) => self.selected.blocks[target]
                .params
                .iter()
                .map(|&param| self.slots.of(param))
                .collect(),
            None => {
                let reprs = &self.selected.reprs;
                let words = block.moves.iter().map(|&arg| select::words(arg, reprs));
                let advance = |next: &mut u8, words| Some(replace(next, *next + words as u8));
                words.scan(0, advance).collect()
            }
        };
        lines.dedup_by(|second, first| join_reads(first, second));
        self.moves(&mut lines, &block.moves, &destinations, last.at);
        let next = block
            .targets
            .last()
            .copied()
            .filter(|_| last.opcode == Opcode::Jump || last.opcode.falls_through());
        let mut run = Run {
            lines,
            branch: None,
            next,
            at: last.at,
        };
        if next.is_some() && last.opcode.computes().is_some() {
            run.branch = Some(last);
        } else if last.opcode != Opcode::Jump {
            run.lines.push(last);
        }
        run
    }

    /// Adds the moves of `sources` to `destinations`, in an order that overwrites no slot too early.
    fn moves(
        &mut self,
        lines: &mut Vec<Line<Label>>,
        sources: &[Operand],
        destinations: &[u8],
        at: Place,
    ) {
        let (mut pending, mut spare) = (Vec::new(), self.slots.count() as u8);
        for (source, &to) in sources.iter().zip(destinations) {
            let end = usize::from(to) + select::words(*source, &self.selected.reprs).max(1);
            (self.extent, spare) = (self.extent.max(end), spare.max(end as u8));
            if let Some(var) = source.var() {
                pending.extend(
                    (0..self.selected.reprs[var].slots() as u8)
                        .map(|half| (self.slots.of(var) + half, to + half)),
                );
            }
        }
        pending.retain(|(from, to)| from != to);
        let mut ordered = Vec::new();
        while let Some(&(first, _)) = pending.first() {
            if let Some(ready) = pending
                .iter()
                .position(|&(_, to)| pending.iter().all(|&(from, _)| from != to))
            {
                ordered.push(pending.remove(ready));
            } else {
                // What remains is cycles.
                self.extent = self.extent.max(usize::from(spare) + 1);
                ordered.push((first, spare));
                pending[0].0 = spare;
            }
        }
        // Constants go first if they can, since a move can become part of the jump.
        let loads = sources
            .iter()
            .zip(destinations)
            .filter(|(source, _)| source.var().is_none());
        let is_read = |&(source, &to): &(&Operand, &u8)| {
            ordered.iter().any(|&(from, _)| {
                from == to || matches!(source, Operand::Pair(_)) && from == to + 1
            })
        };
        let (late, early): (Vec<_>, Vec<_>) = loads.partition(is_read);
        lines.extend(early.into_iter().map(|(&source, &to)| load(source, to, at)));
        lines.extend(ordered.chunks(2).map(|moves| {
            let opcode = if moves.len() == 2 {
                Opcode::Move2
            } else {
                Opcode::Move
            };
            Line::new(
                opcode,
                moves.iter().flat_map(|&(from, to)| [slot(from), slot(to)]),
                at,
            )
        }));
        lines.extend(late.into_iter().map(|(&source, &to)| load(source, to, at)));
    }

    /// The slots of an input, one for each word.
    fn words(&self, input: Operand) -> impl Iterator<Item = u8> {
        input.var().into_iter().flat_map(move |var| {
            (0..self.selected.reprs[var].slots() as u8).map(move |half| self.slots.of(var) + half)
        })
    }

    fn line(&mut self, step: &Step, time: u32, targets: &[Label]) -> Line<Label> {
        let Step { opcode, at, .. } = *step;
        let result = step.result.map_or(0, |result| self.slots.of(result));
        if opcode == Opcode::ConstPair {
            return load(step.inputs[0], result, at);
        }
        let fields = opcode.fields();
        // A call saves what is live after it. Anything else runs again after a collection, and needs its inputs.
        let is_call = fields.contains(&Field::Frame);
        let live = || {
            self.slots
                .live(time + u32::from(is_call))
                .filter(move |&(slot, _)| !is_call || slot != result)
        };
        let target = |label: &Label| Argument::Target(*label);
        let (mut inputs, mut operands) = (step.inputs.iter().copied(), Vec::new());
        for &field in fields {
            let mut input = || inputs.next().expect("a step has an input for each field");
            let argument = match field {
                Field::Slot | Field::Pair => slot(self.words(input()).next().unwrap_or(0)),
                Field::Result if opcode == Opcode::PushTrap => {
                    slot(self.slots.of(self.selected.blocks[targets[0]].params[0]))
                }
                Field::Result | Field::PairResult => slot(result),
                Field::Index => {
                    Argument::Primitive(PrimitiveId::from_u32(input().bits().unwrap_or(0) as u32))
                }
                Field::Mask => Argument::Live(
                    live()
                        .filter(|&(_, is_value)| is_value)
                        .map(|(slot, _)| slot)
                        .collect(),
                ),
                Field::Frame => {
                    // A list of arguments is copied one by one, so the new frame must not overlap it.
                    let passed: Vec<_> = step
                        .inputs
                        .iter()
                        .flat_map(|&input| self.words(input))
                        .collect();
                    let kept = live().map(|(slot, _)| slot).chain(
                        passed
                            .iter()
                            .copied()
                            .filter(|_| fields.contains(&Field::Slots)),
                    );
                    let frame = kept.max().map_or(1, |highest| highest + 2);
                    self.extent = self.extent.max(usize::from(frame) + passed.len());
                    slot(frame)
                }
                Field::Target => target(&targets[0]),
                Field::Slots => {
                    let words: Vec<_> = inputs
                        .by_ref()
                        .flat_map(|input| self.words(input))
                        .collect();
                    operands.push((field, Argument::Number(words.len() as i32)));
                    operands.extend(words.into_iter().map(|word| (Field::Slot, slot(word))));
                    continue;
                }
                Field::Targets => {
                    operands.push((field, Argument::Number(targets.len() as i32)));
                    operands.extend(targets.iter().map(|label| (Field::Target, target(label))));
                    continue;
                }
                _ => constant(field, input()),
            };
            operands.push((field, argument));
        }
        self.extent = self.extent.max(step.inputs.len().min(7));
        Line {
            opcode,
            operands,
            at,
        }
    }
}
