/*
 * Seeds RIOT's random numbers on a chip that has no generator, so that they differ at each boot.
 * The noise is what RAM holds when the power comes on, which RIOT's puf_sram has hashed.
 */

#include "cpu_conf.h"

#if defined(MODULE_PUF_SRAM) && defined(MODULE_RANDOM) && !defined(MODULE_AUTO_INIT_RANDOM)

#include "auto_init_priorities.h"
#include "auto_init_utils.h"
#include "luid.h"
#include "puf_sram.h"
#include "random.h"

/* It is odd, so a seed comes again only after 2^32 resets. */
#define STEP 0x9e3779b9

/* A reset leaves it alone. */
PUF_SRAM_ATTRIBUTES static uint32_t _seed;

/* At a reset RIOT would print a warning, and keep only 23 bits of the noise. */
static void _seed_random(void)
{
    if (puf_sram_state == 0) {
        luid_base(&_seed, sizeof(_seed));
        _seed ^= puf_sram_seed;
    }
    random_init(_seed += STEP);
}

AUTO_INIT(_seed_random, AUTO_INIT_PRIO_MOD_RANDOM);

#endif
