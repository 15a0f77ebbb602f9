# SPDX-License-Identifier: MIT
#
# The helper program is not installed. The library carries it, and runs it from memory.

HELPER := $(BUILD)/obj/sqtrace-helper
HELPER_CARRIER := libuser/code/symbolize/helper.c

$(HELPER): private LDFLAGS += -s
$(HELPER): $(call objects,$(wildcard libuser/code/helper/*.c)) $(BUILD)/obj/libhelper.a
	$(link)

$(BUILD)/obj/libhelper.a: $(call objects,$(wildcard libuser/base/*.c libuser/base/io/*.c \
		libuser/code/object/*.c libuser/code/isa/*.c) libuser/capture/target.c)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(call objects,$(HELPER_CARRIER)): $(HELPER)
$(call objects,$(HELPER_CARRIER)) $(BUILD)/lint/$(HELPER_CARRIER).tidy: \
	private ALL_CPPFLAGS += -DHELPER_PATH='"$(HELPER)"'

# Some distributions optimize at link time, which loses the symbols of top-level assembly.
$(call objects,$(HELPER_CARRIER)): private ALL_CFLAGS += -fno-lto
