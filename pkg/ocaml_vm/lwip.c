/* Interfaces, addresses and UDP on lwIP, for src/services. RIOT's `sock` on it serves one version of IP at a time. */

#ifdef OCAML_VM_LWIP

#include <string.h>

#include "lwip/dns.h"
#include "lwip/mld6.h"
#include "lwip/netif.h"
#include "lwip/prot/dns.h"
#include "lwip/tcpip.h"
#include "lwip/udp.h"

#include "network.h"

static const uint8_t IPV4_PREFIX[12] = { [10] = 0xff, 0xff };

ip_addr_t ocaml_vm_to_lwip(const endpoint_t *endpoint)
{
    ip_addr_t address = IPADDR6_INIT(0, 0, 0, 0);

    if (memcmp(endpoint->ip, IPV4_PREFIX, sizeof(IPV4_PREFIX)) == 0) {
        IP_SET_TYPE_VAL(address, IPADDR_TYPE_V4);
        memcpy(ip_2_ip4(&address), endpoint->ip + sizeof(IPV4_PREFIX), sizeof(ip4_addr_t));
        return address;
    }
    memcpy(ip_2_ip6(&address)->addr, endpoint->ip, sizeof(endpoint->ip));
    struct netif *netif = endpoint->interface ? netif_get_by_index(endpoint->interface) : netif_default;

    if (netif) {
        ip6_addr_assign_zone(ip_2_ip6(&address), IP6_UNKNOWN, netif);
    }
    return address;
}

endpoint_t ocaml_vm_from_lwip(const ip_addr_t *address, uint16_t port)
{
    endpoint_t endpoint = { .port = port };

    if (IP_IS_V6(address)) {
        memcpy(endpoint.ip, ip_2_ip6(address)->addr, sizeof(endpoint.ip));
        endpoint.interface = ip6_addr_zone(ip_2_ip6(address));
    }
    else {
        memcpy(endpoint.ip, IPV4_PREFIX, sizeof(IPV4_PREFIX));
        memcpy(endpoint.ip + sizeof(IPV4_PREFIX), ip_2_ip4(address), sizeof(ip4_addr_t));
    }
    return endpoint;
}

err_t __real_tcpip_input(struct pbuf *frame, struct netif *netif);

/* RIOT would never free a frame for which lwIP's queue has no room. */
err_t __wrap_tcpip_input(struct pbuf *frame, struct netif *netif)
{
    if (__real_tcpip_input(frame, netif) != ERR_OK) {
        pbuf_free(frame);
    }
    return ERR_OK;
}

/* 0 if there is none. The loopback interface, which has no link, does not count. */
uint16_t ocaml_vm_lwip_interface(size_t index)
{
    struct netif *netif;

    NETIF_FOREACH(netif) {
        if (netif->linkoutput && index-- == 0) {
            return netif_get_index(netif);
        }
    }
    return 0;
}

bool ocaml_vm_lwip_ipv6_address(uint16_t interface, size_t index, endpoint_t *found)
{
    bool is_found = false;

    LOCK_TCPIP_CORE();
    const struct netif *netif = netif_get_by_index(interface);

    for (unsigned i = 0; i < LWIP_IPV6_NUM_ADDRESSES && !is_found; i++) {
        /* As on GNRC, one counts while it is still being checked. */
        const uint8_t state = netif_ip6_addr_state(netif, i);

        is_found = (ip6_addr_isvalid(state) || ip6_addr_istentative(state)) && index-- == 0;
        *found = ocaml_vm_from_lwip(netif_ip_addr6(netif, i), 0);
    }
    UNLOCK_TCPIP_CORE();
    return is_found;
}

/* In network order, or 0. */
uint32_t ocaml_vm_lwip_ipv4_address(uint16_t interface)
{
    LOCK_TCPIP_CORE();
    const uint32_t address = netif_ip4_addr(netif_get_by_index(interface))->addr;

    UNLOCK_TCPIP_CORE();
    return address;
}

bool ocaml_vm_lwip_set_member(const endpoint_t *group, bool member)
{
    LOCK_TCPIP_CORE();
    struct netif *netif = netif_get_by_index(group->interface);
    const ip_addr_t address = ocaml_vm_to_lwip(group);
    err_t error = ERR_OK;

    /* lwIP counts the joins, and GNRC does not. */
    if (member != (mld6_lookfor_group(netif, ip_2_ip6(&address)) != NULL)) {
        error = (member ? mld6_joingroup_netif : mld6_leavegroup_netif)(netif, ip_2_ip6(&address));
    }
    UNLOCK_TCPIP_CORE();
    return error == ERR_OK;
}

#if LWIP_DNS
bool ocaml_vm_name_server(size_t index, endpoint_t *server)
{
    bool is_found = false;

    LOCK_TCPIP_CORE();
    for (unsigned i = 0; i < DNS_MAX_SERVERS && !is_found; i++) {
        is_found = !ip_addr_isany(dns_getserver(i)) && index-- == 0;
        *server = ocaml_vm_from_lwip(dns_getserver(i), DNS_SERVER_PORT);
    }
    UNLOCK_TCPIP_CORE();
    return is_found;
}
#endif

/* In src/services/udp/lwip.rs. Without bytes, the datagram is counted as dropped. */
void ocaml_vm_udp_deliver(size_t socket, const endpoint_t *from, const uint8_t *bytes, size_t length);

static void on_datagram(void *socket, struct udp_pcb *pcb, struct pbuf *datagram,
                        const ip_addr_t *address, uint16_t port)
{
    const endpoint_t from = ocaml_vm_from_lwip(address, port);

    (void)pcb;
    datagram = pbuf_coalesce(datagram, PBUF_RAW);
    ocaml_vm_udp_deliver((uintptr_t)socket, &from, datagram->next ? NULL : datagram->payload, datagram->len);
    pbuf_free(datagram);
}

/* NULL if the port is not to be had. For 0 it stores the one that it has chosen. */
struct udp_pcb *ocaml_vm_udp_bind(size_t socket, uint16_t *port)
{
    LOCK_TCPIP_CORE();
    struct udp_pcb *pcb = udp_new_ip_type(IPADDR_TYPE_ANY);
    err_t error = ERR_USE;

    /* lwIP's own choice is the next in a row, which would make DNS easier to deceive. */
    for (unsigned attempts = *port ? 1 : 64; pcb && error != ERR_OK && attempts > 0; attempts--) {
        error = udp_bind(pcb, IP_ANY_TYPE, *port ? *port : (uint16_t)(LWIP_RAND() | 0xc000));
    }
    if (error == ERR_OK) {
        udp_recv(pcb, on_datagram, (void *)(uintptr_t)socket);
        *port = pcb->local_port;
    }
    else if (pcb) {
        udp_remove(pcb);
    }
    UNLOCK_TCPIP_CORE();
    return error == ERR_OK ? pcb : NULL;
}

void ocaml_vm_udp_unbind(struct udp_pcb *pcb)
{
    LOCK_TCPIP_CORE();
    udp_remove(pcb);
    UNLOCK_TCPIP_CORE();
}

/* Tells whether there was room. As on GNRC, a datagram that finds no route is lost. */
bool ocaml_vm_udp_send(struct udp_pcb *pcb, const endpoint_t *to, const uint8_t *bytes, uint16_t length)
{
    LOCK_TCPIP_CORE();
    const ip_addr_t address = ocaml_vm_to_lwip(to);
    struct pbuf *datagram = pbuf_alloc(PBUF_TRANSPORT, length, PBUF_RAM);
    err_t error = ERR_MEM;

    if (datagram) {
        memcpy(datagram->payload, bytes, length);
        error = udp_sendto(pcb, datagram, &address, to->port);
        pbuf_free(datagram);
    }
    UNLOCK_TCPIP_CORE();
    return error != ERR_MEM;
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_lwip;
#endif
