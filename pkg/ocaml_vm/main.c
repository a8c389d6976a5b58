/* The main function of an application that has none of its own. */

#include "ocaml_vm.h"

/* In reboot.c. */
void ocaml_vm_reboot(void);

__attribute__((weak)) int main(void)
{
    int status = ocaml_vm_run();

#ifdef OCAML_VM_REBOOT_ON_FAILURE
    if (status != 0) {
        ocaml_vm_reboot();
    }
#endif
    return status;
}
