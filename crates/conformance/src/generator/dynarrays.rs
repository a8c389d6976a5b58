//! `Dynarray`, which hides its elements from the type system and never stores floats flat.
//!
//! No generated one is empty, and none grows without bound.

use std::slice;

use super::{Generator, Type};

impl Generator {
    /// Adds one or two types to the pool. With only one, the analysis knows most about `Dynarray`.
    pub(super) fn new_dynarray_types(&mut self) {
        for _ in 0..if self.chance(70) { 1 } else { 2 } {
            let item = if self.chance(60) {
                Type::Float
            } else {
                self.any_type()
            };
            self.pool.push(Type::Dynarray(Box::new(item)));
        }
    }

    /// The types of which this program has a `Dynarray`.
    pub(super) fn dynarray_items(&self) -> Vec<Type> {
        let item = |ty: &Type| match ty {
            Type::Dynarray(item) => Some((**item).clone()),
            _ => None,
        };
        self.pool.iter().filter_map(item).collect()
    }

    pub(super) fn dynarray(&mut self, item: &Type, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let of = |this: &mut Self, container: fn(Box<Type>) -> Type, item: &Type| {
            this.expression(&container(Box::new(item.clone())), inner)
        };
        let name = self.fresh("a");
        match self.rng.u8(..if depth == 0 { 2 } else { 10 }) {
            0 => format!("(Dynarray.of_list [{}])", self.items(item, 1, inner)),
            1 => format!(
                "(Dynarray.make {} {})",
                self.rng.u8(1..6),
                self.expression(item, inner)
            ),
            2 => format!(
                "(Dynarray.init {} {})",
                self.rng.u8(1..6),
                self.callback(&[Type::Int], item, inner)
            ),
            3 => format!("(Dynarray.of_array {})", of(self, Type::Array, item)),
            4 => format!(
                "(Dynarray.of_seq (Dynarray.to_seq {}))",
                of(self, Type::Dynarray, item)
            ),
            5 => {
                let source = self.pick(&self.dynarray_items());
                let function = self.callback(slice::from_ref(&source), item, inner);
                format!(
                    "(Dynarray.map {function} {})",
                    of(self, Type::Dynarray, &source)
                )
            }
            6 => format!(
                "(let {name} = Dynarray.filter {} {} in Dynarray.add_last {name} {}; Dynarray.truncate {name} 8; {name})",
                self.callback(slice::from_ref(item), &Type::Bool, inner),
                of(self, Type::Dynarray, item),
                self.expression(item, inner)
            ),
            _ => format!("(Dynarray.copy {})", of(self, Type::Dynarray, item)),
        }
    }

    /// The elements of a `Dynarray` of `item`, as an array or a list, which `conversion` makes.
    pub(super) fn dynarray_to(&mut self, conversion: &str, item: &Type, depth: u32) -> String {
        let source = self.expression(&Type::Dynarray(Box::new(item.clone())), depth);
        format!("(Dynarray.{conversion} {source})")
    }

    /// A statement that changes the `Dynarray` called `name`.
    pub(super) fn dynarray_update(&mut self, name: &str, item: &Type, depth: u32) -> String {
        let stored = |this: &mut Self, container: fn(Box<Type>) -> Type| {
            this.stored(&container(Box::new(item.clone())), depth)
        };
        let update = match self.rng.u8(..9) {
            0 => format!("append {name} {}", stored(self, Type::Dynarray)),
            1 => format!("append_array {name} {}", stored(self, Type::Array)),
            2 => format!("append_list {name} {}", stored(self, Type::List)),
            3 => format!("truncate {name} {}", self.rng.u8(1..4)),
            4 => format!("fit_capacity {name}"),
            5 => format!("ensure_extra_capacity {name} {}", self.rng.u8(..20)),
            6 => format!(
                "set {name} (Dynarray.length {name} / 2) {}",
                self.stored(item, depth)
            ),
            _ => format!("add_last {name} {}", self.stored(item, depth)),
        };
        format!("Dynarray.{update}; Dynarray.truncate {name} 8")
    }
}
