//! Analog inputs.

use crate::claims::{self, Devices, Kind, Opened, status};
use ocaml_riot_vm::{Result, Service, Vm};

pub trait Adc: Devices {
    fn adc_count(&mut self) -> u32;
    fn start_adc(&mut self, line: u32) -> Opened;
    /// `bits` is 6, 8, 10, 12, 14 or 16. `None` if the converter has no such resolution.
    fn sample(&mut self, line: u32, bits: u32) -> Option<u32>;
}

fn open<B: Adc>(vm: &mut Vm<B>, line: i32) -> i32 {
    status(claims::open(
        &mut vm.board,
        Kind::ADC,
        line,
        |board, line| {
            claims::below(line, board.adc_count())?;
            board.start_adc(line)
        },
    ))
}

fn close<B: Adc>(vm: &mut Vm<B>, line: i32) {
    claims::close(&mut vm.board, Kind::ADC, line, |_, _| ());
}

/// Samples at the coarsest resolution that has enough bits, and drops the rest.
fn sample_with(bits: i32, mut convert: impl FnMut(u32) -> Option<u32>) -> Option<u32> {
    let bits @ 1..=16 = bits as u32 else {
        return None;
    };
    let mut resolutions = (bits.max(6).div_ceil(2)..9).map(|half| 2 * half);
    resolutions.find_map(|resolution| Some(convert(resolution)? >> (resolution - bits)))
}

fn sample<B: Adc>(vm: &mut Vm<B>, line: i32, bits: i32) -> Result<i32> {
    let line = claims::held(vm, Kind::ADC, line)?;
    match sample_with(bits, |resolution| vm.board.sample(line, resolution)) {
        Some(sample) => Ok(sample as i32),
        None => Err(vm.invalid_argument("Adc: the converter has no such resolution")),
    }
}

pub const SERVICE: Service = Service::named("adc")
    .features(&["periph_adc"])
    .needs(&[&claims::SERVICE]);

ocaml_riot_vm::primitives! {
    for Adc, needs SERVICE;
    open(Int) -> Int, World = "riot_adc_open";
    close(Int) -> Unit, World = "riot_adc_close";
    sample(Int, Int) -> Int, World = "riot_adc_sample";
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_resolution_up_to_the_finest_is_served() {
        for resolutions in [&[12][..], &[8, 10], &[8, 10, 12], &[8, 10, 12, 16]] {
            let full_scale = |bits| resolutions.contains(&bits).then(|| (1 << bits) - 1);
            for bits in -1..=33 {
                let is_served = (1..=resolutions[resolutions.len() - 1] as i32).contains(&bits);
                let expected = is_served.then(|| (1 << bits) - 1);
                assert_eq!(super::sample_with(bits, full_scale), expected);
            }
        }
    }
}
