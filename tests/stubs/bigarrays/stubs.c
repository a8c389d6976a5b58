#include <caml/bigarray.h>
#include <caml/fail.h>
#include <caml/memory.h>

value caml_trace(value matrix)
{
    struct caml_ba_array *array = Caml_ba_array_val(matrix);
    const float *elements = array->data;
    double sum = 0;

    if ((array->flags & CAML_BA_KIND_MASK) != CAML_BA_FLOAT32 || array->num_dims != 2) {
        caml_invalid_argument("trace");
    }
    for (int i = 0; i < array->dim[0]; i++) {
        sum += elements[i * array->dim[1] + i];
    }
    return caml_copy_double(sum);
}

value ramp(value rows, value columns)
{
    value matrix = caml_ba_alloc_dims(CAML_BA_SINT16 | CAML_BA_FORTRAN_LAYOUT, 2, NULL, Long_val(rows), Long_val(columns));
    int16_t *elements = Caml_ba_data_val(matrix);

    for (uintnat i = 1; i < caml_ba_num_elts(Caml_ba_array_val(matrix)); i++) {
        elements[i] = -i;
    }
    return matrix;
}

/* It keeps its pointers while it allocates, and makes `waste` dead strings for each piece. */
value pieces(value source, value copy, value waste)
{
    CAMLparam2(source, copy);
    CAMLlocal3(list, piece, cell);
    const struct caml_ba_array *array = Caml_ba_array_val(source);
    char *to = Caml_ba_data_val(copy);

    for (int at = caml_ba_byte_size(array) - 4; at >= 0; at -= 4) {
        for (int i = 0; i < Int_val(waste); i++) {
            piece = caml_alloc_string(40);
            memset(Bytes_val(piece), '?', 40);
        }
        piece = caml_alloc_initialized_string(4, (char *)array->data + at);
        memcpy(to + at, String_val(piece), 4);
        cell = caml_alloc_small(2, Tag_cons);
        Field(cell, 0) = piece;
        Field(cell, 1) = list;
        list = cell;
    }
    CAMLreturn(list);
}

/* The first description must outlast all the others, since it is asked for again. */
value longer_than_first(value arrays)
{
    const struct caml_ba_array *first = Caml_ba_array_val(Field(arrays, 0));
    int count = 0;

    for (mlsize_t i = 0; i < Wosize_val(arrays); i++) {
        count += Caml_ba_array_val(Field(arrays, i))->dim[0] > Caml_ba_array_val(Field(arrays, 0))->dim[0];
    }
    return Val_int(100 * first->dim[0] + count);
}

value refused(value kind)
{
    static char memory[8];

    switch (Int_val(kind)) {
    case 0: return caml_ba_alloc_dims(CAML_BA_UINT8 | CAML_BA_MANAGED, 1, memory, (intnat)8);
    case 1: return caml_ba_alloc_dims(CAML_BA_UINT8, 1, NULL, (intnat)-1);
    case 2: return caml_ba_alloc_dims(CAML_BA_KIND_MASK, 0, NULL);
    default: return caml_ba_alloc_dims(CAML_BA_INT64, 2, NULL, (intnat)1 << 15, (intnat)1 << 15);
    }
}
