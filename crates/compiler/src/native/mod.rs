//! Native code: Rust for the chosen functions, from the same lowered IR as their instructions.
//!
//! Functions are divided into chunks by [`partition`]. [`frame`] finds what must outlive each
//! call, [`graph`] gives a [`chunk`] a control flow that Rust can express, [`body`] writes its
//! statements, [`structure`] nests them and [`translate`] makes one Rust function of them all. In
//! the image, [`descriptors`] replace a function's code. [`hot`] chooses blocks from the profile
//! of a [`probe`].

mod body;
mod chunk;
mod collecting;
mod descriptors;
mod frame;
mod graph;
mod hot;
mod locals;
mod names;
mod partition;
mod probe;
mod source;
mod structure;
mod translate;
mod whole;
mod writer;

pub use hot::Sample;
pub use probe::Probe;
pub use source::Settings;

use crate::ir::*;
use crate::{Backtraces, Compiled, Error, emit, monitor};
use cranelift_entity::SecondaryMap;
use frame::Frame;
use std::collections::BTreeMap;
use whole::{Whole, can_be_native};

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
        let mut chunks = Vec::<translate::Translated>::new();
        for ids in partition::chunks(program, &whole.reach, &frames) {
            let frames = ids
                .iter()
                .filter_map(|id| frames.remove_entry(id))
                .collect();
            let chunk = translate::chunk(
                &whole,
                &frames,
                chunks.last().map_or(0, |last| last.pages.end),
            );
            if chunk.pages.end > chunk::PAGE {
                let limit = "with it there is too much native code\nhelp: choose fewer functions";
                let name = &program.functions[ids[0]].name;
                return Err(Error::too_large(program, Place::default(), name, limit));
            }
            functions.extend(chunk.interpreted.iter().chain(&chunk.functions).cloned());
            chunks.push(chunk);
        }
        self.code.functions = functions;
        self.source_map =
            monitor::fill_table(&mut self.program, &self.code, self.table, self.backtraces)?;
        (self.trimmed, self.layout) = self.code.image(&self.program, emit::Vocabulary::Trimmed)?;
        self.native = source::module(self, &chunks, settings);
        Ok(())
    }
}
