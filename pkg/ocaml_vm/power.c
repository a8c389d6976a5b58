/* Switching the radio, the console's receiver and the chip, for src/services/power.rs. */

#ifdef OCAML_VM_POWER

#include <stdbool.h>

#include "auto_init_priorities.h"
#include "auto_init_utils.h"
#include "board.h"
#include "cpu.h"
#include "periph/gpio.h"
#include "periph/pm.h"
#include "ztimer.h"

#if defined(CPU_NRF51) || defined(CPU_NRF52)
#  define HAS_SYSTEM_OFF
#endif

/* As in reboot.c. */
#define FAREWELL_MS 100
#define GLANCE_MS 20

/* In board.c and src/output.rs. */
void ocaml_vm_hold_microseconds(bool hold);
void ocaml_vm_output_drain(void);

static void drain_output(void)
{
#ifdef OCAML_VM_BACKLOG
    ocaml_vm_output_drain();
#endif
}

#ifdef MODULE_GNRC_NETIF
#include "net/gnrc/netif.h"
#include "net/gnrc/netif/pktq.h"
#include "net/gnrc/pktbuf.h"
#ifdef MODULE_NRF802154
#  include "nrf_clock.h"
#endif

/* GNRC reads the microsecond clock without holding it. */
static void hold_clock_for_network(void)
{
    ocaml_vm_hold_microseconds(true);
}

AUTO_INIT(hold_clock_for_network, AUTO_INIT_PRIO_MOD_RANDOM);

/* Sending would switch the receiver on again. */
static int discard(gnrc_netif_t *netif, gnrc_pktsnip_t *packet)
{
    if (gnrc_netif_netdev_legacy_api(netif)) {
        gnrc_pktbuf_release(packet);
    }
    return -ENETDOWN;
}

/* A datagram can be many frames, which wait in a queue after its sender has gone on. */
static void finish_sending(gnrc_netif_t *netif)
{
    const unsigned most_ms = IS_USED(MODULE_GNRC_NETIF_PKTQ) ? 1000 : 0;

    for (unsigned waited_ms = 0; waited_ms < most_ms && !gnrc_netif_pktq_empty(netif); waited_ms++) {
        ztimer_sleep(ZTIMER_MSEC, 1);
    }
}

static void set_state(gnrc_netif_t *netif, netopt_state_t state)
{
    /* A radio refuses while it sends a frame, or repeats one. */
    for (unsigned waited_ms = 0; waited_ms < 1000; waited_ms++) {
        if (gnrc_netapi_set(netif->pid, NETOPT_STATE, 0, &state, sizeof(state)) != -EBUSY) {
            return;
        }
        ztimer_sleep(ZTIMER_MSEC, 1);
    }
}

/* The nRF52's driver keeps the crystal running even while the radio is idle. */
static void hold_fast_clocks(bool hold)
{
    ocaml_vm_hold_microseconds(hold);
#ifdef MODULE_NRF802154
    (hold ? clock_hfxo_request : clock_hfxo_release)();
#endif
}

void ocaml_vm_switch_radio(bool is_on)
{
    /* All such interfaces have the same functions. */
    static const gnrc_netif_ops_t *working;
    static gnrc_netif_ops_t muted;
    static bool is_off;
    bool has_other_link = false;

    if (is_off != is_on) {
        return;
    }
    is_off = !is_on;
    for (gnrc_netif_t *netif = NULL; (netif = gnrc_netif_iter(netif));) {
        has_other_link |= netif->device_type != NETDEV_TYPE_IEEE802154;
    }
    if (is_on && !has_other_link) {
        hold_fast_clocks(true);
    }
    for (gnrc_netif_t *netif = NULL; (netif = gnrc_netif_iter(netif));) {
        if (netif->device_type != NETDEV_TYPE_IEEE802154) {
            continue;
        }
        if (is_on) {
            set_state(netif, NETOPT_STATE_IDLE);
            netif->ops = working;
        }
        else {
            finish_sending(netif);
            working = netif->ops;
            muted = *working;
            muted.send = discard;
            netif->ops = &muted;
            set_state(netif, NETOPT_STATE_SLEEP);
        }
    }
    if (is_off && !has_other_link) {
        hold_fast_clocks(false);
    }
}
#else
void ocaml_vm_switch_radio(bool is_on)
{
    (void)is_on;
}
#endif

#if defined(MODULE_STDIO_UART_RX) && !defined(OCAML_VM_LINK)
#include "isrpipe.h"
#include "periph/uart.h"
#include "stdio_base.h"
#include "stdio_uart.h"

#if defined(MODULE_NRF5X_COMMON_PERIPH) && defined(UARTE_PRESENT)
/* The driver has the receiver start itself again whenever it ends, which a stop does too. */
static void switch_receiver(bool is_on)
{
    NRF_UARTE_Type *uart = uart_config[STDIO_UART_DEV].dev;

    if (is_on) {
        uart->EVENTS_ENDRX = 0;
        uart->INTENSET = UARTE_INTENSET_ENDRX_Msk;
        uart->SHORTS |= UARTE_SHORTS_ENDRX_STARTRX_Msk;
        uart->TASKS_STARTRX = 1;
        return;
    }
    uart->SHORTS &= ~UARTE_SHORTS_ENDRX_STARTRX_Msk;
    uart->INTENCLR = UARTE_INTENCLR_ENDRX_Msk;
    uart->EVENTS_RXTO = 0;
    uart->TASKS_STOPRX = 1;
    for (uint32_t turns = 1UL << 18; !uart->EVENTS_RXTO && turns; turns--) {}
    uart->EVENTS_ENDRX = 0;
}
#else
static void take_byte(void *pipe, uint8_t byte)
{
    isrpipe_write_one(pipe, byte);
}

/* These drivers call the function for a byte that arrives, even if they were given none. */
#if defined(CPU_LPC1768) || defined(CPU_LM4F120) || defined(MODULE_CC26XX_CC13XX)
static void drop_byte(void *pipe, uint8_t byte)
{
    (void)pipe, (void)byte;
}
#  define NO_RECEIVER drop_byte
#else
#  define NO_RECEIVER NULL
#endif

static void switch_receiver(bool is_on)
{
    drain_output();
    /* The last byte may still be on its way. */
    ztimer_sleep(ZTIMER_MSEC, 2 + 10 * 1000 / STDIO_UART_BAUDRATE);
#ifdef CPU_NRF51
    /* The driver leaves it enabled, and a byte may still be in the receiver. */
    NRF_UART0->INTENCLR = UART_INTENCLR_RXDRDY_Msk;
#endif
    uart_poweroff(STDIO_UART_DEV);
    uart_init(STDIO_UART_DEV, STDIO_UART_BAUDRATE, is_on ? take_byte : NO_RECEIVER, &stdin_isrpipe);
}
#endif

void ocaml_vm_switch_console_input(bool is_on)
{
    static bool is_off;

    if (is_off == is_on) {
        is_off = !is_on;
        switch_receiver(is_on);
    }
}
#else
void ocaml_vm_switch_console_input(bool is_on)
{
    (void)is_on;
}
#endif

void ocaml_vm_wind_down(void)
{
    drain_output();
    ztimer_sleep(ZTIMER_MSEC, FAREWELL_MS);
    ocaml_vm_switch_radio(false);
    ocaml_vm_switch_console_input(false);
}

NORETURN void ocaml_vm_switch_off(void)
{
#ifdef HAS_SYSTEM_OFF
    /* RIOT's pm_off leaves this out, and spins. Under a debugger the CPU runs on. */
    NRF_POWER->SYSTEMOFF = 1;
    __DSB();
#else
    pm_off();
#endif
    while (true) {
        thread_sleep();
    }
}

#ifdef MODULE_PERIPH_GPIO
void ocaml_vm_switch_off_until(uint32_t port, uint32_t number, bool level)
{
#ifdef HAS_SYSTEM_OFF
#  if defined(CPU_NRF51)
    NRF_GPIO_Type *pins = NRF_GPIO;
#  elif defined(NRF_P1)
    NRF_GPIO_Type *pins = port ? NRF_P1 : NRF_P0;
#  else
    NRF_GPIO_Type *pins = NRF_P0;
#  endif

    (void)port;
    pins->PIN_CNF[number] = (pins->PIN_CNF[number] & ~GPIO_PIN_CNF_SENSE_Msk) |
        (level ? GPIO_PIN_CNF_SENSE_High : GPIO_PIN_CNF_SENSE_Low) << GPIO_PIN_CNF_SENSE_Pos;
    ocaml_vm_switch_off();
#else
    while (gpio_read(GPIO_PIN((int)port, (int)number)) != level) {
        ztimer_sleep(ZTIMER_MSEC, GLANCE_MS);
    }
#endif
}
#endif

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_power;
#endif
