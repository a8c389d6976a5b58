//! The numbers and names of the stock `Marshal` format. The compiler reads executables with them too.

/// The first word of a message.
pub const MAGIC: u32 = 0x8495_a6be;
/// The first word of a compressed message, which OCaml 5.1 and later can write.
pub const MAGIC_COMPRESSED: u32 = MAGIC - 1;
/// The first word of a message of over 4 GiB, whose header has 64-bit numbers.
pub const MAGIC_LARGE: u32 = MAGIC + 1;

/// Five big-endian words: [`MAGIC`], the bytes that follow the header, the number of objects, and
/// the words that the value takes on a 32-bit and on a 64-bit machine.
pub const HEADER_BYTES: usize = 20;

/// The bytes that start an item. A number in a name counts the bits of what follows the code: an
/// int, a distance, a header or a length. A `SMALL` code has that added to it instead.
pub mod code {
    pub const SMALL_BLOCK: u8 = 0x80;
    pub const SMALL_INT: u8 = 0x40;
    pub const SMALL_STRING: u8 = 0x20;
    pub const INT8: u8 = 0x00;
    pub const INT16: u8 = 0x01;
    pub const INT32: u8 = 0x02;
    pub const INT64: u8 = 0x03;
    pub const SHARED8: u8 = 0x04;
    pub const SHARED16: u8 = 0x05;
    pub const SHARED32: u8 = 0x06;
    pub const FLOATS32: u8 = 0x07;
    pub const BLOCK32: u8 = 0x08;
    pub const STRING8: u8 = 0x09;
    pub const STRING32: u8 = 0x0a;
    pub const FLOAT_BIG_ENDIAN: u8 = 0x0b;
    pub const FLOAT: u8 = 0x0c;
    pub const FLOATS8_BIG_ENDIAN: u8 = 0x0d;
    pub const FLOATS8: u8 = 0x0e;
    pub const FLOATS32_BIG_ENDIAN: u8 = 0x0f;
    pub const CUSTOM: u8 = 0x12;
    pub const BLOCK64: u8 = 0x13;
    pub const CUSTOM_SIZED: u8 = 0x18;
    pub const CUSTOM_FIXED: u8 = 0x19;
}

/// The identifiers of the custom blocks that can be marshalled.
pub mod name {
    pub const INT32: &[u8] = b"_i\0";
    pub const INT64: &[u8] = b"_j\0";
    pub const NATIVEINT: &[u8] = b"_n\0";
    pub const BIGARRAY: &[u8] = b"_bigarr02\0";
    /// Ours, whose names end in the version of their format. A single is its four bytes.
    pub const SINGLE: &[u8] = b"riot.f32.1\0";
    /// Four bytes that count the singles, and then those.
    pub const SINGLES: &[u8] = b"riot.f32s.1\0";
}
