//! C's integer and floating-point conversions, and OCaml's hexadecimal one.

use super::Text;
use super::expansion::{Fraction, decompose, integer_part, split_digit};
use crate::Part;
use crate::memory::opaque;
use core::mem::MaybeUninit;

/// One conversion of C's `printf`, such as `%+08.3f`.
#[derive(Clone, Copy)]
pub struct Spec {
    /// A [`flag`] for each flag, and for each length modifier, which nothing reads.
    flags: u32,
    width: usize,
    precision: Option<usize>,
    conversion: u8,
}

const fn flag(character: u8) -> u32 {
    1 << (character % 32)
}

/// Above the length of any string, so saturating there changes no result.
const MAX_FIELD: usize = 1 << 24;

/// Copies C's `format` to `text`. Its conversion is left to `convert`, which gets an empty text.
#[inline(always)]
pub fn formatted(mut format: &[u8], text: &mut Text, mut convert: impl FnMut(&Spec, &mut Text)) {
    while let Some(&byte) = format.split_off_first() {
        if byte == b'%' {
            let Some(rest) = format.strip_prefix(b"%") else {
                let spec = Spec::parse(&mut format);
                text.append(|part| convert(&spec, part));
                continue;
            };
            format = rest;
        }
        text.push(byte);
    }
}

impl Spec {
    /// Takes what follows a `%`, up to its letter.
    fn parse(format: &mut &[u8]) -> Self {
        let mut spec = Self {
            flags: 0,
            width: 0,
            precision: None,
            conversion: 0,
        };
        while let Some(&byte) = format.split_off_first() {
            let number = spec.precision.as_mut().unwrap_or(&mut spec.width);
            if byte.is_ascii_digit() && (byte != b'0' || *number != 0) {
                *number = (*number * 10 + usize::from(byte - b'0')).min(MAX_FIELD);
            } else if byte == b'.' {
                spec.precision = Some(0);
            } else if byte > b'9' && !matches!(byte | 0x20, b'l' | b'n') {
                spec.conversion = byte;
                break;
            } else if spec.precision.is_none() {
                spec.flags |= flag(byte);
            }
        }
        spec
    }

    fn has(&self, character: u8) -> bool {
        self.flags & flag(character) != 0
    }

    pub fn is_signed(&self) -> bool {
        matches!(self.conversion, b'd' | b'i')
    }

    /// Whether the conversion is one that [`float`] knows.
    pub fn is_float(&self) -> bool {
        matches!(self.conversion | 0x20, b'e'..=b'g')
    }

    /// The bits per digit, or 0 for decimal.
    fn digit_bits(&self) -> u32 {
        match self.conversion | 0x20 {
            b'x' => 4,
            b'o' => 3,
            _ => 0,
        }
    }

    /// `letter`, in the case of the conversion.
    fn cased(&self, letter: u8) -> u8 {
        letter & !0x20 | self.conversion & 0x20
    }

    /// Puts the sign, if one is due, before `text`. Returns its length.
    fn prepend_sign(&self, is_negative: bool, text: &mut Text) -> usize {
        let sign = match () {
            () if is_negative => b'-',
            () if self.has(b'+') => b'+',
            () if self.has(b' ') => b' ',
            () => return 0,
        };
        text.insert(0, 1, sign);
        1
    }

    /// Pads `text` to the width. Zeros, where they are allowed, go after its first `prefix` bytes.
    fn finish(&self, prefix: usize, allows_zeros: bool, text: &mut Text) {
        if self.width > text.len() {
            let (at, byte) = match () {
                () if self.has(b'-') => (text.len(), b' '),
                () if self.has(b'0') && allows_zeros => (prefix, b'0'),
                () => (0, b' '),
            };
            text.insert(at, self.width - text.len(), byte);
        }
    }
}

/// The digits of an integer, written from the last.
struct Numeral {
    /// Enough for 64 bits in octal.
    space: [u8; 22],
    start: usize,
}

impl Numeral {
    /// Puts `number` first, in at least `count` digits.
    #[inline(never)]
    fn prepend(&mut self, spec: &Spec, mut number: u32, count: usize) {
        let (bits, ten) = (spec.digit_bits(), spec.cased(b'a'));
        let last_start = self.start - count;
        let mut free = self.space.get_mut(..self.start).unwrap_or_default();
        if bits == 0 {
            free = prepend_decimal(free, number);
            number = 0;
        }
        while (number != 0 || free.len() > last_start)
            && let Some(slot) = free.split_off_last_mut()
        {
            *slot = match (number & !(u32::MAX << bits)) as u8 {
                digit @ ..10 => b'0' + digit,
                digit => ten + digit - 10,
            };
            number >>= bits;
        }
        self.start = free.len();
    }
}

/// Writes the digits of `number`, none for 0, at the end of `free`, and gives what is still free.
#[inline(always)]
fn prepend_decimal(mut free: &mut [u8], mut number: u32) -> &mut [u8] {
    while number != 0
        && let Some(slot) = free.split_off_last_mut()
    {
        (number, *slot) = split_digit(number);
    }
    free
}

/// Writes an integer to the empty `text`, by a conversion among `d i u x X o`.
#[inline(always)]
pub fn integer(spec: &Spec, is_negative: bool, mut magnitude: u64, text: &mut Text) {
    let mut numeral = Numeral {
        space: [0; 22],
        start: 22,
    };
    while magnitude >> 32 != 0 {
        let (rest, last, count) = match spec.digit_bits() {
            0 => divide_by_ten_thousand(magnitude),
            bits => (
                magnitude >> 12,
                magnitude as u32 & 0xfff,
                if bits == 3 { 4 } else { 3 },
            ),
        };
        numeral.prepend(spec, last, count);
        magnitude = rest;
    }
    numeral.prepend(spec, magnitude as u32, 0);
    text.extend(numeral.space.get(numeral.start..).unwrap_or_default());
    decorate_integer(spec, is_negative, text);
}

/// The quotient, the remainder and its digits, in steps of 32 bits: the targets have no wider division.
fn divide_by_ten_thousand(number: u64) -> (u64, u32, usize) {
    const DIVISOR: u32 = 10_000;
    let high = (number >> 32) as u32;
    let middle = (high % DIVISOR) << 16 | (number as u32) >> 16;
    let low = (middle % DIVISOR) << 16 | number as u32 & 0xffff;
    let quotient =
        u64::from(high / DIVISOR) << 32 | u64::from((middle / DIVISOR) << 16 | (low / DIVISOR));
    (quotient, low % DIVISOR, 4)
}

fn decorate_integer(spec: &Spec, is_negative: bool, text: &mut Text) {
    let digits = text.len();
    if !Part::IntegerFlags.is_linked() {
        let is_signed = is_negative && spec.is_signed();
        return text.insert(
            0,
            usize::from(is_signed || digits == 0),
            if is_signed { b'-' } else { b'0' },
        );
    }
    let marked_bits = if spec.has(b'#') { spec.digit_bits() } else { 0 };
    let zeros = spec
        .precision
        .unwrap_or(1)
        .saturating_sub(digits)
        .max(usize::from(marked_bits == 3));
    text.insert(0, zeros, b'0');
    let mut prefix = 0;
    if spec.is_signed() {
        prefix = spec.prepend_sign(is_negative, text);
    } else if marked_bits == 4 && digits > 0 {
        text.insert(0, 1, spec.conversion);
        text.insert(0, 1, b'0');
        prefix = 2;
    }
    spec.finish(prefix, spec.precision.is_none(), text);
}

/// Writes a float to the empty `text`, by a conversion among `f F e E g G`.
pub fn float(spec: &Spec, x: f64, text: &mut Text) {
    let bits = x.to_bits();
    let is_finite = (bits >> 52) & 0x7ff != 0x7ff;
    if is_finite {
        finite(spec, bits, text);
    } else {
        let mut letters = u32::from_be_bytes(if bits << 12 == 0 {
            *b"\0inf"
        } else {
            *b"\0nan"
        });
        while letters != 0 {
            text.insert(0, 1, spec.cased(letters as u8));
            letters = opaque(letters) >> 8;
        }
    }
    let prefix = spec.prepend_sign(x.is_sign_negative(), text);
    spec.finish(prefix, is_finite, text);
}

fn finite(spec: &Spec, bits: u64, text: &mut Text) {
    let precision = spec.precision.unwrap_or(6);
    let style = spec.conversion | 0x20;
    let wanted = match style {
        b'f' => Digits::Decimals(precision),
        b'e' => Digits::Significant(precision + 1),
        _ => Digits::Significant(precision.max(1)),
    };
    let exponent = rounded_digits(bits, wanted, text) - 1;
    let is_scientific = style == b'e' || exponent < -4 || exponent >= text.len() as i32;
    let mut point = 1;
    if !is_scientific {
        if exponent < 0 {
            text.insert(0, -exponent as usize, b'0');
        } else {
            point += exponent as usize;
        }
    }
    if style == b'g' && !spec.has(b'#') {
        let last = text.bytes().iter().rposition(|&digit| digit != b'0');
        text.truncate(point.max(last.unwrap_or(0) + 1));
    }
    if point < text.len() || spec.has(b'#') {
        text.insert(point, 1, b'.');
    }
    if is_scientific {
        push_exponent(spec.cased(b'e'), exponent, 2, text);
    }
}

enum Digits {
    /// The whole integer part, at least one digit, and then this many.
    Decimals(usize),
    /// This many, from the first that is not zero.
    Significant(usize),
}

/// Writes digits, rounded half to even, and returns how many of them precede the decimal point.
fn rounded_digits(bits: u64, wanted: Digits, text: &mut Text) -> i32 {
    let (mantissa, exponent) = decompose(bits);
    let mut fraction = Fraction::zero();
    fraction.set(mantissa, exponent);
    integer_part(mantissa, exponent, text);
    let mut point = text.len() as i32;
    if point == 0 {
        let mut first = b'0';
        point = 1;
        while first == b'0' && mantissa != 0 && matches!(wanted, Digits::Significant(_)) {
            first = fraction.next_digit();
            point -= 1;
        }
        text.push(first);
    }
    let kept = match wanted {
        Digits::Decimals(count) => text.len() + count,
        Digits::Significant(count) => count,
    };
    while text.len() <= kept {
        text.push(fraction.next_digit());
    }
    let overflows = round(text.bytes(), kept, fraction.is_zero());
    text.truncate(kept);
    if overflows {
        text.insert(0, 1, b'1');
        point += 1;
        if let Digits::Significant(count) = wanted {
            text.truncate(count);
        }
    }
    point
}

/// Rounds `digits` to the first `kept`, and says whether a carry leaves the first of them.
fn round(digits: &mut [u8], kept: usize, is_exact: bool) -> bool {
    let Some((kept, [next, rest @ ..])) = digits.split_at_mut_checked(kept) else {
        return false;
    };
    let is_odd = kept.last().is_some_and(|digit| digit & 1 == 1);
    let breaks_tie_up = is_odd || !is_exact || rest.iter().any(|&digit| digit != b'0');
    if *next + u8::from(breaks_tie_up) <= b'5' {
        return false;
    }
    for digit in kept.iter_mut().rev() {
        if *digit != b'9' {
            *digit += 1;
            return false;
        }
        *digit = b'0';
    }
    true
}

fn push_exponent(mark: u8, exponent: i32, min_digits: usize, text: &mut Text) {
    text.insert(text.len(), 1, mark);
    text.insert(text.len(), 1, if exponent < 0 { b'-' } else { b'+' });
    let start = text.len();
    let mut rest = exponent.unsigned_abs();
    while rest != 0 || text.len() < start + min_digits {
        let (higher, digit) = split_digit(rest);
        text.insert(start, 1, digit);
        rest = higher;
    }
}

/// Writes `%h` to the empty `text`. Without a precision it has as many digits as make it exact.
/// A positive number gets `positive_sign` if that is `+` or a space.
pub fn hexadecimal(x: f64, precision: Option<usize>, positive_sign: u8, text: &mut Text) {
    if x.is_sign_negative() {
        text.push(b'-');
    } else if matches!(positive_sign, b'+' | b' ') {
        text.push(positive_sign);
    }
    let (mut mantissa, exponent) = decompose(x.to_bits());
    if exponent == 0x7ff - 1075 {
        return text.extend(if mantissa << 12 == 0 {
            b"infinity"
        } else {
            b"nan"
        });
    }
    let exponent = if mantissa == 0 { 0 } else { exponent + 52 };
    let exact = 13 - (mantissa | 1 << 52).trailing_zeros() as usize / 4;
    let decimals = precision.unwrap_or(exact).min(MAX_FIELD);
    if decimals < 13 {
        let dropped = 52 - 4 * decimals;
        mantissa += (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1);
    }
    text.extend(b"0x");
    for position in 0..=decimals {
        if position == 1 {
            text.push(b'.');
        }
        text.push(b"0123456789abcdef"[(mantissa >> 52) as usize & 15]);
        mantissa <<= 4;
    }
    push_exponent(b'p', exponent, 1, text);
}

/// `%d` alone, which needs no [`Text`].
#[inline(never)]
pub fn decimal(n: i32, space: &mut MaybeUninit<[u8; 11]>) -> &[u8] {
    let mut rest = n.unsigned_abs();
    // SAFETY: the space holds ten digits and a sign, and the result is just the bytes that are written.
    unsafe {
        let end = space.as_mut_ptr().add(1).cast::<u8>();
        let mut start = end;
        loop {
            start = start.sub(1);
            (rest, *start) = split_digit(rest);
            if rest == 0 {
                break;
            }
        }
        if n < 0 {
            start = start.sub(1);
            *start = b'-';
        }
        core::slice::from_raw_parts(start, end.offset_from_unsigned(start))
    }
}
