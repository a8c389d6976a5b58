//! From a header to its declarations, with libclang.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use clang::diagnostic::Severity;
use clang::{Clang, Entity, EntityKind, EvaluationResult, Index, Linkage};
use clang::{TranslationUnit, TypeKind, Unsaved};

use crate::Request;
use crate::comment::Comment;
use crate::header::*;
use crate::number::Number;

/// The file that clang is given, which is only in memory.
const SOURCE: &str = "ocaml-riot-bind.c";
/// What shims include before the header, which may rely on it.
const PRELUDE: &str = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n";
const PROBE: &str = "ocaml_riot_probe_";

struct Reader<'a> {
    request: &'a Request<'a>,
    header: Header,
    /// The file that the request names.
    path: PathBuf,
    is_system: bool,
    /// The first typedef of each struct.
    typedefs: HashMap<String, String>,
}

pub fn header(request: &Request) -> Result<Header> {
    let clang = Clang::new().map_err(|cause| {
        anyhow!(
            "{cause}\nhelp: install libclang (`apt install libclang-dev`), or set LIBCLANG_PATH"
        )
    })?;
    let index = Index::new(&clang, false, false);
    let parse = |text: &str| {
        let own = [
            "-xc",
            "-I.",
            "-w",
            // Clang's own declaration of `strlen` would hide the `size_t` of the header's.
            "-fno-builtin",
            "-ferror-limit=0",
            "-fparse-all-comments",
        ];
        let flags: Vec<_> = (request.flags.iter().map(String::as_str).chain(own)).collect();
        let mut parser = index.parser(SOURCE);
        parser.arguments(&flags).detailed_preprocessing_record(true);
        let unit = parser.unsaved(&[Unsaved::new(SOURCE, text)]).parse();
        unit.context("clang does not accept these flags")
    };

    let mut text = format!("#include \"{}\"\n", request.header);
    let mut unit = parse(&text)?;
    let Some(file) = included(&unit) else {
        bail!(
            "cannot find {}\nhelp: add its folder with -I; for a header of RIOT, add its module to \
             USEMODULE and use `make ocaml-bind HEADER={0}`",
            request.header
        );
    };
    let (path, is_system) = (
        file.get_path(),
        file.get_location(1, 1).is_in_system_header(),
    );
    if first_error(&unit).is_some() {
        text = format!("{PRELUDE}{text}");
        unit = parse(&text)?;
    }
    if let Some(error) = first_error(&unit) {
        let remedy = match error.contains("file not found") {
            true => {
                "\nhelp: if it needs RIOT, add its module to USEMODULE and use `make ocaml-bind`"
            }
            false => "",
        };
        bail!("clang cannot read {}\n{error}{remedy}", request.header);
    }
    let mut reader = Reader {
        request,
        header: Header::default(),
        path,
        is_system,
        typedefs: HashMap::new(),
    };
    reader.header.name = reader.include_name();
    let macros = reader.declarations(&unit);

    let probe = |(n, name): (usize, &Constant)| {
        format!(
            "static const __typeof__(({0})) {PROBE}{n} = ({0});\n",
            name.name
        )
    };
    let probes: String = macros.iter().enumerate().map(probe).collect();
    reader.macros(macros, &parse(&format!("{text}{probes}"))?);

    let name = &reader.header.name;
    let params = format!("{}_params.h", name.strip_suffix(".h").unwrap_or(name));
    let unit = parse(&format!("{text}#include \"{params}\"\n"))?;
    reader.defaults(params, &unit);
    Ok(reader.header)
}

/// The file that the source's last `#include` has found.
fn included<'a>(unit: &'a TranslationUnit<'a>) -> Option<clang::source::File<'a>> {
    let mut entities = unit.get_entity().get_children().into_iter();
    let is_ours =
        |it: &Entity| it.get_kind() == EntityKind::InclusionDirective && it.is_in_main_file();
    entities.rfind(is_ours)?.get_file()
}

fn first_error(unit: &TranslationUnit) -> Option<String> {
    let mut diagnostics = unit.get_diagnostics().into_iter();
    let error = diagnostics.find(|it| it.get_severity() >= Severity::Error)?;
    Some(error.formatter().format())
}

fn name_of(entity: Entity) -> String {
    entity.get_name().unwrap_or_default()
}

fn file_of(entity: Entity) -> Option<PathBuf> {
    Some(
        entity
            .get_location()?
            .get_expansion_location()
            .file?
            .get_path(),
    )
}

fn integer(entity: Entity) -> Option<i128> {
    match entity.evaluate()? {
        EvaluationResult::SignedInteger(value) => Some(value.into()),
        EvaluationResult::UnsignedInteger(value) => Some(value.into()),
        _ => None,
    }
}

fn enumerators<'a>(enumeration: Entity<'a>) -> Vec<(Entity<'a>, i128)> {
    let enumeration = enumeration.get_definition().unwrap_or(enumeration);
    let underlying = enumeration.get_enum_underlying_type();
    let is_unsigned = underlying.is_some_and(|it| it.get_canonical_type().is_unsigned_integer());
    let value = |entity: Entity<'a>| {
        let (signed, unsigned) = entity.get_enum_constant_value()?;
        Some((
            entity,
            if is_unsigned {
                unsigned.into()
            } else {
                signed.into()
            },
        ))
    };
    let children = enumeration.get_children().into_iter();
    children.filter_map(value).collect()
}

/// C's spelling of a struct or a union, by its tag if it has one.
fn key_of(record: clang::Type) -> String {
    let declared = record.get_declaration().and_then(|it| it.get_type());
    declared.unwrap_or(record).get_display_name()
}

impl Reader<'_> {
    /// A header of the application goes by its path from there, since `-I` is not kept.
    fn include_name(&self) -> String {
        let here = env::current_dir().and_then(fs::canonicalize);
        let (here, path) = (here.unwrap_or_default(), fs::canonicalize(&self.path));
        match path.unwrap_or_default().strip_prefix(here) {
            Ok(relative) if !self.is_system => relative.to_string_lossy().into_owned(),
            _ => self.request.header.to_owned(),
        }
    }

    /// Whether it is the header's, or of one of its parts: `tally_regs.h`, or the C library's `bits`.
    fn is_own(&self, entity: Entity) -> bool {
        let stem = |path: &Path| {
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        file_of(entity).is_some_and(|file| {
            let is_bits = self.is_system && file.parent().is_some_and(|it| it.ends_with("bits"));
            file == self.path || is_bits || stem(&file).starts_with(&(stem(&self.path) + "_"))
        })
    }

    fn comment(&self, entity: Entity) -> Comment {
        let raw = entity.get_comment().unwrap_or_default();
        Comment::of(&raw, self.request.copies_comments)
    }

    fn leave_out(&mut self, name: String, reason: &str) {
        self.header.left_out.push((name, reason.into()));
    }

    /// Reads all but the macros, and gives those that may be numbers.
    fn declarations(&mut self, unit: &TranslationUnit) -> Vec<Constant> {
        let (all, mut defined) = (unit.get_entity().get_children(), BTreeSet::new());
        for &entity in &all {
            if entity.get_kind() == EntityKind::MacroDefinition {
                defined.insert(name_of(entity));
            } else if entity.get_kind() == EntityKind::TypedefDecl
                && let Some(named) = entity.get_type().map(|it| it.get_canonical_type())
                && named.get_kind() == TypeKind::Record
                && !name_of(entity).starts_with("__")
            {
                (self.typedefs.entry(key_of(named))).or_insert(name_of(entity));
            }
        }
        let (mut macros, mut seen) = (Vec::new(), BTreeSet::new());
        for entity in all {
            let (kind, name) = (entity.get_kind(), name_of(entity));
            if name == "gpio_t" && kind == EntityKind::TypedefDecl && defined.contains("GPIO_PIN") {
                self.header.pin = entity.get_type().map(|pin| self.kind(pin));
            }
            if !self.is_own(entity) {
                continue;
            }
            // Names with two underscores are the implementation's.
            let mut is_new = || !name.starts_with("__") && seen.insert((kind as u32, name.clone()));
            match kind {
                EntityKind::EnumDecl | EntityKind::StructDecl | EntityKind::UnionDecl => {
                    self.tagged(entity)
                }
                EntityKind::FunctionDecl if is_new() => {
                    let function = self.function(entity, defined.contains(&name));
                    self.header.functions.extend(function);
                }
                EntityKind::VarDecl if is_new() => {
                    let variable = self.variable(entity, self.comment(entity));
                    self.header.variables.extend(variable);
                }
                EntityKind::MacroDefinition if !name.starts_with('_') && is_new() => {
                    macros.extend(self.candidate(entity))
                }
                _ => {}
            }
        }
        let Header {
            functions,
            left_out,
            ..
        } = &mut self.header;
        left_out.retain(|(name, _)| functions.iter().all(|function| function.name != *name));
        macros
    }

    /// An enum, a struct or a union, and those that are declared within it.
    fn tagged(&mut self, entity: Entity) {
        match entity.get_kind() {
            EntityKind::EnumDecl if entity.is_definition() => {
                for (enumerator, value) in enumerators(entity) {
                    let (name, comment) = (name_of(enumerator), self.comment(enumerator));
                    let constant = Constant {
                        name,
                        value,
                        comment,
                    };
                    let is_public = !constant.name.starts_with('_');
                    self.header.constants.extend(is_public.then_some(constant));
                }
            }
            EntityKind::StructDecl | EntityKind::UnionDecl => {
                entity.get_type().map(|record| self.kind(record));
                entity
                    .get_children()
                    .into_iter()
                    .for_each(|it| self.tagged(it));
            }
            _ => {}
        }
    }

    fn variable(&mut self, entity: Entity, comment: Comment) -> Option<Variable> {
        Some(Variable {
            name: name_of(entity),
            kind: self.kind(entity.get_type()?),
            comment,
        })
    }

    fn function(&mut self, entity: Entity, is_also_macro: bool) -> Option<Function> {
        let (raw, mut parameters) = (entity.get_comment().unwrap_or_default(), Vec::new());
        for parameter in entity.get_arguments()? {
            let is_copied = self.request.copies_comments;
            let comment = Comment::of_parameter(&raw, &name_of(parameter), is_copied);
            parameters.push(self.variable(parameter, comment)?);
        }
        let mut children = entity.get_children().into_iter();
        let is_renamed = children.any(|child| child.get_kind() == EntityKind::AsmLabelAttr);
        let has_body = entity.is_inline_function() || entity.get_definition().is_some();
        let is_external = entity.get_linkage() == Some(Linkage::External);
        Some(Function {
            name: name_of(entity),
            result: self.kind(entity.get_result_type()?),
            is_variadic: entity.is_variadic() && !parameters.is_empty(),
            parameters,
            has_symbol: is_external && !has_body && !is_renamed && !is_also_macro,
            comment: self.comment(entity),
        })
    }

    /// A macro that is safe to try as an expression.
    fn candidate(&mut self, entity: Entity) -> Option<Constant> {
        let (name, range) = (name_of(entity), entity.get_range()?);
        let tokens: Vec<_> = range
            .tokenize()
            .iter()
            .map(|it| it.get_spelling())
            .collect();
        let count = |sign: &str| tokens.iter().filter(|token| *token == sign).count();
        if entity.is_function_like_macro() {
            self.leave_out(name, "it is a macro with arguments");
        } else if count("(") != count(")") || count("{") + count("}") + count(";") > 0 {
            self.leave_out(name, "it is a macro that is no integer");
        } else if tokens.len() > 1 {
            // Clang gives a macro no comment, so this takes the one on its last line.
            let end = range.get_end().get_file_location();
            let text = end.file?.get_contents().unwrap_or_default();
            let rest = text.get(end.offset as usize..).unwrap_or_default();
            let rest = rest.trim_start_matches([' ', '\t']);
            let closer = if rest.starts_with("/*") { "*/" } else { "\n" };
            let raw = rest.split(closer).next().filter(|it| it.starts_with('/'));
            let comment = Comment::of(raw.unwrap_or_default(), self.request.copies_comments);
            return Some(Constant {
                name,
                value: 0,
                comment,
            });
        }
        None
    }

    fn macros(&mut self, candidates: Vec<Constant>, probes: &TranslationUnit) {
        let diagnostics = probes.get_diagnostics().into_iter();
        let errors = diagnostics.filter(|it| it.get_severity() >= Severity::Error);
        let line = |it: clang::source::SourceLocation| it.get_expansion_location().line;
        let faulty: BTreeSet<_> = errors.map(|it| line(it.get_location())).collect();
        let value = |probe: Entity| {
            let index: usize = name_of(probe).strip_prefix(PROBE)?.parse().ok()?;
            let is_pointer = probe.get_type()?.get_canonical_type().get_kind() == TypeKind::Pointer;
            let is_sound = !is_pointer && !faulty.contains(&line(probe.get_location()?));
            Some((index, integer(probe).filter(|_| is_sound)?))
        };
        let probes = probes.get_entity().get_children().into_iter();
        let values: BTreeMap<_, _> = probes.filter_map(value).collect();
        for (index, constant) in candidates.into_iter().enumerate() {
            match values.get(&index) {
                _ if (self.header.constants.iter()).any(|it| it.name == constant.name) => {}
                Some(&value) => self.header.constants.push(Constant { value, ..constant }),
                None => self.leave_out(constant.name, "it is a macro that is no integer"),
            }
        }
    }

    fn defaults(&mut self, header: String, unit: &TranslationUnit) {
        let Some(path) = included(unit).map(|file| file.get_path()) else {
            return;
        };
        if let Some(error) = first_error(unit) {
            return self.leave_out(header, &format!("clang cannot read it: {error}"));
        }
        for entity in unit.get_entity().get_children() {
            if entity.get_kind() == EntityKind::VarDecl
                && name_of(entity).contains("param")
                && file_of(entity).as_ref() == Some(&path)
                && let Some(array) = entity.get_type()
                && let Kind::Array(element, Some(_)) = self.kind(array).kind
                && let Some(key) = element.key()
            {
                let mut values = BTreeMap::new();
                let first = entity
                    .get_children()
                    .last()
                    .and_then(|list| list.get_child(0));
                if let Some(first) = first {
                    self.initialisers(first, key, "", &mut values);
                }
                self.header.defaults.push(Defaults {
                    header: header.clone(),
                    name: name_of(entity),
                    element: *element,
                    values,
                });
            }
        }
    }

    /// Notes the numbers that a list in braces gives the fields of a struct.
    fn initialisers(
        &self,
        list: Entity,
        key: &str,
        prefix: &str,
        values: &mut BTreeMap<String, String>,
    ) {
        let (fields, mut next) = (self.header.fields(key), 0);
        for item in list.get_children() {
            let parts = item.get_children();
            let members = parts
                .iter()
                .filter(|it| it.get_kind() == EntityKind::MemberRef);
            let mut path = members.map(|&it| name_of(it)).collect::<Vec<_>>().join(".");
            let mut value = parts.last().copied().unwrap_or(item);
            if path.is_empty() {
                let in_turn = fields.get(next).map(|field| field.path.clone());
                (path, value) = (in_turn.unwrap_or_default(), item);
            }
            let position = fields.iter().position(|field| field.path == path);
            next = position.map_or(fields.len(), |position| position + 1);
            let path = format!("{prefix}{path}");
            if let Some(inner) = position.and_then(|position| fields[position].kind.key()) {
                self.initialisers(value, inner, &format!("{path}."), values);
            } else if let Some(EvaluationResult::Float(number)) = value.evaluate() {
                values.extend(number.is_finite().then(|| (path, format!("{number:?}"))));
            } else if let Some(number) = integer(value) {
                values.insert(path, (number as i64).to_string());
            }
        }
    }

    fn kind(&mut self, written: clang::Type) -> Type {
        // The typedefs that lead to the type itself, the outermost first.
        let (mut bare, mut typedefs) = (written, Vec::new());
        loop {
            let declaration = bare.get_declaration();
            let inner = match bare.get_kind() {
                TypeKind::Elaborated => bare.get_elaborated_type(),
                TypeKind::Typedef => {
                    typedefs.extend(declaration.map(name_of));
                    declaration.and_then(|it| it.get_typedef_underlying_type())
                }
                TypeKind::Unexposed => Some(bare.get_canonical_type()).filter(|it| *it != bare),
                _ => None,
            };
            let Some(inner) = inner else { break };
            bare = inner;
        }
        let standard = |name: &String| Number::standard(name.trim_start_matches('_'));
        let canonical = written.get_canonical_type();
        let is_const = canonical.is_const_qualified();
        let mut kind = match typedefs.iter().find_map(standard) {
            _ if typedefs.iter().any(|name| name.ends_with("va_list")) => Kind::Other,
            Some(number) => Kind::Number(number),
            None => self.bare(bare).unwrap_or(Kind::Other),
        };
        if let Kind::Array(element, _) = &mut kind {
            element.is_const |= is_const;
        }
        let is_enum = bare.get_kind() == TypeKind::Enum;
        Type {
            spelling: written.get_display_name(),
            is_const,
            is_named: typedefs
                .first()
                .map_or(is_enum, |it| standard(it).is_none()),
            bytes: canonical.get_sizeof().unwrap_or(0),
            kind,
        }
    }

    fn bare(&mut self, bare: clang::Type) -> Option<Kind> {
        use TypeKind::*;
        let is_signed = bare.is_signed_integer();
        Some(Kind::Number(match bare.get_kind() {
            Bool => Number::Bool,
            CharS | CharU => Number::Char,
            SChar | UChar => Number::int(8, is_signed),
            Short | UShort => Number::int(16, is_signed),
            Int | UInt => Number::int(32, is_signed),
            // It has 32 bits on the boards, whatever it has on the host.
            Long | ULong => Number::Int32 { is_signed },
            LongLong | ULongLong => Number::Int64,
            Float | Double | LongDouble => Number::Float,
            Enum => {
                let values = enumerators(bare.get_declaration()?).into_iter();
                Number::enumeration(&Vec::from_iter(values.map(|(_, value)| value as i64)))
            }
            Void => return Some(Kind::Void),
            Pointer => return Some(Kind::Pointer(self.kind(bare.get_pointee_type()?).into())),
            ConstantArray | IncompleteArray | VariableArray => {
                let element = self.kind(bare.get_element_type()?);
                return Some(Kind::Array(element.into(), bare.get_size()));
            }
            FunctionPrototype | FunctionNoPrototype => {
                let parameters = bare.get_argument_types().unwrap_or_default().into_iter();
                let parameters = parameters.map(|it| self.kind(it)).collect();
                let result = self.kind(bare.get_result_type()?);
                return Some(Kind::Function(result.into(), parameters));
            }
            Record => return self.record(bare).map(Kind::Struct),
            _ => return None,
        }))
    }

    /// Reads a struct or a union that has a name, once, and gives its key.
    fn record(&mut self, record: clang::Type) -> Option<String> {
        let key = Some(key_of(record)).filter(|key| !key.contains('('))?;
        if !self.header.structs.contains_key(&key) {
            // It may point to itself.
            self.header.structs.insert(key.clone(), Struct::default());
            let declaration = record.get_declaration()?;
            let tag = key.rsplit(' ').next().unwrap_or_default();
            let name = self.typedefs.get(&key).map_or(tag, |name| name).to_owned();
            let definition = declaration.get_definition();
            let is_own = self.is_own(definition.unwrap_or(declaration));
            // The C library shows the fields of a `FILE`, but they are its own.
            let is_private = tag.starts_with('_') && declaration.is_in_system_header();
            let definition = definition.filter(|_| !is_private);
            let read = Struct {
                is_own: is_own && !is_private,
                fields: definition.map(|it| self.fields(it, "", false)),
                comment: self.comment(declaration),
                name,
            };
            self.header.structs.insert(key.clone(), read);
        }
        Some(key)
    }

    fn fields(&mut self, record: Entity, prefix: &str, is_in_union: bool) -> Vec<Field> {
        let is_in_union = is_in_union || record.get_kind() == EntityKind::UnionDecl;
        let members = record.get_type().and_then(|it| it.get_fields());
        let mut fields = Vec::new();
        for member in members.unwrap_or_default() {
            let Some(written) = member.get_type() else {
                continue;
            };
            let name = Some(name_of(member)).filter(|name| !name.contains('('));
            let (name, canonical) = (name.unwrap_or_default(), written.get_canonical_type());
            let (path, mut kind) = (format!("{prefix}{name}"), self.kind(written));
            if canonical.get_kind() == TypeKind::Record && kind.key().is_none() {
                let prefix = if name.is_empty() { path } else { path + "." };
                let inner = canonical.get_declaration().into_iter();
                fields.extend(inner.flat_map(|it| self.fields(it, &prefix, is_in_union)));
            } else if !name.is_empty() {
                let bits = member.get_bit_field_width().filter(|&bits| bits < 31);
                if let (Some(bits), Kind::Number(number)) = (bits, &mut kind.kind)
                    && *number != Number::Bool
                {
                    *number = Number::int(bits as u32, canonical.is_signed_integer());
                    kind.is_named = false;
                }
                fields.push(Field {
                    path,
                    kind,
                    is_bit_field: member.is_bit_field(),
                    is_in_union,
                    comment: self.comment(member),
                });
            }
        }
        fields
    }
}
