# SPDX-License-Identifier: MIT
#
# The simulated KFD. It shares these files with the simulated GPU, which is a kernel module.

KFD_SHARED := $(addprefix selftests/sim/,chips.c info.c pm4.c registers.c sqtt.c tokens.c)
KFD_SOURCES := $(filter-out %/main.c,$(wildcard selftests/kfd/*.c))
SIMKFD := $(BUILD)/kfd/simkfd $(BUILD)/kfd/libsimkfd.so

# Each kernel header that they include becomes kernel.h, but for the two that user space has too.
# So does drm/drm.h, which kfd_ioctl.h wants and Debian does not have.
KFD_HEADERS := $(addprefix $(BUILD)/kfd/include/,$(filter-out linux/ioctl.h linux/types.h, \
	$(sort drm/drm.h $(shell sed -n 's/^.include <\(.*\)>/\1/p' $(KFD_SHARED) selftests/sim/*.h))))
$(KFD_HEADERS):
	@mkdir -p $(@D)
	@echo '#include "kfd/kernel.h"' >$@

KFD_USERS := $(call objects,$(KFD_SHARED)) $(foreach source,$(wildcard selftests/kfd/*.c) \
	selftests/rocm/replay_aql.c,$(call objects,$(source)) $(BUILD)/lint/$(source).tidy)
$(KFD_USERS): | $(KFD_HEADERS)
$(KFD_USERS): ALL_CPPFLAGS += -I$(BUILD)/kfd/include
# The kernel is built without these warnings, and its u64 is another type.
$(call objects,$(KFD_SHARED)): WARNINGS += -Wno-conversion -Wno-sign-conversion -Wno-sign-compare \
	-Wno-unused-parameter -Wno-missing-field-initializers -Wno-format

$(BUILD)/kfd/libsimkfd.so: private LDFLAGS += -shared -Wl,--wrap=sim_register_write \
	$(if $(SANITIZE),,-Wl,--no-undefined)
$(BUILD)/kfd/libsimkfd.so: $(call objects,$(KFD_SHARED) $(KFD_SOURCES) \
		$(addprefix selftests/traces/,encoder.c gfx9.c player.c rdna.c)) $(LIB_INTERNAL)
	$(link)

$(BUILD)/kfd/simkfd: $(call objects,selftests/kfd/main.c selftests/sim/chips.c) $(LIB_INTERNAL)
	$(link)
