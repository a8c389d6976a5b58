/* The baud rates and frames of each chip's UARTs, and how to stop one. */

#include <stdbool.h>

#include "modules.h"

#ifdef MODULE_PERIPH_UART

#include "board.h"
#include "periph/gpio.h"
#include "periph/uart.h"

#ifdef MODULE_STDIO_UART
#  include "stdio_uart.h"
#endif
#ifdef CPU_FE310
#  include "clk.h"
#endif

/* crates/bindings/src/uart.rs has its twin. */
typedef struct {
    uint32_t clock_hz;
    uint32_t least_divider;
    uint32_t largest_divider;
} rates_t;

unsigned ocaml_vm_uart_count(void)
{
    return UART_NUMOF;
}

bool ocaml_vm_uart_is_stdio(unsigned port)
{
#ifdef MODULE_STDIO_UART
    return UART_DEV(port) == STDIO_UART_DEV;
#else
    (void)port;
    return false;
#endif
}

/* These drivers accept any rate, and cut its divider to fit. For others the clock is 0. */
rates_t ocaml_vm_uart_rates(unsigned port)
{
    (void)port;
#if defined(CPU_STM32) && defined(MODULE_PERIPH_LPUART)
    if (uart_config[port].type == STM32_LPUART) {
        return (rates_t){ 0, 0, 0 };
    }
#endif
#if (defined(CPU_STM32) && !defined(CPU_FAM_STM32MP1)) || defined(CPU_GD32V)
    return (rates_t){ periph_apb_clk(uart_config[port].bus), 16, UINT16_MAX };
#elif defined(MODULE_SAM0_COMMON_PERIPH)
    return (rates_t){ sam0_gclk_freq(uart_config[port].gclk_src), 8, 2 * UINT16_MAX };
#elif defined(CPU_RPX0XX)
    return (rates_t){ 4 * CLOCK_PERIPH, 64, 64 * UINT16_MAX };
#elif defined(CPU_FE310)
    return (rates_t){ coreclk(), 25, UINT16_MAX };
#else
    return (rates_t){ 0, 0, 0 };
#endif
}

/* `parity` is 0 for none, 1 for even and 2 for odd. Tells whether the port has this frame. */
bool ocaml_vm_uart_set_frame(unsigned port, unsigned parity, bool two_stop_bits)
{
#ifdef MODULE_PERIPH_UART_MODECFG
    const uart_parity_t parities[] = { UART_PARITY_NONE, UART_PARITY_EVEN, UART_PARITY_ODD };
    uint32_t tries = 1UL << 21;
    int status;

    /* A newer STM32's driver refuses while the port sends the idle frame with which it begins. */
    do {
        status = uart_mode(UART_DEV(port), UART_DATA_BITS_8, parities[parity],
                           two_stop_bits ? UART_STOP_BITS_2 : UART_STOP_BITS_1);
    } while (status == UART_INTERR && --tries);
    return status == UART_OK;
#else
    (void)port;
    return parity == 0 && !two_stop_bits;
#endif
}

void ocaml_vm_uart_stop(unsigned port)
{
#ifdef MODULE_NRF5X_COMMON_PERIPH
#  ifdef UARTE_PRESENT
    /* A write returns when the DMA has handed over its last byte, which is then still to be sent. */
    uart_config[port].dev->EVENTS_TXSTOPPED = 0;
    uart_config[port].dev->TASKS_STOPTX = 1;
    for (uint32_t turns = 1UL << 18; !uart_config[port].dev->EVENTS_TXSTOPPED && turns; turns--) {}
#  endif
    /* The pin goes back to being a plain output. Low, it would be an endless break. */
    if (gpio_is_valid(uart_config[port].tx_pin)) {
        gpio_set(uart_config[port].tx_pin);
    }
#endif
    uart_poweroff(UART_DEV(port));
}

#endif
