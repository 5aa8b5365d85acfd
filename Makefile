# make                 builds build/shaped
# make test            runs every test; ONLY="tests/cases/NAME.json tests/unit/NAME_test.c" runs just those files
# BUILD names another folder, for a second set of flags: make BUILD=build/debug CFLAGS='-O0 -g' test
BUILD ?= build
CFLAGS ?= -O2 -g

# Tables leave most fields at zero, on purpose.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wno-missing-field-initializers
COMPILE = -std=c11 -D_GNU_SOURCE -pthread -Iinclude -Isrc -I$(BUILD)/generated $(WARNINGS)
LIBRARY_LIBS := -ljansson -lprotobuf-nanopb -lm
DAEMON_LIBS := -lmicrohttpd $(LIBRARY_LIBS)
TEST_COMPILE := -Itests -DDAEMON_PATH='"$(BUILD)/shaped"'

DAEMON_SOURCES := $(wildcard src/cli/*.c src/server/*.c src/web/*.c)
LIBRARY_SOURCES := $(filter-out $(DAEMON_SOURCES),$(wildcard src/*/*.c src/*/*/*.c src/*/*/*/*.c))
SUITES := $(sort $(wildcard tests/unit/*_test.c tests/daemon/*_test.c))
TEST_SOURCES := $(wildcard tests/*.c tests/support/*.c tests/unit/*.c tests/daemon/*.c)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

all: $(BUILD)/shaped

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libshaped.a: $(call objects,$(LIBRARY_SOURCES))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/shaped: $(call objects,src/main.c $(DAEMON_SOURCES)) $(BUILD)/libshaped.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(DAEMON_LIBS) -o $@

# The runner's list of suites. It is replaced only when it differs, so that an unchanged tree rebuilds nothing.
$(BUILD)/generated/suites.inc: FORCE
	@mkdir -p $(@D)
	@printf 'SUITE(%s, "%s")\n' $(foreach file,$(SUITES),$(notdir $(file:_test.c=)) $(file)) | grep -v '(,' > $@.new || true
	@cmp -s $@.new $@ || cp $@.new $@

$(BUILD)/tests/runner.o: $(BUILD)/generated/suites.inc
$(BUILD)/tests/%.o: COMPILE += $(TEST_COMPILE)

$(BUILD)/run-tests: $(call objects,$(TEST_SOURCES) $(DAEMON_SOURCES)) $(BUILD)/libshaped.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(DAEMON_LIBS) $$(pkg-config --libs check libcurl) -o $@

test: $(BUILD)/shaped $(BUILD)/run-tests
	$(BUILD)/run-tests $(ONLY)

clean:
	rm -rf $(BUILD)

.PHONY: all test clean FORCE
-include $(patsubst %.c,$(BUILD)/%.d,src/main.c $(DAEMON_SOURCES) $(LIBRARY_SOURCES) $(TEST_SOURCES))
