//! Copying and filling, by words where the core and the alignment allow.
//!
//! Rust's own routines take nearly two kilobytes of flash, and newlib-nano's move a byte at a time.

/// Every Arm core that loads and stores words at any address has atomics. On the Cortex-M23, which
/// has only those, the compiler turns an unaligned word into bytes.
const ANY_ALIGNMENT: bool = cfg!(target_has_atomic = "32");

/// Copies the bytes at these offsets, in this order, with no loop around them.
macro_rules! move_bytes {
    ($to:ident, $from:ident, $($offset:literal)*) => {
        $($to.add($offset).write_volatile($from.add($offset).read());)*
    };
}

/// Copies `count` bytes between ranges that may overlap.
///
/// # Safety
/// As for [`core::ptr::copy`].
#[inline(always)]
pub unsafe fn copy(mut to: *mut u8, mut from: *const u8, mut count: usize) {
    // SAFETY: every access is within the `count` bytes that the caller vouches for, and the
    // direction is the one in which a byte is read before it is overwritten.
    unsafe {
        let is_aligned = (to.addr() | from.addr()).is_multiple_of(4);
        let by_words = ANY_ALIGNMENT || is_aligned;
        if to.addr().wrapping_sub(from.addr()) >= count {
            #[cfg(target_arch = "arm")]
            if count >= 24 && is_aligned {
                // Rust has no sure way to say this: a copy of an array may become a call of this routine.
                core::arch::asm!(
                    "    subs {count}, #24",
                    "2:  ldm {from}!, {{r3-r5}}",
                    "    stm {to}!, {{r3-r5}}",
                    "    ldm {from}!, {{r3-r5}}",
                    "    stm {to}!, {{r3-r5}}",
                    "    subs {count}, #24",
                    "    bhs 2b",
                    "    adds {count}, #24",
                    to = inout(reg) to,
                    from = inout(reg) from,
                    count = inout(reg) count,
                    out("r3") _,
                    out("r4") _,
                    out("r5") _,
                    options(nostack),
                );
            }
            while by_words && count >= 16 {
                move_word(to, from);
                move_word(to.add(4), from.add(4));
                move_word(to.add(8), from.add(8));
                move_word(to.add(12), from.add(12));
                (to, from, count) = (to.add(16), from.add(16), count - 16);
            }
            while by_words && count >= 4 {
                move_word(to, from);
                (to, from, count) = (to.add(4), from.add(4), count - 4);
            }
            while !by_words && count >= 8 {
                move_bytes!(to, from, 0 1 2 3 4 5 6 7);
                (to, from, count) = (to.add(8), from.add(8), count - 8);
            }
            while count != 0 {
                to.write_volatile(from.read());
                (to, from, count) = (to.add(1), from.add(1), count - 1);
            }
        } else {
            while !by_words && count >= 8 {
                count -= 8;
                let (to, from) = (to.add(count), from.add(count));
                move_bytes!(to, from, 7 6 5 4 3 2 1 0);
            }
            while count != 0 && !(by_words && count.is_multiple_of(4)) {
                count -= 1;
                to.add(count).write_volatile(from.add(count).read());
            }
            while count != 0 {
                count -= 4;
                move_word(to.add(count), from.add(count));
            }
        }
    }
}

/// # Safety
/// Both pointers are valid for four bytes, and aligned unless [`ANY_ALIGNMENT`] holds.
#[inline(always)]
unsafe fn move_word(to: *mut u8, from: *const u8) {
    let (to, from) = (to.cast::<u32>(), from.cast::<u32>());
    // SAFETY: the caller's promise.
    unsafe {
        if ANY_ALIGNMENT {
            to.write_unaligned(from.read_unaligned());
        } else {
            to.write(from.read());
        }
    }
}

/// Sets `count` bytes. Volatile writes keep LLVM from turning the loops into a call of this routine.
///
/// # Safety
/// As for [`core::ptr::write_bytes`].
#[inline(never)]
pub unsafe extern "C" fn fill(mut to: *mut u8, mut count: usize, byte: u32) {
    let word = u32::from_ne_bytes([byte as u8; 4]);
    // SAFETY: every write is within the caller's `count` bytes, and words are written aligned.
    unsafe {
        while count != 0 {
            if to.addr().is_multiple_of(4) {
                let put = |at: *mut u8| at.cast::<u32>().write_volatile(word);
                while count >= 16 {
                    put(to);
                    put(to.add(4));
                    put(to.add(8));
                    put(to.add(12));
                    (to, count) = (to.add(16), count - 16);
                }
                while count >= 4 {
                    put(to);
                    (to, count) = (to.add(4), count - 4);
                }
            }
            if count != 0 {
                to.write_volatile(word as u8);
                (to, count) = (to.add(1), count - 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    fn ramp() -> [u8; 48] {
        core::array::from_fn(|index| index as u8)
    }

    #[test]
    fn copies_at_every_alignment_and_overlap() {
        for (from, to) in (0..20).flat_map(|from| (0..20).map(move |to| (from, to))) {
            for count in (0..28).step_by(if cfg!(miri) { 27 } else { 1 }) {
                let (mut ours, mut expected) = (ramp(), ramp());
                expected.copy_within(from..from + count, to);
                let base = ours.as_mut_ptr();
                // SAFETY: both ranges end within the array.
                unsafe { super::copy(base.add(to), base.add(from), count) };
                assert_eq!(ours, expected, "{count} bytes from {from} to {to}");
            }
        }
    }

    #[test]
    fn fills_at_every_alignment() {
        for (start, count) in (0..8).flat_map(|start| (0..28).map(move |count| (start, count))) {
            let (mut ours, mut expected) = (ramp(), ramp());
            expected[start..start + count].fill(0xa5);
            // SAFETY: the range ends within the array.
            unsafe { super::fill(ours.as_mut_ptr().add(start), count, 0x1a5) };
            assert_eq!(ours, expected, "{count} bytes at {start}");
        }
    }
}
