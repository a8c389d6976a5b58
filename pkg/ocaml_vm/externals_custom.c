/* Custom blocks. crates/vm/src/collector/externals.rs is the VM's side. */

#include "caml/custom.h"

/* `kind::OF_C` in crates/image. */
#define KIND_OF_C       (-1)
/* All of a resource, in the units of `_taken`. */
#define WHOLE           (1UL << 30)

/* The order of `Custom` in the VM. */
enum { FINALISE, COMPARE, HASH };

/* How much of their resources new blocks have taken since the last collection for that reason. */
static uint32_t _taken;
/* Whether the running operation exists and has come to its end. */
static bool _is_done;

static value _apply(value operation, value a, value b)
{
    const struct custom_operations *of_a = Custom_ops_val(a), *of_b = Custom_ops_val(b);
    int32_t result = 0;

    if (operation == FINALISE) {
        of_a->finalize(a);
    }
    else if (operation == HASH && of_a->hash) {
        result = of_a->hash(a);
    }
    else if (operation == COMPARE && of_a->compare != of_b->compare) {
        result = strcmp(of_a->identifier, of_b->identifier) < 0 ? -1 : 1;
    }
    else if (operation == COMPARE && of_a->compare) {
        result = of_a->compare(a, b);
    }
    else {
        return 0;
    }
    _is_done = true;
    return result;
}

/* An operation runs in the middle of a collection or a comparison, so its call leads to these. */

static value _allocate_nothing(ocaml_vm_call_t *call, uint32_t size, uint8_t tag)
{
    (void)call, (void)size, (void)tag;
    return 0;
}

static void _store_int(ocaml_vm_call_t *call, value block, uint32_t index, value field)
{
    (void)call;
    if (Is_block(field)) {
        caml_raise_out_of_memory();
    }
    Field(block, index) = field;
}

static void _raise_nothing(ocaml_vm_call_t *call, uint32_t exception, value argument)
{
    (void)call, (void)exception, (void)argument;
}

static void _pin_nothing(ocaml_vm_call_t *call, value block)
{
    (void)call, (void)block;
}

static bool _operate(char *base, uint32_t operation, value a, value b, int32_t *result)
{
    ocaml_vm_call_t *interrupted = ocaml_vm_current_call;
    ocaml_vm_roots_t *roots = NULL;
    ocaml_vm_kept_t kept = { .global_roots = &ocaml_vm_global_roots };
    ocaml_vm_call_t call = {
        .base = base, .roots = &roots, .kept = &kept,
        .allocate = _allocate_nothing, .store = _store_int, .raise = _raise_nothing, .pin = _pin_nothing,
    };
    value arguments[] = { operation, a, b };

    _is_done = false;
    *result = ocaml_vm_call_external(&call, (void (*)(void))_apply, arguments, 3);
    ocaml_vm_current_call = interrupted;
    return _is_done;
}

value caml_alloc_custom(const struct custom_operations *operations, uintnat size, mlsize_t used,
                        mlsize_t most)
{
    ocaml_vm_call_t *call = ocaml_vm_current_call;

    if (operations->finalize && used != 0) {
        _taken += used >= most ? WHOLE : WHOLE / (most / used);
        if (_taken >= WHOLE && call->collect) {
            _taken = 0;
            call->collect(call);
        }
    }

    value block = caml_alloc_small(OCAML_VM_CUSTOM_DATA + size / 4 + (size % 4 != 0), Custom_tag);
    Field(block, 0) = Val_int(KIND_OF_C);
    memcpy(&Field(block, OCAML_VM_CUSTOM_OPERATIONS), &operations, sizeof(operations));
    memset(Data_custom_val(block), 0, size);
    call->kept->operate = _operate;
    if (operations->finalize) {
        call->finalise(call, block);
    }
    return block;
}
