/* The name server and RPL on GNRC, for src/services. */

#include <string.h>

#include "network.h"

#if defined(OCAML_VM_DNS) && defined(MODULE_GNRC_IPV6_NIB_DNS)
#include "irq.h"
#include "net/sock/dns.h"

/* GNRC stores here what a router announces. RIOT's own resolver has it, but is not needed. */
__attribute__((weak)) sock_udp_ep_t sock_dns_server;

bool ocaml_vm_name_server(size_t index, endpoint_t *server)
{
    const unsigned state = irq_disable();

    memcpy(server->ip, sock_dns_server.addr.ipv6, sizeof(server->ip));
    server->interface = sock_dns_server.netif;
    server->port = sock_dns_server.port;
    irq_restore(state);
    return index == 0 && server->port != 0;
}
#endif

#ifdef MODULE_GNRC_RPL
#include "net/gnrc/ipv6/nib.h"
#include "net/gnrc/netif.h"
#include "net/gnrc/rpl.h"

#define PREFIX_BITS 64

bool ocaml_vm_rpl_start(uint16_t interface)
{
    return gnrc_rpl_init(interface) > 0;
}

bool ocaml_vm_rpl_found(const endpoint_t *root)
{
    gnrc_netif_t *netif = gnrc_netif_get_by_pid(root->interface);
    const uint8_t priority = thread_get_priority(thread_get_active());
    ipv6_addr_t address;

    memcpy(&address, root->ip, sizeof(address));
    if (gnrc_netif_ipv6_addr_add(netif, &address, PREFIX_BITS, GNRC_NETIF_IPV6_ADDRS_FLAGS_STATE_VALID) < 0) {
        return false;
    }
    /* RPL's state has no lock, so its thread must not interrupt this. */
    sched_change_priority(thread_get_active(), GNRC_RPL_PRIO);
    const bool is_founded = gnrc_rpl_root_init(CONFIG_GNRC_RPL_DEFAULT_INSTANCE, &address, false, false);

    sched_change_priority(thread_get_active(), priority);
    if (!is_founded) {
        gnrc_netif_ipv6_addr_remove(netif, &address);
    }
    return is_founded;
}

/* Gives the node's rank and stores the root's address, or gives 0 outside a mesh. */
uint16_t ocaml_vm_rpl_rank(endpoint_t *root)
{
    const unsigned state = irq_disable();
    const gnrc_rpl_dodag_t *mesh = &gnrc_rpl_instances[0].dodag;
    const uint16_t rank = gnrc_rpl_instances[0].state ? mesh->my_rank : 0;

    memcpy(root->ip, &mesh->dodag_id, sizeof(root->ip));
    irq_restore(state);
    return rank == GNRC_RPL_INFINITE_RANK ? 0 : rank;
}
#endif
