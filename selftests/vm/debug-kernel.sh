#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Prints the folder of a built kernel tree with KASAN, lockdep, kmemleak and fault injection.
# The tree is cached by source version, and rebuilt in place when debug-kernel.config changes.
# shellcheck source=../../scripts/cache.sh
source "$(dirname "$0")/../../scripts/cache.sh"

fragment=$(realpath "$(dirname "$0")/debug-kernel.config")
tarball=$("$(dirname "$0")/../../scripts/kernel-source.sh" tarball)

unpack() {
	# amdgpu's register headers are a third of the source, and nothing here needs them.
	tar -xf "$tarball" --no-same-owner --strip-components=1 --exclude='*/amd/include/asic_reg'
}

kernel_make() {
	env -u MAKEFLAGS -u MFLAGS -u CC -u CFLAGS -u CPPFLAGS -u LDFLAGS make -s "$@"
}

configure() {
	local lost

	kernel_make tinyconfig >/dev/null
	scripts/kconfig/merge_config.sh -m .config "$fragment" >/dev/null
	kernel_make olddefconfig >/dev/null
	if lost=$(grep '^CONFIG_' "$fragment" | grep -vxFf .config); then
		die "this kernel does not accept: $lost"
	fi
}

version=$(stat -L -c '%s %Y' "$tarball" | sha256sum | cut -c 1-12)
tree=$(cached "debug-kernel-$version" unpack)

exec 9>"$tree.lock"
flock 9
if ! cmp -s "$fragment" "$tree/.built-with"; then
	say "building in $tree; the first time takes about 20 CPU-minutes"
	cd "$tree"
	rm -f .built-with
	configure >&2
	kernel_make -j"$(nproc)" bzImage modules &>build.log || die "$(tail -n 40 build.log)"
	cp "$fragment" .built-with
fi
echo "$tree"
