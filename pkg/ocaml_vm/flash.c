/*
 * The linker sends everyone's writes to flash here, for two reasons. No driver expects a second caller,
 * and the serial link's thread may interrupt a file system's write. And a Kinetis faults if an
 * interrupt fetches its code from flash that is busy, which its driver does not prevent.
 */

#ifdef OCAML_VM_GUARD_FLASH

#include "irq.h"
#include "mutex.h"
#include "periph/flashpage.h"

#ifdef CPU_KINETIS
#  define ENTER() const unsigned state = irq_disable()
#  define LEAVE() irq_restore(state)
#else
static mutex_t _flash = MUTEX_INIT;

#  define ENTER() mutex_lock(&_flash)
#  define LEAVE() mutex_unlock(&_flash)
#endif

#define IN_TURN(name, parameters, arguments) \
    void __real_##name parameters;           \
    void __wrap_##name parameters            \
    {                                        \
        ENTER();                             \
        __real_##name arguments;             \
        LEAVE();                             \
    }

IN_TURN(flashpage_erase, (unsigned page), (page))
IN_TURN(flashpage_write, (void *to, const void *bytes, size_t length), (to, bytes, length))

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_flash_guard;
#endif
