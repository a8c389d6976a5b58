//! How a Rust function becomes an OCaml `external`: see [`primitives!`](crate::primitives).

use crate::{Result, Role, Runtime, Service, Value, Vm};

/// What a primitive does with an argument. The optimiser believes it, so when in doubt, say
/// [`Use::Escape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// An int, a char or a constant constructor, passed as `i32`.
    Int,
    /// Passed as `bool`.
    Bool,
    /// Not looked at, and passed as `()`.
    Unit,
    /// Passed unboxed, as `f64`.
    Float,
    /// A `Float32.t`, passed unboxed, as `f32`.
    Single,
    /// An `int32` or a `nativeint`, passed unboxed, as `i32`.
    Int32,
    /// Passed unboxed, as `i64`.
    Int64,
    /// A [`Value`] of which only the header and raw bytes are read: a string or a float array.
    Read,
    /// Like `Read`, but the bytes may be written too.
    Write,
    /// A [`Value`] from which everything reachable may be read. Nothing is written or kept.
    Inspect,
    /// Like `Inspect`, but everything reachable may also be given new ints or bytes.
    Update,
    /// Like `Inspect`, but the result also shows which blocks are shared.
    Serialise,
    /// A [`Value`] that may be changed, stored or returned, as may all that it reaches. Only
    /// literals are never changed.
    Escape,
    /// Like `Escape`, but the block itself may be changed even if it is a literal.
    Overwrite,
}

/// What a primitive returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Unit,
    /// From `i32`, cut to 31 bits.
    Int,
    Bool,
    /// From `f64`. The program boxes it if it must, as it does the next four.
    Float,
    Single,
    Int32,
    Nativeint,
    Int64,
    /// A [`Value`] that is a new string.
    String,
    /// A [`Value`] made of ints, new blocks and the arguments that escape, now or earlier.
    Any,
    /// Nothing, from `Stop`: the primitive always raises or exits.
    Never,
}

/// What a call does besides returning its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, not even raising. A call whose result is unused is dropped.
    Pure,
    /// It may raise, or change the heap. It may run at build time.
    Local,
    /// It depends on, or acts on, the device, the moment or the collector. It runs on the device only.
    World,
}

/// A row of a [`primitives!`](crate::primitives) table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Primitive {
    /// The names that OCaml knows it by. Rows may share a name if their arity differs.
    pub names: &'static [&'static str],
    /// The path of its [`Entry`], which is generic in the board.
    pub path: &'static str,
    pub arguments: &'static [Use],
    pub returns: Returns,
    pub effect: Effect,
    pub roles: &'static [Role],
    pub needs: Option<&'static Service>,
}

impl Primitive {
    /// Whether it is one of the application's own externals, which has no row of ours.
    pub fn is_foreign(&self) -> bool {
        self.path.is_empty()
    }

    /// Whether it only computes a number from numbers, and so needs no heap and cannot stop.
    /// Native code calls such a primitive without listing it in the image.
    pub fn is_arithmetic(&self) -> bool {
        use {Returns as R, Use as U};
        let is_number =
            |usage: &U| matches!(usage, U::Int | U::Float | U::Single | U::Int32 | U::Int64);
        self.effect == Effect::Pure
            && self.needs.is_none()
            && self.arguments.iter().all(is_number)
            && !matches!(self.returns, R::Unit | R::String | R::Any | R::Never)
    }
}

/// What the interpreter calls. The result is a value or the low word of an unboxed number.
pub type Entry<B> = fn(&mut Vm<B>, Arguments) -> Result<u32>;

/// The operands of the instruction that calls a primitive.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub(crate) frame: *mut u32,
    /// The slot number of the next argument. Before the first come the mask and the count.
    pub(crate) next: *const u8,
}

impl Arguments {
    /// Takes the next word: a value, or part of an unboxed number.
    #[inline(always)]
    pub fn word(&mut self) -> u32 {
        // SAFETY: the compiler passes as many words as the primitive's row asks for, and
        // the verifier found their slots within the frame and set.
        unsafe {
            let word = self.frame.add(usize::from(self.next.read())).read();
            self.next = self.next.add(1);
            word
        }
    }

    /// How many words the call passes, if none has been taken yet.
    #[cfg(feature = "host")]
    pub(crate) fn count(&self) -> usize {
        // SAFETY: the verifier found the instruction whole, and its list starts with its length.
        unsafe { self.next.sub(1).read() }.into()
    }

    /// Takes the next two words.
    #[inline(always)]
    pub fn pair(&mut self) -> u64 {
        u64::from(self.word()) | u64::from(self.word()) << 32
    }
}

/// Lets a primitive that cannot fail return its result bare.
#[doc(hidden)]
pub trait Outcome<T> {
    fn outcome(self) -> Result<T>;
}

impl<T> Outcome<T> for Result<T> {
    #[inline(always)]
    fn outcome(self) -> Self {
        self
    }
}

impl<T> Outcome<T> for T {
    #[inline(always)]
    fn outcome(self) -> Result<T> {
        Ok(self)
    }
}

impl Runtime {
    /// Returns two words from an [`Entry`]: the upper one travels in the runtime.
    #[inline(always)]
    pub fn return_pair(&mut self, bits: u64) -> u32 {
        self.high = (bits >> 32) as u32;
        bits as u32
    }
}

/// What a row may put in the brackets after a role.
#[doc(hidden)]
pub mod detail {
    pub use crate::{Part::*, Relation::*};
}

/// The conversions that [`primitives!`](crate::primitives) puts around a function, named after
/// the variants of [`Use`] and [`Returns`].
#[doc(hidden)]
#[allow(non_snake_case)]
pub mod convert {
    pub mod argument {
        use crate::{Arguments, Value};

        macro_rules! takes {
            ($($name:ident($from:ident) -> $type:ty $body:block)*) => {$(
                #[inline(always)]
                #[allow(clippy::unused_unit)]
                pub fn $name($from: &mut Arguments) -> $type $body
            )*};
        }

        takes! {
            Int(from) -> i32 { Read(from).as_int() }
            Bool(from) -> bool { Read(from).as_bool() }
            Unit(_from) -> () {}
            Float(from) -> f64 { f64::from_bits(from.pair()) }
            Single(from) -> f32 { f32::from_bits(from.word()) }
            Int32(from) -> i32 { from.word() as i32 }
            Int64(from) -> i64 { from.pair() as i64 }
            Read(from) -> Value { Value(from.word()) }
        }
        pub use {Read as Escape, Read as Overwrite};
        pub use {Read as Write, Read as Inspect, Read as Update, Read as Serialise};
    }

    pub mod result {
        use super::super::Outcome;
        use crate::{Result, Runtime, Stop, Value};

        macro_rules! gives {
            ($($name:ident($runtime:ident, $result:ident: $type:ty) $body:block)*) => {$(
                #[inline(always)]
                pub fn $name($runtime: &mut Runtime, outcome: impl Outcome<$type>) -> Result<u32> {
                    outcome.outcome().map(|$result| $body)
                }
            )*};
        }

        gives! {
            Unit(_runtime, _nothing: ()) { Value::UNIT.bits() }
            Int(_runtime, number: i32) { Value::int(number).bits() }
            Bool(_runtime, truth: bool) { Value::bool(truth).bits() }
            Float(runtime, number: f64) { runtime.return_pair(number.to_bits()) }
            Single(_runtime, number: f32) { number.to_bits() }
            Int32(_runtime, number: i32) { number as u32 }
            Int64(runtime, number: i64) { runtime.return_pair(number as u64) }
            Any(_runtime, value: Value) { value.bits() }
        }
        pub use {Any as String, Int32 as Nativeint};

        #[inline(always)]
        pub fn Never(_runtime: &mut Runtime, stop: Stop) -> Result<u32> {
            Err(stop)
        }
    }
}

impl Value {
    /// `Some value`.
    pub fn some(self, runtime: &mut Runtime) -> Result<Self> {
        runtime.block(0, [self])
    }
}

/// Declares the primitives of a module: the one place that gives their OCaml names, arity
/// and effects.
///
/// ```
/// mod sums {
///     use ocaml_riot_vm::{Runtime, System, primitives};
///
///     fn average(_: &mut Runtime, a: f64, b: f64) -> f64 {
///         (a + b) / 2.0
///     }
///
///     primitives! {
///         for System;
///         average(Float, Float) -> Float, Pure = "sums_average";
///     }
/// }
/// # fn main() { assert_eq!(sums::TABLE[0].names, ["sums_average"]); }
/// ```
///
/// A function takes `&mut Runtime`, or `&mut Vm<B>` for a board `B` of the named trait, and
/// then its arguments as [`Use`] describes. It returns what [`Returns`] describes, bare or
/// in a [`Result`]. The macro defines `TABLE`, `entries` in the same order, and the module
/// `entry`, which generated firmware names: so the calling module must be public.
///
/// After its names a row may have `as` and its [`Role`]s, joined by `and`, and then `, needs` and a
/// [`Service`]. `for Board, needs SERVICE;` gives the service of each row that names none.
#[macro_export]
macro_rules! primitives {
    (@service $otherwise:expr) => { $otherwise };
    (@service $_otherwise:expr, $service:path) => { Some(&$service) };
    (for $board:path $(, needs $common:path)?;
     $($function:ident($($use:ident),*) -> $returns:ident, $effect:ident = $($name:literal)|+
       $(as $($role:ident $(($relation:ident))?)and+)? $(, needs $service:path)?;)*) => {
        #[allow(dead_code)]
        const COMMON_SERVICE: Option<&$crate::Service> = $crate::primitives!(@service None $(, $common)?);

        /// The primitives of this module.
        pub const TABLE: &[$crate::Primitive] = &[$($crate::Primitive {
            names: &[$($name),+],
            path: concat!(module_path!(), "::entry::", stringify!($function)),
            arguments: &[$($crate::Use::$use),*],
            returns: $crate::Returns::$returns,
            effect: $crate::Effect::$effect,
            roles: &[$($($crate::Role::$role $(($crate::primitive::detail::$relation))?),+)?],
            needs: $crate::primitives!(@service COMMON_SERVICE $(, $service)?),
        }),*];

        /// The functions behind [`TABLE`].
        pub fn entries<B: $board>() -> impl Iterator<Item = $crate::Entry<B>> {
            [$(entry::$function::<B> as $crate::Entry<B>),*].into_iter()
        }

        #[doc(hidden)]
        pub mod entry {
            #[allow(unused_imports)]
            use super::*;
            $(
                #[inline(always)]
                #[allow(unused_mut, unused_variables, clippy::unit_arg, clippy::let_unit_value)]
                pub fn $function<B: $board>(
                    vm: &mut $crate::Vm<B>,
                    mut arguments: $crate::Arguments,
                ) -> $crate::Result<u32> {
                    use $crate::primitive::convert;
                    let outcome = super::$function(vm, $(convert::argument::$use(&mut arguments)),*);
                    convert::result::$returns(vm, outcome)
                }
            )*
        }
    };
}

/// Joins the [`primitives!`](crate::primitives) tables of several modules into `table` and `entries`.
#[macro_export]
macro_rules! families {
    (for $board:path; $($family:ident),* $(,)?) => {
        /// Every primitive of these modules.
        pub fn table() -> impl Iterator<Item = &'static $crate::Primitive> {
            [$($family::TABLE),*].into_iter().flatten()
        }

        /// The functions behind [`table`], in its order.
        pub fn entries<B: $board>() -> impl Iterator<Item = $crate::Entry<B>> {
            core::iter::empty()$(.chain($family::entries::<B>()))*
        }
    };
}
