PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/python -m pip install --quiet
# The checks read the package from the checkout, and only its compiled messages from .venv.
MESSAGES := $(wildcard msg/*.msg cmake/*/msg/*.msg) cmake/headpose_ros_fallback.py CMakeLists.txt setup.py pyproject.toml requirements.txt

# The tests start Python hundreds of times, and should not compile everything anew each time.
unexport PYTHONDONTWRITEBYTECODE
PYTEST := .ci/on-loopback $(BIN)/python -m pytest
# The calling target has seen to .venv already, or was told with -o to leave it alone.
PARALLEL := OMP_NUM_THREADS=1 $(MAKE) --output-sync --assume-old=.venv/.tools
# Folders whose tests take seconds. `make check` has to stay under 90 s on two cores.
QUICK_TESTS := $(addprefix test/,geometry room models extraction estimation fusion attention conversation \
	imaging views messages recordings evaluation test_api.py stages/test_workers.py) \
	--deselect=test/extraction/test_extractor.py::test_ten_minutes_of_sitting_still_change_nothing
SETUP_TESTS := test/room_setup test/viewer

.PHONY: demo check test lint colcon quick-tests core-tests setup-tests training-tests node-tests

demo: .venv/.package
	$(BIN)/python -m headpose_ros demo

check: .venv/.tools
	+$(PARALLEL) --jobs=2 lint quick-tests

# Three jobs for two cores, since the nodes' tests wait much of the time. The longest go first.
test: .venv/.tools .venv/.servers
	+$(PARALLEL) --jobs=3 core-tests node-tests training-tests setup-tests colcon lint

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

colcon: .venv/.tools
	.ci/colcon-build $(CURDIR)/.venv

quick-tests: .venv/.tools
	$(PYTEST) $(QUICK_TESTS)

core-tests: .venv/.tools
	$(PYTEST) $(addprefix --ignore=,test/nodes test/training $(SETUP_TESTS))

setup-tests: .venv/.tools
	$(PYTEST) $(SETUP_TESTS)

training-tests: .venv/.tools
	$(PYTEST) test/training

node-tests: .venv/.tools .venv/.servers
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

# A real RTSP server, from conda-forge. Without micromamba, the test of streams is skipped.
.venv/.servers: .venv/pyvenv.cfg
	if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(CURDIR)/.venv/servers --channel conda-forge mediamtx && touch $@; fi
