//! The layout of a block, which is the same in flash, in statics and in the heap.
//!
//! ```text
//!  31                  8 7     0
//! +---------------------+-------+---------+---------+--
//! |    bytes in use     |  tag  | field 0 | field 1 |
//! +---------------------+-------+---------+---------+--
//!                               ^ a pointer points here
//! ```
//!
//! Counting bytes gives a string its length without a look at its padding. A string uses
//! one byte more than its length, and is filled to a whole word with zeros.

/// Block tags with a meaning of their own. Lower tags are constructors.
pub mod tag {
    /// A lazy value that is being forced, on OCaml 5.
    pub const FORCING: u8 = 244;
    /// A continuation, on OCaml 5: field 0 is its [`SEGMENT`], or an int once resumed.
    pub const CONTINUATION: u8 = 245;
    pub const LAZY: u8 = 246;
    /// Field 0 is the address of the code; the captured values follow.
    pub const CLOSURE: u8 = 247;
    /// An object or an exception constructor: field 1 is its identity.
    pub const OBJECT: u8 = 248;
    /// Stack frames that an effect has captured. OCaml's infix tag, which is free here.
    pub const SEGMENT: u8 = 249;
    pub const FORWARD: u8 = 250;
    /// From this tag on, blocks hold bytes, but for some [`CUSTOM`] kinds.
    pub const ABSTRACT: u8 = 251;
    pub const STRING: u8 = 252;
    pub const FLOAT: u8 = 253;
    pub const FLOAT_ARRAY: u8 = 254;
    /// Field 0 is an int from [`kind`](super::kind).
    pub const CUSTOM: u8 = 255;
}

/// What a custom block holds after its first field.
pub mod kind {
    /// A block from `caml_alloc_custom`, with C's bytes.
    pub const OF_C: i32 = -1;
    pub const INT32: i32 = 0;
    pub const NATIVEINT: i32 = 1;
    pub const INT64: i32 = 2;
    /// A `Float32.t`.
    pub const SINGLE: i32 = 3;
    /// Any number of them, a word each.
    pub const SINGLES: i32 = 4;
    /// From this kind on, every field is a value, and the collector traces it.
    pub const FIRST_TRACED: i32 = 5;
    pub const BIGARRAY: i32 = 5;
    pub const CHANNEL: i32 = 6;
    pub const MUTEX: i32 = 7;
    pub const CONDITION: i32 = 8;
}

/// The most fields that a block can have, as on 32-bit OCaml.
pub const MAX_WORDS: u32 = (1 << 22) - 1;
/// The longest string, as on 32-bit OCaml.
pub const MAX_STRING: u32 = MAX_WORDS * 4 - 1;

/// The word before a block's first field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header(pub u32);

impl Header {
    /// The header of a block of `words` fields, at most [`MAX_WORDS`].
    #[inline(always)]
    pub const fn new(tag: u8, words: u32) -> Self {
        Self(words << 10 | tag as u32)
    }

    /// The header of a string of `length` bytes, at most [`MAX_STRING`].
    #[inline(always)]
    pub const fn string(length: u32) -> Self {
        Self((length + 1) << 8 | tag::STRING as u32)
    }

    #[inline(always)]
    pub const fn tag(self) -> u8 {
        self.0 as u8
    }

    /// The size in words, without the header.
    #[inline(always)]
    pub const fn words(self) -> u32 {
        self.0.wrapping_add(0x300) >> 10
    }

    /// [`Self::words`], quicker, for a block that is not a string.
    #[inline(always)]
    pub const fn fields(self) -> u32 {
        self.0 >> 10
    }

    /// The bytes in use, which for a block that is not a string are all of them.
    #[inline(always)]
    pub const fn bytes(self) -> u32 {
        self.0 >> 8
    }

    #[inline(always)]
    pub const fn string_length(self) -> u32 {
        (self.0 >> 8).wrapping_sub(1) & 0x00ff_ffff
    }

    /// The same size under another tag.
    #[inline(always)]
    pub const fn with_tag(self, tag: u8) -> Self {
        Self(self.0 & !0xff | tag as u32)
    }
}

/// The layout of an `int32`, a `nativeint` and an `int64`: a [`kind`], and then the number.
pub mod boxed_int {
    /// The index of the number's first word.
    pub const NUMBER: u32 = 1;

    /// The words of an `int64`.
    #[inline(always)]
    pub const fn wide(bits: u64) -> [u32; 3] {
        [
            (super::kind::INT64 << 1 | 1) as u32,
            bits as u32,
            (bits >> 32) as u32,
        ]
    }
}
