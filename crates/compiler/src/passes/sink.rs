//! Moves an instruction that depends on no memory which can change down toward its uses. Then
//! it runs only on the paths that need it, its result takes a slot for less time, and it can
//! fuse with its user. It never enters a loop, so it runs no more often than it did.
//!
//! The program must not be able to tell by running out of memory. So an allocation stays under its
//! handler and before the next effect, and no block is kept alive while much may be allocated.

use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freedom {
    None,
    /// Into the one branch that uses it. Going further would keep more operands alive than it saves.
    Branch,
    /// Past joins too, since it allocates.
    Block,
    /// To just before its first use, since it has one variable operand.
    Instr,
}

fn freedom(instr: &Instr, program: &Program) -> Freedom {
    match instr.op {
        Op::Basic(Operation::get_any) => Freedom::None,
        _ if program.has_effect(instr) => Freedom::None,
        Op::Block(_) => Freedom::Block,
        Op::Field(_) => Freedom::Instr,
        Op::Basic(operation) => match operation.class() {
            Class::Read => Freedom::None,
            Class::Load if program.reshapes_blocks => Freedom::None,
            Class::Allocate => Freedom::Block,
            _ if instr.args.iter().filter_map(|arg| arg.var()).count() == 1 => Freedom::Instr,
            _ => Freedom::Branch,
        },
        _ => Freedom::None,
    }
}

/// Whether moving an instruction down keeps a block alive that its result would not.
fn holds_heap(instr: &Instr, function: &Function) -> bool {
    use Operation::*;
    let takes_blocks = matches!(
        instr.op,
        Op::Basic(eq | is_int | size | array_length | string_length) | Op::Field(_)
    );
    takes_blocks && instr.args.iter().any(|&arg| function.may_hold_heap(arg))
}

/// What limits the moves in one function.
struct Limits {
    graph: Graph,
    loops: SecondaryMap<Label, SmallVec<[Label; 2]>>,
    /// Divided by what may allocate much.
    arena: Stretches,
    /// Divided by what the program could see to have happened before an allocation failed.
    effects: Stretches,
}

impl Limits {
    fn new(function: &Function, program: &Program) -> Self {
        let graph = Graph::new(function);
        let is_check = |op| matches!(op, Op::Basic(operation) if operation.class() == Class::Check);
        Self {
            arena: Stretches::of_arena(function, &graph, program),
            effects: Stretches::new(function, &graph, |instr| {
                program.has_effect(instr) && !is_check(instr.op)
            }),
            loops: graph.loops(),
            graph,
        }
    }

    /// The lowest block on the way from `home` down to `target` that an instruction may move to.
    fn destination(
        &self,
        function: &Function,
        instr: &Instr,
        freedom: Freedom,
        [home, target]: [Label; 2],
    ) -> Label {
        let graph = &self.graph;
        let upward = std::iter::successors(Some(target), |&label| Some(graph.dominator[label]));
        let way: Vec<_> = upward.take_while(|&label| label != home).collect();
        let (mut best, mut effects) = (home, self.effects.of(instr.result));
        // Unboxing leaves a box at the head of a loop, which is meant to be made after it.
        let kind = Boxed::made_by(instr.op, &instr.args).map(|(kind, _)| kind);
        // A single has no box until something needs one, as `Riot.Float32` says.
        let (is_box, is_single) = (kind.is_some(), kind == Some(Boxed::Single));
        for &label in way.iter().rev() {
            if graph.is_loop_header(label)
                || freedom == Freedom::Branch && graph.only_predecessor(label).is_none()
                || holds_heap(instr, function)
                    && self.arena.at_start(label) != self.arena.of(instr.result)
            {
                break;
            }
            if is_single || is_box && self.loops[label].len() < self.loops[best].len() {
                effects = self.effects.at_start(label);
            }
            if freedom != Freedom::Block
                || graph.handler[label] == graph.handler[home]
                    && self.effects.at_start(label) == effects
            {
                best = label;
            }
        }
        best
    }
}

pub fn run(function: &mut Function, program: &Program) -> bool {
    let limits = Limits::new(function, program);
    let graph = &limits.graph;
    // The nearest block that dominates the uses seen so far.
    let mut needed_in = SecondaryMap::<Var, Option<Label>>::new();
    let note = |needed_in: &mut SecondaryMap<Var, Option<Label>>,
                args: &[Operand],
                label: Label| {
        for var in args.iter().filter_map(|arg| arg.var()) {
            needed_in[var] =
                Some(needed_in[var].map_or(label, |other| graph.common_dominator(label, other)));
        }
    };
    let mut arrivals = SecondaryMap::<Label, Vec<Instr>>::new();
    let mut changed = false;
    for &label in graph.order.iter().rev() {
        note(&mut needed_in, &function.blocks[label].end.args, label);
        for instr in std::mem::take(&mut function.blocks[label].instrs)
            .into_iter()
            .rev()
        {
            let freedom = freedom(&instr, program);
            let target = needed_in[instr.result].filter(|_| freedom != Freedom::None);
            let target = target.map_or(label, |target| {
                limits.destination(function, &instr, freedom, [label, target])
            });
            changed |= target != label;
            note(&mut needed_in, &instr.args, target);
            arrivals[target].push(instr);
        }
    }
    for &label in &graph.order {
        let instrs = arrivals[label].drain(..).rev();
        function.blocks[label].instrs = schedule(instrs, function, label, program);
    }
    changed
}

/// Orders a block's instructions so that the freest come just before their first use.
fn schedule(
    instrs: impl Iterator<Item = Instr>,
    function: &Function,
    label: Label,
    program: &Program,
) -> Vec<Instr> {
    let end = &function.blocks[label].end;
    // The waiting instructions that keep a block alive.
    let mut holding = Vec::new();
    let (mut order, mut waiting, mut delayed) = (Vec::new(), FxHashMap::default(), Vec::new());
    let release =
        |order: &mut Vec<Instr>, waiting: &mut FxHashMap<Var, Instr>, args: &[Operand]| {
            for &arg in args {
                // Each has one variable operand, so what must come before it is a chain.
                let first = order.len();
                let mut needed = arg.var();
                while let Some(instr) = needed.and_then(|var| waiting.remove(&var)) {
                    needed = instr.args.iter().find_map(|arg| arg.var());
                    order.push(instr);
                }
                order[first..].reverse();
            }
        };
    for instr in instrs {
        if freedom(&instr, program) == Freedom::Instr {
            delayed.push(Operand::Var(instr.result));
            holding.extend(holds_heap(&instr, function).then_some(Operand::Var(instr.result)));
            waiting.insert(instr.result, instr);
        } else {
            if program.may_fill_arena(&instr) {
                release(&mut order, &mut waiting, &std::mem::take(&mut holding));
            }
            release(&mut order, &mut waiting, &instr.args);
            order.push(instr);
        }
    }
    // What only later blocks use comes before what this block's end does.
    let mut for_end = Vec::new();
    delayed.retain(|var| !end.args.contains(var));
    release(&mut order, &mut waiting, &delayed);
    release(&mut for_end, &mut waiting, &end.args);
    order.extend(for_end);
    order
}
