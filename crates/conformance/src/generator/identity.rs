//! Physical equality, and the routes on which a value has to stay the same block.
//!
//! The language leaves the identity of immutable values open, but a bytecode executable fixes it.

use std::slice;

use super::reduce::replaceable;
use super::{Generator, Type};

/// Expressions that put `@` into a block and take it out again.
const DETOURS: [&str; 9] = [
    "id @",
    "fst (id (@, 0))",
    "!(id (ref @))",
    "get [| @ |] 0",
    "(id (fun () -> @)) ()",
    "(let first a () = a in id (first @)) ()",
    "match id (Some @) with Some v -> v | None -> raise Exit",
    "fold (fun _ v -> v) @ [@]",
    "twice (fun v -> v) @",
];

impl Generator {
    /// A type whose values are blocks. The stock collector skips forced lazy values when it meets
    /// them, so theirs is the one identity that bytecode does not fix.
    fn block_type(&mut self) -> Type {
        match self.any_type() {
            Type::Unit | Type::Int | Type::Bool | Type::Lazy(_) => match self.rng.u8(..4) {
                0 => Type::function(&self.some_types(1..=2), &Type::Int),
                1 => Type::Tuple(self.some_types(2..=2)),
                _ => self.pick(&Type::BOXED_NUMBERS),
            },
            ty => ty,
        }
    }

    /// What a route may yield instead. Numbers are often computed, which invites unboxing.
    fn rival(&mut self, ty: &Type) -> String {
        if Type::BOXED_NUMBERS.contains(ty) && self.chance(70) {
            replaceable(&self.operation(ty, 0), &self.simplest(ty))
        } else {
            self.expression(ty, 0)
        }
    }

    /// A condition that no compiler can decide, and that mostly holds.
    fn likely(&mut self) -> String {
        if self.chance(25) {
            return self.expression(&Type::Bool, 1);
        }
        format!(
            "((!sum + {}) land 7 <> {})",
            self.expression(&Type::Int, 0),
            self.rng.u8(..8)
        )
    }

    /// A choice between `value` and a rival.
    fn join(&mut self, value: &str, ty: &Type) -> String {
        format!(
            "(if {} then {value} else {})",
            self.likely(),
            self.rival(ty)
        )
    }

    /// The variable `value`, after it has passed through up to `routes` joins, loops or blocks.
    pub(super) fn carried(&mut self, value: &str, ty: &Type, routes: u32) -> String {
        if routes == 0 {
            return value.into();
        }
        let route = self.route(value, ty);
        self.scoped(|this| {
            let next = this.bind(ty);
            let rest = this.carried(&next, ty, routes - 1);
            replaceable(&format!("(let {next} = ({route}) in {rest})"), value)
        })
    }

    fn route(&mut self, value: &str, ty: &Type) -> String {
        let name = self.fresh("w");
        match self.rng.u8(..14) {
            0..=2 => self.join(value, ty),
            3 | 4 => format!("let {name} () = {} in {name} ()", self.join(value, ty)),
            5 => {
                let update = self.looping(|this| {
                    format!("{name} := {}", this.join(&format!("!{name}"), ty))
                });
                format!("let {name} = ref {value} in {update}; !{name}")
            }
            6 | 7 => self.repeated(3, |this| {
                let (count, current) = (this.fresh("n"), this.bind(ty));
                let step = this.join(&current, ty);
                let at_rest = match ty {
                    Type::Lazy(_) => "false".into(),
                    _ => format!("next == {current}"),
                };
                format!(
                    "let rec {name} {count} ({current} : {}) = let next = {step} in \
                     if {at_rest} || {count} = 0 then (note {count}; next) else {name} ({count} - 1) next in \
                     {name} 3 {value}",
                    ty.name()
                )
            }),
            8 if self.features.exceptions => format!(
                "let exception Found of {} in try if {} then raise (Found {value}) else {} with Found v -> v",
                ty.name(),
                self.likely(),
                self.rival(ty)
            ),
            9 if self.features.boxes => format!("Box.get (Box.make {value})"),
            10 if self.features.lazies => format!("Lazy.force (lazy (id {value}))"),
            _ => self.pick(&DETOURS).replace('@', value),
        }
    }

    /// A `bool` that tells whether two values are one block. They are the same value, or equal
    /// ones that one function made, or unrelated.
    pub(super) fn identity_test(&mut self, depth: u32) -> String {
        let ty = self.block_type();
        self.scoped(|this| {
            let (mut text, first, second) = this.candidates(&ty, depth);
            let [a, b] = [first, second].map(|value| {
                let routes = this.rng.u32(..=2);
                let carried = this.carried(&value, &ty, routes);
                let name = this.bind(&ty);
                text += &format!("let {name} = {carried} in ");
                name
            });
            let other = this.rival(&ty);
            let test = match this.rng.u8(..10) {
                0 => format!("List.memq {a} [{other}; {b}]"),
                1 => format!("List.assq_opt {a} [({other}, 1); ({b}, 2)] = Some 2"),
                2 | 3 => format!("Atomic.compare_and_set (Atomic.make {b}) {a} {other}"),
                4 | 5 => format!("{a} != {b}"),
                _ => format!("{a} == {b}"),
            };
            let usage = this.exercise(&[a, b].map(|name| (name, ty.clone())));
            format!("({text}let same = {test} in {usage}same)")
        })
    }

    /// Bindings, and the names of two values that they bind.
    fn candidates(&mut self, ty: &Type, depth: u32) -> (String, String, String) {
        let kind = self.rng.u8(..8);
        if kind < 3 {
            let maker = self.callback(slice::from_ref(&Type::Int), ty, depth.min(1));
            let argument = self.literal(&Type::Int);
            let (first, second) = (self.bind(ty), self.bind(ty));
            let text = format!(
                "let make = {maker} in let {first} = make {argument} in let {second} = make {argument} in "
            );
            return (text, first, second);
        }
        let (text, first) = self.binding(ty, depth.min(1));
        if kind < 7 {
            return (text, first.clone(), first);
        }
        let (more, second) = self.binding(ty, 0);
        (text + &more, first, second)
    }

    /// Stores a number and goes on computing with it, so that it is wanted both with and without
    /// its box. Literals need no write barrier for as long as they stay the same block.
    pub(super) fn shared_number(&mut self) -> Option<String> {
        let ty = Type::BOXED_NUMBERS
            .iter()
            .filter(|ty| self.has_place_for(ty));
        let ty = self.rng.choice(ty.collect::<Vec<_>>())?;
        let (condition, one, other) = (self.likely(), self.literal(ty), self.literal(ty));
        let name = self.fresh("x");
        let store = self.store(&name, ty)?;
        let joined = self.join(&name, ty);
        Some(self.scoped(|this| {
            let used = this.bind(ty);
            format!(
                "(let {name} = if {condition} then {one} else {other} in {store}; \
                 let {used} = {joined} in note {})",
                this.digest(&used, ty, 1)
            )
        }))
    }

    /// The types of mutable places that hold a `ty`, each with the text that assigns to one.
    fn places_for(&self, ty: &Type) -> Vec<(Type, String)> {
        let mut places = vec![(Type::Ref(Box::new(ty.clone())), " :=".into())];
        for (index, fields) in self.records.iter().enumerate() {
            let fields = fields
                .iter()
                .filter(|field| field.mutable && field.ty == *ty);
            places.extend(fields.map(|field| (Type::Record(index), format!(".{} <-", field.name))));
        }
        places.retain(|(place, _)| self.is_reachable(place));
        places
    }

    fn has_place_for(&self, ty: &Type) -> bool {
        !self.places_for(ty).is_empty()
    }

    fn store(&mut self, value: &str, ty: &Type) -> Option<String> {
        let places = self.places_for(ty);
        let (place, assignment) = self.rng.choice(places)?;
        Some(format!(
            "{}{assignment} {value}",
            self.reuse(&place, 0, true)?
        ))
    }
}
