//! The body of a kernel. It adds to `acc`, and each turn of a loop takes from `fuel`.

use super::{Kernels, Kind};
use crate::generator::reduce::optional;

impl Kernels<'_> {
    pub(super) fn statements(&mut self, depth: u32) -> String {
        let all = (0..self.rng.u8(1..=2)).map(|_| optional(&(self.statement(depth) + "; ")));
        format!("({}())", all.collect::<String>())
    }

    fn statement(&mut self, depth: u32) -> String {
        let name = self.fresh();
        let body = |this: &mut Self| this.statements(depth - 1);
        match self.rng.u8(if depth == 0 { 0..8 } else { 4..20 }) {
            0..=4 => format!("acc := !acc * 3 + {}", self.int(2)),
            5 => {
                let array = self.variable(&Kind::Ints).unwrap_or_default();
                format!(
                    "{array}.({}) <- {}",
                    self.index(&array, "Array", 1),
                    self.int(1)
                )
            }
            6 => {
                let found = format!("(Found {})", self.int(0));
                let exception = self.pick(&["Exit", "Not_found", &found]);
                format!("if {} then raise {exception}", self.condition(1))
            }
            7 => match self.pick(&self.scope.clone()) {
                (name, Kind::Record(number, fields)) => {
                    format!("{name}.r{number}_0 <- {}", self.value(&fields[0], 1))
                }
                (name, kind) => format!("note {}", self.digest(&name, &kind, 0)),
            },
            8 | 9 => format!(
                "if {} then {} else {}",
                self.condition(0),
                body(self),
                body(self)
            ),
            10 | 11 => format!(
                "(try {} with {})",
                body(self),
                self.handlers(|this| this.statements(0))
            ),
            12 => {
                let kind = self.any_kind();
                let value = self.value(&kind, 2);
                format!(
                    "(let {name} = {value} in {})",
                    self.with(&name, &kind, body)
                )
            }
            13 => {
                // A variable that a loop replaces, so that what was known of it holds no longer.
                let (kind, read) = (self.any_kind(), format!("(!{name})"));
                let first = self.value(&kind, 1);
                let turn =
                    |this: &mut Self| format!("{}; {name} := {}", body(this), this.value(&kind, 1));
                let turns = self.with(&read, &kind, |this| this.looping(turn));
                format!("(let {name} = ref {first} in {turns})")
            }
            _ => self.looping(body),
        }
    }

    fn looping(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        let counter = self.fresh();
        let (near_start, near_end) = (
            self.pick(&["0", "0", "1", "(-1)"]),
            self.pick(&[0, 1, 1, 2]),
        );
        let mut ends = match self.rng.u8(..4) {
            0 => [self.int(0), self.int(0)],
            1 => [near_start.into(), self.int(1)],
            _ => [
                near_start.into(),
                format!("({} - {near_end})", self.length()),
            ],
        };
        let (direction, tests, sign) = match self.rng.bool() {
            true => ("to", ["<", "<=", "<>"], "+"),
            false => {
                ends.reverse();
                ("downto", [">", ">=", "<>"], "-")
            }
        };
        let ([first, last], test) = (ends, self.pick(&tests));
        let step = self.pick(&["1", "1", "1", "2", "max_int", "y"]);
        let body = self.with(&counter, &Kind::Int, body);
        // A look at a value from outside the loop, which every turn repeats.
        let outer = self
            .scope
            .iter()
            .filter(|(_, kind)| matches!(kind, Kind::Variant(..)));
        let look = match self.rng.choice(outer.cloned().collect::<Vec<_>>()) {
            Some((name, kind)) if self.rng.bool() => self.digest(&name, &kind, 0),
            _ => "1".into(),
        };
        let body =
            format!("{body}; acc := !acc + {look}; decr fuel; if !fuel < 0 then raise Spent");
        match self.rng.u8(..4) {
            0 => format!(
                "(let i = ref {first} in while !i {test} {last} do let {counter} = !i in {body}; i := {counter} {sign} {step} done)"
            ),
            1 => format!(
                "(let rec go {counter} = if {counter} {test} {last} then ({body}; go ({counter} {sign} {step})) in go {first})"
            ),
            _ => format!("(for {counter} = {first} {direction} {last} do {body} done)"),
        }
    }
}
