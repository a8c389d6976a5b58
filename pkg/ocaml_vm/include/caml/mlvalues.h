/*
 * Writing OCaml externals in C, with the names of OCaml's own interface.
 *
 * The rules are OCaml's too. Any function here that allocates may move every block, so declare
 * each variable of type `value` with CAMLparam or CAMLlocal, leave through CAMLreturn, and keep
 * no pointer such as String_val() across an allocation. All of it may be used only while OCaml
 * is calling the external, and on that thread. docs/externals.md lists what is left out.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 32 bits on every board, and on a 64-bit host. */
typedef int32_t value;
typedef int32_t intnat;
typedef uint32_t uintnat;
typedef uint32_t mlsize_t;
typedef unsigned tag_t;

#define CAMLprim
#define CAMLexport
#define CAMLextern extern

/* The VM's side of a call. The `Call` of crates/bindings/src/foreign has the same layout. */

typedef struct ocaml_vm_roots {
    struct ocaml_vm_roots *next;
    value *const *variables;
    size_t count;
} ocaml_vm_roots_t;

typedef struct {
    ocaml_vm_roots_t *global_roots;
    bool (*operate)(char *base, uint32_t operation, value a, value b, int32_t *result);
    uint32_t arena[2];
} ocaml_vm_kept_t;

typedef struct ocaml_vm_call {
    char *base;
    ocaml_vm_roots_t **roots;
    /* `size` is in bytes for a string, and else in words. 0 means that it has raised. */
    value (*allocate)(struct ocaml_vm_call *call, uint32_t size, uint8_t tag);
    void (*store)(struct ocaml_vm_call *call, value block, uint32_t index, value field);
    void (*raise)(struct ocaml_vm_call *call, uint32_t exception, value argument);
    void (*pin)(struct ocaml_vm_call *call, value block);
    void (*finalise)(struct ocaml_vm_call *call, value block);
    void (*collect)(struct ocaml_vm_call *call);
    ocaml_vm_kept_t *kept;
    /* The jmp_buf that an exception leaves by. */
    void *way_out;
} ocaml_vm_call_t;

extern ocaml_vm_call_t *ocaml_vm_current_call;
/* A link without variables, which the global roots follow. */
extern ocaml_vm_roots_t ocaml_vm_global_roots;

value ocaml_vm_call_external(ocaml_vm_call_t *call, void (*function)(void), value *arguments,
                             unsigned count);

#if UINTPTR_MAX > UINT32_MAX
#define ocaml_vm_address(v)     ((void *)(ocaml_vm_current_call->base + (uint32_t)(v)))
#else
#define ocaml_vm_address(v)     ((void *)(v))
#endif

/* Ints, which have 31 bits */

#define Val_long(n)             ((value)((uint32_t)(n) << 1 | 1))
#define Long_val(v)             ((intnat)(v) >> 1)
#define Val_int(n)              Val_long(n)
#define Int_val(v)              ((int)Long_val(v))
#define Unsigned_long_val(v)    ((uintnat)(v) >> 1)
#define Unsigned_int_val(v)     ((unsigned)Unsigned_long_val(v))
#define Val_bool(b)             Val_int((b) != 0)
#define Bool_val(v)             Int_val(v)
#define Val_false               Val_int(0)
#define Val_true                Val_int(1)
#define Val_unit                Val_int(0)
#define Val_emptylist           Val_int(0)
#define Val_none                Val_int(0)
#define Max_long                ((1L << 30) - 1)
#define Min_long                (-(1L << 30))
#define Is_long(v)              (((v) & 1) != 0)
#define Is_block(v)             (((v) & 1) == 0)

/* Blocks. Set a field with Store_field, unless nothing has been allocated since its block was. */

#define Field(v, i)             (((value *)ocaml_vm_address(v))[i])
#define Tag_val(v)              ((tag_t)Field(v, -1) & 0xff)
#define Wosize_val(v)           (((mlsize_t)Field(v, -1) + 0x300) >> 10)
#define Is_none(v)              ((v) == Val_none)
#define Is_some(v)              Is_block(v)
#define Some_val(v)             Field(v, 0)
#define Tag_cons                0
#define Tag_some                0
#define Abstract_tag            251
#define String_tag              252
#define Double_tag              253
#define Double_array_tag        254
#define Custom_tag              255
#define Data_abstract_val(v)    ocaml_vm_address(v)

/* The new value comes first, since making it may move the block. */
#define Store_field(block, index, field) do { \
        value caml__field = (field); \
        ocaml_vm_current_call->store(ocaml_vm_current_call, (block), (index), caml__field); \
} while (0)

/* The same for the address of a field. */
static inline void caml_modify(value *place, value field)
{
    Store_field((value)((uintptr_t)place - (uintptr_t)ocaml_vm_current_call->base), 0, field);
}

#define caml_initialize(place, field) caml_modify(place, field)

/* Strings end with a zero byte, and a constant one lies in flash. */

#define String_val(v)           ((const char *)ocaml_vm_address(v))
#define Bytes_val(v)            ((unsigned char *)ocaml_vm_address(v))
#define Byte(v, i)              (((char *)ocaml_vm_address(v))[i])
#define Byte_u(v, i)            (Bytes_val(v)[i])
#define caml_string_length(v)   (((mlsize_t)Field(v, -1) >> 8) - 1)
#define caml_string_is_c_safe(v) (strlen(String_val(v)) == caml_string_length(v))

/* Boxed numbers, which are aligned to four bytes only */

static inline double Double_field(value array, mlsize_t index)
{
    double number;
    memcpy(&number, &Field(array, 2 * index), sizeof(number));
    return number;
}

static inline void Store_double_field(value array, mlsize_t index, double number)
{
    memcpy(Bytes_val(array) + index * sizeof(number), &number, sizeof(number));
}

static inline int64_t Int64_val(value v)
{
    int64_t number;
    memcpy(&number, &Field(v, 1), sizeof(number));
    return number;
}

#define Double_val(v)           Double_field(v, 0)
#define Int32_val(v)            ((int32_t)Field(v, 1))
#define Nativeint_val(v)        Int32_val(v)

/* Allocation, which raises Out_of_memory if need be. Fields start as Val_unit. */

value caml_alloc(mlsize_t words, tag_t tag);
value caml_alloc_some(value content);
value caml_alloc_string(mlsize_t length);
value caml_alloc_initialized_string(mlsize_t length, const char *bytes);
value caml_copy_string(const char *text);
value caml_copy_double(double number);
value caml_copy_int32(int32_t number);
value caml_copy_int64(int64_t number);
value caml_copy_nativeint(intnat number);

#define caml_alloc_small(words, tag)    caml_alloc(words, tag)
#define caml_alloc_tuple(words)         caml_alloc(words, 0)
#define caml_alloc_float_array(length)  caml_alloc(2 * (length), Double_array_tag)

/* C's own heap, which does not move. Allocating raises Out_of_memory if need be. */

void *caml_stat_alloc(size_t size);
void caml_stat_free(void *memory);

/* No other thread runs OCaml, so there is no lock to give up. */

#define caml_enter_blocking_section()   ((void)0)
#define caml_leave_blocking_section()   ((void)0)
#define caml_release_runtime_system()   ((void)0)
#define caml_acquire_runtime_system()   ((void)0)

/* Exceptions. They leave the external at once, so unlock what it holds first. */

__attribute__((noreturn)) void caml_failwith(const char *message);
__attribute__((noreturn)) void caml_invalid_argument(const char *message);
__attribute__((noreturn)) void caml_raise_not_found(void);
__attribute__((noreturn)) void caml_raise_end_of_file(void);
__attribute__((noreturn)) void caml_raise_out_of_memory(void);

#define caml_array_bound_error()    caml_invalid_argument("index out of bounds")

/* Variables that keep their blocks alive and follow them, from one call to the next. Any may be assigned to. */

void caml_register_global_root(value *variable);
void caml_remove_global_root(value *variable);

#define caml_register_generational_global_root(variable)    caml_register_global_root(variable)
#define caml_remove_generational_global_root(variable)      caml_remove_global_root(variable)
#define caml_modify_generational_global_root(variable, v)   ((void)(*(variable) = (v)))

/* Variables that do so during a call */

#define ocaml_vm_root(name, ...) \
    value *const caml__variables_##name[] = { __VA_ARGS__ }; \
    ocaml_vm_roots_t caml__roots_##name = { \
        *ocaml_vm_current_call->roots, caml__variables_##name, \
        sizeof(caml__variables_##name) / sizeof(value *) }; \
    *ocaml_vm_current_call->roots = &caml__roots_##name

#define CAMLparam0() \
    __attribute__((unused)) ocaml_vm_roots_t *const caml__outer = *ocaml_vm_current_call->roots

#define CAMLxparam1(a)              ocaml_vm_root(a, &a)
#define CAMLxparam2(a, b)           ocaml_vm_root(a, &a, &b)
#define CAMLxparam3(a, b, c)        ocaml_vm_root(a, &a, &b, &c)
#define CAMLxparam4(a, b, c, d)     ocaml_vm_root(a, &a, &b, &c, &d)
#define CAMLxparam5(a, b, c, d, e)  ocaml_vm_root(a, &a, &b, &c, &d, &e)

#define CAMLparam1(a)               CAMLparam0(); CAMLxparam1(a)
#define CAMLparam2(a, b)            CAMLparam0(); CAMLxparam2(a, b)
#define CAMLparam3(a, b, c)         CAMLparam0(); CAMLxparam3(a, b, c)
#define CAMLparam4(a, b, c, d)      CAMLparam0(); CAMLxparam4(a, b, c, d)
#define CAMLparam5(a, b, c, d, e)   CAMLparam0(); CAMLxparam5(a, b, c, d, e)

#define CAMLlocal1(a)               value a = Val_unit; CAMLxparam1(a)
#define CAMLlocal2(a, b)            CAMLlocal1(a); CAMLlocal1(b)
#define CAMLlocal3(a, b, c)         CAMLlocal2(a, b); CAMLlocal1(c)
#define CAMLlocal4(a, b, c, d)      CAMLlocal3(a, b, c); CAMLlocal1(d)
#define CAMLlocal5(a, b, c, d, e)   CAMLlocal4(a, b, c, d); CAMLlocal1(e)

#define CAMLdrop                    (*ocaml_vm_current_call->roots = caml__outer)
#define CAMLreturnT(type, result)   do { type caml__result = (result); CAMLdrop; return caml__result; } while (0)
#define CAMLreturn(result)          CAMLreturnT(value, result)
#define CAMLreturn0                 do { CAMLdrop; return; } while (0)
#define CAMLnoreturn                ((void)0)

#ifdef __cplusplus
}
#endif
