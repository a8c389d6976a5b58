/*
 * Calls that run on a worker thread. OCaml's heap moves meanwhile, so a job has copies of its
 * arguments. It lies in one allocation: the cells, the strings, and then the thread's stack.
 *
 * This needs nothing of RIOT: the simulator compiles it too.
 */

#include <stdlib.h>
#include <string.h>

#include "ocaml_vm_shim.h"

/* The most that an OCaml int holds. */
#define LAST_NUMBER ((1 << 30) - 1)

typedef struct job {
    struct job *next;
    ocaml_vm_thunk_t *thunk;
    uint32_t strings;
    /* 0 once OCaml has dropped it. */
    int number;
    bool is_done;
    ocaml_vm_cell_t cells[];
} job_t;

static job_t *_jobs;

static bool _is_done(job_t *job)
{
    return __atomic_load_n(&job->is_done, __ATOMIC_ACQUIRE);
}

static job_t *_find(int number)
{
    job_t *job = _jobs;

    while (job->number != number) {
        job = job->next;
    }
    return job;
}

static void _free_dropped(void)
{
    for (job_t **link = &_jobs, *job; (job = *link);) {
        if (job->number == 0 && _is_done(job)) {
            *link = job->next;
            free(job);
        }
        else {
            link = &job->next;
        }
    }
}

/* The room for the string at this cell and its zero byte, in whole cells. */
static size_t _room(const ocaml_vm_cell_t *cell)
{
    return ((size_t)cell[1].i / sizeof(*cell) + 1) * sizeof(*cell);
}

static void *_work(void *argument)
{
    job_t *job = argument;

    job->thunk(job->cells);
    ocaml_vm_worker_end(&job->is_done);
    return NULL;
}

int ocaml_vm_job_start(ocaml_vm_thunk_t *thunk, const ocaml_vm_cell_t *cells, unsigned count,
                       uint32_t strings)
{
    static int number;
    size_t bytes = sizeof(job_t) + count * sizeof(*cells) + ocaml_vm_worker_stack_bytes;

    for (unsigned i = 0; i < count; i++) {
        bytes += strings >> i & 1 ? _room(&cells[i]) : 0;
    }
    _free_dropped();
    job_t *job = malloc(bytes);
    if (!job) {
        return 0;
    }
    number = number % LAST_NUMBER + 1;
    *job = (job_t){ .next = _jobs, .thunk = thunk, .strings = strings, .number = number };
    char *rest = (char *)&job->cells[count];
    for (unsigned i = 0; i < count; i++) {
        job->cells[i] = cells[i];
        if (strings >> i & 1) {
            job->cells[i].p = memcpy(rest, cells[i].p, (size_t)cells[i + 1].i + 1);
            rest += _room(&cells[i]);
        }
    }
    if (!ocaml_vm_worker_start(_work, job, rest)) {
        free(job);
        return 0;
    }
    _jobs = job;
    return number;
}

bool ocaml_vm_job_is_done(int number)
{
    return _is_done(_find(number));
}

void ocaml_vm_job_fetch(int number, unsigned position, void *bytes)
{
    job_t *job = _find(number);
    unsigned i = 0;

    while (!(job->strings >> i & 1) || position-- > 0) {
        i++;
    }
    memcpy(bytes, job->cells[i].p, (size_t)job->cells[i + 1].i);
}

void ocaml_vm_job_drop(int number)
{
    _find(number)->number = 0;
    _free_dropped();
}
