//! From 32-bit addresses to the machine's memory.
//!
//! On a 32-bit target an address is the pointer itself. On a 64-bit one it is an offset
//! from one base, which the image, the statics and the arena share.
//!
//! Like the stock runtime, this layer trusts OCaml's type checker: a program only reads a field that
//! its value has. Whoever starts a VM vouches for that, and for the primitives in its table, in the
//! `unsafe` call of [`Vm::new`](crate::Vm::new). Only those primitives are ever given a [`Memory`],
//! and "the program's typing" in the comments of this crate refers to that promise.

use crate::Value;
use ocaml_riot_image::block::{Header, boxed_int};

/// Reads blocks, and writes what the collector need not hear of.
#[derive(Clone, Copy)]
pub struct Memory {
    #[cfg(not(target_pointer_width = "32"))]
    base: *mut u8,
}

#[cfg(target_pointer_width = "32")]
impl Memory {
    pub(crate) const fn new(_base: *mut u8) -> Self {
        Self {}
    }

    /// The pointer that an address stands for.
    #[inline(always)]
    pub fn pointer<T>(self, address: u32) -> *mut T {
        core::ptr::with_exposed_provenance_mut(address as usize)
    }

    #[inline(always)]
    pub(crate) fn address<T>(self, pointer: *const T) -> u32 {
        pointer.expose_provenance() as u32
    }
}

#[cfg(not(target_pointer_width = "32"))]
impl Memory {
    pub(crate) const fn new(base: *mut u8) -> Self {
        Self { base }
    }

    /// The pointer that an address stands for.
    #[inline(always)]
    pub fn pointer<T>(self, address: u32) -> *mut T {
        self.base.wrapping_add(address as usize).cast()
    }

    #[inline(always)]
    pub(crate) fn address<T>(self, pointer: *const T) -> u32 {
        pointer.addr().wrapping_sub(self.base.addr()) as u32
    }
}

impl Memory {
    #[inline(always)]
    pub(crate) fn load(self, address: u32) -> u32 {
        // SAFETY: by the program's typing, this is an aligned word of the image or its RAM.
        unsafe { self.pointer::<u32>(address).read() }
    }

    #[inline(always)]
    pub(crate) fn store(self, address: u32, word: u32) {
        // SAFETY: as in `load`, and the compiler puts in RAM every block that can be written.
        unsafe { self.pointer::<u32>(address).write(word) }
    }

    #[inline(always)]
    pub(crate) fn load_words<const N: usize>(self, address: u32) -> [u32; N] {
        // SAFETY: as in `load`, for each word.
        unsafe { self.pointer::<[u32; N]>(address).read() }
    }

    #[inline(always)]
    pub(crate) fn store_words<const N: usize>(self, address: u32, words: [u32; N]) {
        // SAFETY: as in `store`, for each word.
        unsafe { self.pointer::<[u32; N]>(address).write(words) }
    }

    /// Reads a number at any alignment.
    #[inline(always)]
    pub(crate) fn load_unaligned<T: Copy>(self, address: u32) -> T {
        // SAFETY: by the program's typing or a bounds check, these bytes belong to a block.
        unsafe { self.pointer::<T>(address).read_unaligned() }
    }

    /// Writes a number at any alignment.
    #[inline(always)]
    pub(crate) fn store_unaligned<T: Copy>(self, address: u32, number: T) {
        // SAFETY: as in `load_unaligned` and `store`.
        unsafe { self.pointer::<T>(address).write_unaligned(number) }
    }

    #[inline(always)]
    pub(crate) fn header(self, block: Value) -> Header {
        Header(self.load(block.0.wrapping_sub(4)))
    }

    #[inline(always)]
    pub fn tag(self, block: Value) -> u8 {
        self.load_unaligned(block.0.wrapping_sub(4))
    }

    #[inline(always)]
    pub(crate) fn set_tag(self, block: Value, tag: u8) {
        self.store_unaligned(block.0.wrapping_sub(4), tag);
    }

    /// The size of any block in words.
    #[inline(always)]
    pub(crate) fn size(self, block: Value) -> u32 {
        self.header(block).words()
    }

    #[inline(always)]
    pub fn field(self, block: Value, index: u32) -> Value {
        Value(self.word(block, index))
    }

    /// Sets a field without the write barrier. That is right for a block that this
    /// primitive allocated, and for storing an int.
    #[inline(always)]
    pub(crate) fn init_field(self, block: Value, index: u32, value: Value) {
        self.set_word(block, index, value.0);
    }

    /// A word of a block that holds bytes.
    #[inline(always)]
    pub(crate) fn word(self, block: Value, index: u32) -> u32 {
        self.load(block.address_of(index))
    }

    #[inline(always)]
    pub(crate) fn set_word(self, block: Value, index: u32, word: u32) {
        self.store(block.address_of(index), word);
    }

    /// The words `index` and `index + 1`, the low one first.
    #[inline(always)]
    pub(crate) fn pair(self, block: Value, index: u32) -> u64 {
        let high = self.word(block, index.wrapping_add(1));
        u64::from(self.word(block, index)) | u64::from(high) << 32
    }

    #[inline(always)]
    pub(crate) fn set_pair(self, block: Value, index: u32, bits: u64) {
        self.set_word(block, index, bits as u32);
        self.set_word(block, index.wrapping_add(1), (bits >> 32) as u32);
    }

    /// An element of a float array; at index 0, also the content of a boxed float.
    #[inline(always)]
    pub fn float(self, block: Value, index: u32) -> f64 {
        f64::from_bits(self.pair(block, index.wrapping_mul(2)))
    }

    #[inline(always)]
    pub(crate) fn set_float(self, block: Value, index: u32, number: f64) {
        self.set_pair(block, index.wrapping_mul(2), number.to_bits());
    }

    #[inline(always)]
    pub fn string_length(self, string: Value) -> u32 {
        self.header(string).string_length()
    }

    /// The number in an `int32` or a `nativeint`.
    #[inline(always)]
    pub fn int32(self, boxed: Value) -> i32 {
        self.word(boxed, boxed_int::NUMBER) as i32
    }

    #[inline(always)]
    pub fn int64(self, boxed: Value) -> i64 {
        self.pair(boxed, boxed_int::NUMBER) as i64
    }

    /// The bytes of a string. Blocks stay where they are until the primitive returns, so one that
    /// must also change the runtime borrows these from its own copy of [`Runtime::memory`](crate::Runtime::memory).
    #[inline(always)]
    pub fn bytes(&self, string: Value) -> &[u8] {
        let length = self.string_length(string) as usize;
        // SAFETY: by the program's typing this is a string, so its header gives its length.
        unsafe { core::slice::from_raw_parts(self.pointer(string.0), length) }
    }

    /// The bytes of a string, to write to.
    ///
    /// # Safety
    /// No other slice of this string is in use for as long as the result is.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn bytes_mut(&self, string: Value) -> &mut [u8] {
        let length = self.string_length(string) as usize;
        // SAFETY: as in `bytes`, and the caller rules out aliases.
        unsafe { core::slice::from_raw_parts_mut(self.pointer(string.0), length) }
    }
}

impl Memory {
    /// Copies four words, which are all read before any is written.
    #[inline(always)]
    pub(crate) fn copy_four(self, from: u32, to: u32) {
        let (from, to) = (opaque(from), opaque(to));
        let [a, b, c, d] = [
            self.load(from),
            self.load(from + 4),
            self.load(from + 8),
            self.load(from + 12),
        ];
        self.store_words(to, [a, b, c, d]);
    }

    /// Moves the words in `start..end` up by `shift` bytes.
    #[inline(always)]
    pub(crate) fn move_up(self, start: u32, mut end: u32, shift: u32) {
        while end >= start + 16 {
            end = opaque(end) - 16;
            self.copy_four(end, end + shift);
        }
        self.copy_words(start, start + shift, end - start);
    }

    /// Copies whole words from the last to the first, so the copy may overlap its source from above.
    #[inline(always)]
    pub(crate) fn copy_words(self, from: u32, to: u32, bytes: u32) {
        let mut offset = bytes;
        while offset != 0 {
            offset -= 4;
            self.store(
                to.wrapping_add(offset),
                opaque(self.load(from.wrapping_add(offset))),
            );
        }
    }
}

/// Hides a word from the optimiser, at no cost. In a loop, that keeps a few instructions
/// from turning into a call of the C library's much larger routine.
#[inline(always)]
pub(crate) fn opaque(word: u32) -> u32 {
    #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
    let word = {
        let mut word = word;
        // SAFETY: the assembly is a comment.
        unsafe {
            core::arch::asm!("/* {0} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags))
        };
        word
    };
    word
}
