PYTHON ?= python3
BIN := .venv/bin
PACKAGES := backends basics cases desk embedded graph judgement mail worker

.PHONY: demo test lint install

demo: .venv/installed
	@$(BIN)/triage demo

install: .venv/installed

# In xdist's own order the files with few tests come last, and those are the slow ones.
test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Debian's Python has no ensurepip unless root installs python3-venv, but a pip outside can fill the environment.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || ($(PYTHON) -m venv --without-pip .venv && $(PYTHON) -m pip --python $(BIN)/python install pip)

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@$(BIN)/python -m compileall -q $(PACKAGES)
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet $(PIP_FLAGS) --editable '.[dev]'
	@$(BIN)/python -m compileall -q $(PACKAGES)
	@touch $@ .venv/installed
