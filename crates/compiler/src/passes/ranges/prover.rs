//! Proves that one int is at most another, at a point of a function.
//!
//! It works backward from the question: through the definition of a variable, the tests and checks
//! that dominate the point, and the jumps that give a parameter its value. A question that comes
//! round again at a parameter is about an earlier turn of the loop, and holds by induction.
//!
//! Terms are exact numbers. An addition is followed only in the direction in which it cannot wrap.

use crate::ir::{Operand::Int, Operation::*, *};
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::block::{MAX_STRING, MAX_WORDS};
use rustc_hash::FxHashMap;

/// How many steps one proof may take, and how many in a row.
const FUEL: u32 = 200;
const MAX_DEPTH: u32 = 14;
/// How many of the facts about a quantity are looked at, from the nearest.
const MAX_FACTS: usize = 12;

const MAX_INT: i64 = (1 << 30) - 1;
const MIN_INT: i64 = -(1 << 30);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Quantity {
    Zero,
    Var(Var),
    /// The length of an array.
    Elements(Operand),
    /// The length of a string.
    Bytes(Operand),
}

/// A quantity plus a constant.
#[derive(Clone, Copy)]
pub struct Term(Quantity, i64);

impl Term {
    pub const ZERO: Self = Self(Quantity::Zero, 0);

    pub fn plus(self, constant: i64) -> Self {
        Self(self.0, self.1 + constant)
    }
}

/// Before the instruction of this index.
#[derive(Clone, Copy)]
pub struct Point {
    pub label: Label,
    pub index: usize,
}

/// From which side a quantity is bounded.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Above,
    Below,
}

/// That `quantity` is at most `limit`, if that bounds it from above, or else at least.
#[derive(Clone, Copy)]
struct Claim {
    quantity: Quantity,
    side: Side,
    limit: Term,
}

impl Side {
    /// The direction in which a limit gets looser.
    fn outward(self) -> i64 {
        if self == Self::Above { 1 } else { -1 }
    }

    fn claim(self, term: Term, limit: Term) -> Claim {
        Claim {
            quantity: term.0,
            side: self,
            limit: limit.plus(-term.1),
        }
    }
}

/// What is known of a quantity from a point on: a limit on one side, or else that it differs from `other`.
#[derive(Clone, Copy)]
struct Fact {
    from: Point,
    side: Option<Side>,
    other: Term,
}

#[derive(Clone, Copy, Default)]
enum Source<'a> {
    #[default]
    Outside,
    Instr(&'a Instr),
    /// The parameter of this index of a join.
    Param(usize),
}

pub struct Prover<'a> {
    function: &'a Function,
    program: &'a Program,
    graph: Graph,
    /// Each block's position in the dominator order, and the last position that it dominates.
    scopes: SecondaryMap<Label, (u32, u32)>,
    sources: SecondaryMap<Var, (Label, Source<'a>)>,
    /// In the dominator order.
    facts: FxHashMap<Quantity, Vec<Fact>>,
    /// The claims about parameters that are being proved.
    assumed: Vec<Claim>,
    fuel: u32,
}

impl<'a> Prover<'a> {
    pub fn new(function: &'a Function, program: &'a Program) -> Self {
        let mut prover = Self {
            function,
            program,
            graph: Graph::new(function),
            scopes: SecondaryMap::new(),
            sources: SecondaryMap::new(),
            facts: FxHashMap::default(),
            assumed: Vec::new(),
            fuel: 0,
        };
        let (labels, last) = prover.graph.dominator_order();
        for (position, label) in (0..).zip(labels) {
            prover.scopes[label] = (position, last[label]);
            prover.learn(label);
        }
        prover
    }

    pub fn term(&self, operand: Operand) -> Term {
        if let Some((add, &[base, Int(step)])) = self.operation(operand) {
            let sum = self.plain_term(base).plus(step.into());
            let fits = |side| (MIN_INT..=MAX_INT).contains(&(self.extreme(sum.0, side) + sum.1));
            if fits(Side::Below) && fits(Side::Above) {
                return sum;
            }
        }
        self.plain_term(operand)
    }

    /// The term of an operand, without a look into a sum.
    fn plain_term(&self, operand: Operand) -> Term {
        let Operand::Var(var) = operand else {
            return match operand {
                Int(int) => Term::ZERO.plus(int.into()),
                // Only code that never runs compares a block, so any quantity will do.
                _ => Term(Quantity::Elements(operand), 0),
            };
        };
        match self.operation(operand) {
            Some((size | array_length, &[array])) => self.length(array, Quantity::Elements),
            Some((string_length, &[string])) => self.length(string, Quantity::Bytes),
            Some((check, args)) if checks_bounds(check) => self.term(args[1]),
            _ => Term(Quantity::Var(var), 0),
        }
    }

    fn operation(&self, operand: Operand) -> Option<(Operation, &'a [Operand])> {
        match self.sources[operand.var()?].1 {
            Source::Instr(Instr {
                op: Op::Basic(operation),
                args,
                ..
            }) => Some((*operation, args)),
            _ => None,
        }
    }

    /// The length of a block, as the term that it was made with if there is one.
    fn length(&self, block: Operand, measure: fn(Operand) -> Quantity) -> Term {
        let is_string = matches!(measure(block), Quantity::Bytes(_));
        let maker = [Role::MakeArray, Role::MakeBytes][usize::from(is_string)];
        let content = block.object().map(|id| &self.program.objects[id].content);
        match (content, block.var().map(|var| self.sources[var].1)) {
            (Some(Content::String(bytes)), _) if is_string => Term::ZERO.plus(bytes.len() as i64),
            (Some(Content::Fields(_, all)), _) if !is_string => Term::ZERO.plus(all.len() as i64),
            (_, Some(Source::Instr(made))) if self.program.has_role(made.op, maker) => {
                self.term(made.args[0])
            }
            _ => Term(measure(block), 0),
        }
    }

    /// If `check` is a bounds check of `block`, the last index that passes. `rest` follows the index.
    pub fn last_index(&self, check: Operation, block: Operand, rest: &[Operand]) -> Option<Term> {
        let (measure, span): (fn(_) -> _, _) = match (check, rest) {
            (field_bound | float_bound | any_bound, _) => (Quantity::Elements, 0),
            // The first field tells what the block is.
            (single_bound, _) => (Quantity::Elements, 1),
            (byte_bound, _) => (Quantity::Bytes, 0),
            (span_bound, &[Int(extra)]) => (Quantity::Bytes, extra),
            _ => return None,
        };
        Some(self.length(block, measure).plus(-1 - i64::from(span)))
    }

    /// Notes that `low` is at most `high`, or with `differs`, only that they are not equal.
    fn note(&mut self, from: Point, low: Term, high: Term, differs: bool) {
        for (term, side, other) in [(low, Side::Above, high), (high, Side::Below, low)] {
            if term.0 != Quantity::Zero {
                let (side, other) = (Some(side).filter(|_| !differs), other.plus(-term.1));
                let fact = Fact { from, side, other };
                self.facts.entry(term.0).or_default().push(fact);
            }
        }
    }

    fn learn(&mut self, label: Label) {
        let block = &self.function.blocks[label];
        let before = self.graph.predecessors[label].first();
        let end = before.map(|&from| &self.function.blocks[from].end);
        for (index, &param) in block.params.iter().enumerate() {
            self.sources[param] = match end.is_some_and(|end| end.exit == Exit::Jump) {
                true => (label, Source::Param(index)),
                false => (label, Source::Outside),
            };
        }
        if let (Some(end), 1) = (end, self.graph.predecessors[label].len())
            && end.exit == Exit::Branch
        {
            self.learn_test(label, end.args[0], end.targets[0] == label);
        }
        for (index, instr) in block.instrs.iter().enumerate() {
            self.sources[instr.result] = (label, Source::Instr(instr));
            let after = Point {
                label,
                index: index + 1,
            };
            let makes = |role| self.program.has_role(instr.op, role);
            if makes(Role::MakeArray) || makes(Role::MakeBytes) {
                let length = self.term(instr.args[0]);
                self.note(after, Term::ZERO, length, false);
                self.note(after, length, Term::ZERO.plus(MAX_STRING.into()), false);
            } else if let (Op::Basic(check), [block, checked, rest @ ..]) =
                (instr.op, &instr.args[..])
                && let Some(last) = self.last_index(check, *block, rest)
            {
                self.note(after, Term::ZERO, self.term(*checked), false);
                self.note(after, self.term(*checked), last, false);
            }
        }
    }

    fn learn_test(&mut self, label: Label, test: Operand, holds: bool) {
        let from = Point { label, index: 0 };
        let is_number = |operand: Operand| match operand {
            Operand::Var(var) => self.function.vars[var].is_int,
            _ => matches!(operand, Int(_)),
        };
        let (operation, a, b, holds) = match self.operation(test) {
            Some((operation @ (lt | below | eq), &[a, b])) => (operation, a, b, holds),
            _ => (eq, test, UNIT, !holds),
        };
        let (are_ints, a, b) = (is_number(a) && is_number(b), self.term(a), self.term(b));
        match (operation, holds) {
            (lt, true) => self.note(from, a.plus(1), b, false),
            (lt, false) => self.note(from, b, a, false),
            (eq, true) if are_ints => {
                self.note(from, a, b, false);
                self.note(from, b, a, false);
            }
            (eq, false) if are_ints => self.note(from, a, b, true),
            (below, _) => {
                let (low, high) = if holds { (a.plus(1), b) } else { (b, a) };
                if high.0 == Quantity::Zero && high.1 >= 0 {
                    self.note(
                        from,
                        Term::ZERO,
                        Term(low.0, low.1 - i64::from(holds)),
                        false,
                    );
                    self.note(from, low, high, false);
                }
            }
            _ => {}
        }
    }

    /// Whether `low` is at most `high` at a point.
    pub fn proves(&mut self, low: Term, high: Term, point: Point) -> bool {
        self.fuel = FUEL;
        self.holds(Side::Above.claim(low, high), point, MAX_DEPTH)
    }

    /// The limit that a quantity has by its nature.
    fn extreme(&self, quantity: Quantity, side: Side) -> i64 {
        let (least, most) = match quantity {
            Quantity::Zero => (0, 0),
            Quantity::Elements(_) => (0, MAX_WORDS.into()),
            Quantity::Bytes(_) => (0, MAX_STRING.into()),
            Quantity::Var(var) => match self.operation(var.into()) {
                Some((and, &[_, Int(mask @ 0..)])) => (0, mask.into()),
                Some((lsr, &[_, Int(count @ 1..31)])) => (0, (i32::MAX >> count).into()),
                Some((rem, &[_, Int(by @ 1..)])) => (1 - i64::from(by), i64::from(by) - 1),
                Some((get8, _)) => (0, 0xff),
                Some((get16, _)) => (0, 0xffff),
                _ => (MIN_INT, MAX_INT),
            },
        };
        if side == Side::Above { most } else { least }
    }

    fn holds(&mut self, claim: Claim, point: Point, depth: u32) -> bool {
        let Claim {
            quantity,
            side,
            limit,
        } = claim;
        let opposite = if side == Side::Above {
            Side::Below
        } else {
            Side::Above
        };
        let slack = match quantity == limit.0 {
            true => limit.1,
            false => limit.1 + self.extreme(limit.0, opposite) - self.extreme(quantity, side),
        };
        if slack * side.outward() >= 0 {
            return true;
        }
        if quantity == limit.0 || depth == 0 || self.fuel == 0 {
            return false;
        }
        self.fuel -= 1;
        if quantity == Quantity::Zero {
            return self.holds(opposite.claim(limit, Term::ZERO), point, depth - 1);
        }
        let implies = |assumed: &Claim| {
            (assumed.quantity, assumed.side, assumed.limit.0) == (quantity, side, limit.0)
                && (limit.1 - assumed.limit.1) * side.outward() >= 0
        };
        self.assumed.iter().any(implies)
            || self.follows_from_facts(claim, point, depth - 1)
            || self.follows_from_source(claim, point, depth - 1)
    }

    fn dominates(&self, above: Label, label: Label) -> bool {
        let (first, last) = self.scopes[above];
        (first..=last).contains(&self.scopes[label].0)
    }

    fn follows_from_facts(&mut self, claim: Claim, point: Point, depth: u32) -> bool {
        let Claim { side, limit, .. } = claim;
        let rank = |point: Point| (self.scopes[point.label].0, point.index);
        let facts = self.facts.get(&claim.quantity).map_or(&[][..], |all| all);
        let earlier = &facts[..facts.partition_point(|fact| rank(fact.from) <= rank(point))];
        let applies = |fact: &&Fact| {
            fact.side.is_none_or(|own| own == side) && self.dominates(fact.from.label, point.label)
        };
        let nearest = earlier.iter().rev().take(4 * MAX_FACTS).filter(applies);
        let facts: Vec<_> = nearest.take(MAX_FACTS).copied().collect();
        facts.into_iter().any(
            |Fact {
                 side: own, other, ..
             }| match own {
                Some(_) => self.holds(side.claim(other, limit), point, depth),
                None if other.0 == limit.0 && (limit.1 - other.1) * side.outward() >= 0 => false,
                // What does not pass a value and differs from it stays one short of it.
                None => {
                    let within = Claim {
                        limit: other,
                        ..claim
                    };
                    self.holds(side.claim(other.plus(-side.outward()), limit), point, depth)
                        && self.holds(within, point, depth)
                }
            },
        )
    }

    fn follows_from_source(&mut self, claim: Claim, point: Point, depth: u32) -> bool {
        let Quantity::Var(var) = claim.quantity else {
            return false;
        };
        if let (label, Source::Param(index)) = self.sources[var] {
            // A counter that goes on while it differs from its last value may stay within that.
            let facts = self.facts.get(&claim.quantity).into_iter().flatten();
            let lasts = facts.take(MAX_FACTS).filter(|fact| fact.side.is_none());
            let mut lasts: Vec<_> = lasts.map(|fact| fact.other).collect();
            lasts.retain(|last| last.0 != claim.limit.0 && self.graph.is_loop_header(label));
            return lasts.into_iter().any(|limit| {
                self.holds_on_arrival(Claim { limit, ..claim }, label, index, depth)
                    && self.holds(claim.side.claim(limit, claim.limit), point, depth)
            }) || self.holds_on_arrival(claim, label, index, depth);
        }
        let Some((operation, &[a, b])) = self.operation(var.into()) else {
            return false;
        };
        let (Claim { side, limit, .. }, first, second) = (claim, self.term(a), self.term(b));
        let mut holds = |side: Side, term, limit| self.holds(side.claim(term, limit), point, depth);
        let (zero, above) = (Term::ZERO, side == Side::Above);
        match (operation, b) {
            (add, Int(step)) => {
                let sum = first.plus(step.into());
                holds(side, sum, limit)
                    && match (side, step < 0) {
                        (Side::Above, true) => holds(Side::Below, sum, zero.plus(MIN_INT)),
                        (Side::Below, false) => holds(Side::Above, sum, zero.plus(MAX_INT)),
                        _ => true,
                    }
            }
            // The difference of two ints that are not negative does not wrap.
            (sub, _) if above => {
                holds(side, first, limit)
                    && holds(Side::Below, first, zero)
                    && holds(Side::Below, second, zero)
            }
            (sub, _) if limit.0 == Quantity::Zero => {
                holds(side, first, second.plus(limit.1))
                    && holds(Side::Below, first, zero)
                    && holds(Side::Below, second, zero)
            }
            (rem, _) if above => {
                holds(side, second.plus(-1), limit) && holds(Side::Below, second, zero)
            }
            (div | lsr | asr, Int(1..31)) if above => {
                holds(side, first, limit) && holds(Side::Below, first, zero)
            }
            (rem, _) | (div, Int(1..)) | (asr, _) if !above => {
                holds(side, zero, limit) && holds(side, first, zero)
            }
            (and, _) => [second, first].into_iter().any(|mask| {
                holds(side, if above { mask } else { zero }, limit)
                    && holds(Side::Below, mask, zero)
            }),
            _ => false,
        }
    }

    /// Whether a claim about the parameter of this index holds for what every jump to `label` passes.
    fn holds_on_arrival(&mut self, claim: Claim, label: Label, index: usize, depth: u32) -> bool {
        // The limit must be the same value at the jumps as it is here.
        let var = match claim.limit.0 {
            Quantity::Zero => None,
            Quantity::Var(var) => Some(var),
            Quantity::Elements(block) | Quantity::Bytes(block) => block.var(),
        };
        let home = var.map(|var| self.sources[var].0);
        if home.is_some_and(|home| home == label || !self.dominates(home, label))
            || self.graph.predecessors[label].len() > MAX_FACTS
        {
            return false;
        }
        self.assumed.push(claim);
        let jumps = self.graph.predecessors[label].clone();
        let holds = jumps.into_iter().all(|label| {
            let Block { instrs, end, .. } = &self.function.blocks[label];
            let passed = claim.side.claim(self.term(end.args[index]), claim.limit);
            let index = instrs.len();
            self.holds(passed, Point { label, index }, depth)
        });
        self.assumed.pop();
        holds
    }
}
