# Files: what RIOT's file systems must be told, and flashing that leaves the slot alone.

ocaml_slot = $(filter-out 0,$(SLOT_AUX_LEN))

# Defines the macro $1 as $2, unless the application has made it at least that.
define ocaml_name_buffer
  ifeq (,$$(filter -D$1=%,$$(CFLAGS)))
    CFLAGS += -D$1=$2
  else ifneq (ok,$$(shell [ $$(patsubst -D$1=%,%,$$(lastword $$(filter -D$1=%,$$(CFLAGS)))) -ge $2 ] && echo ok))
    $$(error $1 must be at least $2, or RIOT would cut the names of files short)
  endif
endef

ifneq (,$(filter files,$(ocaml_services)))
  ifeq (,$(filter constfs fatfs_vfs fs_native littlefs% lwext% spiffs xipfs,$(USEMODULE)))
    $(warning the program uses files, but $(BOARD) has no file system: `SLOT_AUX_LEN = 0x8000` in the Makefile sets flash aside for one)
  endif

  ocaml_storage_has = $(filter fatfs_vfs vfs_auto_format,$(USEMODULE))
  ifneq (,$(ocaml_slot))
    ocaml_storage_has += slot
    CFLAGS += -DOCAML_VM_SLOT
    # RIOT links for these chips' 256 KB, but names a model with half of that, and asserts that the slot lies within.
    CFLAGS += $(if $(filter microbit calliope-mini,$(BOARD)),-DCPU_MODEL_NRF51X22XXAA)
  endif

  # In silence, RIOT cuts a name on littlefs to one byte less than VFS_NAME_MAX, and a whole path on
  # FAT to three more. The sizes of its buffers hold only if that is one short of a multiple of 8.
  ocaml_name_max = $(if $(filter fatfs_vfs,$(USEMODULE)),127,39)
  $(eval $(call ocaml_name_buffer,VFS_NAME_MAX,$(ocaml_name_max)))

  # FatFs has long names only if it is asked. Its buffer must hold any that fits in a path, or
  # the file would be listed by its short name and not be found again.
  ifneq (,$(filter fatfs_vfs,$(USEMODULE)))
    ifneq (,$(filter -DFATFS_FFCONF_OPT_USE_LFN=0,$(CFLAGS)))
      $(error FATFS_FFCONF_OPT_USE_LFN must not be 0, or FAT would confuse the names of files)
    endif
    ifeq (,$(filter -DFATFS_FFCONF_OPT_USE_LFN=%,$(CFLAGS)))
      CFLAGS += -DFATFS_FFCONF_OPT_USE_LFN=1
    endif
    $(eval $(call ocaml_name_buffer,FATFS_FFCONF_OPT_LFN_BUF,126))
  endif
endif

ifneq (,$(filter-out 0 1,$(OCAML_FLASH_ERASES)))
  $(error OCAML_FLASH_ERASES is `$(OCAML_FLASH_ERASES)`, but must be 0 or 1)
endif

ifneq (,$(and $(ocaml_slot),$(if $(filter 1,$(OCAML_FLASH_ERASES)),,keeps)))
  ocaml_erase_help = which erases its files. Add OCAML_FLASH_ERASES=1 to allow that

  # RIOT unlocks every nRF52, by erasing it. Register 0xc of its control port is 1 if there is no need.
  ifneq (,$(findstring nrf52_recover,$(OPENOCD_POST_INIT_CMDS)))
    OPENOCD_POST_INIT_CMDS = -c 'if {[[[target current] cget -dap] apreg 1 0xc] != 1} \
      {error {The chip is locked and must be unlocked, $(ocaml_erase_help)}}'
  endif

  # pyOCD would erase a locked chip unasked.
  ifeq (pyocd,$(PROGRAMMER))
    export PYOCD_ADAPTER_INIT += -O auto_unlock=false
  endif

  # RIOT tells these to erase the whole flash, and they cannot write without erasing.
  ifneq (,$(filter bossa stm32loader,$(PROGRAMMER)))
    FLASHDEPS += ocaml-keep-files
    .PHONY: ocaml-keep-files
    ocaml-keep-files:
	@echo 'error: $(PROGRAMMER) clears the whole chip, $(ocaml_erase_help), or choose another PROGRAMMER' >&2; exit 1
  endif
endif
