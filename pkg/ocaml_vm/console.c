/*
 * Tells the event loop of standard input. Every stdio backend writes to one pipe, and ignores
 * bytes that it refuses. For a program that uses Riot.Console, the linker sends those writes here.
 */

#include "stdio_base.h"

#ifdef MODULE_STDIN

void ocaml_vm_input_arrived(uint32_t dropped);
int __real_isrpipe_write(isrpipe_t *pipe, const uint8_t *bytes, size_t length);
int __real_isrpipe_write_one(isrpipe_t *pipe, uint8_t byte);

int __wrap_isrpipe_write(isrpipe_t *pipe, const uint8_t *bytes, size_t length)
{
    int stored = __real_isrpipe_write(pipe, bytes, length);

    if (pipe == &stdin_isrpipe) {
        ocaml_vm_input_arrived(length - stored);
    }
    return stored;
}

int __wrap_isrpipe_write_one(isrpipe_t *pipe, uint8_t byte)
{
    int status = __real_isrpipe_write_one(pipe, byte);

    if (pipe == &stdin_isrpipe) {
        ocaml_vm_input_arrived(status < 0);
    }
    return status;
}

#endif
