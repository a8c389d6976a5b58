/* Where the program's files are, which RIOT tells only through macros. src/services/files.rs mounts them. */

#include <stddef.h>

#ifdef MODULE_VFS

#include "vfs_default.h"

/* Where relative paths start. */
const char *ocaml_vm_data_directory(void)
{
    return VFS_DEFAULT_DATA;
}

#if defined(CONFIG_SLOT_AUX_LEN) && defined(MODULE_MTD_FLASHPAGE) && defined(MODULE_LITTLEFS2)
#  include "mtd_flashpage.h"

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

/* The file system in RIOT's auxiliary slot, or NULL if no flash is set aside for one. */
vfs_mount_t *const ocaml_vm_slot = &_slot;
#else
vfs_mount_t *const ocaml_vm_slot = NULL;
#endif

#endif
