#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: install.sh KIT TREE FILE...
#
# Makes the files the collection "sqtrace" of a kselftest tree. KIT has the kernel's runner.
set -euo pipefail

kit=$1 tree=$2
list=$tree/kselftest-list.txt
shift 2

if [[ ! -e $tree/run_kselftest.sh ]]; then
	install -D -t "$tree/kselftest" "$kit"/kselftest/*
	install -t "$tree" "$kit/run_kselftest.sh"
fi
touch "$list"
sed -i '/^sqtrace:/d' "$list"
for file; do
	mode=644
	[[ ! -x $file ]] || mode=755
	install -D -m $mode -t "$tree/sqtrace" "$file"
	[[ $file != *_test ]] || echo "sqtrace:${file##*/}" >>"$list"
done
