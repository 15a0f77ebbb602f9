# SPDX-License-Identifier: MIT
#
# The libraries that other programs link. Both show only the symbols of libsqtrace.map.

OBJCOPY ?= objcopy

SONAME := libsqtrace.so.0
LIB_SHARED := $(BUILD)/libsqtrace.so.$(VERSION)
LIB_STATIC := $(BUILD)/libsqtrace.a
LIB_API_OBJECTS := $(call objects,$(filter libuser/api/%,$(LIB_SOURCES)))

all: $(LIB_SHARED) $(LIB_STATIC)

$(LIB_SHARED): $(LIB_API_OBJECTS) $(LIB_INTERNAL) libuser/libsqtrace.map
	$(call say,LINK,$@)
	$(Q)$(CC) $(ALL_LDFLAGS) -shared -Wl,-soname,$(SONAME) $(if $(SANITIZE),,-Wl,--no-undefined) \
		-Wl,--version-script=libuser/libsqtrace.map -o $@ $(filter %.o %.a,$^) $(ALL_LDLIBS)
	$(Q)ln -sf $(@F) $(BUILD)/$(SONAME) && ln -sf $(SONAME) $(BUILD)/libsqtrace.so

# One object, so that internal names can be made local and never clash with a program's.
$(LIB_STATIC): $(LIB_API_OBJECTS) $(LIB_INTERNAL)
	$(call say,AR,$@)
	$(Q)$(LD) -r -o $(BUILD)/obj/libsqtrace.o $^
	$(Q)$(OBJCOPY) --localize-hidden $(BUILD)/obj/libsqtrace.o
	$(Q)rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libsqtrace.o
