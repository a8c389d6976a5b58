//! Finds out which exceptions each handler needs no backtrace for, and tells the VM with [keys](key).
//!
//! A backtrace is shown only if its exception is uncaught, and goes on only if a handler raises that
//! exception again. So a handler that looks at nothing but its constructor and arguments *drops* it. One that
//! does nothing but find that no case matches *passes* it on, and a raise may as well skip that handler.
//!
//! The VM compares a raise's key with the handlers that it finds, so nothing need be known about calls.

use crate::flow::{Flow, Nodes, Origin};
use crate::ir::*;
use crate::read::RaiseKind;
use ocaml_riot_image::block::tag;
use ocaml_riot_image::layout::key;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// The most blocks that are looked at for one handler and one key.
const MAX_STEPS: usize = 200;

/// The exceptions that have a key.
#[derive(Clone, Copy, PartialEq)]
struct Keyed {
    constructor: Origin,
    has_arguments: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Drops,
    Passes,
    Keeps,
}

/// Gives each raise its key. With `flow`, also gives each `Try` the keys that its handler drops and passes on.
pub fn add(program: &mut Program, flow: Option<&Flow>) {
    let mut ends = FxHashMap::default();
    if let Some(flow) = flow {
        let ids = program.live_functions().into_iter();
        let bodies: Vec<_> = ids.filter_map(|id| Body::new(program, flow, id)).collect();
        let makers = bodies.iter().flat_map(Body::constructors_made).collect();
        let keyed = choose(&bodies);
        for body in &bodies {
            ends.extend(body.keys(&keyed, &makers));
        }
    }
    for (id, function) in &mut program.functions {
        for (label, Block { end, .. }) in &mut function.blocks {
            let keys = match (end.exit, ends.remove(&(id, label))) {
                (Exit::Raise(RaiseKind::Reraise), _) => vec![key::AGAIN],
                (Exit::Raise(RaiseKind::Regular), None) => vec![key::OTHER],
                (_, keys) => keys.unwrap_or_default(),
            };
            end.args
                .extend(keys.into_iter().map(|keys| Operand::Raw(keys.into())));
        }
    }
}

/// The exceptions that get the keys: of those that are raised by name, the ones that are tested for most often.
fn choose(bodies: &[Body]) -> Vec<Keyed> {
    let mut tests = FxHashMap::<Origin, usize>::default();
    for constructor in bodies.iter().flat_map(Body::constructors_tested) {
        *tests.entry(constructor).or_default() += 1;
    }
    let raised = |kind| bodies.iter().flat_map(move |body| body.raised(kind));
    // The optimiser may have put a constant for the exception that a handler raises again.
    for (_, again) in raised(RaiseKind::Reraise) {
        tests.remove(&again.constructor);
    }
    let mut keyed: Vec<_> = raised(RaiseKind::Regular)
        .filter_map(|(_, keyed)| Some((tests.remove(&keyed.constructor)?, keyed)))
        .collect();
    keyed.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
    let chosen = keyed.into_iter().take(key::CONSTRUCTORS.len());
    chosen.map(|(_, keyed)| keyed).collect()
}

/// For each constructor that is made as the program runs, whether only one ever is.
type Makers = FxHashMap<Origin, bool>;

struct Body<'a> {
    id: FunctionId,
    program: &'a Program,
    function: &'a Function,
    flow: &'a Flow,
    nodes: &'a Nodes,
    graph: Graph,
    definitions: FxHashMap<Var, &'a Instr>,
}

/// Constructors.
impl<'a> Body<'a> {
    fn new(program: &'a Program, flow: &'a Flow, id: FunctionId) -> Option<Self> {
        let function = &program.functions[id];
        Some(Self {
            id,
            program,
            function,
            flow,
            nodes: flow.functions.get(&id)?,
            graph: Graph::new(function),
            definitions: function
                .instrs()
                .map(|instr| (instr.result, instr))
                .collect(),
        })
    }

    fn blocks(&self) -> impl Iterator<Item = (Label, &'a Block)> {
        (self.graph.order.iter()).map(|&label| (label, &self.function.blocks[label]))
    }

    fn definition(&self, operand: Operand) -> Option<(Op, &'a [Operand])> {
        let instr = self.definitions.get(&operand.var()?)?;
        Some((instr.op, &instr.args))
    }

    /// Where `operand` was made, if it is always a constructor from one place.
    fn constructor(&self, operand: Operand) -> Option<Origin> {
        match operand {
            Operand::Var(var) => self.flow.origin(self.nodes.var(var), tag::OBJECT),
            Operand::Object(id) if self.program.objects[id].content.tag() == tag::OBJECT => {
                Some(Origin::Static(id))
            }
            _ => None,
        }
    }

    fn constructors_made(&self) -> Vec<(Origin, bool)> {
        let loops = (self.id == self.program.toplevel).then(|| self.graph.loops());
        let mut made = Vec::new();
        for (label, block) in self.blocks() {
            let runs_once = loops.as_ref().is_some_and(|loops| loops[label].is_empty());
            let makers = block
                .instrs
                .iter()
                .filter(|instr| instr.op == Op::Block(tag::OBJECT));
            made.extend(
                makers
                    .filter_map(|instr| Some((self.constructor(instr.result.into())?, runs_once))),
            );
        }
        made
    }

    fn constructors_tested(&self) -> impl Iterator<Item = Origin> {
        let tests = self
            .function
            .instrs()
            .filter(|instr| instr.op == Operation::eq.into());
        tests
            .flat_map(|test| &test.args)
            .filter_map(|&operand| self.constructor(operand))
    }

    /// The blocks that end by raising an exception whose constructor is known.
    fn raised(&self, kind: RaiseKind) -> impl Iterator<Item = (Label, Keyed)> {
        let raising = self
            .blocks()
            .filter(move |(_, block)| block.end.exit == Exit::Raise(kind));
        raising.filter_map(|(label, block)| {
            let exception = block.end.args[0];
            let content = exception
                .object()
                .map(|id| &self.program.objects[id].content);
            let first = match (self.definition(exception), content) {
                (Some((Op::Block(0), fields)), _) => fields.first(),
                (_, Some(Content::Fields(0, fields))) => fields.first(),
                _ => None,
            };
            let constructor = self.constructor(*first.unwrap_or(&exception))?;
            Some((
                label,
                Keyed {
                    constructor,
                    has_arguments: first.is_some(),
                },
            ))
        })
    }
}

/// Handlers.
impl Body<'_> {
    /// The keys for the ends of this function's blocks.
    fn keys(&self, keyed: &[Keyed], makers: &Makers) -> Vec<((FunctionId, Label), Vec<u16>)> {
        let bits = || keyed.iter().zip(key::CONSTRUCTORS.map(|bit| 1u16 << bit));
        let mut ends: Vec<_> = (self.raised(RaiseKind::Regular))
            .filter_map(|(label, raised)| {
                Some((label, vec![bits().find(|(keyed, _)| **keyed == raised)?.1]))
            })
            .collect();
        let mut wanted = None;
        for (label, block) in self
            .blocks()
            .filter(|(_, block)| block.end.exit == Exit::Try)
        {
            let wanted = wanted.get_or_insert_with(|| self.wanted());
            let judge = |keyed| self.judge(block.end.targets[1], keyed, makers, wanted);
            let (mut drops, mut passes) = (key::UNTRACED, 0);
            if judge(None) == Verdict::Drops {
                drops = key::ALL;
            }
            for (&keyed, bit) in bits() {
                match judge(Some(keyed)) {
                    Verdict::Drops => drops |= bit,
                    Verdict::Passes => passes |= bit,
                    Verdict::Keeps => {}
                }
            }
            ends.push((label, vec![drops, passes]));
        }
        ends.into_iter()
            .map(|(label, keys)| ((self.id, label), keys))
            .collect()
    }

    /// Whether an instruction only looks at its operands, so that no one can raise them on its account.
    fn only_looks(instr: &Instr) -> bool {
        use Operation::*;
        matches!(
            instr.op,
            Op::Field(_) | Op::Basic(eq | field | is_int | block_tag)
        )
    }

    /// Each parameter that may be a handler's exception, with each block from which more than a look at it may follow.
    fn wanted(&self) -> FxHashSet<(Var, Label)> {
        let (mut uses, mut homes) = (
            FxHashMap::<Var, Vec<Label>>::default(),
            FxHashMap::default(),
        );
        let mut exceptions = Vec::new();
        for (label, block) in self.blocks() {
            homes.extend(block.params.iter().map(|&param| (param, label)));
            let instrs = block.instrs.iter().filter(|instr| !Self::only_looks(instr));
            for operand in instrs.flat_map(|instr| &instr.args).chain(&block.end.args) {
                operand
                    .var()
                    .inspect(|&var| uses.entry(var).or_default().push(label));
            }
            if block.end.exit == Exit::Try {
                exceptions.extend(&self.function.blocks[block.end.targets[1]].params);
            }
        }
        let mut wanted = FxHashSet::default();
        while let Some(var) = exceptions.pop() {
            let mut pending = uses.remove(&var).unwrap_or_default();
            for &label in &pending {
                exceptions.extend(self.passed_on(label, |arg| arg == var));
            }
            while let Some(label) = pending.pop() {
                if wanted.insert((var, label)) && label != homes[&var] {
                    pending.extend(&self.graph.predecessors[label]);
                }
            }
        }
        wanted
    }

    /// If the block ends in a jump, the parameters that get a variable which `is_chosen`.
    fn passed_on(&self, label: Label, is_chosen: impl Fn(Var) -> bool) -> Vec<Var> {
        let end = &self.function.blocks[label].end;
        if end.exit != Exit::Jump {
            return Vec::new();
        }
        let pairs = end
            .args
            .iter()
            .zip(&self.function.blocks[end.targets[0]].params);
        pairs
            .filter(|(arg, _)| arg.var().is_some_and(&is_chosen))
            .map(|(_, &param)| param)
            .collect()
    }

    /// Follows every way from `handler` that an exception may take, for as long as that is wanted.
    fn judge(
        &self,
        handler: Label,
        keyed: Option<Keyed>,
        makers: &Makers,
        wanted: &FxHashSet<(Var, Label)>,
    ) -> Verdict {
        let first: BTreeSet<_> = self.function.blocks[handler]
            .params
            .iter()
            .copied()
            .collect();
        let (mut pending, mut seen) = (vec![(handler, first)], FxHashSet::default());
        // Whether there has been one way so far, with nothing on it that could be missed.
        let mut is_idle = true;
        // The `holders` are the variables that hold the exception.
        while let Some((label, holders)) = pending.pop() {
            let is_wanted = holders.iter().any(|&var| wanted.contains(&(var, label)));
            if !is_wanted || !seen.insert((label, holders.clone())) {
                continue;
            }
            let Block { instrs, end, .. } = &self.function.blocks[label];
            let holds = |operand: &Operand| operand.var().is_some_and(|var| holders.contains(&var));
            let keeps = |instr: &Instr| !Self::only_looks(instr) && instr.args.iter().any(holds);
            if seen.len() > MAX_STEPS || instrs.iter().any(keeps) {
                return Verdict::Keeps;
            }
            is_idle &= !instrs.iter().any(|instr| self.program.has_effect(instr));
            if end.exit != Exit::Jump && end.args.iter().any(holds) {
                let passes = is_idle && end.exit == Exit::Raise(RaiseKind::Reraise);
                return if passes {
                    Verdict::Passes
                } else {
                    Verdict::Keeps
                };
            }
            let outcome = keyed
                .filter(|_| end.exit == Exit::Branch)
                .and_then(|keyed| self.outcome(end.args[0], keyed, makers, &holds));
            let targets = match outcome {
                Some((is_true, is_sure)) => {
                    is_idle &= is_sure;
                    &end.targets[usize::from(!is_true)..][..1]
                }
                None => {
                    is_idle &= end.exit == Exit::Jump;
                    &end.targets[..]
                }
            };
            for &target in targets {
                let params = &self.function.blocks[target].params;
                let kept = holders.iter().copied().filter(|var| !params.contains(var));
                pending.push((
                    target,
                    kept.chain(self.passed_on(label, |var| holders.contains(&var)))
                        .collect(),
                ));
            }
        }
        Verdict::Drops
    }

    /// If `condition` tests the exception's constructor, its outcome, and whether that is sure.
    ///
    /// It is not sure for a `let exception` of this function, since the exception may be from another call.
    /// The handler then raises it again, and its backtrace starts there.
    fn outcome(
        &self,
        condition: Operand,
        keyed: Keyed,
        makers: &Makers,
        holds: &dyn Fn(&Operand) -> bool,
    ) -> Option<(bool, bool)> {
        let (a, b) = match self.definition(condition)? {
            (Op::Basic(Operation::not), &[inner])
            | (Op::Basic(Operation::eq), &[inner, UNIT] | &[UNIT, inner]) => {
                let (is_true, is_sure) = self.outcome(inner, keyed, makers, holds)?;
                return Some((!is_true, is_sure));
            }
            (Op::Basic(Operation::eq), &[a, b]) => (a, b),
            _ => return None,
        };
        [(a, b), (b, a)].into_iter().find_map(|(tested, other)| {
            let is_first_field = matches!(
                self.definition(tested),
                Some((Op::Field(0), [block]) | (Op::Basic(Operation::field), [block, Operand::Int(0)])) if holds(block)
            );
            let constructor = self.constructor(other).filter(|_| is_first_field || holds(&tested))?;
            if constructor != keyed.constructor || is_first_field != keyed.has_arguments {
                return Some((false, true));
            }
            let is_only = matches!(constructor, Origin::Static(_)) || makers.get(&constructor) == Some(&true);
            let is_own = matches!(self.definition(other), Some((Op::Block(_), _)));
            (is_only || is_own).then_some((true, is_only))
        })
    }
}
