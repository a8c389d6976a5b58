#include <caml/alloc.h>
#include <caml/fail.h>
#include <caml/memory.h>
#include <caml/mlvalues.h>

/* Stands for a driver. A file that includes RIOT's headers runs on boards but not on the simulator. */
static const int millivolts[] = { 0, 1650, 3300 };

value read_sensor(value channel)
{
    if (Int_val(channel) < 0 || Int_val(channel) > 2) {
        caml_failwith("no such channel");
    }
    return caml_copy_double(millivolts[Int_val(channel)] / 1000.0);
}

/* It allocates twice, so its variables must follow their blocks. */
value fletcher16(value text)
{
    CAMLparam1(text);
    CAMLlocal2(hex, result);
    unsigned low = 0, high = 0;

    for (mlsize_t i = 0; i < caml_string_length(text); i++) {
        low = (low + Byte_u(text, i)) % 255;
        high = (high + low) % 255;
    }
    unsigned sum = high << 8 | low;

    hex = caml_alloc_string(4);
    for (int i = 0; i < 4; i++) {
        Byte(hex, i) = "0123456789abcdef"[sum >> (12 - 4 * i) & 15];
    }
    result = caml_alloc_tuple(2);
    Store_field(result, 0, Val_int(sum));
    Store_field(result, 1, hex);
    CAMLreturn(result);
}
