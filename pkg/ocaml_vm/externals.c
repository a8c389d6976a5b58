/*
 * The C side of a call from OCaml. The VM's functions always return; an exception then jumps
 * back to ocaml_vm_call_external(), so it crosses only C frames.
 *
 * This needs nothing of RIOT: the simulator compiles it too.
 */

#include <setjmp.h>

#include "caml/mlvalues.h"

/* The order of `EXCEPTIONS` in crates/bindings/src/foreign. */
enum { OUT_OF_MEMORY, NOT_FOUND, END_OF_FILE, FAILURE, INVALID_ARGUMENT };

/* The first field of a custom block. */
enum { KIND_INT32, KIND_NATIVEINT, KIND_INT64 };

ocaml_vm_call_t *ocaml_vm_current_call;
ocaml_vm_roots_t ocaml_vm_global_roots;

/* C's variables outlast a run of the program, but the blocks that they pointed to do not. */
static void _start_run(ocaml_vm_kept_t *kept)
{
    for (ocaml_vm_roots_t *link = ocaml_vm_global_roots.next; link; link = link->next) {
        value *variable = link->variables[0];
        if (Is_block(*variable) && *variable != 0) {
            *variable = Val_unit;
        }
    }
    kept->global_roots = &ocaml_vm_global_roots;
}

__attribute__((noreturn)) static void _leave(void)
{
    longjmp(*(jmp_buf *)ocaml_vm_current_call->way_out, 1);
}

/* As in OCaml's bytecode, a function of more than five arguments gets them as an array. */
static value _apply(void (*function)(void), value *v, unsigned count)
{
    switch (count) {
    case 1: return ((value (*)(value))function)(v[0]);
    case 2: return ((value (*)(value, value))function)(v[0], v[1]);
    case 3: return ((value (*)(value, value, value))function)(v[0], v[1], v[2]);
    case 4: return ((value (*)(value, value, value, value))function)(v[0], v[1], v[2], v[3]);
    case 5: return ((value (*)(value, value, value, value, value))function)(v[0], v[1], v[2], v[3], v[4]);
    default: return ((value (*)(value *, int))function)(v, count);
    }
}

value ocaml_vm_call_external(ocaml_vm_call_t *call, void (*function)(void), value *arguments,
                             unsigned count)
{
    jmp_buf way_out;

    ocaml_vm_current_call = call;
    call->way_out = &way_out;
    if (call->kept->global_roots == NULL) {
        _start_run(call->kept);
    }
    if (setjmp(way_out)) {
        return Val_unit;
    }
    return _apply(function, arguments, count);
}

__attribute__((noreturn)) static void _raise(uint32_t exception, value argument)
{
    ocaml_vm_current_call->raise(ocaml_vm_current_call, exception, argument);
    _leave();
}

static value _allocate(mlsize_t size, tag_t tag)
{
    value block = ocaml_vm_current_call->allocate(ocaml_vm_current_call, size, tag);

    if (block == 0) {
        _leave();
    }
    return block;
}

value caml_alloc(mlsize_t words, tag_t tag)
{
    return _allocate(tag == String_tag ? words * sizeof(value) - 1 : words, tag);
}

value caml_alloc_some(value content)
{
    CAMLparam1(content);
    value some = caml_alloc(1, Tag_some);

    Store_field(some, 0, content);
    CAMLreturn(some);
}

value caml_alloc_string(mlsize_t length)
{
    return _allocate(length, String_tag);
}

value caml_alloc_initialized_string(mlsize_t length, const char *bytes)
{
    value string = caml_alloc_string(length);

    memcpy(Bytes_val(string), bytes, length);
    return string;
}

value caml_copy_string(const char *text)
{
    return caml_alloc_initialized_string(strlen(text), text);
}

value caml_copy_double(double number)
{
    value box = caml_alloc(2, Double_tag);

    Store_double_field(box, 0, number);
    return box;
}

static value _copy_custom(int kind, const void *number, size_t size)
{
    value box = caml_alloc(1 + size / sizeof(value), Custom_tag);

    Store_field(box, 0, Val_int(kind));
    memcpy(Bytes_val(box) + sizeof(value), number, size);
    return box;
}

value caml_copy_int32(int32_t number)
{
    return _copy_custom(KIND_INT32, &number, sizeof(number));
}

value caml_copy_nativeint(intnat number)
{
    return _copy_custom(KIND_NATIVEINT, &number, sizeof(number));
}

value caml_copy_int64(int64_t number)
{
    return _copy_custom(KIND_INT64, &number, sizeof(number));
}

void caml_failwith(const char *message)
{
    _raise(FAILURE, caml_copy_string(message));
}

void caml_invalid_argument(const char *message)
{
    _raise(INVALID_ARGUMENT, caml_copy_string(message));
}

void caml_raise_not_found(void)
{
    _raise(NOT_FOUND, Val_unit);
}

void caml_raise_end_of_file(void)
{
    _raise(END_OF_FILE, Val_unit);
}

void caml_raise_out_of_memory(void)
{
    _raise(OUT_OF_MEMORY, Val_unit);
}
