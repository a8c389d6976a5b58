# The settings of RIOT's network stack that the network's services rely on.

CFLAGS += $(if $(filter tcp,$(ocaml_services)),-DOCAML_VM_TCP) $(if $(filter dns,$(ocaml_services)),-DOCAML_VM_DNS)

ifneq (,$(ocaml_uses_lwip))
  CFLAGS += -DOCAML_VM_LWIP -DLWIP_HOOK_FILENAME=\"ocaml_vm_lwip.h\"
  ocaml_wrapped += tcpip_input
  # What arrives is copied on this thread, whose stack is part of lwIP's heap.
  ocaml_defaults += $(if $(filter native,$(CPU)),MEM_SIZE=45056,TCPIP_THREAD_STACKSIZE=2048 MEM_SIZE=24576)
  # Nothing that waits for a neighbour, a fragment or a lost segment may fill that heap.
  ocaml_defaults += ARP_QUEUEING=1 MEMP_NUM_ND6_QUEUE=3 IP_REASS_MAX_PBUFS=3 TCP_QUEUE_OOSEQ=0 TCP_LISTEN_BACKLOG=1
  ocaml_defaults += TCP_MSS=1220 TCP_WND=1220 SO_REUSE=1 LWIP_NETIF_LOOPBACK=1 LWIP_LOOPBACK_MAX_PBUFS=8
  ifneq (,$(filter dns,$(ocaml_services)))
    # lwIP notes the servers that it hears of only if it has its resolver, which stays unused.
    ocaml_defaults += LWIP_DNS=1 DNS_TABLE_SIZE=1 DNS_RAND_TXID=rand LWIP_ND6_RDNSS_MAX_DNS_SERVERS=1
  endif
else ifneq (,$(filter net,$(ocaml_services)))
  # GNRC has room only for the groups that IPv6 itself needs.
  ocaml_defaults += GNRC_NETIF_IPV6_GROUPS_NUMOF=8
  ifneq (,$(filter coap udp,$(ocaml_services)))
    # What arrives is screened and copied on this thread. docs/networking.md has the depths.
    ocaml_defaults += $(if $(filter native,$(CPU)),,GNRC_UDP_STACK_SIZE=1024)
  endif
  ifneq (,$(filter tcp,$(ocaml_services)))
    # See tcp_gnrc.c.
    ocaml_wrapped += _gnrc_tcp_fsm
  endif
endif

ifneq (,$(filter coap,$(ocaml_services)))
  # gcoap starts when the program first uses it.
  CFLAGS += -DCONFIG_GCOAP_NO_AUTO_INIT=1 -DCONFIG_GCOAP_PDU_BUF_SIZE=$(CONFIG_GCOAP_PDU_BUF_SIZE)
  ocaml_defaults += CONFIG_GCOAP_REQ_WAITING_MAX=6 CONFIG_GCOAP_RESEND_BUFS_MAX=3 CONFIG_NANOCOAP_NOPTS_MAX=32
  # DTLS has its own setting, below.
  ocaml_defaults += $(if $(filter native,$(CPU))$(filter dtls,$(ocaml_services)),,GCOAP_STACK_SIZE=1536)
  # A tap device delivers a burst faster than any radio. Below GNRC's other threads, it waits for
  # each packet to reach its socket, where a drop is counted, and does not overflow their queues.
  ocaml_defaults += $(if $(filter netdev_tap,$(USEMODULE)),GNRC_NETIF_PRIO=THREAD_PRIORITY_MAIN-1)
endif

ifneq (,$(filter dtls,$(ocaml_services)))
  # tinydtls builds a whole record on the stack of whoever sends it.
  ocaml_defaults += GCOAP_DTLS_EXTRA_STACKSIZE=3072
  ocaml_defaults += CONFIG_DTLS_PEER_MAX=$(CONFIG_DTLS_PEER_MAX)
  # See dtls.c.
  ocaml_wrapped += dtls_handle_message sock_dtls_sendv_aux
endif

# An application may have defined these otherwise.
ocaml_unset = $(if $(filter -D$(firstword $(subst =, ,$1))=%,$(CFLAGS)),,-D$1)
ocaml_defaults := $(foreach setting,$(ocaml_defaults),$(call ocaml_unset,$(setting)))
CFLAGS += $(ocaml_defaults)
LINKFLAGS += $(ocaml_wrapped:%=$(LINKFLAGPREFIX)--wrap=%)
