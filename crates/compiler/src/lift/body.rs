//! Lifts one function by running its code on a stack of operands.
//!
//! `ocamlc` writes structured code: paths that join have the same stack, apart from the
//! accumulator and the slots that `ASSIGN` changes. So a label takes the accumulator as its
//! parameter, and only assigned slots need more. Which those are shows on the way, so a
//! function that has any is lifted twice.

use super::places::readable;
use super::stack::{Origin, Slot, Stack, Top};
use super::wide::PastMaxInt;
use super::{Lifter, MAX_NESTING, damaged};
use crate::Error;
use crate::ir::*;
use crate::read::{EventKind, Instr as Bytecode};
use ocaml_riot_image::block::tag;
use rustc_hash::FxHashMap;

/// What a function takes from the code that makes its closure.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Capture {
    /// One of the values that the instruction puts in the stock closure.
    Value(usize),
    /// Another function of the same `let rec`. Each has a closure of its own here.
    Sibling(usize),
}

#[derive(Clone)]
pub(super) struct Lifted {
    pub id: FunctionId,
    /// The fields of its closure, after the code.
    captures: Vec<Capture>,
}

/// The stock closure that a function runs in.
#[derive(Clone, Copy)]
pub(super) struct Surroundings {
    pub functions: usize,
    pub own: usize,
}

impl Surroundings {
    pub const TOPLEVEL: Self = Self {
        functions: 0,
        own: 0,
    };
}

/// Where an assigned slot lives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Home {
    Cell,
    /// It is assigned within a `try` that started after it, so a handler may look at it.
    Heap,
}

pub(super) struct Body<'lifter, 'input> {
    pub lifter: &'lifter mut Lifter<'input>,
    pub builder: Builder,
    pub surroundings: Surroundings,
    pub closure: Operand,
    captures: Vec<Capture>,
    capture_fields: FxHashMap<Capture, usize>,
    pub stack: Stack,
    pub accumulator: Operand,
    /// The depth of the stack at each `try` that is in force.
    pub traps: Vec<usize>,
    /// The block and stack of each position that has been jumped to.
    labels: FxHashMap<u32, (Label, Top)>,
    pending: Vec<(u32, Vec<usize>)>,
    homes: FxHashMap<Origin, Home>,
    /// Whether `homes` has changed, so that the code so far is wrong.
    stale: bool,
    pub index: usize,
    pub past_max_int: PastMaxInt,
}

impl Lifter<'_> {
    pub(super) fn function(
        &mut self,
        position: u32,
        surroundings: Surroundings,
    ) -> Result<Lifted, Error> {
        if let Some(known) = self.lifted.get(&position) {
            return Ok(known.clone());
        }
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.too_large(position, "functions are nested more than 10,000 deep"));
        }
        let mut homes = FxHashMap::default();
        let (mut function, captures) = loop {
            let body = stacker::maybe_grow(1 << 17, 1 << 22, || {
                Body::lift(self, position, surroundings, homes)
            })?;
            if !body.stale {
                break (body.builder.function, body.captures);
            }
            homes = body.homes;
        };
        self.nesting -= 1;
        check::function(&function).map_err(Error::Malformed)?;
        cells::promote(&mut function);
        let overwrites = |instr: &Instr| self.program.has_role(instr.op, Role::SetRawField);
        if self.patches_closures(self.index_of(position))
            && function.arity == 2
            && function.instrs().any(overwrites)
        {
            function = self.closure_patcher(function.name);
        }
        let lifted = Lifted {
            id: self.program.functions.push(function),
            captures,
        };
        self.lifted.insert(position, lifted.clone());
        Ok(lifted)
    }
}

impl<'lifter, 'input> Body<'lifter, 'input> {
    fn lift(
        lifter: &'lifter mut Lifter<'input>,
        position: u32,
        surroundings: Surroundings,
        homes: FxHashMap<Origin, Home>,
    ) -> Result<Self, Error> {
        let index = lifter.index_of(position);
        let (arity, first) = match lifter.executable.code[index].1 {
            Bytecode::Grab(extra) => (extra as usize + 1, index + 1),
            _ => (1, index),
        };
        if arity > MAX_ARITY {
            return Err(lifter.too_large(position, "a function has more than 100 parameters"));
        }
        let start = lifter
            .executable
            .code
            .get(first)
            .map_or(position, |&(start, _)| start);
        let event = lifter
            .event(position, |_| true)
            .or_else(|| lifter.event(start, |_| true));
        let (mut builder, mut params) = if surroundings.functions == 0 {
            Builder::new("<top level>".into(), 0)
        } else {
            let name = event.map(|event| lifter.definition(event));
            Builder::closure(
                name.unwrap_or_else(|| {
                    format!("{}.(fun at {position})", readable(&lifter.unit_at(index))).into()
                }),
                arity,
            )
        };
        builder.at = match event {
            Some(event) => lifter.place(event),
            None => lifter.place_in_unit(index),
        };
        let mut body = Self {
            lifter,
            builder,
            surroundings,
            closure: params.pop().unwrap_or(UNIT),
            captures: Vec::new(),
            capture_fields: FxHashMap::default(),
            stack: Stack::default(),
            accumulator: UNIT,
            traps: Vec::new(),
            labels: FxHashMap::default(),
            pending: Vec::new(),
            homes,
            stale: false,
            index: usize::MAX,
            past_max_int: PastMaxInt::default(),
        };
        for (number, param) in params.into_iter().enumerate().rev() {
            body.push(number, param);
        }
        body.run(first, true)?;
        while let Some((position, traps)) = body.pending.pop() {
            let (label, top) = body.labels[&position];
            body.builder.current = label;
            body.accumulator = body.builder.function.blocks[label].params[0].into();
            body.stack.restore(top);
            body.traps = traps;
            body.run(body.lifter.index_of(position), false)?;
        }
        Ok(body)
    }

    /// Lifts instructions from `first` until control leaves them.
    fn run(&mut self, first: usize, is_entry: bool) -> Result<(), Error> {
        let code = &self.lifter.executable.code;
        for index in first..code.len() {
            let (position, instr) = &code[index];
            let starts_position = index == first || code[index - 1].0 != *position;
            if starts_position
                && (index != first || is_entry)
                && self.lifter.labels.contains(position)
            {
                return self.jump(*position);
            }
            self.lifter.budget = self
                .lifter
                .budget
                .checked_sub(1)
                .ok_or_else(|| damaged("functions share their code"))?;
            self.index = index;
            // The event that describes a call follows it. Others stand before their expression.
            let after = code.get(index + 1).filter(|next| next.0 != *position);
            let after = after.and_then(|next| {
                self.lifter
                    .event(next.0, |event| event.kind == EventKind::After)
            });
            let before = || {
                self.lifter
                    .event(*position, |event| event.kind != EventKind::After)
            };
            if let Some(event) = after.or_else(before) {
                self.builder.at = self.lifter.place(event);
            } else if *instr == Bytecode::Raise(crate::read::RaiseKind::Reraise)
                && self.lifter.event(*position, |_| true).is_none()
            {
                // No case of a `try` has matched, which backtraces do not show.
                self.builder.at = self.lifter.place_in_unit(index);
            }
            if !self.step(instr)? {
                return Ok(());
            }
        }
        Err(damaged("the code does not end"))
    }

    pub fn jump(&mut self, position: u32) -> Result<(), Error> {
        let (label, top) = match self.labels.get(&position) {
            Some(&known) => known,
            None => (self.builder.block_with(1).0, self.stack.top()),
        };
        if self.labels.insert(position, (label, top)).is_none() {
            self.pending.push((position, self.traps.clone()));
        }
        if top != self.stack.top() {
            return Err(damaged("paths join with different stacks"));
        }
        self.builder.end(Exit::Jump, &[self.accumulator], &[label]);
        Ok(())
    }

    /// A new block that jumps to `position`.
    pub fn edge(&mut self, position: u32) -> Result<Label, Error> {
        let edge = self.builder.block();
        let from = std::mem::replace(&mut self.builder.current, edge);
        self.jump(position)?;
        self.builder.current = from;
        Ok(edge)
    }

    pub fn branch(&mut self, condition: Operand, position: u32) -> Result<(), Error> {
        let (taken, next) = (self.edge(position)?, self.builder.block());
        self.builder.end(Exit::Branch, &[condition], &[taken, next]);
        self.builder.current = next;
        Ok(())
    }

    /// For an assigned slot, the stack holds its cell or block in place of its value.
    pub fn push(&mut self, number: usize, operand: Operand) {
        let origin = (self.index, number);
        let held = match self.homes.get(&origin) {
            None => operand,
            Some(Home::Heap) => self.builder.push(Op::Block(0), &[operand]),
            Some(Home::Cell) => {
                let cell = self.builder.function.new_var(Repr::Value);
                self.builder.push(Op::Assign(cell), &[operand]);
                cell.into()
            }
        };
        self.stack.push(origin, held);
    }

    /// Pushes the slots of a return address or a trap, which hold no value.
    pub fn push_frame(&mut self, slots: usize) {
        (0..slots).for_each(|number| self.push(number, UNIT));
    }

    fn read(&mut self, slot: Slot) -> Operand {
        match (
            self.homes.get(&slot.origin).filter(|_| !self.stale),
            slot.operand,
        ) {
            (Some(Home::Cell), Operand::Var(cell)) => self.builder.push(Op::Fetch(cell), &[]),
            (Some(Home::Heap), block) => self.builder.push(Operation::field, &[block, UNIT]),
            (_, operand) => operand,
        }
    }

    pub fn assign(&mut self, slot: Slot) {
        let needed = if self.traps.last().is_some_and(|&trap| slot.depth < trap) {
            Home::Heap
        } else {
            Home::Cell
        };
        match (
            self.homes.get(&slot.origin).filter(|&&home| home >= needed),
            slot.operand,
        ) {
            (Some(Home::Cell), Operand::Var(cell)) => {
                _ = self.builder.push(Op::Assign(cell), &[self.accumulator])
            }
            (Some(_), block) => {
                _ = self
                    .builder
                    .push(Operation::set_field, &[block, UNIT, self.accumulator])
            }
            (None, _) => {
                self.homes.insert(slot.origin, needed);
                self.stale = true;
            }
        }
    }

    pub fn peek(&mut self, depth: u32) -> Result<Operand, Error> {
        let slot = self.stack.peek(depth)?;
        Ok(self.read(slot))
    }

    /// Whether this is the own code of a program that watches the collector.
    pub fn is_watched(&self) -> bool {
        self.lifter.program.observes_lifetimes && !is_stdlib(&self.lifter.unit_at(self.index))
    }

    /// Keeps the slots at these depths alive up to here, if the program can tell.
    pub fn keep(&mut self, depths: std::ops::Range<usize>) -> Result<(), Error> {
        if self.is_watched() {
            for depth in depths {
                let value = self.peek(depth as u32)?;
                if value.var().is_some() {
                    self.builder.push(Op::Keep, &[value]);
                }
            }
        }
        Ok(())
    }

    /// Keeps all that the stock machine's frame holds alive up to here, if the program can tell.
    pub fn keep_frame(&mut self) -> Result<(), Error> {
        if self.is_watched() && self.closure.var().is_some() {
            self.builder.push(Op::Keep, &[self.closure]);
        }
        self.keep(0..self.stack.depth())
    }

    pub fn pop(&mut self, count: u32) -> Result<Vec<Operand>, Error> {
        let operands = (0..count)
            .map(|depth| self.peek(depth))
            .collect::<Result<_, _>>()?;
        self.stack.drop(count)?;
        Ok(operands)
    }

    /// The accumulator and the slots popped after it, `count` in all.
    pub fn operands(&mut self, count: u32) -> Result<Vec<Operand>, Error> {
        let mut operands = self.pop(count.saturating_sub(1))?;
        operands.splice(..0, (count > 0).then_some(self.accumulator));
        Ok(operands)
    }

    pub fn capture(&mut self, capture: Capture) -> Operand {
        let field = *self.capture_fields.entry(capture).or_insert_with(|| {
            self.captures.push(capture);
            self.captures.len()
        });
        self.builder.push(Op::Field(field as u32), &[self.closure])
    }

    /// Makes the closures of functions that were defined together.
    pub fn closures(&mut self, codes: &[u32], captures: u32) -> Result<Vec<Operand>, Error> {
        let values = self.operands(captures)?;
        let (mut closures, mut forward) = (Vec::new(), Vec::new());
        for (own, &code) in codes.iter().enumerate() {
            let lifted = self.lifter.function(
                code,
                Surroundings {
                    functions: codes.len(),
                    own,
                },
            )?;
            let mut fields = vec![Operand::Code(lifted.id)];
            for capture in lifted.captures {
                fields.push(match capture {
                    Capture::Value(index) => *values
                        .get(index)
                        .ok_or_else(|| damaged("a function reads past its closure"))?,
                    Capture::Sibling(sibling) => {
                        closures.get(sibling).copied().unwrap_or_else(|| {
                            forward.push((own, fields.len() as u32, sibling));
                            Operand::Undefined
                        })
                    }
                });
            }
            closures.push(self.builder.push(Op::Block(tag::CLOSURE), &fields));
        }
        for (own, field, sibling) in forward {
            let sibling = *closures
                .get(sibling)
                .ok_or_else(|| damaged("a function refers to a missing sibling"))?;
            self.builder
                .push(Op::InitField(field), &[closures[own], sibling]);
        }
        Ok(closures)
    }
}
