# A firmware that takes updates, `make push` and `make pack`. docs/updates.md describes them.

ifneq (,$(and $(filter update,$(ocaml_services)),$(filter-out info-%,$(or $(MAKECMDGOALS),all))))
  ifeq (,$(ocaml_updates))
    $(error the OCaml program uses Riot.Update, so the Makefile needs OCAML_UPDATE_KEY = public.pem: see $(ocaml_root)/docs/updates.md)
  endif
  ifeq (,$(filter periph_flashpage_in_address_space,$(FEATURES_USED))$(filter native,$(CPU)))
    $(error $(BOARD) cannot take updates, because RIOT cannot write its flash in pages of one size (periph_flashpage_in_address_space))
  endif
endif

ifneq (,$(filter update,$(ocaml_services)))
  # An eighth of the flash for each slot, up to 64 KB.
  ocaml_rom = $(or $(subst K,*1024,$(subst k,K,$(subst M,*1024K,$(ROM_LEN)))),524288)
  OCAML_UPDATE_SIZE ?= $(shell echo $$(($(ocaml_rom) < 524288 ? $(ocaml_rom) / 8 : 65536)))
  ocaml_slot_bytes := $(shell $(ocaml_riot) riot slot $(call ocaml_quote,$(strip $(OCAML_UPDATE_SIZE))))
  CFLAGS += -DOCAML_VM_UPDATE_BYTES=$(or $(ocaml_slot_bytes),$(error OCAML_UPDATE_SIZE is `$(OCAML_UPDATE_SIZE)`))
  LINKFLAGS += $(if $(filter native,$(CPU)),,$(ocaml_module)/update.ld)
endif

ifneq (,$(filter link,$(ocaml_services)))
  ifeq (,$(filter stdio_uart stdio_cdc_acm stdio_tinyusb_cdc_acm stdio_native,$(USEMODULE)))
    $(error OCAML_UPDATE = serial needs the console on a UART or on USB, and this firmware's is not)
  endif
  # All consoles feed one input, so the link would hear these too.
  ocaml_remote := $(filter stdio_ethos stdio_nimble stdio_slipdev stdio_telnet stdio_udp,$(USEMODULE))
  ifneq (,$(if $(strip $(OCAML_UPDATE_KEY)),,$(ocaml_remote)))
    $(error with $(ocaml_remote), OCAML_UPDATE = serial would take programs from the network, so it needs OCAML_UPDATE_KEY)
  endif
  CFLAGS += -DOCAML_VM_LINK
endif

# See flash.c.
ocaml_writes_flash = $(filter update,$(ocaml_services))$(and $(filter-out 0,$(SLOT_AUX_LEN)),$(filter files,$(ocaml_services)))
ifneq (,$(filter link,$(ocaml_services))$(and $(filter kinetis,$(CPU)),$(ocaml_writes_flash)))
  CFLAGS += -DOCAML_VM_GUARD_FLASH
  LINKFLAGS += $(call ocaml_wrap,flashpage_erase flashpage_write)
endif

.PHONY: push
push:
ifeq (native,$(CPU))
	@echo 'error: $(BOARD) has no serial port; `ocaml-riot run --serial PATH` simulates a board that has one' >&2; exit 1
else
	$(Q)$(ocaml_riot) push $(ocaml_arguments) $(call ocaml_option,native,$(OCAML_NATIVE)) \
	  $(call ocaml_option,application,$(if $(strip $(OCAML_UPDATE_KEY)),$(OCAML_UPDATE_NAME))) \
	  $(call ocaml_option,port,$(PORT)) $(call ocaml_option,baud,$(BAUD)) $(OCAML_PUSH_FLAGS)
endif

.PHONY: pack
pack:
	$(Q)$(ocaml_riot) pack $(ocaml_arguments) $(call ocaml_option,native,$(OCAML_NATIVE)) \
	  $(call ocaml_option,application,$(OCAML_UPDATE_NAME)) $(OCAML_PACK_FLAGS)
