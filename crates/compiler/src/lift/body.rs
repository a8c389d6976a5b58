//! Lifts one function by running its code on a stack of operands.
//!
//! `ocamlc` writes structured code: paths that join have the same stack, apart from the
//! accumulator and the slots that `ASSIGN` changes. So a label takes the accumulator as its
//! parameter, and only assigned slots need more. Which those are shows on the way, so a
//! function that has any is lifted twice.

use super::data::Global;
use super::stack::{Origin, Slot, Stack, Top};
use super::{Lifter, MAX_NESTING, damaged, entry, readable};
use crate::ir::*;
use crate::read::{Arith, Comparison, EventKind, Instr as Bytecode};
use crate::{Error, Refusal, passes};
use ocaml_riot_image::block::tag;
use rustc_hash::FxHashMap;

/// What a function takes from the code that makes its closure.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Capture {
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
    functions: usize,
    own: usize,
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
    surroundings: Surroundings,
    closure: Operand,
    captures: Vec<Capture>,
    capture_fields: FxHashMap<Capture, usize>,
    stack: Stack,
    accumulator: Operand,
    /// The depth of the stack at each `try` that is in force.
    traps: Vec<usize>,
    /// The block and stack of each position that has been jumped to.
    labels: FxHashMap<u32, (Label, Top)>,
    pending: Vec<(u32, Vec<usize>)>,
    homes: FxHashMap<Origin, Home>,
    /// Whether `homes` has changed, so that the code so far is wrong.
    stale: bool,
    index: usize,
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
            return Err(Error::TooLarge(
                "functions are nested more than 10,000 deep",
            ));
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
        passes::cells::promote(&mut function);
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
            return Err(Error::TooLarge("a function has more than 100 parameters"));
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
        };
        params
            .into_iter()
            .enumerate()
            .rev()
            .for_each(|(number, param)| body.push(number, param));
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
            }
            if !self.step(instr)? {
                return Ok(());
            }
        }
        Err(damaged("the code does not end"))
    }

    fn jump(&mut self, position: u32) -> Result<(), Error> {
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
    fn edge(&mut self, position: u32) -> Result<Label, Error> {
        let edge = self.builder.block();
        let from = std::mem::replace(&mut self.builder.current, edge);
        self.jump(position)?;
        self.builder.current = from;
        Ok(edge)
    }

    fn branch(&mut self, condition: Operand, position: u32) -> Result<(), Error> {
        let (taken, next) = (self.edge(position)?, self.builder.block());
        self.builder.end(Exit::Branch, &[condition], &[taken, next]);
        self.builder.current = next;
        Ok(())
    }

    /// For an assigned slot, the stack holds its cell or block in place of its value.
    fn push(&mut self, number: usize, operand: Operand) {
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
    fn push_frame(&mut self, slots: usize) {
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

    fn assign(&mut self, slot: Slot) {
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

    fn peek(&mut self, depth: u32) -> Result<Operand, Error> {
        let slot = self.stack.peek(depth)?;
        Ok(self.read(slot))
    }

    fn pop(&mut self, count: u32) -> Result<Vec<Operand>, Error> {
        let operands = (0..count)
            .map(|depth| self.peek(depth))
            .collect::<Result<_, _>>()?;
        self.stack.drop(count)?;
        Ok(operands)
    }

    /// The accumulator and the slots popped after it, `count` in all.
    fn operands(&mut self, count: u32) -> Result<Vec<Operand>, Error> {
        let mut operands = self.pop(count.saturating_sub(1))?;
        operands.splice(..0, (count > 0).then_some(self.accumulator));
        Ok(operands)
    }

    fn capture(&mut self, capture: Capture) -> Operand {
        let field = *self.capture_fields.entry(capture).or_insert_with(|| {
            self.captures.push(capture);
            self.captures.len()
        });
        self.builder.push(Op::Field(field as u32), &[self.closure])
    }

    /// Makes the closures of functions that were defined together.
    fn closures(&mut self, codes: &[u32], captures: u32) -> Result<Vec<Operand>, Error> {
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

    fn apply(&mut self, count: u32) -> Result<Operand, Error> {
        if count == 0 {
            return Err(damaged("a call has no arguments"));
        }
        let mut args = self.pop(count)?;
        args.push(self.accumulator);
        Ok(self.builder.push(Op::Apply, &args))
    }

    pub fn compare(&mut self, comparison: Comparison, a: Operand, b: Operand) -> Operand {
        use Comparison::*;
        let (operation, args) = match comparison {
            Eq | Ne => (Operation::eq, [a, b]),
            Lt | Ge => (Operation::lt, [a, b]),
            Gt | Le => (Operation::lt, [b, a]),
            Ult | Uge => (Operation::below, [a, b]),
        };
        let result = self.builder.push(operation, &args);
        if matches!(comparison, Ne | Ge | Le | Uge) {
            self.builder.push(Operation::not, &[result])
        } else {
            result
        }
    }

    pub fn refuse(&mut self, refusal: Refusal, args: &[Operand]) -> Operand {
        self.lifter.program.refusals.push(refusal);
        self.builder.push(
            Op::Refuse(self.lifter.program.refusals.len() as u32 - 1),
            args,
        )
    }

    pub fn store(&mut self, operation: Operation, args: &[Operand]) -> Operand {
        self.builder.push(operation, args);
        UNIT
    }

    pub fn read_cell(&mut self, cell: ObjectId) -> Operand {
        self.builder
            .push(Operation::field, &[Operand::Object(cell), UNIT])
    }

    fn resume(&mut self) -> Result<Operand, Error> {
        let version = self.lifter.executable.version;
        let mut args = self.operands(if (version.major, version.minor) >= (5, 2) {
            4
        } else {
            3
        })?;
        args.truncate(3);
        args.push(self.read_cell(self.lifter.cells.already_resumed));
        Ok(self.builder.push(Op::Effect(Opcode::Resume), &args))
    }

    fn set_global(&mut self, slot: u32) -> Result<(), Error> {
        if let Global::Cell(cell) = self.lifter.global(slot)? {
            self.store(
                Operation::set_field,
                &[Operand::Object(cell), UNIT, self.accumulator],
            );
        }
        if self.surroundings.functions == 0 {
            self.builder.at = self.lifter.place_in_unit(self.index + 1);
            let is_last = self
                .lifter
                .units
                .iter()
                .rev()
                .nth(1)
                .is_some_and(|unit| unit.end == self.index);
            if is_last {
                entry::apply_registered(
                    &mut self.builder,
                    self.lifter.cells.after_main,
                    &[UNIT],
                    |_| {},
                );
            }
        }
        Ok(())
    }

    /// Lifts one instruction, and tells whether control goes on to the next.
    fn step(&mut self, instr: &Bytecode) -> Result<bool, Error> {
        use Bytecode::*;
        let int = |number: u32| Operand::wrapping(number as i32);
        let accumulator = self.accumulator;
        self.accumulator = match *instr {
            Acc(depth) => self.peek(depth)?,
            Assign(depth) => {
                self.assign(self.stack.peek(depth)?);
                UNIT
            }
            EnvAcc(field) => {
                let Surroundings { functions, own } = self.surroundings;
                let index = (field as usize + 3 * own + 1)
                    .checked_sub(3 * functions)
                    .filter(|_| functions > 0);
                self.capture(Capture::Value(
                    index.ok_or_else(|| damaged("a function reads its closure's code"))?,
                ))
            }
            OffsetClosure(0) => self.closure,
            OffsetClosure(words) => self.capture(Capture::Sibling(
                self.surroundings
                    .own
                    .wrapping_add_signed(words as isize / 3),
            )),
            Apply(count) => {
                let result = self.apply(count)?;
                self.stack.drop(3)?;
                result
            }
            ApplyShort(count) => self.apply(count)?,
            Closure { captures, code } => self.closures(&[code], captures)?[0],
            ClosureRec {
                captures,
                ref codes,
            } => {
                let closures = self.closures(codes, captures)?;
                closures
                    .iter()
                    .enumerate()
                    .for_each(|(number, &closure)| self.push(number, closure));
                closures[0]
            }
            GetGlobal(slot) => match self.lifter.global(slot)? {
                Global::Literal(literal) => literal,
                Global::Cell(cell) => self.read_cell(cell),
                Global::Refused(refusal) => self.refuse(refusal, &[]),
            },
            SetGlobal(slot) => {
                self.set_global(slot)?;
                UNIT
            }
            Atom(tag) | MakeBlock { tag, .. }
                if tag == tag::CLOSURE || tag == tag::SEGMENT || tag >= tag::ABSTRACT =>
            {
                return Err(damaged("a block has a tag of the runtime's"));
            }
            Atom(tag) => self.lifter.atom(tag),
            MakeBlock { tag, size } => {
                let fields = self.operands(size)?;
                self.builder.push(Op::Block(tag), &fields)
            }
            MakeFloatBlock(size) => {
                let fields = self.operands(size)?;
                let floats: Vec<_> = fields
                    .iter()
                    .map(|&field| self.builder.push(Operation::unbox_float, &[field]))
                    .collect();
                self.builder.push(Op::Block(tag::FLOAT_ARRAY), &floats)
            }
            GetField(index) => self
                .builder
                .push(Operation::field, &[accumulator, int(index)]),
            GetFloatField(index) => {
                let float = self
                    .builder
                    .push(Operation::float_field, &[accumulator, int(index)]);
                self.builder.boxed(Boxed::Float, float)
            }
            SetField(index) => {
                let value = self.pop(1)?[0];
                self.store(Operation::set_field, &[accumulator, int(index), value])
            }
            SetFloatField(index) => {
                let boxed = self.pop(1)?;
                let float = self.builder.push(Operation::unbox_float, &boxed);
                self.store(
                    Operation::set_float_field,
                    &[accumulator, int(index), float],
                )
            }
            VectLength => self.basic(Operation::array_length)?,
            GetVectItem => self.basic(Operation::field)?,
            SetVectItem => self.basic(Operation::set_field)?,
            GetBytesChar => self.basic(Operation::get8)?,
            SetBytesChar => self.basic(Operation::set8)?,
            BoolNot => self.basic(Operation::not)?,
            IsInt => self.basic(Operation::is_int)?,
            Arith(arith) => self.basic(operation(arith))?,
            CCall { primitive, args } => {
                let args = self.operands(args)?;
                self.external(
                    &self.lifter.executable.primitives[primitive as usize],
                    &args,
                )?
            }
            Const(number) => Operand::wrapping(number),
            NegInt => self.builder.push(Operation::sub, &[UNIT, accumulator]),
            Compare(comparison) => {
                let right = self.pop(1)?[0];
                self.compare(comparison, accumulator, right)
            }
            OffsetInt(offset) => self
                .builder
                .push(Operation::add, &[accumulator, Operand::wrapping(offset)]),
            OffsetRef(offset) => {
                let old = self.builder.push(Operation::field, &[accumulator, UNIT]);
                let new = self
                    .builder
                    .push(Operation::add, &[old, Operand::wrapping(offset)]);
                self.store(Operation::store_field, &[accumulator, UNIT, new])
            }
            GetMethod => {
                let object = self.peek(0)?;
                let table = self.builder.push(Operation::field, &[object, UNIT]);
                self.builder.push(Operation::field, &[table, accumulator])
            }
            GetPubMet(label) => {
                self.push(0, accumulator);
                self.builder
                    .push(Operation::method, &[accumulator, Operand::wrapping(label)])
            }
            GetDynMet => {
                let object = self.peek(0)?;
                self.builder.push(Operation::method, &[object, accumulator])
            }
            Perform => {
                let unhandled = self.read_cell(self.lifter.cells.unhandled);
                self.builder
                    .push(Op::Effect(Opcode::Perform), &[accumulator, unhandled])
            }
            Resume => self.resume()?,
            _ => return self.control(instr),
        };
        Ok(true)
    }

    /// An operation on the accumulator and the top of the stack.
    fn basic(&mut self, operation: Operation) -> Result<Operand, Error> {
        let args = self.operands(operation.operands().len() as u32)?;
        let result = self.builder.push(operation, &args);
        Ok(if operation.result() == Repr::Nothing {
            UNIT
        } else {
            result
        })
    }

    /// Lifts an instruction that leaves the accumulator alone, and tells whether control goes on to the next.
    fn control(&mut self, instr: &Bytecode) -> Result<bool, Error> {
        use Bytecode::*;
        let accumulator = self.accumulator;
        match *instr {
            Push => self.push(0, accumulator),
            Pop(count) => self.stack.drop(count)?,
            PushRetAddr(_) => self.push_frame(3),
            CheckSignals => {}
            BranchIf(target) => self.branch(accumulator, target)?,
            BranchIfNot(target) => {
                let is_false = self.compare(Comparison::Eq, accumulator, UNIT);
                self.branch(is_false, target)?;
            }
            BranchCompare {
                comparison,
                constant,
                target,
            } => {
                let holds = self.compare(comparison, Operand::wrapping(constant), accumulator);
                self.branch(holds, target)?;
            }
            PushTrap(target) => {
                let (handler, exception) = self.builder.block_with(1);
                self.builder.end_and_continue(Exit::Try, &[], &[handler]);
                let body = std::mem::replace(&mut self.builder.current, handler);
                self.accumulator = exception[0];
                self.jump(target)?;
                (self.builder.current, self.accumulator) = (body, accumulator);
                self.traps.push(self.stack.depth());
                self.push_frame(4);
            }
            PopTrap => {
                self.traps.pop();
                self.stack.drop(4)?;
                self.builder.end_and_continue(Exit::EndTry, &[], &[]);
            }
            _ => return self.leave(instr).map(|()| false),
        }
        Ok(true)
    }

    /// Lifts an instruction that control does not pass.
    fn leave(&mut self, instr: &Bytecode) -> Result<(), Error> {
        use Bytecode::*;
        let (exit, operand) = match *instr {
            Branch(target) => return self.jump(target),
            Switch { ref ints, ref tags } => {
                let (mut edges, mut targets) = (FxHashMap::default(), Vec::new());
                for &position in ints.iter().chain(tags) {
                    let edge = edges
                        .get(&position)
                        .copied()
                        .map_or_else(|| self.edge(position), Ok)?;
                    edges.insert(position, edge);
                    targets.push(edge);
                }
                self.builder.end(
                    Exit::Switch(ints.len() as u32),
                    &[self.accumulator],
                    &targets,
                );
                return Ok(());
            }
            Stop => {
                self.builder.push(
                    Op::Primitive(self.lifter.program.builtin("caml_sys_exit", 1)),
                    &[UNIT],
                );
                return Ok(());
            }
            Raise(kind) => (Exit::Raise(kind), self.accumulator),
            Return(_) => (Exit::Return, self.accumulator),
            AppTerm { args, .. } => (Exit::Return, self.apply(args)?),
            ResumeTerm(_) => (Exit::Return, self.resume()?),
            ReperformTerm(_) => {
                let mut args = self.operands(3)?;
                args[2] = self.read_cell(self.lifter.cells.unhandled);
                (
                    Exit::Return,
                    self.builder.push(Op::Effect(Opcode::Reperform), &args),
                )
            }
            _ => return Err(damaged("control reaches the start of a function")),
        };
        self.builder.end(exit, &[operand], &[]);
        Ok(())
    }
}

fn operation(arith: Arith) -> Operation {
    match arith {
        Arith::Add => Operation::add,
        Arith::Sub => Operation::sub,
        Arith::Mul => Operation::mul,
        Arith::Div => Operation::div,
        Arith::Mod => Operation::rem,
        Arith::And => Operation::and,
        Arith::Or => Operation::or,
        Arith::Xor => Operation::xor,
        Arith::Lsl => Operation::lsl,
        Arith::Lsr => Operation::lsr,
        Arith::Asr => Operation::asr,
    }
}
