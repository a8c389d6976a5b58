//! Analog inputs.

use crate::claims::{self, Devices, Kind, Opened, status};
use ocaml_riot_vm::{Result, Service, Vm};

pub trait Adc: Devices {
    fn adc_count(&mut self) -> u32;
    fn start_adc(&mut self, line: u32) -> Opened;
    /// `None` if the converter has no such resolution.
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

fn sample<B: Adc>(vm: &mut Vm<B>, line: i32, bits: i32) -> Result<i32> {
    let line = claims::held(vm, Kind::ADC, line)?;
    match vm.board.sample(line, bits as u32) {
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
