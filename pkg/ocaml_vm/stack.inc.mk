# Chooses the network stack, before the module's own choices are in USEMODULE. It acts once.

ifndef ocaml_network
ocaml_has_ethernet := $(filter periph_eth netif_ethernet,$(FEATURES_PROVIDED))
ocaml_wants_ipv4 := $(filter ip tcp dns,$(ocaml_services))
ocaml_needs_gnrc := $(filter coap rpl,$(ocaml_services))
# An application's own crate gets all of riot-wrappers, which does not compile for lwIP's IPv6.
ocaml_prefers_gnrc := $(filter gnrc% auto_init_gnrc% socket_zep,$(USEMODULE))$(APPLICATION_RUST_MODULE)
ocaml_lwip_suits := $(and $(ocaml_has_ethernet),$(ocaml_wants_ipv4),$(if $(ocaml_needs_gnrc)$(ocaml_prefers_gnrc),,yes))
ocaml_network := $(or $(strip $(OCAML_NETWORK)),$(if $(ocaml_lwip_suits),lwip,gnrc))

ifneq ($(ocaml_network),$(firstword $(filter gnrc lwip,$(ocaml_network))))
  $(error OCAML_NETWORK is `$(ocaml_network)`, but must be `gnrc`, `lwip` or empty)
endif
ifneq (,$(and $(filter lwip,$(ocaml_network)),$(ocaml_needs_gnrc)))
  $(error OCAML_NETWORK is `lwip`, but the OCaml program uses Coap or Rpl, which need `gnrc`)
endif
ocaml_uses_lwip := $(and $(filter lwip,$(ocaml_network)),$(filter net,$(ocaml_services)))
endif
