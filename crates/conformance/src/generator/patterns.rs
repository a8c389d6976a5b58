//! Patterns, and the `match` that tries them.

use super::reduce::optional;
use super::{Constructor, Generator, Type, joined};

impl Generator {
    pub(super) fn pattern(&mut self, ty: &Type, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            return self.bind(ty);
        };
        match ty {
            Type::Int if self.chance(30) => {
                format!("({} | {})", self.rng.u8(..4), self.rng.u8(4..9))
            }
            Type::Int => self.rng.u8(..6).to_string(),
            Type::Bool | Type::String | Type::Int32 | Type::Int64 => self.literal(ty),
            Type::Tuple(parts) => format!(
                "({})",
                joined(parts, ", ", |part| self.subpattern(part, inner))
            ),
            Type::List(_) if self.chance(25) => "[]".into(),
            Type::List(item) => format!(
                "({} :: {})",
                self.subpattern(item, inner),
                self.subpattern(ty, inner)
            ),
            Type::Option(item) => format!("(Some {})", self.subpattern(item, inner)),
            Type::Array(item) => format!("[| {}; _ |]", self.subpattern(item, inner)),
            Type::Lazy(item) => {
                self.risky = true;
                format!("(lazy {})", self.bind(item))
            }
            Type::Record(index) => {
                let field = self.pick(&self.records[*index].clone());
                format!(
                    "{{ {} = {}; _ }}",
                    field.name,
                    self.subpattern(&field.ty, inner)
                )
            }
            Type::Variant(index) => self.constructor_pattern(&self.variants[*index].clone(), inner),
            Type::Exception => self.constructor_pattern(&self.exceptions.clone(), inner),
            _ => self.bind(ty),
        }
    }

    pub(super) fn constructor_pattern(
        &mut self,
        constructors: &[Constructor],
        depth: u32,
    ) -> String {
        let constructor = self.pick(constructors);
        format!(
            "({})",
            constructor.apply(|argument| self.subpattern(argument, depth))
        )
    }

    pub(super) fn subpattern(&mut self, ty: &Type, depth: u32) -> String {
        let depth = if self.chance(25) { depth } else { 0 };
        self.pattern(ty, depth)
    }

    pub(super) fn matching(&mut self, ty: &Type, depth: u32) -> String {
        let structured = |_: &Self, ty: &Type| {
            matches!(
                ty,
                Type::Variant(_) | Type::List(_) | Type::Option(_) | Type::Tuple(_)
            )
        };
        let (subject, subject_type) = match self.variable(structured) {
            Some(variable) if self.chance(60) => (variable.name, variable.ty),
            _ => match self.any_type() {
                Type::Int => (
                    format!("{} land 7", self.expression(&Type::Int, depth)),
                    Type::Int,
                ),
                other => (self.expression(&other, depth), other),
            },
        };
        let mut arms = String::new();
        for _ in 0..self.rng.u8(1..=4) {
            arms += &optional(&self.scoped(|this| {
                let pattern = this.pattern(&subject_type, 2);
                let guard = if this.chance(15) {
                    format!(" when {}", this.expression(&Type::Bool, 1))
                } else {
                    String::new()
                };
                format!(
                    " | {pattern}{guard} -> {}",
                    this.expression(ty, depth.min(2))
                )
            }));
        }
        format!(
            "(match ({subject} : {}) with{arms} | _ -> {})",
            subject_type.name(),
            self.expression(ty, depth.min(1))
        )
    }
}
