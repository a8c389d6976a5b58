//! The Rust statements of one node.
//!
//! `m` is the VM's [`Machine`](ocaml_riot_vm::interpreter::native::Machine), `op` its operations,
//! and `a0`, `a1` and so on carry arguments and results. The only text that comes from the
//! program is numbers.

use super::chunk::{Chunk, Tail, carrier};
use super::collecting::{allocation, is_quiet};
use super::frame::Vars;
use super::graph::{self, Node, Piece, Role};
use super::locals::{Locals, STORED};
use super::whole::effect;
use super::writer::{Body, Choice, Writer};
use crate::ir::*;
use ocaml_riot_vm::interpreter::native::CARRIED;
use std::collections::BTreeMap;

/// Writes the statements of `node`. `locals` says where the variables are at its start, and is
/// `None` if a call, a return or a raise leads there.
pub fn write<'a>(chunk: &mut Chunk<'a>, node: &Node, locals: Option<Locals<'a>>) -> Body<'a> {
    let (piece, frame) = (node.piece, &chunk.frames[&node.piece.function]);
    let block = &frame.function.blocks[piece.label];
    let mut live = BTreeMap::new();
    frame.walk(piece.label, |index, vars| {
        if (piece.start..=node.end).contains(&(index + 1)) && !is_quiet(&block.instrs[index]) {
            live.insert(index, vars.clone());
        }
    });
    let arrives = locals.is_none();
    let locals = locals.unwrap_or_else(|| Locals::stored(piece.function, frame, &Vars::new()));
    let body = Body {
        text: String::new(),
        choice: Choice::Only,
        locals,
        carried: 0,
    };
    let mut writer = Writer {
        chunk,
        piece,
        body,
        live,
        taken: 0,
    };
    if arrives {
        writer.arrive(block);
    }
    if piece.role == Role::ToInterpreter {
        let leave = writer.chunk.go(Tail::Interpret);
        writer.line(format!(
            "target = m.flash({});\n{leave};",
            writer.chunk.exits[&piece]
        ));
    }
    for index in piece.start..node.end {
        let instr = &block.instrs[index];
        match instr.op {
            Op::Call(_) | Op::Apply => {
                writer.call(index, instr, block.is_tail_call(index));
                return writer.body;
            }
            Op::Primitive(id) => writer.primitive(index, instr, id),
            _ if allocation(instr).is_some() => {
                writer.allocate(index, &block.instrs[index..node.end])
            }
            Op::Basic(operation) => writer.operation(index, instr, operation),
            Op::Keep => writer.keep(instr),
            op => unreachable!("{op:?} is gone after lowering"),
        }
    }
    if piece.role == Role::Code {
        writer.end(&block.end);
    }
    writer.body
}

impl Writer<'_, '_> {
    /// Takes up the arguments, the result of a call, or an exception.
    fn arrive(&mut self, block: &Block) {
        let Piece {
            function,
            label,
            start,
            ..
        } = self.piece;
        let frame = self.body.locals.frame;
        if self.piece.is_entry() {
            let mut words = (0..).map(carrier);
            for &param in &block.params {
                let words: Vec<_> = words.by_ref().take(frame.words(param)).collect();
                let name = self.body.locals.define(param);
                let join = if words.len() == 2 { "pair" } else { "" };
                self.line(format!("{name} = {join}({});", words.join(", ")));
            }
            return;
        }
        let (kept, result, shift) = match start.checked_sub(1) {
            Some(call) => (
                &self.live[&call],
                block.instrs[call].result,
                frame.top(&self.live[&call]) + 1,
            ),
            None => {
                let trap = frame.traps[label].and_then(|trap| frame.homes[trap]);
                (
                    &frame.live[label],
                    block.params[0],
                    trap.expect("a handler has a trap"),
                )
            }
        };
        self.body.locals = Locals::stored(function, frame, kept);
        let result = self.body.locals.define(result);
        self.line(format!("m.pop({shift});\n{result} = a0;"));
    }

    /// Writes an [`Op::Keep`] as a copy. Reading the operand keeps it alive up to here.
    fn keep(&mut self, instr: &Instr) {
        if self.body.locals.frame.words(instr.result) > 0 {
            let kept = self.read(instr.args[0]);
            let result = self.body.locals.define(instr.result);
            self.line(format!("{result} = {kept};"));
        }
    }

    fn operation(&mut self, index: usize, instr: &Instr, operation: Operation) {
        let args = self.read_all(&instr.args);
        let call = |context: &str| format!("op::{operation:?}({context}{args})");
        let expression = match operation.class() {
            Class::Pure => call(""),
            Class::Load | Class::Read => call("m.memory, "),
            Class::Write => {
                // The operands may borrow the machine.
                let parts: String = (0..instr.args.len())
                    .map(|index| format!(", operands.{index}"))
                    .collect();
                return self.line(format!(
                    "let operands = ({args},);\nunsafe {{ op::{operation:?}(m.vm{parts}) }};"
                ));
            }
            Class::Check => {
                let otherwise = if self.chunk.whole.positions {
                    let descriptor = self.descriptors().pause(&[], instr.at);
                    format!(
                        "Err(fault) => {{ at = m.fail(m.descriptor({descriptor}), fault); continue 'enter; }}"
                    )
                } else if matches!(operation, Operation::div | Operation::rem) {
                    format!("Err(_) => {}", self.chunk.go(Tail::DivisionByZero))
                } else {
                    format!("Err(_) => {}", self.chunk.go(Tail::OutOfBounds))
                };
                format!(
                    "match {} {{ Ok(word) => word, {otherwise} }}",
                    call("m.memory, ")
                )
            }
            Class::Allocate => format!(
                "match {} {{\nErr(Fault::Full(bytes)) => {{\n{}\nmade({})\n}}\nother => made(other),\n}}",
                call("&mut m.memory, "),
                self.take(index, instr, "bytes"),
                call("&mut m.taken(0), "),
            ),
        };
        let result = self.body.locals.define(instr.result);
        self.line(format!("{result} = {expression};"));
    }

    fn call(&mut self, index: usize, instr: &Instr, is_tail: bool) {
        let words: Vec<_> = self
            .chunk
            .whole
            .passed(instr)
            .into_iter()
            .flat_map(|arg| self.read_words(arg))
            .collect();
        let mut first = 0;
        if !is_tail {
            let (live, frame) = (self.live[&index].clone(), self.body.locals.frame);
            for &var in live.iter() {
                self.body.locals.store(var, &mut self.body.text);
            }
            let values = live.iter().filter(|&&var| frame.reprs[var] == Repr::Value);
            let mask: Vec<_> = values.filter_map(|&var| frame.homes[var]).collect();
            first = frame.top(&live) + 1;
            let state = self.chunk.state(Piece {
                start: index + 1,
                ..self.piece
            });
            let descriptor = self.descriptors().call(&mask, first, state, instr.at);
            self.line(format!("m.push({first}, {descriptor});"));
        }
        self.descriptors().reach(first + words.len());
        for (index, word) in words.iter().enumerate() {
            self.line(if index < CARRIED {
                format!("a{index} = {word};")
            } else {
                format!("m.set({index}, {word});")
            });
        }
        self.body.carried = words.len().min(CARRIED);
        let Op::Call(callee) = instr.op else {
            self.descriptors().apply();
            let apply = self.chunk.apply(words.len() - 1);
            return self.line(apply);
        };
        let frame = self
            .chunk
            .frames
            .get(&callee)
            .filter(|frame| frame.is_native[ENTRY]);
        if frame.is_none_or(|frame| !is_tail && !frame.is_unused()) {
            let target = self.read(Operand::Code(callee));
            let call = self
                .chunk
                .go(match effect(&self.chunk.whole.program.functions[callee]) {
                    Some(opcode) => Tail::Effect(opcode, self.body.carried),
                    None => Tail::Call(self.body.carried),
                });
            let leave = format!("target = {target}; {call};");
            self.line(if frame.is_some() {
                format!("if !m.has_room() {{ rarely(); {leave} }}")
            } else {
                leave
            });
        }
        // A callee in this chunk may name a parameter that it never reads.
        if let Some(frame) = frame {
            let all: usize = frame
                .function
                .params()
                .iter()
                .map(|&param| frame.words(param))
                .sum();
            for index in self.body.carried..all.min(CARRIED) {
                self.line(format!("a{index} = 0;"));
            }
        }
    }

    fn end(&mut self, end: &End) {
        let frame = self.body.locals.frame;
        let trap = |handler: Option<Label>| {
            let trap = handler.and_then(|handler| frame.traps[handler]);
            trap.zip(trap.and_then(|trap| frame.homes[trap]))
                .expect("a handler has a trap")
        };
        let (args, targets) = (self.read_all(&end.args), graph::targets(end));
        match end.exit {
            Exit::Jump if args.is_empty() => {}
            Exit::Jump => {
                let params = &frame.function.blocks[end.targets[0]].params;
                let names: Vec<_> = params
                    .iter()
                    .map(|&param| self.body.locals.define(param))
                    .collect();
                self.line(format!("({},) = ({args},);", names.join(", ")));
            }
            Exit::Branch | Exit::Switch(_) if targets.len() == 1 => {}
            Exit::Branch => self.body.choice = Choice::If(format!("{args} != 1")),
            Exit::Switch(ints) => {
                let int = format!("op::untag({args})");
                let tag = format!("op::untag(op::block_tag(m.memory, {args}))");
                let case = match ints as usize {
                    0 => tag,
                    ints if ints == end.targets.len() => int,
                    ints => format!("if {args} & 1 != 0 {{ {int} }} else {{ {tag} + {ints} }}"),
                };
                let pattern = |target: &Label| {
                    let cases = end
                        .targets
                        .iter()
                        .enumerate()
                        .filter(|(_, other)| *other == target);
                    cases
                        .map(|(case, _)| case.to_string())
                        .collect::<Vec<_>>()
                        .join(" | ")
                };
                self.body.choice = Choice::Match(case, targets.iter().map(pattern).collect());
            }
            Exit::Try => {
                let (handler, (trap, slot)) = (end.targets[1], trap(Some(end.targets[1])));
                self.body.locals.held.insert(trap, STORED);
                for var in frame.kept_for(handler) {
                    self.body.locals.store(var, &mut self.body.text);
                }
                let state = self.chunk.state(Piece {
                    label: handler,
                    start: 0,
                    ..self.piece
                });
                let descriptor = self.descriptors().trap(slot, end.keys(), state, end.at);
                self.line(format!("m.push_trap({slot}, {descriptor});"));
            }
            Exit::EndTry => self.line(format!(
                "m.pop_trap({});",
                trap(frame.graph.handler[self.piece.label]).1
            )),
            Exit::Return => {
                let leave = self.chunk.return_from(self.piece.function);
                self.line(format!("a0 = {args};\n{leave}"));
            }
            Exit::Raise(_) => {
                let (exception, key) = (self.read(end.args[0]), self.read(end.keys()[0]));
                let descriptor = match self.chunk.whole.positions {
                    true => self.descriptors().pause(&[], end.at),
                    false => "0".into(),
                };
                let leave = self.chunk.go(Tail::Raise);
                self.line(format!(
                    "(a0, a1, target) = ({exception}, {key}, {descriptor});\n{leave};"
                ));
            }
            Exit::Unreachable => {
                let halt = self.chunk.go(Tail::Halt);
                self.line(halt + ";");
            }
        }
    }
}
