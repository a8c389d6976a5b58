/* The simulator's ocaml_vm.h and worker threads. crates/sim/src/threads.rs is the other side. */

/* The application's C calls ocaml_vm_thread_create() under this name. */
#undef pthread_create

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "ocaml_vm.h"
#include "ocaml_vm_shim.h"

struct {
    void *link;
    bool (*post)(void *link, uint8_t channel, int32_t value);
    bool (*post_message)(void *link, uint32_t channel, const void *bytes, size_t length);
    int32_t (*ask)(void *link, uint8_t channel, const void *question, size_t length, void *answer,
                   size_t room);
    /* This wakes the program too. */
    void (*count_threads)(void *link, int32_t change);
} ocaml_vm_host;

bool ocaml_vm_post(uint8_t channel, int32_t value)
{
    return ocaml_vm_host.post(ocaml_vm_host.link, channel, value);
}

bool ocaml_vm_post_message(uint32_t channel, const void *bytes, size_t length)
{
    return ocaml_vm_host.post_message(ocaml_vm_host.link, channel, bytes, length);
}

bool ocaml_vm_post_bytes(uint8_t channel, const void *bytes, size_t length)
{
    return ocaml_vm_post_message(channel, bytes, length);
}

int32_t ocaml_vm_ask(uint8_t channel, const void *question, size_t length, void *answer, size_t room)
{
    return ocaml_vm_host.ask(ocaml_vm_host.link, channel, question, length, answer, room);
}

typedef struct {
    void *(*work)(void *);
    void *argument;
} task_t;

static void _end(void *task)
{
    free(task);
    ocaml_vm_host.count_threads(ocaml_vm_host.link, -1);
}

static void *_run(void *argument)
{
    task_t *task = argument;
    void *result;

    pthread_cleanup_push(_end, task);
    result = task->work(task->argument);
    pthread_cleanup_pop(1);
    return result;
}

int ocaml_vm_thread_create(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*work)(void *), void *argument)
{
    /* A constructor runs before the board is there. */
    if (!ocaml_vm_host.link) {
        return pthread_create(thread, attributes, work, argument);
    }
    task_t *task = malloc(sizeof(*task));
    if (!task) {
        return EAGAIN;
    }
    *task = (task_t){ work, argument };
    ocaml_vm_host.count_threads(ocaml_vm_host.link, 1);
    int error = pthread_create(thread, attributes, _run, task);
    if (error) {
        _end(task);
    }
    return error;
}

const size_t ocaml_vm_worker_stack_bytes = 0;

bool ocaml_vm_worker_start(void *(*work)(void *), void *argument, char *stack)
{
    pthread_t thread;

    (void)stack;
    return ocaml_vm_thread_create(&thread, NULL, work, argument) == 0 && pthread_detach(thread) == 0;
}

void ocaml_vm_worker_end(bool *is_done)
{
    __atomic_store_n(is_done, true, __ATOMIC_RELEASE);
}
