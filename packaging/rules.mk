# SPDX-License-Identifier: MIT

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
DKMSDIR ?= /usr/src/sqtrace-$(VERSION)

DIST := sqtrace-$(VERSION)
TARBALL := $(BUILD)/$(DIST).tar.gz

fill_in = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@PACKAGES@|$(PACKAGES)|'
# usage: $(call install_data,FOLDER,FILES)
install_data = install -D -m 644 -t '$(DESTDIR)$(1)' $(2)
# The same, but each file keeps the folders of its path.
install_tree = for file in $(2); do install -D -m 644 $$file '$(DESTDIR)$(1)'/$$file || exit; done

DOCUMENTS := $(wildcard README.md CHANGELOG.md) $(call files_under,docs,*.md) \
	$(call files_under,docs,*.png) $(call files_under,examples,*.c)

.PHONY: userspace install install-dkms dist deb
userspace: $(BUILD)/sqtrace $(AGENT) $(LIB_SHARED) $(LIB_STATIC) $(DESCRIPTIONS)

install: userspace
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $(BUILD)/sqtrace
# The command looks for it there, whatever LIBDIR is.
	$(call install_data,$(dir $(BINDIR:/=))lib/sqtrace,$(AGENT))
	$(call install_data,$(LIBDIR),$(LIB_SHARED) $(LIB_STATIC))
	ln -sf $(notdir $(LIB_SHARED)) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libsqtrace.so'
	$(call install_data,$(INCLUDEDIR)/sqtrace,include/sqtrace/*.h)
	$(call install_data,$(INCLUDEDIR)/linux,include/uapi/linux/sqtrace.h)
	$(fill_in) packaging/sqtrace.pc.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/sqtrace.pc'
	$(call install_data,$(DATADIR)/man/man1,$(BUILD)/share/*.1)
	install -D -m 644 $(BUILD)/share/sqtrace.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/sqtrace'
	$(call install_data,$(DATADIR)/zsh/site-functions,$(BUILD)/share/_sqtrace)
	$(call install_tree,$(DATADIR)/doc/sqtrace,$(DOCUMENTS))
# The loader finds /usr/local/lib only through its cache.
	$(if $(DESTDIR),,if [ -w /etc/ld.so.cache ]; then /sbin/ldconfig; fi)

# The module's sources, where "dkms install sqtrace/$(VERSION)" finds them.
install-dkms:
	$(call install_tree,$(DKMSDIR),$(KMOD_SOURCES))
	$(fill_in) packaging/dkms.conf.in | install -m 644 /dev/stdin '$(DESTDIR)$(DKMSDIR)/dkms.conf'

# In a checkout, the files that git tracks, as they are now; in an unpacked tarball, all of them.
dist:
	$(call say,TAR,$(TARBALL))
	@mkdir -p $(BUILD)
	$(Q)if [ -e .git ]; then git ls-files; else find * .ci .clang-* .gitignore -path build -prune -o -type f -print; fi | \
		LC_ALL=C sort | tar -czf $(TARBALL) --owner=0 --group=0 --transform='s|^|$(DIST)/|' -T -

deb:
	@scripts/setup.sh build deb
	@$(MAKE) dist
	$(Q)packaging/build-deb.sh $(TARBALL) $(VERSION) $(BUILD)/deb

# These build the whole project again, so "make test" leaves them out.
.PHONY: test-packaging
test-packaging:
	@scripts/setup.sh build test vm deb packaging
	@$(MAKE) $(JOBS) test-programs
	@$(MAKE) deb
	@selftests/run.sh $(wildcard selftests/packaging/*_test.sh)

HOST_TEST_DEPS += $(LIB_SHARED) $(LIB_STATIC) $(DESCRIPTIONS)
