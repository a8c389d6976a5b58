//! The passes of the optimiser. The [driver](crate::driver) says in which order they run.

mod algebra;
pub mod compact;
pub mod finalisers;
mod fold;
pub mod inline;
mod loops;
pub mod placement;
pub mod rewrite;
mod scalars;
pub mod signatures;
pub mod simplify;
pub mod singles;
mod sink;
mod size;
pub mod specialise;
mod split;
mod thread;
