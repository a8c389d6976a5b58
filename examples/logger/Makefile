APPLICATION = logger
BOARD ?= nrf52840-mdk
EXTERNAL_MODULE_DIRS += $(CURDIR)/../../pkg
USEMODULE += ocaml_vm

# A logger needs little memory and no speed, so these settings favour flash.
OCAML_MEMORY ?= 16K
OCAML_BACKTRACE ?= none
OCAML_FLAGS ?= --disable expand,recursion,specialise,sink
CFLAGS += -DLOG_LEVEL=LOG_NONE -DLFS_NO_DEBUG -DLFS_NO_WARN -DLFS_NO_ERROR
export CARGO_PROFILE_FIRMWARE_OPT_LEVEL ?= z

# The nRF52840-MDK has no file system of its own, so the end of its flash is set aside for one.
ifeq (nrf52840-mdk,$(BOARD))
  SLOT_AUX_LEN = 0x10000
endif

ifeq (,$(wildcard $(RIOTBASE)/Makefile.include))
  $(error set RIOTBASE to your RIOT checkout, as in `make RIOTBASE=/path/to/RIOT`, or try this without RIOT: `ocaml-riot run .`)
endif
include $(RIOTBASE)/Makefile.include
