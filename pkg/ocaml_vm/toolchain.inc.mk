# What it takes for Rust, riot-sys and the C compiler to build for this board.

ifeq (,$(RUST_TARGET))
  RUST_TARGET := $(ocaml_target)
  ifeq (,$(RUST_TARGET))
    $(error ocaml_vm does not support $(BOARD), because RIOT cannot build Rust for its CPU ($(CPU)))
  endif
  RUST_TARGET := $(RUST_TARGET)$(if $(filter -mfloat-abi=hard,$(CFLAGS)),hf)
endif

ifeq (arm7tdmi_gba,$(CPU))
  ocaml_cargo_features += gba
  # rustup has no libraries for ARMv4T, so they are built from nightly Rust's sources.
  CARGO_OPTIONS += -Zbuild-std=core
  export RUSTUP_TOOLCHAIN ?= nightly
endif

# riot-sys reads the C headers with clang, which does not follow GCC's specs to picolibc's.
ifneq (,$(filter picolibc,$(USEMODULE)))
  ocaml_picolibc := $(shell $(LINK) -specs=picolibc.specs -M -include picolibc.h -x c /dev/null 2>/dev/null)
  INCLUDES += $(patsubst %/picolibc.h,-isystem %,$(filter %/picolibc.h,$(ocaml_picolibc)))
endif
# Nor can it lay out GCC's max_align_t for i386, which nothing here needs.
ifneq (,$(filter i686-%,$(RUST_TARGET)))
  export BINDGEN_EXTRA_CLANG_ARGS += -D_GCC_MAX_ALIGN_T -D__CLANG_MAX_ALIGN_T_DEFINED -Dmax_align_t=double
endif

# RIOT's UART driver for nRF chips copies text from flash to the stack, for DMA to send. Without a
# barrier there, clang sees no reader of the copy and drops it.
ifeq (llvm nrf5x_common_periph,$(TOOLCHAIN) $(filter nrf5x_common_periph,$(USEMODULE)))
  CFLAGS += -fno-builtin-memcpy
endif
