# Every target sets up what it needs in .venv. Pass options on with ARGS: make run ARGS="fft --size 1024"

# The first Python within pyproject.toml's range. If there is none, uv fetches one.
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# PyCUDA is built against the toolkit, and is of no use without a driver.
NVCC := $(realpath $(firstword $(wildcard $(CUDA_HOME:%=%/bin/nvcc) /usr/local/cuda/bin/nvcc) $(shell command -v nvcc)))
CUDA := $(if $(NVCC),$(shell nvidia-smi -L >/dev/null 2>&1 && $(NVCC) --version | sed -n 's/.*release \([0-9]*\).*/\1/p'))
WITH_CUDA := $(if $(CUDA),.venv/tried-cuda)

.PHONY: run test test-exhaustive lint site cuda bench-cpu bench-gpu
.NOTPARALLEL:

run: .venv/has-app $(WITH_CUDA)
	$(BIN)/playground $(ARGS)

test: .venv/has-dev $(WITH_CUDA)
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal -m "not exhaustive" $(ARGS)

test-exhaustive: .venv/has-dev $(WITH_CUDA)
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal -m exhaustive $(ARGS)

lint: .venv/has-dev .ci/node/node_modules/.has-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix .ci/node run --silent lint

site: .venv/has-app
	$(BIN)/python -m docs.generators.site site $(ARGS)

bench-cpu bench-gpu: .venv/has-bench $(WITH_CUDA)
	$(BIN)/python -m benchmarks.$(@:bench-%=%) $(ARGS)

# The bindings must be of the toolkit's own major version.
cuda: .venv/has-pycuda-$(CUDA)
	$(INSTALL) --editable ".[cuda]" "cuda-bindings==$(CUDA).*"
	@$(BIN)/playground info

# Never from pip's cache, which may hold a build for another toolkit. cuRAND is not used, and not every toolkit has it.
.venv/has-pycuda-$(CUDA): | $(BIN)/pip
	$(if $(CUDA),,$(error CUDA needs both a toolkit (nvcc) and a driver (nvidia-smi), and one is missing))
	@echo "Building PyCUDA for CUDA $(CUDA), which takes a few minutes"
	PATH="$(dir $(NVCC)):$$PATH" $(INSTALL) --force-reinstall --no-deps --no-cache-dir \
		--config-settings=--build-option=--conf:CUDA_ENABLE_CURAND=False pycuda
	@rm -f .venv/has-pycuda-*
	@touch $@

# Again after the dev extra, which brings bindings of its own.
.venv/tried-cuda: pyproject.toml $(if $(filter test,$(MAKECMDGOALS)),.venv/has-dev,$(wildcard .venv/has-dev))
	@$(MAKE) --no-print-directory cuda || echo "CUDA support could not be built, so WebGPU or the CPU will be used. 'make cuda' tries again."
	@touch $@

.venv/has-app: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv"
	$(INSTALL) --editable .
	@touch $@

.venv/has-bench: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable ".[bench]"
	@touch $@

.venv/has-dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable ".[dev]"
	@touch $@

# Only the checks of the web page's JavaScript need Node.js.
.ci/node/node_modules/.has-tools: .ci/node/package.json
	cd .ci/node && npm install --silent --no-package-lock --no-audit --no-fund
	@touch $@

$(BIN)/pip:
	$(if $(PYTHON)$(shell command -v uv),,$(error Python 3.11 to 3.14 is needed; install uv, or name one with PYTHON=/path/to/python))
	$(if $(PYTHON),$(PYTHON) -m venv,uv venv --seed --python 3.13) .venv
