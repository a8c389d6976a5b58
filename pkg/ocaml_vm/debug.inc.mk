# What happens after a failure, and GDB's OCaml commands. docs/debugging.md describes both.

# Without the setting, main.c follows RIOT's rule for a panic.
ifeq (reboot,$(strip $(OCAML_ON_FAILURE)))
  CFLAGS += -DOCAML_VM_REBOOT_ON_FAILURE
else ifeq (stop,$(strip $(OCAML_ON_FAILURE)))
  CFLAGS += -DOCAML_VM_STOP_ON_FAILURE
else ifneq (,$(strip $(OCAML_ON_FAILURE)))
  $(error OCAML_ON_FAILURE is `$(OCAML_ON_FAILURE)`, but must be `stop` or `reboot`)
endif

# Has RIOT paint the stacks, from which the memory report reads their peaks.
ifneq (,$(filter memory shell,$(ocaml_services) $(USEMODULE)))
  CFLAGS += -DSCHED_TEST_STACK
endif

# Each of RIOT's ways to start GDB takes further arguments from another variable.
ocaml_gdb_flags = -x $(ocaml_module)/ocaml_gdb.py
debug debug-client: export DBG_EXTRA_FLAGS += $(ocaml_gdb_flags)
ifeq (1 qemu,$(EMULATE) $(RIOT_EMULATOR))
  debug: export DBG_CUSTOM_FLAGS += $(ocaml_gdb_flags)
  # RIOT 2026.07 lets the board's programmer set these before the emulator can.
  DEBUGGER = $(RIOTTOOLS)/emulator/debug.sh
  DEBUGGER_FLAGS = $(BOARD) $(APPDIR) $(DEBUG_ELFFILE) $(GDB_REMOTE) $(EMULATOR_TMP_DIR)
  DEBUGSERVER = $(EMULATOR)
  DEBUGSERVER_FLAGS = $(QEMU_DEBUG_FLAGS)
endif
ifeq (native,$(CPU))
  debug: DEBUGGER := $(DEBUGGER) $(if $(findstring gdb,$(DEBUGGER)),$(ocaml_gdb_flags))
endif
