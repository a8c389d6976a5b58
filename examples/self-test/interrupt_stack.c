/* How deep the stack of a Cortex-M's interrupts has been. Elsewhere its size is given as 0. */

#include <caml/mlvalues.h>

#ifdef MODULE_CORTEXM_COMMON
#  include "cpu.h"
#  include "irq.h"
#  include "thread.h"
#else
#  define ISR_STACKSIZE 0
#  define thread_isr_stack_usage() 0
#endif

/* RIOT measures how much of this pattern is gone, but paints it only under DEVELHELP. */
value interrupt_stack_paint(value unit)
{
#if defined(MODULE_CORTEXM_COMMON) && !defined(DEVELHELP)
    unsigned state = irq_disable();
    uint32_t *in_use = thread_isr_stack_pointer();

    for (uint32_t *word = thread_isr_stack_start(); word < in_use; word++) {
        *word = STACK_CANARY_WORD;
    }
    irq_restore(state);
#endif
    return unit;
}

value interrupt_stack_size(value unit)
{
    (void)unit;
    return Val_int(ISR_STACKSIZE);
}

value interrupt_stack_peak(value unit)
{
    (void)unit;
    return Val_int(thread_isr_stack_usage());
}
