# SPDX-License-Identifier: MIT

KMOD_SOURCES := Kbuild $(call files_under,kmod,*.[ch]) include/uapi/linux/sqtrace.h
KMOD_RELEASE ?= $(shell uname -r)
# The series that lint and the tests use, oldest first. selftests/vm/kernel.sh fetches them.
DEBIAN_KERNELS := 6.1 6.12

# The installed headers of a kernel release, or nothing.
kernel_headers = $(patsubst %/Makefile,%,$(firstword $(wildcard /lib/modules/$(1)/build/Makefile \
	/usr/src/linux-headers-$(1)/Makefile)))
# usage: $(call build_kmod,KERNEL_DIR,OUT_DIR,MAKE_ARGUMENTS)
build_kmod = scripts/build-module.sh $(1) $(2) Kbuild kmod include/uapi -- $(3)

# KDIR names a kernel tree that is not in one of the usual places.
$(BUILD)/kmod/%/sqtrace.ko: $(KMOD_SOURCES)
	$(call say,KMOD,$@)
	$(Q)$(call build_kmod,$(or $(KDIR),$(call kernel_headers,$*),$(error \
		Linux $* has no headers here: install linux-headers-$*, or set KDIR)),$(@D))
	@touch $@

.PHONY: module
module: $(BUILD)/kmod/$(KMOD_RELEASE)/sqtrace.ko

# User space needs no kernel, so plain "make" leaves the module out where it cannot be built.
KMOD_OLDEST := 6.1
ifneq ($(call kernel_headers,$(KMOD_RELEASE)),)
ifeq ($(shell printf '%s\n' $(KMOD_OLDEST) $(KMOD_RELEASE) | sort -CV && echo new),new)
all: module
endif
endif

# Debian's kernels, with every warning an error. Sparse's findings do not fail kbuild, hence grep.
.PHONY: lint-kmod
LINT_TARGETS += lint-kmod
lint-kmod: $(patsubst %,$(BUILD)/lint/kmod-%/checked,$(DEBIAN_KERNELS))

$(BUILD)/lint/kmod-%/checked: $(KMOD_SOURCES)
	$(call say,SPARSE,kmod on $*)
	@mkdir -p $(@D)
	$(Q)headers=$$(selftests/vm/kernel.sh headers $*) || exit; \
		$(call build_kmod,"$$headers",$(@D),W=1 C=2 KCFLAGS=-Werror) >$@ 2>&1 || \
		{ cat $@; exit 1; }
	$(Q)! grep -E 'warning|error' $@
