//! What a header declares, without clang.

use std::collections::BTreeMap;

use crate::comment::Comment;
use crate::number::Number;

/// The spelling of a type that C cannot write down.
pub const UNNAMED: &str = "type without a name";

#[derive(Clone, Debug)]
pub struct Type {
    /// As the header writes it, or [`UNNAMED`]. It has no quotes or braces, so it is only ever a type.
    pub spelling: String,
    pub is_const: bool,
    /// Whether it is an enum, or a typedef that C does not define. Its meaning may then change.
    pub is_named: bool,
    pub bytes: usize,
    /// Empty unless it is an enum.
    pub enumerators: Vec<Constant>,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    Number(Number),
    Pointer(Box<Type>),
    Array(Box<Type>, Option<usize>),
    /// A key of [`Header::structs`].
    Struct(String),
    Function(Box<Type>, Vec<Type>),
    Other,
}

/// A parameter or a variable.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub kind: Type,
    pub comment: Comment,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub result: Type,
    pub parameters: Vec<Variable>,
    pub is_variadic: bool,
    /// Whether the linker knows it by its name, and a call in C is a call of that.
    pub has_symbol: bool,
    pub comment: Comment,
}

/// The members of a struct or a union without a name count as fields of the one around it.
#[derive(Debug)]
pub struct Field {
    /// As in `a.b`.
    pub path: String,
    pub kind: Type,
    pub is_bit_field: bool,
    pub is_in_union: bool,
    pub comment: Comment,
}

#[derive(Debug, Default)]
pub struct Struct {
    /// Its first typedef, or else its tag.
    pub name: String,
    /// `None` if the header keeps them to itself.
    pub fields: Option<Vec<Field>>,
    pub is_own: bool,
    pub comment: Comment,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub value: i128,
    pub comment: Comment,
}

/// An array of a driver's `*_params.h`.
#[derive(Debug)]
pub struct Defaults {
    /// What to include for it, that header last.
    pub headers: Vec<String>,
    pub name: String,
    pub element: Type,
    /// The numbers that its first element has, by their path.
    pub values: BTreeMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Header {
    /// As `#include` is to name it.
    pub name: String,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub constants: Vec<Constant>,
    pub defaults: Vec<Defaults>,
    /// By C's spelling.
    pub structs: BTreeMap<String, Struct>,
    /// RIOT's `gpio_t`, if `GPIO_PIN` makes one.
    pub pin: Option<Type>,
    /// Names, each with the reason.
    pub left_out: Vec<(String, String)>,
}

impl Type {
    pub fn number(&self) -> Option<Number> {
        match self.kind {
            Kind::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn key(&self) -> Option<&str> {
        match &self.kind {
            Kind::Struct(key) => Some(key),
            _ => None,
        }
    }

    /// What a pointer leads to, or an array that stands for one.
    pub fn target(&self) -> Option<&Self> {
        match &self.kind {
            Kind::Pointer(target) | Kind::Array(target, _) => Some(target),
            _ => None,
        }
    }

    /// Whether C can write it down.
    pub fn can_be_spelt(&self) -> bool {
        self.spelling != UNNAMED
    }

    /// The spelling of a number or a struct, for a variable.
    pub fn unqualified(&self) -> String {
        let words = self.spelling.split(' ');
        let words = words.filter(|word| !["const", "volatile"].contains(word));
        words.collect::<Vec<_>>().join(" ")
    }
}

impl Header {
    pub fn fields(&self, key: &str) -> &[Field] {
        self.structs[key].fields.as_deref().unwrap_or_default()
    }

    /// Whether a struct, or one within it, has a field for which `test` holds.
    pub fn has_field(&self, key: &str, test: &impl Fn(&Type) -> bool) -> bool {
        let holds = |field: &Field| {
            let mut kind = &field.kind;
            while let Kind::Array(element, _) = &kind.kind {
                kind = element;
            }
            test(&field.kind) || kind.key().is_some_and(|key| self.has_field(key, test))
        };
        self.fields(key).iter().any(holds)
    }

    /// Whether a struct is a few numbers, and so can be a record.
    pub fn is_flat(&self, key: &str) -> bool {
        let is_plain =
            |it: &Field| it.kind.number().is_some() && !it.kind.is_const && !it.is_in_union;
        (1..=12).contains(&self.fields(key).len()) && self.fields(key).iter().all(is_plain)
    }

    /// Whether a struct ends in an array that its size has no room for.
    pub fn is_open_ended(&self, key: &str) -> bool {
        self.has_field(key, &|it| matches!(it.kind, Kind::Array(_, None | Some(0))))
    }

    /// How many cells a value takes on a simulator that lacks the header.
    pub fn cells(&self, kind: &Type) -> usize {
        match &kind.kind {
            Kind::Array(element, length) => self.cells(element) * length.unwrap_or(0),
            Kind::Struct(key) => self.struct_cells(key),
            _ => 1,
        }
    }

    pub fn struct_cells(&self, key: &str) -> usize {
        self.fields(key).iter().map(|it| self.cells(&it.kind)).sum()
    }
}
