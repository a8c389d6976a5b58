# The buffers of the standard streams, which grow with the board's RAM.

# Not empty if the board has at least this many KB. RIOT gives the size as 0x8000, 32768 or 32K.
ocaml_has_kb = $(or $(filter native,$(CPU)),\
  $(shell [ $$(($(or $(subst K,*1024,$(subst k,K,$(ocaml_ram))),0))) -ge $$(($1 * 1024)) ] && echo yes))

ifneq (,$(and $(filter stdin,$(ocaml_services)),$(filter stdio,$(USEMODULE))))
  # RIOT's stdio has no hook for input that arrives, or is dropped. See src/services/stdin.rs.
  LINKFLAGS += $(call ocaml_wrap,isrpipe_write_one isrpipe_write)
  # These two backends put a buffer of the same size on a small stack.
  ifeq (,$(filter -DSTDIO_RX_BUFSIZE=%,$(CFLAGS))$(filter stdio_rtt stdio_semihosting,$(USEMODULE)))
    ocaml_input_buffer := $(if $(call ocaml_has_kb,64),1024,$(if $(call ocaml_has_kb,32),256))
    CFLAGS += $(addprefix -DSTDIO_RX_BUFSIZE=,$(ocaml_input_buffer))
  endif
endif

# Output waits in a buffer if the program has times to keep, and stdio is a UART that would hold it up.
OCAML_OUTPUT_BUFFER ?= $(if $(and $(filter event pace,$(ocaml_services)),$(call ocaml_has_kb,32)),512,0)
# The serial link's thread writes too, and only through the buffer do two writers take turns.
ifeq (link 0,$(filter link,$(ocaml_services)) $(strip $(OCAML_OUTPUT_BUFFER)))
  override OCAML_OUTPUT_BUFFER = 32
endif
export OCAML_RIOT_BACKLOG := $(strip $(OCAML_OUTPUT_BUFFER))
ifneq ($(OCAML_RIOT_BACKLOG),$(shell printf '%s' $(call ocaml_quote,$(OCAML_RIOT_BACKLOG)) | grep -Ex '0|[1-9][0-9]{0,4}' || echo 0))
  $(error OCAML_OUTPUT_BUFFER is `$(OCAML_OUTPUT_BUFFER)`, but must be a number of bytes below 100000)
endif
# On `native` it would not, and the sender's stack would be far too small.
ocaml_serial_output = $(filter stdio_uart stdio_dispatch periph_uart_nonblocking native,$(sort $(USEMODULE) $(CPU)))
ifeq (stdio_uart ztimer_msec,$(ocaml_serial_output) $(filter ztimer_msec,$(sort $(USEMODULE))))
  ifneq (0,$(OCAML_RIOT_BACKLOG))
    ocaml_stdio_has = backlog
    CFLAGS += -DOCAML_VM_BACKLOG
    LINKFLAGS += $(call ocaml_wrap,stdio_write stdio_close core_panic pm_reboot pm_off pm_set)
    # The report of a hard fault is printed on the interrupts' stack, whose 512 bytes it then overruns.
    ifneq (,$(and $(filter cortex-m%,$(CPU_CORE)),$(filter 1,$(DEVELHELP))$(filter -DDEVELHELP%,$(CFLAGS))))
      ifeq (,$(filter -DISR_STACKSIZE=%,$(CFLAGS)))
        CFLAGS += -DISR_STACKSIZE=768
      endif
    endif
  endif
endif
