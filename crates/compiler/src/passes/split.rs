//! Passes the contents of boxes and tuples through joins, in place of the blocks.
//!
//! Parameters that are passed to each other form a web, which is split as a whole. Each jump takes
//! its block apart and each target builds it again, for other passes to cancel out. A box that is
//! still needed after that is a new one, made elsewhere, and the program must not be able to tell.

use crate::ir::*;
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::block::tag;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

/// The most fields that a parameter is split into.
const MAX_FIELDS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Parts {
    Number(Boxed),
    Fields(u8, usize),
}

#[derive(Default)]
struct Web {
    params: Vec<Var>,
    /// What comes in from outside.
    inputs: Vec<Operand>,
    /// The reads of its parameters.
    reads: Vec<Access>,
    unboxings: Vec<Operation>,
    /// How often a parameter is passed to another.
    passes: u32,
}

impl Web {
    /// Whether its parameters have no use but to be read and passed to each other.
    fn is_only_read(&self, uses: &SecondaryMap<Var, u32>) -> bool {
        let all: u32 = self.params.iter().map(|&param| uses[param]).sum();
        all == self.passes + (self.reads.len() + self.unboxings.len()) as u32
    }
}

pub fn run(function: &mut Function, program: &Program) -> bool {
    let webs = webs(function);
    if webs.is_empty() {
        return false;
    }
    let mut definitions = SecondaryMap::<Var, Option<&Instr>>::new();
    for instr in function.instrs() {
        definitions[instr.result] = Some(instr);
    }
    let uses = function.use_counts();
    let graph = Graph::new(function);
    let mut handlers = SecondaryMap::<Var, Option<Label>>::new();
    for (label, block) in &function.blocks {
        for var in block.definitions() {
            handlers[var] = graph.handler[label];
        }
    }
    let mut split = SecondaryMap::<Var, Option<Parts>>::new();
    let mut changed = false;
    for web in webs.values() {
        let fresh = |input: &Operand| definitions[input.var()?];
        let parts = web.inputs.iter().find_map(fresh).and_then(|_| {
            number(web, function, program, &fresh)
                .filter(|_| {
                    web.is_only_read(&uses) || may_box_anew(web, function, &handlers, &fresh)
                })
                .or_else(|| fields(web, program, &uses, &fresh))
        });
        changed |= parts.is_some();
        web.params.iter().for_each(|&param| split[param] = parts);
    }
    if changed {
        apply(function, &split);
    }
    changed
}

fn webs(function: &Function) -> FxHashMap<u32, Web> {
    let jumps = || {
        function
            .blocks
            .values()
            .map(|block| &block.end)
            .filter(|end| end.exit == Exit::Jump)
    };
    let passed = || {
        jumps().flat_map(|end| {
            end.args
                .iter()
                .copied()
                .zip(function.blocks[end.targets[0]].params.iter().copied())
        })
    };
    let mut is_param = SecondaryMap::<Var, bool>::new();
    passed().for_each(|(_, param)| is_param[param] = function.vars[param].repr == Repr::Value);
    let as_param = |operand: Operand| operand.var().filter(|&var| is_param[var]);
    let mut sets = UnionFind::<u32>::new(function.vars.len());
    for (from, to) in passed().filter_map(|(arg, param)| Some((as_param(arg)?, param))) {
        sets.union(from.as_u32(), to.as_u32());
    }
    let mut webs = FxHashMap::<u32, Web>::default();
    for (param, _) in is_param.iter().filter(|(_, is_param)| **is_param) {
        webs.entry(sets.find(param.as_u32()))
            .or_default()
            .params
            .push(param);
    }
    for (arg, param) in passed().filter(|&(_, param)| is_param[param]) {
        let web = webs.entry(sets.find(param.as_u32())).or_default();
        if as_param(arg).is_some() {
            web.passes += 1
        } else {
            web.inputs.push(arg)
        }
    }
    for instr in function.instrs() {
        if let Some(param) = instr.args.first().copied().and_then(as_param) {
            let web = webs.entry(sets.find(param.as_u32())).or_default();
            web.reads
                .extend(Access::of(instr).filter(|access| access.stored.is_none()));
            if let Op::Basic(
                operation @ (Operation::unbox_float | Operation::unbox32 | Operation::unbox64),
            ) = instr.op
            {
                web.unboxings.push(operation);
            }
        }
    }
    webs.retain(|_, web| !web.reads.is_empty() || !web.unboxings.is_empty());
    webs
}

/// A web of boxes is split if some are new and some are opened. With GADTs a variable can be a
/// float on one path only, so every input has to be known for one.
fn number<'a>(
    web: &Web,
    function: &Function,
    program: &Program,
    fresh: &impl Fn(&Operand) -> Option<&'a Instr>,
) -> Option<Parts> {
    let new_box = |input: &Operand| {
        fresh(input)
            .and_then(|instr| Boxed::made_by(instr.op, &instr.args))
            .map(|(kind, _)| kind)
    };
    let kind = web.inputs.iter().find_map(new_box)?;
    let is_known = |input: &Operand| match *input {
        Operand::Object(object) => {
            matches!(program.objects[object].content, Content::Boxed(other, _) if other == kind)
        }
        Operand::Var(var) => new_box(input).or(function.vars[var].boxed) == Some(kind),
        _ => false,
    };
    (web.unboxings.contains(&kind.unbox()) && web.inputs.iter().all(is_known))
        .then_some(Parts::Number(kind))
}

/// Whether the program cannot tell new boxes at the parameters from those that came in: it does not
/// compare them physically, and the same handler would get their `Out_of_memory`.
fn may_box_anew<'a>(
    web: &Web,
    function: &Function,
    handlers: &SecondaryMap<Var, Option<Label>>,
    fresh: &impl Fn(&Operand) -> Option<&'a Instr>,
) -> bool {
    let inputs = web.inputs.iter().filter_map(fresh);
    let boxes = inputs.filter(|instr| Boxed::made_by(instr.op, &instr.args).is_some());
    let mut vars = boxes.map(|instr| instr.result).chain(web.params.clone());
    vars.all(|var| handlers[var] == handlers[web.params[0]])
        && (web.params.iter()).all(|&param| !function.vars[param].has_identity)
}

/// A web of other blocks is split if they are only read, and nothing else can reach them to write.
fn fields<'a>(
    web: &Web,
    program: &Program,
    uses: &SecondaryMap<Var, u32>,
    fresh: &impl Fn(&Operand) -> Option<&'a Instr>,
) -> Option<Parts> {
    let shape = |input: &Operand| match (*input, fresh(input)) {
        (
            Operand::Var(var),
            Some(Instr {
                op: Op::Block(tag),
                args,
                ..
            }),
        ) if uses[var] == 1 => Some((*tag, args.len())),
        (Operand::Object(object), _) => match &program.objects[object] {
            Object {
                content: Content::Fields(tag, fields),
                constant: true,
                ..
            } => Some((*tag, fields.len())),
            Object {
                content: Content::Words(tag::FLOAT_ARRAY, words),
                constant: true,
                ..
            } => Some((tag::FLOAT_ARRAY, words.len() / 2)),
            _ => None,
        },
        _ => None,
    };
    let (tag, size) = shape(web.inputs.first()?).filter(|&(_, size)| size <= MAX_FIELDS)?;
    let only_read = web.is_only_read(uses) && web.unboxings.is_empty();
    let alike = web
        .inputs
        .iter()
        .all(|input| shape(input) == Some((tag, size)))
        && web.reads.iter().all(|read| read.fits(tag, size));
    (only_read && alike).then_some(Parts::Fields(tag, size))
}

fn apply(function: &mut Function, split: &SecondaryMap<Var, Option<Parts>>) {
    let read = |tag| {
        if tag == tag::FLOAT_ARRAY {
            Operation::float_field
        } else {
            Operation::field
        }
    };
    for label in function.blocks.keys() {
        let End {
            exit: Exit::Jump,
            args,
            targets,
            at,
        } = function.blocks[label].end.clone()
        else {
            continue;
        };
        let (mut instrs, mut passed) = (Vec::new(), Operands::new());
        for (arg, param) in args
            .into_iter()
            .zip(function.blocks[targets[0]].params.clone())
        {
            match split[param] {
                None => passed.push(arg),
                Some(Parts::Number(kind)) => {
                    passed.push(function.emit(&mut instrs, kind.unbox(), &[arg], at))
                }
                Some(Parts::Fields(tag, size)) => passed.extend((0..size as i32).map(|index| {
                    function.emit(&mut instrs, read(tag), &[arg, Operand::Int(index)], at)
                })),
            }
        }
        function.blocks[label].instrs.append(&mut instrs);
        function.blocks[label].end.args = passed;
    }
    for label in function.blocks.keys() {
        let (mut params, mut instrs, at) = (Vec::new(), Vec::new(), function.blocks[label].end.at);
        for result in std::mem::take(&mut function.blocks[label].params) {
            let mut part = |repr| {
                params.push(function.new_var(repr));
                Operand::from(params[params.len() - 1])
            };
            let (op, args) = match split[result] {
                Some(Parts::Number(kind)) => kind.boxing(part(kind.unbox().result())),
                Some(Parts::Fields(tag, size)) => (
                    Op::Block(tag),
                    (0..size).map(|_| part(read(tag).result())).collect(),
                ),
                None => {
                    params.push(result);
                    continue;
                }
            };
            instrs.push(Instr {
                result,
                op,
                args,
                at,
            });
        }
        function.blocks[label].params = params;
        function.blocks[label].instrs.splice(..0, instrs);
    }
}
