/* One I2C transfer, as long as the chip can make it. Three of RIOT's drivers stop at 255 bytes. */

#include <errno.h>
#include <stdbool.h>

#include "modules.h"

#ifdef MODULE_PERIPH_I2C

#include "cpu.h"
#include "periph/i2c.h"
#include "periph_conf.h"

#ifdef CPU_FE310
#  include "clk.h"
#  include "vendor/i2c.h"
#  include "vendor/platform.h"
#endif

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

void ocaml_vm_spi_wanted(unsigned bus);
void __real_i2c_acquire(i2c_t bus);

/* The linker sends every call here, if the program uses SPI. */
void __wrap_i2c_acquire(i2c_t bus)
{
    for (unsigned spi = 0; spi < SPI_NUMOF; spi++) {
        if (ocaml_vm_i2c_is_spi(bus, spi)) {
            ocaml_vm_spi_wanted(spi);
        }
    }
    __real_i2c_acquire(bus);
}
#endif

/*
 * Whether i2c_read_regs() can send this prefix. The nRF51's takes no notice if that fails, and the
 * CC2538's refuses two bytes.
 */
static inline bool _is_register(size_t length)
{
#if defined(CPU_FAM_NRF51) || defined(CPU_CC2538)
    (void)length;
    return false;
#else
    return length == 1 || length == 2;
#endif
}

static inline int _read_register(i2c_t bus, uint8_t address, const uint8_t *bytes, size_t length,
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

#elif defined(CPU_FE310)

/* The driver is left out: it counts bytes in 8 bits, and never looks for an acknowledge. */

#  define REGISTER(offset) _REG32(i2c_config[bus].addr, offset)

/* Gives the command, and waits for as long as the status has the flag `busy`. */
static int _command(i2c_t bus, uint8_t command, uint8_t busy)
{
    REGISTER(I2C_CMD) = command;
    for (uint32_t turns = 1UL << 22; REGISTER(I2C_STATUS) & busy; turns--) {
        if (!turns) {
            return -ETIMEDOUT;
        }
    }
    return REGISTER(I2C_STATUS) & I2C_STATUS_ALOST ? -EAGAIN : 0;
}

static int _send(i2c_t bus, uint8_t byte, uint8_t start)
{
    REGISTER(I2C_DATA) = byte;
    int status = _command(bus, start | I2C_CMD_WR, I2C_STATUS_TIP);

    /* The bit is the line's level, so it is set if nothing has answered. */
    return status == 0 && REGISTER(I2C_STATUS) & I2C_STATUS_RXACK ? -ENXIO : status;
}

/* The driver cuts the CPU's kilohertz to 16 bits, which can make the bus several times too fast. */
static void _set_speed(i2c_t bus)
{
    uint32_t hz = i2c_config[bus].speed == I2C_SPEED_FAST ? 400000 : 100000;
    uint32_t prescale = (coreclk() - 1) / (5 * hz);

    REGISTER(I2C_CONTROL) = 0;
    REGISTER(I2C_PRESCALE_LO) = prescale & 0xff;
    REGISTER(I2C_PRESCALE_HI) = prescale >> 8;
    REGISTER(I2C_CONTROL) = I2C_CONTROL_EN;
}

static int _transfer(i2c_t bus, uint8_t address, const uint8_t *bytes, size_t length,
                     uint8_t *room, size_t wanted)
{
    int status = 0;

    _set_speed(bus);
    if (length || !wanted) {
        status = _send(bus, address << 1, I2C_CMD_STA);
    }
    for (size_t i = 0; i < length && status == 0; i++) {
        status = _send(bus, bytes[i], 0);
    }
    if (wanted && status == 0) {
        status = _send(bus, address << 1 | I2C_READ, I2C_CMD_STA);
    }
    for (size_t i = 0; i < wanted && status == 0; i++) {
        /* Here too, the bit stands for no acknowledge. */
        status = _command(bus, I2C_CMD_RD | (i + 1 == wanted ? I2C_CMD_ACK : 0), I2C_STATUS_TIP);
        room[i] = REGISTER(I2C_DATA);
    }

    /* The controller that has won the bus makes its own stop. */
    int stopped = status == -EAGAIN ? 0 : _command(bus, I2C_CMD_STO, I2C_STATUS_BUSY);

    return status < 0 ? status : stopped;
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
    /* The EFM32's driver repeats a start in no other way. */
    if (_is_register(length) && wanted <= PIECE_BYTES) {
        return _read_register(bus, address, bytes, length, room, wanted);
    }
#  ifdef CPU_EFM32
    return -EMSGSIZE;
#  else
    int status = _write(bus, address, bytes, length, I2C_NOSTOP);

    return status < 0 ? status : _read(bus, address, room, wanted, REPEATED_START);
#  endif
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
