//! Estimates a Cortex-M4's cycles from the text of its instructions.
//!
//! The timings are those of Arm's Technical Reference Manual, for memory without wait states:
//!
//! | What | Cycles |
//! |---|---|
//! | Any instruction, executed or skipped | 1 |
//! | A change of flow | [`REFILL`] more |
//! | Each word or smaller unit that is loaded or stored | 1 more |
//! | A single load or store right after a single load, whose result its address does not need | 1 in all |
//! | A single store with a constant offset, which the write buffer takes | 1 in all |
//! | `IT` after a 16-bit instruction | 0 |
//! | An integer division | 7 |
//! | `VDIV` and `VSQRT`; a multiplication that accumulates floats | 14; 3 |
//!
//! A load or store that `IT` skips transfers nothing.

/// What a taken branch adds.
pub const REFILL: u64 = 2;

pub struct Price {
    pub cycles: u64,
    /// Whether each transfer adds a cycle as it happens, since the instruction may be skipped.
    pub counts_transfers: bool,
}

/// Prices the instructions of one block, in their order.
#[derive(Default)]
pub struct Pipeline {
    previous_bytes: usize,
    /// How many of the next instructions are under an `IT`.
    conditional: usize,
    /// The register that the previous instruction loaded, if it was a single load.
    loaded: Option<String>,
}

impl Pipeline {
    pub fn price(&mut self, text: &str, bytes: usize) -> Price {
        let (name, operands) = text.trim().split_once([' ', '\t']).unwrap_or((text, ""));
        let is = |names: &[&str]| names.iter().any(|start| name.starts_with(start));
        let operands = operands.trim();
        let target = operands.split(',').next().unwrap_or_default();
        let loaded = self.loaded.take();
        let cycles = if is(&["it"]) {
            u64::from(self.previous_bytes != 2)
        } else if is(&["sdiv", "udiv"]) {
            7
        } else if is(&["vdiv", "vsqrt"]) {
            14
        } else if is(&["vml", "vnml", "vfm", "vfnm"]) {
            3
        } else if is(&["ldm", "stm", "push", "pop", "vldm", "vstm", "vpush", "vpop"]) {
            let list = operands.split(['{', '}']).nth(1).unwrap_or_default();
            1 + list.split(',').map(words).sum::<u64>()
        } else if is(&["ldrd", "strd"]) {
            3
        } else if is(&["vldr", "vstr"]) {
            1 + words(target)
        } else if is(&["ldr", "str"]) {
            let address = operands.split(['[', ']']).nth(1).unwrap_or_default();
            let mut parts = address.split(',').map(str::trim);
            let offset = parts.clone().nth(1);
            let is_buffered = is(&["str"]) && offset.is_none_or(|part| part.starts_with('#'));
            let is_pipelined = loaded.is_some_and(|register| parts.all(|part| part != register));
            self.loaded = is(&["ldr"]).then(|| target.into());
            1 + u64::from(target == "pc" || !(is_buffered || is_pipelined))
        } else {
            1 + u64::from(is(&["tbb", "tbh"]))
        };
        let transfers = is(&["ld", "st", "push", "pop"]) && cycles > 1;
        let counts_transfers = transfers && self.conditional > 0;
        self.previous_bytes = bytes;
        self.conditional = match is(&["it"]) {
            true => name.len() - 1,
            false => self.conditional.saturating_sub(1),
        };
        Price {
            cycles: if counts_transfers { 1 } else { cycles },
            counts_transfers,
        }
    }
}

/// The size of a register.
fn words(register: &str) -> u64 {
    1 + u64::from(register.trim().starts_with('d'))
}
