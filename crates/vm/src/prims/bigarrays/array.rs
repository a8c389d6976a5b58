//! What a bigarray is. Its elements lie in an abstract block of the heap, which views share.
//!
//! ```text
//! kind | elements | offset in bytes | element kind and layout | dimension 0 | dimension 1 | ...
//! ```
//!
//! A Fortran array is a C array with its dimensions reversed and its indices counted from 1.

use super::Element;
use crate::block::{kind, tag};
use crate::prims::compare::float_order;
use crate::prims::hash::Hasher;
use crate::{Memory, Part, Predefined, Result, Runtime, Value};

const ELEMENTS: u32 = 1;
const OFFSET: u32 = 2;
const FLAGS: u32 = 3;
pub const DIMENSIONS: u32 = 4;

/// The flag of Fortran's layout, above the element kind.
pub const FORTRAN: u32 = 0x100;
pub const MAX_RANK: u32 = 16;

#[derive(Clone, Copy)]
pub struct Bigarray {
    memory: Memory,
    pub block: Value,
}

impl Bigarray {
    #[inline(always)]
    pub fn of(memory: Memory, block: Value) -> Self {
        Self { memory, block }
    }

    /// An array that still needs its dimensions, and then [`Self::allocate`] or [`Self::share`].
    pub fn new(runtime: &mut Runtime, flags: u32, rank: u32) -> Result<Self> {
        Part::Bigarrays.require();
        let block = runtime.alloc_filled(tag::CUSTOM, DIMENSIONS + rank, Value::UNIT)?;
        runtime.set_int(block, 0, kind::BIGARRAY);
        runtime.set_int(block, FLAGS, flags as i32);
        Ok(Self::of(runtime.memory, block))
    }

    /// Gives the array elements of its own, all zero.
    pub fn allocate(self, runtime: &mut Runtime) -> Result<Value> {
        let bytes = self
            .bytes()
            .ok_or_else(|| runtime.raise_constant(Predefined::OutOfMemory))?;
        let elements = runtime.alloc_filled(tag::ABSTRACT, bytes.div_ceil(4), Value(0))?;
        runtime.init_field(self.block, ELEMENTS, elements);
        Ok(self.block)
    }

    /// Makes the array a view of `whole`, from its element number `first`.
    pub fn share(self, whole: Self, first: u32) -> Value {
        let memory = self.memory;
        let offset = memory.int(whole.block, OFFSET) as u32 + first * whole.element().bytes();
        memory.init_field(self.block, ELEMENTS, memory.field(whole.block, ELEMENTS));
        memory.set_int(self.block, OFFSET, offset as i32);
        self.block
    }

    #[inline(always)]
    pub fn flags(self) -> u32 {
        self.memory.int(self.block, FLAGS) as u32
    }

    #[inline(always)]
    pub fn element(self) -> Element {
        Element(self.flags() % FORTRAN)
    }

    /// The lowest index: 0 for C's layout and 1 for Fortran's.
    #[inline(always)]
    pub fn origin(self) -> u32 {
        self.flags() / FORTRAN
    }

    #[inline(always)]
    pub fn rank(self) -> u32 {
        self.memory.header(self.block).fields() - DIMENSIONS
    }

    #[inline(always)]
    pub fn dimension(self, axis: u32) -> u32 {
        self.memory.int(self.block, DIMENSIONS + axis) as u32
    }

    pub fn set_dimension(self, axis: u32, size: u32) {
        self.memory
            .set_int(self.block, DIMENSIONS + axis, size as i32);
    }

    /// Among `count` axes, the one at `depth`, counted from the one that varies slowest.
    #[inline(always)]
    pub fn axis(self, depth: u32, count: u32) -> u32 {
        if self.origin() == 0 {
            depth
        } else {
            count - 1 - depth
        }
    }

    /// The size of all elements, unless it overflows.
    #[inline(never)]
    pub fn bytes(self) -> Option<u32> {
        let bytes = (0..self.rank()).fold(self.element().bytes(), |bytes, axis| {
            bytes.saturating_mul(self.dimension(axis))
        });
        (bytes != u32::MAX).then_some(bytes)
    }

    #[inline(always)]
    pub fn data(self) -> u32 {
        data(self.memory, self.block)
    }

    /// The number of the first element whose `count` slowest axes, of `rank`, are at `index`.
    #[inline(always)]
    pub fn locate(self, rank: u32, count: u32, index: impl Fn(u32) -> i32) -> Option<u32> {
        let mut number = 0_u32;
        for depth in 0..rank {
            let size = self.dimension(self.axis(depth, rank));
            let at = if depth < count {
                (index(self.axis(depth, count)) as u32).wrapping_sub(self.origin())
            } else {
                0
            };
            if at >= size {
                return None;
            }
            number = number.wrapping_mul(size).wrapping_add(at);
        }
        Some(number)
    }
}

/// The address of the first element.
#[inline(always)]
pub fn data(memory: Memory, array: Value) -> u32 {
    memory.field(array, ELEMENTS).0 + memory.int(array, OFFSET) as u32
}

/// What polymorphic comparison gives.
#[inline(never)]
pub fn order(memory: Memory, a: Value, b: Value, total: bool) -> i32 {
    let (a, b) = (Bigarray::of(memory, a), Bigarray::of(memory, b));
    let mut order = b.flags() as i32 - a.flags() as i32;
    if order == 0 {
        order = b.rank() as i32 - a.rank() as i32;
    }
    let mut axis = 0;
    while order == 0 && axis < a.rank() {
        order = a.dimension(axis) as i32 - b.dimension(axis) as i32;
        axis += 1;
    }
    let (element, bytes, mut at) = (a.element(), a.bytes().unwrap_or(0), 0);
    let (a, b) = (a.data(), b.data());
    if order == 0 && (total || !element.is_float()) {
        // Equal bytes are equal numbers, and eight of them are whole numbers of every kind.
        while at + 8 <= bytes
            && memory.load_unaligned::<u64>(a + at) == memory.load_unaligned(b + at)
        {
            at += 8;
        }
    }
    while order == 0 && at < bytes {
        let (x, y) = (
            element.justified(memory, a + at),
            element.justified(memory, b + at),
        );
        let sign = u64::from(element.is_signed()) << 63;
        order = if element.is_float() {
            float_order(x, y, element.infinity(), total)
        } else {
            (x ^ sign).cmp(&(y ^ sign)) as i32
        };
        at += element.scalar_bytes();
    }
    order
}

/// Hashes the first 256 bytes: floats one by one, and integers packed into words.
#[inline(never)]
pub fn hash(memory: Memory, array: Value) -> u32 {
    let array = Bigarray::of(memory, array);
    let (element, bytes) = (array.element(), array.bytes().unwrap_or(0).min(256));
    let step = if element.is_float() {
        element.scalar_bytes()
    } else {
        4
    };
    let (mut hasher, mut at) = (Hasher(0), 0);
    while at < bytes {
        let address = array.data() + at;
        hasher = if !element.is_float() {
            let word = memory.slice(address, (bytes - at).min(4)).iter().rev();
            hasher.word(word.fold(0, |word, &byte| word << 8 | u32::from(byte)))
        } else if step == 8 {
            hasher.double(element.justified(memory, address))
        } else {
            let (bits, infinity) = (
                (element.justified(memory, address) >> 32) as u32,
                (element.infinity() >> 32) as u32,
            );
            let unused = 32 - 8 * step;
            hasher.word(match bits & (u32::MAX >> 1) {
                0 => 0,
                magnitude if magnitude > infinity => (infinity >> unused) + 1,
                _ => bits >> unused,
            })
        };
        at += step;
    }
    hasher.0
}
