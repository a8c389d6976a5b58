//! Writes the bytes of an image: words, addresses, masks and instructions.

use crate::Error;
use crate::emit::line::{Argument, Assembled, Line, LineIndex};
use crate::ir::*;
use ocaml_riot_image::layout::mask;
use ocaml_riot_image::{Field, Image, Instruction, Region, Relocation};
use rustc_hash::FxHashMap;

const TOO_MUCH_CODE: &str = "the program's code is over 8 MB, which is more than a call can cross\n\
    help: turn generated code into tables of data";

pub(super) struct Writer<'a> {
    pub program: &'a Program,
    pub image: Image,
    pub addresses: FxHashMap<Item, (Region, u32)>,
    pub masks: FxHashMap<Vec<u8>, u16>,
    pub primitive_numbers: FxHashMap<PrimitiveId, i32>,
}

impl Writer<'_> {
    pub fn set_word(&mut self, at: usize, word: u32) {
        self.image.bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }

    pub fn set_address(&mut self, at: usize, (region, offset): (Region, u32)) {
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

    pub fn set_operand(&mut self, at: usize, operand: Operand) {
        match self.address(operand) {
            Some(address) => self.set_address(at, address),
            None => self.set_word(at, operand.bits().unwrap_or(0) as u32),
        }
    }

    pub fn too_large(&self, assembled: &Assembled, line: &Line, limit: &'static str) -> Error {
        let function = &self.program.functions[assembled.id].name;
        Error::too_large(self.program, line.at, function, limit)
    }

    /// Encodes the mask of `slots`. One that does not fit an instruction goes in the table that
    /// starts at `table`, and if that is full this gives `None`.
    pub fn add_mask(&mut self, slots: &[u8], table: u32) -> Option<()> {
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

    pub fn write_function(&mut self, assembled: &Assembled) -> Result<(), Error> {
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
                    Argument::Target(LineIndex(target)) => offsets[target] as i32 - here as i32,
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
