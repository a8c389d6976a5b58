# The buffers of the standard streams, which grow with the board's RAM.

# Not empty if the board has at least this many KB. RIOT gives the size as 0x8000, 32768 or 32K.
ocaml_has_kb = $(or $(filter native,$(CPU)),\
  $(shell [ $$(($(or $(subst K,*1024,$(subst k,K,$(ocaml_ram))),0))) -ge $$(($1 * 1024)) ] && echo yes))
ocaml_wrap = $(addprefix $(LINKFLAGPREFIX)--wrap=,$1)

ifneq (,$(and $(filter stdin,$(ocaml_services)),$(filter stdio,$(USEMODULE))))
  # RIOT's stdio has no hook for input that arrives, or is dropped. See src/services/stdin.rs.
  LINKFLAGS += $(call ocaml_wrap,isrpipe_write_one isrpipe_write)
  # These two backends put a buffer of the same size on a small stack.
  ifeq (,$(filter -DSTDIO_RX_BUFSIZE=%,$(CFLAGS))$(filter stdio_rtt stdio_semihosting,$(USEMODULE)))
    ocaml_input_buffer := $(if $(call ocaml_has_kb,64),1024,$(if $(call ocaml_has_kb,32),256))
    CFLAGS += $(addprefix -DSTDIO_RX_BUFSIZE=,$(ocaml_input_buffer))
  endif
endif
