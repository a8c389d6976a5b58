//! `Bigarray`: making arrays and views of them, and reaching their elements.

mod array;
mod element;

pub(super) use array::{Bigarray, FORTRAN, MAX_RANK, data, hash, order};
pub(super) use element::Element;

use crate::{Memory, Predefined, Result, Runtime, System, Value};
use array::DIMENSIONS;

fn with_dimensions(
    runtime: &mut Runtime,
    flags: u32,
    dimensions: Value,
    name: &[u8],
) -> Result<Bigarray> {
    let rank = runtime.size(dimensions);
    if rank > MAX_RANK {
        return Err(runtime.raise_about(
            Predefined::InvalidArgument,
            name,
            "bad number of dimensions",
        ));
    }
    let array = Bigarray::new(runtime, flags, rank)?;
    for axis in 0..rank {
        match runtime.int(dimensions, axis).try_into() {
            Ok(size) => array.set_dimension(axis, size),
            Err(_) => {
                return Err(runtime.raise_about(
                    Predefined::InvalidArgument,
                    name,
                    "negative dimension",
                ));
            }
        }
    }
    Ok(array)
}

fn create(runtime: &mut Runtime, element: i32, layout: i32, dimensions: Value) -> Result<Value> {
    let flags = element as u32 | (layout as u32 * FORTRAN);
    with_dimensions(runtime, flags, dimensions, b"Bigarray.create")?.allocate(runtime)
}

fn reshape(runtime: &mut Runtime, array: Value, dimensions: Value) -> Result<Value> {
    let array = Bigarray::of(runtime.memory, array);
    let view = with_dimensions(runtime, array.flags(), dimensions, b"Bigarray.reshape")?;
    if view.bytes() != array.bytes() {
        return Err(runtime.invalid_argument("Bigarray.reshape: size mismatch"));
    }
    Ok(view.share(array, 0))
}

fn change_layout(runtime: &mut Runtime, array: Value, layout: i32) -> Result<Value> {
    let array = Bigarray::of(runtime.memory, array);
    if array.origin() == layout as u32 {
        return Ok(array.block);
    }
    let view = Bigarray::new(runtime, array.flags() ^ FORTRAN, array.rank())?;
    for axis in 0..array.rank() {
        view.set_dimension(axis, array.dimension(array.rank() - 1 - axis));
    }
    Ok(view.share(array, 0))
}

fn slice(runtime: &mut Runtime, array: Value, indices: Value) -> Result<Value> {
    let (array, fixed) = (Bigarray::of(runtime.memory, array), runtime.size(indices));
    let Some(rank) = array.rank().checked_sub(fixed) else {
        return Err(runtime.invalid_argument("Bigarray.slice: too many indices"));
    };
    let first = array.locate(array.rank(), fixed, |axis| runtime.int(indices, axis));
    let first = first.ok_or_else(|| runtime.out_of_bounds())?;
    let view = Bigarray::new(runtime, array.flags(), rank)?;
    let first_axis = if array.origin() == 0 { fixed } else { 0 };
    for axis in 0..rank {
        view.set_dimension(axis, array.dimension(first_axis + axis));
    }
    Ok(view.share(array, first))
}

fn sub(runtime: &mut Runtime, array: Value, start: i32, len: i32) -> Result<Value> {
    let view = Bigarray::of(runtime.memory, runtime.duplicate(array)?);
    let (array, start) = (
        Bigarray::of(runtime.memory, array),
        start - view.origin() as i32,
    );
    if array.rank() == 0
        || start < 0
        || len < 0
        || (start + len) as u32 > array.dimension(array.axis(0, array.rank()))
    {
        return Err(runtime.invalid_argument("Bigarray.sub: bad sub-array"));
    }
    let slowest = array.axis(0, array.rank());
    let others = (0..array.rank()).filter(|&axis| axis != slowest);
    let first = others.fold(start as u32, |first, axis| {
        first.wrapping_mul(array.dimension(axis))
    });
    view.set_dimension(slowest, len as u32);
    Ok(view.share(array, first))
}

fn blit(runtime: &mut Runtime, from: Value, to: Value) -> Result<()> {
    let (from, to) = (
        Bigarray::of(runtime.memory, from),
        Bigarray::of(runtime.memory, to),
    );
    if from.rank() != to.rank()
        || (0..to.rank()).any(|axis| from.dimension(axis) != to.dimension(axis))
    {
        return Err(runtime.invalid_argument("Bigarray.blit: dimension mismatch"));
    }
    runtime.move_bytes(from.data(), to.data(), to.bytes().unwrap_or(0));
    Ok(())
}

fn fill(runtime: &mut Runtime, array: Value, value: Value) {
    let array = Bigarray::of(runtime.memory, array);
    let (data, bytes) = (array.data(), array.bytes().unwrap_or(0));
    let mut filled = array.element().bytes();
    if bytes > 0 {
        store(runtime.memory, array, data, value);
    }
    while filled < bytes {
        runtime.move_bytes(data, data + filled, filled.min(bytes - filled));
        filled *= 2;
    }
}

/// The address of an element.
#[inline(always)]
fn address(
    runtime: &mut Runtime,
    array: Bigarray,
    index: impl Fn(u32) -> i32,
    rank: u32,
) -> Result<u32> {
    let number = array
        .locate(rank, rank, index)
        .ok_or_else(|| runtime.out_of_bounds())?;
    Ok(array.data() + number * array.element().bytes())
}

#[inline(never)]
fn load(runtime: &mut Runtime, array: Bigarray, address: u32) -> Result<Value> {
    array.element().load(runtime, address)
}

#[inline(never)]
fn store(memory: Memory, array: Bigarray, address: u32, value: Value) {
    array.element().store(memory, address, value);
}

/// Access to arrays whose rank is in their type.
macro_rules! fixed_rank {
    ($rank:literal: $get:ident, $set:ident, $dimension:ident, $($index:ident)*) => {
        fn $get(runtime: &mut Runtime, array: Value, $($index: i32),*) -> Result<Value> {
            let array = Bigarray::of(runtime.memory, array);
            let address = address(runtime, array, |axis| [$($index),*].get(axis as usize).map_or(0, |&at| at), $rank)?;
            load(runtime, array, address)
        }

        fn $set(runtime: &mut Runtime, array: Value, $($index: i32,)* value: Value) -> Result<()> {
            let array = Bigarray::of(runtime.memory, array);
            let address = address(runtime, array, |axis| [$($index),*].get(axis as usize).map_or(0, |&at| at), $rank)?;
            store(runtime.memory, array, address, value);
            Ok(())
        }

        fn $dimension(runtime: &mut Runtime, array: Value) -> i32 {
            runtime.int(array, DIMENSIONS + $rank - 1)
        }
    };
}

fixed_rank!(1: get1, set1, dimension1, x);
fixed_rank!(2: get2, set2, dimension2, x y);
fixed_rank!(3: get3, set3, dimension3, x y z);

fn generic_address(
    runtime: &mut Runtime,
    array: Bigarray,
    indices: Value,
    name: &[u8],
) -> Result<u32> {
    let memory = runtime.memory;
    if memory.size(indices) != array.rank() {
        return Err(runtime.raise_about(
            Predefined::InvalidArgument,
            name,
            "wrong number of indices",
        ));
    }
    address(
        runtime,
        array,
        |axis| memory.int(indices, axis),
        array.rank(),
    )
}

fn get(runtime: &mut Runtime, array: Value, indices: Value) -> Result<Value> {
    let array = Bigarray::of(runtime.memory, array);
    let address = generic_address(runtime, array, indices, b"Bigarray.get")?;
    load(runtime, array, address)
}

fn set(runtime: &mut Runtime, array: Value, indices: Value, value: Value) -> Result<()> {
    let array = Bigarray::of(runtime.memory, array);
    let address = generic_address(runtime, array, indices, b"Bigarray.set")?;
    store(runtime.memory, array, address, value);
    Ok(())
}

fn rank(runtime: &mut Runtime, array: Value) -> i32 {
    Bigarray::of(runtime.memory, array).rank() as i32
}

fn dimension(runtime: &mut Runtime, array: Value, axis: i32) -> Result<i32> {
    let array = Bigarray::of(runtime.memory, array);
    if axis as u32 >= array.rank() {
        return Err(runtime.invalid_argument("Bigarray.dim"));
    }
    Ok(array.dimension(axis as u32) as i32)
}

fn element_kind(runtime: &mut Runtime, array: Value) -> i32 {
    Bigarray::of(runtime.memory, array).element().0 as i32
}

fn layout(runtime: &mut Runtime, array: Value) -> i32 {
    Bigarray::of(runtime.memory, array).origin() as i32
}

/// The address of `len` bytes in an array of chars.
fn span(runtime: &mut Runtime, array: Value, at: i32, len: usize) -> Result<u32> {
    if at < 0 || at + len as i32 > runtime.int(array, DIMENSIONS) {
        return Err(runtime.out_of_bounds());
    }
    Ok(data(runtime.memory, array) + at as u32)
}

/// Access to an array of chars by wider numbers.
macro_rules! wide {
    ($get:ident, $set:ident, $stored:ty as $passed:ty) => {
        fn $get(runtime: &mut Runtime, array: Value, at: i32) -> Result<$passed> {
            let address = span(runtime, array, at, size_of::<$stored>())?;
            Ok(runtime.load_unaligned::<$stored>(address) as $passed)
        }

        fn $set(runtime: &mut Runtime, array: Value, at: i32, number: $passed) -> Result<()> {
            let address = span(runtime, array, at, size_of::<$stored>())?;
            runtime.store_unaligned(address, number as $stored);
            Ok(())
        }
    };
}

wide!(get16, set16, u16 as i32);
wide!(get32, set32, u32 as i32);
wide!(get64, set64, u64 as i64);

crate::primitives! {
    for System;
    create(Int, Int, Inspect) -> Any, Local = "caml_ba_create" as Needs(Bigarrays);
    reshape(Escape, Inspect) -> Any, Local = "caml_ba_reshape";
    change_layout(Escape, Int) -> Any, Pure = "caml_ba_change_layout";
    slice(Escape, Inspect) -> Any, Local = "caml_ba_slice";
    sub(Escape, Int, Int) -> Any, Local = "caml_ba_sub";
    blit(Inspect, Update) -> Unit, Local = "caml_ba_blit";
    fill(Update, Inspect) -> Unit, Local = "caml_ba_fill";
    get(Inspect, Inspect) -> Any, Local = "caml_ba_get_generic";
    get1(Inspect, Int) -> Any, Local = "caml_ba_get_1";
    get2(Inspect, Int, Int) -> Any, Local = "caml_ba_get_2";
    get3(Inspect, Int, Int, Int) -> Any, Local = "caml_ba_get_3";
    set(Update, Inspect, Inspect) -> Unit, Local = "caml_ba_set_generic";
    set1(Update, Int, Inspect) -> Unit, Local = "caml_ba_set_1";
    set2(Update, Int, Int, Inspect) -> Unit, Local = "caml_ba_set_2";
    set3(Update, Int, Int, Int, Inspect) -> Unit, Local = "caml_ba_set_3";
    rank(Inspect) -> Int, Pure = "caml_ba_num_dims";
    dimension(Inspect, Int) -> Int, Local = "caml_ba_dim";
    dimension1(Inspect) -> Int, Pure = "caml_ba_dim_1";
    dimension2(Inspect) -> Int, Pure = "caml_ba_dim_2";
    dimension3(Inspect) -> Int, Pure = "caml_ba_dim_3";
    element_kind(Inspect) -> Int, Pure = "caml_ba_kind";
    layout(Inspect) -> Int, Pure = "caml_ba_layout";
    get16(Inspect, Int) -> Int, Local = "caml_ba_uint8_get16";
    get32(Inspect, Int) -> Int32, Local = "caml_ba_uint8_get32";
    get64(Inspect, Int) -> Int64, Local = "caml_ba_uint8_get64";
    set16(Update, Int, Int) -> Unit, Local = "caml_ba_uint8_set16";
    set32(Update, Int, Int32) -> Unit, Local = "caml_ba_uint8_set32";
    set64(Update, Int, Int64) -> Unit, Local = "caml_ba_uint8_set64";
}
