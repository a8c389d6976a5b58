//! The short way to a [shim](crate::shim) that takes and gives only words. A firmware's source has
//! its checks and its call in line, within the handler of `Primitive` and within native code.
//!
//! The VM is told nothing unless a value does not fit.

use super::offsets::primitive;
use super::{Registers, Way, control, unwind};
use crate::collector::Frame;
use crate::shim::{Misfit, Signature};
use crate::{Arguments, Predefined, Runtime};

/// The number of the primitive that `registers` stand at.
#[inline(always)]
pub fn number(registers: Registers) -> u16 {
    registers.operand(primitive::NUMBER)
}

/// Runs that instruction with `shim`, which takes this many `words`.
#[inline(always)]
pub fn call(
    registers: &mut Registers,
    runtime: &mut Runtime,
    signature: &Signature,
    words: isize,
    shim: impl FnOnce(Arguments) -> Result<u32, Misfit>,
) -> Way {
    match shim(control::arguments(*registers)) {
        Ok(word) => {
            let slot = registers.byte(primitive::RESULT);
            registers.skip(primitive::LIST + words);
            let way = registers.fetch();
            registers.set(slot, word);
            way
        }
        Err(what) => registers.divert(refuse_here(*registers, runtime, signature, what)),
    }
}

#[cold]
#[inline(never)]
fn refuse_here(at: Registers, runtime: &mut Runtime, shim: &Signature, what: Misfit) -> Registers {
    let mask = Frame::of_primitive(runtime.memory, control::arguments(at)).mask;
    refuse(at, runtime, mask, shim, what)
}

/// Raises the exception for a misfit, from a frame whose values are those of `mask`.
#[cold]
#[inline(never)]
pub(super) fn refuse(
    at: Registers,
    runtime: &mut Runtime,
    mask: u16,
    signature: &Signature,
    what: Misfit,
) -> Registers {
    let words = signature.exception_words(what);
    runtime.floor = runtime.address(at.frame);
    if runtime.reserve(words).is_err() {
        let after = unwind::retry(at, runtime, mask, 4 * words);
        if after.pc != at.pc {
            return after;
        }
    }
    let exception = signature.exception(runtime, what);
    let exception = exception.unwrap_or(runtime.predefined(Predefined::OutOfMemory));
    runtime.stand_at(at);
    unwind::raise(runtime, exception.bits())
}
