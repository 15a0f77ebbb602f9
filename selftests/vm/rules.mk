# SPDX-License-Identifier: MIT
#
# Tests that run in QEMU. VM_KSELFTESTS run on every kernel. So does a selftests/vm/*_test.sh with
# the line "# kernels: all"; the others run on the newest of Debian's. VM_DEPS is what they need.
# A *-test.sh runs on the host, and boots guests of its own.

KERNEL ?= $(lastword $(DEBIAN_KERNELS))

VM_SHELL_TESTS := $(wildcard selftests/vm/*_test.sh)
VM_PORTABLE_TESTS := $(shell grep -lx '\# kernels: all' /dev/null $(VM_SHELL_TESTS))
VM_PROGRAMS := $(addprefix $(BUILD)/vm/,frames replay simctl workload)
SIM_SOURCES := selftests/sim/Kbuild $(call files_under,selftests/sim,*.[ch])

$(VM_PROGRAMS): $(BUILD)/vm/%: $(call objects,selftests/vm/programs/%.c \
		selftests/vm/programs/device.c) $(LIB_INTERNAL)
	$(link)

# Under the real runtime's name, since that is how a ROCm program is recognised.
VM_RUNTIME := $(BUILD)/vm/libhsa-runtime64.so.1
$(VM_RUNTIME): private LDFLAGS += -shared -Wl,-soname,$(notdir $(VM_RUNTIME))
$(VM_RUNTIME): $(call objects,selftests/vm/programs/runtime.c)
	$(link)

$(BUILD)/vm/workload: private LDLIBS += $(VM_RUNTIME) -Wl,-rpath,'$$ORIGIN'
$(BUILD)/vm/workload: $(call objects,selftests/vm/programs/tape.c) $(VM_RUNTIME)

$(BUILD)/vm/frames: private LDLIBS += -lvulkan
$(BUILD)/vm/frames: $(call objects,$(BUILD)/vm/frames-shader.c)

$(BUILD)/vm/frames-shader.c: selftests/vm/programs/frames.comp
	$(call say,GLSL,$<)
	@mkdir -p $(@D)
	$(Q)glslangValidator --quiet -V --vn shader_code -o $@.h $<
	@printf '%s\n' '#include <stddef.h>' '#include <stdint.h>' '#include "$(@F).h"' \
		'const size_t shader_size = sizeof(shader_code);' >$@

# These see only the public interface.
VM_CLIENTS := $(BUILD)/vm/trace-window $(BUILD)/vm/window-check $(BUILD)/vm/write-rgp
VM_DEPS += $(VM_CLIENTS)
$(BUILD)/vm/trace-window: $(call objects,examples/trace-window.c)
$(BUILD)/vm/write-rgp: $(call objects,examples/write-rgp.c)
$(BUILD)/vm/window-check: $(call objects,selftests/vm/programs/window-check.c)
$(VM_CLIENTS): private LDLIBS += $(LIB_SHARED) -Wl,-rpath,'$$ORIGIN/..'
$(VM_CLIENTS): $(LIB_SHARED)
	$(link)

$(BUILD)/sim/%/amdgpu.ko: $(SIM_SOURCES)
	$(call say,KMOD,$@)
	$(Q)scripts/build-module.sh $(KDIR) $(@D) $< selftests/sim
	@touch $@

# The modules for one kernel. Naming them takes a second make, because the release is known only
# once the kernel has been fetched.
.PHONY: vm-programs vm
vm-kernel-%:
	$(Q)headers=$$(selftests/vm/kernel.sh headers $*) && \
		release=$$(selftests/vm/kernel.sh release $*) && \
		$(MAKE) -s $(BUILD)/sim/$$release/amdgpu.ko $(BUILD)/kmod/$$release/sqtrace.ko KDIR="$$headers"

vm: vm-kernel-$(KERNEL) vm-programs

# A script for each boot, which selftests/run.sh runs like any other test.
# usage: $(call vm_boot,NAME,KERNEL,PROGRAMS)
define vm_boot
VM_BOOTS_$(2) += $(BUILD)/vm/linux-$(2)-$(1)
.PHONY: $(BUILD)/vm/linux-$(2)-$(1)
$(BUILD)/vm/linux-$(2)-$(1): vm-kernel-$(2) vm-programs
	@printf '#!/bin/sh\nexec selftests/vm/run.sh --kernel %s %s\n' '$(2)' '$(strip $(3))' >$$@
	@chmod +x $$@
endef

vm_tests = $(if $(filter $(lastword $(DEBIAN_KERNELS)),$(1)),$(VM_SHELL_TESTS),$(VM_PORTABLE_TESTS))

$(foreach kernel,$(DEBIAN_KERNELS) debug, \
	$(if $(VM_KSELFTESTS),$(eval $(call vm_boot,kselftests,$(kernel),$(VM_KSELFTESTS)))) \
	$(if $(call vm_tests,$(kernel)), \
		$(eval $(call vm_boot,tests,$(kernel),$(call vm_tests,$(kernel))))))

vm-programs: $(BUILD)/sqtrace $(VM_PROGRAMS) $(VM_KSELFTESTS) $(VM_DEPS)

VM_BOOTS := $(VM_BOOTS_6.12) $(VM_BOOTS_6.1)
TESTS += $(VM_BOOTS) $(wildcard selftests/vm/*-test.sh)
TEST_DEPS += $(VM_BOOTS)

.PHONY: test-vm test-debug-kernel
# One kernel's tests. ONLY='sim record' picks by name, among all of them.
test-vm: vm
	@selftests/vm/run.sh --kernel $(KERNEL) $(call chosen,$(VM_KSELFTESTS) $(VM_SHELL_TESTS))

test-debug-kernel:
	@scripts/setup.sh build test vm debug-kernel
	@$(MAKE) $(JOBS) $(VM_BOOTS_debug)
	@SQTRACE_TEST_TIMEOUT=$${SQTRACE_TEST_TIMEOUT:-3600} selftests/run.sh $(VM_BOOTS_debug)

DEMO_TAPE = $(BUILD)/tapes/$(or $(CHIP),navi31)

.PHONY: demo demo-programs
demo:
	@scripts/setup.sh build vm
	@$(MAKE) $(JOBS) demo-programs
	@selftests/vm/demo.sh '$(or $(CAPTURE),$(DEMO_TAPE))' $(BUILD)/demo $(CHIP)

demo-programs: vm-kernel-$(lastword $(DEBIAN_KERNELS)) $(BUILD)/sqtrace $(BUILD)/vm/simctl \
	$(BUILD)/vm/workload $(if $(CAPTURE),,$(DEMO_TAPE)/load_addresses.txt)
