/*
 * Which pins the chip has, what limits their interrupts, and where its driver needs help. RIOT
 * checks no pin: GPIO_PIN() turns a number that is too large into another pin, or into an address
 * that faults.
 */

#include <stdbool.h>

#include "board.h"
#include "container.h"
#include "modules.h"

#ifdef MODULE_PERIPH_GPIO

#include "irq.h"
#include "periph/gpio.h"
#include "pins.h"

#ifdef CPU_FE310
#include "vendor/platform.h"
#endif

#ifdef CPU_QN908X
#include "gpio_mux.h"
#endif

#if defined(BTN0_PIN) && __has_include("gpio_params.h")
/* The table's type is declared only for SAUL's own driver, which is not needed to read it. */
#ifndef MODULE_SAUL_GPIO
#define MODULE_SAUL_GPIO 1
#endif
#include "gpio_params.h"
#define HAVE_SAUL_PINS
#endif

#define PORTS           (16U)
#define NO_LINE_LEFT    (-1)

/* 0 for a port that does not exist, and on a chip that is not listed here. */
unsigned ocaml_vm_pin_count(unsigned port)
{
#if defined(MODULE_PERIPH_GPIO_MOCK)
    return port < GPIO_PORT_MAX ? GPIO_PIN_MAX : 0;
#elif defined(MODULE_PERIPH_GPIO_LINUX)
    /* This driver checks for itself. */
    (void)port;
    return 32;
#elif defined(P1_PIN_NUM)
    return port == 0 ? P0_PIN_NUM : port == 1 ? P1_PIN_NUM : 0;
#elif defined(P0_PIN_NUM)
    return port == 0 ? P0_PIN_NUM : 0;
#elif defined(CPU_STM32) || defined(CPU_GD32V)
    static const unsigned ports = 0
#  ifdef GPIOA
        | 1 << 0
#  endif
#  ifdef GPIOB
        | 1 << 1
#  endif
#  ifdef GPIOC
        | 1 << 2
#  endif
#  ifdef GPIOD
        | 1 << 3
#  endif
#  ifdef GPIOE
        | 1 << 4
#  endif
#  ifdef GPIOF
        | 1 << 5
#  endif
#  ifdef GPIOG
        | 1 << 6
#  endif
#  ifdef GPIOH
        | 1 << 7
#  endif
#  ifdef GPIOI
        | 1 << 8
#  endif
#  ifdef GPIOJ
        | 1 << 9
#  endif
#  ifdef GPIOK
        | 1 << 10
#  endif
    ;
    return port < PORTS && ports >> port & 1 ? 16 : 0;
#elif defined(MODULE_SAM0_COMMON_PERIPH)
    return port < PORT_GROUPS ? 32 : 0;
#elif defined(CPU_RPX0XX) || defined(MODULE_RP2350_COMMON)
    return port == 0 ? 30 : 0;
#elif defined(CPU_FE310) || defined(CPU_NRF9160) || defined(MODULE_CC26XX_CC13XX)
    return port == 0 ? 32 : 0;
#elif defined(CPU_EFM32)
    unsigned count = 0;
    while (count < 16 && GPIO_PORT_PIN_VALID(port, count)) {
        count++;
    }
    return count;
#elif defined(CPU_KINETIS) || defined(CPU_LPC1768)
    return port < 5 ? 32 : 0;
#elif defined(CPU_SAM3)
    return port < 4 ? 32 : 0;
#elif defined(CPU_SAM4S)
    return port < 3 ? 32 : 0;
#elif defined(CPU_CC2538)
    return port < 4 ? 8 : 0;
#elif defined(CPU_LM4F120)
    return port < 6 ? 8 : 0;
#elif defined(CPU_QN908X)
    return port == 0 ? 32 : port == 1 ? 3 : 0;
#else
    (void)port;
    return 0;
#endif
}

int ocaml_vm_pin_output(gpio_t pin, bool level)
{
    /*
     * Some ports take a level only once they are powered. Until then it is low. On Linux, only
     * this tells whether the pin exists.
     */
    if ((level || IS_USED(MODULE_PERIPH_GPIO_LINUX)) && gpio_init(pin, GPIO_IN) < 0) {
        return -1;
    }
    gpio_write(pin, level);
#ifdef CPU_RPX0XX
    /* The driver clears the level before it enables the output. */
    if (level) {
        gpio_set_pad_config(pin, (gpio_pad_ctrl_t){ .drive_strength = DRIVE_STRENGTH_12MA });
        SIO->GPIO_OE_SET = 1UL << pin;
        return 0;
    }
#elif defined(CPU_QN908X)
    /* So does this one. */
    if (level) {
        GPIO_T_ADDR(pin)->OUTENSET = 1UL << GPIO_T_PIN(pin);
        return 0;
    }
#endif
#ifdef CPU_EFM32
    /* The driver takes the level from the lowest bit of the mode. */
    int status = gpio_init(pin, GPIO_OUT | level);
#else
    int status = gpio_init(pin, GPIO_OUT);
#endif

    gpio_write(pin, level);
#ifdef CPU_FE310
    /* The driver reads every pin from its input, which it has just switched off. */
    __atomic_fetch_or(&GPIO_REG(GPIO_INPUT_EN), 1UL << pin, __ATOMIC_RELAXED);
#endif
    return status;
}

#ifdef MODULE_PERIPH_GPIO_IRQ
#ifdef CPU_FE310
static void _forget_edges(gpio_t pin)
{
    GPIO_REG(GPIO_RISE_IE) &= ~(1UL << pin);
    GPIO_REG(GPIO_FALL_IE) &= ~(1UL << pin);
    GPIO_REG(GPIO_RISE_IP) = 1UL << pin;
    GPIO_REG(GPIO_FALL_IP) = 1UL << pin;
}
#endif

/* gpio_init_int(), for a pin that is an input already. */
int ocaml_vm_pin_arm(gpio_t pin, gpio_mode_t mode, gpio_flank_t flank, gpio_cb_t callback,
                     void *argument)
{
#ifdef CPU_FE310
    /* The driver enables the flank that the pin had before, and keeps edges from the past. */
    unsigned state = irq_disable();

    _forget_edges(pin);
    int status = gpio_init_int(pin, mode, flank, callback, argument);

    _forget_edges(pin);
    if (status == 0) {
        gpio_irq_enable(pin);
    }
    irq_restore(state);
    return status;
#else
    return gpio_init_int(pin, mode, flank, callback, argument);
#endif
}

/* gpio_irq_disable(), which lasts until the pin is armed again. */
void ocaml_vm_pin_disarm(gpio_t pin)
{
#ifdef CPU_RPX0XX
    /* The driver only masks the interrupt, which the next gpio_init() undoes. A pin has four bits. */
    io_reg_atomic_clear(&IO_BANK0->PROC0_INTE0 + pin / 8, 0xfUL << pin % 8 * 4);
#endif
    gpio_irq_disable(pin);
}

/* A number that pins share if they share an interrupt line. NO_LINE_LEFT, or below that if
 * the pin cannot interrupt. */
int ocaml_vm_interrupt_line(unsigned port, unsigned number)
{
#if defined(MODULE_NRF5X_COMMON_PERIPH)
    /* The driver hands its channels out for good, to C code too, and asserts that one is left. */
    const unsigned channels = IS_ACTIVE(CPU_FAM_NRF51) ? 4 : 8;
    const uint8_t none = 0xff;
    unsigned used = 0;

    if (gpio_int_get_exti(GPIO_PIN(port, number)) == none) {
        for (unsigned p = 0; p < 2; p++) {
            for (unsigned n = 0; n < ocaml_vm_pin_count(p); n++) {
                used += gpio_int_get_exti(GPIO_PIN(p, n)) != none;
            }
        }
    }
    return used < channels ? (int)(32 * port + number) : NO_LINE_LEFT;
#elif defined(CPU_STM32) || defined(CPU_GD32V) || defined(CPU_EFM32)
    (void)port;
    return number;
#elif defined(MODULE_SAM0_COMMON_PERIPH)
    return exti_config[port][number] < 0 ? NO_LINE_LEFT - 1 : exti_config[port][number];
#else
    return 32 * port + number;
#endif
}
#endif

typedef struct {
    uint8_t port;
    uint8_t number;
    bool pull_up;
    bool pull_down;
    bool high_when_pressed;
} button_t;

/* A pull gives the level at rest. Without one, the board's SAUL table may tell. */
static bool _high_when_pressed(gpio_t pin, gpio_mode_t mode)
{
#ifdef HAVE_SAUL_PINS
    for (const saul_gpio_params_t *entry = saul_gpio_params;
         mode == GPIO_IN && entry < saul_gpio_params + ARRAY_SIZE(saul_gpio_params); entry++) {
        if (gpio_is_equal(entry->pin, pin)) {
            return !(entry->flags & SAUL_GPIO_INVERTED);
        }
    }
#endif
    (void)pin;
    return mode == GPIO_IN_PD;
}

__attribute__((unused))
static bool _describe(button_t *button, gpio_t pin, gpio_mode_t mode)
{
    for (int port = 0; port < (int)PORTS; port++) {
        for (int number = 0; number < (int)ocaml_vm_pin_count(port); number++) {
            if (gpio_is_equal(GPIO_PIN(port, number), pin)) {
                *button = (button_t){ port, number, mode == GPIO_IN_PU, mode == GPIO_IN_PD,
                                      _high_when_pressed(pin, mode) };
                return true;
            }
        }
    }
    return false;
}

/* Whether the board has this button, and if so how it is wired. */
bool ocaml_vm_button(unsigned number, button_t *button)
{
    (void)button;
    switch (number) {
#if defined(BTN0_PIN) && defined(BTN0_MODE)
    case 0: return _describe(button, BTN0_PIN, BTN0_MODE);
#endif
#if defined(BTN1_PIN) && defined(BTN1_MODE)
    case 1: return _describe(button, BTN1_PIN, BTN1_MODE);
#endif
#if defined(BTN2_PIN) && defined(BTN2_MODE)
    case 2: return _describe(button, BTN2_PIN, BTN2_MODE);
#endif
#if defined(BTN3_PIN) && defined(BTN3_MODE)
    case 3: return _describe(button, BTN3_PIN, BTN3_MODE);
#endif
    default: return false;
    }
}

#endif
