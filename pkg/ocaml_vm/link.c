/* The thread of the serial link, for src/services/link.rs. It goes before the program's. */

#ifdef OCAML_VM_LINK

#include <stdbool.h>
#include <stdint.h>

#include "modules.h"
#include "mutex.h"
#include "periph/pm.h"
#include "stdio_base.h"
#include "thread.h"
#include "ztimer.h"

#ifdef CPU_NATIVE
#  define STACK_BYTES THREAD_STACKSIZE_MAIN
#else
#  define STACK_BYTES (2304 + 1536 * IS_USED(MODULE_MONOCYPHER))
#endif

/* The time that the last answer gets to leave. Only a plain UART has sent it when the call returns. */
#ifdef OCAML_VM_BACKLOG
#  define FAREWELL_MS 3
#else
#  define FAREWELL_MS 100
#endif

#define GLANCE_MS 10

void ocaml_vm_link_serve(void);
void ocaml_vm_output_drain(void);

/* A flag: the interrupt unlocks it, and the thread sleeps by locking it. */
static mutex_t _work = MUTEX_INIT_LOCKED;

static void _do_nothing(void *argument)
{
    (void)argument;
}

/* It is set while a host counts as being at work. */
static ztimer_t _busy = { .callback = _do_nothing };

static void *_run(void *argument)
{
    while (true) {
        /* Serving kicks the watchdog, which must not wait for a request that the line has lost. */
        if (IS_USED(MODULE_PERIPH_WDT) && ztimer_is_set(ZTIMER_MSEC, &_busy)) {
            ztimer_mutex_lock_timeout(ZTIMER_MSEC, &_work, GLANCE_MS);
        }
        else {
            mutex_lock(&_work);
        }
        ocaml_vm_link_serve();
    }
    return argument;
}

void ocaml_vm_link_start(void)
{
    static char stack[STACK_BYTES];
    const uint8_t priority = thread_get_priority(thread_get_active());

    thread_create(stack, sizeof(stack), priority > 0 ? priority - 1 : 0, 0, _run, NULL, "link");
}

void ocaml_vm_link_wake(void)
{
    mutex_unlock(&_work);
}

void ocaml_vm_link_stay_busy(uint32_t ms)
{
    ztimer_set(ZTIMER_MSEC, &_busy, ms);
}

void ocaml_vm_link_await_quiet(void)
{
    while (ztimer_is_set(ZTIMER_MSEC, &_busy)) {
        ztimer_sleep(ZTIMER_MSEC, GLANCE_MS);
    }
}

static void _drain(void)
{
#ifdef OCAML_VM_BACKLOG
    ocaml_vm_output_drain();
#endif
}

/* In an empty backlog, the program's output does not get into the middle of a frame. */
void ocaml_vm_link_send(const uint8_t *bytes, size_t length)
{
    _drain();
    stdio_write(bytes, length);
    _drain();
}

void ocaml_vm_link_restart(void)
{
    ztimer_sleep(ZTIMER_MSEC, FAREWELL_MS);
    pm_reboot();
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_link;
#endif
