//! The passes of the optimiser. The [driver](crate::driver) says in which order they run.

mod algebra;
pub mod compact;
pub mod finalisers;
mod fold;
mod handlers;
mod hoist;
pub mod inline;
mod loops;
pub mod methods;
pub mod placement;
mod ranges;
pub mod recursion;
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
pub mod unpack;
