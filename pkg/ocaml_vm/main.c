/* The main function of an application that has none of its own. */

#include "ocaml_vm.h"

__attribute__((weak)) int main(void)
{
    return ocaml_vm_run();
}
