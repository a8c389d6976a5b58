//! Raising, and the handlers of exceptions.

use super::{Constructor, Generator, Type};

impl Generator {
    /// An exception whose arguments hold no code: a handler could otherwise build a loop.
    pub(super) fn exception(&mut self, depth: u32) -> String {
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
            3 => format!("(raise {})", self.stored(&Type::Exception, 0)),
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
        let has_value_arm = self.chance(30);
        let arms = self.exception_arms(if has_value_arm { "exception " } else { "" }, ty, depth);
        self.exceptions.truncate(outer);
        if has_value_arm {
            format!(
                "({local}match {body} with {}{arms})",
                self.value_arm(ty, depth)
            )
        } else {
            format!("({local}try {body} with{arms})")
        }
    }

    /// The arm for a body that returns.
    pub(super) fn value_arm(&mut self, ty: &Type, depth: u32) -> String {
        self.scoped(|this| format!("{} -> {}", this.bind(ty), this.expression(ty, depth.min(1))))
    }

    /// Arms for some exceptions, each of which starts with a bar and `keyword`.
    pub(super) fn exception_arms(&mut self, keyword: &str, ty: &Type, depth: u32) -> String {
        let arm = |this: &mut Self| {
            let outer = this.scope.len();
            let pattern = match this.rng.u8(..8) {
                0 => "(Not_found | Division_by_zero)".into(),
                1 => format!(
                    "(Failure {0} | Invalid_argument {0})",
                    this.bind(&Type::String)
                ),
                2 => this.any_exception().into(),
                _ => this.constructor_pattern(&this.exceptions.clone(), 0),
            };
            let bound = this.scope[outer..].iter();
            let bound: Vec<_> = bound
                .map(|variable| (variable.name.clone(), variable.ty.clone()))
                .collect();
            let usage = this.exercise(&bound);
            format!(
                " | {keyword}{pattern} -> ({usage}{})",
                this.expression(ty, depth.min(1))
            )
        };
        (0..self.rng.u8(1..=3)).map(|_| self.scoped(arm)).collect()
    }

    /// What `write` returns, nearly always under a handler if it may raise.
    pub(super) fn protected(
        &mut self,
        ty: &Type,
        write: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = std::mem::take(&mut self.risky);
        let body = write(self);
        if std::mem::replace(&mut self.risky, outer) && !self.chance(2) {
            format!(
                "(try {body} with {} -> {})",
                self.any_exception(),
                self.simplest(ty)
            )
        } else {
            body
        }
    }
}
