//! The routines under the names of Arm's run-time ABI, which passes doubles as it does integers.
//!
//! libgcc keeps addition with the conversions to double in one object, and the comparisons in
//! another. Linking either would define a name twice, so all that a compiler calls in them is here.
//! C's `memcpy` stays the C library's.

use crate::{convert, double, memory};

/// Gives one body one or more names. The compiler merges equal functions.
macro_rules! export {
    ($(unsafe $($name:ident),+ = $parameters:tt $body:expr;)+) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $parameters {
            // SAFETY: compilers call it as the ABI lays down, with valid ranges.
            unsafe { $body }
        }
    )+)+};
    ($($name:ident $parameters:tt -> $result:ty = $body:expr;)+) => {$(
        #[unsafe(no_mangle)]
        #[inline(never)]
        extern "C" fn $name $parameters -> $result {
            $body
        }
    )+};
}

export! {
    unsafe __aeabi_memcpy, __aeabi_memcpy4, __aeabi_memcpy8,
        __aeabi_memmove, __aeabi_memmove4, __aeabi_memmove8
        = (to: *mut u8, from: *const u8, count: usize) memory::copy(to, from, count);
    unsafe __aeabi_memset, __aeabi_memset4, __aeabi_memset8
        = (to: *mut u8, count: usize, byte: u32) memory::fill(to, count, byte);
    unsafe __aeabi_memclr, __aeabi_memclr4, __aeabi_memclr8
        = (to: *mut u8, count: usize) memory::fill(to, count, 0);
}

export! {
    __aeabi_i2d(n: i32) -> u64 = convert::from_word(n < 0, n.unsigned_abs());
    __aeabi_ui2d(n: u32) -> u64 = convert::from_word(false, n);
    __aeabi_l2d(n: i64) -> u64 = convert::from_long(n < 0, n.unsigned_abs());
    __aeabi_ul2d(n: u64) -> u64 = convert::from_long(false, n);
    __aeabi_f2d(single: u32) -> u64 = convert::from_single(single);
    __aeabi_dadd(a: u64, b: u64) -> u64 = double::add(a, b);
    __aeabi_dsub(a: u64, b: u64) -> u64 = __aeabi_dadd(a, double::negate_number(b));
    __aeabi_ddiv(a: u64, b: u64) -> u64 = double::divide(a, b);
    __aeabi_dcmpeq(a: u64, b: u64) -> u32 = double::equal(a, b).into();
    __aeabi_dcmplt(a: u64, b: u64) -> u32 = double::less(a, b).into();
    __aeabi_dcmpgt(a: u64, b: u64) -> u32 = double::less(b, a).into();
    __aeabi_dcmple(a: u64, b: u64) -> u32 = double::at_most(a, b).into();
    __aeabi_dcmpge(a: u64, b: u64) -> u32 = double::at_most(b, a).into();
}

// Stable Rust can tell a Cortex-M0 only by its lack of atomics.
#[cfg(not(any(target_has_atomic = "32", feature = "long-products")))]
export! {
    __aeabi_dmul(a: u64, b: u64) -> u64 = double::multiply(a, b);
}
