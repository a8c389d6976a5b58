/**
 * @defgroup    pkg_ocaml_vm OCaml VM
 * @ingroup     pkg
 * @brief       Runs the application's OCaml program
 *
 * The module supplies a `main` that calls ocaml_vm_run(). An application with a `main` of its
 * own calls that function itself. To write externals, include `<caml/mlvalues.h>`.
 * @{
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief   Runs the OCaml program on the calling thread, until it ends
 *
 * The thread needs THREAD_STACKSIZE_MAIN bytes of stack, which the module sets to suit the
 * program. Each call starts the program afresh. Afterwards no interrupt that it armed is still
 * armed, and no bus is locked. If the program is an update on trial, its end reboots the board.
 *
 * @return  the program's exit status, which is 2 after an uncaught exception
 * @retval  -1 if the program is running already
 */
int ocaml_vm_run(void);

/**
 * @brief   Queues an event for the handlers that `Riot.Event.on_post` has registered
 *
 * It does not block, and may be called from an interrupt or from any thread.
 *
 * @param[in] channel   which handlers get the event
 * @param[in] value     their argument, of which OCaml keeps the low 31 bits
 *
 * @retval  false if the queue was full, which the program is told too
 */
bool ocaml_vm_post(uint8_t channel, int32_t value);

/**
 * @brief   Queues a copy of some bytes for the handlers that `Riot.Event.on_bytes` has registered
 *
 * It does not block, and may be called from an interrupt or from any thread. 512 bytes can wait,
 * of which each message takes six more than it has.
 *
 * @retval  false if there was no room, which the program is told too, or if it never uses `on_bytes`
 */
bool ocaml_vm_post_bytes(uint8_t channel, const void *bytes, size_t length);

/**
 * @brief   Why ocaml_vm_ask() has no answer
 */
enum {
    OCAML_VM_NO_HANDLER = -1,       /**< the channel has none now, or the program has ended */
    OCAML_VM_WOULD_DEADLOCK = -2,   /**< this is an interrupt, or the program's own thread */
    OCAML_VM_ANSWER_TOO_LONG = -3,  /**< the handler has run, but there is no room for its answer */
};

/**
 * @brief   Has the handler that `Riot.Event.on_ask` has registered answer a question, and waits for it
 *
 * Threads that ask at once are answered in turn.
 *
 * @param[out] answer   gets the answer, of at most @p room bytes
 *
 * @return  the length of the answer, or one of the negative numbers above
 */
int32_t ocaml_vm_ask(uint8_t channel, const void *question, size_t length, void *answer, size_t room);

#ifdef __cplusplus
}
#endif

/** @} */
