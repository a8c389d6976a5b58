/*
 * An nRF's watchdog runs on through a reset, and ignores any new setting. It would reset a new program
 * that has none, or another time-out, so no such update could pass its trial. In a firmware that takes
 * updates, one timer therefore feeds that watchdog, and another imitates the one that the program starts.
 * The real one still bites if interrupts stop.
 */

#if defined(OCAML_VM_UPDATE_BYTES) && defined(MODULE_PERIPH_WDT)

#include <stdbool.h>
#include <stdint.h>

#include "cpu.h"
#include "periph/pm.h"
#include "periph/wdt.h"
#include "ztimer.h"

#if defined(MODULE_NRF5X_COMMON_PERIPH) && defined(NRF_WDT)

#define TICKS_PER_MS 33
#define OURS 0x0ca31f00

/* In src/services/watchdog.rs. */
void ocaml_vm_note_watchdog(void);

/* A watchdog that C code or a bootloader has started is theirs to feed. */
__attribute__((section(".noinit"))) static uint32_t _owner;
static bool _is_adopted;
/* Of the imitation, or 0. */
static uint32_t _timeout_ms;

/* Early, since erasing flash holds the timer up. */
static void _feed(void *timer)
{
    wdt_kick();
    ztimer_set(ZTIMER_MSEC, timer, 1 + NRF_WDT->CRV / (8 * TICKS_PER_MS));
}

static void _bite(void *argument)
{
    (void)argument;
    ocaml_vm_note_watchdog();
    pm_reboot();
}

/* Takes over the watchdog of the program before the reset, if it still runs. */
void ocaml_vm_watchdog_adopt(void)
{
    static ztimer_t feeder = { .callback = _feed, .arg = &feeder };

    if (!NRF_WDT->RUNSTATUS) {
        _owner = 0;
    }
    else if (_owner == OURS) {
        _is_adopted = true;
        _feed(&feeder);
    }
}

void ocaml_vm_watchdog_kick(void)
{
    static ztimer_t imitation = { .callback = _bite };

    wdt_kick();
    if (_timeout_ms != 0) {
        ztimer_set(ZTIMER_MSEC, &imitation, _timeout_ms);
    }
}

/* The program starts its watchdog. Tells whether the imitation serves for that. */
bool ocaml_vm_watchdog_imitate(uint32_t timeout_ms)
{
    if (_is_adopted) {
        _timeout_ms = timeout_ms;
        ocaml_vm_watchdog_kick();
    }
    else if (!NRF_WDT->RUNSTATUS) {
        _owner = OURS;
    }
    return _is_adopted;
}

#else

void ocaml_vm_watchdog_adopt(void)
{
}

void ocaml_vm_watchdog_kick(void)
{
    wdt_kick();
}

#endif

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_kept_watchdog;
#endif
