# SPDX-License-Identifier: MIT
#
# FUZZ names the targets. Each runs for FUZZ_SECONDS, or else for a short, seeded pass.

FUZZ_CC ?= clang-14
FUZZ ?= $(patsubst selftests/fuzz/%_fuzz.c,%,$(wildcard selftests/fuzz/*_fuzz.c))
FUZZ_SEEDS := $(BUILD)/selftests/fuzz/seeds

# Tracing comparisons finds a container's magic numbers. Over packed bits and bounds checks it finds
# nothing, and takes half of the time. So it is on only in the folders that parse files.
FUZZ_PARSERS := libuser/capture/% libuser/code/% libuser/format/%
ifneq ($(findstring fuzzer-no-link,$(CFLAGS)),)
$(call objects,$(filter-out $(FUZZ_PARSERS),$(LIB_SOURCES) $(TOOL_SOURCES) $(wildcard selftests/fuzz/*.c))): \
	ALL_CFLAGS += -fno-sanitize-coverage=trace-cmp
endif

$(BUILD)/%_fuzz: private LDFLAGS += -fsanitize=fuzzer
$(BUILD)/%_fuzz: $(call objects,selftests/fuzz/%_fuzz.c selftests/fuzz/fuzz.c) $(LIB_INTERNAL)
	$(link)

$(BUILD)/data_fuzz $(BUILD)/commands_fuzz: $(call objects,selftests/fuzz/records.c)
$(BUILD)/commands_fuzz: private ALL_LDLIBS += $(CURSES_LIBS)
$(BUILD)/commands_fuzz: $(call objects,$(filter-out tools/main.c,$(TOOL_SOURCES)))
$(BUILD)/obj/selftests/fuzz/commands_fuzz.o $(BUILD)/lint/selftests/fuzz/commands_fuzz.c.tidy: \
	ALL_CPPFLAGS += -Itools

$(FUZZ_SEEDS): private LDLIBS += -lcmocka
$(FUZZ_SEEDS): $(call objects,selftests/fuzz/seeds.c) $(BUILD)/obj/libunit.a $(LIB_INTERNAL)
	$(link)

.PHONY: fuzz fuzz-programs test-sanitizers
fuzz:
	@scripts/setup.sh build test fuzz
	@$(MAKE) $(JOBS) fuzz-programs
	@selftests/fuzz/seed.sh $(BUILD)/fuzz/corpus
	@SQTRACE_TEST_TIMEOUT=0 selftests/run.sh $(patsubst %,$(BUILD)/fuzz/run-%,$(FUZZ))

fuzz-programs:
	@$(MAKE) $(BUILD)/sqtrace $(TAPES) $(FUZZ_SEEDS)
	@$(MAKE) BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' SANITIZE=address,undefined \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(patsubst %,$(BUILD)/fuzz/%_fuzz,$(FUZZ))
	$(Q)for name in $(FUZZ); do ln -sf $(CURDIR)/selftests/fuzz/run.sh $(BUILD)/fuzz/run-$$name; done

# The tests that need no virtual machine, under ASan and UBSan; those with threads under TSan too.
# Their reports need only line numbers, and -g1 compiles faster.
test-sanitizers:
	@scripts/setup.sh build test
	@scripts/rocm.sh install
	@$(MAKE) $(JOBS) BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS='-O1 -g1' test-host
	@$(MAKE) $(JOBS) BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g1' test-host ONLY='$(THREADED_TESTS)'

THREADED_TESTS := api_test base_test code_cache_test code_helper_test report_test
