//! `C_CALL`s whose name is a piece of C: see [`shim`](crate::shim).

use super::body::Body;
use crate::ir::*;
use crate::shim::{CONSTANT, Claim, SIMULATED, Shim};

impl Body<'_, '_> {
    pub(super) fn shim(&mut self, name: &str, args: &[Operand]) -> Operand {
        let lifted = match (name, args) {
            (SIMULATED, [_]) => Some(Operand::Int(self.lifter.options.is_simulated.into())),
            (CONSTANT, &[_, _, value]) if self.lifter.sees_constants => Some(value),
            (CONSTANT, &[header, equation, _]) => self.claim(header, equation),
            _ => (self.declare(name, args.len()))
                .map(|id| self.builder.primitive(&self.lifter.program, id, args)),
        };
        lifted.unwrap_or_else(|| {
            let first = name.lines().next().unwrap_or_default();
            let refusal = self.refusal(Refusal::Shim(first.into()));
            self.builder.push(Op::Refuse(refusal), args)
        })
    }

    fn declare(&mut self, name: &str, arity: usize) -> Option<PrimitiveId> {
        let names: &rustc_hash::FxHashMap<(&str, usize), _> = &self.lifter.primitive_names;
        if let Some(&id) = names.get(&(name, arity)) {
            return Some(id);
        }
        let name: &'static str = name.to_owned().leak();
        let shim = Shim::parse(name).filter(|shim| shim.signature.parameters.len() == arity)?;
        let id = self.lifter.program.primitives.push(shim.row());
        self.lifter.primitive_names.insert((name, arity), id);
        Some(id)
    }

    fn claim(&mut self, header: Operand, equation: Operand) -> Option<Operand> {
        let program = &mut self.lifter.program;
        let text = |literal: Operand| match &program.objects[literal.object()?].content {
            Content::String(text) => Some(&*String::from_utf8_lossy(text).into_owned().leak()),
            _ => None,
        };
        let row = Claim::row(text(header)?, text(equation)?);
        let id = program.primitives.push(row);
        Some(self.builder.primitive(program, id, &[]))
    }
}
