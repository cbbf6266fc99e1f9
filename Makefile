# Needs only python3 and make: every target first installs the locked libraries into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: book test lint refresh benchmark

book: $(INSTALLED)
	@$(BIN)/joulie-repro build

test: $(INSTALLED)
	$(BIN)/pytest --nbval --numprocesses=logical --maxprocesses=4

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Stores the outputs that nbval compares. For some notebooks only: make refresh NOTEBOOKS=h100
refresh: $(INSTALLED)
	$(BIN)/python -m joulie_repro.publish.refresh $(NOTEBOOKS)

benchmark: $(INSTALLED)
	$(BIN)/python benchmarks/run.py

$(INSTALLED): pyproject.toml uv.lock | $(BIN)/uv
	$(BIN)/uv sync --frozen --all-extras --inexact --python $(BIN)/python
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed; name it like: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
