# make                      builds build/shaped and build/libshaped.so
# make setup                installs the Debian or Ubuntu packages; `make setup run` and `make setup test` go on from there
# make run ARGS=FLAGS       builds and serves
# make test                 runs the tests; ONLY='tests/cases/NAME.json tests/unit/NAME_test.c' runs just those files
# make install PREFIX=DIR   installs the daemon, the shared and static library, its header and its pkg-config file
# mk/checks.mk has the targets for developers: lint, format, docs, conformance, fuzz, soak and bench.
#
# BUILD names another folder, for a second set of flags: make BUILD=build/debug CFLAGS='-O0 -g' test
BUILD ?= build
# On x86, GCC would clear a struct with `rep stos`, which is so slow to start that it takes 6% of a request.
QUICK_CLEARING := -mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign
TUNING := $(shell $(CC) $(QUICK_CLEARING) -E -x c /dev/null >/dev/null 2>&1 && echo $(QUICK_CLEARING))
# The hot paths cross files, hence link-time optimisation.
CFLAGS ?= -O2 -g -flto=auto $(TUNING)
PREFIX ?= /usr/local
OBJCOPY ?= objcopy
# The system's, which sees the modules that `make setup` installs.
export PYTHON ?= /usr/bin/python3
export PROGRAM := $(BUILD)/shaped
VERSION := $(shell sed -n 's/.*SHAPED_VERSION "\(.*\)"/\1/p' include/shaped/shaped.h)

# Tables leave most fields at zero, on purpose.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wno-missing-field-initializers
COMPILE = -std=c11 -D_GNU_SOURCE -pthread -Iinclude -Isrc -I$(BUILD)/generated $(WARNINGS)
TEST_COMPILE := -Itests -DDAEMON_PATH='"$(BUILD)/shaped"'
LIBRARY_LIBS := -ljansson -lprotobuf-nanopb -lm
DAEMON_LIBS := -lmicrohttpd $(LIBRARY_LIBS)

DAEMON_SOURCES := $(wildcard src/cli/*.c src/server/*.c src/web/*.c)
LIBRARY_SOURCES := $(filter-out $(DAEMON_SOURCES),$(wildcard src/*/*.c src/*/*/*.c src/*/*/*/*.c))
SUITES := $(sort $(wildcard tests/unit/*_test.c tests/daemon/*_test.c))
TEST_SOURCES := $(wildcard tests/*.c tests/support/*.c tests/unit/*.c tests/daemon/*.c)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

.DEFAULT_GOAL := all

include src/web/web.mk

BUILD_PACKAGES := gcc libc6-dev make binutils libmicrohttpd-dev libjansson-dev libnanopb-dev libxxhash-dev $(WEB_PACKAGES)
TEST_PACKAGES := pkg-config check curl libcurl4-openssl-dev python3 python3-yaml python3-jsonschema
PACKAGES ?= $(BUILD_PACKAGES) $(TEST_PACKAGES)
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)

setup:
	@dpkg-query -W -f '$${Status}\n' $(PACKAGES) 2>&1 | grep -qv 'ok installed' || exit 0; set -ex; \
	$(AS_ROOT) apt-get update; \
	$(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(PACKAGES)

# The other goals need what `setup` installs, so they wait for it even under -j, and then start afresh.
ifneq ($(and $(filter setup,$(MAKECMDGOALS)),$(filter-out setup,$(MAKECMDGOALS))),)
.PHONY: after-setup $(MAKECMDGOALS)
$(filter-out setup,$(MAKECMDGOALS)): after-setup
	@:
after-setup: setup
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(filter-out setup,$(MAKECMDGOALS))
else
include mk/build.mk mk/install.mk mk/checks.mk
endif

.PHONY: setup
