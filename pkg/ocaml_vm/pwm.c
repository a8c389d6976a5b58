/* The counters of each chip's modulators, and how to stop one with its pins low. */

#include "modules.h"

#if defined(MODULE_PERIPH_PWM) && defined(MODULE_PERIPH_GPIO)

#include "board.h"
#include "macros/units.h"
#include "periph/pwm.h"
#include "pins.h"
#include "prescaler.h"

#ifdef CPU_EFM32
#  include "em_cmu.h"
#  include "em_timer.h"
#endif

/* crates/bindings/src/pwm/mod.rs has its twin, and explains it. */
typedef struct {
    prescaler_t prescaler;
    uint16_t most_ticks;
    int16_t offset;
} counter_t;

unsigned ocaml_vm_pwm_count(void)
{
    return PWM_NUMOF;
}

counter_t ocaml_vm_pwm_counter(unsigned device)
{
    (void)device;
#if defined(CPU_FAM_NRF51)
    return (counter_t){ { MHZ(16), 0, 0x3ff }, UINT16_MAX, 0 };
#elif defined(MODULE_NRF5X_COMMON_PERIPH)
    return (counter_t){ { MHZ(16), 0, 0xff }, INT16_MAX - 1, 1 };
#elif defined(CPU_STM32)
    return (counter_t){ { periph_timer_clk(pwm_config[device].bus), 65536, 0 }, UINT16_MAX, 0 };
#elif defined(CPU_GD32V)
    return (counter_t){ { 2 * periph_apb_clk(pwm_config[device].bus), 65536, 0 }, UINT16_MAX, 0 };
#elif defined(CPU_RPX0XX)
    return (counter_t){ { CLOCK_CORECLOCK, 255, 0 }, UINT16_MAX, 0 };
#elif defined(MODULE_SAM0_COMMON_PERIPH)
    return (counter_t){ { sam0_gclk_freq(pwm_config[device].gclk_src), 0, 0x55f },
                        pwm_config[device].tim.type == TIMER_TYPE_TC ? UINT8_MAX : UINT16_MAX, 0 };
#elif defined(CPU_KINETIS)
    return (counter_t){ { CLOCK_BUSCLOCK, 0, 0xfe }, UINT16_MAX, 0 };
#elif defined(CPU_SAM3)
    return (counter_t){ { CLOCK_CORECLOCK, 255, 0 }, UINT16_MAX - 1, 1 };
#elif defined(CPU_EFM32)
    return (counter_t){ { CMU_ClockFreqGet(pwm_config[device].cmu), 0, 0x7ff }, UINT16_MAX, -1 };
#else
    /* For native, whose driver grants anything. */
    return (counter_t){ { MHZ(16), 65536, 0 }, UINT16_MAX, 0 };
#endif
}

uint32_t ocaml_vm_pwm_start(unsigned device, uint32_t hz, uint16_t resolution)
{
    uint32_t reached = pwm_init(PWM_DEV(device), PWM_LEFT, hz, resolution);

#ifdef CPU_STM32
    /* Begin a period. A count that is left beyond its new end would run on for up to 2^32 ticks. */
    pwm_config[device].dev->EGR = TIM_EGR_UG;
#endif
    return reached;
}

static gpio_t _pin(unsigned device, unsigned channel)
{
    (void)device;
    (void)channel;
#if defined(MODULE_NRF5X_COMMON_PERIPH) && !defined(CPU_FAM_NRF51)
    return pwm_config[device].pin[channel];
#elif defined(CPU_STM32) || defined(CPU_GD32V) || defined(CPU_RPX0XX) || defined(CPU_KINETIS) \
    || defined(MODULE_SAM0_COMMON_PERIPH)
    return pwm_config[device].chan[channel].pin;
#elif defined(CPU_SAM3)
    return pwm_chan[channel].pin;
#elif defined(CPU_EFM32)
    return pwm_config[device].channel[channel].pin;
#else
    /* The nRF51's driver waits for its pin to be low. */
    return GPIO_UNDEF;
#endif
}

/* A counter that stops leaves its pins as they are at that moment, so they are taken from it. */
void ocaml_vm_pwm_stop(unsigned device)
{
    for (unsigned channel = 0; channel < pwm_channels(PWM_DEV(device)); channel++) {
        pwm_set(PWM_DEV(device), channel, 0);
        if (gpio_is_valid(_pin(device, channel))) {
            ocaml_vm_pin_output(_pin(device, channel), false);
        }
    }
#ifdef CPU_EFM32
    /* Here the timer keeps its pins until it lets them go. */
    TIMER_Reset(pwm_config[device].dev);
#endif
    pwm_poweroff(PWM_DEV(device));
}

#endif
