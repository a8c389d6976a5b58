//! The module `native` of the firmware's source: the chunks, and the offsets that they name.

use super::names::{descriptors_of, offset_of};
use super::translate::Translated;
use crate::Compiled;
use crate::ir::{Item, Opcode};
use ocaml_riot_image::Region;
use ocaml_riot_image::layout::Preamble;
use ocaml_riot_vm::Role;
use std::collections::BTreeMap;
use std::mem::offset_of;

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Whether native code collects at every allocation, call and primitive, to test it.
    pub stress: bool,
}

fn constant(name: String, value: u32) -> String {
    format!("const {name}: u32 = {value};\n")
}

/// The module's text. It defines `native::run`, the handler of the `Native` instruction, so
/// an image without that instruction needs none.
pub fn module(compiled: &Compiled, chunks: &[Translated], settings: Settings) -> Option<String> {
    let opcode = compiled
        .trimmed
        .numbering
        .0
        .binary_search(&Opcode::Native)
        .ok()?;
    let layout = &compiled.layout;
    let code: BTreeMap<_, _> = layout
        .functions
        .iter()
        .map(|placed| (placed.id, &placed.code))
        .collect();
    let mut text: String = code
        .iter()
        .map(|(&id, code)| constant(offset_of(Item::Function(id)), code.start))
        .collect();
    text.extend(layout.objects.iter().map(|placed| {
        let offset = if placed.region == Region::Ram {
            layout.statics_bytes - placed.offset
        } else {
            placed.offset
        };
        constant(offset_of(Item::Object(placed.id)), offset)
    }));
    let margin_varies = settings.stress
        || compiled
            .primitives()
            .any(|primitive| primitive.roles.contains(&Role::WidenMargin));
    let margin = compiled
        .trimmed
        .word(offset_of!(Preamble, frame_bytes))
        .filter(|_| !margin_varies);
    let (mut arms, stress) = (String::new(), settings.stress);
    for (index, chunk) in chunks.iter().enumerate() {
        let ids: Vec<_> = chunk.functions.iter().map(|function| function.id).collect();
        let (start, end) = (code[&ids[0]].start, code[&ids[ids.len() - 1]].end);
        text.extend(
            ids.iter()
                .map(|id| constant(descriptors_of(*id), code[id].start - start)),
        );
        arms += &format!("{:?} => chunk_{index}(vm, at),\n", chunk.pages);
        let bytes = (index + 1 < chunks.len()).then_some(end - start);
        let (pages, body) = (&chunk.pages, &chunk.text);
        text += &format!(
            "
struct Chunk{index};

impl Chunk for Chunk{index} {{
    const START: u32 = {start};
    const BYTES: Option<u32> = {bytes:?};
    const OPCODE: usize = {opcode};
    const PAGES: core::ops::Range<usize> = {pages:?};
    const MARGIN: Option<u32> = {margin:?};
    const STRESS: bool = {stress};
}}

#[inline(never)]
fn chunk_{index}(vm: &mut Vm<Board>, mut at: Registers) -> Registers {{
let mut m = Machine::<Board, Chunk{index}>::new(vm, at);
{body}}}
"
        );
    }
    Some(format!(
        "
// Each `unsafe` here rests on the program's typing, and on the compiler's numbering of the states.
#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]
mod native {{
use super::Board;
use ocaml_riot_vm::interpreter::{{Registers, handlers, native::{{operation as op, *}}}};
use ocaml_riot_vm::{{Vm, operations::Fault}};

macro_rules! or_leave {{
    ($enter:lifetime, $at:ident = $attempt:expr) => {{
        if let Some(elsewhere) = $attempt {{
            $at = elsewhere;
            continue $enter;
        }}
    }};
}}

#[inline(always)]
pub fn run(vm: &mut Vm<Board>, at: Registers) -> Registers {{
match page(at) {{
{arms}_ => unsafe {{ impossible() }},
}}
}}

{text}}}
"
    ))
}
