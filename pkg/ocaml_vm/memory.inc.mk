# How the board's RAM is shared out: the arena, the C stack, and the interpreter's loop.

# RIOT states none for the Game Boy Advance. This is the fast RAM, where it links its data.
ocaml_ram = $(or $(RAM_LEN),$(if $(filter arm7tdmi_gba,$(CPU)),32K,16K))
# Half of the RAM, but less where that would not leave RIOT and its stacks 6 KB.
ocaml_default_memory = $(shell ram=$$(($(ocaml_ram:%K=%*1024))); \
  echo $$((ram > 12288 ? ram / 2 : ram > 7168 ? ram - 6144 : 1024)))
OCAML_MEMORY ?= $(or $(filter-out 0,$(CONFIG_OCAML_MEMORY)),$(if $(filter native,$(CPU)),1M,$(ocaml_default_memory)))

ifneq (native,$(CPU))
  ifeq (,$(filter -DTHREAD_STACKSIZE_MAIN=%,$(CFLAGS)))
    # What the deepest primitive needs above the interpreter, with room for a driver and an interrupt.
    ocaml_stack := $(if $(filter dtls,$(OCAML_FEATURES)),4096,$(if $(filter coap files udp,$(OCAML_FEATURES)),3072,2048))
    # The monitor keeps its backtrace there too.
    ocaml_stack := $(shell echo $$(($(ocaml_stack) + $(if $(filter monitor,$(OCAML_FEATURES)),256,0))))
    CFLAGS += -DTHREAD_STACKSIZE_MAIN=$(ocaml_stack)
  endif
  LINKFLAGS += $(ocaml_module)/memory.ld

  ifeq (1,$(strip $(OCAML_INTERPRETER_IN_RAM)))
    OCAML_FEATURES += interpreter-in-ram
  endif
endif
