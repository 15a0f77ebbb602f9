# SPDX-License-Identifier: MIT

# One cmocka program for each *_test.c; the other files there are helpers that they share.
UNIT_SOURCES := $(call files_under,selftests/unit,*_test.c)
UNIT_HELPERS := $(filter-out $(UNIT_SOURCES),$(call files_under,selftests/unit,*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES))
UNIT_LIBRARY := $(BUILD)/obj/libunit.a
CLI_TESTS := $(call files_under,selftests/cli selftests/rocm,*_test.sh)

$(BUILD)/obj/selftests/%.o $(BUILD)/lint/selftests/%: ALL_CPPFLAGS += -Iselftests

$(UNIT_LIBRARY): $(call objects,$(UNIT_HELPERS) $(ASSEMBLER_SOURCES))
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(UNIT_TESTS): LDLIBS += -lcmocka
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(UNIT_LIBRARY) $(LIB_INTERNAL)
	$(link)

# usage: $(call chosen,TESTS): those with a word of ONLY in their names, or else all.
chosen = $(if $(ONLY),$(strip $(foreach test,$(1),$(if \
	$(strip $(foreach word,$(ONLY),$(findstring $(word),$(notdir $(test))))),$(test)))),$(1))

# The shell tests take longest, so they start first.
HOST_TESTS := $(CLI_TESTS) $(UNIT_TESTS)

# This one draws a view with the command's terminal code too.
$(BUILD)/obj/selftests/unit/new_view_test.o $(BUILD)/lint/selftests/unit/new_view_test%: ALL_CPPFLAGS += -Itools
$(BUILD)/selftests/unit/new_view_test: $(call objects,$(wildcard tools/ui/*.c))

.PHONY: test test-programs test-host host-test-programs
test:
	@scripts/setup.sh build test vm
	@scripts/rocm.sh install
	@$(MAKE) $(JOBS) test-programs
	@selftests/run.sh $(TESTS) $(HOST_TESTS)

test-programs: host-test-programs $(TEST_DEPS)

# The tests that need no virtual machine. ONLY='rgp spm' picks by name.
test-host: $(BUILD)/sqtrace $(call chosen,$(UNIT_TESTS)) $(HOST_TEST_DEPS)
	@selftests/run.sh $(call chosen,$(HOST_TESTS))

host-test-programs: $(BUILD)/sqtrace $(UNIT_TESTS) $(HOST_TEST_DEPS)
