PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/python -m pip install --quiet
# The checks read the package from the checkout, and only its compiled messages from .venv.
MESSAGES := $(wildcard msg/*.msg) CMakeLists.txt setup.py pyproject.toml requirements.txt

PYTEST := .ci/on-loopback $(BIN)/python -m pytest

.PHONY: demo test lint colcon core-tests training-tests node-tests

demo: .venv/.package
	$(BIN)/python -m headpose_ros demo

# Three jobs for two cores, since the nodes' tests wait much of the time. The longest go first.
test: .venv/.tools
	OMP_NUM_THREADS=1 $(MAKE) --jobs=3 --output-sync core-tests node-tests training-tests colcon lint

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

colcon: .venv/.tools
	.ci/colcon-build $(CURDIR)/.venv

core-tests: .venv/.tools
	$(PYTEST) --ignore=test/nodes --ignore=test/training

training-tests: .venv/.tools
	$(PYTEST) test/training

node-tests: .venv/.tools
	$(PYTEST) test/nodes

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.package: .venv/pyvenv.cfg $(MESSAGES)
	@echo "Installing ROS 2 and compiling the messages. This takes a few minutes."
	$(INSTALL) .
	touch $@

.venv/.tools: .venv/.package requirements-dev.txt
	$(INSTALL) --no-compile -r requirements-dev.txt
	touch $@
