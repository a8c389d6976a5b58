/* The main function of an application that has none of its own. */

#include "ocaml_vm.h"

#ifdef OCAML_VM_REBOOT_ON_FAILURE
#  include "periph/pm.h"
#  include "ztimer.h"

/* The time that a buffering stdio gets to send the backtrace. */
#  define FAREWELL_MS 100
#endif

__attribute__((weak)) int main(void)
{
    int status = ocaml_vm_run();

#ifdef OCAML_VM_REBOOT_ON_FAILURE
    if (status != 0) {
        ztimer_sleep(ZTIMER_MSEC, FAREWELL_MS);
        pm_reboot();
    }
#endif
    return status;
}
