# The front door. CMake and CTest do the work; `make help` lists the targets.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
VENV ?= build/venv
LEAVE_OUT ?= long
FUZZ_SECONDS ?= 60
BASE ?= HEAD
CODE_STORE ?= $(BUILD)/code-store

# Recipes read these from the environment, so that any file name or pattern stays one word.
override IMAGE := $(value IMAGE)
override ONLY := $(value ONLY)
export IMAGE ONLY PREFIX
export PATH := $(abspath $(VENV))/bin:$(PATH)
export LSAN_OPTIONS ?= suppressions="$(CURDIR)/tests/leaks.supp":print_suppressions=0

# make runs a prerequisite once, perhaps for an earlier goal and before this one's packages came. So
# each goal takes its steps in a make of its own.
STEPS = $(MAKE) --no-print-directory

BEFORE_TESTS = packages-build packages-demo packages-test python-tools all
CTEST = ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -j $(JOBS) $(CTEST_FLAGS) \
              --output-junit results.xml --test-output-size-passed 1000000

.PHONY: all configure product python-tools demo test test-long test-threads bench compare-code lint format install deb fuzz packages clean help
.NOTPARALLEL:

all: ## build build/bin/troika and the tests
	+@$(STEPS) configure
	cmake --build $(BUILD) -j $(JOBS)

# Each time, since CMake looks for what was missing only when it is run.
configure:
	@command -v cmake > /dev/null || { echo "cmake is missing; run 'make packages'" >&2; exit 1; }
	@cmake -S . -B $(BUILD) -G Ninja --log-level=NOTICE $(CMAKE_FLAGS)

product:
	+@$(STEPS) configure
	cmake --build $(BUILD) -j $(JOBS) --target troika

packages: packages-build ## install what building and running troika needs

packages-%:
	@scripts/install-packages $*

demo: ## run the demo; IMAGE=photo.jpg filters your picture
	+@$(STEPS) packages-build packages-demo product
	@examples/demo/run $(BUILD)/bin/troika $(BUILD)/demo "$$IMAGE"

test: ## run the tests
	+@$(STEPS) $(BEFORE_TESTS)
	$(CTEST) --label-exclude '$(LEAVE_OUT)'
	@scripts/list-skipped $(BUILD)/results.xml

test-long: ## run the slow tests
	+@$(STEPS) $(BEFORE_TESTS)
	$(CTEST) --label-regex long --timeout 0
	@scripts/list-skipped $(BUILD)/results.xml

# The sanitiser cannot see libgomp's barriers (openmp/host), and takes faults for itself (the last two).
THREAD_TESTS = -R '^(across|cuda|faults|opencl|openmp|runtime|tuning)/' \
               -E '/(fpga|interp|translate|sdk)|openmp/host|faults/devices|opencl/failures'

test-threads: export TSAN_OPTIONS = allocator_may_return_null=1:die_after_fork=0:suppressions="$(CURDIR)/tests/races.supp"
test-threads: export CTEST_FLAGS = $(THREAD_TESTS)
test-threads: ## run the tests of the runtime under ThreadSanitizer
	$(MAKE) test BUILD=build-threads CMAKE_FLAGS=-DTROIKA_SANITIZE_THREADS=ON LEAVE_OUT='long|once'

fuzz: packages-build packages-fuzz ## fuzz each parser for FUZZ_SECONDS (60)
	cmake -S . -B build-fuzz -G Ninja -DCMAKE_C_COMPILER=clang-19 -DTROIKA_SANITIZE=ON -DTROIKA_FUZZ=ON
	cmake --build build-fuzz -j $(JOBS) --target fuzzer
	tests/fuzz/run build-fuzz $(FUZZ_SECONDS)

bench: ## time troika beside its peers
	+@$(STEPS) packages-build packages-bench product
	bench/run

compare-code: ## show how generated code differs from that of BASE (HEAD)
	@python3 -B -u scripts/compare_code --base='$(BASE)' --new='$(NEW)' --only="$$ONLY" --jobs=$(JOBS) \
	    --devices='$(DEVICES)' --build='$(BUILD)' --store='$(CODE_STORE)' --cmake='$(CMAKE_FLAGS)'

lint: ## check format and run the linters
	+@$(STEPS) packages-build packages-lint python-tools configure
	scripts/lint $(BUILD)

format: ## format the sources
	+@$(STEPS) packages-lint python-tools
	scripts/lint --format

python-tools:
	@scripts/install-python-tools $(VENV)

install: ## install under PREFIX (/usr/local)
	+@$(STEPS) product
	cmake --install $(BUILD) --prefix "$$PREFIX"

deb: ## make a Debian package in the build folder
	+@$(STEPS) packages-build packages-deb product
	cd $(BUILD) && cpack

clean: ## remove the build folder
	rm -rf $(BUILD)

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1\t\2/p' Makefile | expand -t 19
