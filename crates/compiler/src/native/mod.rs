//! Native code: Rust for the chosen functions, from the same lowered IR as their instructions.
//!
//! Functions are divided into chunks by [`partition`]. [`frame`] finds what must outlive each
//! call, [`graph`] gives a [`chunk`] a control flow that Rust can express, [`body`] writes its
//! statements and [`structure`] nests them. In the image, [`sites`] replace a function's code.
//! [`hot`] chooses blocks from the profile of a [`probe`].

mod body;
mod chunk;
mod collecting;
mod frame;
mod graph;
mod hot;
mod locals;
mod partition;
mod probe;
mod sites;
mod source;
mod structure;

pub use hot::Sample;
pub use probe::Probe;

use crate::ir::*;
use crate::{Backtraces, Compiled, Error, emit, monitor};
use cranelift_entity::SecondaryMap;
use frame::Frame;

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Whether native code collects at every allocation, call and primitive, to test it.
    pub stress: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Translation {
    chunks: Vec<chunk::Translated>,
    settings: Settings,
}

/// What every chunk needs to know of the program.
struct Whole<'a> {
    program: &'a Program,
    reach: Reach,
    convention: emit::Convention,
    /// For each function that is partly native, a copy that names its second part in the image.
    twins: BTreeMap<FunctionId, FunctionId>,
    /// Whether each check and allocation keeps its position in the source, for backtraces.
    positions: bool,
}

impl Whole<'_> {
    fn passed(&self, instr: &Instr) -> Operands {
        self.convention.passed(self.program, instr)
    }

    fn variables_passed(&self, instr: &Instr) -> impl Iterator<Item = Var> + use<> {
        self.passed(instr).into_iter().filter_map(Operand::var)
    }
}

/// The one instruction of a function that lowering has made for an effect.
fn effect(function: &Function) -> Option<Opcode> {
    match function.instrs().next()?.op {
        Op::Effect(opcode) => Some(opcode),
        _ => None,
    }
}

/// The entry runs once and must stay first in the image.
fn can_be_native(program: &Program, id: FunctionId) -> bool {
    id != program.entry && effect(&program.functions[id]).is_none()
}

impl Compiled {
    /// Makes native code of the blocks that `is_chosen` accepts, by their function's index in the
    /// [map](Self::map) and their own in that. The trimmed image, its map and the source change.
    ///
    /// A function with over 220 words live at once stays interpreted.
    pub fn translate(
        &mut self,
        is_chosen: impl Fn(usize, usize) -> bool,
        settings: Settings,
    ) -> Result<(), Error> {
        assert!(self.native.is_none(), "a program is translated once");
        let (mut choices, mut twins) = (Vec::new(), BTreeMap::new());
        for (index, &emit::Assembled { id, .. }) in self.code.functions.iter().enumerate() {
            let function = &self.program.functions[id];
            let mut is_native = SecondaryMap::<Label, bool>::new();
            for (block, label) in function.blocks.keys().enumerate() {
                is_native[label] = is_chosen(index, block);
            }
            if !is_native.values().any(|&is_native| is_native) || !can_be_native(&self.program, id)
            {
                continue;
            }
            for label in Graph::new(function).order {
                let end = &function.blocks[label].end;
                if end.exit == Exit::Try {
                    is_native[end.targets[1]] = is_native[label];
                }
            }
            let count = function
                .blocks
                .keys()
                .filter(|&label| is_native[label])
                .count();
            if (1..function.blocks.len()).contains(&count) {
                let twin = function.clone();
                twins.insert(id, self.program.functions.push(twin));
            }
            choices.extend((count > 0).then_some((id, is_native)));
        }
        let (program, reach) = (&self.program, Reach::of(&self.program));
        let convention = emit::Convention::of(program, &reach);
        let whole = Whole {
            program,
            reach,
            convention,
            twins,
            positions: self.backtraces != Backtraces::None,
        };
        let frames = choices
            .into_iter()
            .filter_map(|(id, is_native)| Some((id, Frame::new(&whole, id, is_native)?)));
        let mut frames: BTreeMap<_, _> = frames.collect();
        if frames.is_empty() {
            return Ok(());
        }

        let mut functions = self.code.functions.clone();
        functions.retain(|assembled| !frames.contains_key(&assembled.id));
        let mut chunks = Vec::<chunk::Translated>::new();
        for ids in partition::chunks(program, &whole.reach, &frames) {
            let frames = ids
                .iter()
                .filter_map(|id| frames.remove_entry(id))
                .collect();
            let chunk = chunk::translate(
                &whole,
                &frames,
                chunks.last().map_or(0, |last| last.pages.end),
            );
            if chunk.pages.end > chunk::PAGE {
                return Err(Error::TooLarge(
                    "there is too much native code, so choose fewer functions",
                ));
            }
            functions.extend(chunk.interpreted.iter().chain(&chunk.functions).cloned());
            chunks.push(chunk);
        }
        self.code.functions = functions;
        self.source_map =
            monitor::fill_table(&mut self.program, &self.code, self.table, self.backtraces)?;
        (self.trimmed, self.layout) = self.code.image(&self.program, emit::Vocabulary::Trimmed)?;
        self.native = Some(Translation { chunks, settings });
        Ok(())
    }
}
