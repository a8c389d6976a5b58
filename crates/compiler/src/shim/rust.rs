//! How a firmware's source calls shims: most through their thunk, and those that take and give only
//! words in the [quick](ocaml_riot_vm::interpreter::quick) way.

use super::{Mode, Shim};
use ocaml_riot_vm::shim::{Answer, Parameter};

/// Where C widens small arguments and results to a word, so that a function needs no shim.
const WIDENING_TARGETS: &str = r#"any(target_arch = "arm", target_arch = "riscv32")"#;

impl Shim {
    /// The Rust module with its `SIGNATURE`, its `entry` and perhaps its `quick`.
    pub(crate) fn module(&self) -> String {
        format!("shim_{}", self.key())
    }

    pub(crate) fn is_quick(&self) -> bool {
        self.quick().is_some()
    }

    /// The function that checks the arguments, calls C and checks the result.
    fn quick(&self) -> Option<String> {
        let signature = &self.signature;
        let (returned, cell) = match signature.answer {
            _ if self.mode == Mode::Worker => return None,
            Answer::Unit => ("()", "0"),
            Answer::Bool => ("bool", "result as i64"),
            Answer::Int | Answer::Int32 => ("isize", "result as i64"),
            Answer::Unsigned | Answer::Unsigned32 => ("usize", "result as i64"),
            _ => return None,
        };
        let (mut takes, mut parameters, mut arguments) = (String::new(), Vec::new(), Vec::new());
        for (index, &(_, kind)) in signature.parameters.iter().enumerate() {
            let declared = match kind {
                Parameter::Unit => continue,
                Parameter::Bool => "u32",
                Parameter::Int { .. } | Parameter::Int32 => "i32",
                Parameter::Pointer => "usize",
                _ => return None,
            };
            takes += &format!(
                "let a{index} = Parameter::{kind:?}.take(&mut operands).ok_or(Misfit({index}))?;\n"
            );
            parameters.push(format!("_: {declared}"));
            arguments.push(format!("a{index} as {declared}"));
        }
        let (symbol, answer) = (self.symbol(), signature.answer);
        let direct = match self.mode {
            Mode::Direct => signature.name,
            _ => &symbol,
        };
        let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
        Some(format!(
            r#"#[inline(always)]
pub fn quick(mut operands: Arguments) -> Result<u32, Misfit> {{
unsafe extern "C" {{
#[cfg_attr({WIDENING_TARGETS}, link_name = {direct:?})]
fn {symbol}({parameters}) -> {returned};
}}
{takes}let result = unsafe {{ {symbol}({arguments}) }};
Answer::{answer:?}.word({cell}).ok_or(Misfit::RESULT)
}}
"#
        ))
    }

    fn rust(&self) -> String {
        let (signature, thunk) = (&self.signature, self.thunk());
        let (quick, entry) = match self.quick() {
            Some(quick) => (
                quick,
                "quick(operands).map_err(|what| unsafe { SIGNATURE.refuse(vm, operands, what) })"
                    .into(),
            ),
            None => (
                String::new(),
                format!(
                    "unsafe extern \"C\" {{ fn {thunk}(cells: *mut i64); }}\n\
                     let mut cells = core::mem::MaybeUninit::<[i64; {}]>::uninit();\n\
                     unsafe {{ SIGNATURE.call(vm, operands, {thunk}, cells.as_mut_ptr().cast()) }}",
                    signature.cells()
                ),
            ),
        };
        let parameters = signature.parameters.iter();
        let parameters: String = parameters
            .map(|(name, kind)| format!("({name:?}, Parameter::{kind:?}), "))
            .collect();
        format!(
            "
// Each `unsafe` here rests on the shim's C, which has the same signature and is checked against its header.
#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]
mod {} {{
use ocaml_riot_vm::{{Arguments, Vm, shim::*}};
pub static SIGNATURE: Signature = Signature {{ name: {:?}, parameters: &[{parameters}], answer: Answer::{:?} }};
{quick}pub fn entry(vm: &mut Vm<super::Board>, operands: Arguments) -> ocaml_riot_vm::Result<u32> {{
{entry}
}}
}}
",
            self.module(),
            signature.name,
            signature.answer
        )
    }
}

/// The modules of the shims among these primitives.
pub(crate) fn modules<'a>(
    primitives: impl Iterator<Item = &'a ocaml_riot_vm::Primitive>,
) -> String {
    let shims = primitives.filter_map(Shim::of);
    shims.map(|shim| shim.rust()).collect()
}

/// Source that defines `quick_call`, which goes before the handler of `Primitive`, if any of these is a
/// quick shim. `place` is an expression for the place among them of the image's primitive `number`.
pub(crate) fn quick_calls<'a>(
    primitives: impl Iterator<Item = &'a ocaml_riot_vm::Primitive>,
    place: &str,
) -> Option<String> {
    let mut arms = String::new();
    for (number, row) in primitives.enumerate() {
        if let Some(shim) = Shim::of(row).filter(Shim::is_quick) {
            let words = shim
                .signature
                .parameters
                .iter()
                .map(|(_, kind)| match kind {
                    Parameter::Pointer => 2,
                    kind => kind.cells(),
                });
            let (module, words) = (shim.module(), words.sum::<usize>());
            arms += &format!(
                "        {number} => Some(quick::call(registers, vm, &{module}::SIGNATURE, {words}, {module}::quick)),\n"
            );
        }
    }
    (!arms.is_empty()).then(|| {
        format!(
            "
#[inline(always)]
fn quick_call(
    registers: &mut ocaml_riot_vm::interpreter::Registers,
    vm: &mut ocaml_riot_vm::Runtime,
) -> Option<ocaml_riot_vm::interpreter::Way> {{
    use ocaml_riot_vm::interpreter::quick;
    let number = quick::number(*registers);
    match {place} {{
{arms}        _ => None,
    }}
}}
"
        )
    })
}
