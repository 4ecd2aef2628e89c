PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reference

demo: .venv/installed
	@scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && \
	export SPAMFILTER_DB="$$scratch/model.db" SPAMFILTER_CONFIG=config.toml && \
	$(BIN)/spamfilter train corpus/ && $(BIN)/spamfilter classify samples/

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: .venv/installed
	$(BIN)/python -m docs.reference > docs/reference.md

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	touch $@
