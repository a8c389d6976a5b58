//! Puts a probe, a call of a primitive that does nothing, wherever the analysis claims something.

use crate::flow::{Claim, Flow, Nodes, Write};
use crate::ir::{Operation::*, *};
use ocaml_riot_vm::{Effect, Use};

/// Gives the claim and the place of each probe, by its number.
pub fn insert(program: &mut Program, flow: &Flow) -> Vec<(Claim, Place)> {
    let mut claims = Vec::new();
    for id in program.live_functions() {
        program.with_function(id, |function, program| {
            let mut prober = Prober {
                probe: Op::Primitive(program.builtin(Role::Probe)),
                id,
                function,
                program,
                claims: &mut claims,
                instrs: Vec::new(),
            };
            for label in prober.function.blocks.keys() {
                prober.block(label, flow.functions.get(&id));
            }
        });
    }
    claims
}

struct Prober<'a> {
    probe: Op,
    id: FunctionId,
    function: &'a mut Function,
    program: &'a Program,
    claims: &'a mut Vec<(Claim, Place)>,
    /// The block so far.
    instrs: Vec<Instr>,
}

impl Prober<'_> {
    fn probe(&mut self, claim: Claim, value: Operand, at: Place) {
        if self.function.repr(value) == Repr::Value {
            let number = Operand::Int(self.claims.len() as i32);
            self.claims.push((claim, at));
            (self.function).emit(&mut self.instrs, self.probe, &[number, value], at);
        }
    }

    fn block(&mut self, label: Label, nodes: Option<&Nodes>) {
        let block = std::mem::take(&mut self.function.blocks[label]);
        let at = block.instrs.first().map_or(block.end.at, |first| first.at);
        let mut end = End::default();
        match nodes.filter(|nodes| nodes.reaches(label)) {
            None => self.probe(Claim::Unreached, UNIT, at),
            Some(nodes) => {
                let params = block.params.iter().map(|&param| (param, nodes.var(param)));
                for (var, node) in params.chain(nodes.narrowed(label)) {
                    self.probe(Claim::Holds(node), var.into(), at);
                }
                for (index, instr) in block.instrs.iter().enumerate() {
                    self.instr(instr, nodes, block.is_tail_call(index));
                }
                let claim = match block.end.exit {
                    Exit::Branch | Exit::Switch(_) => Some(Claim::Branches(self.id, label)),
                    Exit::Return if block.tail_call().is_none() => Some(Claim::Holds(nodes.result)),
                    _ => None,
                };
                claim.inspect(|&claim| self.probe(claim, block.end.args[0], block.end.at));
                end = block.end;
            }
        }
        self.function.blocks[label] = Block {
            params: block.params,
            instrs: std::mem::take(&mut self.instrs),
            end,
        };
    }

    fn instr(&mut self, instr: &Instr, nodes: &Nodes, is_tail_call: bool) {
        let (args, at, result) = (&instr.args, instr.at, nodes.var(instr.result));
        let index = || args[1].index().map(|index| index as u32);
        let mut after = Claim::Holds(result);
        let before = match instr.op {
            Op::Field(index) => Some(Claim::Reads(Some(index), result)),
            Op::Basic(field) => Some(Claim::Reads(index(), result)),
            Op::Basic(get_any) => Some(Claim::Reads(None, result)),
            Op::InitField(index) => Some(Claim::Writes(Write::Field(Some(index)))),
            Op::Basic(set_field | store_field) => Some(Claim::Writes(Write::Field(index()))),
            Op::Basic(set_any) => Some(Claim::Writes(Write::Field(None))),
            Op::Basic(operation) if operation.class() == Class::Write => {
                Some(Claim::Writes(Write::Bytes))
            }
            Op::Basic(eq) if !args.iter().any(|arg| matches!(arg, Operand::Int(_))) => {
                self.probe(Claim::Remember, args[1], at);
                Some(Claim::Compares)
            }
            op if self.program.has_role(op, Role::Duplicate) => {
                after = Claim::Copies(result);
                Some(Claim::Remember)
            }
            op => {
                if matches!(op, Op::Block(_)) || Boxed::made_by(op, args).is_some() {
                    after = Claim::Makes(result);
                }
                None
            }
        };
        before.inspect(|&claim| self.probe(claim, args[0], at));
        let exposed = self.exposed(instr);
        for &(position, arg) in &exposed {
            self.probe(Claim::Lends(position), arg, at);
        }
        self.instrs.push(instr.clone());
        for (position, arg) in exposed {
            self.probe(Claim::GetsBack(position), arg, at);
        }
        if !is_tail_call && instr.op != Op::Keep {
            self.probe(after, instr.result.into(), at);
        }
    }

    /// The blocks that a primitive gets and could change, whatever its row says, with their positions.
    fn exposed(&self, instr: &Instr) -> Vec<(usize, Operand)> {
        let Op::Primitive(id) = instr.op else {
            return Vec::new();
        };
        let primitive = &self.program.primitives[id];
        let may_be_block = |&(position, _): &(usize, Operand)| {
            !matches!(
                primitive.arguments[position],
                Use::Int | Use::Bool | Use::Unit
            )
        };
        let args = instr.args.iter().copied().enumerate().filter(may_be_block);
        args.filter(|_| primitive.effect != Effect::Pure).collect()
    }
}
