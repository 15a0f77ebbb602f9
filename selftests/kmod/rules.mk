# SPDX-License-Identifier: MIT
#
# The module's kselftests: a program for each *_test.c. They share lib/.

KSELFTEST_SOURCES := $(wildcard selftests/kmod/*_test.c)
KSELFTEST_CALLER := selftests/kmod/compat_caller.c
KSELFTEST_HELPERS := $(wildcard selftests/kmod/lib/*.c)
KSELFTESTS := $(patsubst %.c,$(BUILD)/%,$(KSELFTEST_SOURCES))
KSELFTEST_FILES :=
# A link to the part of the kernel's source that holds the harness and the runner.
KSELFTEST_KIT := $(BUILD)/kselftest-kit

$(KSELFTEST_KIT):
	@mkdir -p $(@D)
	$(Q)folder=$$(scripts/kernel-source.sh tools) && ln -sfn "$$folder/tools/testing/selftests" $@

KSELFTEST_USERS := $(call objects,$(KSELFTEST_SOURCES)) $(KSELFTEST_SOURCES:%=$(BUILD)/lint/%.tidy)
$(KSELFTEST_USERS): | $(KSELFTEST_KIT)
$(KSELFTEST_USERS): CPPFLAGS += -isystem $(KSELFTEST_KIT)
# The harness defines each fixture's functions with no prototype.
$(KSELFTEST_USERS): WARNINGS += -Wno-missing-prototypes

$(KSELFTESTS): ALL_LDLIBS = $(LDLIBS)
$(KSELFTESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,$(KSELFTEST_HELPERS))
	$(link)

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
KSELFTEST_FILES += $(BUILD)/selftests/kmod/compat_caller
$(BUILD)/selftests/kmod/compat_test: | $(KSELFTEST_FILES)
endif

$(BUILD)/selftests/kmod/compat_caller: $(KSELFTEST_CALLER) selftests/kmod/compat.h \
		selftests/kmod/layout.h include/uapi/linux/sqtrace.h
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -m32 -O2 -ffreestanding -fno-pic -fno-stack-protector -nostdlib -static $(WARNINGS) \
		-Iinclude/uapi -idirafter /usr/include/$$($(CC) -print-multiarch) -o $@ $<

# The collection "sqtrace" in a tree such as the kernel's "make kselftest-install" gives. If the
# tree is there already, it keeps its runner and its other collections.
KSFT_INSTALL_PATH ?= $(BUILD)/kselftest_install

.PHONY: install-kselftests
install-kselftests: $(KSELFTESTS) $(KSELFTEST_FILES) selftests/kmod/settings | $(KSELFTEST_KIT)
	$(call say,INSTALL,$(DESTDIR)$(KSFT_INSTALL_PATH))
	$(Q)selftests/kmod/install.sh $(KSELFTEST_KIT) '$(DESTDIR)$(KSFT_INSTALL_PATH)' $^

VM_KSELFTESTS += $(KSELFTESTS)
VM_DEPS += install-kselftests
