//! Analog inputs.

use ocaml_riot_bindings::adc::Adc;
use ocaml_riot_bindings::claims::{Opened, Refusal};

impl Adc for crate::Riot {
    fn adc_count(&mut self) -> u32 {
        crate::glue::ocaml_vm_adc_count()
    }

    fn start_adc(&mut self, line: u32) -> Opened {
        // SAFETY: the line exists.
        let status = unsafe { riot_sys::adc_init(riot_sys::macro_ADC_LINE(line)) };
        if status < 0 {
            Err(Refusal::Missing)
        } else {
            Ok(())
        }
    }

    fn sample(&mut self, line: u32, bits: u32) -> Option<u32> {
        // SAFETY: the line is set up, and `bits` is one of RIOT's resolutions.
        u32::try_from(unsafe { crate::glue::ocaml_vm_adc_sample(line, bits) }).ok()
    }
}
