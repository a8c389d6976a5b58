//! The state of instruction selection in one block, to which [`select`](super::select) and
//! [`cover`](super::cover) add steps.

use super::convention::Convention;
use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use ocaml_riot_image::Field;
use rustc_hash::FxHashMap;

/// An instruction whose slots are still variables.
#[derive(Clone, Debug)]
pub struct Step {
    pub opcode: Opcode,
    /// One for each field that is not the assembler's to fill in. A list takes all that remain.
    pub inputs: Operands,
    pub result: Option<Var>,
    pub at: Place,
}

pub(super) struct Selector<'a> {
    pub program: &'a Program,
    pub convention: &'a Convention,
    pub reprs: PrimaryMap<Var, Repr>,
    pub uses: SecondaryMap<Var, u32>,
    pub block: &'a Block,
    /// The index of each variable that this block computes.
    pub positions: FxHashMap<Var, usize>,
    /// Whether each of the block's instructions has become part of a later one's tree.
    pub covered: Vec<bool>,
    /// The block's steps so far, the last first.
    pub steps: Vec<Step>,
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
pub(super) fn accepts(field: Field, constant: Operand) -> bool {
    match constant {
        Operand::Var(_) | Operand::Pair(_) => false,
        Operand::Undefined => field.store_constant(0).is_some(),
        _ => constant.bits().map_or(field == Field::Word, |bits| {
            field.store_constant(bits as u32).is_some()
        }),
    }
}

impl Selector<'_> {
    /// Adds a step, after loading the constants that it wants in slots.
    pub fn push(&mut self, opcode: Opcode, inputs: &[Operand], result: Option<Var>, at: Place) {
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
}
