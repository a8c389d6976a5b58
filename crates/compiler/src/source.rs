//! The Rust source that firmware includes: an image, its RAM, and an interpreter for just that image.
//!
//! The including module provides `type Board`. No text of the program appears in the source
//! other than as numbers, and as the quoted names of its own externals.

use crate::{Compiled, Error, Options};
use ocaml_riot_image::layout::{Preamble, has_short_pauses};
use ocaml_riot_image::{Image, Numbering, Opcode, Region};
use ocaml_riot_vm::Primitive;
use std::fmt::Write;

const STATICS_BYTES: usize = std::mem::offset_of!(Preamble, statics_bytes);

/// Where a 64-bit host puts the image, so that no block has address 0.
pub(crate) const HOSTED_FLASH: u32 = 16;

/// The entry for one of the application's own externals, which the linker finds by its name.
fn foreign_entry(primitive: &Primitive) -> String {
    if let Some(shim) = crate::shim::Shim::of(primitive) {
        return format!("    {}::entry,\n", shim.module());
    }
    let (name, arity) = (primitive.names[0], primitive.arguments.len());
    format!(
        r#"    |vm, operands| {{
        unsafe extern "C" {{
            #[link_name = {name:?}]
            fn external();
        }}
        // SAFETY: whoever declares an external vouches for its type.
        unsafe {{ ocaml_riot_bindings::foreign::linked::call(vm, operands, {arity}, external) }}
    }},
"#
    )
}

pub(crate) fn primitive_table<'a>(primitives: impl Iterator<Item = &'a Primitive>) -> String {
    let primitives: Vec<_> = primitives.collect();
    let shims = crate::shim::rust::modules(primitives.iter().copied());
    let entries: Vec<_> = (primitives.into_iter())
        .map(|primitive| match primitive.path {
            "" => foreign_entry(primitive),
            path => format!("    {path}::<Board>,\n"),
        })
        .collect();
    format!(
        "{shims}static PRIMITIVES: [ocaml_riot_vm::Entry<Board>; {}] = [\n{}];\n",
        entries.len(),
        entries.concat()
    )
}

/// The constant that tells the VM which of its [parts](ocaml_riot_vm::part) to keep.
pub(crate) fn part_set(parts: u32) -> String {
    format!(
        "\n#[unsafe(no_mangle)]\nstatic OCAML_PARTS: u32 = ocaml_riot_vm::part::on_board::<Board>({parts:#x});\n"
    )
}

/// The image as assembler directives, in which the linker resolves the addresses.
pub(crate) fn directives(image: &Image) -> String {
    let (mut text, mut start) = (String::new(), 0);
    for relocation in image.relocations.iter().map(Some).chain([None]) {
        let end = relocation.map_or(image.bytes.len(), |relocation| relocation.at as usize);
        for row in image.bytes[start..end].chunks(32) {
            let _ = writeln!(
                text,
                "    \".byte {}\",",
                format!("{row:?}").trim_matches(['[', ']'])
            );
        }
        if let Some(relocation) = relocation {
            let symbol = if relocation.region == Region::Flash {
                "OCAML_IMAGE"
            } else {
                "{ram}"
            };
            let _ = writeln!(
                text,
                "    \".4byte {symbol} + {}\",",
                image.word(end).unwrap_or(0)
            );
        }
        start = end + 4;
    }
    text
}

pub(crate) fn check_arena(image: &Image, memory: u32) -> Result<(), Error> {
    let least = image.least_arena_bytes();
    if !(least..=ocaml_riot_vm::host::MAX_ARENA_BYTES).contains(&memory) {
        return Err(Error::Arena {
            given: memory,
            least,
        });
    }
    Ok(())
}

impl Compiled {
    /// The features that the VM must be built with, for this program in an arena of `memory` bytes.
    pub fn vm_features(&self, memory: u32) -> Vec<&'static str> {
        let is_paced =
            has_short_pauses(memory & !3, self.trimmed.statics_bytes()) && self.makes_garbage();
        let features = [
            ("monitor", self.needs_monitor()),
            ("short-pauses", is_paced),
        ];
        features
            .into_iter()
            .filter_map(|(name, is_needed)| is_needed.then_some(name))
            .collect()
    }

    /// Source that defines `fn interpret(vm) -> i32` for these opcodes, and all that it calls.
    pub(crate) fn interpreter_source(
        &self,
        numbering: &Numbering,
        quick_calls: Option<String>,
    ) -> String {
        let numbered = numbering.0.iter().enumerate().filter(|(_, opcode)| {
            !matches!(
                opcode,
                Opcode::Halt | Opcode::Native | Opcode::NativeDescriptor
            )
        });
        let quick_calls = quick_calls.filter(|_| numbering.0.contains(&Opcode::Primitive));
        let arms: String = numbered
            .map(|(number, opcode)| match opcode {
                Opcode::Primitive if quick_calls.is_some() => {
                    format!("        {number} => Primitive after quick_call,\n")
                }
                _ => format!("        {number} => {opcode:?},\n"),
            })
            .collect();
        let number = numbering.0.binary_search(&Opcode::Native);
        let (native, native_arm) = match (&self.native, number) {
            (Some(native), Ok(number)) => {
                (native.as_str(), format!(", native {number} => native::run"))
            }
            _ => Default::default(),
        };
        let quick_calls = quick_calls.unwrap_or_default();
        let handlers = format!("vm, 0, {{\n{arms}    }}{native_arm}");
        let [monitor_items, monitor_entry, monitor_hook] = self.monitor_source(&handlers);
        format!(
            r#"#[allow(unexpected_cfgs)]
#[cfg_attr(feature = "interpreter-in-ram", unsafe(link_section = ".ramfunc"))]
#[inline(never)]
fn interpret(vm: &mut ocaml_riot_vm::Vm<Board>) -> i32 {{
    {monitor_entry}ocaml_riot_vm::interpret!({handlers}{monitor_hook})
}}
{quick_calls}{monitor_items}{native}"#
        )
    }

    /// Source that defines `unsafe fn run(board: Board) -> i32`, which runs the program in an
    /// arena of `memory` bytes and gives its exit status.
    pub fn rust_source(&self, memory: u32) -> Result<String, Error> {
        let image = &self.trimmed;
        check_arena(image, memory)?;
        let arena = memory & !3;
        let (length, statics) = (image.bytes.len(), image.statics_bytes());
        let (ram_words, features) = ((statics + arena) / 4, self.vm_features(memory).join(" "));
        let hosted_ram = (HOSTED_FLASH + length as u32).next_multiple_of(4);
        let hosted = image.link(HOSTED_FLASH, hosted_ram);
        let (directives, primitives) = (directives(image), primitive_table(self.primitives()));
        let parts = part_set(self.parts(arena));
        let quick_calls = crate::shim::rust::quick_calls(self.primitives(), "number");
        let interpreter = self.interpreter_source(&image.numbering, quick_calls);
        Ok(format!(
            r#"// Written by ocaml-riot, for a VM with these features: {features}

{primitives}{parts}
/// The statics and the arena, which need no clearing at start-up.
#[cfg(target_pointer_width = "32")]
#[cfg_attr(target_os = "none", unsafe(link_section = ".noinit"))]
static mut OCAML_RAM: core::mem::MaybeUninit<[u32; {ram_words}]> = core::mem::MaybeUninit::uninit();

#[cfg(target_pointer_width = "32")]
core::arch::global_asm!(
    "/* {{ram}} */",
    ".pushsection .rodata.OCAML_IMAGE, \"a\"",
    ".balign 4",
    ".globl OCAML_IMAGE",
    ".type OCAML_IMAGE, %object",
    ".size OCAML_IMAGE, {length}",
    "OCAML_IMAGE:",
{directives}    ".popsection",
    ram = sym OCAML_RAM,
);

#[cfg(target_pointer_width = "32")]
#[inline(always)]
unsafe fn place() -> ocaml_riot_vm::Placement {{
    unsafe extern "C" {{
        static OCAML_IMAGE: [u32; 0];
    }}
    let (image, ram) = ((&raw const OCAML_IMAGE).expose_provenance(), (&raw mut OCAML_RAM).expose_provenance());
    ocaml_riot_vm::Placement {{ base: core::ptr::null_mut(), image: image as u32, ram: ram as u32, statics_bytes: {statics}, arena_bytes: {arena} }}
}}

/// Addresses are offsets here, so the image is copied in front of its RAM.
#[cfg(not(target_pointer_width = "32"))]
unsafe fn place() -> ocaml_riot_vm::Placement {{
    static OCAML_IMAGE: [u8; {length}] = {hosted:?};
    static mut OCAML_RAM: [u32; {hosted_ram} / 4 + {ram_words}] = [0; {hosted_ram} / 4 + {ram_words}];
    let base = (&raw mut OCAML_RAM).cast::<u8>();
    // SAFETY: the space starts with room for the image, and the caller has it alone.
    unsafe {{ base.add({HOSTED_FLASH}).copy_from_nonoverlapping(OCAML_IMAGE.as_ptr(), {length}) }};
    ocaml_riot_vm::Placement {{ base, image: {HOSTED_FLASH}, ram: {hosted_ram}, statics_bytes: {statics}, arena_bytes: {arena} }}
}}

{interpreter}
/// Runs the program from its start, and gives its exit status.
///
/// # Safety
/// No other call of this function is running.
pub unsafe fn run(board: Board) -> i32 {{
    // SAFETY: the compiler verified the image and wrote this table for it, and the caller has its RAM alone.
    let vm = &mut unsafe {{ ocaml_riot_vm::Vm::new(place(), PRIMITIVES.as_ptr(), board) }};
    interpret(vm)
}}
"#
        ))
    }
}

/// Source that defines `unsafe fn run(board, image, ram, arena_bytes, stress) -> i32`, which runs
/// any [`Compiled::image`] that is linked for those addresses, on a 32-bit target.
pub fn untrimmed_source(options: &Options) -> String {
    let primitives = primitive_table(options.primitives().collect::<Vec<_>>().iter());
    let parts = part_set(u32::MAX);
    format!(
        r#"// Written by ocaml-riot.

{primitives}{parts}
/// Runs an image, and gives its exit status.
///
/// # Safety
/// As for `Vm::new`.
pub unsafe fn run(board: Board, image: *const u8, ram: *mut u32, arena_bytes: u32, stress: bool) -> i32 {{
    let (image, ram) = (image.expose_provenance() as u32, ram.expose_provenance() as u32);
    // SAFETY: an image starts with its preamble.
    let statics_bytes = unsafe {{ core::ptr::with_exposed_provenance::<u32>(image as usize + {STATICS_BYTES}).read() }};
    let placement = ocaml_riot_vm::Placement {{ base: core::ptr::null_mut(), image, ram, statics_bytes, arena_bytes }};
    // SAFETY: the caller vouches for the image and its RAM.
    unsafe {{ ocaml_riot_vm::Vm::new(placement, PRIMITIVES.as_ptr(), board) }}.run(stress)
}}
"#
    )
}
