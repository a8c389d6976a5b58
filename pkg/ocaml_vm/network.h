/* What the C for GNRC and for lwIP shares with src/services. */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An IPv4 address is mapped into IPv6. src/services/net/mod.rs has its twin. */
typedef struct {
    uint8_t ip[16];
    uint16_t interface;
    uint16_t port;
} endpoint_t;

/* These three are as in crates/bindings/src/network/tcp.rs. */
#define CONNECTIONS 4
#define LISTENERS 2
enum { CONNECTING, OPEN, REFUSED, UNREACHABLE, RESET, TIMEOUT, CONGESTED, OFFLINE };

/* In src/events.rs. */
void ocaml_vm_wake(void);

#ifdef MODULE_LWIP
#include "lwip/ip_addr.h"

ip_addr_t ocaml_vm_to_lwip(const endpoint_t *endpoint);
endpoint_t ocaml_vm_from_lwip(const ip_addr_t *address, uint16_t port);
#endif
