/*
 * Acquiring an SPI bus, at a clock that the chip has. Asked for another, most drivers pick a faster
 * one.
 */

#include "modules.h"

#if defined(MODULE_PERIPH_SPI) && defined(MODULE_PERIPH_GPIO)

#include "board.h"
#include "macros/units.h"
#include "periph/spi.h"
#include "prescaler.h"
#include "thread.h"

#ifdef CPU_RPX0XX
#  include "io_reg.h"
#endif
#ifdef CPU_QN908X
#  include "vendor/drivers/fsl_clock.h"
#endif

unsigned ocaml_vm_spi_count(void)
{
    return SPI_NUMOF;
}

prescaler_t ocaml_vm_spi_prescaler(unsigned bus)
{
    (void)bus;
#if defined(MODULE_NRF5X_COMMON_PERIPH)
    return (prescaler_t){ MHZ(8), 0, 0x7f };
#elif defined(CPU_STM32) || defined(CPU_GD32V)
    return (prescaler_t){ periph_apb_clk(spi_config[bus].apbbus) / 2, 0, 0xff };
#elif defined(MODULE_SAM0_COMMON_PERIPH)
    return (prescaler_t){ sam0_gclk_freq(spi_config[bus].gclk_src) / 2, 256, 0 };
#elif defined(CPU_SAM3)
    return (prescaler_t){ CLOCK_CORECLOCK, 255, 0 };
#elif defined(CPU_QN908X)
    return (prescaler_t){ CLOCK_GetFreq(kCLOCK_BusClk), 65536, 0 };
#elif defined(CPU_RPX0XX)
    return (prescaler_t){ CLOCK_PERIPH / 2, 256, 0xfff };
#else
    /* This has each of RIOT's five speeds. */
    return (prescaler_t){ MHZ(10), 100, 0 };
#endif
}

static spi_clk_t _clock(uint32_t hz)
{
#if defined(MODULE_NRF5X_COMMON_PERIPH)
    return hz / KHZ(125) * SPI_FREQUENCY_FREQUENCY_K125;
#elif defined(CPU_STM32) || defined(CPU_GD32V) || defined(MODULE_SAM0_COMMON_PERIPH) \
    || defined(CPU_SAM3) || defined(CPU_QN908X)
    return hz;
#else
#  ifdef CPU_CC2538
    /* Its "5 MHz" are 5.3. */
    hz -= hz == MHZ(5);
#  endif
    return hz >= MHZ(10) ? SPI_CLK_10MHZ
         : hz >= MHZ(5) ? SPI_CLK_5MHZ
         : hz >= MHZ(1) ? SPI_CLK_1MHZ
         : hz >= KHZ(400) ? SPI_CLK_400KHZ
         : SPI_CLK_100KHZ;
#endif
}

void ocaml_vm_spi_give_way(unsigned bus);
void __real_spi_acquire(spi_t bus, spi_cs_t chip_select, spi_mode_t mode, spi_clk_t clock);

static kernel_pid_t _program = KERNEL_PID_UNDEF;

/*
 * A C driver is about to wait for this bus. On the program's own thread, that would be for ever
 * if the program is in a transaction.
 */
void ocaml_vm_spi_wanted(unsigned bus)
{
    if (thread_getpid() == _program) {
        ocaml_vm_spi_give_way(bus);
    }
}

/* The linker sends the calls of C drivers here. */
void __wrap_spi_acquire(spi_t bus, spi_cs_t chip_select, spi_mode_t mode, spi_clk_t clock)
{
    ocaml_vm_spi_wanted(bus);
    __real_spi_acquire(bus, chip_select, mode, clock);
}

/* `hz` is one of the prescaler's clocks. */
void ocaml_vm_spi_acquire(unsigned bus, gpio_t chip_select, unsigned mode, uint32_t hz)
{
    /* These are an enumeration on some chips and macros on others. */
    const spi_mode_t modes[] = { SPI_MODE_0, SPI_MODE_1, SPI_MODE_2, SPI_MODE_3 };

    _program = thread_getpid();
    __real_spi_acquire(SPI_DEV(bus), chip_select, modes[mode], _clock(hz));
#ifdef CPU_RPX0XX
    /* The driver takes only the five speeds, and rounds most of them up. */
    SPI0_Type *spi = spi_config[bus].dev;
    uint32_t divider = CLOCK_PERIPH / 2 / hz;
    uint32_t coarse = (divider + 255) / 256;

    io_reg_atomic_clear(&spi->SSPCR1, SPI0_SSPCR1_SSE_Msk);
    spi->SSPCPSR = 2 * coarse;
    io_reg_write_dont_corrupt(&spi->SSPCR0, (divider / coarse - 1) << SPI0_SSPCR0_SCR_Pos,
                              SPI0_SSPCR0_SCR_Msk);
    io_reg_atomic_set(&spi->SSPCR1, SPI0_SSPCR1_SSE_Msk);
#endif
}

#endif
