# Finds the compiler, and asks it which features the program reaches. RIOT settles its modules
# while it reads the Makefiles, so this cannot wait for a rule. It is read many times and acts once.

ifndef ocaml_root
ocaml_root := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)

OCAML_PROGRAM ?= $(APPDIR)
OCAML_PACKAGES ?=
OCAML_BACKTRACE ?= $(if $(filter 1,$(DEVELHELP))$(filter -DDEVELHELP -DDEVELHELP=1,$(CFLAGS)),names,positions)
ocaml_quote = '$(subst ','\'',$1)'
ocaml_arguments = $(OCAML_PROGRAM) $(addprefix --package ,$(OCAML_PACKAGES)) \
  --foreign --backtrace $(call ocaml_quote,$(strip $(OCAML_BACKTRACE))) \
  --build-dir $(BINDIRBASE)/_build/$(BOARD) $(OCAML_FLAGS)
ocaml_riot = $(if $(OCAMLC),OCAMLC=$(call ocaml_quote,$(OCAMLC))) $(call ocaml_quote,$(OCAML_RIOT))

ifeq (1,$(BUILD_IN_DOCKER))
  $(error BUILD_IN_DOCKER=1 cannot build ocaml_vm, since RIOT's container has neither OCaml nor this module's crates)
endif

# These goals build nothing, so they work even if the program does not compile.
ocaml_passive_goals = clean distclean clean-pkg term cleanterm test flash-only reset debug-server list-ttys help
ifneq (,$(filter-out $(ocaml_passive_goals),$(or $(MAKECMDGOALS),all)))
  ifeq (,$(OCAML_RIOT))
    OCAML_RIOT := $(shell sh $(ocaml_root)/pkg/ocaml_vm/find-compiler)
    ifeq (,$(OCAML_RIOT))
      $(error ocaml-riot could not be built)
    endif
  endif
  OCAML_FEATURES := $(shell $(ocaml_riot) riot features $(ocaml_arguments))
  ifeq (,$(OCAML_FEATURES))
    $(error the OCaml program does not compile)
  endif
endif

endif
