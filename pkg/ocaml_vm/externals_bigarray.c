/* Bigarrays for externals. crates/vm/src/prims/bigarrays has their layout. */

#include <stdarg.h>

#include "caml/bigarray.h"

/* `kind::BIGARRAY` in crates/image. */
#define KIND_BIGARRAY   5
#define DESCRIPTIONS    8

/* The fields. The first element lies OFFSET bytes after the address that the bits of ELEMENTS are. */
enum { KIND, ELEMENTS, OFFSET, FLAGS, DIMENSIONS };

static const uint8_t _element_bytes[] = { 4, 8, 1, 1, 2, 2, 4, 8, 4, 4, 8, 16, 1, 2 };

void *Caml_ba_data_val(value array)
{
    value elements = Field(array, ELEMENTS);

    ocaml_vm_current_call->pin(ocaml_vm_current_call, elements);
    return (char *)ocaml_vm_address(elements) + Long_val(Field(array, OFFSET));
}

static bool _describes(const struct caml_ba_array *description, value array, const void *data)
{
    bool does = description->data == data && description->flags == Long_val(Field(array, FLAGS)) &&
                (mlsize_t)description->num_dims == Wosize_val(array) - DIMENSIONS;

    for (int axis = 0; does && axis < description->num_dims; axis++) {
        does = description->dim[axis] == Long_val(Field(array, DIMENSIONS + axis));
    }
    return does;
}

const struct caml_ba_array *ocaml_vm_describe_bigarray(value array)
{
    static struct caml_ba_array descriptions[DESCRIPTIONS];
    /* When each was last asked for. The one that has waited longest is overwritten. */
    static uint32_t asked[DESCRIPTIONS], now;
    void *data = Caml_ba_data_val(array);
    unsigned oldest = 0;

    now++;
    for (unsigned i = 0; i < DESCRIPTIONS; i++) {
        if (_describes(&descriptions[i], array, data)) {
            asked[i] = now;
            return &descriptions[i];
        }
        if (now - asked[i] > now - asked[oldest]) {
            oldest = i;
        }
    }

    struct caml_ba_array *description = &descriptions[oldest];
    asked[oldest] = now;
    description->data = data;
    description->flags = Long_val(Field(array, FLAGS));
    description->num_dims = Wosize_val(array) - DIMENSIONS;
    for (int axis = 0; axis < description->num_dims; axis++) {
        description->dim[axis] = Long_val(Field(array, DIMENSIONS + axis));
    }
    return description;
}

uintnat caml_ba_num_elts(const struct caml_ba_array *array)
{
    uintnat count = 1;

    for (int axis = 0; axis < array->num_dims; axis++) {
        count *= array->dim[axis];
    }
    return count;
}

uintnat caml_ba_byte_size(const struct caml_ba_array *array)
{
    return caml_ba_num_elts(array) * _element_bytes[array->flags & CAML_BA_KIND_MASK];
}

/* The address of C's memory as the VM counts. */
static uint32_t _address_for_view(int flags, const void *data)
{
    uint32_t address = (uintptr_t)data;

    if (flags & CAML_BA_MANAGED_MASK) {
        caml_invalid_argument("caml_ba_alloc: cannot take over C's memory; pass NULL and copy");
    }
    if (sizeof(data) > sizeof(value)) {
        caml_invalid_argument("caml_ba_alloc: no view of C's memory on a 64-bit host; pass NULL and copy");
    }
    if (address >= ocaml_vm_current_call->kept->arena[0] && address < ocaml_vm_current_call->kept->arena[1]) {
        caml_invalid_argument("caml_ba_alloc: no view of the OCaml heap, which moves");
    }
    return address;
}

value caml_ba_alloc(int flags, int num_dims, void *data, const intnat *dim)
{
    CAMLparam0();
    CAMLlocal1(elements);
    unsigned kind = flags & CAML_BA_KIND_MASK, offset = 0;

    if (kind >= sizeof(_element_bytes) || (unsigned)num_dims > CAML_BA_MAX_NUM_DIMS) {
        caml_invalid_argument("caml_ba_alloc: bad kind or number of dimensions");
    }
    uint32_t bytes = _element_bytes[kind];
    for (int axis = 0; axis < num_dims; axis++) {
        if (dim[axis] < 0 || dim[axis] > Max_long) {
            caml_invalid_argument("caml_ba_alloc: bad dimension");
        }
        if (__builtin_mul_overflow(bytes, (uint32_t)dim[axis], &bytes) || bytes > Max_long) {
            caml_raise_out_of_memory();
        }
    }

    if (data == NULL) {
        mlsize_t words = (bytes + 3) / 4;
        elements = caml_alloc(words, Abstract_tag);
        memset(Data_abstract_val(elements), 0, 4 * words);
    }
    else {
        /* An odd address passes for an int, which the collector leaves alone. */
        uint32_t address = _address_for_view(flags, data);
        elements = (address - 1) | 1;
        offset = address - (uint32_t)elements;
    }

    value array = caml_alloc_small(DIMENSIONS + num_dims, Custom_tag);
    Field(array, KIND) = Val_int(KIND_BIGARRAY);
    Field(array, ELEMENTS) = elements;
    Field(array, OFFSET) = Val_int(offset);
    Field(array, FLAGS) = Val_int(flags & (CAML_BA_KIND_MASK | CAML_BA_LAYOUT_MASK));
    for (int axis = 0; axis < num_dims; axis++) {
        Field(array, DIMENSIONS + axis) = Val_long(dim[axis]);
    }
    CAMLreturn(array);
}

value caml_ba_alloc_dims(int flags, int num_dims, void *data, ...)
{
    intnat dim[CAML_BA_MAX_NUM_DIMS] = { 0 };
    va_list arguments;

    va_start(arguments, data);
    for (int axis = 0; axis < num_dims && axis < CAML_BA_MAX_NUM_DIMS; axis++) {
        dim[axis] = va_arg(arguments, intnat);
    }
    va_end(arguments);
    return caml_ba_alloc(flags, num_dims, data, dim);
}
