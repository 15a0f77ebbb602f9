# SPDX-License-Identifier: MIT
#
# make bench [AMD_DECODER=PATH/librocprof-trace-decoder.so] [ONLY='speed memory']

BENCH_PROBE := $(BUILD)/sqtrace-bench

$(BENCH_PROBE): $(call objects,$(call files_under,bench,*.c)) $(LIB_INTERNAL)
	$(link)

HOST_TEST_DEPS += $(BENCH_PROBE)

.PHONY: bench bench-programs
bench:
	@scripts/setup.sh build test
	@$(MAKE) $(JOBS) bench-programs
	@AMD_DECODER='$(AMD_DECODER)' bench/bench.sh $(ONLY)

bench-programs: $(BUILD)/sqtrace $(AGENT) rocm-programs $(BENCH_PROBE) \
	$(patsubst %,$(BUILD)/tapes/%/load_addresses.txt,vega10 navi31 gfx1201)
