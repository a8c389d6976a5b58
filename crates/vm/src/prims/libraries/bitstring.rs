//! bitstring: the fields that start at a whole byte. The native order is little-endian on every board.

use crate::{Runtime, System, Value};

macro_rules! fields {
    ($($name:ident: $stored:ident::$from_bytes:ident as $result:ty;)*) => {$(
        fn $name(runtime: &mut Runtime, bytes: Value, at: i32) -> $result {
            <$result>::from($stored::$from_bytes(runtime.load_unaligned(bytes.0 + at as u32)))
        }
    )*};
}

fields! {
    big_u16: u16::from_be_bytes as i32;
    little_u16: u16::from_le_bytes as i32;
    big_i16: i16::from_be_bytes as i32;
    little_i16: i16::from_le_bytes as i32;
    big32: i32::from_be_bytes as i32;
    little32: i32::from_le_bytes as i32;
    big64: i64::from_be_bytes as i64;
    little64: i64::from_le_bytes as i64;
}

crate::primitives! {
    for System;
    big_u16(Read, Int) -> Int, Pure
        = "ocaml_bitstring_extract_fastpath_int16_be_unsigned";
    little_u16(Read, Int) -> Int, Pure
        = "ocaml_bitstring_extract_fastpath_int16_le_unsigned"
        | "ocaml_bitstring_extract_fastpath_int16_ne_unsigned";
    big_i16(Read, Int) -> Int, Pure
        = "ocaml_bitstring_extract_fastpath_int16_be_signed";
    little_i16(Read, Int) -> Int, Pure
        = "ocaml_bitstring_extract_fastpath_int16_le_signed"
        | "ocaml_bitstring_extract_fastpath_int16_ne_signed";
    big32(Read, Int) -> Int32, Pure
        = "ocaml_bitstring_extract_fastpath_int32_be_unsigned"
        | "ocaml_bitstring_extract_fastpath_int32_be_signed";
    little32(Read, Int) -> Int32, Pure
        = "ocaml_bitstring_extract_fastpath_int32_le_unsigned"
        | "ocaml_bitstring_extract_fastpath_int32_le_signed"
        | "ocaml_bitstring_extract_fastpath_int32_ne_unsigned"
        | "ocaml_bitstring_extract_fastpath_int32_ne_signed";
    big64(Read, Int) -> Int64, Pure
        = "ocaml_bitstring_extract_fastpath_int64_be_unsigned"
        | "ocaml_bitstring_extract_fastpath_int64_be_signed";
    little64(Read, Int) -> Int64, Pure
        = "ocaml_bitstring_extract_fastpath_int64_le_unsigned"
        | "ocaml_bitstring_extract_fastpath_int64_le_signed"
        | "ocaml_bitstring_extract_fastpath_int64_ne_unsigned"
        | "ocaml_bitstring_extract_fastpath_int64_ne_signed";
}
