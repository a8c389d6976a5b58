/* Where the program's files are, which RIOT tells only through macros. src/services/files.rs uses these. */

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#ifdef MODULE_VFS

#include "vfs_default.h"

/* Where relative paths start. */
const char *ocaml_vm_data_directory(void)
{
    return VFS_DEFAULT_DATA;
}

/* Gives the number of the mount that holds `path`, and the length of its folder's path, 0 for "/".
 * Gives -ENOENT if there is no such mount, and -ENOSYS if there is none at all. */
int ocaml_vm_mount_of(const char *path, unsigned *root, bool *is_fat)
{
    int found = -ENOSYS;
    vfs_DIR folder = { 0 };

    for (int number = 0; vfs_iterate_mount_dirs(&folder); number++) {
        const vfs_mount_t *mount = folder.mp;
        size_t length = mount->mount_point_len > 1 ? mount->mount_point_len : 0;
        bool holds = strncmp(path, mount->mount_point, length) == 0 &&
                     (path[length] == '/' || path[length] == '\0');

        if (holds && (found < 0 || length >= *root)) {
            found = number;
            *root = length;
#ifdef MODULE_FATFS_VFS
            *is_fat = mount->fs == &fatfs_file_system;
#else
            *is_fat = false;
#endif
        }
        else if (found < 0) {
            found = -ENOENT;
        }
    }
    return found;
}

/* Mounts each littlefs anew, in place. The VFS would refuse that while a file is open. */
void ocaml_vm_reload_volumes(void)
{
#ifdef MODULE_LITTLEFS2
    vfs_DIR folder = { 0 };

    while (vfs_iterate_mount_dirs(&folder)) {
        if (folder.mp->fs == &littlefs2_file_system) {
            littlefs2_desc_t *volume = folder.mp->private_data;

            mutex_lock(&volume->lock);
            struct lfs_mlist *open_files = volume->fs.mlist;
            /* With the caches that it has, it needs no memory. */
            volume->config.read_buffer = volume->fs.rcache.buffer;
            volume->config.prog_buffer = volume->fs.pcache.buffer;
            lfs_mount(&volume->fs, &volume->config);
            volume->fs.mlist = open_files;
            mutex_unlock(&volume->lock);
        }
    }
#endif
}

#ifdef OCAML_VM_SLOT
#  include "macros/utils.h"
#  include "mtd_flashpage.h"

/* littlefs would take a whole page for each of these, and allocates its caches on the heap. */
static littlefs2_desc_t _littlefs = {
    .dev = &mtd_flash_aux_slot.base,
    .config = { .read_size = 32, .prog_size = 32, .cache_size = MIN(256, FLASHPAGE_SIZE) },
};

static vfs_mount_t _slot = {
    .fs = &littlefs2_file_system,
    .mount_point = VFS_DEFAULT_DATA,
    .private_data = &_littlefs,
};

_Static_assert(CONFIG_SLOT_AUX_LEN >= 2 * FLASHPAGE_SIZE,
               "SLOT_AUX_LEN is too small: files need at least two pages of flash");

/* The pages of RIOT's auxiliary slot. */
void ocaml_vm_slot_pages(uint32_t *first, uint32_t *end)
{
    *first = CONFIG_SLOT_AUX_OFFSET / FLASHPAGE_SIZE;
    *end = *first + CONFIG_SLOT_AUX_LEN / FLASHPAGE_SIZE;
}

int ocaml_vm_slot_mount(void)
{
    return vfs_mount(&_slot);
}

int ocaml_vm_slot_format(void)
{
    return vfs_format(&_slot);
}

/* Copies the first bytes of a page. */
void ocaml_vm_flash_read(uint32_t page, uint8_t *bytes, size_t count)
{
    memcpy(bytes, flashpage_addr(page), count);
}

void ocaml_vm_flash_erase(uint32_t page)
{
    flashpage_erase(page);
}
#endif

#endif
