APPLICATION = updatable
BOARD ?= nrf52840-mdk
EXTERNAL_MODULE_DIRS += $(CURDIR)/../../pkg
USEMODULE += ocaml_vm

# Make your own keys first:
#   openssl genpkey -algorithm ed25519 -out private.pem
#   openssl pkey -in private.pem -pubout -out public.pem
OCAML_UPDATE_KEY ?= public.pem
# What later programs may use besides all that this one does.
OCAML_UPDATE_FAMILIES ?= floats led saul

ifeq (,$(wildcard $(RIOTBASE)/Makefile.include))
  $(error set RIOTBASE to your RIOT checkout, as in `make RIOTBASE=/path/to/RIOT`, or try this without RIOT: `ocaml-riot run .`)
endif
include $(RIOTBASE)/Makefile.include
