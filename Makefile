# SPDX-License-Identifier: MIT
#
# Everything built goes to $(BUILD). Each folder with rules of its own has a rules.mk, which adds
# to TESTS (programs that print TAP), TEST_DEPS (what they need built) and LINT_TARGETS.

VERSION := 0.2.0

BUILD ?= build
export SQTRACE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sqtrace
export SQTRACE_REFERENCE ?= $(abspath ../shared)
export SQTRACE_BUILD = $(abspath $(BUILD))

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

ifeq ($(V),1)
Q :=
say = @:
else
Q := @
say = @printf '  %-7s %s\n' '$(1)' '$(2)'
endif

# Targets that set up first run their real work in a second make, which sees what was installed.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

PACKAGES := libdrm_amdgpu libdrm libdw libelf libzstd zlib json-c sqlite3 libxxhash
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
PACKAGE_LIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null)

# For the terminal browser, so the command links it and the library does not.
CURSES_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags ncursesw 2>/dev/null))
CURSES_LIBS := $(shell pkg-config --libs ncursesw 2>/dev/null)

CFLAGS ?= -O2 -g
# UBSan hides the ranges of values from gcc, whose -Wconversion then errs.
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla $(if $(WERROR),$(if $(SANITIZE),,-Werror))
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
ALL_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSQTRACE_VERSION='"$(VERSION)"' \
	-Iinclude -Iinclude/uapi -Ilibuser $(PACKAGE_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread -fPIC -fvisibility=hidden $(WARNINGS) $(SANITIZE_FLAGS) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--as-needed $(SANITIZE_FLAGS) $(LDFLAGS)
ALL_LDLIBS = $(PACKAGE_LIBS) -lcsv -liberty -ldl -lm $(LDLIBS)

# usage: $(call files_under,FOLDERS,PATTERN): at any depth.
files_under = $(sort $(shell find $(1) -type f -name '$(2)'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

define link
$(call say,LINK,$@)
@mkdir -p $(@D)
$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(ALL_LDLIBS)
endef

LIB_SOURCES := $(filter-out %/main.c,$(call files_under,libuser,*.c))
TOOL_SOURCES := $(filter-out tools/describe/%,$(call files_under,tools,*.c))
# The library with its internal symbols still visible: for the command and the tests only.
LIB_INTERNAL := $(BUILD)/obj/libsqtrace-internal.a

$(BUILD)/obj/tools/%.o $(BUILD)/lint/tools/%: ALL_CPPFLAGS += -Itools
$(BUILD)/obj/tools/browser/%.o $(BUILD)/lint/tools/browser/%: ALL_CPPFLAGS += $(CURSES_CFLAGS)

.PHONY: all
all: $(BUILD)/sqtrace

$(BUILD)/sqtrace: private ALL_LDLIBS += $(CURSES_LIBS)
$(BUILD)/sqtrace: $(call objects,$(TOOL_SOURCES)) $(LIB_INTERNAL)
	$(link)

$(LIB_INTERNAL): $(call objects,$(LIB_SOURCES))
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/obj/%.o: %.c | check-dependencies
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: check-dependencies
check-dependencies:
	@pkg-config --exists --print-errors $(PACKAGES) ncursesw || \
		{ echo 'Run "scripts/setup.sh build" to install what is missing.' >&2; exit 1; }

.PHONY: clean
clean:
	rm -rf $(BUILD)

# Each uses what those before it have defined.
include agent/rules.mk kmod/rules.mk libuser/rules.mk $(call files_under,libuser/*/ tools,rules.mk) bench/rules.mk
include $(call files_under,selftests/*/,rules.mk)
include packaging/rules.mk selftests/rules.mk scripts/rules.mk

-include $(shell find $(BUILD)/obj $(BUILD)/lint -name '*.d' 2>/dev/null)
