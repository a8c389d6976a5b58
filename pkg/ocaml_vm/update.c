/*
 * The flash, the cryptography and the timer that src/services/update.rs uses.
 * The crate ocaml-riot-update has the rules.
 */

#ifdef OCAML_VM_UPDATE_BYTES

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "hashes/sha256.h"
#include "mutex.h"
#include "periph/flashpage.h"
#include "periph/pm.h"
#include "ztimer.h"

#ifdef MODULE_MONOCYPHER
#  include "monocypher-ed25519.h"
#endif

/* The most that is written or hashed at once. */
#define UNIT 64
#define SLOT_PAGES ((OCAML_VM_UPDATE_BYTES + FLASHPAGE_SIZE - 1) / FLASHPAGE_SIZE)
#define SLOT_BYTES (SLOT_PAGES * FLASHPAGE_SIZE)

_Static_assert(16 % FLASHPAGE_WRITE_BLOCK_SIZE == 0 && FLASHPAGE_SIZE % UNIT == 0,
               "this chip's flash cannot hold updates, which are written in pieces of 16 bytes");

#ifdef CPU_NATIVE
/* RIOT's flash here is small and is lost at a reboot, so a file stands in. See native.c. */
#  define HOST_PAGE 0x10000
void ocaml_vm_map_flash(void *place, size_t length);

_Static_assert(SLOT_BYTES <= 0xf0000, "OCAML_UPDATE_SIZE is at most 960K on native");

static uint8_t *_slots(void)
{
    __attribute__((aligned(HOST_PAGE)))
    static uint8_t slots[(2 * SLOT_BYTES + HOST_PAGE - 1) / HOST_PAGE * HOST_PAGE];
    static bool is_mapped;

    if (!is_mapped) {
        ocaml_vm_map_flash(slots, sizeof(slots));
        is_mapped = true;
    }
    return slots;
}
#else
/* They follow the firmware, so the files' slot at the end of the flash stays where it is. */
FLASH_WRITABLE_INIT(ocaml_vm_slots, (2 * SLOT_PAGES));

static uint8_t *_slots(void)
{
    uint8_t *slots = (uint8_t *)ocaml_vm_slots;

    /* The compiler must not take them for the zeros that they are declared as. */
    __asm__ ("" : "+r" (slots));
    return slots;
}
#endif

/* Slot 0 or 1. */
uint8_t *ocaml_vm_update_slot(uint32_t slot, size_t *length)
{
    *length = SLOT_BYTES;
    return _slots() + slot * SLOT_BYTES;
}

size_t ocaml_vm_update_page_bytes(void)
{
    return FLASHPAGE_SIZE;
}

uint8_t ocaml_vm_update_erased_byte(void)
{
    return FLASHPAGE_ERASE_STATE;
}

void ocaml_vm_update_erase(uint8_t *page)
{
#ifdef CPU_NATIVE
    memset(page, FLASHPAGE_ERASE_STATE, FLASHPAGE_SIZE);
#else
    flashpage_erase(flashpage_page(page));
#endif
}

/* `length` is 16 or a unit. */
void ocaml_vm_update_write(uint8_t *to, const uint8_t *bytes, size_t length)
{
#ifdef CPU_NATIVE
    memcpy(to, bytes, length);
#else
    /* The drivers want their source aligned, and in RAM. */
    uint64_t copy[UNIT / sizeof(uint64_t)];

    memcpy(copy, bytes, length);
    flashpage_write(to, copy, length);
#endif
}

/* Hashes what `fill` puts in a unit, until it gives 0 for the length. */
void ocaml_vm_update_hash(uint8_t *digest, size_t (*fill)(void *, uint8_t *), void *argument)
{
    sha256_context_t context;
    uint8_t piece[UNIT] = { 0 };

    sha256_init(&context);
    for (size_t length; (length = fill(argument, piece)) != 0;) {
        sha256_update(&context, piece, length);
    }
    sha256_final(&context, digest);
}

#ifdef MODULE_MONOCYPHER
bool ocaml_vm_update_is_signed(const uint8_t *key, const uint8_t *message, size_t length,
                               const uint8_t *signature)
{
    return crypto_ed25519_check(signature, key, message, length) == 0;
}
#else
/* A firmware without a key never asks. */
bool ocaml_vm_update_is_signed(const uint8_t *key, const uint8_t *message, size_t length,
                               const uint8_t *signature)
{
    (void)key, (void)message, (void)length, (void)signature;
    return false;
}
#endif

/* The program's thread and the link's share the updater. */
void ocaml_vm_update_lock(bool lock)
{
    static mutex_t updating = MUTEX_INIT;

    if (lock) {
        mutex_lock(&updating);
    }
    else {
        mutex_unlock(&updating);
    }
}

void ocaml_vm_note_trial_expired(void);

/* It runs in an interrupt, since the program may never yield. */
static void _expire(void *argument)
{
    (void)argument;
    ocaml_vm_note_trial_expired();
    pm_reboot();
}

/* Resets the board after so long, or with 0 calls that off. */
void ocaml_vm_update_set_trial(uint32_t ms)
{
    static ztimer_t trial = { .callback = _expire };

    if (ms != 0) {
        ztimer_set(ZTIMER_MSEC, &trial, ms);
    }
    else {
        ztimer_remove(ZTIMER_MSEC, &trial);
    }
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_updates;
#endif
