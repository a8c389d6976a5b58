//! Puts the two files together.

use std::collections::BTreeSet;

use crate::call::{Call, Value};
use crate::comment::{code, document, escape};
use crate::function::{self, Bound};
use crate::header::{Constant, Function, Header, Kind, Type, Variable};
use crate::names::Names;
use crate::number::{MAX_INT, MIN_INT, Number};
use crate::structs::Structs;

/// How both files begin. Only a file that does may be replaced.
pub const MARK: &str = "(* Written by ocaml-riot bind";

pub struct Module {
    pub ml: String,
    pub mli: String,
    /// How many functions the header declares, how many of them are bound, and how many of those are unsafe.
    pub declared: usize,
    pub bound: usize,
    pub unsafe_: usize,
    /// Names, each with the reason.
    pub left_out: Vec<(String, String)>,
}

/// A part of both files.
#[derive(Default)]
pub(crate) struct Text {
    pub ml: String,
    pub mli: String,
}

impl Text {
    pub fn value(&mut self, name: &str, signature: &str, about: &str, definition: &str) {
        self.ml += &format!("{definition}\n");
        self.mli += &format!("val {name} : {signature}\n{about}\n");
    }

    pub fn nest(&mut self, module: &str, about: &str, inner: &Self) {
        let indent = |text: &str| -> String {
            let line = |line: &str| format!("  {line}").trim_end().to_owned() + "\n";
            text.trim_end().lines().map(line).collect()
        };
        self.ml += &format!("module {module} = struct\n{}end\n\n", indent(&inner.ml));
        self.mli += &format!(
            "{about}module {module} : sig\n{}end\n\n",
            indent(&inner.mli)
        );
    }

    /// Adds a part under a heading, unless it is empty.
    fn section(&mut self, title: &str, part: &Self) {
        if !part.mli.is_empty() {
            self.ml += &part.ml;
            self.mli += &format!("(** {{1 {title}}} *)\n\n{}", part.mli);
        }
    }
}

struct Writer<'a> {
    header: &'a Header,
    structs: &'a Structs<'a>,
    names: Names,
    functions: Text,
    workers: Text,
    stand_ins: Text,
    left_out: Vec<(String, String)>,
}

/// The header's own, and those of other headers' enums that its functions and structs take or give.
fn all_constants<'a>(header: &'a Header, structs: &Structs) -> Vec<&'a Constant> {
    let parameters = header.functions.iter().flat_map(|it| &it.parameters);
    let shown = header.structs.keys().filter(|key| structs.has_module(key));
    let types = (parameters.map(|it| &it.kind))
        .chain(header.functions.iter().map(|it| &it.result))
        .chain(shown.flat_map(|key| header.fields(key)).map(|it| &it.kind));
    let enumerators = types.flat_map(|it| &it.target().unwrap_or(it).enumerators);
    let mut seen = BTreeSet::new();
    let all = header.constants.iter().chain(enumerators);
    all.filter(|it| seen.insert(&it.name)).collect()
}

impl Module {
    pub(crate) fn of(header: &Header) -> Self {
        let structs = Structs::of(header);
        let mut writer = Writer {
            header,
            structs: &structs,
            names: Names::without(""),
            functions: Text::default(),
            workers: Text::default(),
            stand_ins: Text::default(),
            left_out: Vec::new(),
        };
        // Functions come first, so that it is a constant that gives way if two names are the same.
        let functions = header.functions.iter();
        let safeties: Vec<_> = functions.filter_map(|it| writer.function(it)).collect();
        header.variables.iter().for_each(|it| writer.variable(it));
        let (mut constants, mut modules, mut defaults) = Default::default();
        for array in &header.defaults {
            structs.defaults(array, &writer.names.lower(&array.name), &mut defaults);
        }
        writer.pin();
        for constant in all_constants(header, &structs) {
            writer.constant(constant, &mut constants);
        }
        structs.modules(&mut modules, &mut writer.left_out);
        writer.left_out.extend(header.left_out.iter().cloned());

        let (mut text, mut ways) = (Text::default(), Text::default());
        if !writer.workers.ml.is_empty() {
            let about = "(** The same functions on a thread of their own. Only the calling fiber waits. *)\n";
            ways.nest("Worker", about, &writer.workers);
        }
        if !writer.stand_ins.ml.is_empty() {
            let about = "(** Each gives the simulator a function to call instead. On a board it does nothing. *)\n";
            ways.nest("Stand_in", about, &writer.stand_ins);
        }
        text.section("Constants", &constants);
        text.section("Structs", &modules);
        text.section("Default parameters", &defaults);
        text.section("Functions", &writer.functions);
        text.section("Other ways to call them", &ways);
        if !writer.left_out.is_empty() {
            let item = |(name, why): &(String, String)| {
                format!("\n    - [{}]: {}", escape(name), escape(why))
            };
            let items: String = writer.left_out.iter().map(item).collect();
            text.mli += &format!("(** {{1 Left out}}\n{items} *)\n");
        }

        let name = escape(&header.name);
        let mark = format!("{MARK} from {name}. Bind it again when that changes. *)\n\n");
        let types = format!(
            "type ro = Riot.Ffi.ro\ntype rw = Riot.Ffi.rw\n\
             type 'access memory = 'access Riot.Ffi.memory\n{}\n",
            structs.types()
        );
        let helpers = [
            ("Ffi'.", "module Ffi' = Riot.Ffi.Unsafe\n\n"),
            (
                "constant' ",
                "external constant' : string -> string -> 'a -> 'a = \"C1 constant\"\n\n",
            ),
        ];
        let used = helpers.iter().filter(|(name, _)| text.ml.contains(name));
        let helpers: String = used.map(|(_, definition)| *definition).collect();
        let about = document([
            format!("What {name} declares."),
            "An argument that its C type cannot hold raises [Invalid_argument], and a result that \
             OCaml's cannot [Failure]. Pointers are those of [Riot.Ffi]."
                .into(),
        ]);
        let file = |text: String| text.trim_end().to_owned() + "\n";
        Self {
            ml: file(format!("{mark}{helpers}{types}{}", text.ml)),
            mli: file(format!("{mark}{about}\n{types}{}", text.mli)),
            declared: header.functions.len(),
            bound: safeties.len(),
            unsafe_: safeties.iter().filter(|&&is_safe| !is_safe).count(),
            left_out: writer.left_out,
        }
    }
}

impl Writer<'_> {
    /// Writes a function that can have a stand-in.
    fn call(&mut self, name: &str, call: &Call, about: &str) {
        let replaced = call.signature(true);
        let cell =
            format!("let {name}'stand_in : ({replaced}) option Stdlib.ref = Stdlib.ref None\n");
        let definition = format!("{cell}\n{}", call.replaceable(name, false));
        (self.functions).value(name, &call.signature(false), about, &definition);
        let setter =
            format!("let {name} f = if Riot.Ffi.simulated then {name}'stand_in.contents <- Some f");
        self.stand_ins.ml += &format!("{setter}\n");
        self.stand_ins.mli += &format!("val {name} : ({replaced}) -> unit\n");
    }

    /// Tells whether it is safe, unless it is left out.
    fn function(&mut self, function: &Function) -> Option<bool> {
        let bound = function::bind(self.header, self.structs, function);
        let note = |reason| self.left_out.push((function.name.clone(), reason));
        let Bound {
            call,
            hazards,
            notes,
        } = bound.map_err(note).ok()?;
        let prefix = if hazards.is_empty() { "" } else { "unsafe_" };
        let name = self.names.lower(&format!("{prefix}{}", function.name));

        let arguments: String = call
            .arguments
            .iter()
            .map(|it| format!(" {}", it.name))
            .collect();
        let arguments = if arguments.is_empty() {
            " ()"
        } else {
            &arguments
        };
        let mut usage = format!(
            "[{name}{arguments}] calls {}",
            function::prototype(function)
        );
        if !call.outputs.is_empty() {
            let outputs = call.outputs.iter().map(|(name, _)| &**name);
            let results = Vec::from_iter(call.result.iter().map(|_| "result").chain(outputs));
            usage += &format!(", and gives [{}]", results.join(", "));
        }
        let parameters = function
            .parameters
            .iter()
            .flat_map(|it| (it.comment.escaped()).map(|text| format!("[{}]: {text}", it.name)));
        let warning = (!hazards.is_empty()).then(|| format!("Unsafe: {}", hazards.join(" ")));
        let about = ([usage + "."].into_iter().chain(function.comment.escaped()))
            .chain(parameters.chain(notes).chain(warning));
        self.call(&name, &call, &document(about));
        if !call.has_callback() {
            self.workers.ml += &(call.replaceable(&name, true) + "\n");
            self.workers.mli += &format!("val {name} : {}\n", call.signature(false));
        }
        Some(hazards.is_empty())
    }

    /// A variable becomes a function that reads it, or gives its address if it is a struct.
    fn variable(&mut self, variable: &Variable) {
        let Variable {
            name,
            kind,
            comment,
        } = variable;
        let mut call = Call::new(name, &[&self.header.name]);
        call.line(format!(
            "OCAML_SAME(__typeof__({name}), {});",
            kind.spelling
        ));
        call.result = match &kind.kind {
            _ if !kind.can_be_spelt() => None,
            Kind::Struct(_) => Some(Value::pointer(
                self.structs.given(kind),
                false,
                &format!("&{name}"),
            )),
            Kind::Array(first, _) => Some(Value::pointer(self.structs.given(first), false, name)),
            _ => function::value(self.structs, &mut call, kind, name),
        };
        if call.result.is_none() {
            let reason = format!("it is a variable of type {}", kind.spelling);
            return self.left_out.push((name.clone(), reason));
        }
        let about = format!(
            "The variable {}.",
            code(&format!("{name}: {}", kind.spelling))
        );
        let name = self.names.lower(name);
        self.call(
            &name,
            &call,
            &document([about].into_iter().chain(comment.escaped())),
        );
    }

    /// A driver that takes pins needs a way to name one, which RIOT has only as a macro.
    fn pin(&mut self) {
        let header = self.header;
        let Some((pin, number)) = header
            .pin
            .as_ref()
            .and_then(|pin| Some((pin, pin.number()?)))
        else {
            return;
        };
        let is_pin = |kind: &Type| kind.unqualified() == "gpio_t";
        let mut parameters = header.functions.iter().flat_map(|it| &it.parameters);
        let mut structs = header
            .structs
            .keys()
            .filter(|key| self.structs.has_module(key));
        if parameters.any(|it| is_pin(&it.kind)) || structs.any(|it| header.has_field(it, &is_pin))
        {
            let mut call = Call::new("GPIO_PIN", &[&header.name]);
            for name in ["port", "pin"] {
                call.pass(name, &Number::int(8, false).parameter(), "int");
            }
            call.line(number.check(pin, false));
            call.result = Some(Value::number(number, "(gpio_t)GPIO_PIN(_0, _1)"));
            let name = self.names.lower("gpio_pin");
            self.call(
                &name,
                &call,
                &document([format!("[{name} port pin] is [GPIO_PIN(port, pin)].")]),
            );
        }
    }

    fn constant(&mut self, constant: &Constant, text: &mut Text) {
        let Constant {
            name,
            value,
            comment,
        } = constant;
        let (ocaml, literal, c) = match *value {
            value if (MIN_INT.into()..=MAX_INT.into()).contains(&value) => {
                ("int", value.to_string(), value.to_string())
            }
            value if (i32::MIN.into()..=u32::MAX.into()).contains(&value) => (
                "int32",
                format!("{:#x}l", value as u32),
                format!("{value}LL"),
            ),
            value => (
                "int64",
                format!("{:#x}L", value as u64),
                format!("{:#x}ULL", value as u64),
            ),
        };
        let (lower, header) = (self.names.lower(&name.to_lowercase()), &self.header.name);
        let about = [format!("[{name}] is {value}.")]
            .into_iter()
            .chain(comment.escaped());
        let about = document([Vec::from_iter(about).join(" ")]);
        let definition =
            format!("let {lower} = constant' {{|{header}|}} \"{name} == {c}\" ({literal})\n");
        text.value(&lower, ocaml, &about, &definition);
    }
}
