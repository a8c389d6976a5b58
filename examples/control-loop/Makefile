APPLICATION = control-loop
BOARD ?= nrf52840-mdk
EXTERNAL_MODULE_DIRS += $(CURDIR)/../../pkg
USEMODULE += ocaml_vm

ifeq (,$(wildcard $(RIOTBASE)/Makefile.include))
  $(error set RIOTBASE to your RIOT checkout, as in `make RIOTBASE=/path/to/RIOT`, or try this without RIOT: `ocaml-riot run .`)
endif
include $(RIOTBASE)/Makefile.include
