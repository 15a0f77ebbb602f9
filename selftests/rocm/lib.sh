# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034 # The tests use these variables.
#
# Shared by the tests that run the real ROCm runtime over the simulated KFD.
# shellcheck source=../cli/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cli/lib.sh"

PATH=$build/kfd:$build/rocm:$PATH
unset ROCM_PATH LD_LIBRARY_PATH HSA_TOOLS_LIB
readonly SCALE=_ZN4blas5scaleEPf

# What the last use_gpu chose: the GPUs, their code, and the programs for them.
gpus='' code='' hip=() hsa=()
# Options for simkfd, and how to run it.
machine=() simkfd=(simkfd)

# Debian's ROCm is 5.2. Those that it does not know get conda-forge's 6.3.
# usage: use_gpu TARGET[,TARGET...] [new]: "new" asks for 6.3 whatever the target.
use_gpu() {
	gpus=$1 code=$build/rocm/${1%%,*}.co
	hip=(hip_app "$code") hsa=(hsa_app)
	unset ROCM_PATH
	[[ $1 != gfx90a* && $1 != gfx1030* || $# == 2 ]] || return 0
	if ! ROCM_PATH=$("$source_root/scripts/rocm.sh" path); then
		[[ -z ${CI:-} ]] || fail "no ROCm 6.3; CI needs micromamba"
		skip "no ROCm 6.3; install micromamba, and run scripts/rocm.sh install"
	fi
	export ROCM_PATH
	hsa=(env "LD_LIBRARY_PATH=$ROCM_PATH/lib" hsa_app)
}

# ASan must be the first library of any process that has a sanitized one preloaded. The runtime and
# the shell leak, and LLVM replaces a thread's signal stack. UBSan would bring in Debian's C++
# library, which is too old for conda-forge's HIP.
on_gpu() {
	if [[ ${SANITIZE:-} == *address* ]]; then
		local -x LD_PRELOAD
		local -x ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:use_sigaltstack=0
		LD_PRELOAD=$("${CC:-cc}" -print-file-name=libasan.so)
		LD_PRELOAD+=${ROCM_PATH:+:$ROCM_PATH/lib/libstdc++.so.6:$ROCM_PATH/lib/libgcc_s.so.1}
	fi
	rm -f gpu.log
	timeout --kill-after=5 "$WAIT_LIMIT" "${simkfd[@]}" --log gpu.log "${machine[@]}" "$gpus" "$@"
}

# usage: record STATUS ARGUMENT...
record() {
	expect_status "$1" on_gpu sqtrace record "${@:2}"
	! compgen -G '*.parts-*' || fail 'the folder of logs was left behind'
}

# usage: record_hsa STATUS [OPTION...] -- STEP...: with a queue, and the code loaded.
record_hsa() {
	local status=$1 options=()

	shift
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	record "$status" "${options[@]}" -- "${hsa[@]}" init queue "load=$code" "${@:2}"
}

# usage: table NAME,NAME... COMMAND...: those columns of a table about sqtrace.data, on one line.
table() {
	sqtrace "${@:2}" --format csv 2>table.err | columns "$1" | paste -sd ' '
}

# The numbers of the launches whose traces were kept. A process counts its launches from 1.
traced_launches() {
	sqtrace report --by dispatch --format csv 2>table.err | columns window,waves |
		sed -n 's/,[1-9].*//p' | sort -n | paste -sd ' '
}

# usage: count_log REGEX: the lines of the simulated GPU's log that match.
count_log() {
	grep -cE "$1" gpu.log || true
}

# Every traced instruction has its code, and nothing was lost.
expect_sound_trace() {
	expect_status 0 sqtrace info --check
	expect_status 0 sqtrace report --by instruction --format csv
	expect_no_match err 'damage|no code|no address'
	(($(wc -l <out) > 1)) || fail 'no instruction was traced'
}
