//! Loads the constants of an inner loop once, before it.

use super::select::Selected;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::Field;

/// The most constants that one loop keeps in slots.
const MAX_HOISTED: usize = 4;

/// A loop that calls is left alone: it gains little, and its callees' frames would lie higher.
pub fn hoist(selected: &mut Selected) {
    use Opcode::*;
    let Selected { blocks, graph, .. } = selected;
    let loops = graph.loops();
    let mut calls = SecondaryMap::<Label, bool>::new();
    for (label, block) in blocks.iter() {
        let mut steps = block.steps.iter();
        if steps.any(|step| step.opcode.fields().contains(&Field::Frame)) {
            loops[label].iter().for_each(|&header| calls[header] = true);
        }
    }
    for &header in graph.order.iter().filter(|&&header| !calls[header]) {
        let Some((before, turn)) = graph.loop_frame(header) else {
            continue;
        };
        let mut hoisted = Vec::new();
        for label in turn
            .into_iter()
            .filter(|&label| loops[label] == loops[header])
        {
            let loads = blocks[label].steps.extract_if(.., |step| {
                matches!(step.opcode, ConstByte | ConstHalf | ConstWord | ConstPair)
            });
            hoisted.extend(loads.take(MAX_HOISTED - hoisted.len()));
        }
        let steps = &mut blocks[before].steps;
        steps.splice(steps.len() - 1..steps.len() - 1, hoisted);
    }
}
