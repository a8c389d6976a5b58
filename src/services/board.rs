//! The board's name.

use crate::Riot;
use ocaml_riot_bindings::board;

impl board::name::Named for Riot {
    const NAME: &'static str = riot_wrappers::BOARD;
}
