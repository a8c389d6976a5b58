/* The main function of an application that has none of its own. */

#include "ocaml_vm.h"
#include "panic.h"

#define UNCAUGHT_EXCEPTION 2

/* In src/restart.rs. */
void ocaml_vm_restart(void);

__attribute__((weak)) int main(void)
{
    int status = ocaml_vm_run();

#if defined(OCAML_VM_REBOOT_ON_FAILURE)
    if (status != 0) {
        ocaml_vm_restart();
    }
#elif !defined(OCAML_VM_STOP_ON_FAILURE) && CONFIG_CORE_REBOOT_ON_PANIC && defined(MODULE_PERIPH_PM)
    if (status == UNCAUGHT_EXCEPTION) {
        ocaml_vm_restart();
    }
#endif
    return status;
}
