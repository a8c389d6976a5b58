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
        let resolution = match bits {
            6 => riot_sys::adc_res_t_ADC_RES_6BIT,
            8 => riot_sys::adc_res_t_ADC_RES_8BIT,
            10 => riot_sys::adc_res_t_ADC_RES_10BIT,
            12 => riot_sys::adc_res_t_ADC_RES_12BIT,
            14 => riot_sys::adc_res_t_ADC_RES_14BIT,
            16 => riot_sys::adc_res_t_ADC_RES_16BIT,
            _ => return None,
        };
        // SAFETY: the line is set up. The driver answers -1 to a resolution that it lacks.
        unsafe { riot_sys::adc_sample(riot_sys::macro_ADC_LINE(line), resolution) }
            .try_into()
            .ok()
    }
}
