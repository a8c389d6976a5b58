//! How objects look in the IR.
//!
//! Field 0 of an object is its class's table. That holds the number of public methods, a word that
//! is not used here, each of them followed by its label, and then the other methods.

use super::{Operation::*, *};

/// How a method is found in a table.
#[derive(Clone, Copy)]
pub enum Lookup {
    /// At this index, as in a call on `self`.
    Slot(u32),
    Label(i32),
}

impl Lookup {
    /// The lookup, if `call` applies a method of its own first argument.
    pub fn of<'a>(call: &Instr, definition: impl Fn(Var) -> Option<&'a Instr>) -> Option<Self> {
        (call.op == Op::Apply).then_some(())?;
        let (object, found) = (call.args[0], definition(call.args.last()?.var()?)?);
        if let (Op::Basic(method), &[owner, Operand::Int(label)]) = (found.op, &found.args[..]) {
            return (owner == object).then_some(Self::Label(label));
        }
        let slot = Access::of(found)?.index;
        let table = definition(found.args[0].var()?)?;
        (Access::of(table)?.index == 0 && table.args[0] == object)
            .then_some(Self::Slot(slot as u32))
    }
}

impl Content {
    /// If this can be a table, the index of each label in it. The method comes just before.
    pub fn labels(&self) -> Option<impl Iterator<Item = usize> + Clone + use<>> {
        let fields = self.fields();
        let count = fields.first()?.index()?;
        let indices = (0..count).map(|number| 3 + 2 * number);
        let labels = indices.clone().map(|index| fields[index]);
        (2 + 2 * count <= fields.len()
            && labels.clone().all(|label| matches!(label, Operand::Int(_)))
            && labels.is_sorted_by(|a, b| a < b))
        .then_some(indices)
    }

    /// The index of a public method in this table.
    pub fn method(&self, label: i32) -> Option<usize> {
        let is_wanted = |&index: &usize| self.fields()[index] == Operand::Int(label);
        Some(self.labels()?.find(is_wanted)? - 1)
    }
}
