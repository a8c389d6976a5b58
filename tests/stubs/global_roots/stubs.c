#include <caml/custom.h>
#include <caml/memory.h>

static value slots[8];

value keep(value index, value content)
{
    value *slot = &slots[Int_val(index)];

    /* All but the first time it is a root already. */
    caml_register_generational_global_root(slot);
    caml_modify_generational_global_root(slot, content);
    return Val_unit;
}

value kept(value index)
{
    return slots[Int_val(index)];
}

value forget(value index)
{
    caml_remove_global_root(&slots[Int_val(index)]);
    return Val_unit;
}

value update(value index, value content)
{
    caml_modify(&Field(slots[Int_val(index)], 0), content);
    return Val_unit;
}

/* A box owns a root in C's heap, as a binding's wrapper of a callback does. */

static value *root_of(value box)
{
    value *root;

    memcpy(&root, Data_custom_val(box), sizeof(root));
    return root;
}

static void free_box(value box)
{
    caml_remove_global_root(root_of(box));
    caml_stat_free(root_of(box));
}

value box(value content)
{
    static const struct custom_operations operations = { .identifier = "box", .finalize = free_box };
    value *root = caml_stat_alloc(sizeof(*root));

    *root = content;
    caml_register_global_root(root);
    value result = caml_alloc_custom_mem(&operations, sizeof(root), 200);
    memcpy(Data_custom_val(result), &root, sizeof(root));
    return result;
}

value unbox(value box)
{
    return *root_of(box);
}
