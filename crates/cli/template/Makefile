APPLICATION = @NAME@
BOARD ?= nrf52840-mdk
ocaml_vm := $(shell ocaml-riot module)
EXTERNAL_MODULE_DIRS += $(or $(ocaml_vm),$(error `ocaml-riot module` failed; is that command on the PATH?))
USEMODULE += ocaml_vm

ifeq (,$(wildcard $(RIOTBASE)/Makefile.include))
  $(error set RIOTBASE to your RIOT checkout, as in `make RIOTBASE=/path/to/RIOT`, or try this without RIOT: `ocaml-riot run .`)
endif
include $(RIOTBASE)/Makefile.include
