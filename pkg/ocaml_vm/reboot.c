/* A reset that lets the last output through. */

#ifdef MODULE_PERIPH_PM

#include "periph/pm.h"
#ifdef MODULE_ZTIMER_MSEC
#  include "ztimer.h"
#endif

/* The time that stdio gets to send what it holds. USB, RTT and a UART's queue do not tell when they have. */
#define FAREWELL_MS 100

void ocaml_vm_reboot(void)
{
#ifdef MODULE_ZTIMER_MSEC
    ztimer_sleep(ZTIMER_MSEC, FAREWELL_MS);
#endif
    pm_reboot();
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_reboot;
#endif
