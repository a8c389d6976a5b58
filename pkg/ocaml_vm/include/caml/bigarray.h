/*
 * Bigarrays. Their elements lie in the heap, aligned to four bytes. Once an external has their
 * address they stay there until it returns, whatever it allocates. After that they may move.
 */

#pragma once

#include "mlvalues.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CAML_BA_MAX_NUM_DIMS 16

enum caml_ba_kind {
    CAML_BA_FLOAT32, CAML_BA_FLOAT64, CAML_BA_SINT8, CAML_BA_UINT8, CAML_BA_SINT16, CAML_BA_UINT16,
    CAML_BA_INT32, CAML_BA_INT64, CAML_BA_CAML_INT, CAML_BA_NATIVE_INT, CAML_BA_COMPLEX32,
    CAML_BA_COMPLEX64, CAML_BA_CHAR, CAML_BA_FLOAT16,
    CAML_BA_KIND_MASK = 0xff
};

enum caml_ba_layout { CAML_BA_C_LAYOUT = 0, CAML_BA_FORTRAN_LAYOUT = 0x100, CAML_BA_LAYOUT_MASK = 0x100 };
enum caml_ba_managed { CAML_BA_EXTERNAL = 0, CAML_BA_MANAGED = 0x200, CAML_BA_MANAGED_MASK = 0x600 };

struct caml_ba_array {
    void *data;
    intnat num_dims;
    /* The kind and the layout. */
    intnat flags;
    intnat dim[CAML_BA_MAX_NUM_DIMS];
};

void *Caml_ba_data_val(value array);

/* A description, not the array itself. It is good until eight other arrays have been described. */
const struct caml_ba_array *ocaml_vm_describe_bigarray(value array);
#define Caml_ba_array_val(v) ((struct caml_ba_array *)ocaml_vm_describe_bigarray(v))

uintnat caml_ba_num_elts(const struct caml_ba_array *array);
uintnat caml_ba_byte_size(const struct caml_ba_array *array);

/*
 * With NULL for `data`, an array of zeros. Otherwise a view of that memory, which must outlive it. A view
 * raises Invalid_argument with CAML_BA_MANAGED, of the OCaml heap, or on a 64-bit host.
 */
value caml_ba_alloc(int flags, int num_dims, void *data, const intnat *dim);

/* The same, with each dimension as an intnat. */
value caml_ba_alloc_dims(int flags, int num_dims, void *data, ...);

#ifdef __cplusplus
}
#endif
