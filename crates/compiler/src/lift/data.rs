//! Globals: the literals of the DATA section, and a cell for each unit.

use super::{Lifter, damaged};
use crate::ir::*;
use crate::read::{Datum, Item};
use crate::{Error, Refusal};
use ocaml_riot_image::block::{MAX_STRING, MAX_WORDS, tag};
use ocaml_riot_image::layout::Predefined;
use ocaml_riot_vm::Value;
use rustc_hash::FxHashSet;

#[derive(Clone)]
pub(super) enum Global {
    Literal(Operand),
    Cell(ObjectId),
    Refused(Refusal),
}

impl Lifter<'_> {
    pub(super) fn global(&mut self, slot: u32) -> Result<Global, Error> {
        if let Some(known) = self.globals.get(&slot) {
            return Ok(known.clone());
        }
        let item = *self
            .executable
            .globals
            .get(slot as usize)
            .ok_or_else(|| damaged("a predefined exception is missing"))?;
        let global = if self.assigned.contains(&slot) {
            Global::Cell(self.program.cell(Operand::Undefined))
        } else {
            match self.survey(item)? {
                Ok(new) => Global::Literal(self.literal(item, &new)),
                Err(refusal) => Global::Refused(refusal),
            }
        };
        self.globals.insert(slot, global.clone());
        Ok(global)
    }

    /// The data under `root` that have no object yet, unless a number among them is too wide.
    fn survey(&self, root: Item) -> Result<Result<Vec<u32>, Refusal>, Error> {
        let (mut pending, mut new, mut seen) = (vec![root], Vec::new(), FxHashSet::default());
        while let Some(item) = pending.pop() {
            let index = match item {
                Item::Int(int)
                    if (Value::MIN_INT.into()..=Value::MAX_INT.into()).contains(&int) =>
                {
                    continue;
                }
                Item::Int(int) => return Ok(Err(Refusal::WideInt(int))),
                Item::Datum(index) if self.literals.contains_key(&index) || !seen.insert(index) => {
                    continue;
                }
                Item::Datum(index) => index,
            };
            match &self.executable.data[index as usize] {
                Datum::Nativeint(int) if i32::try_from(*int).is_err() => {
                    return Ok(Err(Refusal::WideNativeint(*int)));
                }
                Datum::Block { tag, .. }
                    if *tag >= tag::CLOSURE && *tag != tag::OBJECT && *tag != tag::FORWARD =>
                {
                    return Err(damaged("a literal has a tag of the runtime's"));
                }
                Datum::Block { fields, .. } if fields.len() <= MAX_WORDS as usize => {
                    pending.extend(fields)
                }
                Datum::String(bytes) if bytes.len() <= MAX_STRING as usize => {}
                Datum::FloatArray(floats) if floats.len() <= MAX_WORDS as usize / 2 => {}
                Datum::Block { .. } | Datum::String(_) | Datum::FloatArray(_) => {
                    return Err(Error::TooLarge("a literal is too long for 32-bit OCaml"));
                }
                _ => {}
            }
            new.push(index);
        }
        Ok(Ok(new))
    }

    /// Makes objects of the `new` data, and gives the operand for `root`.
    fn literal(&mut self, root: Item, new: &[u32]) -> Operand {
        let mut fresh = Vec::new();
        for &index in new {
            let object = match &self.executable.data[index as usize] {
                Datum::Block { tag, fields } if fields.is_empty() => self.atom(*tag),
                _ => self.program.constant(Content::String(Vec::new())),
            };
            if let Operand::Object(object) = object {
                self.literals.insert(index, object);
                fresh.push((index, object));
            }
        }
        let operand = |item: Item| match item {
            Item::Int(int) => Operand::Int(int as i32),
            Item::Datum(index) => Operand::Object(self.literals[&index]),
        };
        for (index, object) in fresh {
            self.program.objects[object].content = match &self.executable.data[index as usize] {
                Datum::Block { tag, fields } => {
                    Content::Fields(*tag, fields.iter().copied().map(operand).collect())
                }
                Datum::String(bytes) => Content::String(bytes.clone()),
                Datum::Float(float) => Content::Boxed(Boxed::Float, float.to_bits()),
                Datum::FloatArray(floats) => {
                    Content::floats(floats.iter().map(|float| float.to_bits()))
                }
                Datum::Int32(int) => Content::Boxed(Boxed::Int32, u64::from(*int as u32)),
                Datum::Nativeint(int) => Content::Boxed(Boxed::Nativeint, u64::from(*int as u32)),
                Datum::Int64(int) => Content::Boxed(Boxed::Int64, *int as u64),
            };
        }
        operand(root)
    }

    /// The one empty block with this tag.
    pub(super) fn atom(&mut self, tag: u8) -> Operand {
        *self
            .atoms
            .entry(tag)
            .or_insert_with(|| self.program.constant(Content::Fields(tag, Vec::new())))
    }

    pub(super) fn known_objects(&mut self) -> Result<KnownObjects, Error> {
        let no_constructor = || damaged("a predefined exception is no constructor");
        let object = |operand: Operand| operand.object().ok_or_else(no_constructor);
        let mut exceptions = [ObjectId::default(); 8];
        for (index, slot) in Predefined::GLOBALS.into_iter().enumerate() {
            let Global::Literal(Operand::Object(constructor)) = self.global(slot)? else {
                return Err(no_constructor());
            };
            let is_sound = matches!(&self.program.objects[constructor].content, Content::Fields(tag::OBJECT, fields) if fields.len() == 2);
            if !is_sound || exceptions[..index].contains(&constructor) {
                return Err(no_constructor());
            }
            exceptions[index] = constructor;
        }
        let constructor = Operand::Object(exceptions[Predefined::InvalidArgument as usize]);
        let message = self
            .program
            .constant(Content::String(b"index out of bounds".to_vec()));
        let out_of_bounds = object(
            self.program
                .constant(Content::Fields(0, vec![constructor, message])),
        )?;
        Ok(KnownObjects {
            exceptions,
            out_of_bounds,
            empty_array: object(self.atom(0))?,
        })
    }
}
