//! The C of a program's shims. `pkg/ocaml_vm/include/ocaml_vm_shim.h` has the macros that it uses.

use super::{Claim, Mode, Shim};
use ocaml_riot_vm::shim::{Answer, Parameter};
use std::collections::BTreeMap;

/// What is compiled against one set of headers.
#[derive(Clone, Debug, Default)]
pub struct CFile {
    /// As `#include` names them, without the quotes.
    pub headers: Vec<&'static str>,
    pub shims: Vec<Shim>,
    /// Equations that constants must satisfy.
    pub claims: Vec<&'static str>,
}

impl CFile {
    pub(super) fn all(shims: impl Iterator<Item = Shim>, claims: &[Claim]) -> Vec<Self> {
        let mut files = BTreeMap::<_, Self>::new();
        for shim in shims {
            files.entry(shim.headers()).or_default().shims.push(shim);
        }
        for claim in claims {
            let file = files.entry(vec![claim.header]).or_default();
            file.claims.push(claim.equation);
        }
        let named = |(headers, file)| Self { headers, ..file };
        files.into_iter().map(named).collect()
    }

    pub fn text(&self) -> String {
        let mut text = String::from("/* Written by ocaml-riot. */\n\n");
        text += "#define OCAML_VM_SHIMS\n#include \"ocaml_vm_shim.h\"\n";
        text += "#ifndef OCAML_VM_WITHOUT_HEADER\n";
        for header in &self.headers {
            text += &format!("#include \"{header}\"\n");
        }
        text += "#endif\n\n";
        for claim in &self.claims {
            text += &format!("OCAML_CONSTANT({});\n", claim.replace(" == ", ", "));
        }
        text + &self.shims.iter().map(Shim::c).collect::<String>()
    }
}

/// The type of a result, and how it is put in a cell.
fn result(answer: Answer) -> (&'static str, &'static str) {
    match answer {
        Answer::Unit => ("void", "cells[0].i = 0, "),
        Answer::Bool => ("_Bool", "cells[0].i = "),
        Answer::Int | Answer::Int32 => ("intptr_t", "cells[0].i = "),
        Answer::Unsigned | Answer::Unsigned32 => ("uintptr_t", "cells[0].i = "),
        Answer::Int64 => ("int64_t", "cells[0].i = "),
        Answer::Float => ("double", "cells[0].f = "),
        Answer::Pointer | Answer::Text => ("const volatile void *", "cells[0].i = (uintptr_t)"),
    }
}

impl Shim {
    fn lines(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.text.lines().skip(1).map(str::trim)
    }

    fn headers(&self) -> Vec<&'static str> {
        let included = self.lines().filter_map(|it| it.strip_prefix("#include"));
        let names = included.map(|name| name.trim_matches([' ', '"', '<', '>']));
        names.collect()
    }

    fn c(&self) -> String {
        // Each cell after the first: its declaration as a parameter, and its member.
        let (mut cells, mut strings) = (Vec::new(), 0u32);
        for (index, &(_, kind)) in self.signature.parameters.iter().enumerate() {
            let (declared, member) = match kind {
                Parameter::Unit => continue,
                Parameter::Bool => ("_Bool ", 'i'),
                Parameter::Int { .. } | Parameter::Int32 => ("int32_t ", 'i'),
                Parameter::Int64 => ("int64_t ", 'i'),
                Parameter::Float => ("double ", 'f'),
                Parameter::Pointer | Parameter::Text | Parameter::Buffer { .. } => ("void *", 'p'),
            };
            cells.push((format!("{declared}_{index}"), member));
            if kind.cells() == 2 {
                strings |= 1 << cells.len();
                cells.push((format!("size_t _{index}_length"), 'i'));
            }
        }
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (cell, (declared, member)) in (1..).zip(cells) {
            parameters.push(declared);
            arguments.push(format!("cells[{cell}].{member}"));
        }
        let parameters = match parameters.join(", ") {
            none if none.is_empty() => "void".into(),
            some => some,
        };

        let (key, symbol, thunk) = (self.key(), self.symbol(), self.thunk());
        let mut text = format!("\n#undef OCAML_CALLBACK\n#define OCAML_CALLBACK _callback_{key}\n");
        let mut body = String::new();
        for line in self.lines().filter(|line| !line.starts_with("#include")) {
            match line.starts_with("static ") {
                true => text += &format!("{line}\n"),
                false => body += &format!("    {line}\n"),
            }
        }
        let is_job = self.mode == Mode::Worker;
        let answer = self.signature.answer;
        let (returned, store) = result(if is_job { Answer::Unit } else { answer });
        text += &format!("{returned} {symbol}({parameters})\n{{\n{body}}}\n");
        let function = |name: &str, statement: &str| {
            format!("void {name}(ocaml_vm_cell_t *cells)\n{{\n    {statement};\n}}\n")
        };
        let mut call = format!("{store}{symbol}({})", arguments.join(", "));
        if is_job {
            text += &format!("static {}", function(&format!("_job_{key}"), &call));
            let count = self.signature.cells();
            call =
                format!("cells[0].i = ocaml_vm_job_start(_job_{key}, cells, {count}, {strings}u)");
        }
        text + &function(&thunk, &call)
    }
}
