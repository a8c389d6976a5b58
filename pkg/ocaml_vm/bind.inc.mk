# C without stubs: `make ocaml-bind`, and the shims of the bound functions that the program reaches.

# `ocaml-riot build` writes the sources. They are few and small, so no headers are tracked.
ocaml_shims = $(BINDIR)/ocaml_vm_shims
BASELIBS += ocaml_vm_shims.module

.PHONY: ocaml_vm_shims.module
ocaml_vm_shims.module: $(ocaml_source)
	$(Q)for source in $(ocaml_shims)/*.c; do \
	  [ ! -e $$source ] || $(CC) $(CFLAGS) $(INCLUDES) -Wno-error -c -o $${source%.c}.o $$source || exit; \
	done

.PHONY: ocaml-bind
ifeq (,$(strip $(HEADER)))
ocaml-bind:
	$(error name the header, as in `make ocaml-bind HEADER=sht3x.h`)
else
# Clang reads the header, but `uint_fast8_t` and its kin must be as wide as the board's compiler has them.
ocaml_fast_types = $(BINDIR)/ocaml_fast_types.h
ocaml-bind: $$(CARGO_COMPILE_COMMANDS)
	$(Q)$(CC) $(CFLAGS) -dM -E -xc /dev/null | grep '^#define __U*INT_FAST' > $(ocaml_fast_types)
	$(Q)for header in $(foreach header,$(HEADER),$(call ocaml_quote,$(header))); do \
	  $(ocaml_riot) bind --compile-commands $(CARGO_COMPILE_COMMANDS) $(OCAML_BIND_FLAGS) "$$header" \
	    -- -include $(ocaml_fast_types) || exit; \
	done
endif
