//! The text of backtraces, and the formatting of numbers that the monitor's reports share.
//!
//! A device prints with this code, and so does `ocaml-riot symbolize` on the host.

use ocaml_riot_image::source_map::{Entry, Frame, Kind, SourceMap};

/// What starts a backtrace without names. The id, a colon, the [`Entry`]s and a full stop follow.
pub const COMPACT: &str = "OCaml backtrace ";

/// Where text goes. This keeps `core::fmt` out of firmware.
pub type Output<'a> = &'a mut dyn FnMut(&[u8]);

/// Writes `number` in a base from 10 to 16.
#[inline(never)]
pub fn write_number(out: Output, mut number: u32, base: u32) {
    let mut digits = [0; 10];
    let mut count = 0;
    for place in digits.iter_mut().rev() {
        let digit = number.checked_rem(base).unwrap_or(0) as u8;
        *place = digit + if digit < 10 { b'0' } else { b'a' - 10 };
        (number, count) = (number.checked_div(base).unwrap_or(0), count + 1);
        if number == 0 {
            break;
        }
    }
    out(digits.get(digits.len() - count..).unwrap_or_default());
}

/// Writes `template` with one of `numbers` for each `%`.
#[inline(never)]
pub fn write(out: Output, template: &str, numbers: &[u32]) {
    let mut numbers = numbers.iter();
    for byte in template.as_bytes() {
        match (byte, numbers.as_slice()) {
            (b'%', &[number, ..]) => {
                numbers.next();
                write_number(out, number, 10)
            }
            _ => out(core::slice::from_ref(byte)),
        }
    }
}

/// Writes a backtrace in the stock runtime's words.
pub fn write_backtrace(map: SourceMap, entries: &[Entry], out: Output) {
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
fn write_frame(map: SourceMap, frame: Frame, is_first: bool, out: Output) {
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
/// Of the map, this needs only the id.
pub fn write_compact(map: SourceMap, entries: &[Entry], out: Output) {
    out(COMPACT.as_bytes());
    write_number(out, map.id(), 16);
    out(b":");
    for entry in entries {
        out(b" ");
        write_number(out, entry.0, 16);
    }
    out(b".\n");
}
