//! Globals: the literals of the DATA section, and a cell for each unit.

use super::{Lifter, damaged};
use crate::Error;
use crate::ir::*;
use crate::read::{Datum, Item};
use ocaml_riot_image::block::{MAX_STRING, MAX_WORDS, tag};
use ocaml_riot_image::layout::Predefined;
use ocaml_riot_vm::Value;
use ocaml_riot_vm::prims::sys::EXECUTABLE_NAME;
use std::rc::Rc;

#[derive(Clone)]
pub(super) enum Global {
    /// With the fields within it whose numbers are too wide, and which are therefore left undefined.
    Literal(Operand, Rc<[WideField]>),
    Cell(ObjectId),
    Wide(Refusal),
}

#[derive(Clone)]
pub(super) struct WideField {
    pub object: ObjectId,
    pub index: usize,
    pub number: Refusal,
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
        } else if let Some(number) = self.too_wide(item) {
            Global::Wide(number)
        } else {
            self.literal(item)?
        };
        self.globals.insert(slot, global.clone());
        Ok(global)
    }

    fn too_wide(&self, item: Item) -> Option<Refusal> {
        match item {
            Item::Int(int) => (!(Value::MIN_INT.into()..=Value::MAX_INT.into()).contains(&int))
                .then_some(Refusal::WideInt(int)),
            Item::Datum(index) => match self.executable.data[index as usize] {
                Datum::Nativeint(int) if i32::try_from(int).is_err() => {
                    Some(Refusal::WideNativeint(int))
                }
                _ => None,
            },
        }
    }

    /// The operand for an item that is not too wide. A datum that gets a new object joins `unfilled`.
    fn item(&mut self, item: Item, unfilled: &mut Vec<(u32, ObjectId)>) -> Operand {
        let index = match item {
            Item::Int(int) => return Operand::Int(int as i32),
            Item::Datum(index) => index,
        };
        match &self.executable.data[index as usize] {
            Datum::Block { tag, fields } if fields.is_empty() && *tag < tag::CLOSURE => {
                self.atom(*tag)
            }
            _ => Operand::Object(*self.literals.entry(index).or_insert_with(|| {
                let object = self
                    .program
                    .object(Content::String(Vec::new()), Life::Literal);
                unfilled.push((index, object));
                object
            })),
        }
    }

    /// Makes objects of the data under `root` that have none yet.
    fn literal(&mut self, root: Item) -> Result<Global, Error> {
        let (mut unfilled, mut wide) = (Vec::new(), Vec::new());
        let literal = self.item(root, &mut unfilled);
        while let Some((index, object)) = unfilled.pop() {
            let content = match &self.executable.data[index as usize] {
                Datum::Block { tag, .. }
                    if *tag >= tag::CLOSURE && *tag != tag::OBJECT && *tag != tag::FORWARD =>
                {
                    return Err(damaged("a literal has a tag of the runtime's"));
                }
                Datum::Block { tag, fields } if fields.len() <= MAX_WORDS as usize => {
                    let field = |(index, &item)| match self.too_wide(item) {
                        Some(number) => {
                            wide.push(WideField {
                                object,
                                index,
                                number,
                            });
                            Operand::Undefined
                        }
                        None => self.item(item, &mut unfilled),
                    };
                    Content::Fields(*tag, fields.iter().enumerate().map(field).collect())
                }
                Datum::String(bytes) if bytes.len() <= MAX_STRING as usize => {
                    Content::String(bytes.clone())
                }
                Datum::FloatArray(floats) if floats.len() <= MAX_WORDS as usize / 2 => {
                    Content::floats(floats.iter().map(|float| float.to_bits()))
                }
                Datum::Block { .. } | Datum::String(_) | Datum::FloatArray(_) => {
                    return Err(Error::TooLarge("a literal is too long for 32-bit OCaml"));
                }
                Datum::Float(float) => Content::Boxed(Boxed::Float, float.to_bits()),
                Datum::Int32(int) => Content::Boxed(Boxed::Int32, u64::from(*int as u32)),
                Datum::Nativeint(int) => Content::Boxed(Boxed::Nativeint, u64::from(*int as u32)),
                Datum::Int64(int) => Content::Boxed(Boxed::Int64, *int as u64),
            };
            self.program.objects[object].content = content;
        }
        Ok(Global::Literal(literal, wide.into()))
    }

    /// `Sys.argv`, which is one array however often it is asked for.
    pub(super) fn command_line(&mut self) -> Operand {
        let program = &mut self.program;
        Operand::Object(*self.command_line.get_or_insert_with(|| {
            let name = program.object(Content::String(EXECUTABLE_NAME.into()), Life::Literal);
            let items = vec![Operand::Object(name)];
            program.object(Content::Fields(0, items), Life::Permanent)
        }))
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
            let Global::Literal(Operand::Object(constructor), _) = self.global(slot)? else {
                return Err(no_constructor());
            };
            let is_sound = matches!(&self.program.objects[constructor].content, Content::Fields(tag::OBJECT, fields) if fields.len() == 2);
            if !is_sound || exceptions[..index].contains(&constructor) {
                return Err(no_constructor());
            }
            exceptions[index] = constructor;
            // The VM finds them in flash.
            self.program.objects[constructor].constant = true;
        }
        let constructor = Operand::Object(exceptions[Predefined::InvalidArgument as usize]);
        let message = Content::String(b"index out of bounds".to_vec());
        let message = Operand::Object(self.program.object(message, Life::Literal));
        let out_of_bounds = object(
            self.program
                .constant(Content::Fields(0, vec![constructor, message])),
        )?;
        Ok(KnownObjects {
            exceptions,
            out_of_bounds,
            empty_array: object(self.atom(0))?,
            ..KnownObjects::default()
        })
    }
}
