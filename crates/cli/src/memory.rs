//! The size of the arena, as users write it.

use ocaml_riot_vm::{MIN_ARENA_BYTES, host::MAX_ARENA_BYTES};

const SMALLEST: u64 = MIN_ARENA_BYTES as u64;
const LARGEST: u64 = MAX_ARENA_BYTES as u64;

/// Reads a size such as `65536`, `0x10000`, `64K`, `64 KiB` or `1M`.
pub fn bytes(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = match text.strip_prefix("0x") {
        Some(hex) => (u64::from_str_radix(hex, 16), ""),
        None => {
            let end = text.find(|c: char| !c.is_ascii_digit());
            let (digits, unit) = text.split_at(end.unwrap_or(text.len()));
            (digits.parse(), unit.trim_start())
        }
    };
    Ok(match (number, unit) {
        (Ok(number), "" | "b") => number,
        (Ok(number), "k" | "kb" | "kib") => number.saturating_mul(1 << 10),
        (Ok(number), "m" | "mb" | "mib") => number.saturating_mul(1 << 20),
        _ => return Err("write a whole number of bytes, such as 65536, 64K or 1M".into()),
    })
}

/// Reads the size of an arena, rounded down to whole words.
pub fn parse(text: &str) -> Result<u32, String> {
    let bytes = bytes(text)?;
    match bytes {
        ..SMALLEST => Err(format!(
            "the arena needs at least {SMALLEST} bytes (for kilobytes, write K after the number)"
        )),
        SMALLEST..=LARGEST => Ok(bytes as u32 & !3),
        _ => Err(format!("the arena holds at most {}M", LARGEST >> 20)),
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn reads_the_usual_spellings() {
        for text in [
            "65536", "64K", "64k", "64KB", "64 KiB", "0x10000", " 65539 ",
        ] {
            assert_eq!(parse(text), Ok(65536), "{text}");
        }
        assert_eq!(parse("2M"), Ok(2 << 20));
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        for text in ["", "K", "1.5K", "65,536", "-4096", "64Q"] {
            assert!(parse(text).unwrap_err().contains("whole number"), "{text}");
        }
        assert!(parse("64").unwrap_err().contains("at least"));
        assert!(parse("99999999999999M").unwrap_err().contains("at most"));
    }
}
