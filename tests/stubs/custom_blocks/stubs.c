#include <caml/custom.h>
#include <caml/fail.h>
#include <caml/memory.h>

#define Number(v) (*(int32_t *)Data_custom_val(v))

static int open_now, most_open, closed_sum;

static void close_handle(value handle)
{
    open_now--;
    closed_sum += Number(handle);
}

static int compare_handles(value a, value b)
{
    if (Number(a) < 0) {
        caml_failwith("no order");
    }
    return Number(a) - Number(b);
}

static intnat hash_handle(value handle)
{
    return Number(handle);
}

static const struct custom_operations operations[] = {
    { .identifier = "handle", .finalize = close_handle, .compare = compare_handles, .hash = hash_handle },
    { "opaque", custom_finalize_default, custom_compare_default, custom_hash_default, custom_serialize_default,
      custom_deserialize_default, custom_compare_ext_default, custom_fixed_length_default },
};

/* There are `limit` handles to be had, or any number if that is 0. */
value open_handle(value number, value limit)
{
    value handle = caml_alloc_custom(&operations[0], sizeof(int32_t), Int_val(limit) != 0, Int_val(limit));

    Number(handle) = Int_val(number);
    if (++open_now > most_open) {
        most_open = open_now;
    }
    return handle;
}

value opaque(value number)
{
    value block = caml_alloc_custom(&operations[1], sizeof(int32_t), 0, 1);

    Number(block) = Int_val(number);
    return block;
}

value number(value block)
{
    return Val_int(Number(block));
}

value figures(value unit)
{
    value result = caml_alloc_tuple(3);

    Store_field(result, 0, Val_int(open_now));
    Store_field(result, 1, Val_int(closed_sum));
    Store_field(result, 2, Val_int(most_open));
    most_open = open_now;
    (void)unit;
    return result;
}
