PYTHON ?= python3
BIN := .venv/bin
# Python compiles only the modules that are used, and keeps them. Compiling all takes minutes.
INSTALL := -m pip install --no-compile --constraint constraints.txt --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test quick browser adapter calibrations

demo: .venv/.installed
	$(BIN)/python examples/demo.py

# .venv gets every extra. .venv-plain gets none, and tests/cli/test_plain_install.py runs it.
test:
	$(MAKE) --jobs 3 .venv/.installed-dev .venv-plain/.installed browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	OMP_NUM_THREADS=1 PLAIN_PYTHON="$(CURDIR)/.venv-plain/bin/python" \
		$(BIN)/pytest --numprocesses 2 --dist loadfile

quick: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 -m "not (slow or model or browser)"

# These two remake what the default judge ships with. docs/adapter.md says what DATA must hold.
adapter: .venv/.installed-dev
	$(BIN)/python benchmarks/train_adapter.py "$(DATA)"
	$(MAKE) calibrations

calibrations: .venv/.installed-dev
	$(BIN)/python benchmarks/build_features.py "$(DATA)"
	$(BIN)/python benchmarks/fit_calibrations.py

# The pages are tested in Chromium. Where it cannot be installed, those tests say that they skip.
browser:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || { \
		sudo=$$(test "$$(id -u)" = 0 || echo sudo -n); \
		$$sudo apt-get update -qq && $$sudo apt-get install -y -qq chromium; \
	} || echo "Install Chromium to run the browser tests."

.venv/bin/python .venv-plain/bin/python: %/bin/python:
	$(PYTHON) -m venv $*

.venv/.installed .venv-plain/.installed: %/.installed: pyproject.toml constraints.txt | %/bin/python
	$*/bin/python $(INSTALL) .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) '.[dev]'
	touch $@ .venv/.installed
