# SPDX-License-Identifier: MIT

DESCRIBE := $(BUILD)/obj/sqtrace-describe
# Stands for all the manual pages and completions, which are written together.
DESCRIPTIONS := $(BUILD)/share/_sqtrace

all: $(DESCRIPTIONS)

$(DESCRIBE): private ALL_LDLIBS += $(CURSES_LIBS)
$(DESCRIBE): $(call objects,$(wildcard tools/describe/*.c) $(filter-out tools/main.c,$(TOOL_SOURCES))) \
		$(LIB_INTERNAL)
	$(link)

$(DESCRIPTIONS): $(DESCRIBE)
	$(call say,GEN,$(@D))
	$(Q)rm -rf $(@D) && mkdir -p $(@D) && $(DESCRIBE) $(@D)
