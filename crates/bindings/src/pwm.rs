//! Pulse-width modulators.

use crate::claims::{self, Devices, Kind, status};
use ocaml_riot_vm::{Result, Service, Vm};

pub trait Pwm: Devices {
    fn pwm_count(&mut self) -> u32;
    /// The frequency reached, or 0. Neither number is 0, and their product fits a `u32`.
    fn start_pwm(&mut self, device: u32, hz: u32, steps: u16) -> u32;
    fn stop_pwm(&mut self, device: u32);
    fn pwm_channels(&mut self, device: u32) -> u32;
    fn set_pwm(&mut self, device: u32, channel: u8, high_steps: u16);
}

/// Stops every modulator, for when the program has ended.
pub fn release_all<B: Pwm>(board: &mut B) {
    (0..Kind::PWM.count as i32)
        .for_each(|device| claims::close(board, Kind::PWM, device, B::stop_pwm));
}

fn open<B: Pwm>(vm: &mut Vm<B>, device: i32) -> i32 {
    status(claims::open(
        &mut vm.board,
        Kind::PWM,
        device,
        |board, device| claims::below(device, board.pwm_count()),
    ))
}

fn close<B: Pwm>(vm: &mut Vm<B>, device: i32) {
    claims::close(&mut vm.board, Kind::PWM, device, B::stop_pwm);
}

fn start<B: Pwm>(vm: &mut Vm<B>, device: i32, hz: i32, steps: i32) -> Result<i32> {
    let device = claims::held(vm, Kind::PWM, device)?;
    Ok(match u16::try_from(steps) {
        Ok(steps @ 1..) if hz > 0 && hz.checked_mul(steps.into()).is_some() => {
            vm.board.start_pwm(device, hz as u32, steps) as i32
        }
        _ => 0,
    })
}

fn channels<B: Pwm>(vm: &mut Vm<B>, device: i32) -> Result<i32> {
    claims::held(vm, Kind::PWM, device).map(|device| vm.board.pwm_channels(device) as i32)
}

fn set<B: Pwm>(vm: &mut Vm<B>, device: i32, channel: i32, high_steps: i32) -> Result<()> {
    if !(0..channels(vm, device)?).contains(&channel) {
        return Err(vm.invalid_argument("Pwm: the modulator has no such channel"));
    }
    vm.board
        .set_pwm(device as u32, channel as u8, high_steps as u16);
    Ok(())
}

pub const SERVICE: Service = Service::named("pwm")
    .features(&["periph_pwm"])
    .needs(&[&claims::SERVICE]);

ocaml_riot_vm::primitives! {
    for Pwm, needs SERVICE;
    open(Int) -> Int, World = "riot_pwm_open";
    close(Int) -> Unit, World = "riot_pwm_close";
    start(Int, Int, Int) -> Int, World = "riot_pwm_start";
    channels(Int) -> Int, World = "riot_pwm_channels";
    set(Int, Int, Int) -> Unit, World = "riot_pwm_set";
}
