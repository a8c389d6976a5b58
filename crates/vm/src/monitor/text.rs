//! The text of backtraces, and the formatting of numbers that the monitor's reports share.
//!
//! A device prints with this code, and so does `ocaml-riot symbolize` on the host.

use ocaml_riot_image::source_map::{Entry, Frame, Kind, SourceMap};

/// What starts a backtrace without names. The id, a colon, the [`Entry`]s and a full stop follow.
pub const COMPACT: &str = OPENING.split_at(OPENING.len() - "#:".len()).0;
const OPENING: &str = "OCaml backtrace #:";

/// Where text goes. This keeps `core::fmt` out of firmware.
pub trait Output: FnMut(&[u8]) {}

impl<F: FnMut(&[u8])> Output for F {}

/// Writes `template` up to its first `%` or `#`, and for that `number` in decimal or in hexadecimal. Gives the rest.
#[inline(never)]
fn write_part<'a>(out: &mut impl Output, mut template: &'a [u8], number: u32) -> &'a [u8] {
    while let Some(byte) = template.split_off_first() {
        let base = match byte {
            b'%' => 10,
            b'#' => 16,
            _ => {
                out(core::slice::from_ref(byte));
                continue;
            }
        };
        let mut unit = 1;
        while number
            .checked_div(unit)
            .is_some_and(|digits| digits >= base)
        {
            unit *= base;
        }
        while let Some(digits) = number.checked_div(unit) {
            let digit = (digits % base) as u8;
            out(&[digit + if digit < 10 { b'0' } else { b'a' - 10 }]);
            unit /= base;
        }
        break;
    }
    template
}

/// Writes `template` with one of `numbers` for each `%`.
#[inline]
pub fn write(out: &mut impl Output, template: &str, numbers: &[u32]) {
    let rest = numbers.iter().fold(template.as_bytes(), |rest, &number| {
        write_part(out, rest, number)
    });
    out(rest);
}

/// Writes a backtrace in the stock runtime's words.
pub fn write_backtrace(map: SourceMap, entries: &[Entry], out: &mut impl Output) {
    let mut is_first = true;
    for part in entries.split_inclusive(|entry| entry.is(Kind::Omitted)) {
        map.frames(part, &mut |frame| {
            write_frame(map, frame, core::mem::take(&mut is_first), out)
        });
        if let Some(omitted) = part.last().filter(|last| last.is(Kind::Omitted)) {
            write(out, "(% calls left out)\n", &[omitted.number()]);
        }
    }
}

/// Writes one line of a backtrace.
fn write_frame(map: SourceMap, frame: Frame, is_first: bool, out: &mut impl Output) {
    let location = map.location(frame.location);
    out(match (frame.is_raise, is_first) {
        (true, true) => b"Raised at ",
        // A `try` without a matching case has passed the exception on.
        (true, false) if location.file.is_empty() => return,
        (true, false) => b"Re-raised at ",
        (false, true) => b"Raised by primitive operation at ",
        (false, false) => b"Called from ",
    });
    out(location.function);
    if location.file.is_empty() {
        return out(b" (not compiled with -g)\n");
    }
    out(b" in file \"");
    out(location.file);
    let [first, last] = location.columns;
    write(
        out,
        "\", line %, characters %-%\n",
        &[location.line, first, last],
    );
}

/// Writes a backtrace as one line of numbers, which `ocaml-riot symbolize` turns into words.
/// `id` is the source map's.
pub fn write_compact(id: u32, entries: &[Entry], out: &mut impl Output) {
    write(out, OPENING, &[id]);
    for entry in entries {
        write_part(out, b" #", entry.0);
    }
    out(b".\n");
}
