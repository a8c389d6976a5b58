//! Moves the singles in a block's fields to a flat block, as its [`Packing`] says.
//!
//! The collector takes each field of an ordinary block for a value, so bits cannot lie among them.

use super::{Writer, constant};
use crate::flow::{Flow, Packing};
use crate::ir::{Operand::Int, Operation::*, *};
use ocaml_riot_image::block::{kind, tag};

pub fn run(program: &mut Program, flow: &Flow) {
    let packings = flow.packings(program);
    for (id, function) in &mut program.functions {
        let Some(nodes) = flow.functions.get(&id) else {
            continue;
        };
        for label in function.blocks.keys().filter(|&label| nodes.reaches(label)) {
            let instrs = std::mem::take(&mut function.blocks[label].instrs);
            let mut writer = Writer {
                function,
                instrs: Vec::new(),
                at: Place::default(),
            };
            for (instr, operands) in instrs.into_iter().zip(&nodes.operands[label]) {
                writer.at = instr.at;
                if let Op::Block(_) = instr.op
                    && let Some(packing) = packings.of(nodes.var(instr.result))
                {
                    writer.make(instr, packing, |index| flow.is_single(operands[index]));
                } else if let Some(access) = Access::of(&instr)
                    && let Some(packing) = packings.of(operands[0])
                {
                    writer.access(instr, access, packing);
                } else {
                    writer.instrs.push(instr);
                }
            }
            function.blocks[label].instrs = writer.instrs;
        }
    }
    for id in program.objects.keys() {
        if let Some(packing) = packings.of_object(id) {
            pack_static(program, id, packing);
        }
    }
}

impl Packing {
    /// What is left of `fields` when `flat` has taken the singles.
    fn remainder(&self, fields: &[Operand], flat: Operand) -> impl Iterator<Item = Operand> {
        let kept = move |(index, &value)| match self.singles.binary_search(&index) {
            Ok(position) => (position == 0).then_some(flat),
            Err(_) => Some(value),
        };
        fields.iter().enumerate().filter_map(kept)
    }
}

fn pack_static(program: &mut Program, id: ObjectId, packing: &Packing) {
    let object = program.objects[id].clone();
    let (tag, fields) = (object.content.tag(), object.content.fields());
    // A field that holds no single is not read until it does.
    let bits = |&index: &usize| constant(program, fields[index]).unwrap_or(0);
    let mut content = Content::singles(packing.singles.iter().map(bits));
    if !packing.is_whole {
        let flat = Operand::Object(program.object(content, Life::Permanent));
        content = Content::Fields(tag, packing.remainder(fields, flat).collect());
    }
    program.objects[id].content = content;
}

impl Writer<'_> {
    /// `is_single` tells of an index whether this block has singles there. If not, it is never read there.
    fn make(&mut self, block: Instr, packing: &Packing, is_single: impl Fn(usize) -> bool) {
        let flat = match packing.is_whole {
            true => block.result,
            false => self.function.new_var(Repr::Value),
        };
        let shape = [tag::CUSTOM.into(), 1 + packing.singles.len() as i32].map(Int);
        self.define(flat, (blank.into(), shape[..].into()));
        self.emit(store_field, &[flat.into(), UNIT, Int(kind::SINGLES)]);
        for (position, &index) in packing.singles.iter().enumerate() {
            if is_single(index) && block.args[index] != Operand::Undefined {
                self.store(flat.into(), position, block.args[index]);
            }
        }
        if !packing.is_whole {
            let fields = packing.remainder(&block.args, flat.into()).collect();
            self.define(block.result, (block.op, fields));
        }
    }

    fn access(&mut self, mut instr: Instr, access: Access, packing: &Packing) {
        match packing.singles.binary_search(&access.index) {
            Ok(position) => {
                let flat = match packing.is_whole {
                    true => instr.args[0],
                    false => self.emit(Op::Field(packing.singles[0] as u32), &instr.args[..1]),
                };
                match access.stored {
                    Some(boxed) => self.store(flat, position, boxed),
                    None => self.load(instr.result, flat, position),
                }
            }
            Err(before) => {
                Access::renumber(&mut instr, access.index - before.saturating_sub(1));
                self.instrs.push(instr);
            }
        }
    }
}
