//! Operations that make blocks.

use super::arithmetic::{retag, untag};
use super::{Context, Fault};
use crate::memory::opaque;
use crate::{Header, Value, kind, tag};

#[inline(always)]
pub(crate) fn reserve(context: &mut Context, tag: u8, words: u32) -> Result<Value, Fault> {
    let block = context
        .runtime
        .bump(context.frame, Header::new(tag, words), words);
    block.ok_or(Fault::Full(4 * words + 4))
}

#[inline(always)]
fn block<const N: usize>(context: &mut Context, tag: u8, words: [u32; N]) -> Result<u32, Fault> {
    let block = context
        .runtime
        .bump_small(context.frame, Header::new(tag, N as u32));
    let block = block.ok_or(Fault::Full(4 * N as u32 + 4))?;
    // SAFETY: the block is new, and has these `N` words.
    unsafe { context.runtime.pointer::<[u32; N]>(block.0).write(words) };
    Ok(block.0)
}

#[inline(always)]
pub fn block1(context: &mut Context, tag: u32, a: u32) -> Result<u32, Fault> {
    block(context, untag(tag) as u8, [a])
}

#[inline(always)]
pub fn block2(context: &mut Context, tag: u32, a: u32, b: u32) -> Result<u32, Fault> {
    block(context, untag(tag) as u8, [a, b])
}

#[inline(always)]
pub fn block3(context: &mut Context, tag: u32, a: u32, b: u32, c: u32) -> Result<u32, Fault> {
    block(context, untag(tag) as u8, [a, b, c])
}

#[inline(always)]
pub fn block4(
    context: &mut Context,
    tag: u32,
    a: u32,
    b: u32,
    c: u32,
    d: u32,
) -> Result<u32, Fault> {
    block(context, untag(tag) as u8, [a, b, c, d])
}

/// A block of `words` that are yet to be set. Those that the collector would trace hold unit.
#[inline(always)]
pub fn blank(context: &mut Context, tag: u32, words: u32) -> Result<u32, Fault> {
    let (tag, words) = (untag(tag) as u8, untag(words) & crate::block::MAX_WORDS);
    let block = reserve(context, tag, words)?;
    if tag != tag::FLOAT_ARRAY {
        (0..words).for_each(|index| {
            context
                .runtime
                .init_field(block, opaque(index), Value::UNIT)
        });
    }
    Ok(block.0)
}

#[inline(always)]
pub fn box_float(context: &mut Context, bits: u64) -> Result<u32, Fault> {
    block(context, tag::FLOAT, [bits as u32, (bits >> 32) as u32])
}

/// An `int32` or a `nativeint`, as `kind` says.
#[inline(always)]
pub fn box32(context: &mut Context, kind: u32, bits: u32) -> Result<u32, Fault> {
    block(context, tag::CUSTOM, [kind, bits])
}

#[inline(always)]
pub fn box64(context: &mut Context, bits: u64) -> Result<u32, Fault> {
    block(
        context,
        tag::CUSTOM,
        [retag(kind::INT64 as u32), bits as u32, (bits >> 32) as u32],
    )
}
