#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: build-module.sh KERNEL_DIR OUT_DIR KBUILD_FILE PATH... [-- MAKE_ARGUMENT...]
#
# Builds a module outside its sources. Kbuild cannot do that before Linux 6.13, so OUT_DIR gets
# a tree of links to each PATH, with KBUILD_FILE at its top.
set -euo pipefail

kernel=$1 out=$2 kbuild=$3
shift 3
mkdir -p "$out"
find "$out" -xtype l -delete
ln -sf "$(realpath "$kbuild")" "$out/Kbuild"
while (($#)) && [[ $1 != -- ]]; do
	mkdir -p "$out/$(dirname "$1")"
	cp -rsf "$(realpath "$1")" "$out/$(dirname "$1")/"
	shift
done
(($# == 0)) || shift

# User space's compiler and flags are not the kernel's.
env -u MAKEFLAGS -u MFLAGS -u CC -u CFLAGS -u CPPFLAGS -u LDFLAGS \
	make -s -C "$kernel" M="$(realpath "$out")" "$@" modules
