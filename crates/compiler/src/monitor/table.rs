//! Writes the table that [`SourceMap`](ocaml_riot_image::source_map::SourceMap) reads.

use crate::emit::Code;
use crate::ir::{Opcode, Place, Program};
use ocaml_riot_image::layout::function;
use ocaml_riot_image::source_map::{CHANGES_OFFSET, HEADER_BYTES};
use rustc_hash::FxHashMap;

fn encode(numbers: &[u32]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &number in numbers {
        let groups =
            std::iter::successors(Some(number), |&rest| (rest >= 128).then_some(rest >> 7));
        bytes.extend(groups.map(|rest| rest as u8 & 127 | u8::from(rest >= 128) << 7));
    }
    bytes
}

struct Writer<'a> {
    program: &'a Program,
    stock_names: bool,
    bytes: Vec<u8>,
    records: FxHashMap<Vec<u8>, u32>,
    places: FxHashMap<Place, u32>,
}

impl Writer<'_> {
    fn record(&mut self, record: Vec<u8>) -> u32 {
        *self.records.entry(record).or_insert_with_key(|record| {
            self.bytes.extend(record);
            (self.bytes.len() - record.len()) as u32
        })
    }

    fn text(&mut self, text: &str) -> u32 {
        self.record([&encode(&[text.len() as u32]), text.as_bytes()].concat())
    }

    fn location(&mut self, at: Place) -> u32 {
        let locations = &self.program.locations;
        let chain = self.program.inlinings(at);
        let new: Vec<_> = chain
            .take_while(|place| !self.places.contains_key(place))
            .collect();
        for &place in new.iter().rev() {
            let location = &locations[place];
            let outer = location.inlined_at.map_or(0, |outer| self.places[&outer]);
            // Code that the compiler made up belongs to its caller.
            let offset = if location.function.is_empty() {
                outer
            } else {
                let name = match self.stock_names && &*location.file != "stdlib.ml" {
                    true => location.function.replacen("Stdlib.", "Stdlib__", 1),
                    false => location.function.to_string(),
                };
                let scope = [self.text(&name), self.text(&location.file)];
                let scope = self.record(encode(&scope));
                self.record(encode(&[
                    scope,
                    location.line,
                    location.columns.0,
                    location.columns.1,
                    outer,
                ]))
            };
            self.places.insert(place, offset);
        }
        self.places[&at]
    }
}

/// A table, with the id 0, that is right for the first instruction of each function and for those that are `wanted`.
/// With `stock_names` it says `Stdlib__List`, as `Printexc` does, and not `Stdlib.List`.
pub fn write(
    program: &Program,
    code: &Code,
    stock_names: bool,
    wanted: impl Fn(Opcode) -> bool,
) -> Vec<u8> {
    let mut writer = Writer {
        program,
        stock_names,
        bytes: vec![0; HEADER_BYTES],
        records: FxHashMap::default(),
        places: FxHashMap::default(),
    };
    let (mut changes, mut position) = (vec![(0, 0)], 0);
    for assembled in &code.functions {
        for (index, line) in assembled.lines.iter().enumerate() {
            if index == 0 || wanted(line.opcode) {
                changes.push((position, writer.location(line.at)));
            }
            position += line.bytes() as u32;
        }
        position += function::HEADER_BYTES as u32;
    }
    changes.push((position, 0));
    changes.dedup_by_key(|&mut (_, location)| location);
    let mut bytes = writer.bytes;
    let start = bytes.len() as u32;
    bytes[CHANGES_OFFSET..HEADER_BYTES].copy_from_slice(&start.to_le_bytes());
    bytes.extend(
        changes
            .windows(2)
            .flat_map(|pair| encode(&[pair[1].0 - pair[0].0, pair[1].1])),
    );
    bytes
}
