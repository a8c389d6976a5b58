/* How deep two stacks of a Cortex-M have been. One that is not measured has the size 0. */

#include <caml/mlvalues.h>

/* The constructors of Stacks.stack. */
enum { INTERRUPTS, OUTPUT };

typedef struct {
    int peak;
    int size;
} usage_t;

#ifdef MODULE_CORTEXM_COMMON

#include "cpu.h"
#include "irq.h"
#include "thread.h"

/* RIOT measures how much of this pattern is gone, but paints it only under DEVELHELP. */
static void paint(void)
{
#ifndef DEVELHELP
    unsigned state = irq_disable();
    uint32_t *in_use = thread_isr_stack_pointer();

    for (uint32_t *word = thread_isr_stack_start(); word < in_use; word++) {
        *word = STACK_CANARY_WORD;
    }
    irq_restore(state);
#endif
}

static usage_t usage(int stack)
{
    if (stack == INTERRUPTS) {
        return (usage_t){ thread_isr_stack_usage(), ISR_STACKSIZE };
    }
    /* The thread that sends the console's output is the only one below the program's. */
    for (kernel_pid_t pid = KERNEL_PID_FIRST; pid <= KERNEL_PID_LAST; pid++) {
        thread_t *thread = thread_get(pid);

        if (thread && thread_get_priority(thread) > THREAD_PRIORITY_MAIN) {
            /* A thread's control block lies above its stack. */
            char *start = thread_get_stackstart(thread);
            int size = (char *)thread - start;

            return (usage_t){ size - measure_stack_free_internal(start, size), size };
        }
    }
    return (usage_t){ 0, 0 };
}

#else

static void paint(void) {}

static usage_t usage(int stack)
{
    (void)stack;
    return (usage_t){ 0, 0 };
}

#endif

value stack_paint(value unit)
{
    paint();
    return unit;
}

value stack_peak(value stack)
{
    return Val_int(usage(Int_val(stack)).peak);
}

value stack_size(value stack)
{
    return Val_int(usage(Int_val(stack)).size);
}
