//! Takes singles out of their boxes where those cross from one function to another: in the
//! [`fields`] of blocks, and in [`calls`].
//!
//! Each writer opens its box and each reader makes a new one, for the other passes to cancel out.
//! A box that is still needed after that is made elsewhere than it was. `Riot.Float32` allows for
//! that, and no box is replaced that the program could tell from an equal one.
//!
//! It comes after inlining and the other work on blocks, which know nothing of the new layouts.

mod calls;
mod fields;

use super::simplify;
use crate::flow::Flow;
use crate::ir::*;
use crate::options::Enabled;

/// Needs `flow` to describe the program as it is. Tells whether it no longer does.
pub fn run(program: &mut Program, flow: &Flow, enabled: Enabled) -> bool {
    if !mark_singles(program, flow) {
        return false;
    }
    fields::run(program, flow);
    // This cancels the boxes that are only made to be stored, and so shows which are opened.
    simplify_all(program, enabled);
    calls::run(program);
    simplify_all(program, enabled);
    true
}

/// Brings up to date what the variables say about singles, and tells whether any holds one.
fn mark_singles(program: &mut Program, flow: &Flow) -> bool {
    let mut has_singles = false;
    for id in program.live_functions() {
        program.with_function(id, |function, program| {
            for (var, variable) in &mut function.vars {
                variable.boxed.take_if(|kind| *kind == Boxed::Single);
                let node = flow.functions.get(&id).map(|nodes| nodes.var(var));
                if let Some(node) = node.filter(|&node| flow.is_single(node)) {
                    variable.boxed = Some(Boxed::Single);
                    variable.has_identity = flow.keeps_its_box(node, program);
                    has_singles = true;
                }
            }
        });
    }
    has_singles
}

/// No block may become static any more: [`placement`](super::placement) has had its say.
fn simplify_all(program: &mut Program, enabled: Enabled) {
    for id in program.live_functions() {
        program.with_function(id, |function, program| {
            check::after("singles", function);
            simplify::simplify(function, id, program, enabled, false);
        });
    }
}

/// Instructions in the making, which are for one place in the source.
struct Writer<'a> {
    function: &'a mut Function,
    instrs: Vec<Instr>,
    at: Place,
}

impl Writer<'_> {
    fn emit(&mut self, op: impl Into<Op>, args: &[Operand]) -> Operand {
        self.function.emit(&mut self.instrs, op, args, self.at)
    }

    /// Appends an instruction that defines a variable which exists already.
    fn define(&mut self, result: Var, (op, args): (Op, Operands)) {
        let at = self.at;
        self.instrs.push(Instr {
            result,
            op,
            args,
            at,
        });
    }

    /// Makes `result` a box of an element of a flat block.
    fn load(&mut self, result: Var, flat: Operand, index: usize) {
        let bits = self.emit(Operation::single_field, &[flat, Operand::Int(index as i32)]);
        self.define(result, Boxed::Single.boxing(bits));
    }

    fn store(&mut self, flat: Operand, index: usize, boxed: Operand) {
        let bits = self.emit(Operation::unbox32, &[boxed]);
        self.emit(
            Operation::set_single_field,
            &[flat, Operand::Int(index as i32), bits],
        );
    }
}

/// The bits of a static box of a single.
fn constant(program: &Program, operand: Operand) -> Option<u32> {
    match program.objects[operand.object()?].content {
        Content::Boxed(Boxed::Single, bits) => Some(bits as u32),
        _ => None,
    }
}
