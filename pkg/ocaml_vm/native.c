/*
 * What a chip keeps through a reset, on RIOT's `native`, where a reboot starts the executable anew.
 * With a VFS, RIOT takes over `open`, `close` and their like, so this file uses none of those.
 */

#ifdef CPU_NATIVE

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "native_internal.h"

/* An open file without a name outlasts a reboot, but not the process. */
#define RETAINED_FILE 917
#define RETAINED_BYTES 4096

static void *_map(int file, void *place, size_t length, const char *name)
{
    void *memory = MAP_FAILED;

    if (file >= 0 && ftruncate(file, length) == 0) {
        memory = mmap(place, length, PROT_READ | PROT_WRITE, MAP_SHARED | (place ? MAP_FIXED : 0),
                      file, 0);
    }
    if (memory == MAP_FAILED) {
        err(EXIT_FAILURE, "cannot use %s", name);
    }
    return memory;
}

/* A page of RAM that a reset leaves alone. Its last bytes tell the file from one that was inherited. */
char *ocaml_vm_retained(void)
{
    static const char mark[] = "ocaml_vm";
    static char *page;

    if (!page) {
        const off_t mark_at = RETAINED_BYTES - sizeof(mark);
        char found[sizeof(mark)];
        int file = RETAINED_FILE;

        _native_syscall_enter();
        if (pread(file, found, sizeof(found), mark_at) != sizeof(found) ||
            memcmp(found, mark, sizeof(mark)) != 0) {
            FILE *fresh = tmpfile();

            file = fresh ? dup2(fileno(fresh), RETAINED_FILE) : -1;
        }
        page = _map(file, NULL, RETAINED_BYTES, "a temporary file");
        memcpy(page + mark_at, mark, sizeof(mark));
        _native_syscall_leave();
    }
    return page;
}

/* Makes whole pages of memory those of the file beside the executable. */
void ocaml_vm_map_flash(void *place, size_t length)
{
    static const char ending[] = ".flash";
    char path[strlen(_native_argv[0]) + sizeof(ending)];

    strcat(strcpy(path, _native_argv[0]), ending);
    _native_syscall_enter();
    _map(openat(AT_FDCWD, path, O_RDWR | O_CREAT | O_CLOEXEC, 0666), place, length, path);
    _native_syscall_leave();
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_not_native;
#endif
