//! Takes a polymorphic comparison of small tuples and records apart, into one for each field.
//!
//! Those are still polymorphic. The next analysis finds their types, so one must follow.

use crate::flow::Kind;
use crate::ir::{Relation::*, *};
use rustc_hash::FxHashMap;

/// Beyond this, the primitive's own loop beats the interpreter.
const MAX_FIELDS: usize = 5;

/// For each field, what all its values are, if that is known.
type Fields = Vec<Option<Kind>>;

/// The functions made so far. Callers share one only if their fields agree, which keeps the types.
#[derive(Default)]
pub struct Comparers(FxHashMap<(PrimitiveId, Fields), FunctionId>);

impl Comparers {
    /// The function that does what the polymorphic comparison does to two blocks with these fields.
    pub fn get(
        &mut self,
        program: &mut Program,
        relation: Relation,
        fields: Fields,
    ) -> Option<FunctionId> {
        let unknown = fields.iter().filter(|kind| kind.is_none()).count();
        if !(1..=MAX_FIELDS).contains(&fields.len()) || unknown > 1 {
            return None;
        }
        let comparison = program.builtin(Role::Compare(relation));
        let count = fields.len() as i32;
        Some(*self.0.entry((comparison, fields)).or_insert_with(|| {
            let function = comparer(program, relation, comparison, count);
            program.functions.push(function)
        }))
    }
}

/// The first fields that differ decide, or else the last. Fields that meet a NaN are not equal
/// and in no order, which makes the whole so too.
fn comparer(
    program: &Program,
    relation: Relation,
    comparison: PrimitiveId,
    count: i32,
) -> Function {
    let (mut builder, blocks) = Builder::new(format!("<{relation:?}>").to_lowercase().into(), 2);
    let read = |builder: &mut Builder, index: i32| {
        [0, 1].map(|side| builder.push(Operation::field, &[blocks[side], Operand::Int(index)]))
    };
    let differs = match relation {
        Order => comparison,
        _ => program.builtin(Role::Compare(NotEqual)),
    };
    for index in 0..count - 1 {
        let fields = read(&mut builder, index);
        let difference = builder.primitive(program, differs, &fields);
        let next = builder.block();
        builder.end_and_continue(Exit::Branch, &[difference], &[next]);
        let result = match relation {
            Order => difference,
            Equal | NotEqual => Operand::Int((relation == NotEqual).into()),
            _ => builder.primitive(program, comparison, &fields),
        };
        builder.end(Exit::Return, &[result], &[]);
        builder.current = next;
    }
    let fields = read(&mut builder, count - 1);
    let result = builder.primitive(program, comparison, &fields);
    builder.returning(result)
}
