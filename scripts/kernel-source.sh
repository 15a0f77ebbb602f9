#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: kernel-source.sh tarball|tools
#
# Prints the path of Linux's source, which is Debian's unless KERNEL_TARBALL names another; or of a
# cached folder with its checkpatch and kselftest harness, which no other package has.
# shellcheck source=cache.sh
source "$(dirname "$0")/cache.sh"

readonly PACKAGE=linux-source-6.12
here=$(dirname "$(realpath "$0")")
chosen=${KERNEL_TARBALL:+$(realpath -e "$KERNEL_TARBALL")}

tarball() {
	local files

	if [[ $chosen ]]; then
		echo "$chosen"
	else
		files=$("$here/unpack.sh" $PACKAGE)
		echo "$files/usr/src/$PACKAGE.tar.xz"
	fi
}

extract_tools() {
	local tarball top

	tarball=$(tarball)
	top=$(basename "$tarball" .tar.xz)
	tar -xf "$tarball" --no-same-owner --occurrence=1 --strip-components=1 \
		"$top"/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch} \
		"$top"/tools/testing/selftests/{kselftest.h,kselftest_harness.h,run_kselftest.sh} \
		"$top"/tools/testing/selftests/kselftest/{runner.sh,prefix.pl}
}

case ${1:-} in
tarball) tarball ;;
tools) cached kernel-tools extract_tools ;;
*) die "usage: $0 tarball|tools" ;;
esac
