# Finds the compiler, and asks it what the program needs. RIOT settles its modules
# while it reads the Makefiles, so this cannot wait for a rule. It is read many times and acts once.

ifndef ocaml_root
ocaml_root := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)

OCAML_PROGRAM ?= $(APPDIR)
OCAML_PACKAGES ?=
OCAML_BACKTRACE ?= $(if $(filter 1,$(DEVELHELP))$(filter -DDEVELHELP -DDEVELHELP=1,$(CFLAGS)),names,positions)
ocaml_quote = '$(subst ','\'',$1)'
ocaml_option = $(if $(strip $2),--$1=$(call ocaml_quote,$(strip $2)))
ocaml_paths = $(foreach pattern,$(OCAML_PROGRAM),$(or $(sort $(wildcard $(pattern))),$(pattern)))
ocaml_arguments = $(foreach path,$(ocaml_paths),$(call ocaml_quote,$(path))) \
  $(foreach package,$(OCAML_PACKAGES),$(call ocaml_option,package,$(package))) \
  --foreign $(call ocaml_option,backtrace,$(OCAML_BACKTRACE)) \
  --build-dir $(BINDIRBASE)/_build/$(BOARD) $(OCAML_FLAGS)
ocaml_riot = $(if $(OCAMLC),OCAMLC=$(call ocaml_quote,$(OCAMLC))) $(call ocaml_quote,$(OCAML_RIOT))
ocaml_wrap = $(addprefix $(LINKFLAGPREFIX)--wrap=,$1)

ifneq (,$(filter-out serial,$(OCAML_UPDATE)))
  $(error OCAML_UPDATE is `$(OCAML_UPDATE)`, but must be `serial` or empty; OCAML_UPDATE_KEY alone allows updates over a network)
endif
ifneq (,$(strip $(OCAML_UPDATE) $(OCAML_UPDATE_KEY)))
  OCAML_UPDATE_NAME ?= $(notdir $(abspath $(APPDIR)))
  # What `all` leaves out, though no feature is missing. The network would switch the radio on.
  ocaml_lacks = net tls $(if $(filter-out 0,$(SLOT_AUX_LEN))$(filter native,$(CPU)),,files) \
    $(if $(filter periph_hwrng puf_sram,$(FEATURES_PROVIDED)),,entropy) $(if $(filter native,$(CPU)),spi)
  ocaml_updates := $(if $(strip $(OCAML_UPDATE)),--update-serial) \
    $(call ocaml_option,update-key,$(OCAML_UPDATE_KEY)) $(call ocaml_option,application,$(OCAML_UPDATE_NAME)) \
    $(call ocaml_option,update-sequence,$(OCAML_UPDATE_SEQUENCE)) \
    $(call ocaml_option,update-families,$(OCAML_UPDATE_FAMILIES)) \
    $(call ocaml_option,board-features,$(sort $(FEATURES_PROVIDED))) $(call ocaml_option,board-lacks,$(ocaml_lacks))
endif

# RIOT hands its folders to make and the shell unquoted, but checks them only for spaces.
ocaml_specials := ' " ` $$ & ; | < > ( ) % : \#
$(foreach folder,$(APPDIR) $(BINDIRBASE) $(ocaml_root),$(foreach special,$(ocaml_specials),\
  $(if $(findstring $(special),$(folder)),\
    $(error RIOT cannot build in $(folder), because that path has the character $(special)))))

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
endif
# `push` and `pack` compile the program themselves, and it may not compile before `ocaml-bind`.
ifneq (,$(filter-out push pack ocaml-bind $(ocaml_passive_goals),$(or $(MAKECMDGOALS),all)))
  ocaml_needs := $(shell $(ocaml_riot) riot needs $(ocaml_arguments) $(ocaml_updates) && echo compiled)
  ifeq (,$(filter compiled,$(ocaml_needs)))
    $(error ocaml-riot could not compile the program)
  endif
endif

# The names of one kind: service, module, package or feature. crates/vm/src/service.rs describes them.
ocaml_needed = $(patsubst $1:%,%,$(filter $1:%,$(ocaml_needs)))
ocaml_services := $(call ocaml_needed,service)

endif
