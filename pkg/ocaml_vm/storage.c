/* Where the program's files are: on the board's own file system, or in RIOT's auxiliary slot. */

#include <stdbool.h>

#ifdef MODULE_VFS

#include "vfs_default.h"

/* Where relative paths start. */
const char *ocaml_vm_data_directory(void)
{
    return VFS_DEFAULT_DATA;
}

#if defined(CONFIG_SLOT_AUX_LEN) && defined(MODULE_MTD_FLASHPAGE) && defined(MODULE_LITTLEFS2)

#include <errno.h>

#include "mtd_flashpage.h"

/* littlefs would take a whole flash page for each of these, and allocates them on the heap. */
static littlefs2_desc_t _littlefs = {
    .dev = &mtd_flash_aux_slot.base,
    .config = { .read_size = 32, .prog_size = 32, .cache_size = 256 },
};

static vfs_mount_t _slot = {
    .fs = &littlefs2_file_system,
    .mount_point = VFS_DEFAULT_DATA,
    .private_data = &_littlefs,
};

static void _mount_slot(void)
{
    /* This is the answer for flash that holds no littlefs. No other failure may cost the files. */
    if (vfs_mount(&_slot) == -ENODEV && vfs_format(&_slot) == 0) {
        vfs_mount(&_slot);
    }
}

#else
#  define _mount_slot()
#endif

static bool _any_mounted(void)
{
    vfs_DIR root = { 0 };

    return vfs_iterate_mount_dirs(&root) && vfs_closedir(&root) == 0;
}

/* Mounts the slot, unless the board has mounted something. False if there is no file system. */
bool ocaml_vm_mount_storage(void)
{
    static bool mounted;

    if (!mounted && !_any_mounted()) {
        _mount_slot();
    }
    mounted = mounted || _any_mounted();
    return mounted;
}

#endif
