/* The board's LEDs. On a board that has a display instead, a spot of that stands in for LED 0. */

#include <stdbool.h>

#include "board.h"
#include "led.h"

/* The centre of a micro:bit's display, unless RIOT's driver has the display. */
#if defined(MICROBIT_LED_COL3) && defined(MODULE_PERIPH_GPIO) && !defined(MODULE_MICROBIT)
#include "periph/gpio.h"

#define HAVE_SPOT
#ifdef BOARD_MICROBIT_V2
#define CENTRE_ROW  MICROBIT_LED_ROW3
#else
#define CENTRE_ROW  MICROBIT_LED_ROW2
#endif

static void _show_spot(bool lit)
{
    gpio_init(MICROBIT_LED_COL3, GPIO_OUT);
    gpio_clear(MICROBIT_LED_COL3);
    gpio_init(CENTRE_ROW, GPIO_OUT);
    gpio_write(CENTRE_ROW, lit);
}

/* The bottom right corner of a Game Boy Advance's screen, which stdio has made a bitmap. */
#elif defined(CPU_ARM7TDMI_GBA) && defined(MODULE_STDIO_FB)
#include "periph_gba.h"

#define HAVE_SPOT
#define SPOT_SIZE   (8)
#define GREEN       (0x1f << 5)

static void _show_spot(bool lit)
{
    for (int y = GBA_SCREEN_HEIGHT - SPOT_SIZE; y < GBA_SCREEN_HEIGHT; y++) {
        for (int x = GBA_SCREEN_WIDTH - SPOT_SIZE; x < GBA_SCREEN_WIDTH; x++) {
            GBA_VRAM[y * GBA_SCREEN_WIDTH + x] = lit ? GREEN : 0;
        }
    }
}
#endif

#ifdef HAVE_SPOT
static bool _spot_is_lit;

unsigned ocaml_vm_led_count(void)
{
    return 1;
}

void ocaml_vm_led_set(unsigned led, bool lit)
{
    (void)led;
    _show_spot(lit);
    _spot_is_lit = lit;
}

void ocaml_vm_led_toggle(unsigned led)
{
    ocaml_vm_led_set(led, !_spot_is_lit);
}
#else
unsigned ocaml_vm_led_count(void)
{
    return LED_NUMOF;
}

void ocaml_vm_led_set(unsigned led, bool lit)
{
    (lit ? led_on : led_off)(led);
}

void ocaml_vm_led_toggle(unsigned led)
{
    led_toggle(led);
}
#endif
