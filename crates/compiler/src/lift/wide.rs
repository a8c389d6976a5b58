//! Constants that do not fit in a word, which a 64-bit `ocamlc` lets through.
//!
//! Each becomes an [`Op::Wide`], which may be stored and passed around but not used.
//!
//! One of them is `ocamlc`'s own. To compile a `match` it tests whether an int is below
//! `max_int + 1`, and it adds `-min_int` to index a table of cases. Both are 2^30, and both uses
//! have an exact meaning in 31 bits.

use super::body::Body;
use super::data::WideField;
use crate::Error;
use crate::ir::*;
use ocaml_riot_vm::Value;
use rustc_hash::{FxHashMap, FxHashSet};

/// Where 2^30 has got to in a function.
#[derive(Default)]
pub(super) struct PastMaxInt {
    constants: FxHashSet<Operand>,
    /// Each sum that it is part of, and the other term.
    sums: FxHashMap<Operand, Operand>,
}

impl Body<'_, '_> {
    pub fn wide(&mut self, number: Refusal) -> Operand {
        let is_past_max_int = number == Refusal::WideInt(i64::from(Value::MAX_INT) + 1);
        let refusal = self.refusal(number);
        let constant = self.builder.push(Op::Wide(refusal), &[]);
        let constants = &mut self.past_max_int.constants;
        constants.extend(is_past_max_int.then_some(constant));
        constant
    }

    /// Stores a literal's wide numbers in it, so that flow analysis can tell whether they are read.
    pub fn fill_wide_fields(&mut self, fields: &[WideField]) {
        for field in fields {
            let number = self.wide(field.number.clone());
            let (block, index) = (Operand::Object(field.object), field.index as i32);
            self.store(Operation::set_field, &[block, Operand::Int(index), number]);
        }
    }

    pub fn is_past_max_int(&self, operand: Operand) -> bool {
        self.past_max_int.constants.contains(&operand)
    }

    pub fn add(&mut self) -> Result<Operand, Error> {
        let terms = self.operands(2)?;
        let sum = self.builder.push(Operation::add, &terms);
        if let Some(side) = terms.iter().position(|&term| self.is_past_max_int(term)) {
            self.past_max_int.sums.insert(sum, terms[1 - side]);
        }
        Ok(sum)
    }

    /// What a table of cases is indexed by, given the `index` that `ocamlc` computed.
    pub fn switched(&mut self, index: Operand) -> Operand {
        match self.past_max_int.sums.get(&index) {
            Some(&int) => self
                .builder
                .push(Operation::sub, &[int, Operand::Int(Value::MIN_INT)]),
            None => index,
        }
    }
}
