/* lwIP reads this as its LWIP_HOOK_FILENAME. */

/* Without its LWIP_RAND, TCP would take the same ports after each boot. */
#include "lwip/sys.h"

/* Its own sequence numbers begin alike at each boot, so anyone could guess them. */
#define LWIP_HOOK_TCP_ISN(local_ip, local_port, remote_ip, remote_port) LWIP_RAND()
