//! What an instruction simplifies to, given the definitions of its operands.

use crate::ir::{Operand::Int, Operation::*, *};
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::block::tag;
use ocaml_riot_vm::operations::fold;

pub enum Simpler {
    Value(Operand),
    Instr(Op, Operands),
}

fn instr(op: impl Into<Op>, args: &[Operand]) -> Option<Simpler> {
    Some(Simpler::Instr(op.into(), args.into()))
}

fn value(operand: Operand) -> Option<Simpler> {
    Some(Simpler::Value(operand))
}

pub struct Algebra<'a> {
    pub function: &'a mut Function,
    pub program: &'a mut Program,
    /// The block so far.
    pub instrs: Vec<Instr>,
    /// Whether the block runs at most once in the program's life.
    pub runs_once: bool,
    definitions: SecondaryMap<Var, Option<(Op, Operands)>>,
}

impl<'a> Algebra<'a> {
    pub fn new(function: &'a mut Function, program: &'a mut Program) -> Self {
        Self {
            function,
            program,
            instrs: Vec::new(),
            runs_once: false,
            definitions: SecondaryMap::new(),
        }
    }

    pub fn keep(&mut self, instr: Instr) {
        self.definitions[instr.result] = Some((instr.op, instr.args.clone()));
        self.instrs.push(instr);
    }

    pub fn definition(&self, operand: Operand) -> Option<(Op, Operands)> {
        self.basis(operand).map(|(op, args)| (op, args.into()))
    }

    fn basis(&self, operand: Operand) -> Option<(Op, &[Operand])> {
        self.definitions[operand.var()?]
            .as_ref()
            .map(|(op, args)| (*op, args.as_slice()))
    }

    /// The operands of `operand`, if `operation` made it.
    fn made_by(&self, operation: Operation, operand: Operand) -> Option<&[Operand]> {
        self.basis(operand)
            .filter(|(op, _)| *op == operation.into())
            .map(|(_, args)| args)
    }

    fn content(&self, operand: Operand) -> Option<&Content> {
        Some(&self.program.objects[operand.object()?].content)
    }

    fn constant_content(&self, operand: Operand) -> Option<&Content> {
        let object = &self.program.objects[operand.object()?];
        object.constant.then_some(&object.content)
    }

    /// The tag that a block was made with, and the first values of its fields.
    fn block(&self, operand: Operand) -> Option<(u8, &[Operand])> {
        match self.basis(operand) {
            Some((Op::Block(tag), fields)) => Some((tag, fields)),
            Some((op, args)) => {
                Boxed::made_by(op, args).map(|(kind, _)| (Content::Boxed(kind, 0).tag(), &[][..]))
            }
            None => self
                .content(operand)
                .map(|content| (content.tag(), content.fields())),
        }
    }

    fn tag(&self, operand: Operand) -> Option<u8> {
        self.block(operand)
            .map(|(tag, _)| tag)
            .filter(|&tag| tag != tag::LAZY && !self.program.reshapes_blocks)
    }

    /// The number of elements in an array, or of bytes in a string.
    fn length(&self, operand: Operand) -> Option<i32> {
        let length = match (self.basis(operand), self.content(operand)) {
            (Some((Op::Block(_), fields)), _) => fields.len(),
            (_, Some(Content::Fields(_, fields))) => fields.len(),
            (_, Some(Content::String(bytes))) => bytes.len(),
            (_, Some(Content::Words(tag::FLOAT_ARRAY, words))) => words.len() / 2,
            _ => return None,
        };
        (!self.program.reshapes_blocks).then_some(length as i32)
    }

    /// The number of elements in a block of singles.
    fn count_singles(&self, operand: Operand) -> Option<i32> {
        match (self.basis(operand), self.content(operand)) {
            (Some((op, &[Int(count), _])), _) if self.program.has_role(op, Role::MakeSingles) => {
                Some(count)
            }
            (_, Some(Content::Words(tag::CUSTOM, words))) => Some(words.len() as i32 - 1),
            _ => None,
        }
    }

    /// The largest value of an int that cannot be negative.
    fn maximum(&self, operand: Operand) -> Option<i32> {
        match (operand, self.basis(operand)) {
            (Int(int @ 0..), _) | (_, Some((Op::Basic(and), &[_, Int(int @ 0..)]))) => Some(int),
            (_, Some((Op::Basic(lsr), &[_, Int(count @ 1..31)]))) => Some(i32::MAX >> count),
            (_, Some((Op::Basic(get8), _))) => Some(0xff),
            (_, Some((Op::Basic(get16), _))) => Some(0xffff),
            (_, Some((Op::Basic(string_length | size | array_length), _))) => Some(1 << 24),
            _ => None,
        }
    }

    fn is_boolean(&self, operand: Operand) -> bool {
        matches!(
            self.basis(operand),
            Some((
                Op::Basic(
                    eq | lt
                        | below
                        | is_int
                        | eq32
                        | lt32
                        | eq64
                        | lt64
                        | float_eq
                        | float_lt
                        | float_le
                        | single_eq
                        | single_lt
                        | single_le
                ),
                _
            ))
        )
    }

    pub fn instr(&mut self, instr: &Instr) -> Option<Simpler> {
        let args = instr.args.as_slice();
        match instr.op {
            Op::Basic(operation) => self
                .arithmetic(operation, args)
                .or_else(|| self.access(operation, args))
                .or_else(|| self.boxes(operation, args, instr.result)),
            Op::Field(index) => {
                let (tag, fields) = self.block(args[0])?;
                value(
                    *fields
                        .get(index as usize)
                        .filter(|&&first| tag != tag::FLOAT_ARRAY && first != Operand::Undefined)?,
                )
            }
            Op::Block(tag) => self.promote(tag, args, instr.result),
            Op::InitField(index) => {
                let (Operand::Object(object), true) =
                    (args[0], self.runs_once && args[1].is_constant())
                else {
                    return None;
                };
                let Content::Fields(_, fields) = &mut self.program.objects[object].content else {
                    return None;
                };
                *fields.get_mut(index as usize)? = args[1];
                value(UNIT)
            }
            Op::Apply => {
                let (tag::CLOSURE, &[Operand::Code(target), ..]) = self.block(*args.last()?)?
                else {
                    return None;
                };
                let last = self
                    .program
                    .apply_known(self.function, &mut self.instrs, target, instr);
                Some(Simpler::Instr(last.op, last.args))
            }
            op if self.program.has_role(op, Role::SingleOfFloat) => value(Operand::Raw(
                (f64::from_bits(args[0].bits()?) as f32).to_bits(),
            )),
            op if self.program.has_role(op, Role::MakeBlock) => {
                let &[Int(kind), Int(fields @ 2..=16)] = args else {
                    return None;
                };
                let fields = smallvec::smallvec![UNIT; fields as usize];
                (kind == tag::OBJECT.into())
                    .then_some(Simpler::Instr(Op::Block(tag::OBJECT), fields))
            }
            op if self.program.has_role(op, Role::FlattenArray) => {
                let (Op::Block(0), items) = self.definition(args[0])? else {
                    return None;
                };
                let is_float = |item: Operand| {
                    self.tag(item) == Some(tag::FLOAT)
                        || item
                            .var()
                            .is_some_and(|var| self.function.vars[var].boxed == Some(Boxed::Float))
                };
                is_float(*items.first()?).then_some(())?;
                let floats = items.iter().map(|&item| {
                    self.function
                        .emit(&mut self.instrs, unbox_float, &[item], instr.at)
                });
                Some(Simpler::Instr(
                    Op::Block(tag::FLOAT_ARRAY),
                    floats.collect(),
                ))
            }
            _ => None,
        }
    }

    /// Makes a static object of a block that is made once, or of a closure whose copies all pass for one.
    fn promote(&mut self, tag: u8, fields: &[Operand], result: Var) -> Option<Simpler> {
        let variable = self.function.vars[result];
        let is_fixed = |&item: &Operand| item.is_constant() && !self.program.is_droppable(item);
        if tag == tag::CLOSURE
            && (self.runs_once || !variable.has_identity)
            && fields.iter().all(is_fixed)
        {
            return value(self.program.constant(Content::Fields(tag, fields.to_vec())));
        }
        (self.runs_once && fields.iter().all(|item| item.var().is_none())).then_some(())?;
        let content = match tag {
            tag::FLOAT_ARRAY => Content::floats(fields.iter().filter_map(|float| float.bits())),
            _ => Content::Fields(tag, fields.to_vec()),
        };
        let life = match variable.is_permanent {
            true => Life::Permanent,
            false => Life::Droppable,
        };
        value(Operand::Object(self.program.object(content, life)))
    }

    fn arithmetic(&self, operation: Operation, args: &[Operand]) -> Option<Simpler> {
        if let Some(bits) = args
            .iter()
            .map(|arg| arg.bits())
            .collect::<Option<smallvec::SmallVec<[_; 2]>>>()
        {
            return value(Operand::from_bits(
                operation.result(),
                fold(operation, bits)?,
            ));
        }
        let inner = |operation, operand| self.made_by(operation, operand);
        match (operation, args) {
            (_, &[constant, other])
                if commutes(operation) && constant.is_constant() && !other.is_constant() =>
            {
                instr(operation, &[other, constant])
            }
            (
                add | or | xor | lsl | lsr | asr | lsl32 | lsr32 | asr32 | lsl64 | lsr64 | asr64,
                &[a, Int(0)],
            )
            | (mul | div, &[a, Int(1)]) => value(a),
            (sub, &[a, Int(int)]) => instr(add, &[a, Operand::wrapping(-int)]),
            (and, &[a, Int(mask)]) if mask & (mask + 1) == 0 && self.maximum(a)? <= mask => {
                value(a)
            }
            (rem, &[a, Int(divisor @ 1..)])
                if divisor & (divisor - 1) == 0 && self.maximum(a).is_some() =>
            {
                instr(and, &[a, Int(divisor - 1)])
            }
            // A power of two has an exact reciprocal, so both round the same number.
            (float_div, &[a, Operand::Pair(bits)])
                if bits << 12 == 0 && (1..2046).contains(&(bits >> 52 & 0x7ff)) =>
            {
                let reciprocal = f64::from_bits(bits).recip();
                instr(float_mul, &[a, Operand::Pair(reciprocal.to_bits())])
            }
            (not, &[a]) => value(inner(not, a)?[0]),
            (is_int, &[a]) => self.block(a).map(|_| Simpler::Value(UNIT)),
            (eq, &[a, b]) if a == b => value(Int(1)),
            (eq, &[a, b])
                if self.block(a).is_some()
                    && (matches!(b, Int(_)) || self.is_distinct_block(a, b)) =>
            {
                value(UNIT)
            }
            (eq, &[Int(_), Operand::Object(_)]) => value(UNIT),
            (eq, &[a, Int(0)]) if self.is_boolean(a) => instr(not, &[a]),
            (eq | lt, &[a, Int(0)]) if inner(order, a).is_some() => {
                instr(operation, inner(order, a)?)
            }
            (lt, &[Int(0), b]) if inner(order, b).is_some() => {
                inner(order, b).and_then(|sides| instr(lt, &[sides[1], sides[0]]))
            }
            (lt, &[a, Int(limit)]) if limit <= 0 || limit > self.maximum(a)? => {
                self.maximum(a).and_then(|_| value(Int((limit > 0).into())))
            }
            (lt, &[Int(limit), b]) if limit >= self.maximum(b)? => value(UNIT),
            (retag, &[a]) => value(inner(untag, a)?[0]),
            (narrow, &[a]) => value(inner(widen, a)?[0]),
            _ => None,
        }
    }

    /// Whether `b`, which is another operand than `a`, is another block too.
    fn is_distinct_block(&self, a: Operand, b: Operand) -> bool {
        let has_identity = |operand| {
            self.content(operand).is_some()
                || matches!(self.basis(operand), Some((Op::Block(_), _)))
        };
        has_identity(a) && has_identity(b)
    }

    fn access(&mut self, operation: Operation, args: &[Operand]) -> Option<Simpler> {
        let is_string = || matches!(self.content(args[0]), Some(Content::String(_)));
        match operation {
            block_tag | any_tag => value(Int(self.tag(args[0])?.into())),
            size if self.count_singles(args[0]).is_some() => {
                value(Operand::wrapping(self.count_singles(args[0])? + 1))
            }
            single_bound if self.maximum(args[1])? < self.count_singles(args[0])? => value(args[1]),
            single_field => match self.constant_content(args[0])? {
                Content::Words(_, words) => value(Operand::Raw(*words.get(1 + args[1].index()?)?)),
                _ => None,
            },
            size | array_length
                if !is_string()
                    && (operation == array_length
                        || self.tag(args[0]) != Some(tag::FLOAT_ARRAY)) =>
            {
                value(Int(self.length(args[0])?))
            }
            string_length if is_string() => value(Int(self.length(args[0])?)),
            field_bound | float_bound | any_bound | byte_bound
                if self.maximum(args[1])? < self.length(args[0])? =>
            {
                value(args[1])
            }
            any_bound => instr(
                if self.tag(args[0])? == tag::FLOAT_ARRAY {
                    float_bound
                } else {
                    field_bound
                },
                args,
            ),
            get_any if self.tag(args[0])? != tag::FLOAT_ARRAY => instr(field, args),
            field => value(
                *self
                    .constant_content(args[0])?
                    .fields()
                    .get(args[1].index()?)?,
            ),
            float_field => {
                match self.constant_content(args[0])? {
                    Content::Words(_, words) => words
                        .chunks_exact(2)
                        .nth(args[1].index()?)
                        .and_then(|pair| {
                            value(Operand::Pair(u64::from(pair[0]) | u64::from(pair[1]) << 32))
                        }),
                    _ => None,
                }
            }
            get8 => match self.constant_content(args[0])? {
                Content::String(bytes) => value(Int((*bytes.get(args[1].index()?)?).into())),
                _ => None,
            },
            _ => None,
        }
    }

    fn boxes(&mut self, operation: Operation, args: &[Operand], result: Var) -> Option<Simpler> {
        if let Some((kind, number)) = Boxed::made_by(operation.into(), args) {
            let may_share = !self.function.vars[result].has_identity;
            return match number.bits() {
                Some(bits) if may_share || self.runs_once => {
                    value(self.program.constant(Content::Boxed(kind, bits)))
                }
                _ if !may_share => None,
                // `unbox32` does not say which kind it read.
                _ => value(
                    self.made_by(kind.unbox(), number)
                        .filter(|_| operation != box32)?[0],
                ),
            };
        }
        matches!(operation, unbox_float | unbox32 | unbox64).then_some(())?;
        let (kind, number) = match self.constant_content(args[0]) {
            Some(&Content::Boxed(kind, bits)) => {
                (kind, Operand::from_bits(operation.result(), bits))
            }
            _ => self
                .basis(args[0])
                .and_then(|(op, args)| Boxed::made_by(op, args))?,
        };
        (kind.unbox() == operation).then_some(Simpler::Value(number))
    }

    /// `is_recent` tells whether little can have been allocated since a variable was defined.
    pub fn end(&mut self, end: &End, is_recent: impl Fn(Var) -> bool) -> Option<End> {
        let &tested = end.args.first()?;
        let jump = |case: usize| {
            Some(
                end.targets
                    .get(case)
                    .map_or_else(End::default, |&target| End::jump(target, &[], end.at)),
            )
        };
        match end.exit {
            Exit::Branch if tested == UNIT => jump(1),
            Exit::Branch if tested.is_constant() || self.block(tested).is_some() => jump(0),
            Exit::Branch => match self.basis(tested)? {
                (Op::Basic(order), &[a, b]) => {
                    let equal = self.function.instr(Repr::Value, eq, &[a, b], end.at);
                    let branch = End::new(
                        Exit::Branch,
                        &[equal.result.into()],
                        &[end.targets[1], end.targets[0]],
                        end.at,
                    );
                    self.keep(equal);
                    Some(branch)
                }
                // Testing the value itself would keep it alive until here.
                (Op::Basic(eq), &[inner, _])
                    if self.function.may_hold_heap(inner) && !is_recent(tested.var()?) =>
                {
                    None
                }
                (Op::Basic(not), &[inner]) | (Op::Basic(eq), &[inner, UNIT]) => Some(End::new(
                    Exit::Branch,
                    &[inner],
                    &[end.targets[1], end.targets[0]],
                    end.at,
                )),
                _ => None,
            },
            Exit::Switch(ints) => match tested {
                Int(int) => jump(
                    usize::try_from(int)
                        .ok()
                        .filter(|&case| case < ints as usize)
                        .unwrap_or(usize::MAX),
                ),
                _ => jump(ints as usize + usize::from(self.tag(tested)?)),
            },
            _ => None,
        }
    }
}
