//! Which [`Part`]s of the VM a program needs. A part that is missing is a fault, so when in doubt it is in.

use crate::Compiled;
use crate::flow::Flow;
use crate::ir::*;
use crate::shim::Shim;
use ocaml_riot_image::Form;
use ocaml_riot_image::block::{kind, tag};
use ocaml_riot_image::layout::Preamble;
use ocaml_riot_vm::{Effect, Part, Primitive, Returns, Use};
use std::mem::offset_of;

/// Whether an integer may be formatted with more than a conversion. The program has not been lowered yet.
pub fn has_integer_flags(program: &Program, flow: Option<&Flow>) -> bool {
    let is_plain = |id: &ObjectId| match &program.objects[*id] {
        Object {
            content: Content::String(format),
            constant: true,
            ..
        } => format
            .iter()
            .all(|&byte| byte == b'%' || byte.is_ascii_alphabetic()),
        _ => false,
    };
    program.functions.iter().any(|(id, function)| {
        let formats = |call: &Instr| match call.args[0] {
            Operand::Var(var) => flow?.objects(flow?.functions.get(&id)?.var(var)),
            constant => Some(vec![constant.object()?]),
        };
        let mut calls = function
            .instrs()
            .filter(|instr| program.has_role(instr.op, Role::TakeIntegerFormat));
        calls.any(|call| !formats(call).is_some_and(|formats| formats.iter().all(is_plain)))
    })
}

/// Whether a primitive may give the program blocks of a kind that it had none of before.
fn may_make_numbers(primitive: &Primitive) -> bool {
    use Role::*;
    let only_moves = |role: &Role| {
        matches!(
            role,
            MakeArray
                | FlattenArray
                | SubArray
                | AppendArrays
                | ConcatArrays
                | BlitArray
                | FillArray
                | Duplicate
                | SetIdentity
                | Forward
                | RetagLazy
                | CompareAndSwap
                | OpenInput
        )
    };
    let stores = |usage: &Use| matches!(usage, Use::Escape | Use::Overwrite);
    (primitive.returns == Returns::Any || primitive.arguments.iter().any(stores))
        && !primitive.roles.iter().any(only_moves)
}

impl Compiled {
    /// The set of the parts that the trimmed image needs, in an arena of so many bytes.
    pub(crate) fn parts(&self, arena: u32) -> u32 {
        let has = |opcode| self.trimmed.numbering.0.contains(&opcode);
        let masks = self.trimmed.word(offset_of!(Preamble, masks));
        let has_bigarrays = self.contents().any(|content| {
            content.tag() == tag::CUSTOM
                && content.fields().first() == Some(&Operand::Int(kind::BIGARRAY))
        });
        let has_externals =
            (self.primitives()).any(|row| row.is_foreign() && Shim::of(row).is_none());
        let reads_backtraces = self.backtraces == crate::Backtraces::Readable;
        let found = [
            (Part::Collector, self.makes_garbage()),
            (
                Part::Handlers,
                self.catches() || has(Opcode::Resume) || reads_backtraces,
            ),
            (Part::ExceptionArguments, self.may_raise_with_arguments()),
            (Part::Fibers, has(Opcode::Resume)),
            (Part::LargeFrames, masks != Some(self.layout.stubs)),
            (Part::PartialApplications, self.may_apply_partially()),
            (
                Part::Shortcuts,
                arena > ocaml_riot_vm::part::TINY_ARENA_BYTES,
            ),
            (Part::Externals, has_externals),
            (
                Part::Numbers,
                has_bigarrays || has_externals || self.has_numbers(),
            ),
            (Part::Bigarrays, has_bigarrays || has_externals),
            (Part::Singles, has_externals || self.has_singles()),
            (Part::IntegerFlags, self.has_integer_flags),
        ];
        let found = found
            .into_iter()
            .filter_map(|(part, is_needed)| is_needed.then_some(part));
        let roles = self.primitives().flat_map(|primitive| primitive.roles);
        let asked = roles.filter_map(|role| match role {
            Role::Needs(part) => Some(*part),
            Role::Collect => Some(Part::ForcedCollections),
            _ => None,
        });
        found.chain(asked).fold(0, |set, part| set | part.bit())
    }

    fn functions(&self) -> impl Iterator<Item = &Function> {
        (self.code.functions.iter()).map(|assembled| &self.program.functions[assembled.id])
    }

    fn contents(&self) -> impl Iterator<Item = &Content> {
        (self.layout.objects.iter()).map(|placed| &self.program.objects[placed.id].content)
    }

    /// Whether there is a handler besides the entry function's, which ends the program.
    fn catches(&self) -> bool {
        let mut lines = self.code.functions[1..]
            .iter()
            .flat_map(|function| &function.lines);
        lines.any(|line| line.opcode == Opcode::PushTrap)
    }

    /// Whether the program can allocate anything but the exception that ends it.
    pub(crate) fn makes_garbage(&self) -> bool {
        let allocates = |primitive: &Primitive| {
            let may_store =
                |usage: &Use| matches!(usage, Use::Update | Use::Escape | Use::Overwrite);
            matches!(primitive.returns, Returns::String | Returns::Any)
                || primitive.arguments.iter().any(may_store)
                || primitive.roles.contains(&Role::Collect)
        };
        let is_harmless = |opcode: Opcode| match opcode.computes() {
            Some((form, _)) => form != Form::New,
            None => !matches!(
                opcode,
                Opcode::MakeBlock | Opcode::ApplyInPlace | Opcode::Native
            ),
        };
        self.catches()
            || self.primitives().any(allocates)
            || !self.trimmed.numbering.0.iter().copied().all(is_harmless)
    }

    /// What the VM raises for a full arena or a division has no arguments.
    fn may_raise_with_arguments(&self) -> bool {
        let is_quiet = |primitive: &Primitive| {
            primitive.effect == Effect::Pure || primitive.roles.contains(&Role::RaiseNothing)
        };
        let raises = |block: &Block| {
            let performs = |instr: &Instr| matches!(instr.op, Op::Effect(_));
            matches!(block.end.exit, Exit::Raise(_)) || block.instrs.iter().any(performs)
        };
        self.trimmed.word(offset_of!(Preamble, out_of_bounds)) != Some(0)
            || !self.primitives().all(is_quiet)
            || self
                .functions()
                .flat_map(|function| function.blocks.values())
                .any(raises)
    }

    /// It cannot if every closure takes one argument, or as many as every application gives.
    fn may_apply_partially(&self) -> bool {
        let closures = Reach::of(&self.program).in_closures;
        let arities: Vec<_> = closures
            .iter()
            .map(|&id| self.program.functions[id].arity)
            .collect();
        let widest = arities.iter().copied().max().unwrap_or(1);
        let is_exact = |instr: &Instr| match instr.op {
            Op::Apply => instr.args.len() == widest + 1,
            op => !matches!(op, Op::Effect(_)),
        };
        let are_alike = arities.iter().all(|&arity| arity == widest);
        widest > 1 && !(are_alike && self.functions().flat_map(Function::instrs).all(is_exact))
    }

    /// Whether instructions or the image's data make a box or a flat block of singles.
    fn has_singles(&self) -> bool {
        let makes = |instr: &Instr| match instr.op {
            Op::Basic(Operation::blank) => instr.args[0] == Operand::Int(tag::CUSTOM.into()),
            op => matches!(Boxed::made_by(op, &instr.args), Some((Boxed::Single, _))),
        };
        let holds = |content: &Content| {
            matches!(
                content,
                Content::Boxed(Boxed::Single, _) | Content::Words(tag::CUSTOM, _)
            )
        };
        self.contents().any(holds) || self.functions().flat_map(Function::instrs).any(makes)
    }

    fn has_numbers(&self) -> bool {
        use Operation::*;
        let boxes = |instr: &Instr| match instr.op {
            Op::Basic(block1 | block2 | block3 | block4 | block5 | blank) => instr.args[0]
                .index()
                .is_none_or(|tag| tag > tag::STRING.into()),
            // It boxes only what an array of floats holds.
            Op::Basic(get_any) => false,
            Op::Basic(operation) => operation.class() == Class::Allocate,
            Op::Block(tag) => tag > tag::STRING,
            _ => false,
        };
        let is_channel =
            |content: &Content| content.fields().first() == Some(&Operand::Int(kind::CHANNEL));
        self.contents()
            .any(|content| content.tag() > tag::STRING && !is_channel(content))
            || self.primitives().any(may_make_numbers)
            || self.functions().flat_map(Function::instrs).any(boxes)
    }
}
