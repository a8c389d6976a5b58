//! Small work on bytes. None of it can panic, which keeps `core::fmt` out of firmware.

/// Copies as much as both have room for.
#[inline(never)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

/// What follows `offset`, which may be nothing.
#[inline(always)]
pub fn from(bytes: &[u8], offset: usize) -> &[u8] {
    bytes.get(offset..).unwrap_or_default()
}

/// The first `count` bytes, or all if there are fewer.
#[inline(always)]
pub fn first(bytes: &[u8], count: usize) -> &[u8] {
    bytes.get(..count).unwrap_or(bytes)
}

/// The `N` bytes at `offset`, or zeros if they are not all there.
#[inline(always)]
pub fn array<const N: usize>(bytes: &[u8], offset: usize) -> &[u8; N] {
    from(bytes, offset).first_chunk().unwrap_or(&[0; N])
}

#[inline(never)]
pub fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(*array(bytes, offset))
}

/// The CRC-32 of the parts in a row. It finds damage, and is no defence against forgery.
#[inline(never)]
pub fn checksum(parts: &[&[u8]]) -> u32 {
    let mut sum = u32::MAX;
    for part in parts {
        for &byte in *part {
            sum ^= u32::from(byte);
            for _ in 0..8 {
                sum = (sum >> 1) ^ (0xedb8_8320 & (sum & 1).wrapping_neg());
            }
        }
    }
    !sum
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_checksum_is_crc_32() {
        assert_eq!(super::checksum(&[b"1234", b"56789"]), 0xcbf4_3926);
    }
}
