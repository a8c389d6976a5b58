//! Native code: Rust for the chosen functions, from the same lowered IR as their instructions.
//!
//! Functions are divided into chunks by [`partition`]. [`frame`] finds what must outlive each
//! call, [`graph`] gives a [`chunk`] a control flow that Rust can express, [`body`] writes its
//! statements and [`structure`] nests them. In the image, [`sites`] replace a function's code.

mod body;
mod chunk;
mod frame;
mod graph;
mod locals;
mod partition;
mod sites;
mod source;
mod structure;

use crate::ir::*;
use crate::{Backtraces, Compiled, Error, emit, monitor};
use frame::Frame;
use rustc_hash::FxHashSet;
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

impl Compiled {
    /// Makes native code of the functions that `is_chosen` accepts, by their index in the
    /// [map](Self::map). That changes the trimmed image and the source, and reorders the map.
    ///
    /// A function with over 200 variables live at once stays interpreted.
    pub fn translate(
        &mut self,
        is_chosen: impl Fn(usize) -> bool,
        settings: Settings,
    ) -> Result<(), Error> {
        assert!(self.native.is_none(), "a program is translated once");
        let program = &self.program;
        let chosen = self
            .code
            .functions
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_chosen(index));
        let is_intrinsic = |id: FunctionId| {
            program.functions[id]
                .instrs()
                .any(|instr| matches!(instr.op, Op::Effect(_)))
        };
        let ids = chosen
            .map(|(_, assembled)| assembled.id)
            .filter(|&id| !is_intrinsic(id));
        let mut frames: BTreeMap<_, _> = ids
            .filter_map(|id| Some((id, Frame::new(&program.functions[id])?)))
            .collect();
        if frames.is_empty() {
            return Ok(());
        }
        self.code
            .functions
            .retain(|assembled| !frames.contains_key(&assembled.id));

        let reach = Reach::of(program);
        let mut chunks = Vec::<chunk::Translated>::new();
        for ids in partition::chunks(program, &reach, &Vec::from_iter(frames.keys().copied())) {
            let frames: BTreeMap<_, _> = ids
                .iter()
                .filter_map(|id| frames.remove_entry(id))
                .collect();
            let others = reach.functions().filter(|id| !frames.contains_key(id));
            let mut entered: FxHashSet<_> = others
                .flat_map(|id| program.functions[id].callees())
                .collect();
            entered.extend(&reach.in_closures);
            let first_page = chunks.last().map_or(0, |chunk| chunk.pages.end);
            chunks.push(chunk::translate(
                program,
                &frames,
                entered,
                first_page,
                self.backtraces != Backtraces::None,
            ));
        }
        if chunks
            .last()
            .is_some_and(|chunk| chunk.pages.end > chunk::PAGE)
        {
            return Err(Error::TooLarge(
                "there is too much native code, so choose fewer functions",
            ));
        }
        self.code
            .functions
            .extend(chunks.iter().flat_map(|chunk| chunk.functions.clone()));
        self.sites =
            monitor::fill_table(&mut self.program, &self.code, self.table, self.backtraces)?;
        (self.trimmed, self.layout) = self.code.image(&self.program, emit::Vocabulary::Trimmed)?;
        self.native = Some(Translation { chunks, settings });
        Ok(())
    }
}
