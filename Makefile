# Work on the project itself. None of it needs RIOT; applications have Makefiles of their own.

EXAMPLE ?= blinky

HOST_TOOLS = build-essential ocaml
DUNE_TOOLS = ocaml-dune ocaml-findlib libyojson-ocaml-dev utop liblwt-ocaml-dev
DEVICE_TOOLS = gcc-arm-none-eabi qemu-system-arm qemu-system-misc gdb-multiarch
# To unpack and run Debian's other builds of OCaml, which results and speed are compared with.
PEER_TOOLS = apt-lists debian-archive-keyring xz-utils qemu-user
# `bind`, and the crates of littlefs and FatFs, read headers with libclang.
TEST_TOOLS = $(HOST_TOOLS) dnsmasq-base libclang-dev libcoap3-bin openssl $(DUNE_TOOLS) $(DEVICE_TOOLS) $(PEER_TOOLS)

CONFORMANCE = cargo run --locked --quiet --package conformance --
LINTERS = target/linters
PYTHON = $(shell git ls-files '*.py')
TYPED_PYTHON = $(shell git ls-files '*.py' ':!:*tests/*')

.PHONY: help run install test test-long test-miri bench lint test-tools

help:
ifdef BOARD
	@$(NOT_AN_APPLICATION)
endif
	@echo 'make run        run examples/$(EXAMPLE) on the simulated board (EXAMPLE=NAME picks another)'
	@echo 'make install    install the ocaml-riot command'
	@echo 'make test       run the tests'
	@echo 'make test-long  run the tests that take hours'
	@echo 'make test-miri  look for undefined behaviour in the VM (installs nightly Rust)'
	@echo 'make bench      measure speed and size in an emulator'
	@echo 'make lint       check formatting and warnings'

run:
	@scripts/require $(HOST_TOOLS) $(if $(wildcard examples/$(EXAMPLE)/dune-project),$(DUNE_TOOLS))
	cargo run --locked --package ocaml-riot -- run examples/$(EXAMPLE) --real-time --for 5s \
	  $(addprefix --script ,$(wildcard examples/$(EXAMPLE)/board.sim))

install:
	@scripts/require $(HOST_TOOLS)
	cargo install --locked --path crates/cli

test: test-tools
	cargo test --locked --no-fail-fast -- --quiet

test-long: test-tools
	cargo test --locked --no-fail-fast -- --quiet --ignored --skip miri/
	$(CONFORMANCE) generate 20000
	for target in reader compiler verifier marshal; do $(CONFORMANCE) fuzz $$target || exit; done

test-miri: test-tools
	cargo +nightly miri setup || rustup toolchain install nightly --profile minimal --component miri,rust-src
	cargo +nightly miri test --locked --tests --features ocaml-riot-image/tools \
	  --package ocaml-riot-vm --package ocaml-riot-image --package ocaml-riot-builtins
	$(CONFORMANCE) --ignored miri/

bench: test-tools
	@scripts/require gcc-arm-linux-gnueabihf libc6-dev-armhf-cross libnewlib-arm-none-eabi
	cargo xtask bench --native --hot

lint: test-tools $(LINTERS)/bin/mypy
	cargo fmt --all --check
	rustfmt --check --edition 2024 $(shell git ls-files 'examples/*.rs' 'src/*.rs' 'crates/bindings/*.rs')
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo xtask lint
	$(if $(PYTHON),$(LINTERS)/bin/ruff check --no-cache $(PYTHON))
	$(if $(TYPED_PYTHON),$(LINTERS)/bin/mypy --strict --cache-dir $(LINTERS)/cache $(TYPED_PYTHON))

test-tools:
	@scripts/require $(TEST_TOOLS)

$(LINTERS)/bin/mypy:
	@scripts/require python3-venv
	python3 -m venv $(LINTERS)
	$(LINTERS)/bin/pip install --quiet 'ruff~=0.14.0' 'mypy~=1.18.0' types-gdb

# RIOT's goals, which newcomers try here first.
define NOT_AN_APPLICATION
echo 'error: this folder is the OCaml module, not an application' >&2; \
echo 'help: try `make -C examples/$(EXAMPLE) RIOTBASE=/path/to/RIOT BOARD=$(or $(BOARD),nrf52840-mdk) flash term`' >&2; \
exit 1
endef

RIOT_GOALS = all flash flash-only term cleanterm debug reset info-buildsize
.PHONY: $(RIOT_GOALS)
$(RIOT_GOALS):
	@$(NOT_AN_APPLICATION)
