//! Reads addresses. It accepts just what `core::net` does, in a fraction of the flash.

use super::Address;
use core::net::{Ipv4Addr, Ipv6Addr};

/// Up to 65,535.
#[inline(never)]
fn number(digits: &[u8], radix: u32) -> Option<u16> {
    let mut sum = 0u16;
    for &digit in digits {
        let digit = char::from(digit).to_digit(radix)?;
        sum = (u32::from(sum) * radix + digit).try_into().ok()?;
    }
    (!digits.is_empty()).then_some(sum)
}

/// Some read a leading zero as octal, so none may have one.
fn decimal(digits: &[u8]) -> Option<u16> {
    number(digits, 10).filter(|_| !matches!(digits, [b'0', _, ..]))
}

/// The text before the first `mark`, and if there is one, the text after it.
#[inline(never)]
fn cut(text: &[u8], mark: u8) -> (&[u8], Option<&[u8]>) {
    let mut parts = text.splitn(2, |&byte| byte == mark);
    (parts.next().unwrap_or_default(), parts.next())
}

#[inline(never)]
pub(super) fn ipv4(text: &[u8]) -> Option<Ipv4Addr> {
    let (mut bits, mut rest) = (0, Some(text));
    for _ in 0..4 {
        let digits;
        (digits, rest) = cut(rest?, b'.');
        bits = bits << 8 | u32::from(u8::try_from(decimal(digits)?).ok()?);
    }
    rest.is_none().then_some(bits.into())
}

fn ipv6(mut text: &[u8]) -> Option<Ipv6Addr> {
    let (mut groups, mut count) = ([0u16; 8], 0);
    // How many groups come before the `::`.
    let mut gap = None;
    if let [b':', b':', rest @ ..] = text {
        (gap, text) = (Some(0), rest);
    }
    while !text.is_empty() {
        if let Some(v4) = ipv4(text) {
            *groups.get_mut(count + 1)? = v4.to_bits() as u16;
            *groups.get_mut(count)? = (v4.to_bits() >> 16) as u16;
            count += 2;
            break;
        }
        let (digits, rest) = cut(text, b':');
        *groups.get_mut(count)? = number(digits, 16).filter(|_| digits.len() <= 4)?;
        count += 1;
        text = match rest {
            None => break,
            Some([]) => return None,
            Some([b':', rest @ ..]) if gap.is_none() => {
                gap = Some(count);
                rest
            }
            Some(rest) => rest,
        };
    }
    // The gap stands for at least one group.
    if gap.is_some() == (count == 8) {
        return None;
    }
    for index in (gap.unwrap_or(8)..count).rev() {
        let group = core::mem::take(groups.get_mut(index)?);
        *groups.get_mut(index + 8 - count)? = group;
    }
    Some(groups.into())
}

/// An IPv6 address. One that can have an interface may end with `%` and its number.
pub(super) fn scoped(text: &[u8]) -> Option<Address> {
    let (ip, interface) = cut(text, b'%');
    let interface = match interface {
        Some(digits) => decimal(digits).filter(|&number| number != 0)?,
        None => 0,
    };
    Some(Address::new(ipv6(ip)?, interface)).filter(|it| it.interface() == interface)
}

#[cfg(test)]
mod tests {
    use super::*;
    use core::fmt::Write;

    #[test]
    fn random_texts_are_read_as_core_reads_them() {
        let pieces = [
            ":", ":", ":", "::", "1:", "1:2:3:", "aB0:", "0", "01", "255", "256", "ffff", "00001",
            ".", "1.", "1.2.3.4", "9.0.", "g", "+", " ", "é",
        ];
        let (mut seed, mut accepted) = (1u32, [0; 2]);
        let mut random = |bound: usize| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 16) as usize % bound
        };
        for _ in 0..500_000 {
            let mut text = heapless::String::<64>::new();
            (0..random(8)).for_each(|_| text.write_str(pieces[random(pieces.len())]).unwrap());
            let (v4, v6) = (ipv4(text.as_bytes()), ipv6(text.as_bytes()));
            assert_eq!((v4, v6), (text.parse().ok(), text.parse().ok()), "{text}");
            accepted[0] += u32::from(v4.is_some());
            accepted[1] += u32::from(v6.is_some());
        }
        assert!(accepted.iter().all(|&count| count > 1000), "{accepted:?}");
    }

    #[test]
    fn an_interface_is_a_plain_number_after_an_address_that_can_have_one() {
        let interface = |text: &str| scoped(text.as_bytes()).map(Address::interface);
        assert_eq!(interface("fe80::1%65535"), Some(65535));
        for text in [
            "fe80::1%",
            "fe80::1%0",
            "fe80::1%05",
            "fe80::1%+5",
            "fe80::1%65536",
            "fe80::1%1%1",
            "::1%1",
        ] {
            assert_eq!(interface(text), None, "{text}");
        }
    }
}
