# make lint                    checks C, Python and shell; `make format` rewrites what it can
# make docs                    regenerates the op and block references; `make docs-check` fails if they are stale
# make conformance CASES=DIR   scores reference cases
# make test-install            installs from a clone, deletes it, and uses what was installed
# make soak, make restarts     load tests on loopback; ARGS goes to the script
# make bench                   times the daemon beside its peers; ARGS goes to the script
# make zoo                     compares exported models with ONNX Runtime; it and bench need PYTHON= one that has it
# make random-graphs           does the same with seeded random graphs, and is part of zoo unless ARGS picks models
# make fuzz                    see tests/fuzz/fuzz.mk
tracked = $(shell git ls-files --cached --others --exclude-standard $(1))
C_FILES = $(call tracked,'*.c' '*.h')
SHELL_FILES = $(call tracked,'*.sh') .ci/run tests/conformance/run

# A file is checked again only after its object has been rebuilt.
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/%.tidy,src/main.c $(DAEMON_SOURCES) $(LIBRARY_SOURCES) $(TEST_SOURCES))
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(COMPILE) $(TEST_COMPILE) > $@ 2>&1 || { cat $@; exit 1; }

lint: lint-c lint-scripts

lint-c: $(TIDY_STAMPS)
	@clang-format --dry-run --Werror $(C_FILES)

lint-scripts:
	shellcheck $(SHELL_FILES)
	ruff check .
	ruff format --check .
	mypy $(call tracked,'*.py')

format:
	@clang-format -i $(C_FILES)
	ruff format .

docs: $(BUILD)/shaped
	$(PYTHON) tools/reference.py $<

docs-check: $(BUILD)/shaped
	$(PYTHON) tools/reference.py $< --check

conformance: $(BUILD)/shaped
	$(if $(CASES),,$(error name the folder of cases: make conformance CASES=DIR))
	tests/conformance/run $< '$(CASES)'
	PROGRAM='$(abspath $<)' PYTHONPATH=tests/system $(PYTHON) tools/check_fixes.py '$(CASES)'

test-install:
	tests/system/install.sh

soak: $(BUILD)/shaped
	$(PYTHON) tests/system/soak.py $(ARGS)

restarts: $(BUILD)/shaped
	$(PYTHON) tests/system/rolling_restart.py $(ARGS)

$(BUILD)/echo: $(BUILD)/bench/echo.o
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $< -lmicrohttpd -o $@

bench: all $(BUILD)/echo
	SHAPED_LIBRARY=$(BUILD)/libshaped.so PYTHONPATH=python:tests/system:tools/zoo$${PYTHONPATH:+:$$PYTHONPATH} $(PYTHON) bench/run.py $(ARGS)

zoo: $(BUILD)/shaped $(if $(ARGS),,random-graphs)
	$(PYTHON) tools/zoo/compare.py $(BUILD)/zoo $(ARGS)
	$(PYTHON) tools/zoo/written.py $(BUILD)/zoo $(ARGS)

random-graphs: $(BUILD)/shaped
	PROGRAM=$< PYTHONPATH=tests/system:tools/zoo $(PYTHON) -m random_graphs $(BUILD)/random-graphs $(ARGS)

-include tests/fuzz/fuzz.mk

.PHONY: lint lint-c lint-scripts format docs docs-check conformance test-install soak restarts bench zoo random-graphs
