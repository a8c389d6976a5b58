//! Programs apart from firmware: the image that an update holds, and the source of a firmware
//! that can run any such image.

use crate::error::User;
use crate::ir::{Op, Reach};
use crate::source::{HOSTED_FLASH, check_arena, directives, part_set, primitive_table};
use crate::{Compiled, Error, Verified, emit};
use ocaml_riot_image::layout::has_short_pauses;
use ocaml_riot_image::{Image, Numbering};
use ocaml_riot_vm::{Part, Primitive};

/// Where a 64-bit host puts the RAM of an updatable firmware. The image has the room before it.
const HOSTED_RAM: u32 = 1 << 20;
/// The addresses that images are linked for there.
pub const HOSTED_BASES: [u32; 2] = [HOSTED_FLASH, HOSTED_RAM];

/// What a firmware for updates holds besides its interpreter.
pub struct Updatable<'a> {
    /// The [first program's](Compiled::update_image).
    pub image: &'a Image,
    /// That program's file, linked for [`HOSTED_BASES`]. It ends with the image.
    pub file: &'a [u8],
    /// With their ids.
    pub primitives: &'a [(u32, Primitive)],
    pub key: Option<[u8; 32]>,
    /// The first program's arena.
    pub memory: u32,
}

impl Compiled {
    /// The image for a VM with every opcode, in which the primitives are numbered as [`Self::primitives`] gives them.
    pub fn update_image(&self) -> Result<Verified, Error> {
        Ok(self.code.image(&self.program, emit::Vocabulary::Update)?.0)
    }

    /// A place that calls this one of the [`Self::primitives`].
    pub fn user_of(&self, primitive: &Primitive) -> Option<User> {
        let (program, reach) = (&self.program, Reach::of(&self.program));
        reach.functions().find_map(|id| {
            let mut instrs = program.functions[id].instrs();
            let call = instrs.find(
                |instr| matches!(instr.op, Op::Primitive(it) if program.primitives[it] == *primitive),
            )?;
            Some(User::at(program, &reach, id, call.at))
        })
    }

    /// Source that defines what a `Device` of the crate `ocaml-riot-update` tells of its firmware,
    /// and a `run` for any image that has been linked for it.
    pub fn updatable_source(&self, firmware: &Updatable) -> Result<String, Error> {
        let &Updatable {
            image,
            file,
            primitives,
            key,
            memory,
        } = firmware;
        check_arena(image, memory)?;
        let ram_bytes = image.statics_bytes() + (memory & !3);
        let features = match has_short_pauses(memory & !3, 0) {
            true => "monitor short-pauses",
            false => "monitor",
        };
        let (length, image_length) = (file.len(), image.bytes.len());
        let before_image = format!("{:?}", &file[..length - image_length]);
        let before_image = before_image.trim_matches(['[', ']']);
        let (count, ids) = (primitives.len(), primitives.iter().map(|(id, _)| id));
        let ids: Vec<_> = ids.collect();
        let table = primitive_table(primitives.iter().map(|(_, row)| row));
        let rows = primitives.iter().map(|(_, row)| row);
        let quick_calls = crate::shim::rust::quick_calls(rows, "place_of(number)");
        let places = if quick_calls.is_some() { count } else { 0 };
        let interpreter = self.interpreter_source(&Numbering::full(), quick_calls);
        let directives = directives(image);
        // A later program may need any part. Whether there is an observer is up to the board.
        let parts = part_set(!Part::Observer.bit());
        Ok(format!(
            r#"// Written by ocaml-riot, for a VM with these features: {features}

{table}{parts}pub static PRIMITIVE_IDS: [u32; {count}] = {ids:?};
pub static KEY: Option<[u8; 32]> = {key:?};
pub const RAM_BYTES: u32 = {ram_bytes};

/// Where addresses are offsets, the image that runs is copied in front of its RAM.
const IMAGE_ROOM: usize = if cfg!(target_pointer_width = "32") {{ 0 }} else {{ {HOSTED_RAM} }};

/// The statics and the arena, which need no clearing at start-up.
#[cfg_attr(target_os = "none", unsafe(link_section = ".noinit"))]
static mut OCAML_RAM: core::mem::MaybeUninit<[u32; (IMAGE_ROOM + {ram_bytes}) / 4]> = core::mem::MaybeUninit::uninit();

#[cfg(target_pointer_width = "32")]
core::arch::global_asm!(
    "/* {{ram}} */",
    ".pushsection .rodata.OCAML_IMAGE, \"a\"",
    ".balign 4",
    ".globl OCAML_FIRST_PROGRAM",
    "OCAML_FIRST_PROGRAM:",
    ".byte {before_image}",
    ".globl OCAML_IMAGE",
    ".type OCAML_IMAGE, %object",
    ".size OCAML_IMAGE, {image_length}",
    "OCAML_IMAGE:",
{directives}    ".popsection",
    ram = sym OCAML_RAM,
);

#[cfg(target_pointer_width = "32")]
unsafe extern "C" {{
    pub safe static OCAML_FIRST_PROGRAM: [u8; {length}];
}}
#[cfg(not(target_pointer_width = "32"))]
pub static OCAML_FIRST_PROGRAM: [u8; {length}] = {file:?};

pub fn bases(image: &[u8]) -> [u32; 2] {{
    match IMAGE_ROOM {{
        0 => [image.as_ptr().expose_provenance(), (&raw mut OCAML_RAM).expose_provenance()].map(|address| address as u32),
        _ => {HOSTED_BASES:?},
    }}
}}

/// For each of the image's primitives, its place among the firmware's. Only quick calls need that.
static mut PLACES: [u16; {places}] = [0; {places}];

#[allow(dead_code)]
#[inline(always)]
fn place_of(number: u16) -> u16 {{
    // SAFETY: `run` has filled in one for each primitive that the image numbers.
    unsafe {{ (&raw const PLACES).cast::<u16>().add(number.into()).read() }}
}}

{interpreter}
/// Runs an image from its start, and gives its exit status. `imports` are the places of its
/// primitives among the firmware's.
///
/// # Safety
/// No other call of this function is running. The compiler made the image, for this instruction set
/// and these imports, and it is linked for its `bases`. Its statics and arena fit in `RAM_BYTES`.
pub unsafe fn run(board: Board, image: &[u8], imports: impl Iterator<Item = usize>, statics_bytes: u32, arena_bytes: u32) -> i32 {{
    static mut IMPORTS: [core::mem::MaybeUninit<ocaml_riot_vm::Entry<Board>>; {count}] = [core::mem::MaybeUninit::uninit(); {count}];
    let (table, mut base, [flash, ram]) = (&raw mut IMPORTS, core::ptr::null_mut::<u8>(), bases(image));
    let places = &raw mut PLACES;
    // SAFETY: the caller has the tables and the RAM alone, and vouches for the image.
    let vm = &mut unsafe {{
        for (number, place) in imports.enumerate() {{
            if let (Some(import), Some(&entry)) = ((*table).get_mut(number), PRIMITIVES.get(place)) {{
                import.write(entry);
            }}
            if let Some(known) = (*places).get_mut(number) {{
                *known = place as u16;
            }}
        }}
        if IMAGE_ROOM != 0 {{
            assert!(image.len() <= (ram - flash) as usize);
            base = (&raw mut OCAML_RAM).cast();
            base.add(flash as usize).copy_from_nonoverlapping(image.as_ptr(), image.len());
        }}
        let placement = ocaml_riot_vm::Placement {{ base, image: flash, ram, statics_bytes, arena_bytes }};
        ocaml_riot_vm::Vm::new(placement, table.cast(), board)
    }};
    interpret(vm)
}}
"#
        ))
    }
}
