#include <stdio.h>

#include <caml/mlvalues.h>

value words(value count)
{
    CAMLparam0();
    CAMLlocal2(list, cell);

    for (int n = Int_val(count) - 1; n >= 0; n--) {
        char text[12];
        snprintf(text, sizeof(text), "%d", n);
        cell = caml_alloc(2, Tag_cons);
        Store_field(cell, 0, caml_copy_string(text));
        Store_field(cell, 1, list);
        list = cell;
    }
    CAMLreturn(list);
}

value boxes(value narrow, value wide, value x)
{
    CAMLparam3(narrow, wide, x);
    CAMLlocal2(result, array);

    result = caml_alloc_tuple(4);
    Store_field(result, 0, caml_copy_int32(-Int32_val(narrow)));
    Store_field(result, 1, caml_copy_int64(-Int64_val(wide)));
    Store_field(result, 2, caml_copy_double(-Double_val(x)));
    array = caml_alloc_float_array(2);
    Store_double_field(array, 0, Double_val(x));
    Store_double_field(array, 1, 0.5);
    Store_field(result, 3, array);
    CAMLreturn(result);
}

value remember(value cell, value text)
{
    CAMLparam2(cell, text);
    Store_field(cell, 0, caml_alloc_some(text));
    CAMLreturn(Val_unit);
}

/* Leaves with its roots still chained. */
value fail(value kind, value text)
{
    CAMLparam1(text);
    switch (Int_val(kind)) {
    case 0: caml_failwith("failed");
    case 1: caml_invalid_argument("invalid");
    case 2: caml_raise_not_found();
    default: CAMLreturn(caml_alloc_string(1 << 20));
    }
}

value sum_bytecode(value *arguments, int count)
{
    int sum = 0;

    while (count--) {
        sum += Int_val(arguments[count]);
    }
    return Val_int(sum);
}
