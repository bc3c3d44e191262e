PYTHON ?= python3
# The build of torch, such as cu128. Empty leaves the choice to us. .venv/ready remembers it.
TORCH ?= $(shell cat .venv/ready 2>/dev/null)
BIN := .venv/bin
PYTEST_FLAGS := -q -n auto --maxprocesses 8
PYTEST := $(BIN)/pytest $(PYTEST_FLAGS)
QUICK := not site and not release and not coq

.PHONY: book pdf proofs test test-notebooks test-site test-release test-minimum lint lock reproduce bench

book: .venv/ready
	$(BIN)/twoheads book $(ARGS)

pdf: .venv/ready
	$(BIN)/twoheads book --pdf $(ARGS)

# The only target that needs Coq. It rewrites the record from which the book marks its theorems.
proofs: .venv/ready
	$(BIN)/python proofs/check.py proofs data/proofs.json
	$(PYTEST) --dist worksteal tests/proofs

test: .venv/ready
	$(PYTEST) --dist worksteal -m "$(QUICK)" --ignore tests/notebooks \
		--doctest-modules src tests
	$(MAKE) test-notebooks

# This runs the notebooks into the cache of `make book`, which then runs none again.
test-notebooks: .venv/ready
	$(BIN)/pytest -q tests/notebooks

test-site: book
	$(PYTEST) --dist worksteal -m "site and not release" tests

test-release: pdf
	$(PYTEST) --dist worksteal -m release tests

# The first four need transformers. The rest take minutes, mostly in the book's own computations.
LOCKED_ONLY := markov/test_probe.py markov/test_export.py markov/test_benchmark.py book/test_api.py \
	claims notebooks book/test_cache.py book/test_note.py

test-minimum: .venv/ready
	$(BIN)/python .ci/minimum.py .venv/minimum
	.venv/minimum/bin/python -m pytest $(PYTEST_FLAGS) --dist worksteal -m "$(QUICK)" \
		$(LOCKED_ONLY:%=--ignore tests/%) --doctest-modules src tests

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

reproduce: .venv/ready
	$(BIN)/twoheads reproduce $(ARGS)

bench: .venv/ready
	$(BIN)/python benchmarks/run.py $(ARGS)

# Versions stay as they are unless pyproject.toml or ARGS moves them. The CUDA packages are left to
# the build of torch that asks for them, or its CPU build would get them too.
lock: .venv/ready
	cp requirements.lock .venv/next.lock
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev pyproject.toml \
		--no-annotate --custom-compile-command "make lock" --output-file .venv/next.lock $(ARGS)
	grep -Ev '^(cuda-|nvidia-|triton==)' .venv/next.lock > requirements.lock

ASK := import platform as p; print("Python %s on %s-%s" % (p.python_version(), p.system(), p.machine()))
FOUND = $(shell $(PYTHON) -c '$(ASK)' 2>/dev/null)
# The locked networkx refuses 3.14.1.
VERSION_FITS = $(filter-out 3.14.1,$(filter 3.11.% 3.12.% 3.13.% 3.14.%,$(FOUND)))
SYSTEM_FITS = $(filter Linux-x86_64 Linux-aarch64 Darwin-arm64,$(FOUND))

# On Linux the usual torch brings several GB of CUDA. With no GPU we take the CPU build: from pip's
# own sources if they have it, or else from PyTorch's index. If neither does, the lock's comes.
NEEDLESS_CUDA = $(if $(shell nvidia-smi -L 2>/dev/null | grep '^GPU'),,$(filter Linux-%,$(FOUND)))
FROM_PYTORCH = $(BIN)/pip install --quiet -c requirements.lock uv && $(BIN)/uv pip install --quiet \
	--python $(BIN)/python --torch-backend $(1) --no-deps -c requirements.lock torch
CPU_TORCH = $(BIN)/pip install --quiet --no-deps $(shell grep -o '^torch==[0-9.]*' requirements.lock)+cpu \
	2>/dev/null || { $(call FROM_PYTORCH,cpu); } || echo "The CPU build of torch is out of reach."

.venv/ready: requirements.lock pyproject.toml
	$(if $(VERSION_FITS),,$(error $(PYTHON) is $(or $(FOUND),missing), and the lock needs 3.11 to \
		3.14, but not 3.14.1. Name another, as in: make PYTHON=python3.13))
	$(if $(SYSTEM_FITS),,$(error $(PYTHON) is $(FOUND), and the lock needs Linux or WSL on x86-64 \
		or Arm, or macOS on Apple silicon))
	$(PYTHON) -m venv .venv
	$(if $(TORCH),$(call FROM_PYTORCH,$(TORCH)),$(if $(NEEDLESS_CUDA),$(CPU_TORCH)))
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	echo $(TORCH) > $@
