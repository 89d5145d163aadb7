PYTHON ?= python3
BIN := .venv/bin
ENV := .venv/.installed

.PHONY: demo test lint bench

$(ENV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: $(ENV)
	$(BIN)/python scripts/demo.py demo

# Tiny models gain nothing from threads, and runs that are compared must round alike.
test: $(ENV)
	OMP_NUM_THREADS=1 $(BIN)/pytest

lint: $(ENV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

assets/downloads/stockmark.json: | $(ENV)
	$(BIN)/spacy project assets --extra

bench: $(ENV) assets/downloads/stockmark.json
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/spacy project run bench
