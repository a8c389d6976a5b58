//! Chooses the instructions of each block, from its last to its first.

use super::convention::Convention;
use super::selector::{Selector, Step};
use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use ocaml_riot_image::Form;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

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

pub fn function(function: &Function, program: &Program, convention: &Convention) -> Selected {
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
        convention,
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

/// Whether an instruction does nothing but read a field at a fixed index.
pub fn reads_field(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Field0 | Opcode::Field1 | Opcode::GetField)
}

/// How many slots an operand takes.
pub fn words(operand: Operand, reprs: &PrimaryMap<Var, Repr>) -> usize {
    match operand {
        Operand::Var(var) => reprs[var].slots(),
        _ => Function::default().repr(operand).slots(),
    }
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
        // A list's tail is then read last, and can take the slot of its cell.
        let reads_same_block = |a: &Step, b: &Step| {
            reads_field(a.opcode) && reads_field(b.opcode) && a.inputs[0] == b.inputs[0]
        };
        for reads in sequence.steps.chunk_by_mut(reads_same_block) {
            reads.sort_by_key(|read| read.inputs.get(1).copied());
        }
        sequence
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
                self.push(Opcode::PushTrap, &self.block.end.keys(), trap, at);
            }
            Exit::EndTry => self.push(Opcode::PopTrap, trap.map(Operand::Var).as_slice(), None, at),
            Exit::Raise(_) => {
                let opcode = args[0]
                    .object()
                    .map_or(Opcode::Raise, |_| Opcode::RaiseWord);
                self.push(opcode, &[self.block.end.keys()[0], args[0]], None, at)
            }
            Exit::Unreachable => self.push(Opcode::Halt, &[], None, at),
        }
    }

    /// Whether an argument takes two slots, which only a list of them has room for.
    fn has_pair(&self, args: &[Operand]) -> bool {
        args.iter().any(|&arg| words(arg, &self.reprs) == 2)
    }

    fn tail_call(&mut self, call: &'a Instr, sequence: &mut Sequence) {
        use Opcode::*;
        let args = self.convention.passed(self.program, call);
        let (opcode, first) = match call.op {
            Op::Call(callee) => (
                [
                    TailCall0, TailCall1, TailCall2, TailCall3, TailCall4, TailCall5,
                ]
                .get(args.len())
                .copied()
                .filter(|_| !self.has_pair(&args)),
                Some(Operand::Code(callee)),
            ),
            _ => (
                [TailApply1, TailApply2, TailApply3]
                    .get(args.len() - 2)
                    .copied(),
                None,
            ),
        };
        match (opcode, first) {
            (Some(opcode), _) => {
                return self.push(opcode, &[first.as_slice(), &args].concat(), None, call.at);
            }
            (None, Some(callee)) => self.push(TailCall0, &[callee], None, call.at),
            (None, None) => self.push(
                ApplyInPlace,
                &[Operand::Int(args.len() as i32 - 1)],
                None,
                call.at,
            ),
        }
        sequence.moves = args;
    }

    fn instr(&mut self, index: usize, instr: &'a Instr) {
        use Opcode::*;
        let result = Some(instr.result);
        let args = self.convention.passed(self.program, instr);
        let (opcode, first) = match instr.op {
            Op::Basic(operation) => {
                let result = result.filter(|_| operation.result() != Repr::Nothing);
                let forms = [Form::Set, Form::New, Form::Run];
                self.compute(Some(operation), &args, index, &forms, result, instr.at);
                return;
            }
            Op::Keep => (Move, None),
            Op::Block(tag) => (MakeBlock, Some(Operand::Int(tag.into()))),
            Op::Call(callee) => (
                *[Call0, Call1, Call2, Call3, Call4, Call5]
                    .get(args.len())
                    .filter(|_| !self.has_pair(&args))
                    .unwrap_or(&CallMany),
                Some(Operand::Code(callee)),
            ),
            Op::Apply => (
                *[Apply1, Apply2, Apply3]
                    .get(args.len() - 2)
                    .unwrap_or(&ApplyMany),
                None,
            ),
            Op::Primitive(id) => (
                match self.reprs[instr.result] {
                    Repr::Pair => PrimitivePair,
                    _ => Primitive,
                },
                Some(Operand::Raw(id.as_u32())),
            ),
            op => unreachable!("{op:?} is gone after lowering"),
        };
        self.push(
            opcode,
            &[first.as_slice(), &args].concat(),
            result,
            instr.at,
        );
    }
}
