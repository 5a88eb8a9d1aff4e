# Every target creates the virtual environment if it needs to. ARGS goes to the command.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint reproduce check conf bench atlas prior uniform interruptions measure-coverage grid-error-rates clean

run: $(VENV)/.base
	$(BIN)/simstudy run lpr_ar1 $(ARGS)

reproduce check: $(VENV)/.base
	$(BIN)/simstudy $@ $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

conf: $(VENV)/.base
	$(BIN)/python -m simstudy.config.defaults

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/peers.py $(ARGS)

measure-coverage: $(VENV)/.base
	$(BIN)/python benchmarks/measure_coverage.py $(ARGS)

grid-error-rates: $(VENV)/.base
	$(BIN)/python benchmarks/grid_error_rates.py $(ARGS)

atlas: $(VENV)/.base
	$(BIN)/python benchmarks/atlas.py $(ARGS)

prior: $(VENV)/.base
	$(BIN)/python benchmarks/prior.py $(ARGS)

uniform: $(VENV)/.base
	$(BIN)/python benchmarks/uniform.py $(ARGS)

interruptions: $(VENV)/.base
	$(BIN)/python benchmarks/interruptions.py $(ARGS)

clean:
	rm -rf $(VENV) build *.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("simstudy needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@ $(VENV)/.base
