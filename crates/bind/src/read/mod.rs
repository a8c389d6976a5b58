//! From a header to its declarations, with libclang.

mod types;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clang::diagnostic::Severity;
use clang::token::TokenKind;
use clang::{Clang, Entity, EntityKind, EvaluationResult, Index, Linkage};
use clang::{TranslationUnit, TypeKind, Unsaved};

use crate::Request;
use crate::comment::Comment;
use crate::header::*;
use crate::source::{self, Files};

/// The file that clang is given, which is only in memory.
const SOURCE: &str = "ocaml-riot-bind.c";
/// What shims include before the header, which may rely on it.
const PRELUDE: &str =
    "#include <assert.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n";
const SAUL: &str = "saul_reg.h";
const PROBE: &str = "ocaml_riot_probe_";

struct Reader<'a> {
    request: &'a Request<'a>,
    header: Header,
    /// The file that the request names.
    path: PathBuf,
    is_system: bool,
    files: Files,
    /// The first typedef of each struct.
    typedefs: HashMap<String, String>,
}

pub fn header(request: &Request) -> Result<Header> {
    source::check_name(request.header)?;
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
    let (path, is_system) = (file.get_path(), source::is_system(file));
    let name = source::include_name(request.header, file)?;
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
        header: Header {
            name,
            ..Header::default()
        },
        path,
        is_system,
        files: Files::default(),
        typedefs: HashMap::new(),
    };
    let macros = reader.declarations(&unit);

    let probe = |(n, name): (usize, &Constant)| {
        format!(
            "static const __typeof__(({0})) {PROBE}{n} = ({0});\n",
            name.name
        )
    };
    let probes: String = macros.iter().enumerate().map(probe).collect();
    reader.macros(macros, &parse(&format!("{text}{probes}"))?);

    let params = format!("{}_params.h", request.header.trim_end_matches(".h"));
    let alone = parse(&format!("{text}#include \"{params}\"\n"))?;
    if let Some(file) = included(&alone) {
        let params = source::include_name(&params, file)?;
        match first_error(&alone) {
            None => reader.defaults(vec![params], &alone),
            // Some rely on what RIOT's own auto_init includes before them.
            Some(error) => {
                let unit = parse(&format!(
                    "{text}#include \"{SAUL}\"\n#include \"{params}\"\n"
                ))?;
                match first_error(&unit) {
                    None => reader.defaults(vec![SAUL.into(), params], &unit),
                    Some(_) => reader.leave_out(params, &format!("clang cannot read it: {error}")),
                }
            }
        }
    }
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

    fn comment(&mut self, entity: Entity) -> Comment {
        let raw = self.files.comment(entity).unwrap_or_default();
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
                    let comment = self.comment(entity);
                    let variable = self.variable(entity, comment);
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
                let constants = self.constants(entity);
                self.header.constants.extend(constants);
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

    /// An enum's public enumerators.
    fn constants(&mut self, enumeration: Entity) -> Vec<Constant> {
        let constant = |(enumerator, value)| Constant {
            name: name_of(enumerator),
            value,
            comment: self.comment(enumerator),
        };
        let all = enumerators(enumeration).into_iter().map(constant);
        all.filter(|it| !it.name.starts_with('_')).collect()
    }

    fn variable(&mut self, entity: Entity, comment: Comment) -> Option<Variable> {
        Some(Variable {
            name: name_of(entity),
            kind: self.kind(entity.get_type()?),
            comment,
        })
    }

    fn function(&mut self, entity: Entity, is_also_macro: bool) -> Option<Function> {
        let (raw, mut parameters) = (self.files.comment(entity).unwrap_or_default(), Vec::new());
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
        let tokens = range.tokenize();
        let signs = tokens
            .iter()
            .filter(|it| it.get_kind() == TokenKind::Punctuation);
        let signs: Vec<_> = signs.map(|it| it.get_spelling()).collect();
        let count = |sign: &str| signs.iter().filter(|it| *it == sign).count();
        if entity.is_function_like_macro() {
            self.leave_out(name, "it is a macro with arguments");
        } else if count("(") != count(")") || count("{") + count("}") + count(";") > 0 {
            self.leave_out(name, "it is a macro that is no integer");
        } else if tokens.len() > 1 {
            let raw = self.files.comment_after(range.get_end());
            let comment = Comment::of(&raw.unwrap_or_default(), self.request.copies_comments);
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

    fn defaults(&mut self, headers: Vec<String>, unit: &TranslationUnit) {
        let path = included(unit).map(|file| file.get_path());
        for entity in unit.get_entity().get_children() {
            if entity.get_kind() == EntityKind::VarDecl
                && name_of(entity).contains("param")
                && file_of(entity) == path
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
                    headers: headers.clone(),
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
}
