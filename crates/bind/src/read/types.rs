//! From clang's types to ours.

use clang::{Entity, EntityKind, TypeKind};

use super::{Reader, enumerators, key_of, name_of};
use crate::header::{Field, Kind, Struct, Type};
use crate::number::Number;
use crate::source;

impl Reader<'_> {
    pub(super) fn kind(&mut self, written: clang::Type) -> Type {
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
        let enumeration = bare.get_declaration().filter(|_| is_enum);
        Type {
            spelling: source::spelling(written),
            enumerators: enumeration.map_or(Vec::new(), |it| self.constants(it)),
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
