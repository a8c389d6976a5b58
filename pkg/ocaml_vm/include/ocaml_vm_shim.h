/*
 * What the C in the externals of a bound module is written with. Users keep those modules, so these
 * names keep their meaning. docs/bind.md describes the whole.
 *
 * This needs nothing of RIOT: the simulator compiles it too.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A number or an address on its way between OCaml and C. */
typedef union {
    int64_t i;
    double f;
    void *p;
} ocaml_vm_cell_t;

typedef void ocaml_vm_thunk_t(ocaml_vm_cell_t *cells);

/* ocaml_vm_post_bytes(), with the channels beyond 255 that callbacks get. */
bool ocaml_vm_post_message(uint32_t channel, const void *bytes, size_t length);

/* Jobs, in jobs.c. Only the VM's thread calls these. */

/* Runs `thunk` on a thread of its own, with a copy of the cells. A bit of `strings` marks a cell that
   points to bytes, which are copied too. The next has their length. Gives 0 if there is no room. */
int ocaml_vm_job_start(ocaml_vm_thunk_t *thunk, const ocaml_vm_cell_t *cells, unsigned count,
                       uint32_t strings);
bool ocaml_vm_job_is_done(int job);
/* Copies back the bytes of a job that is done, by their position among its strings. */
void ocaml_vm_job_fetch(int job, unsigned position, void *bytes);
/* Frees a job, now or once it is done. */
void ocaml_vm_job_drop(int job);

/* What jobs need of threads: in worker.c, and in the simulator's host.c. */

extern const size_t ocaml_vm_worker_stack_bytes;
bool ocaml_vm_worker_start(void *(*work)(void *), void *argument, char *stack);
/* A worker's last act. It sets the flag and wakes the VM, which may then free its stack. */
void ocaml_vm_worker_end(bool *is_done);

/* Results beyond the first go into OCaml bytes, eight for each. Those are aligned to four only. */
#define OCAML_PUT(bytes, index, member, value) \
    __builtin_memcpy((char *)(bytes) + 8 * (index), &(ocaml_vm_cell_t){ .member = (value) }, 8)

#ifndef OCAML_VM_WITHOUT_HEADER

#define OCAML_CHECK(subject, claim) \
    _Static_assert(claim, subject " is not what was bound: run bind again, for this header and this board")

#define OCAML_SIZE(type, cells)                     sizeof(type)
#define OCAML_FIELD(type, at, path, cell, member)   (((type *)(at))->path)
#define OCAML_PART(type, at, path, cell)            (&((type *)(at))->path)

/* Copies an element of an array of parameters, and tells whether there is one. */
#define OCAML_DEFAULTS(array, index, to, ...) \
    ((size_t)(index) < sizeof(array) / sizeof((array)[0]) && \
     __builtin_memcpy(to, &(array)[index], sizeof((array)[0])))

#else

/* The simulator cannot read the header. A struct is then a row of cells, one for each of its numbers
   and addresses, and the default parameters are those that bind saw. */

#define OCAML_CHECK(subject, claim)
#define OCAML_SIZE(type, cells)                     ((cells) * sizeof(ocaml_vm_cell_t))
#define OCAML_FIELD(type, at, path, cell, member)   (((ocaml_vm_cell_t *)(at))[cell].member)
#define OCAML_PART(type, at, path, cell)            ((ocaml_vm_cell_t *)(at) + (cell))
#define OCAML_DEFAULTS(array, index, to, ...) \
    ((index) == 0 && \
     __builtin_memcpy(to, ((ocaml_vm_cell_t[]){ __VA_ARGS__ }), sizeof((ocaml_vm_cell_t[]){ __VA_ARGS__ })))

#endif

/* What bind saw, and the header must still say */

#define OCAML_IS_WORD(type)     (__builtin_classify_type((type)0) < 5 && sizeof(type) <= sizeof(intptr_t))

#define OCAML_CONSTANT(name, value) OCAML_CHECK(#name, (long long)(name) == (long long)(value))
#define OCAML_SAME(type, other)     OCAML_CHECK(#type, __builtin_types_compatible_p(type, other))
#define OCAML_SIZED(type, bytes)    OCAML_CHECK(#type, sizeof(type) == (bytes))
#define OCAML_HOLDS(type, least, most) \
    OCAML_CHECK(#type, OCAML_IS_WORD(type) && (long long)(type)(least) == (least) && \
                (long long)(type)(most) == (most))
/* What is narrower than a word fits either way. */
#define OCAML_SIGNED(type, is_signed) \
    OCAML_CHECK(#type, OCAML_IS_WORD(type) && \
                (((type)-1 < 1) == (is_signed) || sizeof(type) < sizeof(int)))
#define OCAML_FIELD_IS(type, path, other) \
    OCAML_CHECK(#type "." #path, __builtin_types_compatible_p(__typeof__(((type *)0)->path), other))

/* A shim declares its function again, as bind saw it. It is an error if either differs, or is gone. */
#define OCAML_DECLARED(result, name, parameters)    (void)sizeof(&(name)); extern result (name)parameters

#ifdef OCAML_VM_SHIMS
/* Some of RIOT's headers use it without including it. */
#if __has_include(<assert.h>)
#include <assert.h>
#endif

#pragma GCC diagnostic ignored "-Wcast-align"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#if __GNUC__ >= 11
#pragma GCC diagnostic error "-Warray-parameter"
#endif
#endif
