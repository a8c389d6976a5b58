//! Structs: a type for a pointer to each, and a module that makes them and reaches their fields.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::call::{Call, Value};
use crate::comment::{code, document, escape};
use crate::header::{Defaults, Field, Header, Kind, Type};
use crate::module::Text;
use crate::names::{Names, identifier};
use crate::number::Number;
use crate::{function, guess};

/// The types that the module itself uses.
const TYPES: &str = "unit bool int int32 int64 float string bytes option array ro rw memory fields";

pub struct Structs<'a> {
    header: &'a Header,
    /// The type of each, by its key.
    types: BTreeMap<&'a str, String>,
    /// The module of those that have one.
    modules: BTreeMap<&'a str, String>,
    /// Those whose type has been asked for.
    mentioned: RefCell<BTreeSet<String>>,
}

impl<'a> Structs<'a> {
    /// The header's own structs get a module, as do those that its declarations name and all within them.
    pub fn of(header: &'a Header) -> Self {
        let parameters = header.functions.iter().flat_map(|it| &it.parameters);
        let named = (parameters.chain(&header.variables).map(|it| &it.kind))
            .chain(header.functions.iter().map(|it| &it.result))
            .chain(header.defaults.iter().map(|it| &it.element));
        let own = header.structs.iter().filter(|(_, it)| it.is_own);
        let mut wanted: Vec<_> = (named.filter_map(|it| it.target().unwrap_or(it).key()))
            .chain(own.map(|(key, _)| &**key))
            .collect();
        let mut names = Names::without("Riot Stdlib Worker Stand_in");
        let mut modules = BTreeMap::new();
        while let Some(key) = wanted.pop() {
            if header.structs[key].fields.is_some() && !modules.contains_key(key) {
                modules.insert(key, names.module(&header.structs[key].name));
                wanted.extend(
                    header
                        .fields(key)
                        .iter()
                        .filter_map(|it| element(&it.kind).key()),
                );
            }
        }
        let (mut names, all) = (Names::without(TYPES), header.structs.iter());
        Self {
            header,
            types: all
                .map(|(key, it)| (&**key, names.lower(&it.name)))
                .collect(),
            modules,
            mentioned: RefCell::default(),
        }
    }

    pub fn has_module(&self, key: &str) -> bool {
        self.modules.contains_key(key)
    }

    /// The name of its type.
    pub fn name(&self, key: &str) -> &str {
        self.mentioned.borrow_mut().insert(key.into());
        &self.types[key]
    }

    fn pointer(&self, target: &Type, if_const: &str) -> String {
        let access = if target.is_const { if_const } else { "rw" };
        format!(
            "{access} {}",
            target.key().map_or("memory", |key| self.name(key))
        )
    }

    /// The type of a pointer that C takes.
    pub fn taken(&self, target: &Type) -> String {
        self.pointer(target, "_")
    }

    /// The type of a pointer that C gives.
    pub fn given(&self, target: &Type) -> String {
        self.pointer(target, "ro")
    }

    /// The fields, each with its name in OCaml.
    fn fields(&self, key: &str) -> Vec<(String, &'a Field)> {
        let mut names = Names::without("create create_array read write contents");
        let fields = self.header.fields(key).iter();
        fields.map(|it| (names.lower(&it.path), it)).collect()
    }

    /// The record of a flat struct, and the label of each field. `call` is to check their types.
    pub fn record(&self, call: &mut Call, key: &str) -> (String, Vec<(String, &'a Field, Number)>) {
        let module = &self.modules[key];
        let labelled = |(name, field): (String, &'a Field)| {
            call.line(check(key, field));
            Some((format!("{module}.{name}"), field, field.kind.number()?))
        };
        let fields = self.fields(key).into_iter().filter_map(labelled);
        (format!("{module}.fields"), fields.collect())
    }

    /// The definitions of the types that have been mentioned, which are the same in both files.
    pub fn types(&self) -> String {
        let define = |key: &String| {
            let tag = identifier(&key.replace("struct ", "").replace("union ", ""));
            let (name, tag) = (&self.types[&**key], Names::without("").lower(&tag));
            format!("type 'access {name} = ([ `{tag} ], 'access) Riot.Ffi.pointer\n")
        };
        self.mentioned.borrow().iter().map(define).collect()
    }

    /// Writes the modules, and notes the fields that they leave out.
    pub fn modules(&self, text: &mut Text, left_out: &mut Vec<(String, String)>) {
        for (key, module) in &self.modules {
            let mut inner = self.makers(key);
            let (mut names, mut cell) = (Names::without("create create_array read write"), 0);
            let fields = self.fields(key);
            fields.iter().for_each(|(name, _)| _ = names.lower(name));
            let mut setters = Vec::new();
            for (name, field) in &fields {
                match self.accessors(key, name, field, cell, &mut names, &mut inner) {
                    Some(setter) => setters.push(setter),
                    None => left_out.push((
                        format!("{}.{}", self.header.structs[*key].name, field.path),
                        format!("it is a field of type {}", field.kind.spelling),
                    )),
                }
                cell += self.header.cells(&field.kind);
            }
            if self.header.is_flat(key) {
                self.whole(key, &setters, &mut inner);
            }
            let about = self.header.structs[*key].comment.escaped();
            text.nest(
                module,
                &document([code(key)].into_iter().chain(about)),
                &inner,
            );
        }
    }

    fn data_call(&self, key: &str, what: &str) -> Call {
        let label = format!("{}.{what}", identifier(&self.header.structs[key].name));
        let mut call = Call::new(&label, &[&self.header.name]);
        call.mode = "data ";
        call
    }

    fn makers(&self, key: &str) -> Text {
        let (mut call, name) = (self.data_call(key, "size"), self.name(key));
        let size = format!("OCAML_SIZE({key}, {})", self.header.struct_cells(key));
        call.result = Some(Value::number(Number::int(32, false), &size));
        let (prefix, warning) = match self.header.is_open_ended(key) {
            true => (
                "unsafe_",
                " Unsafe: it has no room for the array at its end.",
            ),
            false => ("", ""),
        };
        Text {
            ml: format!(
                "{}\nlet {prefix}create () = Ffi'.create ~size:(size' ())\n\
                 let {prefix}create_array count = Ffi'.create_array ~size:(size' ()) count\n\n",
                call.plain("size'")
            ),
            mli: format!(
                "val {prefix}create : unit -> rw {name}\n\
                 (** All zeros, in C's heap, where it stays.{warning} *)\n\n\
                 val {prefix}create_array : int -> rw {name} array\n\
                 (** That many, one after the other. *)\n\n"
            ),
        }
    }

    /// Whether a wrong value in this field could lead C astray.
    fn is_hazard(&self, key: &str, field: &Field) -> bool {
        let has = |test: fn(&Type) -> bool| self.header.has_field(key, &test);
        let kind = element(&field.kind);
        let may_count = guess::is_integer(&field.kind) && !kind.is_named;
        guess::is_data_pointer(kind)
            || may_count && has(guess::has_elements)
            || field.is_in_union && has(|it| matches!(it.kind, Kind::Pointer(_)))
    }

    /// Writes what reads a field and what writes it. Gives the name of the latter, which may be empty.
    fn accessors(
        &self,
        key: &str,
        name: &str,
        field: &Field,
        cell: usize,
        names: &mut Names,
        text: &mut Text,
    ) -> Option<String> {
        let kind = element(&field.kind);
        let begin = |access: &str| {
            let mut call = self.data_call(key, &identifier(&field.path));
            call.line(check(key, field));
            call.pass("it", "pointer", &format!("{access} {}", self.name(key)));
            let (mut path, mut cell) = (field.path.clone(), cell.to_string());
            if let Kind::Array(_, length) = field.kind.kind {
                let last = length?.checked_sub(1)?;
                call.pass("index", &format!("0..{last}"), "int");
                (path, cell) = (
                    path + "[_1]",
                    format!("{cell} + _1 * {}", self.header.cells(kind)),
                );
            }
            Some((call, format!("{key}, _0, {path}, {cell}")))
        };
        let member = kind.number().map_or('p', Number::member);
        let is_hazard = self.is_hazard(key, field);
        let mut getter;
        if let Some(inner) = kind.key() {
            let place;
            (getter, place) = begin("'access")?;
            let access = if kind.is_const { "ro" } else { "'access" };
            let pointer = format!("{access} {}", self.name(inner));
            getter.result = Some(Value::pointer(
                pointer,
                false,
                &format!("OCAML_PART({place})"),
            ));
        } else {
            let place;
            (getter, place) = begin("_")?;
            let place = format!("OCAML_FIELD({place}, {member})");
            // Unless it is `const`, a field's `char *` may be a buffer that no zero ends.
            let value = match kind.target() {
                Some(target) if !target.is_const && target.number() == Some(Number::Char) => {
                    Value::pointer(self.given(target), true, &place)
                }
                _ => function::value(self, &mut getter, kind, &place)?,
            };
            getter.result = Some(value);
        }
        let is_doubtful = field.is_in_union && is_hazard && kind.number().is_none();
        let getter_name = match is_doubtful {
            true => names.lower(&format!("unsafe_{name}")),
            false => name.to_owned(),
        };
        let declared = code(&format!("{}: {}", field.path, field.kind.spelling));
        let declared = Some(declared).filter(|_| field.kind.can_be_spelt());
        let about = document(declared.into_iter().chain(field.comment.escaped()));
        text.value(
            &getter_name,
            &getter.signature(false),
            &about,
            &getter.plain(&getter_name),
        );
        if kind.is_const || kind.key().is_some() {
            return Some(String::new());
        }

        let (mut setter, place) = begin("rw")?;
        let value = match (kind.number(), kind.target()) {
            (Some(number), _) => setter.pass_number("value", kind, number),
            (_, target) => {
                let pointer = self.taken(target?);
                let variable = setter.argument("value", &format!("{pointer} option"));
                setter.operand(
                    "value",
                    "pointer",
                    &pointer,
                    &format!("(Ffi'.or_null {variable})"),
                )
            }
        };
        setter.line(format!("OCAML_FIELD({place}, {member}) = {value};"));
        let prefix = if is_hazard { "unsafe_set" } else { "set" };
        let name = names.lower(&format!("{prefix}_{}", field.path));
        let warning = "Unsafe: C may take it for the place or the size of some memory.";
        let about = document(is_hazard.then(|| warning.to_owned()));
        text.value(
            &name,
            &setter.signature(false),
            &about,
            &setter.plain(&name),
        );
        Some(name)
    }

    /// The record of a flat struct.
    fn whole(&self, key: &str, setters: &[String], text: &mut Text) {
        let (mut labels, mut reads, mut writes) = (String::new(), String::new(), String::new());
        for ((name, field), setter) in self.fields(key).iter().zip(setters) {
            let ocaml = field.kind.number().map_or("", Number::ocaml);
            labels += &format!("{name} : {ocaml}; ");
            reads += &format!("{name} = {name} it'; ");
            writes += &format!("{setter} it' fields'.{name}; ");
        }
        let (record, name) = (format!("type fields = {{ {labels}}}\n\n"), self.name(key));
        text.ml += &record;
        text.mli += &record;
        let read = format!("let read it' = {{ {reads}}}\n");
        text.value("read", &format!("_ {name} -> fields"), "", &read);
        let write = format!("let write it' fields' = {writes}()\n");
        text.value("write", &format!("rw {name} -> fields -> unit"), "", &write);
    }

    /// Writes the function that copies a driver's default parameters.
    pub fn defaults(&self, defaults: &Defaults, name: &str, text: &mut Text) {
        let Defaults {
            headers,
            name: array,
            element,
            ..
        } = defaults;
        let Some((key, module)) = element
            .key()
            .filter(|key| !self.header.is_open_ended(key))
            .and_then(|key| self.modules.get_key_value(key))
        else {
            return;
        };
        let included = [&self.header.name].into_iter().chain(headers);
        let mut call = Call::new(array, &Vec::from_iter(included.map(String::as_str)));
        call.mode = "data ";
        call.pass("index", "unsigned", "int");
        call.pass("into", "pointer", &format!("rw {}", self.name(key)));
        call.line(format!("OCAML_SAME(__typeof__({array}[0]), {key});"));
        let cells = self.first_cells(defaults, key, "").join(", ");
        let copy = format!("OCAML_DEFAULTS({array}, _0, _1, {cells})");
        call.result = Some(Value::number(Number::Bool, &copy));
        let definition = format!(
            "{}\nlet {name} ?(index = 0) () =\n  let it = {module}.create () in\n  \
             match {name}' index it with\n  | true -> it\n  \
             | false -> Riot.Ffi.unsafe_free it; Stdlib.invalid_arg \"{array}: index is out of range\"\n",
            call.plain(&format!("{name}'"))
        );
        let header = escape(&headers[headers.len() - 1]);
        let about = format!(
            "A new copy of [{array}[index]] of [{header}]: the defaults, as the board and [CFLAGS] have set them."
        );
        let signature = format!("?index:int -> unit -> rw {}", self.name(key));
        text.value(name, &signature, &document([about]), &definition);
    }

    /// The initialisers of the cells that stand for the first defaults, on a simulator without the header.
    fn first_cells(&self, defaults: &Defaults, key: &str, prefix: &str) -> Vec<String> {
        let cells = |field: &Field| {
            let path = format!("{prefix}{}", field.path);
            match (&field.kind.kind, defaults.values.get(&path)) {
                (Kind::Struct(inner), _) => self.first_cells(defaults, inner, &format!("{path}.")),
                (Kind::Number(it), Some(value)) => {
                    vec![format!("{{ .{} = {value} }}", it.member())]
                }
                _ => vec!["{ 0 }".to_owned(); self.header.cells(&field.kind)],
            }
        };
        self.header.fields(key).iter().flat_map(cells).collect()
    }
}

/// The elements of an array, or else the type itself.
fn element(kind: &Type) -> &Type {
    match &kind.kind {
        Kind::Array(element, _) => element,
        _ => kind,
    }
}

/// C that fails to compile unless the field still has its type. C does not tell that of a bit field.
fn check(key: &str, field: &Field) -> Option<String> {
    let Field { path, kind, .. } = field;
    (!field.is_bit_field && kind.can_be_spelt())
        .then(|| format!("OCAML_FIELD_IS({key}, {path}, {});", kind.spelling))
}
