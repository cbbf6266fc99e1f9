# Needs only python3 and make: every target first installs the locked libraries into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
SYNC := $(BIN)/uv sync --frozen --inexact --python $(BIN)/python --extra dask
LOWEST := .venv/lowest

.PHONY: book serve lab test test-lowest lint refresh benchmark

book: $(INSTALLED)
	@$(BIN)/joulie-repro build

serve: book
	@$(BIN)/joulie-repro serve

lab: $(INSTALLED)
	$(SYNC) --extra lab
	$(BIN)/jupyter lab notebooks

test: $(INSTALLED)
	$(BIN)/pytest --nbval --numprocesses=logical --maxprocesses=4

# The command-line tests, on the lowest versions that pyproject.toml allows.
test-lowest: $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[dask]' --group dev
	$(LOWEST)/bin/pytest --numprocesses=logical --maxprocesses=4 tests/cli tests/publish/test_book.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Stores the outputs that nbval compares. For some notebooks only: make refresh NOTEBOOKS=h100
refresh: $(INSTALLED)
	$(BIN)/python -m joulie_repro.publish.refresh $(NOTEBOOKS)

benchmark: book
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/browser.py

$(INSTALLED): pyproject.toml uv.lock | $(BIN)/uv
	$(SYNC)
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed; name it like: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
