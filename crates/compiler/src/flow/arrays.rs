//! The arrays that primitives make.
//!
//! An array is flat if the element that it is made with is a float, or if it is copied from a flat
//! one. What is stored in it later makes no difference: `Dynarray` keeps floats in their boxes.

use super::*;
use ocaml_riot_image::block::tag;

/// The arrays that one instruction makes.
#[derive(Clone, Copy)]
pub(super) struct NewArray {
    result: Node,
    /// The site of those that are not flat. It joins `result` once there can be one.
    boxed: SiteId,
}

impl Analysis<'_> {
    pub(super) fn new_array(&mut self, result: Node) -> NewArray {
        self.add_static(result, self.program.known.empty_array);
        let boxed = self.summary(Shape::Tag(0));
        NewArray { result, boxed }
    }

    pub(super) fn add_flat(&mut self, array: NewArray) {
        self.add_plain(array.result, Shape::Tag(tag::FLOAT_ARRAY));
    }

    /// Lets the array be one that is not flat, and gives the node of its elements.
    pub(super) fn add_boxed(&mut self, array: NewArray) -> Node {
        self.add_site(array.result, array.boxed);
        self.flow.sites[array.boxed].fields[0].0
    }

    /// `Array.make`.
    pub(super) fn fill_array(&mut self, result: Node, element: Node) {
        let array = self.new_array(result);
        self.include(element, self.flow.sites[array.boxed].fields[0].0);
        self.watch(element, Rule::Fill { array });
    }

    /// `Array.sub`, `Array.append` and `Array.concat`.
    pub(super) fn copy_arrays(&mut self, result: Node, sources: &[Node]) {
        let array = self.new_array(result);
        for &source in sources {
            self.watch(source, Rule::CopyArray { array });
        }
    }

    pub(super) fn apply_to_array(&mut self, rule: &Rule, id: SiteId) {
        let Site { shape, object, .. } = self.flow.sites[id];
        match *rule {
            Rule::Fill { array } if shape == Shape::Boxed(Boxed::Float) => self.add_flat(array),
            Rule::Fill { array } => _ = self.add_boxed(array),
            Rule::CopyArray { .. } if object == Some(self.program.known.empty_array) => {}
            Rule::CopyArray { array } if shape == Shape::Tag(tag::FLOAT_ARRAY) => {
                self.add_flat(array)
            }
            Rule::CopyArray { array } => {
                let elements = self.add_boxed(array);
                self.load(id, None, elements);
            }
            _ => {}
        }
    }
}
