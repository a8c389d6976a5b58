/* The threads of jobs.c, and what C's messages meet in a program that has no handler for any. */

#include "sched.h"
#include "thread.h"

#include "ocaml_vm.h"
#include "ocaml_vm_shim.h"

/* By default, whatever C the program can call by itself runs on a worker too. */
#ifndef OCAML_VM_WORKER_STACKSIZE
#define OCAML_VM_WORKER_STACKSIZE THREAD_STACKSIZE_MAIN
#endif

/* In src/events.rs. */
void ocaml_vm_wake(void);

const size_t ocaml_vm_worker_stack_bytes = OCAML_VM_WORKER_STACKSIZE;

/* A worker runs only while the program sleeps, so even one that spins holds up no handler. */
bool ocaml_vm_worker_start(void *(*work)(void *), void *argument, char *stack)
{
    unsigned priority = thread_get_priority(thread_get_active()) + 1;

    if (priority >= THREAD_PRIORITY_IDLE) {
        priority = THREAD_PRIORITY_IDLE - 1;
    }
    return thread_create(stack, OCAML_VM_WORKER_STACKSIZE, priority, THREAD_CREATE_WOUT_YIELD,
                         work, argument, "ocaml worker") > 0;
}

void ocaml_vm_worker_end(bool *is_done)
{
    /* No other thread runs from here until this one has gone. */
    sched_change_priority(thread_get_active(), 0);
    __atomic_store_n(is_done, true, __ATOMIC_RELEASE);
    ocaml_vm_wake();
}

bool ocaml_vm_post_bytes(uint8_t channel, const void *bytes, size_t length)
{
    return ocaml_vm_post_message(channel, bytes, length);
}

/* src/services/message.rs replaces these two. */

__attribute__((weak)) bool ocaml_vm_post_message(uint32_t channel, const void *bytes, size_t length)
{
    (void)channel, (void)bytes, (void)length;
    return false;
}

__attribute__((weak)) int32_t ocaml_vm_ask(uint8_t channel, const void *question, size_t length,
                                           void *answer, size_t room)
{
    (void)channel, (void)question, (void)length, (void)answer, (void)room;
    return OCAML_VM_NO_HANDLER;
}
