# Each target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=python3.12 ...`.
PYTHON ?= python3
# How many processes run the tests; 0 keeps them in pytest's own, as a debugger needs.
JOBS ?= 2
VENV = .venv
BIN := $(VENV)/bin

.PHONY: demo test lint format install-test install-parse install-encoder install-neural clean

demo: $(VENV)/.installed
	$(BIN)/syntalign demo

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest --numprocesses $(JOBS) --dist loadfile

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

install-test: $(VENV)/.installed-test

install-parse: $(VENV)/.installed-parse

install-encoder: $(VENV)/.installed-encoder

install-neural: $(VENV)/.installed-neural

clean:
	rm -rf .venv build dist syntalign-demo .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("syntalign needs Python 3.11 or later; try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# The package with one of its extras.
$(VENV)/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
