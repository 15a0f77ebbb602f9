#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What rocprofv3 writes beside its traces: GPUs, launches and PC samples as CSV, and its database.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

readonly KERNELS=kernel,launches,total_ns,time_percent,dispatches
readonly RANKED='gemm,2,60000,60,0 copy,2,30000,30,1 fill,1,10000,10,0'
field=$reference/field
side=$source_root/selftests/fuzz/side

# rows VIEW INPUT COLUMNS [OPTION...]: on one line, with no zeros after a decimal point.
rows() {
	expect_status 0 sqtrace report --by "$1" -i "$2" --format csv "${@:4}"
	columns "$3" <out | sed -E 's/\.0+(,|$)/\1/g' | paste -sd' '
}

# Launch 3 of "copy" is traced, on the second of two GPUs.
traced_run() {
	cat >run.trace <<-END
		target gfx950
		code {
		copy:
			s_endpgm
		}
		stream 1000_7_shader_engine_0_3
		@8 dispatch copy x=64
		@100 start
		@22100 end
	END
	sqtrace-as run.trace run
	cp "$side"/1000_{agent_info,kernel_trace}.csv run/
}

# database FILE [SQL]
database() {
	python3 -c 'import sqlite3, sys
sqlite3.connect(sys.argv[1]).executescript(open(sys.argv[2]).read() + sys.argv[3])' \
		"$1" "$side/results.sql" "${2:-}"
}

test_all_launches_are_ranked() {
	traced_run
	expect_equal "$(rows kernel run $KERNELS)" "$RANKED"
	expect_equal "$(rows dispatch run dispatch,kernel,begin_ns,duration_ns,launch_ns,waves)" \
		'2,gemm,20000,35000,35000,0 4,gemm,90000,25000,25000,0 3,copy,60045,10000,18000,1 5,copy,120000,12000,12000,0 1,fill,0,10000,10000,0'
	expect_status 0 sqtrace report -i run
	expect_match out '^Device +AMD Instinct MI350X, gfx950, 256 CUs$'
	expect_match out '^ *60.0% +60(.0)? us +2 .*gemm'
	expect_match out '^Ran as .* 10(.0)? us'
	sqtrace convert -i run -o copy.data
	expect_equal "$(rows kernel copy.data $KERNELS)" "$RANKED"
}

test_summaries_keep_untraced_kernels() {
	traced_run
	sqtrace convert -i run -o x.json
	expect_equal "$(jq -c '[.kernels[] | [.kernel, .launches, .total_ns, .mean_occupancy]]' x.json)" \
		'[["gemm",2,60000,null],["copy",2,30000,1],["fill",1,10000,null]]'
	expect_status 0 sqtrace report -i run
	expect_match out '^Of those traced, the costliest is copy'
}

test_diff_tells_of_untraced_kernels() {
	traced_run
	expect_status 0 sqtrace diff run run
	expect_match err 'were not traced; they are not compared'
	expect_status 0 sqtrace diff run run -k copy
	expect_no_match err 'not compared'
}

test_filters() {
	traced_run
	expect_equal "$(rows kernel run kernel,launches -k gemm)" gemm,2
	expect_equal "$(rows kernel run kernel,launches -k copy)" copy,2
	expect_equal "$(rows kernel run kernel,launches --dispatch 4-5)" 'gemm,1 copy,1'
	expect_equal "$(rows dispatch run dispatch --time 100us,110us)" 4
}

test_a_launch_counts_once() {
	traced_run
	database run/1000_results.db
	expect_equal "$(rows kernel run $KERNELS)" "$RANKED"
	expect_equal "$(rows kernel run/1000_kernel_trace.csv $KERNELS -i run/1000_results.db \
		-i run/*.att)" "$RANKED"
	rm run/*.csv
	expect_equal "$(rows kernel run $KERNELS)" "$RANKED"
	tar czf run.tgz run
	expect_equal "$(rows kernel run.tgz $KERNELS)" "$RANKED"
	sqtrace convert -i run -o copy.data
	expect_no_match copy.data secret
}

test_another_process_is_kept_apart() {
	traced_run
	sed 's/,17000000/,18000000/g' run/1000_kernel_trace.csv >run/1001_kernel_trace.csv
	cp run/1000_agent_info.csv run/1001_agent_info.csv
	expect_equal "$(rows kernel run kernel,launches,dispatches)" 'gemm,4,0 copy,4,1 fill,2,0'
	expect_no_match err copy
}

test_launches_name_a_trace_with_no_code() {
	traced_run
	rm run/*.out run/load_addresses.txt
	expect_equal "$(rows kernel run $KERNELS)" "$RANKED"
}

test_files_open_alone() {
	local alone=${RANKED/30,1/30,0}

	database results.db
	expect_equal "$(rows kernel results.db $KERNELS)" "$alone"
	sed 's/"Agent 2"/2/; s/LDS_Block_Size/Group_Segment_Size/' "$side/1000_kernel_trace.csv" >rocm6.csv
	expect_equal "$(rows kernel rocm6.csv $KERNELS)" "$alone"
	expect_status 0 sqtrace report -i rocm6.csv
	expect_match out '^Device +unknown GPU$'
	expect_match out '^Health +launches were timed, but none was traced'
	expect_status 3 sqtrace info --check -i rocm6.csv
	expect_status 0 sqtrace report -i "$side/1000_kernel_trace.csv"
	expect_match out '^Device +AMD Instinct MI350X'
	expect_status 0 sqtrace info -i "$side/1000_agent_info.csv"
	expect_match out 'gfx1036, 2 compute units'
}

test_damage_keeps_the_rest() {
	traced_run
	sed -i '2s/1700000000010000/1.7E+15/' run/1000_kernel_trace.csv
	expect_equal "$(rows kernel run kernel)" 'gemm copy'
	expect_match err 'row 2: End_Timestamp "1.7E\+15" was rounded by a spreadsheet'
	rm run/1000_kernel_trace.csv
	database whole.db
	head -c 1200 whole.db >run/1000_results.db
	expect_equal "$(rows kernel run kernel)" copy
	expect_match err '1000_results.db: cannot read the database'
	expect_status 3 sqtrace info --check -i run

	database other.db 'DROP TABLE rocpd_info_agent;'
	expect_status 1 sqtrace report -i other.db
	expect_match err "not rocprofv3's"
	database endless.db 'ALTER TABLE rocpd_kernel_dispatch RENAME TO few;
		CREATE VIEW rocpd_kernel_dispatch AS WITH RECURSIVE n(i) AS
		(SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT few.* FROM n, few WHERE i < 0;'
	expect_status 1 sqtrace report -i endless.db
	expect_match err 'takes too long'
}

test_samples() {
	local csv=$side/1000_pc_sampling_stochastic.csv sums=samples,issued,vaddr,instruction
	local want='3,0,,s_waitcnt vmcnt(0) 1,1,,s_endpgm'

	expect_equal "$(rows instruction "$csv" $sums --asm)" "$want"
	expect_equal "$(rows line "$csv" line,samples --asm)" '12,3 13,1'
	expect_equal "$(rows dispatch "$csv" dispatch,samples,duration_ns)" '2,3, 3,1,'
	expect_equal "$(rows kernel "$side" kernel,samples,total_ns)" \
		'gemm,3,60000 copy,1,30000 fill,0,10000'

	sed -E 's/^17[0-9]+/1,7E+15/; s/,18446744073709551615,/;1,84467E+19;/; s/"//g
		s/,([^78])/;\1/g; 1y/,/;/' "$csv" >saved.csv
	expect_equal "$(rows instruction saved.csv $sums --asm)" "$want"
	expect_match err 'rounded by a spreadsheet'
}

test_json_has_text_and_launches() {
	jq -c '."rocprofiler-sdk-tool"[0] |= (
		.strings.pc_sample_instructions = ["s_nop 7"] | .strings.pc_sample_comments = ["k.hip:9"] |
		(.buffer_records | .pc_sample_host_trap[]?, .pc_sample_stochastic[]?) |=
			(.inst_index = 0 | .record.dispatch_id = 6) |
		.buffer_records.kernel_dispatch =
			[{start_timestamp: 50, end_timestamp: 8050, dispatch_info: {dispatch_id: 6}}])' \
		"$source_root/selftests/fuzz/samples.json" >1000_results.json
	expect_status 0 sqtrace report -i 1000_results.json
	expect_match out 'k.hip:9 +s_nop 7'
	expect_equal "$(rows dispatch 1000_results.json dispatch,duration_ns)" 6,8000

	# The same samples as CSV are not added to them.
	rows kernel . samples >json_alone
	cp "$side/1000_pc_sampling_stochastic.csv" .
	expect_equal "$(rows kernel . samples)" "$(<json_alone)"
}

test_real_samples() {
	local folder=$field/gfx1201-pcsampling-csv

	need_reference
	expect_status 0 sqtrace report -i "$folder"
	expect_match out '^Device +AMD Radeon RX 9070 XT, gfx1201, 64 CUs$'
	expect_status 0 sqtrace report -i "$folder" --by instruction --format csv --asm
	python3 - "$folder/r_pc_sampling_host_trap.csv" <<-END
		import collections, csv, sys
		want = collections.Counter(row["Instruction"] for row in csv.DictReader(open(sys.argv[1])))
		got = [(row["instruction"], int(row["samples"])) for row in csv.DictReader(open("out"))]
		assert dict(got) == want and got[0] == want.most_common(1)[0], got
	END
}

test_real_gpus() {
	local run

	need_reference
	for run in before after barrier wrong-code; do
		expect_status 0 sqtrace report -i "$field/gfx950-triton-$run"
		expect_match out '^Device .*, gfx950, 256 CUs$'
		expect_match out '^Clock +2.20 GHz'
	done
	cp -r "$field/gfx942-whole-run" run
	chmod -R u+w run
	expect_status 0 sqtrace report -i run
	expect_match out '^Device +AMD Instinct MI300X, gfx942, 304 CUs$'
	rm run/host/*.{att,out}
	expect_status 0 sqtrace report -i run
	expect_match out '^Device +AMD Instinct MI300X, gfx942, 304 CUs$'
}

run_tests
