//! Where functions and objects went in an image.

use crate::ir::*;
use ocaml_riot_image::Region;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct PlacedFunction {
    pub id: FunctionId,
    /// Its instructions, which follow its header.
    pub code: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct PlacedObject {
    pub id: ObjectId,
    pub region: Region,
    /// The offset of its first field.
    pub offset: u32,
    /// With its header.
    pub bytes: u32,
}

/// Where everything went in an image.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// In the order of [`Code::functions`](crate::emit::Code::functions).
    pub functions: Vec<PlacedFunction>,
    pub objects: Vec<PlacedObject>,
    /// The primitives, in the order of their numbers.
    pub primitives: Vec<PrimitiveId>,
    /// Where the first values of the statics start, after the constants.
    pub statics: u32,
    pub statics_bytes: u32,
    /// The bytes of the [roots](crate::ir::Program::roots), which are the last statics.
    pub root_bytes: u32,
    /// Where the code starts, after the masks.
    pub stubs: u32,
}
