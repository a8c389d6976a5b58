//! What is where in the trimmed image, in the program's own terms, for reports and profiles.

use crate::ir::{self, Item, Operand, Reach};
use crate::{Compiled, emit};
use ocaml_riot_image::Region;
use ocaml_riot_image::layout::function::HEADER_BYTES;
use std::collections::BTreeSet;
use std::iter::successors;
use std::sync::Arc;

pub struct Map {
    /// In the order of their code.
    pub functions: Vec<Function>,
    pub data: Vec<Data>,
}

pub struct Function {
    pub name: Arc<str>,
    /// Its code, with the header.
    pub bytes: u32,
    pub code: Vec<Line>,
    /// The functions whose code has been merged into it.
    pub inlined: BTreeSet<Arc<str>>,
    pub primitives: BTreeSet<&'static str>,
    /// What refers to it on a shortest way from the program's start: a function, by its index, and
    /// whether that goes through data.
    pub holder: Option<(usize, bool)>,
}

/// One instruction.
pub struct Line {
    pub offset: u32,
    pub bytes: u32,
    pub opcode: ir::Opcode,
    pub text: String,
    /// Its file and line, if they are known.
    pub source: Option<(Arc<str>, u32)>,
}

/// A block that exists before the program starts.
pub struct Data {
    /// The index of the nearest function that refers to it, unless only the VM does.
    pub holder: Option<usize>,
    /// It takes these in flash, and if it is `mutable` in RAM too.
    pub bytes: u32,
    pub mutable: bool,
}

impl Compiled {
    pub fn map(&self) -> Map {
        let reach = Reach::of(&self.program);
        let ids = self
            .layout
            .functions
            .iter()
            .map(|placed| Item::Function(placed.id));
        let indices: rustc_hash::FxHashMap<Item, usize> = ids.zip(0..).collect();
        // A holder comes before what it holds.
        let mut holders = rustc_hash::FxHashMap::<Item, (usize, bool)>::default();
        for item in &reach.order {
            let holder = reach.holders[item].and_then(|holder| match indices.get(&holder) {
                Some(&index) => Some((index, false)),
                None => Some((holders.get(&holder)?.0, true)),
            });
            holders.extend(holder.map(|holder| (*item, holder)));
        }
        let functions =
            self.code
                .functions
                .iter()
                .zip(&self.layout.functions)
                .map(|(assembled, placed)| {
                    let name = self.program.functions[placed.id].name.clone();
                    let places = assembled.lines.iter().flat_map(|line| {
                        successors(Some(line.at), |&at| self.program.locations[at].inlined_at)
                    });
                    let inlined = places.map(|at| self.program.locations[at].function.clone());
                    let primitives = assembled
                        .lines
                        .iter()
                        .flat_map(emit::Line::arguments)
                        .filter_map(|argument| match *argument {
                            emit::Argument::Primitive(id) => {
                                Some(self.program.primitives[id].names)
                            }
                            _ => None,
                        });
                    Function {
                        bytes: (placed.code.len() + HEADER_BYTES) as u32,
                        code: self.lines(&assembled.lines, placed.code.start),
                        inlined: inlined
                            .filter(|other| !other.is_empty() && *other != name)
                            .collect(),
                        primitives: primitives.flatten().copied().collect(),
                        holder: holders.get(&Item::Function(placed.id)).copied(),
                        name,
                    }
                });
        let data = self.layout.objects.iter().map(|placed| Data {
            holder: holders
                .get(&Item::Object(placed.id))
                .map(|&(index, _)| index),
            bytes: placed.bytes,
            mutable: placed.region == Region::Ram,
        });
        Map {
            functions: functions.collect(),
            data: data.collect(),
        }
    }

    fn lines(&self, lines: &[emit::Line], mut offset: u32) -> Vec<Line> {
        let mapped = |line: &emit::Line| {
            let instruction = self
                .trimmed
                .numbering
                .decode(&self.trimmed.bytes[offset as usize..]);
            let mut text = instruction.expect("the image is verified").to_string();
            let note = line.arguments().find_map(|argument| match *argument {
                emit::Argument::Address(Operand::Code(id)) => {
                    Some(&*self.program.functions[id].name)
                }
                emit::Argument::Primitive(id) => Some(self.program.primitives[id].names[0]),
                _ => None,
            });
            text.extend(note.map(|name| format!("  ; {name}")));
            let (location, bytes) = (&self.program.locations[line.at], line.bytes() as u32);
            offset += bytes;
            Line {
                offset: offset - bytes,
                bytes,
                opcode: line.opcode,
                text,
                source: (location.line > 0).then(|| (location.file.clone(), location.line)),
            }
        };
        lines.iter().map(mapped).collect()
    }

    /// The instructions of every function, with their offsets in the trimmed image.
    pub fn listing(&self) -> String {
        let mut text = String::new();
        for function in self.map().functions {
            text += &format!("{}:\n", function.name);
            text.extend(
                function
                    .code
                    .iter()
                    .map(|line| format!("{:6}  {}\n", line.offset, line.text)),
            );
        }
        text
    }
}
