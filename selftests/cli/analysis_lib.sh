# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Captures for the tests of the views and exports.
# shellcheck source=lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# shellcheck disable=SC2034 # The tests use it.
tapes=$build/tapes
export COLUMNS=100 LC_ALL=C

# assemble FOLDER, from the trace on standard input.
assemble() {
	cat >"$1.trace"
	sqtrace-as "$1.trace" "$1"
}

# loader FOLDER [NAME=VALUE...]: a kernel that waits once, for "wait" cycles, with a dispatch for
# each number in it. "waves" run one after another, and "extra" is code before the load.
loader() {
	local folder=$1 name=loader wait=100 waves=1 extra='' target=gfx1100 cycles number=0
	shift
	(($# == 0)) || local "$@"
	{
		printf '%s\n' "target $target" 'code {' "$name:" "$extra" \
			'global_load_b32 v1, v0, s[0:1]' 's_waitcnt vmcnt(0)' 's_endpgm' '}'
		for cycles in $wait; do
			printf '%s\n' "stream d$((++number))_se0" "@10 dispatch $name" "repeat $waves {" \
				'+0 start' "${extra:++0 inst op=0}" '+1 inst op=33' "+$cycles immed" '+9 end' '}'
		done
	} | assemble "$folder"
}

# rename_kernel FOLDER OLD NEW: NEW may hold any bytes, and is no longer than OLD.
rename_kernel() {
	local offsets offset file=$1/code_object_1.out

	offsets=$(grep -boa "$2" "$file" | cut -d: -f1)
	for offset in $offsets; do
		printf '%s\0' "$3" | dd of="$file" bs=1 seek="$offset" conv=notrunc status=none
	done
}

# sampled FOLDER PID PRODUCT 'COUNT OFFSET DISPATCH [REASON]'...: rocprofv3's output for PC samples
# of a kernel that loads at 4096, waits at 4104 and adds at 4108. A sample comes each microsecond.
# The variable "filler" may hold code to put between the load and the wait.
sampled() {
	local folder=$1 pid=$2 product=$3 kind=host_trap group count offset dispatch reason time=0
	local records='' snapshot
	shift 3
	assemble "$folder" <<-EOF
		target gfx942
		code {
		sampled:
			global_load_dword v1, v0, s[0:1]
			${filler:-}
			s_waitcnt vmcnt(0)
			v_add_f32 v1, v1, v1
			s_endpgm
		}
	EOF
	mv "$folder"/*.out "$folder/${pid}_gfx942_code_object_id_1.out"
	rm -f "$folder/load_addresses.txt"
	for group; do
		read -r count offset dispatch reason <<<"$group"
		snapshot=''
		if [[ -n $reason ]]; then
			kind=stochastic
			snapshot=",\"wave_issued\":$([[ $reason == ISSUED ]] && echo 1 || echo 0)"
			snapshot+=',"snapshot":{"stall_reason":'
			snapshot+="\"ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_$reason\"}"
		fi
		while ((count--)); do
			records+="${records:+,}{\"record\":{\"timestamp\":$((time += 1000)),"
			records+="\"pc\":{\"code_object_id\":1,\"code_object_offset\":$offset},"
			records+="\"dispatch_id\":$dispatch$snapshot}}"
		done
	done
	cat >"$folder/${pid}_results.json" <<-EOF
		{"rocprofiler-sdk-tool":[{"metadata":{"pid":$pid,"command":["./rank$pid"]},
		"agents":[{"id":{"handle":7},"name":"gfx942","product_name":"$product"}],
		"strings":{"code_object_snapshot_filenames":["${pid}_gfx942_code_object_id_1.out"]},
		"code_objects":[{"code_object_id":1,"agent_id":{"handle":7},"uri":"memory://1",
		"load_base":1048576,"load_size":16777216,"load_delta":1048576}],
		"buffer_records":{"pc_sample_$kind":[$records]}}]}
	EOF
}

# table COLUMNS ARGUMENT...: those columns of what sqtrace prints as CSV, with " " between rows.
table() {
	local names=$1
	shift
	sqtrace "$@" --format csv 2>err | columns "$names" | paste -sd ' '
}
