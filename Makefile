PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test lint random fuzz clients pytorch suites bench docs record clean

demo: $(VENV)/.installed
	$(BIN)/softwarp run examples/dot.cu
	$(BIN)/python examples/demo.py

test: lint
	$(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

random: $(VENV)/.installed-test
	cd tests && for tier in interpreter compiled; do SOFTWARP_TIER=$$tier SOFTWARP_VERIFY=1 $(BIN)/python -m random_kernels $(ARGS) || exit; done
	HSAIL_KERNELS=200 $(BIN)/pytest -n auto tests/hsail/test_random.py

fuzz: $(VENV)/.installed-test $(VENV)/.installed-fuzz
	cd tests && for target in ptx fatbin code_object gcn3_words brig hsail dwarf expression protocol flags chevrons; do $(BIN)/python -m fuzz $$target $(ARGS) || exit; done
	$(BIN)/pytest tests/fuzz

CLIENTS := $(VENV)/clients
PACKAGES_numba := 'numba-cuda[cu13]==0.30.4' cffi filecheck ml_dtypes psutil pytest pytest-benchmark pytest-xdist
PACKAGES_cuda_core := 'cuda-core[cu13]'
PACKAGES_cuda_bindings := cuda-bindings nvidia-cuda-nvrtc numpy
PACKAGES_triton := triton numpy
PACKAGES_old_triton := triton==3.6.0 numpy
PACKAGES_jax := 'jax[cuda13]'
PACKAGES_cupy := cupy-cuda13x nvidia-cuda-nvrtc nvidia-cuda-runtime
PACKAGES_taichi := taichi
PACKAGES_tinygrad := tinygrad nvidia-cuda-nvrtc
PACKAGES_headers := --no-deps nvidia-cublas nvidia-cufft nvidia-cusolver nvidia-cusparse nvidia-nccl-cu13 nvidia-cudnn-cu13
PACKAGES_torch := torch expecttest ninja pytest pytest-xdist --editable .
RUN := $(BIN)/softwarp run --require-launch --

# PyTorch pins some of NVIDIA's wheels to versions that do not suit the others, so it is kept apart too.
PYTORCH_TEST := tests/arrays/test_exchange.py::test_pytorch

ALL_CLIENTS := numba cuda_core cuda_bindings triton old_triton tinygrad pycuda torch jax cupy taichi headers

clients: $(VENV)/.installed-test $(VENV)/.installed-cupy $(addprefix $(CLIENTS)/,$(ALL_CLIENTS))
	$(BIN)/pytest -n auto -m heavy --deselect $(PYTORCH_TEST) $(ARGS)
	$(CLIENTS)/torch/bin/pytest -m heavy $(PYTORCH_TEST)

# The part of `clients` that CI runs too.
pytorch: $(VENV)/.installed-test $(CLIENTS)/torch
	$(BIN)/pytest -n auto -m heavy tests/pytorch

# Other projects' own tests, and the conformance cases through the stand-in driver.
suites: $(VENV)/.installed-test $(CLIENTS)/numba $(CLIENTS)/torch
	for kind in float32 float16 int64 gradients; do $(BIN)/softwarp run -- $(CLIENTS)/torch/bin/python tests/pytorch/op_info.py $$kind 8 || exit; done
	SOFTWARP_DEVICE=cuda $(RUN) $(BIN)/pytest -n auto tests/test_conformance.py -k test_case
	DEVICE=cuda0 $(RUN) /usr/bin/python3 -m pytest -c /dev/null -p no:cacheprovider --pyargs pygpu.tests -k 'not collectives'
	PYTHONPATH=tests $(RUN) $(CLIENTS)/numba/bin/pytest -c /dev/null -p no:cacheprovider -p support.numba_suite \
		-o consider_namespace_packages=true --benchmark-disable -n auto --pyargs numba.cuda.tests

# PyCUDA has no wheels.
$(CLIENTS)/pycuda:
	micromamba create --quiet --yes --prefix $(abspath $@) --channel conda-forge pycuda python=3.11

$(CLIENTS)/%:
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet $(PACKAGES_$*) || { rm -r $@; false; }

bench: export SOFTWARP_TIER := compiled
bench: $(VENV)/.installed-bench $(CLIENTS)/torch
	$(BIN)/python benchmarks/compare.py $(ARGS)
	$(BIN)/python benchmarks/compare.py --suite benchmarks/held_out --runner softwarp-ptx,softwarp-clang,opencl
	for suite in held_out workloads; do $(BIN)/python benchmarks/compare.py --suite benchmarks/$$suite --avx2 --runner softwarp-ptx,opencl || exit; done
	$(RUN) $(CLIENTS)/torch/bin/python benchmarks/triton_kernels.py
	$(BIN)/softwarp run benchmarks/textures.cu
	SOFTWARP_TIER=auto $(BIN)/python benchmarks/debugger.py
	$(BIN)/python benchmarks/bandwidth.py
	$(BIN)/python benchmarks/tensor_cores.py
	for sums in fast hardware; do for gpu in 80 90 100; do SOFTWARP_MMA=$$sums SOFTWARP_ARCH=sm_$$gpu $(RUN) $(CLIENTS)/torch/bin/python benchmarks/triton_matmul.py || exit; done; done
	$(BIN)/python benchmarks/hsail_kernels.py
	$(BIN)/python benchmarks/arrays.py
	$(BIN)/python benchmarks/compare.py --check --runner softwarp-ptx,opencl
	$(BIN)/python benchmarks/tools.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/first_launch.py
	$(BIN)/python benchmarks/tiers.py
	$(BIN)/python benchmarks/latency.py
	$(BIN)/python benchmarks/runtime.py
	$(BIN)/python benchmarks/libraries.py
	$(BIN)/python benchmarks/editing.py
	$(BIN)/python benchmarks/pytorch.py $(CLIENTS)/torch/bin/python

docs: $(VENV)/.installed
	cd tests && for page in coverage coverage_gcn3 coverage_hsail functions library_functions reference; do $(BIN)/python -m support.$$page || exit; done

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
