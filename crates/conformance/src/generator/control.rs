//! Bindings, branches, loops and mutation: the forms that can have any type.

use super::reduce::optional;
use super::{Generator, Type, joined};

impl Generator {
    pub(super) fn control(&mut self, ty: &Type, depth: u32) -> String {
        let same = |this: &mut Self| this.expression(ty, depth);
        match self.rng.u8(..35) {
            0..=3 => format!(
                "(if {} then {} else {})",
                self.expression(&Type::Bool, depth),
                same(self),
                same(self)
            ),
            4..=7 => self.matching(ty, depth),
            8..=10 => format!(
                "({}{})",
                optional(&(self.statement(depth) + "; ")),
                same(self)
            ),
            11..=14 => self.accumulation(ty, depth),
            15 | 16 => self.scoped(|this| {
                format!(
                    "({}{})",
                    optional(&(this.function(depth) + " in ")),
                    same(this)
                )
            }),
            17 => self.scoped(|this| {
                format!(
                    "({}{})",
                    optional(&(this.recursive_functions(depth) + " in ")),
                    same(this)
                )
            }),
            18..=20 if self.features.exceptions => self.exception_handler(ty, depth),
            21 | 22 if self.features.exceptions && (self.handlers > 0 || self.chance(40)) => {
                format!(
                    "(if {} then {} else {})",
                    self.expression(&Type::Bool, depth),
                    self.raise(depth),
                    same(self)
                )
            }
            32 if self.features.recursive_values => self.scoped(|this| {
                let group = this.recursive_values(depth.min(1));
                format!("({}{})", optional(&(group + " in ")), same(this))
            }),
            33 if self.features.identity => self.scoped(|this| {
                let (binding, name) = this.binding(ty, depth);
                format!("({binding}{})", this.carried(&name, ty, 2))
            }),
            23 | 24 => self.polymorphic(ty, depth),
            25..=27 if self.features.effects && self.handlers == 0 => {
                self.effect_handler(ty, depth)
            }
            _ if self.features.effects && self.chance(if self.handlers > 0 { 80 } else { 15 }) => {
                self.scoped(|this| format!("({}{})", this.perform(depth), same(this)))
            }
            _ => self.scoped(|this| {
                let bound = this.any_type();
                format!(
                    "({}{})",
                    optional(&this.binding(&bound, depth).0),
                    same(this)
                )
            }),
        }
    }

    /// `let x = ... in `, and the name that it brings into scope.
    pub(super) fn binding(&mut self, ty: &Type, depth: u32) -> (String, String) {
        let (value, steps) = self.measured(|this| this.expression(ty, depth));
        let name = self.fresh("x");
        self.offer(name.clone(), ty.clone(), steps);
        (format!("let {name} : {} = {value} in ", ty.name()), name)
    }

    /// `let f x y = ...`, which stays in scope.
    pub(super) fn function(&mut self, depth: u32) -> String {
        let result = if self.chance(15) {
            Type::Unit
        } else {
            self.any_type()
        };
        let most = if self.chance(10) { 7 } else { 3 };
        let ty = Type::function(&self.some_types(1..=most), &result);
        let depth = self.rng.u32(depth.min(1)..=depth);
        let (body, steps) = self.measured(|this| this.lambda(&ty, depth));
        let name = self.fresh("f");
        self.offer(name.clone(), ty, steps);
        format!("let {name} = {body}")
    }

    /// `let rec f n x = ... and g n x = ...`, where each call counts `n` down.
    pub(super) fn recursive_functions(&mut self, depth: u32) -> String {
        let result = self.any_type();
        let group: Vec<(String, Vec<Type>)> = (0..self.rng.u8(1..=3))
            .map(|_| (self.fresh("f"), self.some_types(1..=3)))
            .collect();
        let (text, steps) = self.measured(|this| {
            joined(&group, " and ", |(name, parameters)| {
                this.deferred(|this| {
                    let count = this.fresh("n");
                    this.offer(count.clone(), Type::Int, 0);
                    let parameters = joined(parameters, " ", |ty| this.parameter(ty));
                    let base = this.expression(&result, depth.min(1));
                    let (callee, arguments) = this.pick(&group);
                    let arguments = joined(&arguments, " ", |ty| this.expression(ty, depth.min(2)));
                    let call = format!("{callee} ({count} - 1) {arguments}");
                    let step = match this.rng.u8(..5) {
                        0 | 1 => call,
                        2 => format!("({}; {call})", this.statement(depth.min(2))),
                        3 => format!("(try {call} with E0 _ -> {})", this.expression(&result, 1)),
                        _ => format!("(let {} = {call} in {})", this.bind(&result), this.expression(&result, depth)),
                    };
                    format!("{name} {count} {parameters} : {} = if {count} <= 0 || {count} > 6 then {base} else {step}", result.name())
                })
            })
        });
        for (name, mut parameters) in group {
            parameters.insert(0, Type::Int);
            self.offer(name, Type::function(&parameters, &result), steps * 4);
        }
        format!("let rec {text}")
    }

    /// Local references that statements update: the stuff of scalar replacement and unboxing.
    fn accumulation(&mut self, ty: &Type, depth: u32) -> String {
        self.scoped(|this| {
            let mut types = this.some_types(0..=2);
            types.push(ty.clone());
            let (mut text, mut cells) = (String::new(), Vec::new());
            for ty in types {
                let (value, steps) = this.measured(|this| this.expression(&ty, depth.min(1)));
                let name = this.fresh("c");
                text += &format!("let {name} : {} ref = ref {value} in ", ty.name());
                // Most are only read and written, so that they do not escape.
                if this.chance(25) {
                    this.offer(name.clone(), Type::Ref(Box::new(ty.clone())), steps);
                }
                this.offer(format!("(!{name})"), ty.clone(), steps);
                cells.push((name, ty));
            }
            let updates = |this: &mut Self| {
                let mut text = String::new();
                for _ in 0..this.rng.u8(1..=3) {
                    let (name, ty) = this.pick(&cells);
                    text += &optional(&format!(
                        "{name} := {}; ",
                        this.stored(&ty, depth.clamp(1, 2))
                    ));
                    if this.handlers > 0 && this.chance(40) {
                        text += &optional(&format!(
                            "if {} then {}; ",
                            this.expression(&Type::Bool, 1),
                            this.raise(1)
                        ));
                    }
                }
                text + "()"
            };
            let body = match this.rng.u8(..6) {
                0 => updates(this),
                1 if this.features.exceptions => {
                    let body = this.handled(|this| this.looping(updates));
                    format!(
                        "(try {body} with {} -> {})",
                        this.any_exception(),
                        updates(this)
                    )
                }
                2 if this.features.exceptions => this.looping(|this| {
                    let body = this.handled(updates);
                    format!(
                        "(try {body} with {} -> {})",
                        this.any_exception(),
                        updates(this)
                    )
                }),
                _ => this.looping(updates),
            };
            format!("({text}{body}; {})", this.expression(ty, depth.min(1)))
        })
    }

    pub(super) fn looping(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        let (counter, bound) = (self.fresh("i"), self.expression(&Type::Int, 0));
        let kind = self.rng.u8(..5);
        let body = self.repeated(5, |this| {
            this.offer(
                if kind == 0 {
                    format!("(!{counter})")
                } else {
                    counter.clone()
                },
                Type::Int,
                0,
            );
            body(this)
        });
        match kind {
            0 => format!(
                "(let {counter} = ref ({bound} land 7) in while !{counter} > 0 do {body}; decr {counter} done)"
            ),
            1 => format!("(for {counter} = {bound} land 7 downto 1 do {body} done)"),
            2 => format!("(for {counter} = max_int - 2 to max_int do {body} done)"),
            _ => format!("(for {counter} = 0 to {bound} land 3 do {body} done)"),
        }
    }

    /// A value to write into a mutable place. If it holds code, that code reaches no other.
    pub(super) fn stored(&mut self, ty: &Type, depth: u32) -> String {
        if self.is_data(ty) {
            return self.expression(ty, depth);
        }
        self.seeing(Self::is_data, |this| this.expression(ty, depth))
    }

    pub(super) fn statement(&mut self, depth: u32) -> String {
        let choice = self.rng.u8(..12);
        if let Some(text) = (choice < 6).then(|| self.mutation(depth)).flatten() {
            return text;
        }
        if let Some(text) = (choice == 10).then(|| self.shared_number()).flatten() {
            return text;
        }
        match choice {
            0 | 11 if self.features.identity => {
                format!("(note (if {} then 1 else 2))", self.identity_test(depth))
            }
            6 => self.looping(|this| this.expression(&Type::Unit, depth)),
            7 => format!(
                "(if {} then {})",
                self.expression(&Type::Bool, depth),
                self.expression(&Type::Unit, depth)
            ),
            8 => {
                let ty = self.any_type();
                format!("(let _ = {} in ())", self.expression(&ty, depth))
            }
            9 if !self.is_silent && (self.started || self.chance(5)) => {
                format!("(say {})", self.expression(&Type::Int, depth))
            }
            _ => format!("(note {})", self.expression(&Type::Int, depth)),
        }
    }

    fn mutation(&mut self, depth: u32) -> Option<String> {
        let mut places = self.pool.clone();
        places.extend(self.scope.iter().map(|variable| variable.ty.clone()));
        places.retain(|ty| match ty {
            Type::Record(index) => self.records[*index].iter().any(|field| field.mutable),
            _ => matches!(
                ty,
                Type::Ref(_)
                    | Type::Array(_)
                    | Type::Dynarray(_)
                    | Type::Object(_)
                    | Type::Box(_)
                    | Type::Bytes
            ),
        });
        places.retain(|ty| self.is_reachable(ty));
        let ty = self.rng.choice(places)?;
        let target = if self.chance(25) {
            self.expression(&ty, depth.min(2))
        } else {
            self.reuse(&ty, 0, true)?
        };
        self.update(&target, &ty, depth)
    }

    /// Statements, each with its semicolon, that read some of `values` or write to them.
    pub(super) fn exercise(&mut self, values: &[(String, Type)]) -> String {
        let mut text = String::new();
        for (value, ty) in values {
            let statement = match self.rng.u8(..4) {
                0 => None,
                1 => self.update(value, ty, 0),
                _ => Some(format!("note {}", self.digest(value, ty, 1))),
            };
            text.extend(statement.map(|statement| optional(&(statement + "; "))));
        }
        text
    }

    /// A statement that changes `target`, if values of its type can change.
    fn update(&mut self, target: &str, ty: &Type, depth: u32) -> Option<String> {
        Some(match ty {
            Type::Dynarray(item) => {
                let name = self.fresh("a");
                self.risky = true;
                format!(
                    "(let {name} = {target} in {})",
                    self.dynarray_update(&name, item, depth)
                )
            }
            Type::Ref(item) => format!("({target} := {})", self.stored(item, depth)),
            Type::Object(item) => format!("({target}#set {})", self.stored(item, depth)),
            Type::Box(item) => format!("(Box.put {target} {})", self.stored(item, depth)),
            Type::Bytes if self.chance(25) => {
                format!("(blit_bytes {} 1 {target} 0 3)", self.expression(ty, depth))
            }
            Type::Bytes => {
                let (function, place) =
                    self.pick(&[("set_byte", "1"), ("set_half", "0"), ("fill_bytes", "1 3")]);
                format!(
                    "({function} {target} {place} ({} land 255))",
                    self.expression(&Type::Int, depth)
                )
            }
            Type::Array(_) if self.chance(15) => {
                format!("(blit {} 0 {target} 0 1)", self.stored(ty, depth))
            }
            Type::Array(item) if self.chance(15) => {
                format!("(fill {target} 0 1 {})", self.stored(item, depth))
            }
            Type::Array(item) => {
                let (array, seed) = (self.fresh("a"), self.expression(&Type::Int, 0));
                format!(
                    "(let {array} = {target} in set {array} {} {})",
                    self.index(&array, &seed),
                    self.stored(item, depth)
                )
            }
            Type::Record(index) => {
                let fields: Vec<_> = self.records[*index]
                    .iter()
                    .filter(|field| field.mutable)
                    .cloned()
                    .collect();
                let field = self.rng.choice(fields)?;
                format!(
                    "({target}.{} <- {})",
                    field.name,
                    self.stored(&field.ty, depth)
                )
            }
            _ => return None,
        })
    }

    /// The value passes through a function that is shared between types.
    fn polymorphic(&mut self, ty: &Type, depth: u32) -> String {
        let other = self.any_type();
        let same = |this: &mut Self| this.expression(ty, depth);
        match self.rng.u8(..8) {
            0 => format!("(id {})", same(self)),
            1 => format!(
                "(twice {} {})",
                self.callback(std::slice::from_ref(ty), ty, depth),
                same(self)
            ),
            2 => {
                let outer = self.callback(std::slice::from_ref(&other), ty, depth);
                let inner = self.callback(&[Type::Int], &other, depth);
                format!(
                    "(compose {outer} {inner} {})",
                    self.expression(&Type::Int, depth)
                )
            }
            3 => format!(
                "(either {} {} {})",
                self.expression(&Type::Bool, depth),
                same(self),
                same(self)
            ),
            4 if *ty == Type::Int || self.features.structural && self.is_data(ty) => {
                format!(
                    "({} {} {})",
                    self.pick(&["min", "max"]),
                    same(self),
                    same(self)
                )
            }
            5 if self.features.structural && self.features.library && self.is_data(ty) => {
                format!(
                    "(Marshal.from_string (Marshal.to_string {} []) 0 : {})",
                    same(self),
                    ty.name()
                )
            }
            _ => {
                let function = self.callback(&[ty.clone(), other.clone()], ty, depth);
                format!(
                    "(fold {function} {} {})",
                    same(self),
                    self.expression(&Type::List(Box::new(other)), depth)
                )
            }
        }
    }
}
