# Creates the pinned environment under .deps/ and drives CMake with it. See docs/building.md.
DEPS := .deps
TOOLS := $(abspath $(DEPS))/build
LINTERS := $(abspath $(DEPS))/lint
PYTHON := $(abspath $(DEPS))/python
BUILD := build
CMAKE_FLAGS :=

export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: all bench configure demo package test test-c test-python sanitize lint format clean

all: configure
	"$(TOOLS)/bin/cmake" --build $(BUILD)

configure: $(DEPS)/build/.complete
	"$(TOOLS)/bin/cmake" -S . -B $(BUILD) -G Ninja --log-level=WARNING \
		-DCMAKE_C_COMPILER="$(TOOLS)/bin/cc" -DCMAKE_PREFIX_PATH="$(TOOLS)" \
		-DHANDFUL_PYTHON_HEADERS="$(PYTHON)/include/python3.11" $(CMAKE_FLAGS)

demo: all
	@scripts/demo $(BUILD)

package: configure $(DEPS)/python/.complete
	"$(TOOLS)/bin/cmake" --build $(BUILD) --target handful_cli handful_manuals handful_python
	"$(PYTHON)/bin/python" -I python/bundle.py $(BUILD) "$(TOOLS)"

test: test-c
	@$(MAKE) --no-print-directory test-python

test-python: package $(DEPS)/python/.test-packages
	PYTHONPATH="$(abspath $(BUILD))/package" PYTHONDONTWRITEBYTECODE= "$(PYTHON)/bin/python" -s -m pytest

test-c: all
	"$(TOOLS)/bin/ctest" --test-dir $(BUILD) --output-on-failure --no-tests=error

bench: all package $(DEPS)/bench/.complete
	rm -f $(BUILD)/breadth/*.json
	$(BUILD)/handful cache fetch dinov2-small
	$(DEPS)/bench/bin/python bench/breadth.py $(BUILD) $(BUILD)/breadth --write docs/performance.md

sanitize:
	$(MAKE) test-c BUILD=$(BUILD)/sanitize CMAKE_FLAGS="$(CMAKE_FLAGS) -DHANDFUL_SANITIZE=ON"

lint: configure $(DEPS)/lint/.complete $(DEPS)/python/.test-packages
	PATH="$(LINTERS)/bin:$$PATH" C_INCLUDE_PATH="$(TOOLS)/include" PYTHON="$(PYTHON)/bin/python" \
		scripts/lint $(BUILD) $(FILES)

format: $(DEPS)/lint/.complete
	git ls-files -co --exclude-standard '*.c' '*.h' '*.cu' | xargs "$(LINTERS)/bin/clang-format" -i
	"$(LINTERS)/bin/ruff" format --quiet .

clean:
	rm -rf $(BUILD)

$(DEPS)/build/.complete: environment.yml
	scripts/create-environment $< "$(TOOLS)"

$(DEPS)/lint/.complete: .ci/lint.yml
	scripts/create-environment $< "$(LINTERS)"

$(DEPS)/python/.complete: python/environment.yml
	scripts/create-environment $< "$(PYTHON)"

# From PyPI, since those builds bring the libraries that the package must get along with.
$(DEPS)/python/.test-packages: $(DEPS)/python/.complete pyproject.toml
	"$(PYTHON)/bin/python" -I -m pip install --quiet --no-compile --root-user-action=ignore --group test
	touch $@

$(DEPS)/bench/.complete: $(DEPS)/python/.complete pyproject.toml
	"$(PYTHON)/bin/python" -I -m venv $(@D)
	"$(PYTHON)/bin/python" -I -m pip --python $(@D) install --quiet --group bench
	touch $@
