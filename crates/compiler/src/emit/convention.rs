//! Which operands a call passes. Interpreted and native code call each other, so both ask here.

use crate::ir::*;
use ocaml_riot_vm::Use;
use rustc_hash::FxHashSet;

pub struct Convention {
    /// The functions that a direct call passes no closure to.
    ignore_closure: FxHashSet<FunctionId>,
}

impl Convention {
    pub fn of(program: &Program, reach: &Reach) -> Self {
        let ignores = |&id: &FunctionId| ignores_last_parameter(&program.functions[id]);
        Self {
            ignore_closure: reach.functions().filter(ignores).collect(),
        }
    }

    /// The operands that an instruction gets, and that stay alive until it runs.
    pub fn passed(&self, program: &Program, instr: &Instr) -> Operands {
        let is_passed = |index: usize| match instr.op {
            Op::Call(callee) => {
                index + 1 < instr.args.len() || !self.ignore_closure.contains(&callee)
            }
            Op::Primitive(id) => program.primitives[id].arguments[index] != Use::Unit,
            _ => true,
        };
        let indices = (0..instr.args.len()).filter(|&index| is_passed(index));
        indices.map(|index| instr.args[index]).collect()
    }
}

/// Whether `function` never reads its last parameter, which is its closure. Only that one is worth
/// asking about: the optimiser has removed other unused ones wherever it could.
fn ignores_last_parameter(function: &Function) -> bool {
    function
        .params()
        .last()
        .is_some_and(|&last| function.operands().all(|operand| operand != last.into()))
}
