/* What RIOT says of a board only through macros, as functions for src/glue.rs. */

#include <stdbool.h>

#include "board.h"
#include "modules.h"
#include "periph_conf.h"

#ifdef MODULE_ZTIMER
#include "ztimer.h"
#endif

/* Keeps the clocks counting between timers, which under ztimer_ondemand they would not. */
void ocaml_vm_hold_clocks(bool hold)
{
    (void)hold;
#if defined(MODULE_ZTIMER_ONDEMAND) && defined(MODULE_ZTIMER_MSEC)
    (hold ? ztimer_acquire : ztimer_release)(ZTIMER_MSEC);
#endif
#if defined(MODULE_ZTIMER_ONDEMAND) && defined(MODULE_ZTIMER_USEC)
    (hold ? ztimer_acquire : ztimer_release)(ZTIMER_USEC);
#endif
}

#ifdef MODULE_PERIPH_I2C
unsigned ocaml_vm_i2c_count(void)
{
    return I2C_NUMOF;
}
#endif

#if defined(MODULE_PERIPH_SPI) && defined(MODULE_PERIPH_GPIO)
#include "periph/spi.h"

unsigned ocaml_vm_spi_count(void)
{
    return SPI_NUMOF;
}

/* Modes and speeds are enumerations on some chips and macros on others. */
void ocaml_vm_spi_acquire(unsigned bus, int port, int number, unsigned mode, unsigned speed)
{
    const spi_mode_t modes[] = { SPI_MODE_0, SPI_MODE_1, SPI_MODE_2, SPI_MODE_3 };
    const spi_clk_t speeds[] = { SPI_CLK_100KHZ, SPI_CLK_400KHZ, SPI_CLK_1MHZ, SPI_CLK_5MHZ,
                                 SPI_CLK_10MHZ };

    spi_acquire(SPI_DEV(bus), GPIO_PIN(port, number), modes[mode], speeds[speed]);
}
#endif

#ifdef MODULE_PERIPH_UART
#include "periph/uart.h"
#ifdef MODULE_STDIO_UART
#include "stdio_uart.h"
#endif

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
#endif

#ifdef MODULE_PERIPH_ADC
unsigned ocaml_vm_adc_count(void)
{
    return ADC_NUMOF;
}
#endif

#ifdef MODULE_PERIPH_PWM
unsigned ocaml_vm_pwm_count(void)
{
    return PWM_NUMOF;
}

/* The most steps a second that the driver accepts without an assertion. */
uint32_t ocaml_vm_pwm_clock(unsigned device)
{
#ifdef CPU_STM32
    return device < PWM_NUMOF ? periph_timer_clk(pwm_config[device].bus) : 0;
#else
    (void)device;
    return UINT32_MAX;
#endif
}
#endif

#ifdef MODULE_PERIPH_WDT
#include "periph/wdt.h"
#include "time_units.h"

bool ocaml_vm_watchdog_accepts(uint32_t timeout_ms)
{
#ifdef MODULE_NRF5X_COMMON_PERIPH
    /* Its stated limit is in the wrong unit, and from here on the driver's product overflows. */
    if (timeout_ms > UINT32_MAX >> 15) {
        return false;
    }
#endif
    return timeout_ms > NWDT_TIME_LOWER_LIMIT && timeout_ms < NWDT_TIME_UPPER_LIMIT;
}
#endif

#ifdef MODULE_PERIPH_CPUID
unsigned ocaml_vm_cpuid_length(void)
{
    return CPUID_LEN;
}
#endif
