//! From a function's prototype to its call.

use crate::call::{Call, Output, Value};
use crate::comment::{code, escape};
use crate::guess;
use crate::header::{Function, Header, Kind, Type, Variable};
use crate::number::Number;
use crate::structs::Structs;

/// The longest string of 32-bit OCaml.
const MAX_STRING: i64 = (1 << 24) - 5;

/// Why something is left out.
pub type Reason = String;

/// A function that can be bound.
pub struct Bound {
    pub call: Call,
    /// Why it is unsafe, if it is.
    pub hazards: Vec<String>,
    /// What its user must know besides.
    pub notes: Vec<String>,
}

struct Binder<'a> {
    header: &'a Header,
    structs: &'a Structs<'a>,
    function: &'a Function,
    bound: Bound,
    /// The C expression of each parameter that has been dealt with.
    passed: Vec<Option<String>>,
    /// Whether C gets each argument of the external as it is.
    is_direct: bool,
}

pub fn bind(header: &Header, structs: &Structs, function: &Function) -> Result<Bound, Reason> {
    let Function {
        name,
        result,
        parameters,
        ..
    } = function;
    if function.is_variadic {
        return Err("it takes a variable number of arguments".into());
    }
    if !parameters
        .iter()
        .map(|it| &it.kind)
        .chain([result])
        .all(Type::can_be_spelt)
    {
        return Err("one of its types has no name".into());
    }
    let mut call = Call::new(name, &[&header.name]);
    let types = Vec::from_iter(parameters.iter().map(|it| &*it.kind.spelling)).join(", ");
    let types = if types.is_empty() { "void" } else { &types };
    call.line(format!(
        "OCAML_DECLARED({}, {name}, ({types}));",
        result.spelling
    ));
    let mut binder = Binder {
        header,
        structs,
        function,
        bound: Bound {
            call,
            hazards: Vec::new(),
            notes: Vec::new(),
        },
        passed: vec![None; parameters.len()],
        is_direct: function.has_symbol,
    };
    for index in 0..parameters.len() {
        if binder.passed[index].is_none() && !binder.is_context(index) {
            binder.passed[index] = Some(binder.parameter(index)?);
        }
    }
    binder.note_loose_lengths();
    if let Some(index) = guess::index_into_struct(header, function) {
        binder.hazard(
            index,
            "may say where C reads or writes, and nothing checks it",
        );
    }
    let passed: Vec<_> = binder.passed.iter().flatten().cloned().collect();
    binder.result(format!("{name}({})", passed.join(", ")))?;
    if !binder.bound.call.fits() {
        return Err("it has too many arguments".into());
    }
    if binder.is_direct {
        binder.bound.call.mode = "direct ";
    }
    Ok(binder.bound)
}

/// The prototype, with its names.
pub fn prototype(function: &Function) -> String {
    let declare = |kind: &Type, name: &str| match &kind.spelling {
        spelling if spelling.contains("(*)") => spelling.replacen("(*)", &format!("(*{name})"), 1),
        spelling if spelling.contains('[') => spelling.replacen('[', &format!(" {name}["), 1),
        spelling if spelling.ends_with('*') => format!("{spelling}{name}"),
        spelling => format!("{spelling} {name}").trim_end().into(),
    };
    let parameters = function
        .parameters
        .iter()
        .map(|it| declare(&it.kind, &it.name));
    let parameters = Vec::from_iter(parameters).join(", ");
    code(&format!(
        "{}({parameters})",
        declare(&function.result, &function.name)
    ))
}

fn is_void_pointer(kind: &Type) -> bool {
    matches!(&kind.kind, Kind::Pointer(target) if matches!(target.kind, Kind::Void))
}

/// The result and the parameters of a function, or of a pointer to one.
fn callee(kind: &Type) -> Option<(&Type, &[Type])> {
    match &kind.target().unwrap_or(kind).kind {
        Kind::Function(result, parameters) => Some((result, parameters)),
        _ => None,
    }
}

/// What a value that C gives is in OCaml, if it needs no room of its own.
pub fn value(structs: &Structs, call: &mut Call, kind: &Type, c: &str) -> Option<Value> {
    match &kind.kind {
        Kind::Number(number) => {
            call.line(number.check(kind, false));
            Some(Value::number(*number, c))
        }
        Kind::Pointer(target) => match target.kind {
            Kind::Number(Number::Char) => Some(Value::text(c)),
            Kind::Function(..) => None,
            _ => Some(Value::pointer(structs.given(target), true, c)),
        },
        _ => None,
    }
}

impl Binder<'_> {
    fn name(&self, index: usize) -> String {
        match self.function.parameters[index].name.trim_start_matches('_') {
            "" => format!("argument{}", index + 1),
            name => name.into(),
        }
    }

    /// The `void *` that the function hands on to its callback: the next after that, or else the one before.
    fn context(&self) -> Option<usize> {
        let parameters = &self.function.parameters;
        let callback = parameters
            .iter()
            .position(|it| callee(&it.kind).is_some())?;
        let mut candidates = (callback + 1..parameters.len()).chain(callback.checked_sub(1));
        candidates.find(|&index| {
            let (it, next) = (&parameters[index], parameters.get(index + 1));
            is_void_pointer(&it.kind) && guess::is_context(it, next)
        })
    }

    fn is_context(&self, index: usize) -> bool {
        self.context() == Some(index)
    }

    fn parameter(&mut self, index: usize) -> Result<String, Reason> {
        let (kind, name) = (&self.function.parameters[index].kind, self.name(index));
        if let Some((result, parameters)) = callee(kind) {
            return self.callback(index, result, parameters);
        }
        match &kind.kind {
            Kind::Number(number) => Ok(self.bound.call.pass_number(&name, kind, *number)),
            Kind::Struct(key) if self.structs.has_module(key) => Ok(self.by_value(&name, key)),
            Kind::Pointer(target) | Kind::Array(target, _) => Ok(match &target.kind {
                Kind::Struct(key) => self.struct_pointer(index, target, key),
                Kind::Void | Kind::Number(_) if target.can_be_spelt() => {
                    self.data_pointer(index, target)
                }
                _ => self.raw(index, target, "is a pointer that OCaml has no type for"),
            }),
            _ => Err(format!(
                "{name} is a {}, which OCaml has no type for",
                kind.spelling
            )),
        }
    }

    fn hazard(&mut self, index: usize, what: &str) {
        let hazard = format!("[{}] {what}.", self.name(index));
        self.bound.hazards.push(hazard);
    }

    fn raw(&mut self, index: usize, target: &Type, hazard: &str) -> String {
        self.hazard(index, hazard);
        let name = self.name(index);
        self.bound
            .call
            .pass(&name, "pointer", &self.structs.taken(target))
    }

    /// The next parameter, if that is the length of this one.
    fn length(&self, index: usize) -> Option<&Variable> {
        let parameters = &self.function.parameters;
        let next = parameters.get(index + 1)?;
        guess::is_length_of(next, &parameters[index]).then_some(next)
    }

    fn by_value(&mut self, name: &str, key: &str) -> String {
        self.is_direct = false;
        let call = &mut self.bound.call;
        if !self.header.is_flat(key) {
            let pointer = call.pass(name, "pointer", &format!("_ {}", self.structs.name(key)));
            return format!("*({key} *){pointer}");
        }
        let (record, fields) = self.structs.record(call, key);
        let (variable, mut members) = (call.argument(name, &record), String::new());
        for (label, field, number) in fields {
            let (name, value) = (
                format!("{name}_{}", field.path),
                format!("{variable}.{label}"),
            );
            let value = call.number_operand(&name, &field.kind, number, &value);
            members += &format!(".{} = {value}, ", field.path);
        }
        format!("(({key}){{ {members}}})")
    }

    /// Makes a record of the fields of a variable one of the results.
    fn record_result(&mut self, name: String, key: &str, variable: &str) {
        self.is_direct = false;
        let call = &mut self.bound.call;
        let (record, fields) = self.structs.record(call, key);
        let mut values = Vec::new();
        for (label, field, number) in fields {
            call.line(number.check(&field.kind, false));
            values.push((
                label,
                Value::number(number, &format!("{variable}.{}", field.path)),
            ));
        }
        call.outputs.push((name, Output::Record(record, values)));
    }

    fn struct_pointer(&mut self, index: usize, target: &Type, key: &str) -> String {
        let (header, function, name) = (self.header, self.function, self.name(index));
        if guess::is_struct_array(function, index, target) {
            return self.raw(
                index,
                target,
                "may be the first of an array: see [create_array]",
            );
        } else if guess::frees(header, function, key) {
            return self.raw(
                index,
                target,
                "may be freed, and must then not be used again",
            );
        } else if !target.is_const && guess::is_struct_result(header, function, index, key) {
            self.bound
                .call
                .line(format!("{key} _out{index} = {{ 0 }};"));
            self.record_result(name, key, &format!("_out{index}"));
            return format!("&_out{index}");
        }
        self.bound
            .call
            .pass(&name, "pointer", &self.structs.taken(target))
    }

    fn data_pointer(&mut self, index: usize, target: &Type) -> String {
        let (function, name) = (self.function, self.name(index));
        let (parameter, length) = (&function.parameters[index], self.length(index).cloned());
        let (number, step) = (target.number(), target.bytes.max(1));
        let step = if number.is_some() { step } else { 1 };
        let fixed = match parameter.kind.kind {
            Kind::Array(_, count) => count,
            _ => None,
        };
        let has_extent = length.is_some() || fixed.is_some();
        let is_text = target.is_const && number == Some(Number::Char) && !has_extent;
        if let Some(number) = number.filter(|&number| number != Number::Char)
            && !(target.is_const || has_extent || guess::is_array(parameter, target))
            && !guess::has_loose_length(function)
        {
            return self.number_result(index, target, number);
        } else if guess::keeps_buffers(self.header, function, is_text) {
            return self.raw(
                index,
                target,
                "may be kept, so it is C's memory, which must be large enough",
            );
        } else if step > 4 {
            return self.raw(index, target, "needs an alignment that only C's memory has");
        } else if number.is_none() && !has_extent && guess::is_handle(parameter) {
            return self.raw(index, target, "may point to anything");
        }
        self.is_direct = false;
        if is_text {
            let next = function.parameters.get(index + 1);
            if next.is_some_and(|it| it.kind.spelling == parameter.kind.spelling)
                && self.length(index + 1).is_some()
            {
                self.hazard(index, "may be read as far as the next string is long");
            }
            return self.bound.call.pass(&name, "text", "string");
        }

        let ocaml = if target.is_const { "string" } else { "bytes" };
        let counted = length.as_ref().and_then(|it| it.kind.number()?.range());
        let most = counted.map_or(MAX_STRING, |(_, most)| (most * step as i64).min(MAX_STRING));
        // A length that comes with an array says how much of it is used.
        let least = fixed.unwrap_or(0) * step;
        let kind = match (least, most, step) {
            (0, MAX_STRING, 1) => ocaml.to_owned(),
            (_, _, 1) => format!("{ocaml} {least}..{most}"),
            _ => format!("{ocaml} {least}..{most} /{step}"),
        };
        let variable = self.bound.call.pass(&name, &kind, ocaml);
        if number.is_some() && (step > 1 || target.is_named) {
            (self.bound.call).line(format!("OCAML_SIZED({}, {step});", target.unqualified()));
        }
        if step > 1 {
            let element = escape(&target.unqualified());
            (self.bound.notes).push(format!(
                "[{name}] has {step} bytes for each {element}, the lowest first."
            ));
        }
        if least > 0 {
            (self.bound.notes).push(format!("[{name}] has at least {least} bytes."));
        }
        if let Some(Variable { kind, .. }) = length {
            self.bound
                .call
                .line(kind.number().and_then(|it| it.check(&kind, true)));
            let per_element = if step > 1 {
                format!(" / {step}")
            } else {
                String::new()
            };
            self.passed[index + 1] = Some(format!("{variable}_length{per_element}"));
        } else if fixed.is_none() {
            self.hazard(
                index,
                "must be as long as the function needs. If it is empty, C gets NULL",
            );
            return format!("{variable}_length ? {variable} : NULL");
        }
        variable
    }

    fn number_result(&mut self, index: usize, target: &Type, number: Number) -> String {
        self.is_direct = false;
        let (parameters, name) = (&self.function.parameters, self.name(index));
        let follows_buffer = index > 0 && guess::is_data_pointer(&parameters[index - 1].kind);
        let call = &mut self.bound.call;
        let first = match guess::is_read(&parameters[index], follows_buffer) {
            true => call.pass_number(&name, target, number),
            false => "0".into(),
        };
        call.line(number.check(target, false));
        call.line(format!("{} _out{index} = {first};", target.unqualified()));
        let value = Value::number(number, &format!("_out{index}"));
        call.outputs.push((name, Output::Value(value)));
        format!("&_out{index}")
    }

    /// C gets a function that posts its numbers, and the channel to post them on for its context.
    fn callback(
        &mut self,
        index: usize,
        result: &Type,
        parameters: &[Type],
    ) -> Result<String, Reason> {
        let name = self.name(index);
        let own_context = parameters.iter().position(is_void_pointer);
        let (Some(context), Some(own_context)) = (self.context(), own_context) else {
            return Err(format!(
                "its callback {name} has no `void *` to tell its calls apart by"
            ));
        };
        if !matches!(result.kind, Kind::Void) {
            return Err(format!("its callback {name} must give a result at once"));
        } else if self.bound.call.has_callback() {
            return Err("it takes several callbacks".into());
        }
        self.is_direct = false;
        let (call, mut values) = (&mut self.bound.call, Vec::new());
        for (n, kind) in parameters
            .iter()
            .enumerate()
            .filter(|&(n, _)| n != own_context)
        {
            let Some(number) = kind.number().filter(|_| kind.can_be_spelt()) else {
                return Err(format!("its callback {name} is given a {}", kind.spelling));
            };
            call.line(number.check(kind, false));
            values.push(Value::number(number, &format!("_{n}")));
        }
        let declared = parameters.iter().enumerate();
        let declared = Vec::from_iter(declared.map(|(n, it)| format!("{} _{n}", it.spelling)));
        let puts = Vec::from_iter((0..).zip(&values).map(|(n, it)| it.put("_cells", n)));
        let (declared, puts, bytes) = (declared.join(", "), puts.join(" "), 8 * values.len());
        call.line(format!(
            "static void OCAML_CALLBACK({declared}) {{ char _cells[{bytes} + 1] = {{ 0 }}; {puts} \
             ocaml_vm_post_message((uintptr_t)_{own_context}, _cells, {bytes}); }}"
        ));
        let kind = &self.function.parameters[index].kind;
        let address = if kind.target().is_some() { "&" } else { "" };
        call.line(format!(
            "OCAML_SAME({}, __typeof__({address}OCAML_CALLBACK));",
            kind.spelling
        ));

        let types: String = values.iter().map(|it| it.ocaml() + " -> ").collect();
        let types = if types.is_empty() { "unit -> " } else { &types };
        let closure = call.argument(&name, &format!("({types}unit)"));
        let channel = call.operand("channel", "int", "int", "channel");
        call.outputs
            .push(("handler".into(), Output::Handler(closure, values)));
        self.passed[context] = Some(format!("(void *)(uintptr_t){channel}"));
        (self.bound.notes).push(format!(
            "[{name}] runs as a handler, after C has called back."
        ));
        Ok("OCAML_CALLBACK".into())
    }

    /// A length that belongs to no buffer may be that of any, or multiply it, as with `fwrite`.
    fn note_loose_lengths(&mut self) {
        let mut types = self.bound.call.arguments.iter().map(|it| &*it.ocaml);
        if !self.bound.hazards.is_empty() || !types.any(|it| ["string", "bytes"].contains(&it)) {
            return;
        }
        let mut parameters = self
            .function
            .parameters
            .iter()
            .zip(self.passed.iter().flatten());
        let is_loose = |(it, passed): (&Variable, &String)| {
            guess::is_length(it, true) && !passed.contains("_length")
        };
        if let Some(index) = parameters.position(is_loose) {
            self.hazard(
                index,
                "may say how many bytes C touches, and nothing checks it",
            );
        }
    }

    fn result(&mut self, expression: String) -> Result<(), Reason> {
        let (result, call) = (&self.function.result, &mut self.bound.call);
        match &result.kind {
            Kind::Void => call.line(format!("{expression};")),
            Kind::Struct(key) if self.structs.has_module(key) && self.header.is_flat(key) => {
                call.line(format!("{key} _returned = {expression};"));
                self.record_result("result".into(), key, "_returned");
                self.bound.call.outputs.rotate_right(1);
            }
            Kind::Struct(key) if self.structs.has_module(key) => {
                self.is_direct = false;
                let into = call.pass("into", "pointer", &format!("rw {}", self.structs.name(key)));
                call.line(format!("{key} _returned = {expression};"));
                call.line(format!(
                    "__builtin_memcpy({into}, &_returned, sizeof(_returned));"
                ));
                self.bound.notes.push("The result is put in [into].".into());
            }
            _ => {
                let refusal = || format!("it returns a {}", result.spelling);
                call.result =
                    Some(value(self.structs, call, result, &expression).ok_or_else(refusal)?);
            }
        }
        Ok(())
    }
}
