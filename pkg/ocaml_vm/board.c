/* What RIOT says of a board only through macros, as functions for src/glue.rs. */

#include <stdbool.h>

#include "board.h"
#include "modules.h"
#include "periph_conf.h"

#ifdef MODULE_ZTIMER
#include "ztimer.h"
#endif

void ocaml_vm_hold_microseconds(bool hold)
{
    (void)hold;
#if defined(MODULE_ZTIMER_ONDEMAND) && defined(MODULE_ZTIMER_USEC)
    (hold ? ztimer_acquire : ztimer_release)(ZTIMER_USEC);
#endif
}

/*
 * Keeps clocks counting between timers, which under ztimer_ondemand they would not. The
 * microsecond one costs power, so it is held only for a program that reads it.
 */
void ocaml_vm_hold_clocks(bool hold, bool microseconds)
{
    (void)hold;
#if defined(MODULE_ZTIMER_ONDEMAND) && defined(MODULE_ZTIMER_MSEC)
    (hold ? ztimer_acquire : ztimer_release)(ZTIMER_MSEC);
#endif
    if (microseconds) {
        ocaml_vm_hold_microseconds(hold);
    }
}

#ifdef MODULE_PERIPH_ADC
#include "periph/adc.h"

unsigned ocaml_vm_adc_count(void)
{
    return ADC_NUMOF;
}

/* `bits` is even, from 6 to 16. Negative if the converter has no such resolution. */
int32_t ocaml_vm_adc_sample(unsigned line, unsigned bits)
{
    /* On some chips a few of these are macros. */
    const adc_res_t resolutions[] = { ADC_RES_6BIT, ADC_RES_8BIT, ADC_RES_10BIT, ADC_RES_12BIT,
                                      ADC_RES_14BIT, ADC_RES_16BIT };

    return adc_sample(ADC_LINE(line), resolutions[bits / 2 - 3]);
}
#endif

#ifdef MODULE_PERIPH_WDT
#include <errno.h>

#include "cpu.h"
#include "periph/wdt.h"
#include "time_units.h"

#ifdef CPU_FE310
#include "vendor/platform.h"
#endif

/* In kept_watchdog.c. */
bool ocaml_vm_watchdog_imitate(uint32_t timeout_ms);

/* 0, -EINVAL for a time-out that the chip lacks, or -EBUSY if it is bound to another one. */
int ocaml_vm_watchdog_start(uint32_t timeout_ms)
{
    if (timeout_ms <= NWDT_TIME_LOWER_LIMIT || timeout_ms >= NWDT_TIME_UPPER_LIMIT) {
        return -EINVAL;
    }
#if defined(MODULE_NRF5X_COMMON_PERIPH) || defined(CPU_FE310)
    /* Their stated limits are too high: from here on the driver's product overflows. */
    if (timeout_ms > UINT32_MAX >> 15) {
        return -EINVAL;
    }
    __attribute__((unused)) const uint32_t ticks = (timeout_ms << 15) / MS_PER_SEC;
#endif
#if defined(MODULE_NRF5X_COMMON_PERIPH) && defined(NRF_WDT)
#  ifdef OCAML_VM_UPDATE_BYTES
    if (ocaml_vm_watchdog_imitate(timeout_ms)) {
        return 0;
    }
#  endif
    /* It runs on through a reboot, and ignores any new setting. */
    if (NRF_WDT->RUNSTATUS) {
        if (NRF_WDT->CRV != ticks - 1) {
            return -EBUSY;
        }
        wdt_kick();
        return 0;
    }
#endif
    wdt_setup_reboot(0, timeout_ms);
#ifdef CPU_FE310
    /* The driver scales the counter, but not the 16 bits that it is compared with. */
    const uint32_t scaled = ticks >> (AON_REG(AON_WDOGCFG) & AON_WDOGCFG_SCALE);

    AON_REG(AON_WDOGKEY) = AON_WDOGKEY_VALUE;
    AON_REG(AON_WDOGCMP) = scaled;
    wdt_kick();
#endif
    wdt_start();
    return 0;
}
#endif

#ifdef MODULE_PERIPH_CPUID
#include "periph/cpuid.h"

unsigned ocaml_vm_cpuid_length(void)
{
    return CPUID_LEN;
}
#endif
