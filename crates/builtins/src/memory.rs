//! Copying and filling, by words where the core and the alignment allow.
//!
//! Rust's own routines take nearly two kilobytes of flash, and newlib-nano's move a byte at a time.

/// The Arm cores that load and store words at any address are also those that have atomics.
const ANY_ALIGNMENT: bool = cfg!(target_has_atomic = "32");

/// Copies `count` bytes between ranges that may overlap.
///
/// # Safety
/// As for [`core::ptr::copy`].
#[inline(always)]
pub unsafe fn copy(mut to: *mut u8, mut from: *const u8, mut count: usize) {
    let by_words = ANY_ALIGNMENT || (to.addr() | from.addr()).is_multiple_of(4);
    // SAFETY: every access is within the `count` bytes that the caller vouches for, and the
    // direction is the one in which a byte is read before it is overwritten.
    unsafe {
        if to.addr().wrapping_sub(from.addr()) >= count {
            while by_words && count >= 8 {
                move_word(to, from);
                move_word(to.add(4), from.add(4));
                (to, from, count) = (to.add(8), from.add(8), count - 8);
            }
            while count != 0 {
                to.write_volatile(from.read());
                (to, from, count) = (to.add(1), from.add(1), count - 1);
            }
        } else {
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
pub unsafe extern "C" fn fill(to: *mut u8, mut count: usize, byte: u32) {
    let byte = byte as u8;
    // SAFETY: every write is within the caller's `count` bytes, and words are written aligned.
    unsafe {
        while count != 0 {
            while count >= 4 && (to.addr() + count).is_multiple_of(4) {
                count -= 4;
                let word = u32::from_ne_bytes([byte; 4]);
                to.add(count).cast::<u32>().write_volatile(word);
            }
            if count != 0 {
                count -= 1;
                to.add(count).write_volatile(byte);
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
            for count in 0..28 {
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
