/* What pins.c offers to the other drivers. */

#pragma once

#include "periph/gpio.h"

/* Makes the pin an output, which never shows the other level. Gives what gpio_init() does. */
int ocaml_vm_pin_output(gpio_t pin, bool level);
