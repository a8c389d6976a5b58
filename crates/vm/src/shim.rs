//! Calls of C with plain C values, through the shims that the build writes for bound functions.
//!
//! A [`Signature`] says how each argument and the result cross. The C sees no OCaml value and cannot
//! collect. It must run only once, so whatever is allocated after it has run collects at once.

use crate::{Arguments, Predefined, Result, Runtime, Stop, Value};
use core::ffi::CStr;

/// How an argument reaches C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// It does not.
    Unit,
    Bool,
    Int {
        least: i32,
        most: i32,
    },
    Int32,
    Int64,
    Float,
    /// An address outside the arena, which OCaml holds as an `int64`.
    Pointer,
    /// A string without a zero byte. Like a buffer, it becomes an address in RAM and a length.
    Text,
    /// Bytes whose length is within these bounds, and a multiple of `step`.
    Buffer {
        is_written: bool,
        least: u32,
        most: u32,
        step: u32,
    },
}

/// What C returns. The integers of up to 32 bits come as wide as an address, and must fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Unit,
    Bool,
    Int,
    Unsigned,
    Int32,
    Unsigned32,
    Int64,
    Float,
    Pointer,
    /// A C string, which is copied.
    Text,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// What an exception calls the function.
    pub name: &'static str,
    pub parameters: &'static [(&'static str, Parameter)],
    pub answer: Answer,
}

/// What cannot cross: the argument of this index, or the result.
#[derive(Clone, Copy)]
pub struct Misfit(pub u8);

impl Misfit {
    pub const RESULT: Self = Self(u8::MAX);
}

/// Calls a shim with the arguments in the cells after the first, and leaves its result in the first.
pub type Thunk = unsafe extern "C" fn(*mut i64);

impl Parameter {
    /// How many cells of a [`Thunk`] it takes.
    pub const fn cells(self) -> usize {
        match self {
            Self::Unit => 0,
            Self::Text | Self::Buffer { .. } => 2,
            _ => 1,
        }
    }

    /// Takes the next argument, unless it is out of range. Of a string that gives the value's bits.
    #[inline(always)]
    pub fn take(self, operands: &mut Arguments) -> Option<i64> {
        Some(match self {
            Self::Unit => 0,
            Self::Bool => Value(operands.word()).as_int().into(),
            Self::Int { least, most } => {
                let number = Value(operands.word()).as_int();
                (least..=most).contains(&number).then_some(number)?.into()
            }
            Self::Int32 => (operands.word() as i32).into(),
            Self::Int64 | Self::Float | Self::Pointer => operands.pair() as i64,
            Self::Text | Self::Buffer { .. } => operands.word().into(),
        })
    }

    fn accepts(self, bytes: &[u8]) -> bool {
        let length = bytes.len() as u32;
        match self {
            Self::Buffer {
                least, most, step, ..
            } => (least..=most).contains(&length) && length.checked_rem(step) == Some(0),
            _ => bytes.iter().all(|&byte| byte != 0),
        }
    }
}

impl Answer {
    /// A result of one word as its primitive gives it, if it fits.
    #[inline(always)]
    pub fn word(self, result: i64) -> Option<u32> {
        match self {
            Self::Bool => Some(Value::int(result as i32).bits()),
            Self::Int => {
                let number = i32::try_from(result).ok()?;
                Some(number.checked_add(number)? as u32 + 1)
            }
            Self::Unsigned => {
                (result as u64 <= Value::MAX_INT as u64).then_some(Value::int(result as i32).bits())
            }
            Self::Int32 => i32::try_from(result).ok().map(|number| number as u32),
            Self::Unsigned32 => u32::try_from(result).ok(),
            _ => Some(Value::UNIT.bits()),
        }
    }
}

impl Signature {
    /// How many cells its [`Thunk`] uses.
    pub fn cells(&self) -> usize {
        let arguments = self.parameters.iter().map(|(_, kind)| kind.cells());
        1 + arguments.sum::<usize>()
    }

    /// The work of a shim's primitive.
    ///
    /// # Safety
    /// `operands` are the running primitive's, whose row fits this signature as `thunk` does. There
    /// are [`Self::cells`] cells. The C keeps within what it is given, and keeps no address of a string.
    #[inline(never)]
    pub unsafe fn call(
        &self,
        runtime: &mut Runtime,
        operands: Arguments,
        thunk: Thunk,
        cells: *mut i64,
    ) -> Result<u32> {
        let (floor, memory) = (runtime.floor, runtime.memory());
        let (mut unread, mut cell) = (operands, cells.wrapping_add(1));
        for (index, &(_, kind)) in self.parameters.iter().enumerate() {
            let is_string = kind.cells() == 2;
            let fits = |&bits: &i64| !is_string || kind.accepts(memory.bytes(Value(bits as u32)));
            let Some(bits) = kind.take(&mut unread).filter(fits) else {
                runtime.floor = floor;
                // SAFETY: the caller's promise.
                return Err(unsafe { self.refuse(runtime, operands, Misfit(index as u8)) });
            };
            // SAFETY: the caller has provided the cells.
            unsafe {
                if is_string {
                    let string = Value(bits as u32);
                    cell.write(in_ram(runtime, string)?.expose_provenance() as i64);
                    cell.add(1).write(memory.string_length(string).into());
                } else if kind != Parameter::Unit {
                    cell.write(bits);
                }
            }
            cell = cell.wrapping_add(kind.cells());
        }
        // SAFETY: the caller's promise, and the arguments are in their cells.
        unsafe {
            thunk(cells);
            runtime.floor = floor;
            let word = match (self.answer, cells.read()) {
                (Answer::Int64 | Answer::Float | Answer::Pointer, bits) => {
                    Some(runtime.return_pair(bits as u64))
                }
                (Answer::Text, 0) => None,
                (Answer::Text, _) => return self.copy_text(runtime, operands, cells),
                (answer, result) => answer.word(result),
            };
            word.ok_or_else(|| self.refuse(runtime, operands, Misfit::RESULT))
        }
    }

    /// Copies the C string that the first cell points to. As with `strchr`, it may lie within an
    /// argument, which making room may move.
    ///
    /// # Safety
    /// As for [`Self::call`], whose thunk has just returned.
    unsafe fn copy_text(
        &self,
        runtime: &mut Runtime,
        operands: Arguments,
        cells: *const i64,
    ) -> Result<u32> {
        // SAFETY: the caller's promise. After a collection, an argument is read again from its slot.
        unsafe {
            let address = cells.read() as usize;
            let mut text = core::ptr::with_exposed_provenance::<u8>(address);
            let length = CStr::from_ptr(text.cast()).count_bytes() as u32;
            make_room(runtime, operands, length / 4 + 2)?;
            let (mut unread, mut cell) = (operands, cells.add(1));
            for &(_, kind) in self.parameters {
                let bits = kind.take(&mut unread).unwrap_or(0) as u32;
                if kind.cells() == 2 {
                    let offset = address.wrapping_sub(cell.read() as usize);
                    if offset <= cell.add(1).read() as usize {
                        text = runtime.pointer(bits + offset as u32);
                    }
                }
                cell = cell.add(kind.cells());
            }
            let text = core::slice::from_raw_parts(text, length as usize);
            runtime.string(text).map(Value::bits)
        }
    }

    /// Raises the exception for a misfit.
    ///
    /// # Safety
    /// `operands` are the running primitive's, which uses no value afterwards.
    #[cold]
    pub unsafe fn refuse(&self, runtime: &mut Runtime, operands: Arguments, what: Misfit) -> Stop {
        // SAFETY: the caller's promise.
        let room = unsafe { make_room(runtime, operands, self.exception_words(what)) };
        match room.and_then(|()| self.exception(runtime, what)) {
            Ok(exception) => runtime.raise(exception),
            Err(stop) => stop,
        }
    }

    fn message(&self, what: Misfit) -> [&'static str; 4] {
        let (subject, fault) = match self.parameters.get(usize::from(what.0)) {
            Some((name, Parameter::Text)) => (*name, " has a zero byte"),
            Some((name, Parameter::Buffer { .. })) => (*name, " has the wrong length"),
            Some((name, _)) => (*name, " is out of range"),
            None if self.answer == Answer::Text => ("the result", " is NULL"),
            None => ("the result", " does not fit"),
        };
        [self.name, ": ", subject, fault]
    }

    fn message_length(&self, what: Misfit) -> u32 {
        let parts = self.message(what);
        parts.iter().map(|part| part.len() as u32).sum()
    }

    /// The room that [`Self::exception`] takes.
    pub(crate) fn exception_words(&self, what: Misfit) -> u32 {
        self.message_length(what) / 4 + 5
    }

    pub(crate) fn exception(&self, runtime: &mut Runtime, what: Misfit) -> Result<Value> {
        let message = runtime.alloc_string(self.message_length(what))?;
        let bytes = self.message(what).into_iter().flat_map(str::bytes);
        for (address, byte) in (message.bits()..).zip(bytes) {
            runtime.store_unaligned(address, byte);
        }
        let constructor = match what.0 {
            u8::MAX => Predefined::Failure,
            _ => Predefined::InvalidArgument,
        };
        runtime.block(0, [runtime.predefined(constructor), message])
    }
}

/// The address of a string, or of a copy in scratch space if it lies in flash, which DMA cannot read.
fn in_ram(runtime: &mut Runtime, string: Value) -> Result<*mut u8> {
    let statics = runtime.stack_base - runtime.preamble().statics_bytes;
    if (statics..runtime.heap_end).contains(&string.bits()) {
        return Ok(runtime.pointer(string.bits()));
    }
    let words = runtime.size(string);
    let copy = runtime.scratch(words)?;
    runtime.copy_words(string.bits(), copy.bits(), 4 * words);
    Ok(runtime.pointer(copy.bits()))
}

/// Collects until `words` fit, or raises `Out_of_memory`.
///
/// # Safety
/// As for [`Runtime::collect_for_external`].
unsafe fn make_room(runtime: &mut Runtime, operands: Arguments, words: u32) -> Result<()> {
    // SAFETY: the caller's promise.
    if runtime.reserve(words).is_ok() || unsafe { runtime.collect_for_external(operands, words) } {
        return Ok(());
    }
    Err(runtime.raise_constant(Predefined::OutOfMemory))
}
