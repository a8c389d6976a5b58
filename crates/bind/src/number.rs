//! C's numbers, and what each is in OCaml.

use crate::header::Type;

pub const MAX_INT: i64 = (1 << 30) - 1;
pub const MIN_INT: i64 = -(1 << 30);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool,
    /// An `int` from the first to the second.
    Int(i64, i64),
    /// A `char`, which counts as unsigned everywhere, as it is on the boards.
    Char,
    Int32 {
        is_signed: bool,
    },
    Int64,
    Float,
}

impl Number {
    /// An `int` that an integer of so many bits holds.
    pub fn int(bits: u32, is_signed: bool) -> Self {
        let top = 1_i64 << (bits.clamp(1, 32) - u32::from(is_signed));
        let least = if is_signed { -top } else { 0 };
        Self::Int(least.max(MIN_INT), (top - 1).min(MAX_INT))
    }

    /// A type of the C library, by its name, so that it is the same in OCaml on every board.
    pub fn standard(name: &str) -> Option<Self> {
        match name {
            "size_t" => return Some(Self::int(32, false)),
            "ssize_t" | "ptrdiff_t" => return Some(Self::int(32, true)),
            "intmax_t" | "uintmax_t" | "time_t" => return Some(Self::Int64),
            _ => {}
        }
        let is_signed = !name.starts_with('u');
        let rest = name.strip_prefix('u').unwrap_or(name).strip_prefix("int")?;
        let rest = rest
            .trim_start_matches("_fast")
            .trim_start_matches("_least");
        match rest {
            "8_t" => Some(Self::int(8, is_signed)),
            "16_t" => Some(Self::int(16, is_signed)),
            "32_t" | "ptr_t" => Some(Self::Int32 { is_signed }),
            "64_t" => Some(Self::Int64),
            _ => None,
        }
    }

    /// An enum that counts up takes its enumerators. Any other may be flags, and takes their unions too.
    pub fn enumeration(values: &[i64]) -> Self {
        let least = values.iter().copied().min().unwrap_or(0).max(MIN_INT);
        let most = values.iter().copied().max().unwrap_or(0).min(MAX_INT);
        let counts = most - least < values.len() as i64 && (least, most) != (1, 2);
        if least > most {
            Self::int(32, false)
        } else if counts || least < 0 {
            Self::Int(least, most)
        } else {
            Self::Int(
                0,
                values.iter().fold(0, |all, it| all | it) & MAX_INT | most,
            )
        }
    }

    pub fn ocaml(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int(..) | Self::Char => "int",
            Self::Int32 { .. } => "int32",
            Self::Int64 => "int64",
            Self::Float => "float",
        }
    }

    pub fn range(self) -> Option<(i64, i64)> {
        match self {
            Self::Int(least, most) => Some((least, most)),
            Self::Char => Some((0, 255)),
            _ => None,
        }
    }

    /// What a shim's signature calls it as an argument.
    pub fn parameter(self) -> String {
        match self.range() {
            Some((0, MAX_INT)) => "unsigned".into(),
            Some((MIN_INT, MAX_INT)) | None => self.ocaml().into(),
            Some((least, most)) => format!("{least}..{most}"),
        }
    }

    /// The same as a result. `Riot.Ffi` reads a cell with the function of this name.
    pub fn answer(self) -> &'static str {
        match self {
            Self::Int(0.., _) | Self::Char => "unsigned",
            Self::Int32 { is_signed: false } => "uint32",
            _ => self.ocaml(),
        }
    }

    /// The member of a cell that holds it.
    pub fn member(self) -> char {
        if self == Self::Float { 'f' } else { 'i' }
    }

    /// Goes before a value on its way to C or back, where C's own conversion would extend a sign.
    pub fn cast(self, is_argument: bool) -> &'static str {
        match self {
            Self::Char => "(unsigned char)",
            Self::Int32 { is_signed: false } if is_argument => "(uint32_t)",
            _ => "",
        }
    }

    /// C that fails to compile unless the type can still cross in this way.
    pub fn check(self, kind: &Type, is_argument: bool) -> Option<String> {
        let name = (kind.is_named && kind.can_be_spelt()).then(|| kind.unqualified())?;
        let is_signed = u8::from(matches!(self.answer(), "int" | "int32"));
        Some(match self {
            Self::Bool => format!("OCAML_SAME({name}, _Bool);"),
            Self::Char => format!("OCAML_SIZED({name}, 1);"),
            Self::Int64 | Self::Float => format!("OCAML_SIZED({name}, {});", kind.bytes),
            _ if !is_argument => format!("OCAML_SIGNED({name}, {is_signed});"),
            Self::Int(least, most) => format!("OCAML_HOLDS({name}, {least}, {most});"),
            Self::Int32 { is_signed: true } => {
                format!("OCAML_HOLDS({name}, INT32_MIN, INT32_MAX);")
            }
            Self::Int32 { .. } => format!("OCAML_HOLDS({name}, 0, UINT32_MAX);"),
        })
    }
}
