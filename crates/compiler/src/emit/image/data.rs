//! The static objects in an image: the constants, and then the first values of the statics.

use super::layout::{Layout, PlacedObject};
use super::writer::Writer;
use crate::ir::*;
use ocaml_riot_image::Region;
use ocaml_riot_image::block::{Header, boxed_int, kind};
use ocaml_riot_image::layout::Preamble;

/// A block's header, and the words of one that holds no values.
fn encode(content: &Content) -> (Header, Vec<u32>) {
    let int = |int| ocaml_riot_vm::Value::int(int).bits();
    let words = match *content {
        Content::Fields(tag, ref fields) => {
            return (Header::new(tag, fields.len() as u32), Vec::new());
        }
        Content::String(ref bytes) => {
            let word = |chunk: &[u8]| {
                chunk
                    .iter()
                    .rev()
                    .fold(0, |word, &byte| word << 8 | u32::from(byte))
            };
            return (
                Header::string(bytes.len() as u32),
                bytes.chunks(4).map(word).collect(),
            );
        }
        Content::Boxed(Boxed::Float, bits) => vec![bits as u32, (bits >> 32) as u32],
        Content::Boxed(Boxed::Single, bits) => vec![int(kind::SINGLE), bits as u32],
        Content::Boxed(Boxed::Int32, bits) => vec![int(kind::INT32), bits as u32],
        Content::Boxed(Boxed::Nativeint, bits) => vec![int(kind::NATIVEINT), bits as u32],
        Content::Boxed(Boxed::Int64, bits) => boxed_int::wide(bits).into(),
        Content::Words(_, ref words) => words.clone(),
    };
    (Header::new(content.tag(), words.len() as u32), words)
}

impl Writer<'_> {
    /// Gives each object that the program or the VM reaches its place.
    pub(super) fn place_objects(&mut self, layout: &mut Layout, checks_bounds: bool) {
        let KnownObjects {
            exceptions,
            out_of_bounds,
            empty_array,
            ..
        } = self.program.known;
        // The VM finds these by their position: the header of the empty array ends the preamble.
        let known = [empty_array]
            .into_iter()
            .chain(exceptions)
            .chain(checks_bounds.then_some(out_of_bounds));
        let reach = Reach::from_roots(
            self.program,
            known
                .map(Item::Object)
                .chain([Item::Function(self.program.entry)]),
        );
        let mut end = size_of::<Preamble>() as u32 - 4;
        for region in [Region::Flash, Region::Ram] {
            let origin = if region == Region::Ram { end } else { 0 };
            layout.statics = end;
            let objects = reach.objects();
            let mut objects: Vec<_> = objects
                .filter(|&id| self.program.objects[id].constant == (region == Region::Flash))
                .collect();
            let is_root = |id: &ObjectId| region == Region::Ram && self.program.roots.contains(id);
            objects.sort_by_key(is_root);
            for id in objects {
                let placed = PlacedObject {
                    id,
                    region,
                    offset: end - origin + 4,
                    bytes: 4 + 4 * encode(&self.program.objects[id].content).0.words(),
                };
                self.addresses
                    .insert(Item::Object(id), (region, placed.offset));
                layout.root_bytes += if is_root(&id) { placed.bytes } else { 0 };
                layout.objects.push(placed);
                end += placed.bytes;
            }
        }
        layout.statics_bytes = end - layout.statics;
        self.image.bytes.resize(end as usize, 0);
    }

    pub(super) fn write_object(&mut self, placed: &PlacedObject, statics: u32) {
        let start = (placed.offset
            + if placed.region == Region::Ram {
                statics
            } else {
                0
            }) as usize;
        let content = &self.program.objects[placed.id].content;
        let (header, words) = encode(content);
        self.set_word(start - 4, header.0);
        for (index, word) in words.into_iter().enumerate() {
            self.set_word(start + 4 * index, word);
        }
        for (index, &field) in content.fields().iter().enumerate() {
            self.set_operand(start + 4 * index, field);
        }
    }
}
