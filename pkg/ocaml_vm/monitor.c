/* RIOT's side of the memory report: the thread's stack, a stopwatch, and the shell's command. */

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "thread.h"

#ifdef MODULE_ZTIMER_USEC
#  include "ztimer.h"
#endif

#if defined(DEVELHELP) || defined(SCHED_TEST_STACK)
static thread_t *vm_thread;

void ocaml_vm_note_thread(void)
{
    vm_thread = thread_get_active();
}

/* Gives the most bytes that the VM's thread has used of its stack, and the stack's size. */
bool ocaml_vm_c_stack(uint32_t sizes[2])
{
    /* Only DEVELHELP records the size, but a thread's control block lies above its stack. */
    const char *start = thread_get_stackstart(vm_thread);

    sizes[1] = (const char *)vm_thread - start;
    sizes[0] = sizes[1] - measure_stack_free_internal(start, sizes[1]);
    return true;
}
#else
void ocaml_vm_note_thread(void)
{
}

bool ocaml_vm_c_stack(uint32_t sizes[2])
{
    (void)sizes;
    return false;
}
#endif

typedef uint32_t (*stopwatch_t)(void);

#ifdef MODULE_ZTIMER_USEC
static uint32_t microseconds(void)
{
    return ztimer_now(ZTIMER_USEC);
}

/* Gives a counter of microseconds, if the firmware has one. */
stopwatch_t ocaml_vm_stopwatch(void)
{
    return microseconds;
}
#else
stopwatch_t ocaml_vm_stopwatch(void)
{
    return NULL;
}
#endif

#if defined(MODULE_SHELL) && defined(MODULE_ZTIMER_USEC)
#  include "shell.h"

#  define PATIENCE_US 2000000
#  define POLL_US     10000

/* These are in src/monitor.rs, which a VM without the monitor lacks. */
__attribute__((weak)) void ocaml_vm_request_report(void);
__attribute__((weak)) bool ocaml_vm_print_report(bool unanswered_too);

static int report(int argc, char **argv)
{
    if (argc != 1) {
        printf("usage: %s\n", argv[0]);
        return 1;
    }
    if (!ocaml_vm_request_report) {
        puts("error: this firmware was built with OCAML_BACKTRACE = none");
        return 1;
    }
    ocaml_vm_request_report();
    for (uint32_t waited = 0; !ocaml_vm_print_report(waited >= PATIENCE_US); waited += POLL_US) {
        ztimer_sleep(ZTIMER_USEC, POLL_US);
    }
    return 0;
}

SHELL_COMMAND(ocaml, "Shows how the OCaml program uses its memory", report);
#endif
