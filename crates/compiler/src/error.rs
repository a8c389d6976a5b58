//! Why a program cannot be compiled, in words for its author.

use crate::ir::{FunctionId, Item, Location, Op, Place, Program, Reach, Refusal, is_stdlib};
use crate::read;
use std::fmt;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] read::Error),
    #[error(
        "the bytecode is not as ocamlc writes it: {0}\nhelp: build it again with the stock ocamlc"
    )]
    Malformed(String),
    #[error("the program exceeds a limit of the compiler: {0}")]
    TooLarge(&'static str),
    #[error("{place} exceeds a limit of the compiler: {limit}")]
    TooLargeAt { place: String, limit: &'static str },
    #[error("{user} {refusal}")]
    Refused { user: Box<User>, refusal: Refusal },
    #[error("an arena of {given} bytes will not do: this program needs from {least} bytes to 1 GB")]
    Arena { given: u32, least: u32 },
    #[error("cannot run the top level at build time: {0}")]
    Initialise(std::io::Error),
    #[error("the compiler wrote a faulty image, which is a bug in it: {0}")]
    Faulty(#[from] ocaml_riot_image::Violation),
}

impl Error {
    /// The error for code at `at` that exceeds `limit`. Where the source has no line for it, this
    /// names `function`.
    pub(crate) fn too_large(
        program: &Program,
        at: Place,
        function: &str,
        limit: &'static str,
    ) -> Self {
        let place = match program.locations[at].line {
            0 => function.into(),
            _ => program.describe(at),
        };
        Self::TooLargeAt { place, limit }
    }
}

/// The code that has what is refused.
#[derive(Clone, Debug)]
pub struct User {
    /// Bytecode has positions only at calls and branches, so this may be of an earlier line.
    pub location: Location,
    /// The nearest of the program's own functions that leads there, if that is another.
    reached_from: Option<String>,
    /// The modules that lead there, the outermost first.
    pub trail: Vec<String>,
}

impl User {
    /// The code at a place in the function `id`.
    pub(crate) fn at(program: &Program, reach: &Reach, id: FunctionId, at: Place) -> Self {
        let places = program.inlinings(at).map(|at| &program.locations[at]);
        let mut names: Vec<_> = places.filter_map(Location::name).collect();
        let holders = reach.chain(Item::Function(id)).filter_map(Item::function);
        names.extend(holders.map(|holder| program.functions[holder].name.to_string()));
        let is_own = |name: &&String| {
            let unit = name.split(['.', ' ']).next().unwrap_or_default();
            !name.starts_with('<') && !is_stdlib(unit) && !unit.starts_with("Riot_")
        };
        let mut location = program.locations[at].clone();
        if location.function.is_empty() {
            location.function = program.functions[id].name.clone();
        }
        let reached_from = names.iter().find(is_own).filter(|&own| *own != names[0]);
        Self {
            location,
            reached_from: reached_from.cloned(),
            trail: reach.trail(program, id, at),
        }
    }
}

impl fmt::Display for User {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.location.name().unwrap_or_default())?;
        (self.reached_from.iter()).try_for_each(|own| write!(out, ", reached from {own},"))
    }
}

/// Reports the first refusal that is still reachable.
pub fn check_refusals(program: &Program) -> Result<(), Error> {
    let reach = Reach::of(program);
    for id in reach.functions() {
        for instr in program.functions[id].instrs() {
            let (Op::Refuse(refusal) | Op::Wide(refusal)) = instr.op else {
                continue;
            };
            return Err(Error::Refused {
                user: Box::new(User::at(program, &reach, id, instr.at)),
                refusal: program.refusals[refusal as usize].0.clone(),
            });
        }
    }
    Ok(())
}
