//! Lets a run at build time carry constants that are too wide, though not use them.
//!
//! Each is a static block for that run, its *stand-in*, and the run stops before any use of one. What
//! it has merely stored becomes an [`Op::Wide`] again afterwards, which may yet turn out to be dead.

use super::Signal;
use crate::ir::{Operation::*, *};
use ocaml_riot_image::block::tag;
use ocaml_riot_vm::Value;
use ocaml_riot_vm::host::View;
use rustc_hash::{FxHashMap, FxHashSet};

/// A stand-in is an abstract block of this word, and the number of its refusal.
const MARK: u32 = u32::from_le_bytes(*b"wide");

/// How many blocks are searched for a stand-in before one is assumed.
const MOST_BLOCKS: usize = 1000;

/// For each object that was a stand-in, the number of its refusal.
pub type StandIns = FxHashMap<ObjectId, u32>;

/// The number of the refusal, if this is the content of a stand-in.
pub fn refusal_of(content: &Content) -> Option<u32> {
    match content {
        Content::Words(tag::ABSTRACT, words) if words.len() == 2 && words[0] == MARK => {
            Some(words[1])
        }
        _ => None,
    }
}

pub fn is_stand_in(view: View, value: Value) -> bool {
    (view.block(value))
        .is_some_and(|block| block.tag() == tag::ABSTRACT && block.words().next() == Some(MARK))
}

pub fn may_reach_stand_in(view: View, value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if let Some(block) = view.block(value).filter(|_| seen.insert(value.bits())) {
            if seen.len() > MOST_BLOCKS || is_stand_in(view, value) {
                return true;
            }
            // Primitives do not look into closures.
            if block.tag() < tag::ABSTRACT && block.tag() != tag::CLOSURE {
                pending.extend(block.fields().filter(|item| item.is_block()));
            }
        }
    }
    false
}

/// Replaces the program's wide constants, if it has any, and then puts a probe before every use of a value.
pub fn put_stand_ins(program: &mut Program) {
    let is_wide = |instr: &Instr| matches!(instr.op, Op::Wide(_));
    if !program
        .functions
        .values()
        .flat_map(Function::instrs)
        .any(is_wide)
    {
        return;
    }
    let probe = Op::Primitive(program.builtin(Role::Probe));
    for id in program.live_functions() {
        program.with_function(id, |function, program| {
            let mut stand_ins = FxHashMap::default();
            for label in function.blocks.keys() {
                let (block, mut instrs) = (function.blocks[label].clone(), Vec::new());
                let mut guard = |instrs: &mut Vec<Instr>, signal: Signal, args: &[Operand]| {
                    for &arg in args.iter().filter(|arg| arg.var().is_some()) {
                        if function.repr(arg) == Repr::Value {
                            instrs.push(signal.instr(function, probe, arg));
                        }
                    }
                };
                for instr in block.instrs {
                    match instr.op {
                        Op::Wide(refusal) => {
                            let content = Content::Words(tag::ABSTRACT, vec![MARK, refusal]);
                            stand_ins.insert(instr.result, program.constant(content));
                            continue;
                        }
                        Op::Basic(set_field | store_field | set_any) => {
                            guard(&mut instrs, Signal::Use, &instr.args[..2])
                        }
                        Op::Basic(_) => guard(&mut instrs, Signal::Use, &instr.args),
                        Op::Primitive(_) if instr.op != probe => {
                            guard(&mut instrs, Signal::Inspect, &instr.args)
                        }
                        _ => {}
                    }
                    instrs.push(instr);
                }
                if matches!(block.end.exit, Exit::Branch | Exit::Switch(_)) {
                    guard(&mut instrs, Signal::Use, &block.end.args);
                }
                function.blocks[label].instrs = instrs;
            }
            function.substitute(&stand_ins);
        });
    }
}

/// Has the rest of the top level start by putting each constant where its stand-in has got to.
pub fn restore(function: &mut Function, program: &mut Program, stand_ins: &StandIns) {
    let mut instrs = Vec::new();
    let mut constants = FxHashMap::default();
    let mut constant = |function: &mut Function, instrs: &mut Vec<Instr>, operand: Operand| {
        let refusal = *stand_ins.get(&operand.object()?)?;
        let at = program.refusals[refusal as usize].1;
        Some(
            *constants
                .entry(refusal)
                .or_insert_with(|| function.emit(instrs, Op::Wide(refusal), &[], at)),
        )
    };
    for (id, object) in &mut program.objects {
        if let Content::Fields(_, fields) = &mut object.content {
            for (index, place) in (0..).zip(fields) {
                if let Some(number) = constant(function, &mut instrs, *place) {
                    let args = [Operand::Object(id), number];
                    function.emit(&mut instrs, Op::InitField(index), &args, Place::default());
                    *place = Operand::Undefined;
                }
            }
        }
    }
    for label in function.blocks.keys() {
        let mut block = std::mem::take(&mut function.blocks[label]);
        for operand in block.operands_mut() {
            *operand = constant(function, &mut instrs, *operand).unwrap_or(*operand);
        }
        function.blocks[label] = block;
    }
    function.blocks[ENTRY].instrs.splice(..0, instrs);
}
