//! Compiles a stock bytecode executable to an image for the VM.
//!
//! ```text
//! bytes ─ read ─ lift ─▶ IR ─ initialise, optimise ─▶ IR ─ emit ─ verify ─▶ image
//! ```

#![forbid(unsafe_code)]

mod emit;
mod error;
pub mod facts;
mod flow;
mod initialise;
mod ir;
mod lift;
pub mod map;
mod monitor;
pub mod native;
mod passes;
pub mod read;
mod source;

pub use error::{Error, Refusal, User};
pub use ir::Location;
pub use monitor::Backtraces;
pub use ocaml_riot_image::Image;
pub use passes::Pass;
pub use source::untrimmed_source;

use ocaml_riot_vm::Primitive;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The primitives beyond the VM's own.
    pub externals: Vec<Primitive>,
    /// Whether any other external is the application's to provide, and no error.
    pub foreign: bool,
    pub disabled: Vec<Pass>,
    pub backtraces: Backtraces,
    /// Whether to keep what [`Compiled::facts`] gives.
    pub keeps_facts: bool,
}

impl Options {
    /// The primitives of an untrimmed VM, in the order of their numbers.
    fn primitives(&self) -> impl Iterator<Item = Primitive> {
        ocaml_riot_vm::prims::table()
            .copied()
            .chain(self.externals.iter().copied())
    }
}

/// A compiled program.
pub struct Compiled {
    /// Optimised and lowered.
    program: ir::Program,
    code: emit::Code,
    /// The two images differ only in the numbers of their opcodes and primitives, and in their stubs.
    full: Image,
    trimmed: Image,
    /// Of the trimmed image.
    layout: emit::Layout,
    backtraces: Backtraces,
    /// See [`Self::sites`].
    sites: Vec<u8>,
    /// The string that holds the device's part of them.
    table: Option<ir::Operand>,
    native: Option<native::Translation>,
    analyses: Vec<facts::Facts>,
}

/// Compiles the bytes of an executable. The same bytes always give the same images.
pub fn compile(executable: &[u8], options: &Options) -> Result<Compiled, Error> {
    let executable = read::executable(executable)?;
    let mut options = options.clone();
    let enabled = passes::Enabled {
        disabled: &options.disabled.clone(),
    };
    let (mut program, analyses) = loop {
        let mut program = lift::program(&executable, &options)?;
        let mut analyses = Vec::new();
        passes::optimise(&mut program, enabled, &mut |program| {
            let flow = Arc::new(flow::analyse(program));
            let kept = || facts::Facts::new(program.clone(), flow.clone());
            analyses.extend(options.keeps_facts.then(kept));
            flow
        })?;
        error::check_refusals(&program)?;
        // Only now is it known whether the program asks for backtraces, which takes other primitives.
        if options.backtraces == Backtraces::Readable || !monitor::reads_backtraces(&program) {
            break (program, analyses);
        }
        options.backtraces = Backtraces::Readable;
    };
    if !enabled.has(Pass::Analysis) {
        // The optimised program has served only to find errors.
        program = lift::program(&executable, &options)?;
        passes::leave_unoptimised(&mut program);
    }
    drop(executable);
    let table = monitor::instrument(&mut program, options.backtraces);
    let code = emit::Code::of(&mut program)?;
    let sites = monitor::fill_table(&mut program, &code, table, options.backtraces)?;
    let (full, _) = code.image(&program, emit::Vocabulary::Full)?;
    let (trimmed, layout) = code.image(&program, emit::Vocabulary::Trimmed)?;
    Ok(Compiled {
        program,
        code,
        full,
        trimmed,
        layout,
        backtraces: options.backtraces,
        sites,
        table,
        native: None,
        analyses,
    })
}

impl Compiled {
    /// The image for a VM with every opcode, the VM's primitives and then the externals.
    pub fn image(&self) -> Image {
        self.full.clone()
    }

    /// What each run of the flow analysis found, if the options asked to keep that.
    pub fn facts(&self) -> &[facts::Facts] {
        &self.analyses
    }

    /// The image that [`Self::rust_source`] holds.
    pub fn trimmed_image(&self) -> &Image {
        &self.trimmed
    }

    /// The application's own externals, which follow all others in [`Self::image`]: the name and
    /// arity of each, or `None` if the program does not reach it.
    pub fn foreign(&self) -> impl Iterator<Item = Option<(&'static str, usize)>> {
        let rows = self
            .program
            .primitives
            .keys()
            .map(|id| (id, &self.program.primitives[id]));
        rows.filter(|(_, row)| row.path.is_empty())
            .map(|(id, row)| {
                self.layout
                    .primitives
                    .contains(&id)
                    .then_some((row.names[0], row.arguments.len()))
            })
    }

    /// The primitives that the program reaches. A foreign one has an empty path.
    pub fn primitives(&self) -> impl Iterator<Item = &Primitive> {
        self.layout
            .primitives
            .iter()
            .map(|&id| &self.program.primitives[id])
    }
}
