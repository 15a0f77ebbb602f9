# SPDX-License-Identifier: MIT
#
# Tests of the real ROCm runtime over the simulated KFD. They need neither QEMU nor root.

ROCM_TARGETS := gfx90a gfx942 gfx1030 gfx1100 gfx1201
ROCM_CODE := $(patsubst %,$(BUILD)/rocm/%.co,$(ROCM_TARGETS))
ROCM_PROGRAMS := $(addprefix $(BUILD)/rocm/,hip_app hsa_app list_code list_launches replay_aql)
ROCM_LIBRARIES := $(BUILD)/rocm/libroctx.so $(BUILD)/rocm/librocm10.so

# Debian's HIP loads nothing after version 4.
$(ROCM_CODE): $(BUILD)/rocm/%.co: selftests/rocm/kernels.cl selftests/traces/matmul.cl
	$(call say,CLANG,$@)
	@mkdir -p $(@D)
	$(Q)$(FIXTURE_CC) --target=amdgcn-amd-amdhsa -mcpu=$* -mcode-object-version=4 -nogpulib -O2 -g \
		-Xclang=-mllvm -Xclang=-amdgpu-internalize-symbols -o $@ $<

$(ROCM_LIBRARIES): private LDFLAGS += -shared -Wl,-soname,$(@F)
$(ROCM_LIBRARIES): $(BUILD)/rocm/lib%.so: $(call objects,selftests/rocm/%.c)
	$(link)

$(ROCM_PROGRAMS): private LDLIBS += $(filter %.so,$^) -Wl,-rpath,'$$ORIGIN'
$(ROCM_PROGRAMS): $(BUILD)/rocm/%: $(call objects,selftests/rocm/%.c selftests/rocm/steps.c)
	$(link)

$(BUILD)/rocm/hip_app: $(call objects,selftests/rocm/through.c) $(BUILD)/rocm/libroctx.so
# Tests expect each of its functions on the stack.
$(call objects,$(addprefix selftests/rocm/,hip_app.c steps.c through.c)): \
	private ALL_CFLAGS += -fno-inline -fno-optimize-sibling-calls
$(BUILD)/rocm/hsa_app: $(BUILD)/rocm/librocm10.so
$(BUILD)/rocm/hsa_app: private LDLIBS += -lhsa-runtime64
$(BUILD)/rocm/list_code $(BUILD)/rocm/list_launches: $(LIB_INTERNAL)

.PHONY: rocm-programs
rocm-programs: $(SIMKFD) $(ROCM_CODE) $(ROCM_PROGRAMS)

HOST_TEST_DEPS += rocm-programs

DEMO_TARGET = $(or $(CHIP),gfx90a)

.PHONY: demo-hip
demo-hip:
	$(if $(filter $(DEMO_TARGET),$(ROCM_TARGETS)),,$(error CHIP must be one of $(ROCM_TARGETS)))
	@scripts/setup.sh build demo-hip
	$(if $(filter gfx90a gfx1030,$(DEMO_TARGET)),,@scripts/rocm.sh install)
	@$(MAKE) $(JOBS) $(BUILD)/sqtrace $(AGENT) $(SIMKFD) $(BUILD)/rocm/hip_app $(BUILD)/rocm/$(DEMO_TARGET).co
	@selftests/rocm/demo.sh $(DEMO_TARGET) $(BUILD)/demo
