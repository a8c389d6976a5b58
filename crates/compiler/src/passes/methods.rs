//! Gives each class its own copy of the methods that it inherits, and a public method one index in
//! all the tables that a call may meet.
//!
//! An inherited method is one function with a closure for each class, which says where that class
//! has its variables and methods. In a copy for one closure those are constants.

use super::simplify::simplify;
use super::size::size;
use crate::ir::{Operation::*, *};
use crate::options::Enabled;
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::block::tag;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// How much the copies of one run may take, as [`size`] counts.
const BUDGET: usize = 400;
/// How many fields one lookup may add to the tables.
const MAX_ADDED: usize = 64;

/// Tells whether it has copied any function.
pub fn copy_inherited(program: &mut Program, enabled: Enabled) -> bool {
    copy_methods(program, enabled) | copy_inner_functions(program, enabled)
}

fn copy_methods(program: &mut Program, enabled: Enabled) -> bool {
    let mut closures = BTreeMap::<FunctionId, Vec<ObjectId>>::new();
    for id in Reach::of(program).objects() {
        if let Content::Fields(tag::CLOSURE, fields) = &program.objects[id].content
            && let Some(&Operand::Code(function)) = fields.first()
            && !program.is_droppable(Operand::Object(id))
        {
            closures.entry(function).or_default().push(id);
        }
    }
    let (mut budget, mut copies) = (BUDGET, FxHashMap::default());
    for (original, closures) in closures.into_iter().filter(|(_, all)| all.len() > 1) {
        let growth = size(&program.functions[original]) * (closures.len() - 1);
        if growth > budget || !depends_on_class(&program.functions[original], program) {
            continue;
        }
        budget -= growth;
        for closure in closures {
            let id = program.functions.push(program.functions[original].clone());
            if let Content::Fields(_, fields) = &mut program.objects[closure].content {
                fields[0] = Operand::Code(id);
            }
            copies.insert((original, Operand::Object(closure)), id);
        }
    }
    if copies.is_empty() {
        return false;
    }
    for (&(_, closure), &id) in &copies {
        let own = program.functions[id].params()[program.functions[id].arity];
        fix(id, FxHashMap::from_iter([(own, closure)]), program, enabled);
    }
    let functions = program.functions.values_mut();
    let blocks = functions.flat_map(|function| function.blocks.values_mut());
    for instr in blocks.flat_map(|block| &mut block.instrs) {
        if let (Op::Call(callee), Some(&closure)) = (instr.op, instr.args.last())
            && let Some(&copy) = copies.get(&(callee, closure))
        {
            instr.op = Op::Call(copy);
        }
    }
    true
}

/// Whether a function makes an object of a size that is not known yet.
pub fn makes_any_object(function: &Function, program: &Program) -> bool {
    function.instrs().any(|instr| {
        program.has_role(instr.op, Role::MakeBlock)
            && instr.args[0] == Operand::Int(tag::OBJECT.into())
    })
}

/// Copies the function of each closure that is made with the indices of a class in it, as that of
/// a `lazy` or a `fun` in a method is. Tells whether there was one.
fn copy_inner_functions(program: &mut Program, enabled: Enabled) -> bool {
    let (mut budget, mut copies) = (BUDGET, FxHashMap::default());
    let mut indices = FxHashMap::default();
    for id in Reach::of(program).functions() {
        for label in program.functions[id].blocks.keys() {
            for position in 0..program.functions[id].blocks[label].instrs.len() {
                let Instr { op, args, .. } = &program.functions[id].blocks[label].instrs[position];
                let (Op::Block(tag::CLOSURE), Some(&Operand::Code(original))) = (*op, args.first())
                else {
                    continue;
                };
                let function = &program.functions[original];
                let known = indices
                    .entry(original)
                    .or_insert_with(|| captured_indices(function))
                    .iter()
                    .filter_map(|&(var, capture)| Some((var, *args.get(capture)?)))
                    .filter(|(_, index)| index.index().is_some());
                let key = (original, known.collect::<Vec<_>>());
                if !key.1.is_empty() && !copies.contains_key(&key) && size(function) <= budget {
                    budget -= size(function);
                    let copy = program.functions.push(function.clone());
                    fix(copy, key.1.iter().copied().collect(), program, enabled);
                    copies.insert(key.clone(), copy);
                }
                if let Some(&copy) = copies.get(&key) {
                    program.functions[id].blocks[label].instrs[position].args[0] =
                        Operand::Code(copy);
                }
            }
        }
    }
    !copies.is_empty()
}

/// Gives variables of a function constant values.
fn fix(id: FunctionId, values: FxHashMap<Var, Operand>, program: &mut Program, enabled: Enabled) {
    program.with_function(id, |function, program| {
        function.substitute(&values);
        simplify(function, id, program, enabled, false);
    });
}

/// The variables that a function reads from its closure, each with the index of its field.
fn captures(function: &Function) -> FxHashMap<Var, usize> {
    let closure = function.params()[function.arity].into();
    let capture = |instr: &Instr| match instr.op {
        Op::Field(index) if instr.args[0] == closure => Some((instr.result, index as usize)),
        _ => None,
    };
    function.instrs().filter_map(capture).collect()
}

/// Those of them that it takes for an index into a block.
fn captured_indices(function: &Function) -> Vec<(Var, usize)> {
    let captures = captures(function);
    let index = |instr: &Instr| match instr.op {
        Op::Basic(field | set_field | store_field) => instr.args[1].var(),
        _ => None,
    };
    let indices = function.instrs().filter_map(index);
    indices
        .filter_map(|var| Some((var, *captures.get(&var)?)))
        .collect()
}

/// Whether a function makes an object, calls a method of its first argument, or finds an index in its closure.
fn depends_on_class(function: &Function, program: &Program) -> bool {
    let mut definitions = SecondaryMap::<Var, Option<&Instr>>::new();
    for instr in function.instrs() {
        definitions[instr.result] = Some(instr);
    }
    let [first, closure] = [0, function.arity].map(|index| function.params()[index].into());
    let calls_self = |instr: &Instr| {
        Lookup::of(instr, |var| definitions[var]).is_some() && instr.args[0] == first
    };
    // It may hand its indices on to a closure of its own.
    let captures = captures(function);
    let hands_on = |instr: &Instr| {
        let mut vars = instr.args.iter().filter_map(|arg| arg.var());
        instr.op == Op::Block(tag::CLOSURE)
            && instr.args.contains(&first)
            && vars.any(|var| captures.contains_key(&var) && function.vars[var].is_int)
    };
    // A copy that `Obj.dup` makes of the closure must serve as well, so the function may only read it.
    captures.len() == function.operands().filter(|&arg| arg == closure).count()
        && (function
            .instrs()
            .any(|instr| calls_self(instr) || hands_on(instr))
            || !captured_indices(function).is_empty()
            || makes_any_object(function, program))
}

/// An index at which all of the `tables` have the method of this label, if need be a new one. No
/// search or length of a table that has stopped changing looks at the fields which that adds.
pub fn common_slot(program: &mut Program, tables: &[ObjectId], label: i32) -> Option<usize> {
    let (mut methods, mut lengths) = (Vec::new(), Vec::new());
    for &id in tables {
        let table = &program.objects[id].content;
        table.labels().map(drop)?;
        methods.push(table.method(label).map_or(UNIT, |at| table.fields()[at]));
        lengths.push(table.fields().len());
    }
    let suits = |&slot: &usize| {
        tables.iter().zip(&methods).all(|(&id, wanted)| {
            let present = program.objects[id].content.fields().get(slot);
            present.is_none_or(|present| present == wanted)
        })
    };
    let slot = (2..=*lengths.iter().max()?).find(suits)?;
    let added = lengths.iter().map(|&old| (slot + 1).saturating_sub(old));
    (added.sum::<usize>() <= MAX_ADDED).then_some(())?;
    for (&id, found) in tables.iter().zip(methods) {
        if let Content::Fields(_, fields) = &mut program.objects[id].content {
            fields.resize(fields.len().max(slot + 1), UNIT);
            fields[slot] = found;
        }
    }
    Some(slot)
}
