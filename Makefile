# Builds the engine alone and leaves it at $(EXE), as OpenBench and similar frameworks expect.

EXE ?= evobook-engine
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
SUFFIX := $(if $(filter Windows_NT,$(OS)),.exe)

# Frameworks pass CC=cargo for a Rust engine, which must not be taken for the C compiler.
unexport CC CXX
MAKEOVERRIDES :=

.PHONY: engine
engine:
	$(CARGO) build --release --locked --package evobook-engine --bin evobook-engine --target-dir "$(CARGO_TARGET_DIR)"
	cp -f "$(CARGO_TARGET_DIR)/release/evobook-engine$(SUFFIX)" "$(EXE:%.exe=%)$(SUFFIX)"
