//! Gives code and data their offsets, and writes the bytes.

mod data;
mod layout;
mod writer;

pub use layout::Layout;

use super::code::Code;
use super::line::{Argument, Line};
use crate::Error;
use crate::ir::*;
use layout::PlacedFunction;
use ocaml_riot_image::layout::{Preamble, function};
use ocaml_riot_image::{Image, Numbering, Region, Tree, Verified};
use ocaml_riot_vm::Use;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::mem::offset_of;
use writer::Writer;

const TOO_MANY_MASKS: &str = "the program's table of the live slots in large frames is over 64 KB\n\
    help: keep fewer local values alive across calls, by grouping them in a record";

/// Which VM an image is numbered for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    /// One with every opcode and primitive.
    Full,
    /// One with just those that the image uses.
    Trimmed,
    /// One with every opcode, which is given a table of just the image's primitives.
    Update,
}

impl Code {
    /// The primitives that it calls, in ascending order.
    pub fn primitives(&self) -> Vec<PrimitiveId> {
        let ids = self
            .lines()
            .flat_map(Line::arguments)
            .filter_map(|argument| match argument {
                Argument::Primitive(id) => Some(*id),
                _ => None,
            });
        ids.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The opcodes that it uses, with those of the stubs that they lead to.
    fn opcodes(&self) -> Vec<Opcode> {
        use Opcode::*;
        let mut opcodes: BTreeSet<_> = self.lines().map(|line| line.opcode).chain([Halt]).collect();
        if opcodes.contains(&Resume) {
            opcodes.extend([LeaveFiber, PushTrap]);
        }
        if [
            Apply1, Apply2, Apply3, ApplyMany, TailApply1, TailApply2, TailApply3, Perform, Resume,
        ]
        .iter()
        .any(|opcode| opcodes.contains(opcode))
        {
            opcodes.insert(ApplyInPlace);
        }
        opcodes.into_iter().collect()
    }

    /// Writes and verifies the image.
    pub fn image(
        &self,
        program: &Program,
        vocabulary: Vocabulary,
    ) -> Result<(Verified, Layout), Error> {
        let (numbering, primitives) = match vocabulary {
            Vocabulary::Full => (Numbering::full(), program.primitives.keys().collect()),
            Vocabulary::Trimmed => (Numbering(self.opcodes()), self.primitives()),
            Vocabulary::Update => (Numbering::full(), self.primitives()),
        };
        let words = |&id: &PrimitiveId| {
            program.primitives[id]
                .arguments
                .iter()
                .map(|usage| argument_words(*usage))
                .sum()
        };
        let image = Image {
            bytes: vec![0; size_of::<Preamble>()],
            relocations: Vec::new(),
            functions: Vec::new(),
            numbering,
            primitive_words: primitives.iter().map(words).collect(),
        };
        let primitive_numbers = primitives.iter().copied().zip(0..).collect();
        let mut writer = Writer {
            program,
            image,
            addresses: FxHashMap::default(),
            masks: FxHashMap::default(),
            primitive_numbers,
        };
        let mut layout = Layout {
            primitives,
            ..Layout::default()
        };

        let checks_bounds = self
            .lines()
            .filter_map(|line| line.opcode.computes())
            .any(|(_, tree)| has_bounds_check(tree))
            || self.lines().any(|line| line.opcode == Opcode::Native);
        writer.place_objects(&mut layout, checks_bounds);
        let masks_start = writer.image.bytes.len() as u32;
        for assembled in &self.functions {
            for line in &assembled.lines {
                for argument in line.arguments() {
                    if let Argument::Live(slots) = argument {
                        writer
                            .add_mask(slots, masks_start)
                            .ok_or_else(|| writer.too_large(assembled, line, TOO_MANY_MASKS))?;
                    }
                }
            }
        }
        for assembled in &self.functions {
            writer
                .add_mask(&assembled.live_on_entry, masks_start)
                .ok_or_else(|| writer.too_large(assembled, &assembled.lines[0], TOO_MANY_MASKS))?;
        }
        layout.stubs = writer.image.bytes.len() as u32;
        writer.image.bytes.extend(writer.image.numbering.stubs());

        let mut offset = writer.image.bytes.len() as u32;
        for assembled in &self.functions {
            let start = offset + function::HEADER_BYTES as u32;
            offset = start + assembled.lines.iter().map(Line::bytes).sum::<usize>() as u32;
            writer
                .addresses
                .insert(Item::Function(assembled.id), (Region::Flash, start));
            layout.functions.push(PlacedFunction {
                id: assembled.id,
                code: start..offset,
            });
            writer.image.functions.push(start..offset);
        }
        self.functions
            .iter()
            .try_for_each(|assembled| writer.write_function(assembled))?;
        for placed in layout.objects.iter() {
            writer.write_object(placed, layout.statics);
        }

        // A closure's frame holds all its arguments, used or not. The last word is the collector's.
        let slots = self
            .functions
            .iter()
            .map(|function| {
                function
                    .slots
                    .max(program.functions[function.id].params().len())
            })
            .max()
            .unwrap_or(0)
            + 1;
        writer.set_word(offset_of!(Preamble, frame_bytes), 4 * slots as u32);
        writer.set_word(offset_of!(Preamble, statics_bytes), layout.statics_bytes);
        writer.set_word(offset_of!(Preamble, next_identity), program.next_identity);
        let version = 100 * u32::from(program.version.major) + u32::from(program.version.minor);
        // `root_bytes` is the upper half of the same word.
        writer.set_word(
            offset_of!(Preamble, version),
            version | layout.root_bytes << 16,
        );
        writer.set_operand(offset_of!(Preamble, entry), Operand::Code(program.entry));
        writer.set_address(offset_of!(Preamble, stubs), (Region::Flash, layout.stubs));
        writer.set_address(
            offset_of!(Preamble, statics),
            (Region::Flash, layout.statics),
        );
        writer.set_address(offset_of!(Preamble, masks), (Region::Flash, masks_start));
        if checks_bounds {
            writer.set_operand(
                offset_of!(Preamble, out_of_bounds),
                Operand::Object(program.known.out_of_bounds),
            );
        }
        writer
            .image
            .relocations
            .sort_by_key(|relocation| relocation.at);
        Ok((Verified::new(writer.image)?, layout))
    }
}

fn argument_words(usage: Use) -> u8 {
    match usage {
        Use::Unit => 0,
        Use::Float | Use::Int64 => 2,
        _ => 1,
    }
}

fn has_bounds_check(tree: Tree) -> bool {
    matches!(tree, Tree::Apply(operation, trees) if checks_bounds(operation) || trees.iter().copied().any(has_bounds_check))
}
