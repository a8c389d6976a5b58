//! Finds the line of a number in OCaml source, which bytecode does not record.

use std::fs;
use std::path::PathBuf;

use ocaml_riot_compiler::Location;

/// Moves `location`, which is in the right unit and at or before the right line, to the literal
/// for `number`. It stays as it is if the source is in none of the `folders`.
pub fn locate(number: i64, location: &mut Location, folders: &[PathBuf]) {
    // Dune puts its own prefixes before a unit's name.
    let unit = location.function.split('.').next().unwrap_or_default();
    let unit = unit.rsplit("__").next().unwrap_or_default();
    let (initial, rest) = unit.split_at_checked(1).unwrap_or_default();
    let files = [
        location.file.to_string(),
        format!("{}{rest}.ml", initial.to_lowercase()),
        format!("{unit}.ml"),
    ];
    let read = |file: &String| {
        let mut paths = folders.iter().map(|folder| folder.join(file));
        Some((file.clone(), paths.find_map(|path| fs::read(path).ok())?))
    };
    if let Some((file, source)) = files.iter().find_map(read) {
        let lines = lines_of(number, &source);
        let later = lines.iter().find(|&&line| line >= location.line);
        if let Some(&line) = later.or(lines.last()) {
            (location.file, location.line) = (file.into(), line);
        }
    }
}

/// The lines on which `number` or its negation is written, outside comments and strings.
fn lines_of(number: i64, source: &[u8]) -> Vec<u32> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (mut lines, mut rest) = (Vec::new(), source);
    let (mut comments, mut in_string) = (0, false);
    while !rest.is_empty() {
        let length = match (rest, in_string) {
            ([b'\\', _, ..], _) => 2,
            ([b'\'', b'"', b'\'', ..], false) => 3,
            ([b'"', ..], _) => {
                in_string = !in_string;
                1
            }
            ([b'(', b'*', ..], false) => {
                comments += 1;
                2
            }
            ([b'*', b')', ..], false) if comments > 0 => {
                comments -= 1;
                2
            }
            _ => rest.iter().take_while(|byte| in_word(byte)).count().max(1),
        };
        let (token, after) = rest.split_at(length);
        if comments == 0 && !in_string && denotes(token, number) {
            let before = &source[..source.len() - rest.len()];
            lines.push(before.split(|&byte| byte == b'\n').count() as u32);
        }
        rest = after;
    }
    lines
}

fn denotes(token: &[u8], number: i64) -> bool {
    if !token[0].is_ascii_digit() {
        return false;
    }
    let text = String::from_utf8_lossy(token).replace('_', "");
    let text = text.trim_end_matches('n').to_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text.as_str()),
    };
    // An int keeps 63 of the bits that are written.
    let either_sign = |bits: u64| [bits, bits.wrapping_neg()].map(|bits| bits << 1);
    u64::from_str_radix(digits, radix)
        .is_ok_and(|bits| either_sign(bits).contains(&((number as u64) << 1)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_found_in_code_only() {
        let source = br#"(* 4294967295 (* "*)" *) 0xffffffff *)
            let text = "4294967295 \" 0xFFFF_FFFF" and quote = '"'
            let a = 0xFFFF_FFFF and x4294967295 = 1
            let b = - 4_294_967_295
            let c = 0o37777777777n"#;
        assert_eq!(super::lines_of(4_294_967_295, source), [3, 4, 5]);
    }
}
