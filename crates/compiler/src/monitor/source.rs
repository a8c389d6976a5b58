//! The monitor's part of the generated Rust.
//!
//! It leaves three sections in the ELF file, which take no flash: `.ocaml_sites` is the complete
//! source map, `.ocaml_functions` the position of each function, and `.ocaml_layout` lines of a
//! name and a number, which tell GDB where the VM keeps what.

use crate::Compiled;
use crate::options::Backtraces;
use ocaml_riot_vm::monitor::debugger::LAYOUT_NAMES;

fn directives(directive: &str, numbers: &[impl ToString]) -> String {
    let row = |row: &[_]| {
        row.iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(",")
    };
    numbers
        .chunks(32)
        .map(|numbers| format!("    \"{directive} {}\",\n", row(numbers)))
        .collect()
}

impl Compiled {
    /// Items, a statement to precede the interpreter's loop, and what follows `handlers` in that macro's arguments.
    pub(crate) fn monitor_source(&self, handlers: &str) -> [String; 3] {
        if !self.needs_monitor() {
            return Default::default();
        }
        let polls = matches!(self.backtraces, Backtraces::Names | Backtraces::Readable);
        let mut items = "
/// The program, for GDB.
#[unsafe(no_mangle)]
pub static OCAML_VM: ocaml_riot_vm::monitor::Running = ocaml_riot_vm::monitor::Running::none();
"
        .to_owned();
        if self.backtraces != Backtraces::None {
            let source_map = directives(".byte", &self.source_map);
            let functions = directives(".4byte", &self.function_starts().collect::<Vec<_>>());
            let names: String = LAYOUT_NAMES
                .iter()
                .map(|name| format!("    r#\".ascii \"{name} {{}}\\n\"\"#,\n"))
                .collect();
            let numbers: String = (0..LAYOUT_NAMES.len())
                .map(|index| {
                    format!("    const ocaml_riot_vm::monitor::debugger::LAYOUT[{index}],\n")
                })
                .collect();
            let polls = u8::from(polls);
            items += &format!(
                r##"
core::arch::global_asm!(
    r#".pushsection .ocaml_sites, """#,
{source_map}    r#".section .ocaml_functions, """#,
{functions}    r#".section .ocaml_layout, """#,
    r#".ascii "polls {polls}\n""#,
{names}    ".popsection",
{numbers});
"##
            );
        }
        let mut hook = "";
        if polls {
            hook = ", watched by interpret_for_debugger";
            items += &format!(
                "
#[cold]
#[inline(never)]
fn interpret_for_debugger(vm: &mut ocaml_riot_vm::Vm<Board>, at: ocaml_riot_vm::interpreter::Registers) -> i32 {{
    ocaml_riot_vm::interpret!({handlers}, before ocaml_riot_vm::monitor::debugger::poll, from at)
}}
"
            );
        }
        [
            items,
            "let _shown = OCAML_VM.show(vm);\n    ".into(),
            hook.into(),
        ]
    }
}
