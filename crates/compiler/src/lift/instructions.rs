//! What each instruction of the stock machine becomes.

use super::body::{Body, Capture, Surroundings};
use super::data::Global;
use super::{damaged, entry};
use crate::Error;
use crate::ir::*;
use crate::read::{Arith, Comparison, Instr as Bytecode};
use ocaml_riot_image::block::tag;
use rustc_hash::FxHashMap;

impl Body<'_, '_> {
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
        let result = match operation {
            Operation::lt if self.is_past_max_int(args[1]) => Operand::Int(1),
            _ => self.builder.push(operation, &args),
        };
        if matches!(comparison, Ne | Ge | Le | Uge) {
            self.builder.push(Operation::not, &[result])
        } else {
            result
        }
    }

    /// Records what is wrong, and gives its number.
    pub fn refusal(&mut self, refusal: Refusal) -> u32 {
        self.lifter
            .program
            .refusals
            .push((refusal, self.builder.at));
        self.lifter.program.refusals.len() as u32 - 1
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
        args.push(Operand::Object(self.lifter.cells.already_resumed));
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
            self.make_permanent(self.accumulator);
            if self.lifter.ends_application(self.index) {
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

    fn make_permanent(&mut self, value: Operand) {
        if let Some(var) = value.var() {
            self.builder.function.vars[var].is_permanent = true;
        }
    }

    /// Lifts one instruction, and tells whether control goes on to the next.
    pub(super) fn step(&mut self, instr: &Bytecode) -> Result<bool, Error> {
        use Bytecode::*;
        let int = |number: u32| Operand::wrapping(number as i32);
        let accumulator = self.accumulator;
        self.accumulator = match *instr {
            Acc(depth) => self.peek(depth)?,
            Assign(depth) => {
                self.keep(depth as usize..depth as usize + 1)?;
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
                for (number, &closure) in closures.iter().enumerate() {
                    self.push(number, closure);
                }
                closures[0]
            }
            GetGlobal(slot) => match self.lifter.global(slot)? {
                Global::Literal(literal, wide) => {
                    self.fill_wide_fields(&wide);
                    literal
                }
                Global::Cell(cell) => self.read_cell(cell),
                Global::Wide(number) => self.wide(number),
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
                let block = self.builder.push(Op::Block(tag), &fields);
                if self.is_watched() {
                    // `Sys.opaque_identity` leaves no trace, so any block may be there to be counted.
                    self.builder.push(Op::Keep, &[block]);
                }
                block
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
            Arith(crate::read::Arith::Add) => self.add()?,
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
                let unhandled = Operand::Object(self.lifter.cells.unhandled);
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
            Pop(count) => {
                self.keep(0..count as usize)?;
                if self.lifter.winds_up_application(self.index) {
                    for depth in 0..count {
                        let value = self.stack.peek(depth)?.operand;
                        match self.lifter.ends_application(self.index + 1) {
                            // These are the module's values, whether or not it exports them.
                            true => self.make_permanent(value),
                            false => self.lifter.program.last_locals.extend(value.var()),
                        }
                    }
                }
                self.stack.drop(count)?;
            }
            PushRetAddr(_) => self.push_frame(3),
            // This is in every loop, whose end may never be reached.
            CheckSignals => self.keep_frame()?,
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
        if let Return(_) | AppTerm { .. } | Raise(_) = *instr {
            self.keep_frame()?;
        }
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
                let case = self.switched(self.accumulator);
                self.builder
                    .end(Exit::Switch(ints.len() as u32), &[case], &targets);
                return Ok(());
            }
            Stop => {
                self.builder.push(
                    Op::Primitive(self.lifter.program.builtin(Role::Exit)),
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
                args[2] = Operand::Object(self.lifter.cells.unhandled);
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
