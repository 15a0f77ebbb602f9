# SPDX-License-Identifier: MIT
#
# The agent is loaded into other people's programs, so it links nothing but the C library. It is
# never unloaded, since its threads and hooks may outlast whatever opened it.

AGENT := $(BUILD)/libsqtrace-agent.so
AGENT_SOURCES := $(wildcard agent/*.c) $(addprefix libuser/base/,bytes.c map.c vec.c)

all: $(AGENT)
HOST_TEST_DEPS += $(AGENT)

$(AGENT): $(call objects,$(AGENT_SOURCES))
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) -shared -Wl,-z,nodelete $(if $(SANITIZE),,-Wl,--no-undefined) -o $@ $^ -ldl
