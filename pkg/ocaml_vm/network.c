/* GNRC's interfaces, whose functions are inline. An interface's number is that of its thread. */

#include <string.h>

#ifdef MODULE_GNRC_IPV6

#include "net/gnrc/netif.h"

/* 0 beyond the last one. */
int ocaml_vm_interface(size_t index)
{
    gnrc_netif_t *netif = gnrc_netif_iter(NULL);

    while (netif && index--) {
        netif = gnrc_netif_iter(netif);
    }
    return netif ? netif->pid : 0;
}

/* False beyond the last one. */
bool ocaml_vm_address(int interface, size_t index, uint8_t address[16])
{
    ipv6_addr_t all[CONFIG_GNRC_NETIF_IPV6_ADDRS_NUMOF];
    int bytes = gnrc_netif_ipv6_addrs_get(gnrc_netif_get_by_pid(interface), all, sizeof(all));

    if (bytes < 0 || index >= bytes / sizeof(all[0])) {
        return false;
    }
    memcpy(address, &all[index], sizeof(all[0]));
    return true;
}

/* False if the interface has no room for the group. */
bool ocaml_vm_set_member(int interface, const uint8_t address[16], bool member)
{
    gnrc_netif_t *netif = gnrc_netif_get_by_pid(interface);
    ipv6_addr_t group;

    memcpy(&group, address, sizeof(group));
    return (member ? gnrc_netif_ipv6_group_join(netif, &group)
                   : gnrc_netif_ipv6_group_leave(netif, &group)) >= 0;
}

#endif
