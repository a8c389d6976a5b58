/*
 * The thread that sends console output in the background. crates/bindings/src/backlog.rs has the rules.
 *
 * The linker sends every stdio_write to src/output.rs, so C's output keeps its place among OCaml's.
 * RIOT's UART drivers wait busily, which may be pre-empted, but only one caller may be in them.
 * The chip cannot sleep by itself while this thread has work.
 */

#ifdef OCAML_VM_BACKLOG

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "irq.h"
#include "mutex.h"
#include "panic.h"
#include "sched.h"
#include "thread.h"
#include "ztimer.h"

#define LOW_PRIORITY (THREAD_PRIORITY_IDLE - 1)
#define STACK_BYTES 512
/* After so long without any time, the sender goes before the program until it has finished. */
#define PATIENCE_MS 50

void ocaml_vm_output_drain(void);
bool ocaml_vm_output_is_stalled(void);
ssize_t __real_stdio_write(const void *bytes, size_t length);

static thread_t *sender;
static uint8_t high_priority;
static bool is_deferring;
static mutex_t sending = MUTEX_INIT;
/* A flag: a writer unlocks it, and the sender sleeps by locking it. */
static mutex_t work = MUTEX_INIT_LOCKED;

static void watch_sender(void *timer)
{
    if (thread_is_active(sender)) {
        ztimer_set(ZTIMER_MSEC, timer, PATIENCE_MS);
        if (ocaml_vm_output_is_stalled()) {
            sched_change_priority(sender, high_priority);
        }
    }
}

static ztimer_t watch = { .callback = watch_sender, .arg = &watch };

static void *run_sender(void *argument)
{
    while (true) {
        mutex_lock(&work);
        ocaml_vm_output_drain();
    }
    return argument;
}

static bool can_wait(void)
{
    return !irq_is_in() && irq_is_enabled();
}

void ocaml_vm_output_defer(bool defer)
{
    static char stack[STACK_BYTES];

    if (defer) {
        const uint8_t priority = thread_get_priority(thread_get_active());

        high_priority = priority > 0 ? priority - 1 : 0;
        if (!sender) {
            sender = thread_get(thread_create(stack, sizeof(stack), LOW_PRIORITY,
                                              THREAD_CREATE_WOUT_YIELD, run_sender, NULL, "output"));
        }
    }
    is_deferring = defer && sender;
    ocaml_vm_output_drain();
}

/* An interrupt cannot wait for the byte that a thread is sending, as without the backlog. */
void ocaml_vm_output_lock(bool lock)
{
    if (can_wait()) {
        if (lock) {
            mutex_lock(&sending);
        }
        else {
            mutex_unlock(&sending);
        }
    }
}

void ocaml_vm_output_send(uint8_t byte)
{
    __real_stdio_write(&byte, 1);
}

/* An interrupt may be a fault, after which no thread runs. */
bool ocaml_vm_output_has_sender(void)
{
    return is_deferring && can_wait();
}

void ocaml_vm_output_wake(void)
{
    /* The sender cannot step down by itself: it would be pre-empted, seem stalled, and be raised again. */
    if (!thread_is_active(sender)) {
        sched_change_priority(sender, LOW_PRIORITY);
    }
    mutex_unlock(&work);
    if (!ztimer_is_set(ZTIMER_MSEC, &watch)) {
        ztimer_set(ZTIMER_MSEC, &watch, PATIENCE_MS);
    }
}

/* The linker sends these here too, since output that is still waiting would not survive them. */

#define AFTER_OUTPUT(name, parameters, arguments) \
    void __real_##name parameters;                \
    void __wrap_##name parameters                 \
    {                                             \
        ocaml_vm_output_drain();                  \
        __real_##name arguments;                  \
    }

AFTER_OUTPUT(pm_reboot, (void), ())
AFTER_OUTPUT(pm_off, (void), ())
AFTER_OUTPUT(pm_set, (unsigned mode), (mode))
AFTER_OUTPUT(stdio_close, (void), ())

NORETURN void __real_core_panic(core_panic_t code, const char *message);

NORETURN void __wrap_core_panic(core_panic_t code, const char *message)
{
    ocaml_vm_output_defer(false);
    __real_core_panic(code, message);
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_backlog;
#endif
