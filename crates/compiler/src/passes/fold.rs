//! Walks down the dominator tree, replacing what is already known: by [`algebra`](super::algebra),
//! from the same computation earlier, from a store, or from a test on the way here.

use super::algebra::{Algebra, Simpler};
use crate::ir::{Operation::*, *};
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::block::tag;
use rustc_hash::FxHashMap;

/// Numbers the states of memory, so that two reads with the same number agree.
#[derive(Clone, Copy, Default)]
struct Epochs {
    /// For fields, by their index modulo the length.
    fields: [u32; 8],
    any_field: u32,
    bytes: u32,
}

type Key = (Op, Operands, u32);

struct Folder<'a> {
    algebra: Algebra<'a>,
    stretches: Stretches,
    /// For a block that one edge leads to, the position of that among its predecessor's targets.
    only_case: SecondaryMap<Label, Option<i32>>,
    /// For each computation, its results, with the last position in the order at which each holds.
    known: FxHashMap<Key, Vec<(u32, Operand)>>,
    values: SecondaryMap<Var, Option<Operand>>,
    epochs: Epochs,
    last_epoch: u32,
    /// The position of this block in the order, and of the last that it dominates.
    scope: (u32, u32),
    changed: bool,
}

/// With `promotes`, blocks that are made once from constants become static objects.
pub fn run(function: &mut Function, program: &mut Program, promotes: bool) -> bool {
    let graph = Graph::new(function);
    let (labels, last) = graph.dominator_order();
    let loops = promotes.then(|| graph.loops());
    let mut folder = Folder {
        stretches: Stretches::of_arena(function, &graph, program),
        algebra: Algebra::new(function, program),
        only_case: SecondaryMap::new(),
        known: FxHashMap::default(),
        values: SecondaryMap::new(),
        epochs: Epochs::default(),
        last_epoch: 0,
        scope: (0, 0),
        changed: false,
    };
    let mut epochs_at_end = SecondaryMap::<Label, Epochs>::new();
    for (position, &label) in (0..).zip(&labels) {
        folder.scope = (position, last[label]);
        folder.forget_memory();
        if let Some(from) = graph
            .only_predecessor(label)
            .filter(|&from| folder.algebra.function.blocks[from].end.exit != Exit::Try)
        {
            folder.epochs = epochs_at_end[from];
            folder.learn(from, label);
        }
        folder.algebra.runs_once = loops.as_ref().is_some_and(|loops| loops[label].is_empty());
        folder.block(label);
        epochs_at_end[label] = folder.epochs;
        for (case, &target) in (0..).zip(&folder.algebra.function.blocks[label].end.targets) {
            folder.only_case[target] = (graph.predecessors[target].len() == 1).then_some(case);
        }
    }
    folder.changed
}

/// Comparisons are cheaper to repeat within a branch than to keep.
fn is_test(op: Op) -> bool {
    matches!(op, Op::Basic(eq | lt | below | not | is_int | block_tag))
}

impl Folder<'_> {
    fn new_epoch(&mut self) -> u32 {
        self.last_epoch += 1;
        self.last_epoch
    }

    fn forget_memory(&mut self) {
        let epoch = self.new_epoch();
        self.epochs = Epochs {
            fields: [epoch; 8],
            any_field: epoch,
            bytes: epoch,
        };
    }

    fn remember(&mut self, key: Key, result: Operand) {
        self.known
            .entry(key)
            .or_default()
            .push((self.scope.1, result));
    }

    fn recall(&mut self, key: &Key) -> Option<Operand> {
        let results = self.known.get_mut(key)?;
        while results.pop_if(|(last, _)| *last < self.scope.0).is_some() {}
        results.last().map(|&(_, result)| result)
    }

    /// What identifies the result of an instruction that need not be repeated.
    fn key(&self, op: Op, args: &[Operand]) -> Option<Key> {
        let args = self.unchecked(args);
        let epoch = match op {
            Op::Field(_) => 0,
            Op::Primitive(id) if self.algebra.program.primitives[id].is_arithmetic() => 0,
            Op::Basic(field) => args[1]
                .index()
                .map_or(self.epochs.any_field, |index| self.epochs.fields[index % 8]),
            Op::Basic(method) => self.epochs.any_field,
            Op::Basic(operation) => match operation.class() {
                Class::Load | Class::Check if self.algebra.program.reshapes_blocks => {
                    self.epochs.bytes
                }
                Class::Pure | Class::Load | Class::Check => 0,
                Class::Read => self.epochs.bytes,
                _ => return None,
            },
            _ => return None,
        };
        Some((op, args, epoch))
    }

    /// The operands, with each bounds check among them replaced by the index that it gives.
    fn unchecked(&self, args: &[Operand]) -> Operands {
        let index = |&arg: &Operand| match self.algebra.definition(arg) {
            Some((Op::Basic(check), inner)) if checks_bounds(check) => inner[1],
            _ => arg,
        };
        args.iter().map(index).collect()
    }

    /// Notes what the edge from `from` to `label` proves.
    fn learn(&mut self, from: Label, label: Label) {
        let end = &self.algebra.function.blocks[from].end;
        let (exit, args) = (end.exit, end.args.clone());
        let Some(case) = self.only_case[label] else {
            return;
        };
        match exit {
            Exit::Branch => {
                let truth = Operand::Int(1 - case);
                self.remember(
                    (eq.into(), [args[0], UNIT][..].into(), 0),
                    Operand::Int(case),
                );
                if let Some((op, inner)) = self
                    .algebra
                    .definition(args[0])
                    .filter(|(op, _)| is_test(*op) && *op != block_tag.into())
                {
                    self.remember((op, inner, 0), truth);
                }
            }
            Exit::Switch(ints) => self.remember(
                (is_int.into(), args, 0),
                Operand::Int((case < ints as i32).into()),
            ),
            _ => {}
        }
    }

    fn resolve(&self, args: &mut [Operand]) {
        for arg in args.iter_mut() {
            *arg = arg.var().and_then(|var| self.values[var]).unwrap_or(*arg);
        }
    }

    fn block(&mut self, label: Label) {
        let block = &mut self.algebra.function.blocks[label];
        let instrs = std::mem::take(&mut block.instrs);
        let mut end = std::mem::take(&mut block.end);
        for mut instr in instrs {
            self.resolve(&mut instr.args);
            let result = instr.result;
            self.values[result] = self.instr(instr);
            if let Some(Operand::Var(same)) = self.values[result] {
                let vars = &mut self.algebra.function.vars;
                vars[same].has_identity |= vars[result].has_identity;
                vars[same].is_permanent |= vars[result].is_permanent;
            }
            self.changed |= self.values[result].is_some();
        }
        self.resolve(&mut end.args);
        while let Some(simpler) = self.decide(&end).or_else(|| {
            let is_recent = |var| self.stretches.reaches_end(var, label);
            self.algebra.end(&end, is_recent)
        }) {
            end = simpler;
            self.changed = true;
        }
        let block = &mut self.algebra.function.blocks[label];
        (block.instrs, block.end) = (std::mem::take(&mut self.algebra.instrs), end);
    }

    fn decide(&mut self, end: &End) -> Option<End> {
        (end.exit == Exit::Branch).then_some(())?;
        let is_false = self.recall(&(eq.into(), [end.args[0], UNIT][..].into(), 0))?;
        Some(End::jump(end.targets[is_false.index()?], &[], end.at))
    }

    /// Gives what the instruction's result is equal to, or keeps the instruction.
    fn instr(&mut self, mut instr: Instr) -> Option<Operand> {
        if instr.op == Op::Apply {
            // It may turn into a call and then something else.
            self.forget_memory();
        }
        loop {
            match self.algebra.instr(&instr) {
                Some(Simpler::Value(value)) => return Some(value),
                Some(Simpler::Instr(op, args)) => {
                    (instr.op, instr.args, self.changed) = (op, args, true)
                }
                None => break,
            }
        }
        if let Some(key) = self.key(instr.op, &instr.args) {
            if let Some(known) = self.recall(&key) {
                return Some(known);
            }
            if matches!(instr.op, Op::Basic(check) if checks_bounds(check)) {
                // The check itself keeps its one use, of whose instruction it is a part.
                self.remember(key, instr.args[1]);
            } else if !is_test(instr.op) {
                self.remember(key, instr.result.into());
            }
        }
        self.note_writes(&instr);
        self.algebra.keep(instr);
        None
    }

    fn note_writes(&mut self, instr: &Instr) {
        match (instr.op, instr.args.as_slice()) {
            (Op::Basic(set_field | store_field), &[block, index, value]) => {
                let (place, epoch) = (self.unchecked(&[block, index]), self.new_epoch());
                self.epochs.any_field = epoch;
                match index.index() {
                    Some(index) => self.epochs.fields[index % 8] = epoch,
                    None => self.epochs.fields = [epoch; 8],
                }
                self.remember((field.into(), place, epoch), value);
            }
            (Op::Basic(set8 | set16 | set32 | set64 | set_float_field | set_single_field), _) => {
                self.epochs.bytes = self.new_epoch()
            }
            (Op::Block(tag), fields) if fields.len() <= 8 => {
                let read = if tag == tag::FLOAT_ARRAY {
                    float_field
                } else {
                    field
                };
                for (index, &value) in (0..)
                    .zip(fields)
                    .filter(|(_, value)| **value != Operand::Undefined)
                {
                    let key = self.key(read.into(), &[instr.result.into(), Operand::Int(index)]);
                    if let Some(key) = key {
                        self.remember(key, value);
                    }
                }
            }
            (Op::Basic(operation), _) if operation.class() != Class::Write => {}
            _ if self.algebra.program.has_effect(instr) => self.forget_memory(),
            _ => {}
        }
    }
}
