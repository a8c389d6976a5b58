//! Expressions that build values, and those that take them apart.
//!
//! Every expression is an atom or in parentheses, so it can stand anywhere.

use super::reduce::{optional, replaceable};
use super::{Generator, STEP_BUDGET, Type, Variable, joined};

/// One way to get a smaller value out of a larger one.
enum Step {
    /// Text for before and after the larger value.
    Around(String, String),
    Apply(Type),
    Index,
}

impl Generator {
    pub(super) fn expression(&mut self, ty: &Type, depth: u32) -> String {
        self.steps += self.repeats;
        let inner = depth.saturating_sub(1);
        let reuse = self.chance(if depth == 0 { 85 } else { 30 });
        let text = if let Some(text) = reuse.then(|| self.reuse(ty, inner, depth > 0)).flatten() {
            text
        } else if depth > 0 && self.chance(50) {
            self.control(ty, inner)
        } else {
            self.construct(ty, depth)
        };
        let text = match ty {
            _ if !self.is_reading || self.chance(80) => text,
            Type::Int => format!("(read_int () + {text})"),
            _ => format!("(note (read_int ()); {text})"),
        };
        replaceable(&text, &self.simplest(ty))
    }

    /// A variable that is cheap enough to use here, more likely a recent one.
    pub(super) fn variable(&mut self, wanted: impl Fn(&Self, &Type) -> bool) -> Option<Variable> {
        let affordable = |variable: &&Variable| {
            variable.steps * self.repeats <= STEP_BUDGET || self.is_data(&variable.ty)
        };
        let candidates: Vec<&Variable> = self
            .scope
            .iter()
            .filter(|variable| wanted(self, &variable.ty))
            .filter(affordable)
            .collect();
        let last = candidates.len().checked_sub(1)?;
        let variable = candidates[self.rng.usize(..=last).max(self.rng.usize(..=last))].clone();
        if !self.is_data(&variable.ty) {
            self.steps += variable.steps * self.repeats;
        }
        Some(variable)
    }

    fn steps_from(&self, ty: &Type, calls: bool) -> Vec<(Step, Type)> {
        let around = |before: &str, after: &str, ty: &Type| {
            (Step::Around(before.into(), after.into()), ty.clone())
        };
        match ty {
            Type::Tuple(parts) => (0..parts.len())
                .map(|wanted| {
                    let pattern: Vec<_> = (0..parts.len())
                        .map(|part| if part == wanted { "p" } else { "_" })
                        .collect();
                    around(
                        &format!("let ({}) = ", pattern.join(", ")),
                        " in p",
                        &parts[wanted],
                    )
                })
                .collect(),
            Type::Record(index) => self.records[*index]
                .iter()
                .map(|field| around("", &format!(".{}", field.name), &field.ty))
                .collect(),
            Type::Ref(item) => vec![around("! ", "", item)],
            Type::Box(item) => vec![around("Box.get ", "", item)],
            Type::Dynarray(item) => vec![
                around("Dynarray.get ", " 0", item),
                around("Dynarray.get_last ", "", item),
            ],
            Type::Bytes => vec![around("byte ", " 1", &Type::Int)],
            Type::Lazy(item) => vec![around("Lazy.force ", "", item)],
            Type::Object(item) => vec![around("", "#get", item), around("", "#step 2", &Type::Int)],
            Type::Array(item) if calls => vec![(Step::Index, (**item).clone())],
            Type::Function(parameter, result) if calls => {
                vec![(Step::Apply((**parameter).clone()), (**result).clone())]
            }
            _ => Vec::new(),
        }
    }

    fn reaches(&self, from: &Type, to: &Type, calls: bool) -> bool {
        from == to
            || self
                .steps_from(from, calls)
                .iter()
                .any(|(_, next)| self.reaches(next, to, calls))
    }

    /// Whether some variable in scope leads to a value of `ty`.
    pub(super) fn is_reachable(&self, ty: &Type) -> bool {
        self.scope
            .iter()
            .any(|variable| self.reaches(&variable.ty, ty, true))
    }

    /// A value of `ty` out of a variable: by projections and, if `calls` allows, applications.
    pub(super) fn reuse(&mut self, ty: &Type, depth: u32, calls: bool) -> Option<String> {
        let indirect = calls && self.chance(60);
        let wanted =
            |this: &Self, from: &Type| this.reaches(from, ty, calls) && !(indirect && from == ty);
        let Variable {
            name: mut text,
            ty: mut current,
            ..
        } = self.variable(wanted)?;
        while current != *ty {
            self.risky |= !self.is_data(&current);
            let mut steps = self.steps_from(&current, calls);
            steps.retain(|(_, next)| self.reaches(next, ty, calls));
            let (step, next) = steps.swap_remove(self.rng.usize(..steps.len()));
            text = match step {
                Step::Around(before, after) => format!("({before}{text}{after})"),
                // A binding keeps ocamlc from merging this application with the one before.
                Step::Apply(parameter) if self.chance(15) => {
                    format!(
                        "(let f = {text} and a = {} in f a)",
                        self.expression(&parameter, depth)
                    )
                }
                Step::Apply(parameter) => {
                    format!("({text} {})", self.expression(&parameter, depth))
                }
                Step::Index => {
                    let (array, index) = (self.fresh("a"), self.expression(&Type::Int, depth));
                    format!(
                        "(let {array} = {text} in get {array} {})",
                        self.index(&array, &index)
                    )
                }
            };
            current = next;
        }
        Some(text)
    }

    /// An index into `array`, which is never empty. Under a handler it may be out of bounds.
    pub(super) fn index(&mut self, array: &str, seed: &str) -> String {
        if self.handlers > 0 && self.chance(40) {
            format!("({seed} mod 4)")
        } else {
            format!("(slot {array} {seed})")
        }
    }

    fn construct(&mut self, ty: &Type, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match ty {
            Type::Unit if depth > 0 => self.statement(inner),
            Type::Tuple(parts) => format!(
                "({})",
                joined(parts, ", ", |part| self.expression(part, inner))
            ),
            Type::List(item) => self.list(ty, item, depth),
            Type::Option(_) if self.chance(25) => "None".into(),
            Type::Option(item) => format!("(Some {})", self.expression(item, inner)),
            Type::Array(item) => self.array(ty, item, depth),
            Type::Dynarray(item) => self.dynarray(item, depth),
            Type::Exception => self.exception(inner),
            Type::Ref(item) => format!("(ref {})", self.expression(item, inner)),
            Type::Box(item) => format!("(Box.make {})", self.expression(item, inner)),
            Type::Bytes => format!("(bytes {})", self.expression(&Type::String, inner)),
            Type::Lazy(item) => format!(
                "(lazy {})",
                self.deferred(|this| this.expression(item, depth))
            ),
            Type::Object(item) => self.object(ty, item, depth),
            Type::Function(..) => self.lambda(ty, depth),
            Type::Record(index) => {
                let fields = self.records[*index].clone();
                if depth > 0 && fields.len() > 1 && self.chance(25) {
                    let field = self.pick(&fields);
                    let base = self.expression(ty, inner);
                    let value = self.expression(&field.ty, inner);
                    return format!("{{ ({base}) with {} = {value} }}", field.name);
                }
                let body = joined(&fields, "; ", |field| {
                    format!("{} = {}", field.name, self.expression(&field.ty, inner))
                });
                format!("{{ {body} }}")
            }
            Type::Variant(index) => {
                let mut constructors = self.variants[*index].clone();
                constructors.retain(|constructor| depth > 0 || !constructor.arguments.contains(ty));
                if depth == 0 && self.cyclic.contains(index) {
                    constructors.truncate(1);
                }
                format!(
                    "({} : v{index})",
                    self.pick(&constructors)
                        .apply(|argument| self.expression(argument, inner))
                )
            }
            _ if depth == 0 || self.chance(10) => self.literal(ty),
            _ => self.operation(ty, inner),
        }
    }

    /// Code that runs later, when the handlers around it may be gone.
    pub(super) fn deferred(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (handlers, risky) = (std::mem::take(&mut self.handlers), self.risky);
        let text = self.scoped(write);
        (self.handlers, self.risky) = (handlers, risky);
        text
    }

    /// A function that takes some of its arguments at once, and returns a function of the rest.
    pub(super) fn lambda(&mut self, ty: &Type, depth: u32) -> String {
        self.deferred(|this| {
            let (mut parameters, mut rest) = (String::new(), ty);
            while let Type::Function(parameter, result) = rest {
                parameters += &this.parameter(parameter);
                rest = result;
                if this.chance(20) {
                    break;
                }
            }
            format!("(fun {parameters} -> {})", this.expression(rest, depth))
        })
    }

    /// A function to pass to a traversal of a short list or array.
    pub(super) fn callback(&mut self, parameters: &[Type], result: &Type, depth: u32) -> String {
        self.risky = true;
        let ty = Type::function(parameters, result);
        self.repeated(4, |this| {
            if this.chance(70) {
                this.lambda(&ty, depth)
            } else {
                this.expression(&ty, depth)
            }
        })
    }

    pub(super) fn items(&mut self, item: &Type, least: usize, depth: u32) -> String {
        let types = vec![item.clone(); self.rng.usize(least..=3)];
        joined(&types, "; ", |item| self.expression(item, depth))
    }

    fn list(&mut self, ty: &Type, item: &Type, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            return format!("[{}]", self.items(item, 0, 0));
        };
        let library = self.features.library;
        match self.rng.u8(..8) {
            0 | 1 => format!(
                "({} :: {})",
                self.expression(item, inner),
                self.expression(ty, inner)
            ),
            2 => format!(
                "(take 5 ({} @ {}))",
                self.expression(ty, inner),
                self.expression(ty, inner)
            ),
            3 | 4 => {
                let map = if library {
                    self.pick(&["List.map", "List.rev_map"])
                } else {
                    "map"
                };
                let source = self.any_type();
                let function = self.callback(std::slice::from_ref(&source), item, inner);
                format!(
                    "({map} {function} {})",
                    self.expression(&Type::List(Box::new(source)), inner)
                )
            }
            7 if self.dynarray_items().contains(item) => self.dynarray_to("to_list", item, inner),
            5 if library => {
                let keep = self.callback(std::slice::from_ref(item), &Type::Bool, inner);
                format!("(List.filter {keep} {})", self.expression(ty, inner))
            }
            6 if library => {
                let key = self.callback(std::slice::from_ref(item), &Type::Int, inner);
                let list = self.expression(ty, inner);
                format!(
                    "(map snd (Keys.bindings (fold (fun m e -> Keys.add ({key} e) e m) Keys.empty {list})))"
                )
            }
            _ => format!("[{}]", self.items(item, 0, inner)),
        }
    }

    fn array(&mut self, ty: &Type, item: &Type, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..7) {
            4 | 5 if depth > 0 && self.dynarray_items().contains(item) => {
                self.dynarray_to("to_array", item, inner)
            }
            6 if depth > 0 => format!(
                "(sub (append {} {}) 0 2)",
                self.expression(ty, inner),
                self.expression(ty, inner)
            ),
            choice if !self.features.library || depth == 0 || choice > 3 => {
                format!("[| {} |]", self.items(item, 1, inner))
            }
            0 => format!(
                "(Array.make {} {})",
                self.rng.u8(1..6),
                self.expression(item, inner)
            ),
            1 => format!(
                "(Array.init {} {})",
                self.rng.u8(1..6),
                self.callback(&[Type::Int], item, inner)
            ),
            2 => format!("(Array.copy {})", self.expression(ty, inner)),
            _ => {
                let source = self.any_type();
                let function = self.callback(std::slice::from_ref(&source), item, inner);
                format!(
                    "(Array.map {function} {})",
                    self.expression(&Type::Array(Box::new(source)), inner)
                )
            }
        }
    }

    fn object(&mut self, ty: &Type, item: &Type, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..4) {
            0 if depth > 0 => format!("(Oo.copy {})", self.expression(ty, inner)),
            1 | 2 if depth > 0 => {
                let (value, initial) = (self.fresh("o"), self.expression(item, inner));
                format!(
                    "(let {value} = {initial} in {})",
                    self.subclass(&value, item, inner)
                )
            }
            _ => format!("(new cell {})", self.expression(item, inner)),
        }
    }

    /// An `object ... end` that inherits from a cell around `initial`.
    pub(super) fn subclass(&mut self, initial: &str, item: &Type, depth: u32) -> String {
        let parent = self.fresh("super");
        let step = self.deferred(|this| {
            let parameter = this.parameter(&Type::Int);
            this.offer(format!("({parent}#get)"), item.clone(), 20);
            format!(
                "{parameter} = {parent}#step {}",
                this.expression(&Type::Int, depth)
            )
        });
        let initialiser = self.protected(&Type::Unit, |this| this.statement(depth.min(1)));
        format!(
            "object inherit [{}] cell {initial} as {parent} method! step {step}{} end",
            item.name(),
            optional(&format!(" initializer {initialiser}"))
        )
    }
}
