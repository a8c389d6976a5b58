//! Numbers to and from text, as C's `printf` and `strtod` and OCaml's own parsers define them.
//!
//! Everything is exact, and nothing here knows about the heap or can panic.

mod expansion;
pub mod parse;
pub mod print;
#[cfg(test)]
mod tests;
mod text;

pub use text::Text;
