# SPDX-License-Identifier: MIT

ASSEMBLER := $(BUILD)/sqtrace-as
ASSEMBLER_SOURCES := $(filter-out %/main.c,$(wildcard selftests/traces/*.c))

$(ASSEMBLER): $(call objects,$(ASSEMBLER_SOURCES) selftests/traces/main.c) $(LIB_INTERNAL)
	$(link)

TARGET_vega10 := gfx900
TARGET_mi300x := gfx942
TARGET_navi10 := gfx1010
TARGET_navi21 := gfx1030
TARGET_navi31 := gfx1100
TARGET_strix1 := gfx1150
TARGET_gfx1201 := gfx1201

define assemble_tape
$(call say,TAPE,$(@D))
@rm -rf $(@D) && mkdir -p $(@D)
$(Q)$(ASSEMBLER) $< $(@D) $(or $(TARGET_$*),$(error no tape for chip '$*'))
endef

# Each is a folder that reads as a capture, and that the simulated GPU can play.
$(BUILD)/tapes/%-prefetch/load_addresses.txt: selftests/traces/matmul-prefetch.trace \
		selftests/traces/matmul.cl $(ASSEMBLER)
	$(assemble_tape)

$(BUILD)/tapes/%-short/load_addresses.txt: selftests/traces/matmul-short.trace \
		selftests/traces/matmul.cl $(ASSEMBLER)
	$(assemble_tape)

# strix1 has one shader engine.
$(BUILD)/tapes/%/load_addresses.txt: selftests/traces/matmul.trace selftests/traces/matmul.cl \
		$(ASSEMBLER)
	$(assemble_tape)
	$(if $(filter strix1,$*),@rm $(@D)/d1_se2.att)

TAPES := $(patsubst %,$(BUILD)/tapes/%/load_addresses.txt,vega10 navi21 navi31 gfx1201 \
	navi31-prefetch)
HOST_TEST_DEPS += $(ASSEMBLER) $(TAPES)
VM_DEPS += $(TAPES) $(patsubst %,$(BUILD)/tapes/%-short/load_addresses.txt,navi10 navi31 gfx1201) \
	$(patsubst %,$(BUILD)/tapes/%/load_addresses.txt,navi10 strix1 mi300x)
