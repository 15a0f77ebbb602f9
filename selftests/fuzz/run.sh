#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Runs one fuzzer and prints TAP. It is called through a link, run-NAME, beside NAME_fuzz.
# What the fuzzer learns stays in corpus/NAME there, and what breaks it is saved as NAME-crash-*.
set -uo pipefail

readonly SHORT_RUNS=5000 INPUT_BYTES_MAX=32768 INPUT_SECONDS_MAX=20 MEMORY_MIB_MAX=2048
readonly STANDARD_ERROR=2
# Each run makes a decoder afresh. Handing its pages back to the kernel would take a third of the time.
export ASAN_OPTIONS=quarantine_size_mb=16:clear_shadow_mmap_threshold=16777216:allocator_release_to_os_interval_ms=-1

folder=$(realpath "$(dirname "$0")")
name=${0##*/run-}
if [[ ${FUZZ_SECONDS:-} ]]; then
	flags=(-max_total_time="$FUZZ_SECONDS")
else
	flags=(-seed=1 -runs="$SHORT_RUNS")
fi
# Run by hand on a saved input, it shows the command line and its messages.
[[ $name != commands ]] || flags+=(-close_fd_mask="$STANDARD_ERROR")

if "$folder/${name}_fuzz" "${flags[@]}" -max_len=$INPUT_BYTES_MAX -timeout=$INPUT_SECONDS_MAX \
	-rss_limit_mb=$MEMORY_MIB_MAX -artifact_prefix="$folder/$name-" -print_funcs=0 -entropic=0 \
	-purge_allocator_interval=-1 "$folder/corpus/$name" 2>&1 |
	{ grep -vE '^#[0-9]+\s+(NEW|REDUCE|pulse)' || true; }; then
	echo "ok 1 - $name"
else
	echo "not ok 1 - $name"
fi
