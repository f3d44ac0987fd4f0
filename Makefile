PYTHON ?= python3
DEVICE ?= gpu
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install run test test-all test-slow test-gpu lint ui bench

install: .venv/.installed

run: install
	$(BIN)/neurodx train +experiment=sca2_mcde repeats=1

test: .venv/.installed-dev
	$(BIN)/pytest -n 2 -m "not slow"

test-slow: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m slow

test-all: test test-slow

test-gpu: .venv/.installed-dev
	$(BIN)/pytest tests/models --device=$(DEVICE)
	$(BIN)/python -m benchmarks.network --device=$(DEVICE) outputs/network-$(DEVICE).json

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ui: install
	$(BIN)/neurodx ui

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[dvc]"
	touch $@

.venv/.installed-%: .venv/.installed
	$(PIP) --editable ".[$*]"
	touch $@
