//! Values of each kind, and the ints and tests that are made from them.

use super::{Kernels, Kind, numbered};
use crate::generator::joined;
use crate::generator::reduce::replaceable;

impl Kernels<'_> {
    pub(super) fn value(&mut self, kind: &Kind, depth: u32) -> String {
        let choice = self.rng.u8(..10);
        if let Some(name) = self
            .variable(kind)
            .filter(|_| choice < 3 || depth == 0 && choice < 8)
        {
            return name;
        }
        let inner = depth.saturating_sub(1);
        if depth > 0 && choice == 3 {
            let [yes, no] = [(); 2].map(|()| self.value(kind, inner));
            return format!("(if {} then {yes} else {no})", self.condition(inner));
        }
        let mut fitting = self.recursions.iter().filter(|(.., result)| result == kind);
        if let Some((name, argument, _)) =
            fitting.next().filter(|_| depth > 0 && choice < 7).cloned()
        {
            return format!(
                "({name} ({} land 3) {})",
                self.int(0),
                self.value(&argument, inner)
            );
        }
        let int = self.int(inner);
        match kind {
            Kind::Int => self.int(depth),
            Kind::Float => format!("(float ({int} land 1023) *. 0.25)"),
            Kind::Single if depth > 0 => {
                format!("(F.sub (F.of_int {int}) {})", self.value(kind, inner))
            }
            Kind::Single => format!("(F.of_int {int})"),
            Kind::Int64 => format!("(Int64.mul (Int64.of_int {int}) 0x100000003L)"),
            Kind::Ints => format!("(Array.make ({int} land 7) {})", self.int(0)),
            Kind::Floats => format!("(Array.make ({int} land 7) 1.5)"),
            Kind::Bytes => format!(
                "(let b = Bytes.create ({int} land 7) in Bytes.fill b 0 (Bytes.length b) '\\003'; b)"
            ),
            Kind::Closure => format!("(let c = {int} in fun z -> z - c)"),
            Kind::Tuple(parts) => {
                format!("({})", joined(parts, ", ", |part| self.value(part, inner)))
            }
            Kind::Record(number, fields) => match self.variable(kind).filter(|_| choice > 7) {
                Some(old) => format!(
                    "{{ {old} with r{number}_1 = {} }}",
                    self.value(&fields[1], inner)
                ),
                None => {
                    let field = |index, kind: &Kind| {
                        format!("r{number}_{index} = {}", self.value(kind, inner))
                    };
                    format!("{{ {} }}", numbered(fields, "; ", field))
                }
            },
            Kind::Variant(number, cases) => {
                let case = |index, kind: &Kind| {
                    format!("{index} -> V{number}_{index} {}", self.value(kind, inner))
                };
                let cases = numbered(cases, " | ", case);
                format!("(match {int} land 3 with {cases} | _ -> raise Not_found)")
            }
        }
    }

    /// An int from some of the parts of the variable `name`.
    pub(super) fn digest(&mut self, name: &str, kind: &Kind, depth: u32) -> String {
        match kind {
            Kind::Int => name.into(),
            Kind::Float => format!("(of_float {name})"),
            Kind::Single => format!("(F.to_int {name})"),
            Kind::Int64 => format!("(of_int64 {name})"),
            Kind::Ints => format!("{name}.({})", self.index(name, "Array", depth)),
            Kind::Floats => format!("(cut {name}.({}))", self.index(name, "Array", depth)),
            Kind::Bytes => {
                let get = self.pick(&["get_uint8", "get_uint8", "get_uint16_le"]);
                format!("(Bytes.{get} {name} {})", self.index(name, "Bytes", depth))
            }
            Kind::Closure => format!("({name} {})", self.int(0)),
            Kind::Tuple(parts) => {
                let base = self.fresh();
                let pattern = numbered(parts, ", ", |index, _| format!("{base}_{index}"));
                let sum = self.digest_some(&format!("{base}_"), parts, depth);
                format!("(let {pattern} = {name} in {sum})")
            }
            Kind::Record(number, fields) => {
                self.digest_some(&format!("{name}.r{number}_"), fields, depth)
            }
            Kind::Variant(number, cases) => {
                let (bound, kept) = (self.fresh(), self.rng.usize(..=cases.len()));
                // The cases that raise leave any loop around them.
                let case = |index, kind: &Kind| {
                    let int = self.digest(&bound, kind, depth);
                    match kept == index || kept == cases.len() {
                        true => format!("V{number}_{index} {bound} -> {int}"),
                        false => format!("V{number}_{index} {bound} -> raise (Found {int})"),
                    }
                };
                format!("(match {name} with {})", numbered(cases, " | ", case))
            }
        }
    }

    /// The same for parts whose names are `prefix` and an index.
    fn digest_some(&mut self, prefix: &str, parts: &[Kind], depth: u32) -> String {
        let skipped = self.rng.usize(..2 * parts.len());
        let part = |index, kind: &Kind| match index == skipped {
            true => "1".into(),
            false => self.digest(&format!("{prefix}{index}"), kind, depth),
        };
        format!("({})", numbered(parts, " - 3 * ", part))
    }

    pub(super) fn index(&mut self, block: &str, module: &str, depth: u32) -> String {
        let int = self.int(depth);
        match self.rng.u8(..6) {
            0 => format!("({int} mod {module}.length {block})"),
            1 => format!("({module}.length {block} - {int})"),
            _ => int,
        }
    }

    pub(super) fn length(&mut self) -> String {
        let (kind, module) = self.pick(&[(Kind::Ints, "Array"), (Kind::Bytes, "Bytes")]);
        let block = self.variable(&kind);
        block.map_or("4".into(), |block| format!("({module}.length {block})"))
    }

    pub(super) fn int(&mut self, depth: u32) -> String {
        let small = self.pick(&["0", "1", "1", "2", "3", "7", "(-1)"]);
        let variable = self.variable(&Kind::Int).unwrap_or("1".into());
        let choice = self.rng.u8(..if depth == 0 { 12 } else { 28 });
        let inner = |this: &mut Self| this.int(depth - 1);
        let text = match choice {
            0..=5 => return variable,
            6 => return small.into(),
            7 | 8 => format!("({variable} {} {small})", self.pick(&["+", "-"])),
            9 => self.length(),
            10 => format!("({} - {small})", self.length()),
            11 => format!(
                "({variable} + {})",
                self.pick(&["max_int", "min_int", "0x3ffffffd"])
            ),
            12..=15 => {
                let operator = self.pick(&["+", "-", "-", "*", "land", "mod", "/"]);
                format!("({} {operator} {})", inner(self), inner(self))
            }
            16..=19 => {
                let operator = self.pick(&["land", "lsr", "asr", "mod", "/", "+", "-"]);
                format!(
                    "({} {operator} {})",
                    inner(self),
                    self.pick(&[1, 2, 3, 4, 7, 29])
                )
            }
            20 => format!(
                "(if {} then {} else {})",
                self.condition(depth - 1),
                inner(self),
                inner(self)
            ),
            21 => format!(
                "(try {} with {})",
                inner(self),
                self.handlers(|this| this.int(0))
            ),
            22 => {
                let (kind, name) = (self.any_kind(), self.fresh());
                let value = self.value(&kind, depth - 1);
                format!("(let {name} = {value} in {})", self.digest(&name, &kind, 0))
            }
            _ => {
                let (name, kind) = self.pick(&self.scope.clone());
                self.digest(&name, &kind, depth - 1)
            }
        };
        replaceable(&text, "0")
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let (a, b) = (self.int(depth), self.int(0));
        let (less, any) = (
            self.pick(&["<", "<="]),
            self.pick(&["<", "<=", ">", ">=", "=", "<>"]),
        );
        match self.rng.u8(..4) {
            0 => format!(
                "({} {less} {b} && {b} {any} {})",
                self.pick(&["0", "-1"]),
                self.length()
            ),
            _ => format!("({a} {any} {b})"),
        }
    }

    pub(super) fn handlers(&mut self, mut body: impl FnMut(&mut Self) -> String) -> String {
        let patterns = [
            "Exit",
            "Not_found",
            "Found 1",
            "Invalid_argument _",
            "Division_by_zero",
        ];
        let first = format!("{} -> {}", self.pick(&patterns), body(self));
        let name = self.fresh();
        match self.rng.u8(..5) {
            0 => first,
            1 => format!("{first} | e when is_ordinary e -> {}", body(self)),
            2 => format!("{first} | e -> note 5; raise e"),
            _ => format!(
                "{first} | Found {name} -> {}",
                self.with(&name, &Kind::Int, body)
            ),
        }
    }
}
