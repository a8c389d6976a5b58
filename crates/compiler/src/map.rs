//! What is where in the trimmed image, in the program's own terms, for reports and profiles.

use crate::ir::{self, Item, Operand, Reach};
use crate::{Compiled, emit};
use ocaml_riot_image::Region;
use ocaml_riot_image::layout::function::HEADER_BYTES;
use rustc_hash::FxHashMap;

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
    /// The function that it was written in, and then those that this was inlined in. Never empty.
    pub origins: Vec<Arc<str>>,
    /// The names of the primitive that it calls, if it calls one.
    pub primitive: &'static [&'static str],
}

/// A block that exists before the program starts.
pub struct Data {
    /// The origin of the first instruction that leads to it, unless only the VM refers to it.
    pub owner: Option<Arc<str>>,
    /// It takes these in flash, and if it is `mutable` in RAM too.
    pub bytes: u32,
    pub mutable: bool,
}

impl Compiled {
    pub fn map(&self) -> Map {
        let mut functions = Vec::new();
        let mut indices = FxHashMap::default();
        let mut owners = FxHashMap::default();
        for (assembled, placed) in self.code.functions.iter().zip(&self.layout.functions) {
            let name = self.program.functions[placed.id].name.clone();
            let (mut code, mut offset) = (Vec::new(), placed.code.start);
            for line in &assembled.lines {
                let mapped = self.line(line, offset, &name);
                for argument in line.arguments() {
                    if let emit::Argument::Address(operand) = *argument
                        && let Some(object @ Item::Object(_)) = Item::of(operand)
                    {
                        owners.entry(object).or_insert(mapped.origins[0].clone());
                    }
                }
                offset += mapped.bytes;
                code.push(mapped);
            }
            indices.insert(Item::Function(placed.id), functions.len());
            let bytes = (placed.code.len() + HEADER_BYTES) as u32;
            functions.push(Function {
                name,
                bytes,
                code,
                holder: None,
            });
        }

        let reach = Reach::of(&self.program);
        let mut holders = FxHashMap::<Item, (usize, bool)>::default();
        // A holder comes before what it holds.
        for &item in &reach.order {
            let Some(holder) = reach.holders[&item] else {
                continue;
            };
            let way = match indices.get(&holder) {
                Some(&index) => (index, false),
                None => (holders[&holder].0, true),
            };
            holders.insert(item, way);
            if let Some(&index) = indices.get(&item) {
                functions[index].holder = Some(way);
            } else if let Some(owner) = owners.get(&holder).cloned() {
                owners.entry(item).or_insert(owner);
            }
        }
        let data = self.layout.objects.iter().map(|placed| Data {
            owner: owners.get(&Item::Object(placed.id)).cloned(),
            bytes: placed.bytes,
            mutable: placed.region == Region::Ram,
        });
        Map {
            functions,
            data: data.collect(),
        }
    }

    fn line(&self, line: &emit::Line, offset: u32, function: &Arc<str>) -> Line {
        let ir::Program {
            functions,
            primitives,
            locations,
            ..
        } = &self.program;
        let instruction = self
            .trimmed
            .numbering
            .decode(&self.trimmed.bytes[offset as usize..]);
        let mut text = instruction.expect("the image is verified").to_string();
        let mut primitive: &[&str] = &[];
        for argument in line.arguments() {
            match *argument {
                emit::Argument::Address(Operand::Code(id)) => {
                    text += &format!("  ; {}", functions[id].name)
                }
                emit::Argument::Primitive(id) => {
                    primitive = primitives[id].names;
                    text += &format!("  ; {}", primitive[0]);
                }
                _ => {}
            }
        }
        let places = self.program.inlinings(line.at);
        let origins = places
            .map(|at| &locations[at].function)
            .filter(|name| !name.is_empty());
        let location = &locations[line.at];
        Line {
            offset,
            bytes: line.bytes() as u32,
            opcode: line.opcode,
            text,
            source: (location.line > 0).then(|| (location.file.clone(), location.line)),
            origins: origins.chain([function]).cloned().collect(),
            primitive,
        }
    }
}
