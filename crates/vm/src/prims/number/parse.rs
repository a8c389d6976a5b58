//! What `int_of_string` and `float_of_string` accept, and what it means.

use core::cmp::Ordering;

use super::Text;
use super::expansion::{Fraction, LACKS_WIDE_ARITHMETIC, decompose, integer_part};

fn digit_value(byte: u8) -> u32 {
    match byte {
        b'0'..=b'9' => u32::from(byte - b'0'),
        _ => u32::from((byte | 0x20).wrapping_sub(b'a')) + 10,
    }
}

/// An integer of `bits` bits, in the low bits of the result. With a radix prefix, the digits may
/// spell any pattern of that many bits.
pub fn integer(text: &[u8], bits: u32) -> Option<u64> {
    let (is_negative, text) = match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    };
    let all_ones = u64::MAX >> (64 - bits);
    let (radix, limit, digits) = match text {
        [b'0', letter, rest @ ..] if letter.is_ascii_alphabetic() => {
            let radix = match letter | 0x20 {
                b'x' => 16,
                b'o' => 8,
                b'b' => 2,
                b'u' => 10,
                _ => return None,
            };
            (radix, all_ones, rest)
        }
        _ => (10, all_ones / 2 + u64::from(is_negative), text),
    };
    if *digits.first()? == b'_' {
        return None;
    }
    let (mut high, mut low, mut rest) = (0_u32, 0_u32, digits);
    // Plain digits, for as long as they cannot overflow a word, are all that most numbers have.
    while LACKS_WIDE_ARITHMETIC && let [byte, after @ ..] = rest {
        let digit = u32::from(*byte).wrapping_sub(b'0'.into());
        if digit >= radix.min(10) || low >> 28 != 0 {
            break;
        }
        (low, rest) = (low * radix + digit, after);
    }
    for &byte in rest {
        let digit = digit_value(byte);
        if digit < radix {
            let sum = u64::from(low) * u64::from(radix) + u64::from(digit);
            low = sum as u32;
            let carried = u64::from(high) * u64::from(radix) + (sum >> 32);
            high = match bits {
                ..=32 => (carried == 0).then_some(0)?,
                _ => u32::try_from(carried).ok()?,
            };
        } else if byte != b'_' {
            return None;
        }
    }
    let magnitude = u64::from(high) << 32 | u64::from(low);
    (magnitude <= limit).then_some(if is_negative {
        magnitude.wrapping_neg()
    } else {
        magnitude
    })
}

/// The rest of a float literal, in lower case and without the underscores it may have anywhere.
#[derive(Clone)]
struct Literal<'a>(&'a [u8]);

impl Literal<'_> {
    /// Consumes the next byte if `accepts` does.
    #[inline]
    fn next_if(&mut self, accepts: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = self.peek().filter(|&byte| accepts(byte))?;
        self.0.split_off_first();
        Some(byte)
    }

    fn peek(&mut self) -> Option<u8> {
        while let [b'_', rest @ ..] = self.0 {
            self.0 = rest;
        }
        self.0.first().map(u8::to_ascii_lowercase)
    }

    /// Consumes all of `word` or nothing.
    #[inline(never)]
    fn eat(&mut self, word: &[u8]) -> bool {
        let mut ahead = self.clone();
        let matches = word
            .iter()
            .all(|&wanted| ahead.next_if(|byte| byte == wanted).is_some());
        if matches {
            *self = ahead;
        }
        matches
    }

    #[inline(never)]
    fn digit(&mut self, radix: u32) -> Option<u32> {
        self.next_if(|byte| digit_value(byte) < radix)
            .map(digit_value)
    }

    /// Consumes a sign if there is one, and says whether it was a minus.
    fn minus(&mut self) -> bool {
        self.next_if(|byte| matches!(byte, b'-' | b'+')) == Some(b'-')
    }

    /// The exponent that follows `mark`, or 0. It saturates far beyond any string's length.
    fn exponent(&mut self, mark: u8) -> Option<i32> {
        if self.next_if(|byte| byte == mark).is_none() {
            return Some(0);
        }
        let is_negative = self.minus();
        let mut exponent = self.digit(10)? as i32;
        while let Some(digit) = self.digit(10) {
            exponent = (exponent * 10 + digit as i32).min(1 << 27);
        }
        Some(if is_negative { -exponent } else { exponent })
    }
}

/// The float nearest to a decimal or hexadecimal literal.
pub fn float(text: &[u8]) -> Option<f64> {
    let mut literal = Literal(text);
    while literal
        .next_if(|byte| matches!(byte, b' ' | b'\t'..=b'\r'))
        .is_some()
    {}
    let is_negative = literal.minus();
    let magnitude = match literal.peek()? {
        b'i' if literal.eat(b"infinity") || literal.eat(b"inf") => f64::INFINITY,
        b'n' if literal.eat(b"nan") => {
            if literal.eat(b"(") {
                while literal.digit(36).is_some() {}
                literal.eat(b")").then_some(())?;
            }
            f64::from_bits(0x7ff8 << 48)
        }
        b'0' if literal.eat(b"0x") => {
            let digits = Mantissa::read(&mut literal, 16)?;
            let exponent = literal.exponent(b'p')? + 4 * digits.scale;
            libm::scalbn((digits.leading | u64::from(digits.is_cut)) as f64, exponent)
        }
        _ => decimal(&mut literal)?,
    };
    literal
        .peek()
        .is_none()
        .then_some(if is_negative { -magnitude } else { magnitude })
}

/// Digits with an optional point. They are worth `leading * radix^scale`, or a little more.
struct Mantissa {
    leading: u64,
    /// How many digits `leading` has.
    len: i32,
    scale: i32,
    /// Whether a digit other than zero follows those of `leading`.
    is_cut: bool,
}

impl Mantissa {
    fn read(literal: &mut Literal, radix: u32) -> Option<Self> {
        let mut read = Self {
            leading: 0,
            len: 0,
            scale: 0,
            is_cut: false,
        };
        let (mut has_digit, mut has_point) = (false, false);
        let mut rest = literal.0;
        while let [byte, after @ ..] = rest {
            let digit = digit_value(*byte);
            if digit < radix {
                has_digit = true;
                read.scale -= i32::from(has_point);
                if read.leading >> 59 == 0 {
                    read.leading = read.leading * u64::from(radix) + u64::from(digit);
                    read.len += i32::from(read.leading != 0);
                } else {
                    read.scale += 1;
                    read.is_cut |= digit != 0;
                }
            } else if *byte == b'.' && !has_point {
                has_point = true;
            } else if *byte != b'_' {
                break;
            }
            rest = after;
        }
        literal.0 = rest;
        has_digit.then_some(read)
    }
}

/// The largest power of ten that a float holds exactly.
const EXACT_POWER: i32 = 22;

fn decimal(literal: &mut Literal) -> Option<f64> {
    let digits = literal.clone();
    let mantissa = Mantissa::read(literal, 10)?;
    let exponent = literal.exponent(b'e')? + mantissa.scale;
    let point = exponent + mantissa.len;
    if mantissa.leading == 0 || point < -324 {
        return Some(0.0);
    } else if point > 309 {
        return Some(f64::INFINITY);
    }
    let estimate = scale(mantissa.leading as f64, exponent);
    // One operation on exact operands is correctly rounded already.
    if mantissa.leading >> 53 == 0 && exponent.abs() <= EXACT_POWER {
        return Some(estimate);
    }
    // Otherwise the estimate is a few steps from the first float that the literal does not round past.
    let rounds_past = |bits: u64| match compare_to_midpoint(digits.clone(), point, bits) {
        Ordering::Equal => bits & 1 == 1,
        order => order.is_gt(),
    };
    let start = estimate.to_bits();
    let mut bits = start;
    while bits != f64::INFINITY.to_bits() && rounds_past(bits) {
        bits += 1;
    }
    while (1..=start).contains(&bits) && !rounds_past(bits - 1) {
        bits -= 1;
    }
    Some(f64::from_bits(bits))
}

/// `x * 10^exponent`, rounded once for each [`EXACT_POWER`] of the exponent.
fn scale(mut x: f64, exponent: i32) -> f64 {
    let mut left = exponent.abs();
    while left > 0 {
        let step = left.min(EXACT_POWER);
        let fives = (0..step).fold(1_u64, |power, _| power * 5);
        let power = f64::from_bits((fives as f64).to_bits() + ((step as u64) << 52));
        x = if exponent < 0 { x / power } else { x * power };
        left -= step;
    }
    x
}

/// Compares a literal, whose first significant digit is `point` places before the decimal point,
/// with the number halfway between the float `bits` and the next.
#[inline(never)]
fn compare_to_midpoint(mut literal: Literal, point: i32, bits: u64) -> Ordering {
    let (mantissa, exponent) = decompose(bits);
    let (mantissa, exponent) = (2 * mantissa + 1, exponent - 1);
    let mut space = [0; 309];
    let mut whole = Text::new(&mut space);
    integer_part(mantissa, exponent, &mut whole);
    let mut fraction = Fraction::zero();
    fraction.set(mantissa, exponent);
    while literal
        .next_if(|byte| matches!(byte, b'0' | b'.'))
        .is_some()
    {}
    let whole = whole.bytes();
    let mut place = point.max(whole.len() as i32);
    loop {
        let ours = match place {
            1.. => whole
                .get(whole.len().wrapping_sub(place as usize))
                .map_or(b'0', |&digit| digit),
            _ => fraction.next_digit(),
        };
        let mut theirs = b'0';
        if place <= point {
            literal.next_if(|byte| byte == b'.');
            match literal.next_if(|byte| byte.is_ascii_digit()) {
                Some(digit) => theirs = digit,
                None if place <= 0 && ours == b'0' && fraction.is_zero() => return Ordering::Equal,
                None => {}
            }
        }
        if theirs != ours {
            return theirs.cmp(&ours);
        }
        place -= 1;
    }
}
