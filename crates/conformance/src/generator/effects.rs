//! Performing effects, and their handlers: deep and shallow, with and without arms for exceptions.

use super::reduce::optional;
use super::{Generator, Type};

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `try ... with effect`, which lets results and exceptions through.
    Try,
    /// `match ... with effect`.
    Match,
    /// `Effect.Deep.match_with`.
    Deep,
    /// A handler of `Effect.Shallow`, which installs itself again when it resumes.
    Shallow,
}

impl Generator {
    /// `let x = Effect.perform ... in `, where the variable stays in scope.
    pub(super) fn perform(&mut self, depth: u32) -> String {
        let number = self.rng.usize(..self.effects.len());
        let (argument, result) = self.effects[number].clone();
        self.risky = true;
        let argument = self.expression(&argument, depth);
        format!(
            "let {} = Effect.perform (Eff{number} {argument}) in ",
            self.bind(&result)
        )
    }

    pub(super) fn effect_handler(&mut self, ty: &Type, depth: u32) -> String {
        let mut body = self.handled(|this| {
            let mut start = String::new();
            if this.chance(50) {
                start += &optional(&this.perform(0));
            }
            if this.chance(50) {
                let condition = this.expression(&Type::Bool, 1);
                start += &optional(&format!("if {condition} then {}; ", this.raise(1)));
            }
            format!("({start}{})", this.expression(ty, depth + 1))
        });
        // One handler for each effect, so that the inner one has to pass the other on.
        for number in 0..self.effects.len() {
            body = self.handler_of(number, &format!("({body} : {})", ty.name()), ty);
        }
        body
    }

    fn handler_of(&mut self, number: usize, body: &str, ty: &Type) -> String {
        let style = self.pick(&[Style::Try, Style::Match, Style::Deep, Style::Shallow]);
        let (k, handler) = (self.fresh("k"), self.fresh("h"));
        let (argument, result) = self.effects[number].clone();
        let (pattern, action) = self.scoped(|this| {
            let pattern = format!("Eff{number} {}", this.bind(&argument));
            let resume = |verb: &str, value: String| match style {
                Style::Shallow => format!("Effect.Shallow.{verb}_with {k} {value} ({handler} ())"),
                _ => format!("Effect.Deep.{verb} {k} {value}"),
            };
            (
                pattern,
                format!("({} : {})", this.action(resume, &result, ty), ty.name()),
            )
        });
        let arm = format!("effect ({pattern}), {k} -> {action}");
        if style == Style::Try {
            return format!("(try {body} with {arm})");
        }
        let returned = self.value_arm(ty, 1);
        if style == Style::Match {
            let raised = self.exception_arms("exception ", ty, 1);
            return format!("(match {body} with {returned}{raised} | {arm})");
        }
        let module = if style == Style::Deep {
            "Effect.Deep"
        } else {
            "Effect.Shallow"
        };
        let record = format!(
            "{{ {module}.retc = (fun {returned}); exnc = (function{} | e -> raise e); \
             effc = fun (type a) (e : a Effect.t) -> match e with \
             {pattern} -> Some (fun ({k} : (a, _) {module}.continuation) -> {action}) | _ -> None }}",
            self.exception_arms("", ty, 1)
        );
        if style == Style::Deep {
            return format!("({module}.match_with (fun () -> {body}) () {record})");
        }
        // `Shallow.fiber` turns an arena that fills up meanwhile into a `Failure`.
        format!(
            "(let rec {handler} () : ({0}, {0}) {module}.handler = {record} in \
             {module}.continue_with (try {module}.fiber (fun () -> {body}) \
             with Failure _ -> raise Out_of_memory) () ({handler} ()))",
            ty.name()
        )
    }

    /// What a handler does about an effect. `resume` gives the call that continues or discontinues.
    fn action(
        &mut self,
        resume: impl Fn(&str, String) -> String,
        result: &Type,
        ty: &Type,
    ) -> String {
        let go_on = resume("continue", self.expression(result, 1));
        match self.rng.u8(..10) {
            0 => self.expression(ty, 1),
            1 | 2 => resume("discontinue", self.exception(1)),
            3 => format!("let _ = {go_on} in {go_on}"),
            4..=6 => format!(
                "let {} = {go_on} in {}",
                self.bind(ty),
                self.expression(ty, 1)
            ),
            _ => format!("{}; {go_on}", self.statement(1)),
        }
    }
}
