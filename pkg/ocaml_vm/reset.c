/* What the chip says of its last reset, for which RIOT has no call. */

#include <stdint.h>

#include "cpu.h"

/* As `Reason` in crates/bindings/src/restart.rs. */
enum { UNKNOWN, POWER_ON, RESET_PIN, WATCHDOG, BROWNOUT, WAKE, SOFTWARE };

/* The flags of the first two families add up until they are cleared, which this does. */
uint32_t ocaml_vm_reset_cause(void)
{
#if defined(NRF_POWER) && defined(POWER_RESETREAS_DOG_Msk)
    const uint32_t flags = NRF_POWER->RESETREAS;

    NRF_POWER->RESETREAS = flags;
    /* A brownout clears them, as a power cut does. On an nRF52 the pin may set others too (erratum 136). */
    return flags == 0 ? POWER_ON
         : flags & POWER_RESETREAS_RESETPIN_Msk ? RESET_PIN
         : flags & POWER_RESETREAS_DOG_Msk ? WATCHDOG
         : flags & (POWER_RESETREAS_SREQ_Msk | POWER_RESETREAS_LOCKUP_Msk) ? SOFTWARE
         : WAKE;
#elif defined(CPU_STM32) && defined(RCC_CSR_RMVF) && defined(RCC_CSR_IWDGRSTF) && defined(RCC_CSR_SFTRSTF)
    const uint32_t flags = RCC->CSR;
    const uint32_t power = 0
#  ifdef RCC_CSR_PORRSTF
                         | RCC_CSR_PORRSTF
#  endif
#  ifdef RCC_CSR_PWRRSTF
                         | RCC_CSR_PWRRSTF
#  endif
#  ifdef RCC_CSR_BORRSTF
                         | RCC_CSR_BORRSTF
#  endif
    ;
    const uint32_t watchdogs = RCC_CSR_IWDGRSTF
#  ifdef RCC_CSR_WWDGRSTF
                             | RCC_CSR_WWDGRSTF
#  endif
    ;

    RCC->CSR |= RCC_CSR_RMVF;
    /* Every reset pulls the pin too, but for the one that ends Standby. */
    return flags & watchdogs ? WATCHDOG
         : flags & RCC_CSR_SFTRSTF ? SOFTWARE
         : flags & power ? POWER_ON
         : flags & RCC_CSR_PINRSTF ? RESET_PIN
         : WAKE;
#elif defined(PM_RCAUSE_POR) || defined(RSTC_RCAUSE_POR)
    /* All SAM0 chips have the same bits: power, two brownouts, and from bit 4 the other four. */
#  ifdef PM_RCAUSE_POR
    const uint8_t flags = PM->RCAUSE.reg;
#  else
    const uint8_t flags = RSTC->RCAUSE.reg;
#  endif

    return flags & 0x01 ? POWER_ON
         : flags & 0x06 ? BROWNOUT
         : flags & 0x10 ? RESET_PIN
         : flags & 0x20 ? WATCHDOG
         : flags & 0x40 ? SOFTWARE
         : flags & 0x80 ? WAKE
         : UNKNOWN;
#else
    return UNKNOWN;
#endif
}
