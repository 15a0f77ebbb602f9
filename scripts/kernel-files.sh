#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Prints a folder that holds the kselftest harness and checkpatch. Only the kernel's source
# package has them, and unpacking that is slow, so the folder is cached.
set -euo pipefail

tarball=${KERNEL_TARBALL:-/usr/src/linux-source-6.12.tar.xz}
cache=${SQTRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sqtrace}
folder=$cache/kernel-files

mkdir -p "$cache"
exec 9>"$folder.lock"
flock 9
if [[ ! -d $folder ]]; then
	if [[ ! -f $tarball ]]; then
		echo "$tarball is missing: install linux-source-6.12, or set KERNEL_TARBALL" >&2
		exit 1
	fi
	top=$(basename "$tarball" .tar.xz)
	rm -rf "$folder.new"
	mkdir "$folder.new"
	tar -xf "$tarball" -C "$folder.new" --occurrence=1 --strip-components=1 \
		"$top"/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch} \
		"$top"/tools/testing/selftests/{kselftest.h,kselftest_harness.h,run_kselftest.sh} \
		"$top"/tools/testing/selftests/kselftest/{runner.sh,prefix.pl}
	mv "$folder.new" "$folder"
fi
echo "$folder"
