//! Raising, and the handlers of exceptions and effects.

use super::{Constructor, Generator, Type};

impl Generator {
    /// An exception whose arguments hold no code: a handler could otherwise build a loop.
    fn exception(&mut self, depth: u32) -> String {
        let exception = self.pick(&self.exceptions.clone());
        format!(
            "({})",
            exception.apply(|argument| self.stored(argument, depth.min(1)))
        )
    }

    pub(super) fn raise(&mut self, depth: u32) -> String {
        self.risky = true;
        match self.rng.u8(..8) {
            0 => "(raise Not_found)".into(),
            1 => format!("(failwith {})", self.expression(&Type::String, 0)),
            2 => format!("(raise_notrace {})", self.exception(depth)),
            _ => format!("(raise {})", self.exception(depth)),
        }
    }

    pub(super) fn handled(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        self.handlers += 1;
        let text = self.scoped(write);
        self.handlers -= 1;
        self.risky = true;
        text
    }

    pub(super) fn exception_handler(&mut self, ty: &Type, depth: u32) -> String {
        let (outer, mut local) = (self.exceptions.len(), String::new());
        if self.chance(20) {
            let exception = Constructor {
                name: self.fresh("Local"),
                arguments: self.some_types(0..=1),
            };
            local = format!("let exception {} in ", exception.declaration());
            self.exceptions.push(exception);
        }
        let body = self.handled(|this| this.expression(ty, depth + u32::from(depth < 2)));
        let (value_arm, keyword) = (self.chance(30), ["", "exception "]);
        let mut arms = String::new();
        for _ in 0..self.rng.u8(1..=3) {
            arms += &self.scoped(|this| {
                let pattern = match this.rng.u8(..8) {
                    0 => "(Not_found | Division_by_zero)".into(),
                    1 => format!(
                        "(Failure {0} | Invalid_argument {0})",
                        this.bind(&Type::String)
                    ),
                    2 => "_".into(),
                    _ => format!(
                        "({})",
                        this.pick(&this.exceptions.clone())
                            .apply(|argument| this.bind(argument))
                    ),
                };
                format!(
                    " | {}{pattern} -> {}",
                    keyword[usize::from(value_arm)],
                    this.expression(ty, depth.min(1))
                )
            });
        }
        self.exceptions.truncate(outer);
        if !value_arm {
            return format!("({local}try {body} with{arms})");
        }
        self.scoped(|this| {
            format!(
                "({local}match {body} with {} -> {}{arms})",
                this.bind(ty),
                this.expression(ty, depth.min(1))
            )
        })
    }

    pub(super) fn effect_handler(&mut self, ty: &Type, depth: u32) -> String {
        let mut body = self.handled(|this| this.expression(ty, depth + 1));
        // One handler for each effect, so that the inner one has to pass the other on.
        for (number, (argument, result)) in self.effects.clone().into_iter().enumerate() {
            let arm = self.scoped(|this| {
                let (pattern, k) = (this.bind(&argument), this.fresh("k"));
                let resume = format!("Effect.Deep.continue {k} {}", this.expression(&result, 1));
                let action = match this.rng.u8(..10) {
                    0 => this.expression(ty, 1),
                    1 => format!("Effect.Deep.discontinue {k} {}", this.exception(1)),
                    2 => format!("let _ = {resume} in {resume}"),
                    3..=5 => format!(
                        "let {} = {resume} in {}",
                        this.bind(ty),
                        this.expression(ty, 1)
                    ),
                    _ => format!("{}; {resume}", this.statement(1)),
                };
                format!(
                    "effect (Eff{number} {pattern}), {k} -> ({action} : {})",
                    ty.name()
                )
            });
            body = format!("(try ({body} : {}) with {arm})", ty.name());
        }
        body
    }
}
