PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check bench

demo: .venv/has-foretell
	@$(BIN)/foretell fit examples/funnel.csv --episode user --state page --reaches paid --ends left --report demo-report.html

test: .venv/has-dev
	$(BIN)/pytest -q -n 2 --dist loadfile

check: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/agreement.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-foretell: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@$(BIN)/python -m compileall -q src
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	@$(BIN)/python -m compileall -q src
	@touch $@
