//! Which devices the program has open. A device is claimed only if the board has it, so a
//! claim is also the proof that its number is safe to pass to a driver.

use ocaml_riot_vm::{Result, Service, Vm};

/// Why a device could not be opened. After `Opened`, OCaml's `status` has the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Missing = 1,
    Taken,
    Unsupported,
}

pub type Opened = core::result::Result<(), Refusal>;

/// The OCaml `status` for an attempt to open.
pub(crate) fn status(opened: Opened) -> i32 {
    opened.err().map_or(0, |refusal| refusal as i32)
}

/// A kind of device: its share of the bits of [`Claims`].
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    first: u32,
    pub(crate) count: u32,
}

impl Kind {
    pub(crate) const PIN: Self = Self {
        first: 0,
        count: 512,
    };
    /// A pin whose interrupt is armed.
    pub(crate) const EDGE: Self = Self::PIN.followed_by(Self::PIN.count);
    pub(crate) const ADC: Self = Self::EDGE.followed_by(64);
    pub(crate) const I2C: Self = Self::ADC.followed_by(16);
    pub(crate) const UART: Self = Self::I2C.followed_by(16);
    pub(crate) const PWM: Self = Self::UART.followed_by(16);
    const END: Self = Self::PWM.followed_by(0);

    const fn followed_by(self, count: u32) -> Self {
        let first = self.first + self.count;
        Self { first, count }
    }
}

pub struct Claims([u32; Kind::END.first.div_ceil(32) as usize]);

impl Claims {
    pub const NONE: Self = Self([0; _]);

    #[inline(always)]
    pub(crate) fn holds(&self, kind: Kind, number: u32) -> bool {
        let bit = kind.first.wrapping_add(number);
        number < kind.count && self.0[bit as usize / 32] >> (bit % 32) & 1 != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, kind: Kind, number: u32, held: bool) {
        if number < kind.count {
            let bit = kind.first + number;
            let word = &mut self.0[bit as usize / 32];
            *word = *word & !(1 << (bit % 32)) | u32::from(held) << (bit % 32);
        }
    }
}

impl Default for Claims {
    fn default() -> Self {
        Self::NONE
    }
}

/// What a binding needs if its trait extends [`Devices`].
pub const SERVICE: Service = Service::named("devices");

/// A board that keeps the program's [`Claims`].
pub trait Devices {
    fn claims(&mut self) -> &mut Claims;
}

/// Claims a device, if it is free and `start` accepts it.
#[inline(always)]
pub(crate) fn open<B: Devices>(
    board: &mut B,
    kind: Kind,
    number: i32,
    start: impl FnOnce(&mut B, u32) -> Opened,
) -> Opened {
    let number = number as u32;
    if number >= kind.count {
        return Err(Refusal::Missing);
    }
    if board.claims().holds(kind, number) {
        return Err(Refusal::Taken);
    }
    start(board, number)?;
    board.claims().set(kind, number, true);
    Ok(())
}

/// Releases a device and has `stop` put it to rest, if it was claimed.
#[inline(always)]
pub(crate) fn close<B: Devices>(
    board: &mut B,
    kind: Kind,
    number: i32,
    stop: impl FnOnce(&mut B, u32),
) {
    let number = number as u32;
    if board.claims().holds(kind, number) {
        board.claims().set(kind, number, false);
        stop(board, number);
    }
}

/// The number of a claimed device. The library's handles pass no other, but anyone can
/// declare an external.
#[inline(always)]
pub(crate) fn held<B: Devices>(vm: &mut Vm<B>, kind: Kind, number: i32) -> Result<u32> {
    if vm.board.claims().holds(kind, number as u32) {
        Ok(number as u32)
    } else {
        Err(vm.invalid_argument("Riot: the device is not open"))
    }
}

/// Accepts the devices below `count`.
pub(crate) fn below(number: u32, count: u32) -> Opened {
    if number < count {
        Ok(())
    } else {
        Err(Refusal::Missing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Devices for Claims {
        fn claims(&mut self) -> &mut Claims {
            self
        }
    }

    const KINDS: [Kind; 6] = [
        Kind::PIN,
        Kind::EDGE,
        Kind::ADC,
        Kind::I2C,
        Kind::UART,
        Kind::PWM,
    ];

    #[test]
    fn every_device_has_a_claim_of_its_own() {
        let mut board = Claims::NONE;
        for expected in [Ok(()), Err(Refusal::Taken)] {
            for kind in KINDS {
                for number in 0..kind.count as i32 {
                    assert_eq!(open(&mut board, kind, number, |_, _| Ok(())), expected);
                }
            }
        }
    }

    #[test]
    fn numbers_out_of_range_never_reach_the_board() {
        for number in [-1, 16, i32::MAX, i32::MIN] {
            let opened = open(
                &mut Claims::default(),
                Kind::I2C,
                number,
                |_, _| unreachable!(),
            );
            assert_eq!(opened, Err(Refusal::Missing));
        }
    }

    #[test]
    fn a_device_is_free_after_a_refusal_or_a_close() {
        let mut board = Claims::NONE;
        let refused = open(&mut board, Kind::UART, 1, |_, _| Err(Refusal::Unsupported));
        assert_eq!(refused, Err(Refusal::Unsupported));
        assert_eq!(open(&mut board, Kind::UART, 1, |_, _| Ok(())), Ok(()));
        let mut stops = 0;
        close(&mut board, Kind::UART, 1, |_, _| stops += 1);
        close(&mut board, Kind::UART, 1, |_, _| stops += 1);
        assert_eq!(stops, 1);
        assert_eq!(open(&mut board, Kind::UART, 1, |_, _| Ok(())), Ok(()));
    }
}
