PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test lint random bench docs record clean

demo: $(VENV)/.installed
	$(BIN)/python examples/demo.py

test: lint
	$(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

random: $(VENV)/.installed-test
	cd tests && SOFTWARP_VERIFY=1 $(BIN)/python -m random_kernels $(ARGS)

bench: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/compare.py $(ARGS)
	$(BIN)/python benchmarks/tensor_cores.py
	$(BIN)/python benchmarks/scaling.py

docs: $(VENV)/.installed
	cd tests && $(BIN)/python -m support.coverage

# On a machine with an NVIDIA GPU. It installs nothing, and needs only NumPy and pytest.
record:
	PYTHONPATH=src:tests $(PYTHON) -m conformance.recording

clean:
	rm -rf $(VENV) dist .mypy_cache .pytest_cache .ruff_cache .import_linter_cache

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
