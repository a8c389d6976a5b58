APPLICATION = self_test
BOARD ?= nrf52840-mdk
EXTERNAL_MODULE_DIRS += $(CURDIR)/../../pkg
USEMODULE += ocaml_vm

# A file periph_NAME.ml is left out unless the board has the feature of that name. RIOT sets
# FEATURES_PROVIDED later, so these are assigned with `=`.
left_out = $(filter-out $(FEATURES_PROVIDED:=.ml),$(wildcard periph_*.ml))
# On native, SPI would take the host's own bus and pins.
left_out += $(if $(filter native%,$(BOARD)),periph_spi.ml)
# The network takes 40 KB of RAM, and switches the radio on or needs a tap device.
left_out += $(if $(filter 1,$(NETWORK)),,network.ml)
left_out += $(if $(filter 0,$(FILES)),files.ml)
fibers := $(if $(filter 4.%,$(shell $(or $(OCAMLC),ocamlc) -version)),,ocaml5/fibers.ml)
OCAML_PROGRAM = $(filter-out $(left_out) main.ml,$(sort $(wildcard *.ml))) $(fibers) main.ml

# These have no file system of their own, so the end of their flash is set aside for one.
ifeq (nrf52840-mdk,$(BOARD))
  SLOT_AUX_LEN ?= 0x8000
else ifeq (microbit,$(BOARD))
  SLOT_AUX_LEN ?= 0x4000
  # Its flash has no room for the names that DEVELHELP would add.
  OCAML_BACKTRACE ?= positions
endif

# RIOT gives the Pico an I2C bus only on pins that the application names.
ifeq (rpi-pico,$(BOARD))
  CFLAGS += -DPIO_I2C_CONFIG="{.pio=PIO_DEV(0),.sda=GPIO_PIN(0,16),.scl=GPIO_PIN(0,17),.irq=0}"
endif

# The checks fill the arena several times. This much fits a board with 16 KB of RAM.
OCAML_MEMORY ?= $(if $(filter 1,$(NETWORK)),16K,5K)

ifeq (,$(wildcard $(RIOTBASE)/Makefile.include))
  $(error set RIOTBASE to your RIOT checkout, as in `make RIOTBASE=/path/to/RIOT`, or try this without RIOT: `ocaml-riot run .`)
endif
include $(RIOTBASE)/Makefile.include
