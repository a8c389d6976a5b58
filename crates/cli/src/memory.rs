//! The size of the arena, as users write it.

use anyhow::{anyhow, bail};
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

/// The arena that `OCAML_MEMORY` asks for, or else the default, on a board with this much RAM.
///
/// Only the linker knows what RIOT leaves of the RAM, so it has the last word: see `memory.ld`.
pub fn for_board(setting: Option<&str>, ram: Option<u64>) -> anyhow::Result<u64> {
    const FOR_RIOT: u64 = 6 << 10;
    let Some(setting) = setting else {
        let share = |ram: u64| (ram / 2).min(ram.saturating_sub(FOR_RIOT));
        return Ok(ram.map_or(8 << 10, share).clamp(1 << 10, LARGEST));
    };
    let bytes = parse(setting).map_err(|cause| anyhow!("OCAML_MEMORY is `{setting}`: {cause}"))?;
    if let Some(ram) = ram.filter(|&ram| ram <= bytes.into()) {
        let ram = ram >> 10;
        bail!("OCAML_MEMORY is `{setting}`, but this board has {ram}K of RAM, and RIOT needs some");
    }
    Ok(bytes.into())
}

#[cfg(test)]
mod tests {
    use super::{for_board, parse};

    #[test]
    fn the_default_leaves_room_for_riot() {
        for (ram, arena) in [(256, 128), (12, 6), (10, 4), (4, 1)] {
            assert_eq!(for_board(None, Some(ram << 10)).unwrap(), arena << 10);
        }
        assert_eq!(for_board(None, None).unwrap(), 8 << 10);
    }

    #[test]
    fn a_setting_that_cannot_work_is_named() {
        let refusal = |text| {
            for_board(Some(text), Some(16 << 10))
                .unwrap_err()
                .to_string()
        };
        assert!(refusal("16K").starts_with("OCAML_MEMORY is `16K`, but this board has 16K"));
        assert!(refusal("1.5K").starts_with("OCAML_MEMORY is `1.5K`: write a whole"));
        assert_eq!(for_board(Some("12K"), Some(16 << 10)).unwrap(), 12 << 10);
    }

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
