//! The externals of libraries that need no primitive, and those that cannot have one.

use super::Lifter;
use super::body::Body;
use crate::ir::*;
use crate::read::Instr as Bytecode;
use std::net::IpAddr;

impl Body<'_, '_> {
    pub(super) fn library(&mut self, name: &str, args: &[Operand]) -> Option<Operand> {
        match (name, args) {
            ("unix_inet_addr_of_string" | "caml_unix_inet_addr_of_string", &[text]) => {
                self.literal_address(text)
            }
            // Base's `Bool.select`, on which its `min` and `max` rest.
            ("caml_csel_value", &[condition, yes, no]) => {
                let builder = &mut self.builder;
                let ((after, chosen), otherwise) = (builder.block_with(1), builder.block());
                builder.end_and_continue(Exit::Branch, &[condition], &[otherwise]);
                builder.end(Exit::Jump, &[yes], &[after]);
                builder.current = otherwise;
                builder.end(Exit::Jump, &[no], &[after]);
                builder.current = after;
                Some(chosen[0])
            }
            _ => None,
        }
    }

    /// `Unix` parses four addresses as soon as it is linked, and calls nothing else.
    fn literal_address(&mut self, text: Operand) -> Option<Operand> {
        let program = &mut self.lifter.program;
        let Content::String(text) = &program.objects[text.object()?].content else {
            return None;
        };
        let bytes = match str::from_utf8(text).ok()?.parse::<IpAddr>().ok()? {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        };
        Some(program.constant(Content::String(bytes)))
    }

    /// The library of OCaml's distribution that an external of the current unit belongs to, if any.
    pub(super) fn desktop_library(&self, name: &str) -> Option<&'static str> {
        // Names without `caml_` are also the application's to choose.
        let unit = self.lifter.unit_at(self.index);
        let libraries = [
            ("unix", "caml_unix_", true),
            ("unix", "unix_", is_unix(&unit)),
            ("str", "re_", &*unit == "Str"),
            ("threads", "caml_thread_", true),
            ("dynlink", "caml_dynlink_", true),
        ];
        (libraries.into_iter())
            .find(|&(_, prefix, is_its_unit)| is_its_unit && name.starts_with(prefix))
            .map(|(library, ..)| library)
    }
}

pub(super) fn is_unix(unit: &str) -> bool {
    matches!(unit, "Unix" | "UnixLabels")
}

impl Lifter<'_> {
    /// Whether code outside `Unix` may get hold of `Unix_error`, which is the first field of that module.
    pub(super) fn names_unix_error(&self) -> bool {
        let mut pairs = self.executable.code.windows(2).enumerate();
        pairs.any(|(index, pair)| match (&pair[0].1, &pair[1].1) {
            (_, Bytecode::GetField(1..)) => false,
            (Bytecode::GetGlobal(slot), _) => {
                let module = self.executable.global_names[*slot as usize].as_deref();
                module.is_some_and(is_unix) && !is_unix(&self.unit_at(index))
            }
            _ => false,
        })
    }
}
