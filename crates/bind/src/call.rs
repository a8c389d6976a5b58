//! One call of C, as the text of its `external` and of the OCaml function around that.

use crate::header::Type;
use crate::names::identifier;
use crate::number::{MAX_INT, Number};

/// What the compiler allows: a cell for each argument, two for a string, and one for the result.
const MOST_CELLS: usize = 32;

/// An argument of the OCaml function.
pub struct Argument {
    /// What the documentation calls it.
    pub name: String,
    pub ocaml: String,
}

/// An argument of the external.
#[derive(Clone)]
struct Operand {
    name: String,
    /// Its words in the shim's signature.
    kind: String,
    ocaml: String,
    /// The OCaml expression that is passed.
    value: String,
}

impl Operand {
    fn is_string(&self) -> bool {
        ["string", "bytes"].contains(&&*self.ocaml)
    }

    /// The OCaml statement that refuses what the shim of the function `label` would.
    fn check(&self, label: &str) -> Option<String> {
        let Self { name, value, .. } = self;
        let call =
            |function: &str, rest: &str| format!("Ffi'.{function} {label:?} {name:?} {rest}; ");
        let bounds = |range: &str| {
            let (least, most) = range.split_once("..")?;
            Some(format!("({least}) ({most})"))
        };
        Some(match Vec::from_iter(self.kind.split(' '))[..] {
            ["text"] => call("check_text", value),
            ["unsigned"] => call("check", &format!("0 {MAX_INT} {value}")),
            [range] => call("check", &format!("{} {value}", bounds(range)?)),
            [kind, range, ref step @ ..] => {
                let step = step.first().map_or("1", |step| &step[1..]);
                let module = if kind == "bytes" { "Bytes" } else { "String" };
                let length = format!("(Stdlib.{module}.length {value})");
                call(
                    "check_length",
                    &format!("{} {step} {length}", bounds(range)?),
                )
            }
            [] => return None,
        })
    }
}

/// A number, an address or a string that C gives.
#[derive(Clone)]
pub struct Value {
    /// Its word in the shim's signature.
    answer: &'static str,
    /// The external's type for it.
    ocaml: String,
    may_be_null: bool,
    /// The C expression.
    c: String,
}

/// One of the results of the OCaml function.
pub enum Output {
    Value(Value),
    /// A record's type, and each field's qualified name and value.
    Record(String, Vec<(String, Value)>),
    /// The handler of a callback: the OCaml closure, and what C passes to it.
    Handler(String, Vec<Value>),
}

#[derive(Default)]
pub struct Call {
    /// What messages call it.
    pub label: String,
    /// Empty, or a mode of the shim and a space.
    pub mode: &'static str,
    /// The shim's C, up to the result's expression.
    pub lines: Vec<String>,
    pub arguments: Vec<Argument>,
    operands: Vec<Operand>,
    /// The call itself, if that gives a value that the external can return.
    pub result: Option<Value>,
    /// What follows the result, by name.
    pub outputs: Vec<(String, Output)>,
}

impl Value {
    pub fn number(number: Number, c: &str) -> Self {
        Self {
            answer: number.answer(),
            ocaml: number.ocaml().into(),
            may_be_null: false,
            c: format!("{}{c}", number.cast(false)),
        }
    }

    pub fn pointer(ocaml: String, may_be_null: bool, c: &str) -> Self {
        Self {
            answer: "pointer",
            ocaml,
            may_be_null,
            c: c.into(),
        }
    }

    pub fn text(c: &str) -> Self {
        Self {
            answer: "text",
            ..Self::pointer("string".into(), false, c)
        }
    }

    pub fn ocaml(&self) -> String {
        self.ocaml.clone() + if self.may_be_null { " option" } else { "" }
    }

    fn finish(&self, raw: &str) -> String {
        match self.may_be_null {
            true => format!("Ffi'.option ({raw})"),
            false => raw.into(),
        }
    }

    /// The C that stores it in a cell of `bytes`.
    pub fn put(&self, bytes: &str, cell: usize) -> String {
        let (member, cast) = match self.answer {
            "float" => ('f', ""),
            "pointer" | "text" => ('i', "(uintptr_t)"),
            _ => ('i', ""),
        };
        format!("OCAML_PUT({bytes}, {cell}, {member}, {cast}{});", self.c)
    }

    fn get(&self, label: &str, cell: usize) -> String {
        self.finish(&format!("Ffi'.{} {label:?} cells {cell}", self.answer))
    }
}

impl Output {
    fn ocaml(&self) -> String {
        match self {
            Self::Value(value) => value.ocaml(),
            Self::Record(name, _) => name.clone(),
            Self::Handler(..) => "Riot.Event.handler".into(),
        }
    }
}

fn or_unit(parts: Vec<String>, separator: &str, unit: &str) -> String {
    match parts.is_empty() {
        true => unit.into(),
        false => parts.join(separator),
    }
}

/// Building one.
impl Call {
    pub fn new(label: &str, headers: &[&str]) -> Self {
        Self {
            label: label.into(),
            lines: Vec::from_iter(headers.iter().map(|it| format!("#include \"{it}\""))),
            ..Self::default()
        }
    }

    /// Adds a line of C, unless it is there.
    pub fn line(&mut self, line: impl Into<Option<String>>) {
        let line = line.into().filter(|line| !self.lines.contains(line));
        self.lines.extend(line);
    }

    /// Adds an argument of the OCaml function, and gives its variable.
    pub fn argument(&mut self, name: &str, ocaml: &str) -> String {
        self.arguments.push(Argument {
            name: name.into(),
            ocaml: ocaml.into(),
        });
        format!("a{}", self.arguments.len() - 1)
    }

    /// Adds an argument of the external, and gives its variable in C.
    pub fn operand(&mut self, name: &str, kind: &str, ocaml: &str, value: &str) -> String {
        self.operands.push(Operand {
            name: identifier(name),
            kind: kind.into(),
            ocaml: ocaml.into(),
            value: value.into(),
        });
        format!("_{}", self.operands.len() - 1)
    }

    /// Adds an argument of both.
    pub fn pass(&mut self, name: &str, kind: &str, ocaml: &str) -> String {
        let value = self.argument(name, ocaml);
        self.operand(name, kind, ocaml, &value)
    }

    /// Adds a number of the OCaml expression `value`, and gives the C expression.
    pub fn number_operand(
        &mut self,
        name: &str,
        kind: &Type,
        number: Number,
        value: &str,
    ) -> String {
        self.line(number.check(kind, true));
        let variable = self.operand(name, &number.parameter(), number.ocaml(), value);
        format!("{}{variable}", number.cast(true))
    }

    pub fn pass_number(&mut self, name: &str, kind: &Type, number: Number) -> String {
        let value = self.argument(name, number.ocaml());
        self.number_operand(name, kind, number, &value)
    }

    /// Whether it has room, with the cells that a worker needs.
    pub fn fits(&self) -> bool {
        let strings = self.operands.iter().filter(|it| it.is_string()).count();
        self.operands.len() + strings + 3 <= MOST_CELLS
    }

    pub fn has_callback(&self) -> bool {
        (self.outputs.iter()).any(|(_, output)| matches!(output, Output::Handler(..)))
    }
}

/// Writing it.
impl Call {
    /// The function's type. A stand-in's cannot be polymorphic, so it gets `const` pointers as read-only.
    pub fn signature(&self, for_stand_in: bool) -> String {
        let argument = |it: &Argument| match it.ocaml.strip_prefix("_ ") {
            Some(target) if for_stand_in => format!("ro {target}"),
            _ => it.ocaml.clone(),
        };
        let arguments = self.arguments.iter().map(argument).collect();
        let outputs = self.outputs.iter().map(|(_, output)| output.ocaml());
        let results = self
            .result
            .iter()
            .map(Value::ocaml)
            .chain(outputs)
            .collect();
        let (arguments, results) = (
            or_unit(arguments, " -> ", "unit"),
            or_unit(results, " * ", "unit"),
        );
        format!("{arguments} -> {results}")
    }

    /// The external `name`, and the OCaml expression that calls it.
    fn external(&self, name: &str, on_worker: bool) -> (String, String) {
        let (label, mut operands) = (&self.label, self.operands.clone());
        let (bytes, mut puts) = (format!("_{}", operands.len()), Vec::new());
        let mut put = |value: &Value| {
            puts.push(value.put(&bytes, puts.len()));
            value.get(label, puts.len() - 1)
        };
        // The result's expression makes the call, so it comes first.
        let returned = self
            .result
            .as_ref()
            .filter(|_| !on_worker && self.outputs.is_empty());
        let mut results = Vec::new();
        // A string may lie within an argument, so only an external's own result can be one.
        let kept = self
            .result
            .as_ref()
            .filter(|_| !on_worker && returned.is_none());
        match (&self.result, kept) {
            (_, Some(value)) => results.push(value.finish("result")),
            (Some(value), None) if returned.is_none() => results.push(put(value)),
            _ => {}
        }
        for (_, output) in &self.outputs {
            results.push(match output {
                Output::Value(value) => put(value),
                Output::Record(_, fields) => {
                    let field =
                        |(name, value): &(String, Value)| format!("{name} = {}", put(value));
                    format!(
                        "{{ {} }}",
                        Vec::from_iter(fields.iter().map(field)).join("; ")
                    )
                }
                Output::Handler(closure, values) => {
                    let value = |(cell, it): (usize, &Value)| format!("({})", it.get(label, cell));
                    let cells = if values.is_empty() { "_" } else { "cells" };
                    let values = or_unit(values.iter().enumerate().map(value).collect(), " ", "()");
                    format!("Ffi'.listen channel (fun {cells} -> {closure} {values})")
                }
            });
        }

        let (mut lines, mut steps) = (self.lines.clone(), Vec::new());
        if self.has_callback() {
            steps.push("let channel = Ffi'.channel () in".to_owned());
        }
        let mut add = |name: &str, kind: String, ocaml: &str, value: &str| {
            let (name, ocaml, value) = (name.into(), ocaml.into(), value.into());
            operands.push(Operand {
                name,
                kind,
                ocaml,
                value,
            });
        };
        if !puts.is_empty() {
            add(
                "cells",
                format!("bytes {0}..{0}", 8 * puts.len()),
                "bytes",
                "cells",
            );
            steps.push(format!("let cells = Ffi'.cells {} in", puts.len()));
        } else if self.operands.is_empty() {
            add("_", "unit".into(), "unit", "()");
        }
        lines.extend(kept.map(|value| format!("__auto_type _result = {};", value.c)));
        lines.extend(puts);
        lines.extend(kept.map(|_| "return _result;".to_owned()));
        lines.extend(returned.map(|value| format!("return {};", value.c)));

        let list = |part: fn(&Operand) -> String, separator| {
            Vec::from_iter(operands.iter().map(part)).join(separator)
        };
        let call = format!("{name} {}", list(|it| it.value.clone(), " "));
        let has_results = !results.is_empty();
        let results = format!("({})", results.join(", "));
        let (mode, answer, ocaml) = match (on_worker, returned.or(kept)) {
            (true, _) => ("worker ", "int", "int"),
            (false, Some(value)) => (self.mode, value.answer, &*value.ocaml),
            (false, None) => (self.mode, "unit", "unit"),
        };
        steps.push(if on_worker {
            let strings = operands.iter().filter(|it| it.is_string()).enumerate();
            let written = strings.filter(|(_, it)| it.ocaml == "bytes");
            let written: String = written
                .map(|(n, it)| format!("({n}, {}); ", it.value))
                .collect();
            format!("Ffi'.on_worker (fun () -> {call}) [ {written}] (fun () -> {results})")
        } else if let Some(value) = returned {
            value.finish(&call)
        } else if has_results {
            let pattern = if kept.is_some() { "result" } else { "()" };
            format!("let {pattern} = {call} in\n    {results}")
        } else {
            call
        });

        let types = list(|it| it.ocaml.clone(), " -> ");
        let kinds = list(|it| format!("{} {}", it.name, it.kind), ", ");
        // ocamlopt demands a second name for such an external.
        let second = if operands.len() > 5 {
            " \"unused\""
        } else {
            ""
        };
        let external = format!(
            "external {name} : {types} -> {ocaml} =\n  {{|C1 {mode}{label}({kinds}) -> {answer}\n  {}|}}{second}\n",
            lines.join("\n  ")
        );
        (external, steps.join("\n    "))
    }

    fn variables(&self, variable: impl Fn(String, &Argument) -> String) -> String {
        let arguments = self.arguments.iter().enumerate();
        let variables = arguments.map(|(n, it)| variable(format!("a{n}"), it));
        or_unit(variables.collect(), " ", "()")
    }

    /// The definition of the function `name`.
    pub fn plain(&self, name: &str) -> String {
        let (external, body) = self.external(&format!("{name}'c"), false);
        format!(
            "{external}\nlet {name} {} = {body}\n",
            self.variables(|it, _| it)
        )
    }

    /// The same for one that looks for a stand-in first. That gets no argument that C could not.
    pub fn replaceable(&self, name: &str, on_worker: bool) -> String {
        let (external, body) = self.external(&format!("{name}'c"), on_worker);
        let checks = self.operands.iter().filter_map(|it| it.check(&self.label));
        let waits = on_worker.then(|| "Ffi'.check_wait (); ".to_owned());
        let checks: String = waits.into_iter().chain(checks).collect();
        let passed = self.variables(|variable, it| match it.ocaml.starts_with("_ ") {
            true => format!("(Riot.Ffi.read_only {variable})"),
            false => variable,
        });
        format!(
            "{external}\nlet {name} {} =\n  match {name}'stand_in.contents with\n  \
             | Some f -> {checks}f {passed}\n  | None ->\n    {body}\n",
            self.variables(|it, _| it)
        )
    }
}
