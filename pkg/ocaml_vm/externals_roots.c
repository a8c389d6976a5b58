/* Global roots, and the memory of C's own heap that they take. */

#include <stdlib.h>

#include "caml/mlvalues.h"

typedef struct {
    ocaml_vm_roots_t link;
    value *variable;
} global_root_t;

void *caml_stat_alloc(size_t size)
{
    void *memory = malloc(size);

    if (memory == NULL && size != 0) {
        caml_raise_out_of_memory();
    }
    return memory;
}

void caml_stat_free(void *memory)
{
    free(memory);
}

/* What points to the link of `variable`, or else to the end of the chain. */
static ocaml_vm_roots_t **_find(const value *variable)
{
    ocaml_vm_roots_t **place = &ocaml_vm_global_roots.next;

    while (*place && (*place)->variables[0] != variable) {
        place = &(*place)->next;
    }
    return place;
}

void caml_register_global_root(value *variable)
{
    ocaml_vm_roots_t **place = _find(variable);

    /* The collector must not move one variable twice. */
    if (*place == NULL) {
        global_root_t *root = caml_stat_alloc(sizeof(*root));
        *root = (global_root_t){ { NULL, &root->variable, 1 }, variable };
        *place = &root->link;
    }
}

void caml_remove_global_root(value *variable)
{
    ocaml_vm_roots_t **place = _find(variable), *link = *place;

    if (link) {
        *place = link->next;
        caml_stat_free(link);
    }
}
