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

#ifdef __cplusplus
}
#endif

/** @} */
