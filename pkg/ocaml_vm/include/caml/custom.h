/*
 * Custom blocks: C's data in the heap, with a finaliser, a comparison and a hash.
 *
 * The data moves with its block and is aligned to four bytes, so a struct that a driver points to
 * belongs in caml_stat_alloc(), and only its address in the block. The operations must not allocate
 * in the heap or store a block. One that tries, or raises, is left at that point.
 */

#pragma once

#include "mlvalues.h"

#ifdef __cplusplus
extern "C" {
#endif

struct custom_fixed_length {
    intnat bsize_32;
    intnat bsize_64;
};

/* The members after `hash` are never used. */
struct custom_operations {
    const char *identifier;
    void (*finalize)(value v);
    int (*compare)(value a, value b);
    intnat (*hash)(value v);
    void (*serialize)(value v, uintnat *bsize_32, uintnat *bsize_64);
    uintnat (*deserialize)(void *data);
    int (*compare_ext)(value a, value b);
    const struct custom_fixed_length *fixed_length;
};

#define custom_finalize_default     NULL
#define custom_compare_default      NULL
#define custom_hash_default         NULL
#define custom_serialize_default    NULL
#define custom_deserialize_default  NULL
#define custom_compare_ext_default  NULL
#define custom_fixed_length_default NULL

/* After the kind and the collector's link come the operations' address, and then the data. */
#define OCAML_VM_CUSTOM_OPERATIONS  2
#define OCAML_VM_CUSTOM_DATA        (OCAML_VM_CUSTOM_OPERATIONS + sizeof(void *) / sizeof(value))

#define Data_custom_val(v)          ((void *)&Field(v, OCAML_VM_CUSTOM_DATA))

static inline const struct custom_operations *Custom_ops_val(value v)
{
    const struct custom_operations *operations;
    memcpy(&operations, &Field(v, OCAML_VM_CUSTOM_OPERATIONS), sizeof(operations));
    return operations;
}

/*
 * A block with `size` bytes of data, which holds `used` of some resource. Each time that blocks with
 * finalisers have taken `most` of it, the whole heap is collected first.
 */
value caml_alloc_custom(const struct custom_operations *operations, uintnat size, mlsize_t used,
                        mlsize_t most);

/* The same for a block that holds `bytes` of C's heap. */
#define caml_alloc_custom_mem(operations, size, bytes) caml_alloc_custom(operations, size, bytes, 4096)

#ifdef __cplusplus
}
#endif
