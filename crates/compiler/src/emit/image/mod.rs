//! Gives code and data their offsets, and writes the bytes.

mod data;

use super::{Argument, Assembled, Code, Line};
use crate::Error;
use crate::ir::*;

use ocaml_riot_image::layout::{Preamble, function, mask};
use ocaml_riot_image::{Field, Image, Instruction, Numbering, Region, Relocation, Tree, Verified};
use ocaml_riot_vm::{Effect, Use};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::mem::offset_of;
use std::ops::Range;

const TOO_MANY_MASKS: &str = "the program's table of the live slots in large frames is over 64 KB\n\
    help: keep fewer local values alive across calls, by grouping them in a record";
const TOO_MUCH_CODE: &str = "the program's code is over 8 MB, which is more than a call can cross\n\
    help: turn generated code into tables of data";

/// Which VM an image is numbered for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vocabulary {
    /// One with every opcode and primitive.
    Full,
    /// One with just those that the image uses.
    Trimmed,
}

#[derive(Clone, Debug)]
pub struct PlacedFunction {
    pub id: FunctionId,
    /// Its instructions, which follow its header.
    pub code: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct PlacedObject {
    pub id: ObjectId,
    pub region: Region,
    /// The offset of its first field.
    pub offset: u32,
    /// With its header.
    pub bytes: u32,
}

/// Where everything went in an image.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// In the order of [`Code::functions`].
    pub functions: Vec<PlacedFunction>,
    pub objects: Vec<PlacedObject>,
    /// The primitives, in the order of their numbers.
    pub primitives: Vec<PrimitiveId>,
    /// Where the first values of the statics start, after the constants.
    pub statics: u32,
    pub statics_bytes: u32,
    /// Where the code starts, after the masks.
    pub stubs: u32,
}

struct Writer<'a> {
    program: &'a Program,
    image: Image,
    addresses: FxHashMap<Item, (Region, u32)>,
    masks: FxHashMap<Vec<u8>, u16>,
    primitive_numbers: FxHashMap<PrimitiveId, i32>,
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
            .any(|(_, tree)| checks_bounds(tree))
            || self.lines().any(|line| line.opcode == Opcode::Native)
            || self
                .primitives()
                .iter()
                .any(|&id| program.primitives[id].effect == Effect::Local);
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
        writer.set_word(
            offset_of!(Preamble, version),
            100 * u32::from(program.version.major) + u32::from(program.version.minor),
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

fn checks_bounds(tree: Tree) -> bool {
    let is_bound = |operation: Operation| {
        operation.class() == Class::Check && !matches!(operation, Operation::div | Operation::rem)
    };
    matches!(tree, Tree::Apply(operation, trees) if is_bound(operation) || trees.iter().copied().any(checks_bounds))
}

impl Writer<'_> {
    fn set_word(&mut self, at: usize, word: u32) {
        self.image.bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }

    fn set_address(&mut self, at: usize, (region, offset): (Region, u32)) {
        self.set_word(at, offset);
        self.image.relocations.push(Relocation {
            at: at as u32,
            region,
        });
    }

    fn address(&self, operand: Operand) -> Option<(Region, u32)> {
        let (region, offset) = self.addresses[&Item::of(operand)?];
        Some((
            region,
            offset.wrapping_add(if let Operand::Inside(_, index) = operand {
                index.wrapping_mul(4)
            } else {
                0
            }),
        ))
    }

    fn set_operand(&mut self, at: usize, operand: Operand) {
        match self.address(operand) {
            Some(address) => self.set_address(at, address),
            None => self.set_word(at, operand.bits().unwrap_or(0) as u32),
        }
    }

    fn too_large(&self, assembled: &Assembled, line: &Line, limit: &'static str) -> Error {
        let function = &self.program.functions[assembled.id].name;
        Error::too_large(self.program, line.at, function, limit)
    }

    /// Gives `None` if the table that starts at `table` is full.
    fn add_mask(&mut self, slots: &[u8], table: u32) -> Option<()> {
        if self.masks.contains_key(slots) {
            return Some(());
        }
        let mut entries =
            vec![0u16; slots.last().map_or(0, |&last| usize::from(last)) / mask::SLOTS + 1];
        for slot in slots.iter().map(|&slot| usize::from(slot)) {
            entries[slot / mask::SLOTS] |= 1 << (slot % mask::SLOTS);
        }
        let mut bits = entries[0];
        if let Some((_, others @ [_, ..])) = entries.split_last_mut() {
            others.iter_mut().for_each(|entry| *entry |= mask::MORE);
            let index = i16::try_from((self.image.bytes.len() as u32 - table) / 2).ok()?;
            bits = mask::MORE | index as u16;
            self.image
                .bytes
                .extend(entries.into_iter().flat_map(u16::to_le_bytes));
        }
        self.masks.insert(slots.to_vec(), bits);
        Some(())
    }

    fn write_function(&mut self, assembled: &Assembled) -> Result<(), Error> {
        self.image
            .bytes
            .extend(self.masks[&assembled.live_on_entry].to_le_bytes());
        self.image
            .bytes
            .push(self.program.functions[assembled.id].arity as u8);
        let offsets = Line::offsets(&assembled.lines, self.image.bytes.len());
        for (line, &here) in assembled.lines.iter().zip(&offsets) {
            let (mut at, mut operands) = (here + 1, Vec::new());
            for (field, argument) in &line.operands {
                let number = match *argument {
                    Argument::Number(number) => number,
                    Argument::Primitive(id) => self.primitive_numbers[&id],
                    Argument::Live(ref slots) => self.masks[slots].into(),
                    Argument::Line(target) => offsets[target] as i32 - here as i32,
                    Argument::Address(operand) => {
                        match self.address(operand).unwrap_or((Region::Flash, 0)) {
                            (_, offset) if *field == Field::Function => offset as i32 - here as i32,
                            (region, offset) => {
                                self.image.relocations.push(Relocation {
                                    at: at as u32,
                                    region,
                                });
                                offset as i32
                            }
                        }
                    }
                };
                operands.push((*field, number));
                at += field.bytes();
            }
            let encoded = self.image.numbering.encode(
                &Instruction {
                    opcode: line.opcode,
                    operands,
                },
                &mut self.image.bytes,
            );
            encoded.ok_or_else(|| self.too_large(assembled, line, TOO_MUCH_CODE))?;
        }
        Ok(())
    }
}
