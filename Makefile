# `make` builds build/shaped. BUILD names another folder, for a second set of flags.
BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := jansson libmicrohttpd

# Tables leave most fields at zero, on purpose.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wno-missing-field-initializers
COMPILE = -std=c11 -D_GNU_SOURCE -pthread -Iinclude -Isrc $(WARNINGS) $(shell pkg-config --cflags $(PACKAGES))
LIBRARY_LIBS = $(shell pkg-config --libs jansson) -lprotobuf-nanopb -lm

DAEMON_SOURCES := $(wildcard src/*.c src/server/*.c)
LIBRARY_SOURCES := $(filter-out $(DAEMON_SOURCES),$(wildcard src/*/*.c src/*/*/*.c))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

all: $(BUILD)/shaped

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libshaped.a: $(call objects,$(LIBRARY_SOURCES))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/shaped: $(call objects,$(DAEMON_SOURCES)) $(BUILD)/libshaped.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(shell pkg-config --libs libmicrohttpd) $(LIBRARY_LIBS) -o $@

clean:
	rm -rf $(BUILD)

.PHONY: all clean
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
