# How the board's RAM is shared out: the arena, the C stack, and the interpreter's loop.

OCAML_MEMORY ?= $(or $(filter-out 0,$(CONFIG_OCAML_MEMORY)),$(if $(filter native,$(CPU)),1M))
# RIOT states none for the Game Boy Advance. This is the fast RAM, where it links its data.
ocaml_ram = $(or $(RAM_LEN),$(if $(filter arm7tdmi_gba,$(CPU)),32K))
# The command that checks OCAML_MEMORY, or chooses it, and prints the bytes.
ocaml_arena = $(ocaml_riot) riot arena $(call ocaml_option,memory,$(OCAML_MEMORY)) \
  $(call ocaml_option,ram,$(ocaml_ram))

$(foreach switch,OCAML_INTERPRETER_IN_RAM OCAML_SHORT_PAUSES,$(if $(filter-out 0 1,$($(switch))),\
  $(error $(switch) is `$($(switch))`, but must be 0 or 1)))

# The first line of the source says whether the program and its arena call for short pauses.
ifneq (0,$(strip $(OCAML_SHORT_PAUSES)))
  ocaml_cargo_features += $(filter short-pauses,$(shell head -n 1 $(ocaml_source) 2>/dev/null))
endif

ifneq (native,$(CPU))
  ifeq (,$(filter -DTHREAD_STACKSIZE_MAIN=%,$(CFLAGS)))
    # What the deepest primitive needs above the interpreter, with room for a driver and an interrupt.
    ocaml_stack := $(if $(filter dtls,$(ocaml_services)),4096,$(if $(filter files,$(ocaml_services)),3328,$(if $(filter coap udp tcp,$(ocaml_services)),3072,$(if $(filter crypto,$(ocaml_services)),2816,2048))))
    # The server chooses its chain, so this is for the longest that crates/tls accepts.
    ocaml_stack := $(if $(filter tls_chains,$(ocaml_services)),28672,$(if $(filter tls,$(ocaml_services)),14336,$(ocaml_stack)))
    # The monitor keeps its backtrace there too.
    ocaml_stack := $(shell echo $$(($(ocaml_stack) + $(if $(filter monitor,$(ocaml_services)),256,0))))
    # Update.write checks a signature there.
    ocaml_stack := $(shell echo $$(($(ocaml_stack) + $(if $(strip $(OCAML_UPDATE_KEY)),2048,0))))
    # Native code has its spilled and saved registers there, above the interpreter's.
    ocaml_stack := $(shell echo $$(($(ocaml_stack) + $(if $(OCAML_NATIVE),256,0))))
    CFLAGS += -DTHREAD_STACKSIZE_MAIN=$(ocaml_stack)
  endif
  LINKFLAGS += $(ocaml_module)/memory.ld

  ifeq (1,$(strip $(OCAML_INTERPRETER_IN_RAM)))
    ocaml_cargo_features += interpreter-in-ram
  endif
endif

# The stack that native has by default is enough for all but TLS.
ifneq (,$(and $(filter native,$(CPU)),$(filter tls,$(ocaml_services))))
  ifeq (,$(filter -DTHREAD_STACKSIZE_MAIN=%,$(CFLAGS)))
    CFLAGS += -DTHREAD_STACKSIZE_MAIN=131072
  endif
endif
