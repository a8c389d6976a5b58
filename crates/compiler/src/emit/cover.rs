//! Covers operations with the tree of the instruction table that saves the most.

use super::selector::{Selector, accepts};
use crate::ir::*;
use ocaml_riot_image::{Field, Form, Tree};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::LazyLock;

/// How far an operation may move down to become part of a tree.
const MAX_DISTANCE: usize = 16;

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

impl Selector<'_> {
    /// Adds the best instruction of one of the `forms` for an operation on `args`, or for `args[0]` itself.
    pub(super) fn compute(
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
        for &index in cover.covered.iter() {
            self.covered[index] = true;
        }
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
        // A further result of a call must be in a slot before anything can collect.
        if matches!(instr.args[0], Operand::Inside(id, _) if Some(id) == self.program.known.results)
        {
            return None;
        }
        // Its operands would stay alive meanwhile.
        if (passed.clone()).any(|other| self.program.may_fill_arena(other)) {
            return None;
        }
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
            Class::Load if self.program.reshapes_blocks => !passed.any(may_write),
            _ => true,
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
