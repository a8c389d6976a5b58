//! What native code needs to know of the program as a whole.

use crate::emit;
use crate::ir::*;
use std::collections::BTreeMap;

/// What every chunk needs to know of the program.
pub struct Whole<'a> {
    pub program: &'a Program,
    pub reach: Reach,
    pub convention: emit::Convention,
    /// For each function that is partly native, a copy that names its second part in the image.
    pub twins: BTreeMap<FunctionId, FunctionId>,
    /// Whether each check and allocation keeps its position in the source, for backtraces.
    pub positions: bool,
}

impl Whole<'_> {
    /// The operands that `instr` really passes, which leaves out those that its callee ignores.
    pub fn passed(&self, instr: &Instr) -> Operands {
        self.convention.passed(self.program, instr)
    }

    pub fn variables_passed(&self, instr: &Instr) -> impl Iterator<Item = Var> + use<> {
        self.passed(instr).into_iter().filter_map(Operand::var)
    }
}

/// If lowering made `function` to hold one effect instruction, such as `Perform`, that instruction.
pub fn effect(function: &Function) -> Option<Opcode> {
    match function.instrs().next()?.op {
        Op::Effect(opcode) => Some(opcode),
        _ => None,
    }
}

/// Two kinds of function stay interpreted: the program's entry, which runs once and must come
/// first in the image, and one that is just an effect instruction.
pub fn can_be_native(program: &Program, id: FunctionId) -> bool {
    id != program.entry && effect(&program.functions[id]).is_none()
}
