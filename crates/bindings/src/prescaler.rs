//! How a chip divides a clock for a modulator or a bus.

/// A clock, and the numbers by which it can be divided. `pkg/ocaml_vm/prescaler.h` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Prescaler {
    pub clock_hz: u32,
    /// Every whole number from 1 up to this one is a divider.
    pub whole: u32,
    /// So is each power of two whose bit is set here.
    pub powers: u32,
}

impl Prescaler {
    /// The smallest divider that is at least `wanted`, or else the largest that there is.
    pub(crate) fn divider(self, wanted: u32) -> u32 {
        let mut divider = wanted.min(self.whole).max(u32::from(self.whole != 0));
        let mut powers = self.powers;
        while powers != 0 && divider < wanted.max(1) {
            divider = divider.max(1 << powers.trailing_zeros());
            powers &= powers - 1;
        }
        divider.max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_divider_is_the_next_that_exists() {
        let dividers = |whole, powers| {
            let prescaler = Prescaler {
                clock_hz: 1,
                whole,
                powers,
            };
            [0, 1, 3, 5, 17, 5000].map(|wanted| prescaler.divider(wanted))
        };
        assert_eq!(dividers(255, 0), [1, 1, 3, 5, 17, 255]);
        assert_eq!(dividers(0, 2 | 4 | 64), [2, 2, 4, 64, 64, 64]);
        assert_eq!(dividers(4, 0x1ff), [1, 1, 3, 8, 32, 256]);
    }
}
