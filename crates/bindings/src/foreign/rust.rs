//! Externals in safe Rust: see [`external!`](crate::external).
//!
//! A result owns its data and says how much room it needs before it is built, so it is built
//! without a collection, and needs no roots.

use super::Call;
use ocaml_riot_vm::{Result, Runtime, Value};

/// A type that an external can take.
///
/// # Safety
/// An implementation reads only what the OCaml type that it stands for has.
pub unsafe trait Argument<'call> {
    fn from_ocaml(runtime: &'call Runtime, value: Value) -> Self;
}

/// A type that an external can return.
///
/// # Safety
/// An implementation builds a value of the OCaml type that it stands for, from new blocks.
pub unsafe trait Answer: 'static {
    /// At least the words that [`Self::to_ocaml`] allocates, headers included.
    fn words(&self) -> u32;
    fn to_ocaml(self, runtime: &mut Runtime) -> Result<Value>;
}

macro_rules! arguments {
    ($($type:ty = |$runtime:pat_param, $value:pat_param| $body:expr;)*) => {$(
        // SAFETY: each row reads a value as the type that it names.
        unsafe impl<'call> Argument<'call> for $type {
            fn from_ocaml($runtime: &'call Runtime, $value: Value) -> Self {
                $body
            }
        }
    )*};
}

arguments! {
    bool = |_, value| value.as_bool();
    i32 = |_, value| value.as_int();
    i64 = |runtime, value| runtime.int64(value);
    f64 = |runtime, value| runtime.float(value, 0);
    &'call [u8] = |runtime, value| runtime.bytes(value);
}

// SAFETY: it reads nothing.
unsafe impl Argument<'_> for () {
    fn from_ocaml(_: &Runtime, _: Value) {}
}

macro_rules! answers {
    ($([$($generic:tt)*] $type:ty, |$this:pat_param| $words:expr, |$runtime:pat_param| $body:expr;)*) => {$(
        // SAFETY: each row builds the type that it names.
        unsafe impl<$($generic)*> Answer for $type {
            #[allow(unused_variables, clippy::let_unit_value)]
            fn words(&self) -> u32 {
                let $this = self;
                $words
            }

            fn to_ocaml(self, $runtime: &mut Runtime) -> Result<Value> {
                let $this = self;
                $body
            }
        }
    )*};
}

fn string_words(bytes: &[u8]) -> u32 {
    bytes.len() as u32 / 4 + 2
}

answers! {
    [] (), |()| 0, |_| Ok(Value::UNIT);
    [] bool, |truth| 0, |_| Ok(Value::bool(truth));
    [] i32, |number| 0, |_| Ok(Value::int(number));
    [] f64, |number| 3, |runtime| runtime.box_float(number);
    [] i64, |number| 4, |runtime| runtime.box_int64(number);
    [] &'static str, |text| string_words(text.as_bytes()), |runtime| runtime.string(text.as_bytes());
    [const N: usize] [u8; N], |bytes| string_words(bytes), |runtime| runtime.string(&bytes);
    [const N: usize] heapless::Vec<u8, N>, |bytes| string_words(bytes), |runtime| runtime.string(&bytes);
    [T: Answer] Option<T>, |option| option.as_ref().map_or(0, |some| 2 + some.words()), |runtime| {
        option.map_or(Ok(Value::UNIT), |some| some.to_ocaml(runtime)?.some(runtime))
    };
    [A: Answer, B: Answer] (A, B), |(a, b)| 3 + a.words() + b.words(), |runtime| {
        let fields = [a.to_ocaml(runtime)?, b.to_ocaml(runtime)?];
        runtime.block(0, fields)
    };
    [A: Answer, B: Answer, C: Answer] (A, B, C), |(a, b, c)| 4 + a.words() + b.words() + c.words(), |runtime| {
        let fields = [a.to_ocaml(runtime)?, b.to_ocaml(runtime)?, c.to_ocaml(runtime)?];
        runtime.block(0, fields)
    };
    [T: Answer] core::result::Result<T, &'static str>,
        |result| result.as_ref().map_or_else(|message| 3 + message.words(), T::words),
        |runtime| result.map_err(|message| runtime.failure(message))?.to_ocaml(runtime);
}

/// Runs the body of an external, and hands its answer to OCaml.
///
/// # Safety
/// OCaml is calling the external now.
#[doc(hidden)]
pub unsafe fn answer<T: Answer>(body: impl FnOnce(&Runtime) -> T) -> u32 {
    unsafe extern "C" {
        static mut ocaml_vm_current_call: *mut core::ffi::c_void;
    }
    // SAFETY: the trampoline has set it to the call in progress.
    let call = unsafe { &mut *ocaml_vm_current_call.cast::<Call>() };
    let answer = body(call.runtime());
    let result = call
        .make_room(answer.words())
        .and_then(|runtime| answer.to_ocaml(runtime));
    call.conclude(result)
}

#[doc(hidden)]
pub use ocaml_riot_vm::Value as Operand;

/// Makes functions of one to five arguments callable as OCaml externals of the same name.
///
/// ```ignore
/// ocaml_riot_os::external! {
///     /// `external mean : string -> float = "mean"`
///     fn mean(bytes: &[u8]) -> Result<f64, &'static str> {
///         let sum: f64 = bytes.iter().copied().map(f64::from).sum();
///         if bytes.is_empty() { Err("no bytes") } else { Ok(sum / bytes.len() as f64) }
///     }
/// }
/// ```
///
/// The types are those that implement [`Argument`] and [`Answer`], and an `Err` raises `Failure`.
/// The build checks their number against the OCaml declaration, but nothing checks the types.
#[macro_export]
macro_rules! external {
    ($($(#[$attribute:meta])* fn $name:ident($($argument:ident: $type:ty),+ $(,)?) $(-> $answer:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        fn $name($($argument: $type),+) $(-> $answer)? $body

        const _: () = {
            use $crate::foreign::rust::{Argument, Operand, answer};
            assert!([$(stringify!($argument)),+].len() <= 5, "an external takes at most five arguments");

            /// Its symbol tells the build how many arguments there are.
            #[unsafe(export_name = concat!(stringify!($name), ".takes", $(".", stringify!($argument)),+))]
            static ARITY: u8 = 0;

            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn called_by_ocaml($($argument: Operand),+) -> u32 {
                // SAFETY: nothing but OCaml can name this function.
                unsafe { answer(|runtime| $name($(Argument::from_ocaml(runtime, $argument)),+)) }
            }
        };
    )*};
}
