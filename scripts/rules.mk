# SPDX-License-Identifier: MIT
#
# Lint. Each file has a stamp, so a second run checks only what changed. FILES='a.c b.h' narrows
# "make lint-files" and "make format" to those.

CLANG_FORMAT ?= clang-format-14
CLANG_TIDY ?= clang-tidy-14
# Many functions return their text in a struct. Only a new clang sees a pointer that outlives one.
NEW_CLANG ?= clang-22

FILES ?= $(shell find .ci $(wildcard agent bench examples include kmod libuser packaging scripts selftests tools) \
	-name '*.[ch]' -o -name '*.cl' -o -name '*.sh' -o -name '*.bash' -o -path .ci/run)
C_FILES := $(filter %.c %.h %.cl,$(FILES))
SHELL_FILES := $(filter %.sh %.bash .ci/run,$(FILES))
KERNEL_FILES := $(filter kmod/% include/uapi/% selftests/sim/%,$(C_FILES))
USER_SOURCES := $(filter-out $(KERNEL_FILES),$(filter %.c,$(C_FILES)))

stamps = $(patsubst %,$(BUILD)/lint/%.$(1),$(2))

.PHONY: lint lint-all lint-files lint-layers format
lint:
	@scripts/setup.sh build lint
	@$(MAKE) $(JOBS) lint-all

lint-all: lint-files $(LINT_TARGETS)

lint-files: lint-layers $(call stamps,format,$(C_FILES)) $(call stamps,tidy,$(USER_SOURCES)) \
	$(call stamps,checkpatch,$(KERNEL_FILES)) $(call stamps,shellcheck,$(SHELL_FILES))

lint-layers:
	$(Q)scripts/check-layers.sh

format:
	$(Q)$(CLANG_FORMAT) -i $(C_FILES)

$(BUILD)/lint/%.format: % .clang-format
	@mkdir -p $(@D)
	$(Q)$(CLANG_FORMAT) --dry-run -Werror $<
	@touch $@

# clang-tidy counts the warnings that it hides in system headers; only a failure is worth showing.
$(BUILD)/lint/%.tidy: % .clang-tidy
	$(call say,TIDY,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	$(Q)$(NEW_CLANG) $(ALL_CPPFLAGS) -std=gnu11 -Wno-everything -Werror=dangling -fsyntax-only $<
	$(Q)$(CLANG_TIDY) --quiet $< -- $(ALL_CPPFLAGS) -std=gnu11 >$@ 2>&1 || { cat $@; exit 1; }

# clang-format settles alignment and where lines break, so checkpatch's views on those are off.
$(BUILD)/lint/%.checkpatch: %
	$(call say,CHECK,$<)
	@mkdir -p $(@D)
	$(Q)tools=$$(scripts/kernel-source.sh tools) && \
		perl "$$tools/scripts/checkpatch.pl" --no-tree --strict --terse --quiet --no-summary \
		--show-types --ignore PARENTHESIS_ALIGNMENT,OPEN_ENDED_LINE,LINUX_VERSION_CODE --file $<
	@touch $@

$(BUILD)/lint/%.shellcheck: %
	@mkdir -p $(@D)
	$(Q)shellcheck --external-sources --source-path=SCRIPTDIR $<
	@touch $@
