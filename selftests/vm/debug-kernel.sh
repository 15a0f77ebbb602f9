#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Prints the folder of a built kernel tree with KASAN, lockdep, kmemleak and fault injection.
# The tree is cached by source version, and rebuilt in place when debug-kernel.config changes.
set -euo pipefail

fragment=$(realpath "$(dirname "$0")/debug-kernel.config")
tarball=${KERNEL_TARBALL:-/usr/src/linux-source-6.12.tar.xz}
cache=${SQTRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sqtrace}

die() {
	echo "debug-kernel: $*" >&2
	exit 1
}

unpack() {
	rm -rf "$tree.new"
	mkdir "$tree.new"
	# amdgpu's register headers are a third of the source, and nothing here needs them.
	tar -xf "$tarball" -C "$tree.new" --strip-components=1 --exclude='*/amd/include/asic_reg'
	mv "$tree.new" "$tree"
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

[[ -f $tarball ]] || die "$tarball is missing: install linux-source-6.12, or set KERNEL_TARBALL"
tree=$cache/debug-kernel-$(stat -L -c '%s %Y' "$tarball" | sha256sum | cut -c 1-12)

mkdir -p "$cache"
exec 9>"$tree.lock"
flock 9
if ! cmp -s "$fragment" "$tree/.built-with"; then
	echo "debug-kernel: building in $tree; the first time takes about 20 CPU-minutes" >&2
	[[ -d $tree ]] || unpack
	cd "$tree"
	rm -f .built-with
	configure >&2
	kernel_make -j"$(nproc)" bzImage modules &>build.log || die "$(tail -n 40 build.log)"
	cp "$fragment" .built-with
fi
echo "$tree"
