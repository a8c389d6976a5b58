//! The statements that may collect: allocations and calls of primitives.
//!
//! The usual path touches no frame. The other stores the live values where a descriptor's mask says,
//! calls the VM, and loads them again.

use super::frame::Vars;
use super::writer::Writer;
use crate::ir::*;
use crate::shim::Shim;
use std::collections::BTreeMap;

/// The frame's slots around a call of the collector.
#[derive(Default)]
struct Pause {
    before: String,
    after: String,
    mask: Vec<usize>,
    slots: BTreeMap<Var, usize>,
    used: Vec<bool>,
}

impl Pause {
    fn free_slot(&mut self) -> usize {
        let slot = self
            .used
            .iter()
            .position(|used| !used)
            .unwrap_or(self.used.len());
        self.used.resize(self.used.len().max(slot + 1), false);
        self.used[slot] = true;
        slot
    }
}

/// The bytes that an instruction always allocates, if that is known.
pub fn allocation(instr: &Instr) -> Option<u32> {
    use Operation::*;
    let words = match instr.op {
        Op::Block(_) => instr.args.len(),
        Op::Basic(block1 | block2 | block3 | block4 | block5) => instr.args.len() - 1,
        Op::Basic(blank) => instr.args[1].index()?,
        Op::Basic(box_float | box32) => 2,
        Op::Basic(box64) => 3,
        _ => return None,
    };
    Some(4 * words as u32 + 4)
}

/// Whether an instruction can neither raise nor collect.
pub fn is_quiet(instr: &Instr) -> bool {
    matches!(instr.op, Op::Basic(operation) if !matches!(operation.class(), Class::Check | Class::Allocate))
}

impl Writer<'_, '_> {
    /// Puts the values among `vars` in the frame, on a path of its own that then takes them back.
    fn pause(&mut self, vars: &Vars) -> Pause {
        let (locals, mut pause) = (&self.body.locals, Pause::default());
        pause.used = vec![false; locals.frame.top(vars)];
        for &var in vars {
            if let Some(home) = locals.frame.homes[var] {
                pause.used[home..home + locals.frame.words(var)].fill(true);
            }
        }
        for &var in vars
            .iter()
            .filter(|&&var| locals.frame.reprs[var] == Repr::Value)
        {
            let slot = locals.frame.homes[var].unwrap_or_else(|| pause.free_slot());
            if !locals.held[&var].stored {
                pause.before += &locals.set(var, slot);
            }
            if locals.held[&var].local {
                pause.after += &locals.get(var, slot);
            }
            pause.mask.push(slot);
            pause.slots.insert(var, slot);
        }
        self.descriptors().reach(pause.used.len());
        pause
    }

    /// What the instruction of this index needs, and what outlives it.
    fn live_before(&self, index: usize, instr: &Instr) -> Vars {
        self.live[&index]
            .iter()
            .copied()
            .chain(self.chunk.whole.variables_passed(instr))
            .collect()
    }

    /// The statement that takes `bytes` from the heap, collecting if it must.
    pub fn take(&mut self, index: usize, instr: &Instr, bytes: &str) -> String {
        let Pause {
            before,
            after,
            mask,
            ..
        } = self.pause(&self.live_before(index, instr));
        let at = self.chunk.place(instr.at);
        let descriptor = self.descriptors().pause(&mask, at);
        format!(
            "if !m.take({bytes}) {{\n{before}or_leave!('enter, at = m.collect({descriptor}, {bytes}));\n{after}}}\nm.find_taken();"
        )
    }

    /// Makes the block of `instrs[0]`. One check serves the blocks that follow it with nothing in between that could fail.
    pub fn allocate(&mut self, index: usize, instrs: &[Instr]) {
        let instr = &instrs[0];
        if self.taken == 0 {
            let run = instrs
                .iter()
                .take_while(|next| allocation(next).is_some() || is_quiet(next));
            self.taken = run.filter_map(allocation).sum();
            let take = self.take(index, instr, &self.taken.to_string());
            self.line(take);
        }
        self.taken -= allocation(instr).unwrap_or(0);
        let heap = format!("&mut m.taken({})", self.taken);
        let args = self.read_all(&instr.args);
        let result = self.body.locals.define(instr.result);
        self.line(match instr.op {
            Op::Basic(operation) => format!("{result} = made(op::{operation:?}({heap}, {args}));"),
            Op::Block(tag) => format!("{result} = made(op::block({heap}, {tag}, [{args}]));"),
            op => unreachable!("{op:?} makes no block"),
        });
    }

    /// Calls C in line. Its arguments need not outlive the call, even if that then raises.
    fn quick_call(&mut self, index: usize, instr: &Instr, id: PrimitiveId, module: &str) {
        let passed = self.chunk.whole.passed(instr).into_iter();
        let words: Vec<_> = passed.flat_map(|arg| self.read_words(arg)).collect();
        let live = self.live[&index].clone();
        let Pause { before, mask, .. } = self.pause(&live);
        let at = self.chunk.place(instr.at);
        let descriptor = self.descriptors().pause(&mask, at);
        // Nothing runs this one. The image's primitives say which shims and parts the firmware needs.
        (self.descriptors()).primitive(id, &vec![0; words.len()], &[], 0, Place::default());
        let result = self.body.locals.define(instr.result);
        self.line(format!(
            "{result} = match super::{module}::quick(unsafe {{ arguments(&mut [{}]) }}) {{\nOk(word) => word,\n\
             Err(what) => {{\nrarely();\n{before}at = m.refuse({descriptor}, &super::{module}::SIGNATURE, what);\ncontinue 'enter;\n}}\n}};",
            words.join(", "),
        ));
    }

    pub fn primitive(&mut self, index: usize, instr: &Instr, id: PrimitiveId) {
        let primitive = self.chunk.whole.program.primitives[id];
        if let Some(shim) = Shim::of(&primitive).filter(Shim::is_quick) {
            return self.quick_call(index, instr, id, &shim.module());
        }
        let passed: Vec<_> = self
            .chunk
            .whole
            .passed(instr)
            .into_iter()
            .map(|arg| (arg, self.read_words(arg)))
            .collect();
        let words: Vec<_> = passed.iter().flat_map(|(_, words)| words.clone()).collect();
        let prepare = format!("let mut words = [{}];", words.join(", "));
        let call = |vm: &str| {
            format!(
                "{}::<Board>({vm}, unsafe {{ arguments(&mut words) }})",
                primitive.path
            )
        };
        let returned = if self.body.locals.frame.words(instr.result) == 2 {
            "m.returned_pair(word)"
        } else {
            "word"
        };
        if primitive.is_arithmetic() {
            let (call, result) = (call("m.vm"), self.body.locals.define(instr.result));
            return self.line(format!(
                "{prepare}\nlet word = {call}.unwrap_or(0);\n{result} = {returned};"
            ));
        }
        let mut pause = self.pause(&self.live_before(index, instr));
        let mut slots = Vec::new();
        for (arg, words) in &passed {
            for word in words {
                slots.push(
                    arg.var()
                        .and_then(|var| pause.slots.get(&var).copied())
                        .unwrap_or_else(|| {
                            let slot = pause.free_slot();
                            pause.before += &format!("m.set({slot}, {word});\n");
                            slot
                        }),
                );
            }
        }
        let Pause {
            before,
            after,
            mask,
            used,
            ..
        } = pause;
        let at = self.chunk.place(instr.at);
        let descriptor = self
            .descriptors()
            .primitive(id, &slots, &mask, used.len(), at);
        let result = self.body.locals.define(instr.result);
        let fetch = self.body.locals.get(instr.result, used.len());
        let slowly = |method: &str| {
            format!("{before}or_leave!('enter, at = m.{method}({descriptor}));\n{after}{fetch}")
        };
        if primitive.is_foreign() {
            return self.line(slowly("interpret"));
        }
        let may_wait = primitive.effect == ocaml_riot_vm::Effect::World;
        self.line(format!(
            "{prepare}\nif let Some(vm) = m.lend({descriptor}, {may_wait}) && let Ok(word) = {} {{\n\
             m.returned({may_wait});\n{result} = {returned};\n}} else {{\n{}}}",
            call("vm"),
            slowly("stopped"),
        ));
    }
}
