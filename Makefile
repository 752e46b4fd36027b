PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
COMPILED := $(shell find controller sim firmware_bridge -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
STUBBED := $(subst /,.,$(patsubst %.pyx,gibbsarm/%,$(filter %.pyx,$(COMPILED))))

.PHONY: demo test test-quick lint test-install test-firmware test-arm test-lerobot test-crashes fuzz soak
.PHONY: bench bench-emulated bench-papers bench-speed bench-learning bench-damage bench-gym bench-physics
.PHONY: bench-move bench-fit bench-push test-browser test-long

demo: $(VENV)/lab.installed $(VENV)/built
	$(BIN)/gibbsarm learn --arm so101 --minutes 2

test: $(VENV)/test.installed $(VENV)/built
	$(BIN)/pytest --numprocesses 6 --dist worksteal --benchmark-disable -m "not long"

test-long: $(VENV)/test.installed $(VENV)/built
	$(BIN)/pytest --numprocesses 2 -m long

test-quick: $(VENV)/test.installed $(VENV)/built
	$(BIN)/pytest --numprocesses 3 --dist worksteal --benchmark-disable -m "not (heavy or long or wire)"

lint: $(VENV)/dev.installed $(VENV)/built
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter-out %.h,$(COMPILED))
	$(BIN)/python setup.py --quiet --version  # refreshes the copy that mypy reads
	$(BIN)/mypy
	cd build/stage && $(abspath $(BIN))/lint-imports ../../pyproject.toml --no-cache --no-logo
	@MYPYPATH=build/stage $(BIN)/python -m mypy.stubtest --concise $(STUBBED) \
		--mypy-config-file pyproject.toml --ignore-missing-stub --ignore-disjoint-bases --allowlist tests/stubtest.txt

test-install: $(VENV)/dev.installed $(VENV)/built
	tests/check_installs.sh $(BIN)/python

test-firmware: $(VENV)/test.installed $(VENV)/built
	tests/firmware/build.sh $(BIN)/gibbsarm build/firmware
	$(BIN)/pytest tests/firmware/test_sketch.py

test-arm: $(VENV)/test.installed $(VENV)/built
	tests/cross/run.sh $(BIN)/python

# LeRobot needs several gigabytes of PyTorch, so it gets an environment of its own.
test-lerobot:
	$(MAKE) VENV=.venv-lerobot .venv-lerobot/lerobot.installed .venv-lerobot/built
	.venv-lerobot/bin/python -m pip install --quiet --no-deps lerobot==0.4.4
	.venv-lerobot/bin/pytest tests/lerobot/test_follower.py

test-browser: $(VENV)/browser.installed $(VENV)/built
	tests/need_packages.sh chromium chromium-driver
	$(BIN)/pytest tests/browser/test_pages.py

test-crashes: $(VENV)/test.installed $(VENV)/built
	$(BIN)/python benchmarks/crashes.py

FUZZ_SECONDS ?= 600
SANITIZE := -fsanitize=address,bounds -fno-sanitize-recover=all

# Only the code that reads replies is built again. The rest is copied in, and so counts as built.
fuzz: $(VENV)/test.installed $(VENV)/built
	mkdir -p build/sanitized/lib/gibbsarm
	find controller sim -name '*.so' | xargs cp --parents -t build/sanitized/lib/gibbsarm
	CFLAGS="$(SANITIZE)" LDFLAGS="$(SANITIZE)" $(BIN)/python setup.py --quiet \
		build --build-base build/sanitized --build-lib build/sanitized/lib
	LD_PRELOAD=$$(cc -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
		PYTHONPATH=build/sanitized/lib $(BIN)/python tests/support/fuzzing.py $(FUZZ_SECONDS)

bench-emulated: $(VENV)/test.installed $(VENV)/built
	$(BIN)/python benchmarks/emulated_learning.py

bench-papers: $(VENV)/test.installed $(VENV)/built
	$(BIN)/gibbsarm paper arm --draw docs/paper-arm.png
	$(BIN)/gibbsarm paper sweeping --draw docs/paper-sweeping.png
	PYTHONPATH=tests $(BIN)/python benchmarks/gibbs_against_flat.py
	$(BIN)/python benchmarks/coupling.py
	PYTHONPATH=tests $(BIN)/python benchmarks/planning.py

soak: $(VENV)/test.installed $(VENV)/built
	PYTHONPATH=tests $(BIN)/python benchmarks/soak.py

# The peers get an environment of their own. cyclictest needs root, or real-time limits.
bench:
	tests/need_packages.sh rt-tests libopenblas-dev g++ time
	$(MAKE) VENV=.venv-peers .venv-peers/peers.installed .venv-peers/built
	.venv-peers/bin/python benchmarks/against_peers.py $(PARTS)

bench-speed: $(VENV)/test.installed $(VENV)/built
	$(BIN)/pytest benchmarks --benchmark-columns=median,iqr,rounds --benchmark-sort=name

bench-learning: $(VENV)/lab.installed $(VENV)/built
	$(BIN)/python benchmarks/reach_success.py

bench-damage: $(VENV)/lab.installed $(VENV)/built
	$(BIN)/python benchmarks/damage.py
	$(BIN)/python benchmarks/pixels.py

bench-physics: $(VENV)/test.installed $(VENV)/built
	PYTHONPATH=tests $(BIN)/python benchmarks/physics.py $(PARTS)

bench-fit: $(VENV)/test.installed $(VENV)/built
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=tests $(BIN)/python benchmarks/fit.py

bench-push:
	tests/need_packages.sh libopenblas-dev g++ chromium
	$(MAKE) VENV=.venv-peers .venv-peers/peers.installed .venv-peers/built
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=tests .venv-peers/bin/python benchmarks/push.py $(PARTS)

bench-move:
	$(MAKE) VENV=.venv-solvers .venv-solvers/solvers.installed .venv-solvers/built
	PYTHONPATH=tests .venv-solvers/bin/python benchmarks/move.py $(PARTS)

bench-gym:
	tests/need_packages.sh libopenblas-dev g++
	$(MAKE) VENV=.venv-peers .venv-peers/peers.installed .venv-peers/built
	.venv-peers/bin/python benchmarks/gym_returns.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

INCLUDED_IN_dev := test lab
INCLUDED_IN_peers := test lab
INCLUDED_IN_test := lab

$(VENV)/%.installed: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet "setuptools>=77" "Cython>=3.2"
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[$*]"
	touch $@ $(VENV)/built $(INCLUDED_IN_$*:%=$(VENV)/%.installed)

$(VENV)/built: $(COMPILED) | $(BIN)/python
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@
