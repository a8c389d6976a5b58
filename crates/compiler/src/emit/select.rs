//! Chooses instructions. Operations are covered, from the last to the first, by the trees of the
//! instruction table that save the most.

use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use ocaml_riot_image::{Field, Form, Tree};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::LazyLock;

/// How far an operation may move down to become part of a tree.
const MAX_DISTANCE: usize = 16;

/// An instruction whose slots are still variables.
#[derive(Clone, Debug)]
pub struct Step {
    pub opcode: Opcode,
    /// One for each field that is not the assembler's to fill in. A list takes all that remain.
    pub inputs: Operands,
    pub result: Option<Var>,
    pub at: Place,
}

pub struct Sequence {
    pub params: Vec<Var>,
    /// The last one leaves the block.
    pub steps: Vec<Step>,
    /// What the last step passes in place: to its target's parameters, or in a frame's first slots.
    pub moves: Operands,
    /// Where the last step can jump, and then where it goes on if it can fall through.
    pub targets: SmallVec<[Label; 2]>,
}

pub struct Selected {
    pub blocks: PrimaryMap<Label, Sequence>,
    pub reprs: PrimaryMap<Var, Repr>,
    pub graph: Graph,
    /// The trap of each handler.
    pub traps: SecondaryMap<Label, Option<Var>>,
}

/// The computed instructions, by the operation at their root.
static PATTERNS: LazyLock<FxHashMap<Option<Operation>, Vec<Opcode>>> = LazyLock::new(|| {
    let mut patterns = FxHashMap::<_, Vec<_>>::default();
    for (opcode, (_, tree)) in Opcode::ALL
        .iter()
        .filter_map(|&opcode| Some((opcode, opcode.computes()?)))
    {
        patterns
            .entry(if let Tree::Apply(operation, _) = tree {
                Some(operation)
            } else {
                None
            })
            .or_default()
            .push(opcode);
    }
    patterns
});

/// A way to lay a tree over the code.
#[derive(Clone, Default)]
struct Cover {
    inputs: [Option<Operand>; 6],
    /// The instructions under it, by index.
    covered: SmallVec<[usize; 4]>,
}

struct Selector<'a> {
    program: &'a Program,
    reprs: PrimaryMap<Var, Repr>,
    uses: SecondaryMap<Var, u32>,
    block: &'a Block,
    /// The index of each variable that this block computes.
    positions: FxHashMap<Var, usize>,
    covered: Vec<bool>,
    /// The block's steps so far, the last first.
    steps: Vec<Step>,
}

pub fn function(function: &Function, program: &Program) -> Selected {
    let graph = Graph::new(function);
    let mut reprs: PrimaryMap<Var, _> = function
        .vars
        .values()
        .map(|variable| variable.repr)
        .collect();
    let mut traps = SecondaryMap::new();
    for end in function
        .blocks
        .values()
        .map(|block| &block.end)
        .filter(|end| end.exit == Exit::Try)
    {
        traps[end.targets[1]] = Some(reprs.push(Repr::Pair));
    }
    let mut selector = Selector {
        program,
        reprs,
        uses: function.use_counts(),
        block: &function.blocks[ENTRY],
        positions: FxHashMap::default(),
        covered: Vec::new(),
        steps: Vec::new(),
    };
    let blocks = function
        .blocks
        .iter()
        .map(|(label, block)| {
            let handler = if block.end.exit == Exit::Try {
                Some(block.end.targets[1])
            } else {
                graph.handler[label]
            };
            selector.block(block, handler.and_then(|handler| traps[handler]))
        })
        .collect();
    Selected {
        blocks,
        reprs: selector.reprs,
        graph,
        traps,
    }
}

/// The shortest instruction that loads a constant.
pub fn constant_opcode(constant: Operand) -> Opcode {
    let fits = |opcode: &Opcode| accepts(opcode.fields()[0], constant);
    [Opcode::ConstByte, Opcode::ConstHalf, Opcode::ConstWord]
        .into_iter()
        .find(fits)
        .unwrap_or(Opcode::ConstPair)
}

/// Whether a field can hold a constant.
fn accepts(field: Field, constant: Operand) -> bool {
    match constant {
        Operand::Var(_) | Operand::Pair(_) => false,
        Operand::Undefined => field.store_constant(0).is_some(),
        _ => constant.bits().map_or(field == Field::Word, |bits| {
            field.store_constant(bits as u32).is_some()
        }),
    }
}

fn commutes(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        add | mul
            | and
            | or
            | xor
            | eq
            | add32
            | mul32
            | and32
            | or32
            | xor32
            | float_add
            | float_mul
    )
}

impl<'a> Selector<'a> {
    fn block(&mut self, block: &'a Block, trap: Option<Var>) -> Sequence {
        self.block = block;
        self.positions = block
            .instrs
            .iter()
            .enumerate()
            .map(|(index, instr)| (instr.result, index))
            .collect();
        self.covered = vec![false; block.instrs.len()];
        let mut sequence = Sequence {
            params: block.params.clone(),
            steps: Vec::new(),
            moves: Operands::new(),
            targets: block.end.targets.clone(),
        };
        self.end(&mut sequence, trap);
        for (index, instr) in block.instrs.iter().enumerate().rev() {
            if !self.covered[index] {
                self.instr(index, instr);
            }
        }
        sequence.steps = self.steps.drain(..).rev().collect();
        sequence
    }

    /// Adds a step, after loading the constants that it wants in slots.
    fn push(&mut self, opcode: Opcode, inputs: &[Operand], result: Option<Var>, at: Place) {
        let is_input = |field: &&Field| {
            !matches!(
                field,
                Field::Result
                    | Field::PairResult
                    | Field::Mask
                    | Field::Frame
                    | Field::Target
                    | Field::Targets
            )
        };
        let fields = opcode
            .fields()
            .iter()
            .filter(is_input)
            .chain(std::iter::repeat(&Field::Slot));
        let mut loaded = Vec::<(Operand, Var)>::new();
        let inputs = inputs
            .iter()
            .zip(fields)
            .map(|(&input, field)| {
                if input.var().is_some()
                    || !matches!(field, Field::Slot | Field::Pair | Field::Slots)
                {
                    return input;
                }
                let known = loaded
                    .iter()
                    .find(|(constant, _)| *constant == input)
                    .map(|&(_, var)| var);
                Operand::Var(known.unwrap_or_else(|| {
                    loaded.push((input, self.reprs.push(Function::default().repr(input))));
                    loaded[loaded.len() - 1].1
                }))
            })
            .collect();
        self.steps.push(Step {
            opcode,
            inputs,
            result,
            at,
        });
        self.steps
            .extend(loaded.into_iter().map(|(constant, var)| Step {
                opcode: constant_opcode(constant),
                inputs: [constant][..].into(),
                result: Some(var),
                at,
            }));
    }

    fn end(&mut self, sequence: &mut Sequence, trap: Option<Var>) {
        let End { exit, args, at, .. } = &self.block.end;
        let (at, position) = (*at, self.block.instrs.len());
        if let Some(call) = self.block.tail_call() {
            self.covered[position - 1] = true;
            return self.tail_call(call, sequence);
        }
        match *exit {
            Exit::Jump => {
                sequence.moves = args.clone();
                self.push(Opcode::Jump, &[], None, at);
            }
            Exit::Branch => {
                let opcode =
                    self.compute(None, args, position, &[Form::When, Form::Unless], None, at);
                if matches!(opcode.computes(), Some((Form::Unless, _))) {
                    sequence.targets.swap(0, 1);
                }
            }
            Exit::Return => _ = self.compute(None, args, position, &[Form::Return], None, at),
            Exit::Switch(0) => self.push(Opcode::SwitchTag, args, None, at),
            Exit::Switch(ints) if ints as usize == sequence.targets.len() => {
                self.push(Opcode::SwitchInt, args, None, at)
            }
            Exit::Switch(ints) => {
                self.push(Opcode::Switch, &[args[0], Operand::Raw(2 * ints)], None, at)
            }
            Exit::Try => {
                sequence.targets.swap(0, 1);
                self.push(Opcode::PushTrap, &[], trap, at);
            }
            Exit::EndTry => self.push(Opcode::PopTrap, trap.map(Operand::Var).as_slice(), None, at),
            Exit::Raise(_) => self.push(Opcode::Raise, args, None, at),
            Exit::Unreachable => self.push(Opcode::Halt, &[], None, at),
        }
    }

    /// The arguments that a callee needs, which end with the last that it uses.
    fn arguments(&self, callee: FunctionId, args: &'a [Operand]) -> &'a [Operand] {
        let callee = &self.program.functions[callee];
        let is_used = |param: &Var| {
            callee
                .operands()
                .any(|operand| operand == Operand::Var(*param))
        };
        // Other unused parameters are gone by now, unless the function is also a closure's.
        &args[..args.len() - usize::from(callee.params().last().is_some_and(|last| !is_used(last)))]
    }

    fn tail_call(&mut self, call: &'a Instr, sequence: &mut Sequence) {
        use Opcode::*;
        let (opcode, first, args) = match call.op {
            Op::Call(callee) => {
                let args = self.arguments(callee, &call.args);
                (
                    [
                        TailCall0, TailCall1, TailCall2, TailCall3, TailCall4, TailCall5,
                    ]
                    .get(args.len())
                    .copied(),
                    Some(Operand::Code(callee)),
                    args,
                )
            }
            _ => (
                [TailApply1, TailApply2, TailApply3]
                    .get(call.args.len() - 2)
                    .copied(),
                None,
                &call.args[..],
            ),
        };
        match (opcode, first) {
            (Some(opcode), _) => {
                return self.push(opcode, &[first.as_slice(), args].concat(), None, call.at);
            }
            (None, Some(callee)) => self.push(TailCall0, &[callee], None, call.at),
            (None, None) => self.push(
                ApplyInPlace,
                &[Operand::Int(args.len() as i32 - 1)],
                None,
                call.at,
            ),
        }
        sequence.moves = args.into();
    }

    fn instr(&mut self, index: usize, instr: &'a Instr) {
        use Opcode::*;
        let (result, args) = (Some(instr.result), instr.args.as_slice());
        let (opcode, first, args) = match instr.op {
            Op::Basic(operation) => {
                let result = result.filter(|_| operation.result() != Repr::Nothing);
                self.compute(
                    Some(operation),
                    args,
                    index,
                    &[Form::Set, Form::New, Form::Run],
                    result,
                    instr.at,
                );
                return;
            }
            Op::Block(tag) => (MakeBlock, Some(Operand::Int(tag.into())), args),
            Op::Call(callee) => {
                let args = self.arguments(callee, args);
                (
                    *[Call0, Call1, Call2, Call3, Call4, Call5]
                        .get(args.len())
                        .unwrap_or(&CallMany),
                    Some(Operand::Code(callee)),
                    args,
                )
            }
            Op::Apply => (
                *[Apply1, Apply2, Apply3]
                    .get(args.len() - 2)
                    .unwrap_or(&ApplyMany),
                None,
                args,
            ),
            Op::Primitive(id) => {
                let passed = args
                    .iter()
                    .zip(self.program.primitives[id].arguments)
                    .filter(|(_, usage)| **usage != ocaml_riot_vm::Use::Unit);
                let inputs: Vec<_> = [Operand::Raw(id.as_u32())]
                    .into_iter()
                    .chain(passed.map(|(&arg, _)| arg))
                    .collect();
                return self.push(
                    if self.reprs[instr.result] == Repr::Pair {
                        PrimitivePair
                    } else {
                        Primitive
                    },
                    &inputs,
                    result,
                    instr.at,
                );
            }
            op => unreachable!("{op:?} is gone after lowering"),
        };
        self.push(opcode, &[first.as_slice(), args].concat(), result, instr.at);
    }

    /// Adds the best instruction of one of the `forms` for an operation on `args`, or for `args[0]` itself.
    fn compute(
        &mut self,
        root: Option<Operation>,
        args: &[Operand],
        position: usize,
        forms: &[Form],
        result: Option<Var>,
        at: Place,
    ) -> Opcode {
        let inner = self
            .foldable(args[0], position, &Cover::default())
            .map(|(_, operation)| operation)
            .filter(|_| root.is_none());
        let opcodes = [root]
            .into_iter()
            .chain(inner.map(Some))
            .filter_map(|root| PATTERNS.get(&root))
            .flatten();
        let covers = opcodes.filter_map(|&opcode| {
            let (_, tree) = opcode.computes().filter(|(form, _)| forms.contains(form))?;
            let cover = match (root, tree) {
                (Some(operation), Tree::Apply(_, trees)) => {
                    self.cover_operands(opcode, operation, trees, args, position, Cover::default())
                }
                _ => self.cover(opcode, tree, args[0], position, Cover::default()),
            };
            Some((opcode, cover?))
        });
        let cost = |(opcode, cover): &(Opcode, Cover)| {
            let needs_load = |(input, field): &(&Option<Operand>, &Field)| {
                matches!(field, Field::Slot | Field::Pair)
                    && input.is_some_and(|input| input.var().is_none())
            };
            (
                cover
                    .inputs
                    .iter()
                    .zip(opcode.fields())
                    .filter(needs_load)
                    .count() as isize
                    - cover.covered.len() as isize,
                opcode.bytes(),
            )
        };
        let (opcode, cover) = covers
            .min_by_key(cost)
            .unwrap_or_else(|| unreachable!("every operation has an instruction, also {root:?}"));
        cover
            .covered
            .iter()
            .for_each(|&index| self.covered[index] = true);
        self.push(
            opcode,
            &cover.inputs.into_iter().flatten().collect::<Operands>(),
            result,
            at,
        );
        opcode
    }

    /// The operation that computes `operand`, if it can be done at `position` instead.
    fn foldable(
        &self,
        operand: Operand,
        position: usize,
        cover: &Cover,
    ) -> Option<(usize, Operation)> {
        let var = operand.var().filter(|&var| self.uses[var] == 1)?;
        let index = *self
            .positions
            .get(&var)
            .filter(|&&index| index + MAX_DISTANCE >= position)?;
        let instr = &self.block.instrs[index];
        let Op::Basic(operation) = instr.op else {
            return None;
        };
        let mut passed = (index + 1..position)
            .filter(|other| !cover.covered.contains(other))
            .map(|other| &self.block.instrs[other]);
        let may_write = |other: &Instr| {
            !matches!(other.op, Op::Basic(operation) if operation.class() == Class::Check)
                && self.program.has_effect(other)
        };
        let can_move = match operation.class() {
            Class::Write | Class::Allocate => false,
            Class::Check if self.program.has_effect(instr) => {
                !passed.any(|other| self.program.has_effect(other))
            }
            Class::Read => !passed.any(may_write),
            // Moving past a call would keep more values alive across it.
            _ => !passed.any(|other| other.op.is_call()),
        };
        can_move.then_some((index, operation))
    }

    fn cover(
        &self,
        opcode: Opcode,
        tree: Tree,
        operand: Operand,
        position: usize,
        mut cover: Cover,
    ) -> Option<Cover> {
        match tree {
            Tree::Input(input) => {
                let field = opcode.fields()[usize::from(input)];
                let fits = matches!(field, Field::Slot | Field::Pair) || accepts(field, operand);
                (fits && *cover.inputs[usize::from(input)].get_or_insert(operand) == operand)
                    .then_some(cover)
            }
            Tree::Apply(wanted, trees) => {
                let (index, _) = self
                    .foldable(operand, position, &cover)
                    .filter(|&(_, operation)| operation == wanted)?;
                cover.covered.push(index);
                self.cover_operands(
                    opcode,
                    wanted,
                    trees,
                    &self.block.instrs[index].args,
                    position,
                    cover,
                )
            }
        }
    }

    fn cover_operands(
        &self,
        opcode: Opcode,
        operation: Operation,
        trees: &[Tree],
        args: &[Operand],
        position: usize,
        cover: Cover,
    ) -> Option<Cover> {
        let attempt = |args: &[Operand]| {
            trees
                .iter()
                .zip(args)
                .try_fold(cover.clone(), |cover, (&tree, &arg)| {
                    self.cover(opcode, tree, arg, position, cover)
                })
        };
        attempt(args).or_else(|| commutes(operation).then(|| attempt(&[args[1], args[0]]))?)
    }
}
