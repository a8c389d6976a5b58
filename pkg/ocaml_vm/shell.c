/* Lists the command of src/shell.rs, which only a macro can do. */

#if defined(MODULE_SHELL) && defined(MODULE_ZTIMER_USEC)
#  include "shell.h"

int ocaml_vm_shell_command(int argc, char **argv);

SHELL_COMMAND(ocaml, "Shows how the OCaml program uses its memory", ocaml_vm_shell_command);
#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_shell;
#endif
