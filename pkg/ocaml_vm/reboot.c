/* A reset that lets the last output through, and the pause before one that follows a failure. */

#ifdef MODULE_PERIPH_PM

#include <stdint.h>

#include "periph/pm.h"
#ifdef MODULE_ZTIMER_MSEC
#  include "ztimer.h"
#else
#  include "busy_wait.h"
#endif

/* The time that stdio gets to send what it holds. USB, RTT and a UART's queue do not tell when they have. */
#define FAREWELL_MS 100

/* In link.c. */
void ocaml_vm_link_await_quiet(void);

/* A firmware does not get a timer for this alone. */
void ocaml_vm_pause(uint32_t ms)
{
#ifdef MODULE_ZTIMER_MSEC
    ztimer_sleep(ZTIMER_MSEC, ms);
#else
    while (ms--) {
        busy_wait(CLOCK_CORECLOCK / (MS_PER_SEC * CPU_CYCLES_PER_LOOP));
    }
#endif
}

/* 0 without a timer. */
uint32_t ocaml_vm_uptime_ms(void)
{
#ifdef MODULE_ZTIMER_MSEC
    ztimer_acquire(ZTIMER_MSEC);
    const uint32_t now = ztimer_now(ZTIMER_MSEC);

    ztimer_release(ZTIMER_MSEC);
    return now;
#else
    return 0;
#endif
}

void ocaml_vm_reboot(void)
{
    ocaml_vm_pause(FAREWELL_MS);
#ifdef OCAML_VM_LINK
    ocaml_vm_link_await_quiet();
#endif
    pm_reboot();
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_reboot;
#endif
