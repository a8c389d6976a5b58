//! The top level: its items, and the point among them of the first effect.
//!
//! The compiler runs all that comes before that point, and keeps the heap as it is just then.

use super::kernels::kernels;
use super::reduce::optional;
use super::{Arena, Constructor, Generator, Type, Variable, joined};

#[derive(Clone, Copy)]
enum Item {
    Function,
    RecursiveFunctions,
    RecursiveValues,
    Functor,
    Class,
    Lazy,
    Handler,
    Statement,
    Value,
}

/// Lines of a file of definitions, each of which the reducer may drop.
fn definitions(file: &str) -> String {
    file.split_inclusive('\n').map(optional).collect()
}

impl Generator {
    pub(super) fn program(&mut self) -> String {
        let mut text = self.preamble() + &self.declarations();
        let items = self.rng.usize(4..11);
        // A tight arena fills up only if most values are made at run time.
        let is_tight = matches!(self.features.arena, Arena::Tight(_));
        let points = if is_tight { 2 } else { items };
        // One program in twenty reads nothing.
        let first_effect = self.chance(95).then(|| self.rng.usize(..points));
        let is_limited = self.features.arena == Arena::Limited;
        let mut endings = String::new();
        for item in 0..items {
            if is_limited && self.features.drops && (item == 0 || !self.started && self.chance(20))
            {
                let (start, ending) = self.dropped_data();
                text += &optional(&start);
                endings += &optional(&ending);
            }
            if item % 4 == 0 {
                text += &self.dynarrays();
            }
            if Some(item) == first_effect {
                if self.chance(65) {
                    text += &self.first_effect_inside_an_item();
                    text += &self.inputs();
                    continue;
                }
                text += &self.inputs();
            }
            let item = if is_limited && !self.features.drops && self.chance(30) {
                self.recovery()
            } else {
                self.any_item(true)
            };
            text += &optional(&item);
        }
        text += &endings;
        for variable in self.scope.clone() {
            if self.chance(60) {
                text += &optional(&self.report(&variable));
            }
        }
        if self.started && self.features.arena == Arena::Roomy && self.chance(30) {
            text += &optional(&kernels(&mut self.rng));
        }
        text + "let () = say !sum\n"
    }

    fn preamble(&mut self) -> String {
        let mut text = definitions(include_str!("prelude.ml"));
        if self.features.arena == Arena::Limited {
            text += &definitions(include_str!("arena.ml"));
        }
        if self.features.objects {
            text += &optional(
                "class ['a] cell (x : 'a) = object val mutable v = x val mutable n = 0 method get = v \
                 method set y = v <- y method step k = n <- n + k; n end\n",
            );
        }
        if self.features.library {
            text += &optional("module Keys = Map.Make (Int)\n");
        }
        if self.features.boxes {
            let boxes: Vec<&str> = include_str!("boxes.ml").split_inclusive('\n').collect();
            text += &optional(self.pick(&boxes));
        }
        if self.features.effects {
            // Unless `Effect` is linked, the stock runtime ends a program that performs one.
            text += "let _ = Effect.Deep.continue\n";
        }
        text
    }

    fn declarations(&mut self) -> String {
        let mut text: String = (0..self.rng.u8(2..8))
            .map(|_| optional(&self.new_type()))
            .collect();
        if self.features.recursive_values {
            text += &optional(&self.new_cyclic_variant());
        }
        if self.features.objects {
            let item = self.any_type();
            self.pool.push(Type::Object(Box::new(item)));
        }
        if self.features.dynarrays {
            self.new_dynarray_types();
        }
        for number in 0..self.rng.u8(1..4) {
            let mut arguments = self.some_types(0..=2);
            if self.chance(40) {
                let contents = self.any_type();
                arguments.push(self.around(contents));
            }
            let exception = Constructor {
                name: format!("E{number}"),
                arguments,
            };
            text += &optional(&format!("exception {}\n", exception.declaration()));
            self.exceptions.push(exception);
        }
        for number in 0..if self.features.effects { 2 } else { 0 } {
            // An effect that passed code around could build a loop.
            let mut data = || {
                Some(self.any_type())
                    .filter(|ty| self.is_data(ty))
                    .unwrap_or(Type::Int)
            };
            let (argument, result) = (data(), data());
            let signature = format!("{} -> {} Effect.t", argument.name(), result.name());
            text += &optional(&format!("type _ Effect.t += Eff{number} : {signature}\n"));
            self.effects.push((argument, result));
        }
        if self.features.exceptions && self.chance(30) {
            self.pool.push(Type::Exception);
        }
        text
    }

    /// An item that runs some code at once, any part of which may read input.
    fn first_effect_inside_an_item(&mut self) -> String {
        let mut kinds = vec![
            Item::Functor,
            Item::Lazy,
            Item::Handler,
            Item::Statement,
            Item::Value,
        ];
        if self.features.recursive_values {
            kinds.extend([Item::RecursiveValues; 5]);
        }
        if self.features.objects {
            kinds.extend([Item::Class; 5]);
        }
        let kind = self.pick(&kinds);
        self.is_reading = true;
        let text = self.item(kind);
        self.is_reading = false;
        optional(&text)
    }

    /// Values that no compiler can know.
    fn inputs(&mut self) -> String {
        self.started = true;
        let mut text = String::new();
        if self.chance(30) {
            text += "let () = say !sum\n";
        }
        for _ in 0..3 {
            text += &format!("let {} = read_int ()\n", self.bind(&Type::Int));
        }
        if self.features.floats && self.chance(50) {
            text += &optional(&self.number_cells());
        }
        text
    }

    /// References to boxed numbers that are in the heap, where a store may need the write barrier;
    /// and some such stores.
    fn number_cells(&mut self) -> String {
        let cell = Type::Ref(Box::new(self.pick(&Type::BOXED_NUMBERS)));
        let cells = Type::Array(Box::new(cell.clone()));
        let value = format!("[| {0}; {0} |]", self.simplest(&cell));
        let (definition, _) = self.global(&cells, |_| value);
        let store = |this: &mut Self| this.shared_number().unwrap_or("()".into());
        let stores = self.protected(&Type::Unit, |this| this.looping(store));
        format!("{definition}let () = {stores}\n")
    }

    /// A value of each type of `Dynarray`, which later items can change.
    fn dynarrays(&mut self) -> String {
        let mut text = String::new();
        for item in self.dynarray_items() {
            let ty = Type::Dynarray(Box::new(item.clone()));
            let value = |this: &mut Self| this.protected(&ty, |this| this.dynarray(&item, 1));
            text += &optional(&self.global(&ty, value).0);
        }
        text
    }

    /// Until the first effect this prints nothing, so a program without input has only its last.
    fn report(&mut self, variable: &Variable) -> String {
        format!(
            "let () = {} (try {} with {} -> -1)\n",
            if self.started { "say" } else { "note" },
            self.digest(&variable.name, &variable.ty, 3),
            self.any_exception()
        )
    }

    /// An expression for the top level, under a handler if it may raise.
    pub(super) fn guarded(&mut self, ty: &Type) -> String {
        let depth = self.rng.u32(2..=4);
        self.protected(ty, |this| this.expression(ty, depth))
    }

    fn any_item(&mut self, modules: bool) -> String {
        let kind = match self.rng.u8(..24) {
            0..=5 => Item::Function,
            6 | 7 => Item::RecursiveFunctions,
            8 | 9 if modules => Item::Functor,
            10..=13 => Item::Statement,
            14..=16 if self.features.recursive_values => Item::RecursiveValues,
            17 if self.features.objects => Item::Class,
            18..=20 if self.features.effects => Item::Handler,
            _ => Item::Value,
        };
        self.item(kind)
    }

    fn item(&mut self, kind: Item) -> String {
        let ty = self.any_type();
        match kind {
            Item::Function => self.function(4) + "\n",
            Item::RecursiveFunctions => self.recursive_functions(3) + "\n",
            Item::RecursiveValues => self.recursive_values(2) + "\n",
            Item::Functor => self.functor(),
            Item::Class => self.class(&ty),
            Item::Lazy => {
                let lazy = Type::Lazy(Box::new(ty.clone()));
                let (text, name) = self.global(&lazy, |this| format!("lazy {}", this.guarded(&ty)));
                text + &self.global(&ty, |_| format!("Lazy.force {name}")).0
            }
            Item::Handler => {
                let handler = |this: &mut Self| {
                    if this.features.effects {
                        this.effect_handler(&ty, 0)
                    } else {
                        this.exception_handler(&ty, 2)
                    }
                };
                self.global(&ty, |this| this.protected(&ty, handler)).0
            }
            Item::Statement => format!("let () = {}\n", self.guarded(&Type::Unit)),
            Item::Value => self.global(&ty, |this| this.guarded(&ty)).0,
        }
    }

    /// The definition of a variable that stays in scope, and its name.
    fn global(&mut self, ty: &Type, write: impl FnOnce(&mut Self) -> String) -> (String, String) {
        let (value, steps) = self.measured(write);
        let name = self.fresh("g");
        self.offer(name.clone(), ty.clone(), steps);
        (format!("let {name} : {} = {value}\n", ty.name()), name)
    }

    /// A class that runs code when it is defined, and more for each object; and one such object.
    fn class(&mut self, item: &Type) -> String {
        let (class, ty) = (self.fresh("class"), self.any_type());
        let text = self.scoped(|this| {
            let value = this.protected(&ty, |this| this.expression(&ty, 1));
            let shared = this.bind(&ty);
            let contents = this.parameter(item);
            let initial = this.protected(item, |this| this.expression(item, 1));
            let body = this.subclass(&initial, item, 1);
            format!("class {class} = let {shared} = {value} in fun {contents} -> {body}\n")
        });
        let object = |this: &mut Self| format!("new {class} {}", this.guarded(item));
        text + &self.global(&Type::Object(Box::new(item.clone())), object).0
    }

    /// A functor with state and functions of its own, applied once or twice.
    fn functor(&mut self) -> String {
        let functor = self.fresh("F");
        let result = self.any_type();
        let members = [
            ("v", self.any_type()),
            ("f", Type::function(&self.some_types(1..=2), &result)),
        ];
        let signature = joined(&members, " ", |(name, ty)| {
            format!("val {name} : {}", ty.name())
        });
        let (body, exports) = self.scoped(|this| {
            for (name, ty) in &members {
                this.offer(format!("X.{name}"), ty.clone(), 100);
            }
            let outer = this.scope.len();
            let body: String = (0..this.rng.u8(2..5))
                .map(|_| optional(&this.any_item(false)))
                .collect();
            (body, this.scope[outer..].to_vec())
        });
        let mut text = format!("module {functor} (X : sig {signature} end) = struct\n{body}end\n");
        for _ in 0..self.rng.u8(1..=2) {
            let instance = self.fresh("M");
            let argument = joined(&members, " ", |(name, ty)| {
                format!("let {name} : {} = {}", ty.name(), self.guarded(ty))
            });
            text += &optional(&format!(
                "module {instance} = {functor} (struct {argument} end)\n"
            ));
            for export in &exports {
                self.offer(
                    format!("{instance}.{}", export.name),
                    export.ty.clone(),
                    export.steps * 2,
                );
            }
        }
        text
    }
}
