//! Rewrites the IR into the part of it that instructions exist for.

use crate::ir::{Operand::Int, Operation::*, *};
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::block::tag;
use ocaml_riot_image::layout::stub::MAX_APPLY;
use ocaml_riot_vm::Value;
use std::collections::BTreeMap;

/// A larger block is filled field by field, so that its fields need not all be in slots at once.
const MAX_BLOCK: usize = 32;
/// The most words of statics that a short pause scans.
const MAX_ROOT_WORDS: usize = 128;

/// Lowers every function, and gives the functions that stand for effect instructions.
pub fn program(program: &mut Program) -> BTreeMap<Opcode, FunctionId> {
    let mut intrinsics = BTreeMap::new();
    let functions: Vec<_> = Reach::of(program).functions().collect();
    let identities: Vec<_> = functions
        .iter()
        .copied()
        .filter(|&id| is_identity(&program.functions[id]))
        .collect();
    for id in functions {
        program.with_function(id, |function, program| {
            let mut definitions = SecondaryMap::new();
            for instr in function.instrs() {
                definitions[instr.result] = Some(instr.clone());
            }
            let mut lowering = Lowering {
                uses: function.use_counts(),
                stretches: Stretches::of_arena(function, &Graph::new(function), program),
                function,
                program,
                intrinsics: &mut intrinsics,
                identities: &identities,
                definitions,
                instrs: Vec::new(),
                at: Place::default(),
            };
            for label in lowering.function.blocks.keys() {
                lowering.block(label);
            }
            clean(function, program);
        });
    }
    intrinsics
}

fn is_identity(function: &Function) -> bool {
    let Block {
        params,
        instrs,
        end,
    } = &function.blocks[ENTRY];
    function.arity == 1
        && instrs.is_empty()
        && end.exit == Exit::Return
        && params
            .first()
            .is_some_and(|&param| end.args[0] == param.into())
}

struct Lowering<'a> {
    function: &'a mut Function,
    program: &'a mut Program,
    intrinsics: &'a mut BTreeMap<Opcode, FunctionId>,
    identities: &'a [FunctionId],
    definitions: SecondaryMap<Var, Option<Instr>>,
    uses: SecondaryMap<Var, u32>,
    stretches: Stretches,
    instrs: Vec<Instr>,
    at: Place,
}

impl Lowering<'_> {
    fn emit(&mut self, op: impl Into<Op>, args: &[Operand]) -> Operand {
        self.function.emit(&mut self.instrs, op, args, self.at)
    }

    fn block(&mut self, label: Label) {
        let block = &mut self.function.blocks[label];
        let instrs = std::mem::take(&mut block.instrs);
        let mut end = std::mem::take(&mut block.end);
        for instr in instrs {
            self.at = instr.at;
            self.instr(instr);
        }
        self.at = end.at;
        if end.exit == Exit::Branch {
            self.branch(label, &mut end);
        }
        let block = &mut self.function.blocks[label];
        (block.instrs, block.end) = (std::mem::take(&mut self.instrs), end);
        super::switch::lower(self.function, label);
    }

    fn instr(&mut self, instr: Instr) {
        let (result, args) = (instr.result, instr.args.as_slice());
        let (op, args): (Op, Vec<_>) = match instr.op {
            Op::Field(index) => self.access(field, &[args[0], Int(index as i32)]),
            Op::InitField(index) => self.access(set_field, &[args[0], Int(index as i32), args[1]]),
            Op::Basic(operation) => self.access(operation, args),
            Op::Block(tag) if tag == tag::FLOAT_ARRAY || args.len() > MAX_BLOCK => {
                let (store, words) = if tag == tag::FLOAT_ARRAY {
                    (set_float_field, 2)
                } else {
                    (store_field, 1)
                };
                self.instrs.push(Instr {
                    op: blank.into(),
                    args: [Int(tag.into()), Int(words * args.len() as i32)][..].into(),
                    ..instr
                });
                // Nothing collects before the last store, so the block stays young.
                for (index, &item) in (0..).zip(args).filter(|(_, item)| **item != UNIT) {
                    let item = self.read_again(item, result);
                    self.emit(store, &[result.into(), Int(index), item]);
                }
                return;
            }
            Op::Block(tag) if (1..=5).contains(&args.len()) => (
                [block1, block2, block3, block4, block5][args.len() - 1].into(),
                [&[Int(tag.into())], args].concat(),
            ),
            Op::Apply => {
                let (mut rest, mut closure) = (&args[..args.len() - 1], args[args.len() - 1]);
                while rest.len() > MAX_APPLY {
                    closure = self.emit(Op::Apply, &[&rest[..MAX_APPLY], &[closure]].concat());
                    rest = &rest[MAX_APPLY..];
                }
                (Op::Apply, [rest, &[closure]].concat())
            }
            Op::Effect(opcode) => self.effect(opcode, args.to_vec()),
            op => (op, args.to_vec()),
        };
        self.instrs.push(Instr {
            op,
            args: args.into(),
            ..instr
        });
    }

    /// The operand with which to store `item` in the large `block`.
    ///
    /// An item that is only copied from another block is read anew, just before it is stored.
    /// Otherwise all the captures of a large closure would be live at once, and be spilled.
    fn read_again(&mut self, item: Operand, block: Var) -> Operand {
        let is_just_for_this =
            |&var: &Var| self.uses[var] == 1 && self.stretches.of(var) == self.stretches.of(block);
        let source = item.var().filter(is_just_for_this);
        let source = source.and_then(|var| self.definitions[var].clone());
        match source.filter(|source| matches!(source.op, Op::Field(_))) {
            Some(mut read) => {
                read.result = self.function.vars.push(self.function.vars[read.result]);
                let copy = read.result.into();
                self.instr(read);
                copy
            }
            None => item,
        }
    }

    fn effect(&mut self, mut opcode: Opcode, mut args: Vec<Operand>) -> (Op, Vec<Operand>) {
        let cell = args.pop().unwrap_or(UNIT);
        if let Some(continuation) = (opcode == Opcode::Resume)
            .then(|| self.take_continued(&args))
            .flatten()
        {
            (opcode, args) = (Opcode::Continue, vec![continuation, args[2]]);
        }
        let id = *self.intrinsics.entry(opcode).or_insert_with(|| {
            let (mut builder, params) =
                Builder::new(format!("<{opcode:?}>").to_lowercase().into(), args.len());
            builder.push(Op::Effect(opcode), &[&params[..], &[cell]].concat());
            self.program.functions.push(builder.function)
        });
        (Op::Call(id), args)
    }

    /// `continue` takes the stack out of a continuation and calls the identity on it. If that is what
    /// these operands of a `Resume` do, drops the first step and gives the continuation.
    fn take_continued(&mut self, args: &[Operand]) -> Option<Operand> {
        let (stack, Operand::Object(closure)) = (args[0].var()?, args[1]) else {
            return None;
        };
        let is_identity = matches!(self.program.objects[closure].content.fields(), [Operand::Code(code), ..] if self.identities.contains(code));
        let index = self
            .instrs
            .iter()
            .rposition(|instr| self.program.has_effect(instr))?;
        let take = &self.instrs[index];
        let fits = take.result == stack
            && self.uses[stack] == 1
            && self.program.has_role(take.op, Role::TakeStack);
        (is_identity && fits).then(|| self.instrs.remove(index).args[0])
    }

    /// Repeats the comparison just before the branch, in a form that has an instruction.
    fn branch(&mut self, label: Label, end: &mut End) {
        let mut tested = end.args[0];
        while let Some(Instr {
            op: Op::Basic(operation),
            args,
            ..
        }) = tested.var().and_then(|var| self.definitions[var].clone())
        {
            let is_recent = |var| self.stretches.reaches_end(var, label);
            let (operation, args, negated) = match (operation, args.as_slice()) {
                // Repeating it would keep a block alive until here.
                (eq | is_int, _)
                    if args.iter().any(|&arg| self.function.may_hold_heap(arg))
                        && !tested.var().is_some_and(is_recent) =>
                {
                    break;
                }
                (not, &[inner]) | (eq, &[inner, UNIT] | &[UNIT, inner]) => {
                    tested = inner;
                    end.targets.swap(0, 1);
                    continue;
                }
                (eq, &[Int(int), other]) => (eq, vec![other, Int(int)], false),
                (lt, &[Int(int @ ..Value::MAX_INT), other])
                | (below, &[Int(int @ 0..Value::MAX_INT), other]) => {
                    (operation, vec![other, Int(int + 1)], true)
                }
                (eq | lt | below | is_int, _) => (operation, args.to_vec(), false),
                _ => break,
            };
            tested = self.emit(operation, &args);
            if negated {
                end.targets.swap(0, 1);
            }
            break;
        }
        end.args[0] = tested;
    }

    /// Lowers a read or write of a field. That of a static has an address of its own.
    fn access(&mut self, mut operation: Operation, args: &[Operand]) -> (Op, Vec<Operand>) {
        let (field | set_field | store_field, &[Operand::Object(object), index, ref value @ ..]) =
            (operation, args)
        else {
            return (operation.into(), args.to_vec());
        };
        if operation == set_field {
            if !self.make_root(object) {
                return (operation.into(), args.to_vec());
            }
            operation = store_field;
        }
        let place = index.index().map_or([args[0], index], |index| {
            [Operand::Inside(object, index as u32), UNIT]
        });
        (operation.into(), [&place, value].concat())
    }

    /// Has every collection scan `object`, so that it needs no write barrier, unless that is too much to scan.
    fn make_root(&mut self, object: ObjectId) -> bool {
        let Program { objects, roots, .. } = &mut *self.program;
        let words = |id: &ObjectId| 1 + objects[*id].content.fields().len();
        let fits = || roots.iter().chain([&object]).map(words).sum::<usize>() <= MAX_ROOT_WORDS;
        if !roots.contains(&object) && fits() {
            roots.push(object);
        }
        roots.contains(&object)
    }
}
