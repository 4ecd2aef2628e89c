PYTHON ?= python3
BIN := .venv/bin

# The tests that take a minute or two and need no mail server.
QUICK := tests/bayes tests/cli tests/estimators tests/evaluation tests/features tests/mail \
	tests/mailboxes tests/daemon/test_verbs.py tests/store/test_backup.py \
	tests/store/test_layers.py tests/store/test_reading.py tests/test_api.py \
	tests/test_delivery.py tests/test_parallel.py
# pytest's own filter does not reach the commands that the tests start.
STRICT := PYTHONWARNINGS=error::DeprecationWarning,error::FutureWarning

.PHONY: demo test test-python test-minimum lint reference

demo: .venv/installed
	@scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && \
	export SPAMFILTER_DB="$$scratch/model.db" SPAMFILTER_CONFIG=config.toml && \
	$(BIN)/spamfilter train corpus/ && $(BIN)/spamfilter classify samples/

test: .venv/installed
	$(STRICT) $(BIN)/pytest

# The quick tests on another interpreter, as in `make test-python PYTHON=python3.15`.
test-python:
	$(PYTHON) -m venv --clear .venv-python
	.venv-python/bin/pip install --quiet --editable '.[test]'
	$(STRICT) .venv-python/bin/pytest $(QUICK)

# The quick tests with the oldest version of each dependency. Those need Python 3.11 or 3.12.
test-minimum:
	$(PYTHON) -m venv --clear .venv-minimum
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml \
		> .venv-minimum/pins.txt
	.venv-minimum/bin/pip install --quiet --constraint .venv-minimum/pins.txt --editable '.[test]'
	$(STRICT) .venv-minimum/bin/pytest $(QUICK)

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
