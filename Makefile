PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
COMPILED := $(shell find controller sim -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

.PHONY: demo test lint test-install bench-speed bench-learning

demo: $(VENV)/lab.installed $(VENV)/built
	$(BIN)/gibbsarm learn --arm so101 --minutes 2

test: $(VENV)/test.installed $(VENV)/built
	$(BIN)/pytest $(PYTEST_ARGS)

lint: $(VENV)/dev.installed $(VENV)/built
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter-out %.h,$(COMPILED))
	$(BIN)/python setup.py --quiet --version  # refreshes the copy that mypy reads
	$(BIN)/mypy

test-install: $(VENV)/dev.installed
	tests/check_installs.sh $(BIN)/python

bench-speed: $(VENV)/test.installed $(VENV)/built
	$(BIN)/pytest benchmarks --benchmark-columns=median,iqr,rounds --benchmark-sort=mean

bench-learning: $(VENV)/lab.installed $(VENV)/built
	$(BIN)/python benchmarks/reach_success.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/%.installed: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet "setuptools>=77" "Cython>=3.1"
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[$*]"
	touch $@ $(VENV)/built

$(VENV)/built: $(COMPILED) | $(BIN)/python
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
