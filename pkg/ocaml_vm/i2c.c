/* One I2C transfer, as long as the chip can make it. Two of RIOT's drivers stop at 255 bytes. */

#include <errno.h>
#include <stdbool.h>

#include "modules.h"

#ifdef MODULE_PERIPH_I2C

#include "cpu.h"
#include "periph/i2c.h"
#include "periph_conf.h"

#define SHORT_BYTES (255U)

#if defined(MODULE_NRF5X_COMMON_PERIPH) && !defined(CPU_FAM_NRF51)
#  define HAS_TWIM 1
#endif

unsigned ocaml_vm_i2c_count(void)
{
#if defined(MODULE_PIO_I2C) && defined(PIO_I2C_NUMOF)
    return I2C_NUMOF + PIO_I2C_NUMOF;
#else
    return I2C_NUMOF;
#endif
}

#ifdef MODULE_PERIPH_SPI
/* Whether the two buses are one piece of hardware, with one lock. */
bool ocaml_vm_i2c_is_spi(unsigned i2c, unsigned spi)
{
#  ifdef HAS_TWIM
    return (uintptr_t)i2c_config[i2c].dev == (uintptr_t)spi_config[spi].dev;
#  else
    (void)i2c;
    (void)spi;
    return false;
#  endif
}
#endif

/* Whether i2c_read_regs() can send this prefix. The nRF51's takes no notice if that fails. */
static bool _is_register(size_t length)
{
    return !IS_ACTIVE(CPU_FAM_NRF51) && (length == 1 || length == 2);
}

static int _read_register(i2c_t bus, uint8_t address, const uint8_t *bytes, size_t length,
                          uint8_t *room, size_t wanted)
{
    uint16_t number = length == 1 ? bytes[0] : bytes[0] << 8 | bytes[1];

    return i2c_read_regs(bus, address, number, room, wanted, length == 1 ? 0 : I2C_REG16);
}

#ifdef HAS_TWIM

/* Turns of a polling loop that outlast a byte at 100 kHz. */
#  define TURNS_PER_BYTE    (4096U)
/* A device may hold the clock for as long as this many bytes take: over a tenth of a second. */
#  define PAUSE_BYTES       (1024U)

static void _await_end(NRF_TWIM_Type *twim, uint32_t turns)
{
    while (!twim->EVENTS_STOPPED && !twim->EVENTS_ERROR && turns--) {}
}

/* The whole transfer as one job of the DMA. The driver's interrupts are off between its own. */
static int _run_dma(NRF_TWIM_Type *twim, uint8_t address, const uint8_t *bytes, size_t length,
                    uint8_t *room, size_t wanted)
{
    if ((length | wanted) >> TWIM0_EASYDMA_MAXCNT_SIZE) {
        return -EMSGSIZE;
    }
    if (length && (uintptr_t)bytes - CPU_RAM_BASE >= CPU_RAM_SIZE) {
        return -EFAULT;
    }
    twim->ADDRESS = address;
    twim->TXD.PTR = length ? (uintptr_t)bytes : CPU_RAM_BASE;
    twim->TXD.MAXCNT = length;
    twim->RXD.PTR = wanted ? (uintptr_t)room : CPU_RAM_BASE;
    twim->RXD.MAXCNT = wanted;
    twim->SHORTS = wanted ? TWIM_SHORTS_LASTTX_STARTRX_Msk | TWIM_SHORTS_LASTRX_STOP_Msk
                          : TWIM_SHORTS_LASTTX_STOP_Msk;
    /* The DMA reads and writes memory behind the compiler's back. */
    __DMB();
    if (wanted && !length) {
        twim->TASKS_STARTRX = 1;
    }
    else {
        twim->TASKS_STARTTX = 1;
    }
    if (!length && !wanted) {
        /* There is no last byte that would set the stop off. */
        twim->TASKS_STOP = 1;
    }
    _await_end(twim, (length + wanted + PAUSE_BYTES) * TURNS_PER_BYTE);

    int status = twim->EVENTS_ERROR ? -ENXIO : twim->EVENTS_STOPPED ? 0 : -ETIMEDOUT;

    twim->EVENTS_ERROR = 0;
    if (!twim->EVENTS_STOPPED) {
        twim->TASKS_STOP = 1;
        _await_end(twim, TURNS_PER_BYTE / 8);
    }
    twim->ERRORSRC = TWIM_ERRORSRC_ANACK_Msk | TWIM_ERRORSRC_DNACK_Msk;
    twim->EVENTS_STOPPED = 0;
    __DMB();
    return status;
}

/*
 * The driver does what it can in one call, since it lets the CPU sleep. It never gets a write
 * without a stop: it takes the events of an earlier write for the end of that one.
 */
static int _transfer(i2c_t bus, uint8_t address, const uint8_t *bytes, size_t length,
                     uint8_t *room, size_t wanted)
{
    NRF_TWIM_Type *twim = i2c_config[bus].dev;

    twim->EVENTS_STOPPED = 0;
    twim->EVENTS_ERROR = 0;
    if (length <= SHORT_BYTES && wanted <= SHORT_BYTES) {
        if (length && !wanted) {
            return i2c_write_bytes(bus, address, bytes, length, 0);
        }
        if (wanted && !length) {
            return i2c_read_bytes(bus, address, room, wanted, 0);
        }
        if (_is_register(length)) {
            return _read_register(bus, address, bytes, length, room, wanted);
        }
    }
    return _run_dma(twim, address, bytes, length, room, wanted);
}

#else

#  if defined(CPU_STM32) && defined(PERIPH_I2C_MAX_BYTES_PER_FRAME)
/* The newer STM32s count 255 bytes at a time, and go on without a start if told to reload. */
#    define RELOADS 1
#    define PIECE_BYTES SHORT_BYTES

static int _await(I2C_TypeDef *i2c, uint32_t flag)
{
    for (uint32_t turns = 1UL << 20; turns; turns--) {
        uint32_t state = i2c->ISR;

        if (state & (I2C_ISR_NACKF | I2C_ISR_ARLO | I2C_ISR_BERR)) {
            /* The hardware sends the stop. Releasing the bus resets it, flags and all. */
            for (turns = 1UL << 16; i2c->ISR & I2C_ISR_BUSY && turns; turns--) {}
            return state & I2C_ISR_NACKF ? -ENXIO : -EAGAIN;
        }
        if (state & flag) {
            return 0;
        }
    }
    return -ETIMEDOUT;
}

/* A piece that another will follow. The driver reloads only when it reads. */
static int _write_piece(i2c_t bus, uint8_t address, const uint8_t *bytes, uint8_t flags)
{
    I2C_TypeDef *i2c = i2c_config[bus].dev;

    i2c->CR2 = address << 1 | PIECE_BYTES << I2C_CR2_NBYTES_Pos | I2C_CR2_RELOAD
             | (flags & I2C_NOSTART ? 0 : I2C_CR2_START);
    for (unsigned i = 0; i < PIECE_BYTES; i++) {
        int status = _await(i2c, I2C_ISR_TXIS);

        if (status < 0) {
            return status;
        }
        i2c->TXDR = bytes[i];
    }
    return _await(i2c, I2C_ISR_TCR);
}
#  else
#    define PIECE_BYTES SIZE_MAX
#  endif

/* These drivers can send an address alone. Others insist on a byte. */
#  if defined(CPU_STM32) || defined(CPU_RPX0XX) || defined(CPU_KINETIS)
#    define SENDS_NOTHING 1
#  endif

#  ifdef CPU_RPX0XX
/* The driver repeats a start only on this flag, which its header lacks. */
#    define REPEATED_START 0x40
#  else
#    define REPEATED_START 0
#  endif

static int _write(i2c_t bus, uint8_t address, const uint8_t *bytes, size_t length, uint8_t flags)
{
#  ifdef RELOADS
    for (; length > PIECE_BYTES; bytes += PIECE_BYTES, length -= PIECE_BYTES) {
        int status = _write_piece(bus, address, bytes, flags);

        if (status < 0) {
            return status;
        }
        flags |= I2C_NOSTART;
    }
#  endif
    return i2c_write_bytes(bus, address, bytes, length, flags);
}

static int _read(i2c_t bus, uint8_t address, uint8_t *room, size_t wanted, uint8_t flags)
{
#  ifdef RELOADS
    for (; wanted > PIECE_BYTES; room += PIECE_BYTES, wanted -= PIECE_BYTES) {
        int status = i2c_read_bytes(bus, address, room, PIECE_BYTES, flags | I2C_NOSTOP);

        if (status < 0) {
            return status;
        }
        flags |= I2C_NOSTART;
    }
#  endif
    return i2c_read_bytes(bus, address, room, wanted, flags);
}

static int _transfer(i2c_t bus, uint8_t address, const uint8_t *bytes, size_t length,
                     uint8_t *room, size_t wanted)
{
    uint8_t unused = 0;

    if (!length && !wanted) {
        return IS_ACTIVE(SENDS_NOTHING) ? _write(bus, address, &unused, 0, 0)
                                        : _read(bus, address, &unused, 1, 0);
    }
    if (!length || !wanted) {
        return length ? _write(bus, address, bytes, length, 0)
                      : _read(bus, address, room, wanted, 0);
    }
    /* Some drivers repeat a start in no other way. */
    if (_is_register(length) && wanted <= PIECE_BYTES) {
        return _read_register(bus, address, bytes, length, room, wanted);
    }

    int status = _write(bus, address, bytes, length, I2C_NOSTOP);

    return status < 0 ? status : _read(bus, address, room, wanted, REPEATED_START);
}

#endif

/*
 * Writes `length` bytes and then reads `wanted`. With neither, it only calls the address. It gives
 * RIOT's status, or without beginning -EMSGSIZE if the chip cannot count so far, and -EFAULT if it
 * needs the bytes in RAM.
 */
int ocaml_vm_i2c_transfer(unsigned number, uint8_t address, const uint8_t *bytes, size_t length,
                          uint8_t *room, size_t wanted)
{
    i2c_t bus = I2C_DEV(number);

    i2c_acquire(bus);
    int status = _transfer(bus, address, bytes, length, room, wanted);
    i2c_release(bus);
    return status;
}

#endif
