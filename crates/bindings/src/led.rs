//! The board's LEDs.

use ocaml_riot_vm::{Result, Service, Vm};

pub trait Leds {
    fn led_count(&mut self) -> u32;
    fn set_led(&mut self, led: u32, lit: bool);
    fn toggle_led(&mut self, led: u32);
}

#[inline(always)]
fn existing<B: Leds>(vm: &mut Vm<B>, led: i32) -> Result<u32> {
    if (led as u32) < vm.board.led_count() {
        Ok(led as u32)
    } else {
        Err(vm.invalid_argument("Led: the board has no such LED"))
    }
}

fn count<B: Leds>(vm: &mut Vm<B>, (): ()) -> i32 {
    vm.board.led_count() as i32
}

fn set<B: Leds>(vm: &mut Vm<B>, led: i32, lit: bool) -> Result<()> {
    existing(vm, led).map(|led| vm.board.set_led(led, lit))
}

fn toggle<B: Leds>(vm: &mut Vm<B>, led: i32) -> Result<()> {
    existing(vm, led).map(|led| vm.board.toggle_led(led))
}

pub const SERVICE: Service = Service::named("led");

ocaml_riot_vm::primitives! {
    for Leds, needs SERVICE;
    count(Unit) -> Int, World = "riot_led_count";
    set(Int, Bool) -> Unit, World = "riot_led_set";
    toggle(Int) -> Unit, World = "riot_led_toggle";
}
