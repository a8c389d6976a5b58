//! The types of generated programs, their declarations and their simplest values.

use super::{Generator, joined};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Unit,
    Int,
    Bool,
    Float,
    Int32,
    Int64,
    Nativeint,
    Exception,
    String,
    /// At least four of them.
    Bytes,
    Tuple(Vec<Type>),
    List(Box<Type>),
    Option(Box<Type>),
    Array(Box<Type>),
    Dynarray(Box<Type>),
    Ref(Box<Type>),
    /// A mutable place, built in one of the ways in `boxes.ml`.
    Box(Box<Type>),
    Lazy(Box<Type>),
    /// An object with the methods `get`, `set` and `step`, around a value of this type.
    Object(Box<Type>),
    Function(Box<Type>, Box<Type>),
    Record(usize),
    Variant(usize),
}

impl Type {
    pub const BOXED_NUMBERS: [Type; 4] = [Type::Float, Type::Int32, Type::Int64, Type::Nativeint];

    pub fn function(parameters: &[Type], result: &Type) -> Type {
        let curry = |result, parameter: &Type| {
            Type::Function(Box::new(parameter.clone()), Box::new(result))
        };
        parameters.iter().rev().fold(result.clone(), curry)
    }

    pub fn name(&self) -> String {
        match self {
            Type::Unit => "unit".into(),
            Type::Int => "int".into(),
            Type::Bool => "bool".into(),
            Type::Float => "float".into(),
            Type::Int32 => "int32".into(),
            Type::Int64 => "int64".into(),
            Type::Nativeint => "nativeint".into(),
            Type::Exception => "exn".into(),
            Type::String => "string".into(),
            Type::Bytes => "bytes".into(),
            Type::Box(item) => format!("{} Box.t", item.name()),
            Type::Tuple(parts) => format!("({})", joined(parts, " * ", Type::name)),
            Type::List(item) => format!("{} list", item.name()),
            Type::Option(item) => format!("{} option", item.name()),
            Type::Array(item) => format!("{} array", item.name()),
            Type::Dynarray(item) => format!("{} Dynarray.t", item.name()),
            Type::Ref(item) => format!("{} ref", item.name()),
            Type::Lazy(item) => format!("{} lazy_t", item.name()),
            Type::Object(item) => format!("{} cell", item.name()),
            Type::Function(parameter, result) => {
                format!("({} -> {})", parameter.name(), result.name())
            }
            Type::Record(index) => format!("r{index}"),
            Type::Variant(index) => format!("v{index}"),
        }
    }
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub mutable: bool,
}

/// A constructor of a variant, or an exception.
#[derive(Clone)]
pub struct Constructor {
    pub name: String,
    pub arguments: Vec<Type>,
}

impl Constructor {
    /// The constructor applied to one text for each argument: an expression or a pattern.
    pub fn apply(&self, argument: impl FnMut(&Type) -> String) -> String {
        if self.arguments.is_empty() {
            return self.name.clone();
        }
        format!(
            "{} ({})",
            self.name,
            joined(&self.arguments, ", ", argument)
        )
    }

    pub fn declaration(&self) -> String {
        if self.arguments.is_empty() {
            return self.name.clone();
        }
        format!(
            "{} of {}",
            self.name,
            joined(&self.arguments, " * ", Type::name)
        )
    }
}

impl Generator {
    fn scalar_type(&mut self) -> Type {
        match self.rng.u8(..12) {
            0..=2 if self.features.floats => Type::Float,
            3 if self.features.boxed_integers => Type::Int32,
            4 if self.features.boxed_integers => Type::Int64,
            5 => Type::Bool,
            6 => Type::String,
            7 if self.features.boxed_integers && self.chance(40) => Type::Nativeint,
            _ => Type::Int,
        }
    }

    /// A type that the program is likely to have values of already.
    pub(super) fn any_type(&mut self) -> Type {
        if self.pool.is_empty() || self.chance(45) {
            return self.scalar_type();
        }
        self.pool[self.rng.usize(..self.pool.len())].clone()
    }

    pub(super) fn some_types(&mut self, count: std::ops::RangeInclusive<usize>) -> Vec<Type> {
        (0..self.rng.usize(count))
            .map(|_| self.any_type())
            .collect()
    }

    /// Adds a type to the pool, and returns its declaration if it needs one.
    pub(super) fn new_type(&mut self) -> String {
        let item = Box::new(self.any_type());
        let ty = match self.rng.u8(..20) {
            0..=2 => return format!("type {}\n", self.new_record(None)),
            3..=5 => return self.new_variant(),
            6 => Type::List(item),
            7 => Type::Option(item),
            8 => Type::Array(item),
            9 => Type::Ref(item),
            10 if self.features.lazies => Type::Lazy(item),
            11 if self.features.objects => Type::Object(item),
            14 => Type::Bytes,
            15 => Type::Array(item),
            16 | 17 if self.features.boxes => Type::Box(item),
            12 | 13 => Type::function(&self.some_types(1..=3), &item),
            _ => Type::Tuple(self.some_types(2..=3)),
        };
        self.pool.push(ty);
        String::new()
    }

    /// A type that holds a `contents`, and has a constructor.
    pub(super) fn around(&mut self, contents: Type) -> Type {
        match self.rng.u8(..9) {
            0 => Type::Tuple(vec![self.any_type(), contents]),
            1 => Type::List(Box::new(contents)),
            2 => Type::Option(Box::new(contents)),
            3 => Type::Array(Box::new(contents)),
            4 | 5 => Type::Ref(Box::new(contents)),
            6 => Type::Lazy(Box::new(contents)),
            _ => Type::function(&[Type::Int], &contents),
        }
    }

    /// The declaration of a record, less its keyword. Its last field may be given.
    fn new_record(&mut self, last: Option<Type>) -> String {
        let index = self.records.len();
        let mut types = self.some_types(1..=5);
        if self.features.floats && self.chance(25) {
            types.fill(Type::Float);
        }
        types.extend(last);
        let fields: Vec<Field> = (0..)
            .zip(types)
            .map(|(field, ty)| Field {
                name: format!("r{index}_{field}"),
                ty,
                mutable: self.chance(45),
            })
            .collect();
        let body = joined(&fields, "; ", |field| {
            let mutable = if field.mutable { "mutable " } else { "" };
            format!("{mutable}{} : {}", field.name, field.ty.name())
        });
        self.records.push(fields);
        self.pool.push(Type::Record(index));
        format!("r{index} = {{ {body} }}")
    }

    /// The first constructor is never recursive, so that the type has a finite value.
    fn new_variant(&mut self) -> String {
        let index = self.variants.len();
        let tick = if self.chance(20) { "`" } else { "" };
        let constructors: Vec<Constructor> = (0..self.rng.usize(2..=6))
            .map(|number| {
                let mut arguments = self.some_types(0..=2);
                if number > 0 && self.chance(25) {
                    arguments.push(Type::Variant(index));
                }
                Constructor {
                    name: format!("{tick}C{index}_{number}"),
                    arguments,
                }
            })
            .collect();
        let body = self.add_variant(constructors);
        match tick {
            "" => format!("type v{index} = {body}\n"),
            _ => format!("type v{index} = [ {body} ]\n"),
        }
    }

    /// A variant that refers to itself directly, through a record, and through other blocks.
    pub(super) fn new_cyclic_variant(&mut self) -> String {
        let (index, record) = (self.variants.len(), Type::Record(self.records.len()));
        let own = Type::Variant(index);
        let constructors: Vec<Constructor> = (0..self.rng.usize(3..=6))
            .map(|number| {
                let mut arguments = self.some_types(0..=1);
                arguments.extend((number > 0).then(|| match self.rng.u8(..5) {
                    0 | 1 => own.clone(),
                    2 => record.clone(),
                    _ => self.around(own.clone()),
                }));
                Constructor {
                    name: format!("C{index}_{number}"),
                    arguments,
                }
            })
            .collect();
        let record = self.new_record(Some(own));
        self.cyclic.push(index);
        format!(
            "type v{index} = {} and {record}\n",
            self.add_variant(constructors)
        )
    }

    /// Returns the constructors as a declaration lists them.
    fn add_variant(&mut self, constructors: Vec<Constructor>) -> String {
        let body = joined(&constructors, " | ", Constructor::declaration);
        self.pool.push(Type::Variant(self.variants.len()));
        self.variants.push(constructors);
        body
    }

    /// Whether values of `ty` hold no code and no cycle, so that they can be compared, hashed and
    /// marshalled.
    pub(super) fn is_data(&self, ty: &Type) -> bool {
        self.is_plain(ty, true)
    }

    /// Whether values of `ty` are data that nothing can change.
    pub(super) fn is_constant(&self, ty: &Type) -> bool {
        self.is_plain(ty, false)
    }

    fn is_plain(&self, ty: &Type, may_change: bool) -> bool {
        let is_plain = |part: &Type| self.is_plain(part, may_change);
        match ty {
            Type::Function(..)
            | Type::Lazy(_)
            | Type::Object(_)
            | Type::Box(_)
            | Type::Dynarray(_)
            | Type::Exception => false,
            Type::Variant(index) if self.cyclic.contains(index) => false,
            Type::Bytes => may_change,
            Type::Tuple(parts) => parts.iter().all(is_plain),
            Type::List(item) | Type::Option(item) => is_plain(item),
            Type::Array(item) | Type::Ref(item) => may_change && is_plain(item),
            Type::Record(index) => self.records[*index]
                .iter()
                .all(|field| (may_change || !field.mutable) && is_plain(&field.ty)),
            Type::Variant(index) => self.variants[*index]
                .iter()
                .flat_map(|constructor| &constructor.arguments)
                .all(|argument| argument == ty || is_plain(argument)),
            _ => true,
        }
    }

    /// A closed value of `ty`, which the reducer puts in the place of an expression.
    pub(super) fn simplest(&self, ty: &Type) -> String {
        match ty {
            Type::Unit => "()".into(),
            Type::Int => "1".into(),
            Type::Bool => "true".into(),
            Type::Float => "1.5".into(),
            Type::Int32 => "1l".into(),
            Type::Int64 => "1L".into(),
            Type::Nativeint => "1n".into(),
            Type::Exception => "Exit".into(),
            Type::Dynarray(item) => format!("(Dynarray.make 1 {})", self.simplest(item)),
            Type::String => "\"s\"".into(),
            Type::Tuple(parts) => format!("({})", joined(parts, ", ", |part| self.simplest(part))),
            Type::Bytes => "(bytes \"\")".into(),
            Type::Box(item) => format!("(Box.make {})", self.simplest(item)),
            Type::List(_) => "[]".into(),
            Type::Option(_) => "None".into(),
            Type::Array(item) => format!("[| {} |]", self.simplest(item)),
            Type::Ref(item) => format!("(ref {})", self.simplest(item)),
            Type::Lazy(item) => format!("(lazy {})", self.simplest(item)),
            Type::Object(item) => format!("(new cell {})", self.simplest(item)),
            Type::Function(_, result) => format!("(fun _ -> {})", self.simplest(result)),
            Type::Record(index) => {
                let field =
                    |field: &Field| format!("{} = {}", field.name, self.simplest(&field.ty));
                format!("{{ {} }}", joined(&self.records[*index], "; ", field))
            }
            Type::Variant(index) => {
                format!(
                    "({} : v{index})",
                    self.variants[*index][0].apply(|argument| self.simplest(argument))
                )
            }
        }
    }
}
