//! Rust's own float conversions are exact, and so serve as the oracle.

extern crate std;

use std::string::String;
use std::{format, vec};

use super::{Text, parse, print};

fn written(write: impl FnOnce(&mut Text)) -> String {
    let mut space = vec![0; 2000];
    let mut text = Text::new(&mut space);
    write(&mut text);
    let len = text.finish().unwrap();
    String::from_utf8(space[..len].to_vec()).unwrap()
}

fn float(format: &str, x: f64) -> String {
    written(|text| {
        print::formatted(format.as_bytes(), text, |spec, text| {
            print::float(spec, x, text)
        })
    })
}

/// Finite floats of every magnitude, and as many of ordinary size with few bits set.
fn samples() -> impl Iterator<Item = f64> {
    let mut state = 1_u64;
    let random = (0..if cfg!(miri) { 8 } else { 20_000 }).map(move |turn| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        if turn % 2 == 0 {
            f64::from_bits(state)
        } else {
            (state >> 44) as f64 / 1024.0
        }
    });
    let edges = [
        0.0,
        -0.0,
        0.5,
        9.5,
        5e-324,
        f64::MIN_POSITIVE,
        f64::MAX,
        1e23,
    ];
    random.chain(edges).filter(|x| x.is_finite())
}

#[test]
fn floats_print_exactly() {
    for (turn, x) in samples().enumerate() {
        let precision = [0, 1, 2, 6, 9, 17, 40][turn % 7];
        assert_eq!(
            float(&format!("%.{precision}f"), x),
            format!("{x:.precision$}")
        );
        let scientific = format!("{x:.precision$e}");
        let (digits, exponent) = scientific.split_once('e').unwrap();
        let expected = format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap());
        assert_eq!(float(&format!("%.{precision}e"), x), expected);
    }
    assert_eq!(float("%.1100f", 5e-324), format!("{:.1100}", 5e-324));
}

#[test]
fn float_styles_and_flags_follow_c() {
    for (format, x, expected) in [
        ("%.12g", 100.0, "100"),
        ("%g", 999_999.5, "1e+06"),
        ("%g", 0.0001, "0.0001"),
        ("%G", 0.000_012_5, "1.25E-05"),
        ("%.0g", 0.0, "0"),
        ("%#g", 1.5, "1.50000"),
        ("%#.0f", 2.5, "2."),
        ("%+08.2f", 1.005, "+0001.00"),
        ("%-7.1f", -1.0, "-1.0   "),
        ("%06F", f64::NEG_INFINITY, "  -INF"),
        ("% f", f64::NAN, " nan"),
        ("%%=%6.02f%% of 5 V", 1.5, "%=  1.50% of 5 V"),
    ] {
        assert_eq!(float(format, x), expected);
    }
}

#[test]
fn hexadecimal_floats_round_to_even() {
    let hex = |x, precision| written(|text| print::hexadecimal(x, precision, b'-', text));
    assert_eq!(hex(1.0, None), "0x1p+0");
    assert_eq!(hex(-5e-324, None), "-0x0.0000000000001p-1022");
    assert_eq!(hex(0.0, Some(2)), "0x0.00p+0");
    assert_eq!(hex(1.5, Some(0)), "0x2p+0");
    assert_eq!(hex(1.03125, Some(1)), "0x1.0p+0");
    for x in samples() {
        assert_eq!(
            parse::float(hex(x, None).as_bytes()).map(f64::to_bits),
            Some(x.to_bits())
        );
    }
}

#[test]
fn running_out_of_space_is_reported() {
    for len in 0..8 {
        let mut space = vec![0; len];
        let mut text = Text::new(&mut space);
        print::formatted(b"%.3f", &mut text, |spec, text| {
            print::float(spec, -999.9999, text)
        });
        assert_eq!(text.finish(), None);
    }
}

#[test]
fn floats_parse_exactly() {
    let check = |text: &str| {
        let expected = text.parse().ok().map(f64::to_bits);
        assert_eq!(
            parse::float(text.as_bytes()).map(f64::to_bits),
            expected,
            "{text}"
        );
    };
    for (turn, x) in samples().enumerate() {
        check(&format!("{x:.*e}", turn % 25));
        check(&format!("{x:.3}"));
    }
    let half_of_smallest = format!("{:.1100}", 5e-324_f64 * 5.0).replacen('.', ".0", 1);
    check(&half_of_smallest);
    check(&format!("{half_of_smallest}1"));
    let edges = "9007199254740993 9007199254740995 9007199254740993.0000000000000000001 1e309 1e-400 \
        1.797693134862315807e308 1.797693134862315808e308 2.4703282292062328e-324 \
        2.4703282292062327e-324 0e99999999999 1e99999999999 .5 5. . e5 1e 1.2.3 - +Inf infinit";
    edges.split(' ').for_each(check);
    assert_eq!(parse::float(b" _1_0._5e_1"), Some(105.0));
    assert_eq!(parse::float(b"1 "), None);
}

#[test]
fn integers_print_as_in_c() {
    for (format, n, expected) in [
        ("%d", 0_i64, "0"),
        ("%+i", 7, "+7"),
        ("%Ld", i64::MIN, "-9223372036854775808"),
        ("%#X", 255, "0XFF"),
        ("%#x", 0, "0"),
        ("0x%04X", 255, "0x00FF"),
        ("%#o", 8, "010"),
        ("%#o", 0, "0"),
        ("%+u", 1, "1"),
        ("%05d", -42, "-0042"),
        ("%06.3d", 42, "   042"),
        ("%.0d", 0, ""),
        ("%-10d", 100, "100       "),
    ] {
        let convert =
            |spec: &_, text: &mut Text| print::integer(spec, n < 0, n.unsigned_abs(), text);
        assert_eq!(
            written(|text| print::formatted(format.as_bytes(), text, convert)),
            expected
        );
    }
}

#[test]
fn integers_parse_within_their_width() {
    let int = |text: &str| parse::integer(text.as_bytes(), 31).map(|n| (n as i32) << 1 >> 1);
    assert_eq!(int("-1073741824"), Some(-(1 << 30)));
    assert_eq!(int("0x7fff_ffff"), Some(-1));
    assert_eq!(int("-0b101_"), Some(-5));
    for text in [
        "",
        "-",
        "_1",
        "0x",
        "0x_1",
        "1073741824",
        "0x80000000",
        "0o8",
        "1 ",
        "1@",
        "1`",
    ] {
        assert_eq!(int(text), None, "{text}");
    }
    assert_eq!(
        parse::integer(b"0u18446744073709551615", 64),
        Some(u64::MAX)
    );
    assert_eq!(parse::integer(b"0u18446744073709551616", 64), None);
}

#[test]
fn tenths_by_shifts_are_exact() {
    let step = if cfg!(miri) { 9_999_991 } else { 997 };
    for number in (0..=u32::MAX).step_by(step).chain(u32::MAX - 99..=u32::MAX) {
        assert_eq!(super::expansion::tenth_by_shifts(number), number / 10);
    }
}
