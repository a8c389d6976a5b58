APPLICATION = sht3x-example
BOARD ?= nrf52840-mdk
EXTERNAL_MODULE_DIRS += $(CURDIR)/../../pkg
USEMODULE += ocaml_vm sht3x
# The driver's default is 0x45.
CFLAGS += -DSHT3X_PARAM_I2C_ADDR=0x44

ifeq (,$(wildcard $(RIOTBASE)/Makefile.include))
  $(error set RIOTBASE to your RIOT checkout, as in `make RIOTBASE=/path/to/RIOT`, or try this without RIOT: `ocaml-riot run .`)
endif
include $(RIOTBASE)/Makefile.include
