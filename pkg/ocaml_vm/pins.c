/*
 * Which pins the chip has, and what limits their interrupts. RIOT checks neither: GPIO_PIN()
 * turns a number that is too large into another pin, or into an address that faults.
 */

#include <stdbool.h>

#include "board.h"
#include "container.h"
#include "modules.h"

#ifdef MODULE_PERIPH_GPIO

#include "periph/gpio.h"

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

#ifdef MODULE_PERIPH_GPIO_IRQ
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
