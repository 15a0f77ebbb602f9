#!/bin/bash
# SPDX-License-Identifier: MIT
#
# PC samples in rocprofv3's JSON.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

json=$source_root/selftests/fuzz/samples.json
readonly RUN='.["rocprofiler-sdk-tool"][0]'

# samples INPUT COLUMNS: the rows on one line.
samples() {
	expect_status 0 sqtrace script --show samples --format csv -i "$1"
	columns "$2" <out | paste -sd' '
}

test_kernels_have_names_without_their_code() {
	expect_equal "$(samples "$json" timestamp,pid,pc,code_object,vaddr,symbol)" \
		'1000,4242,4100,1,4100,fill 2000,4242,139000000000000,,, 3000,4242,4352,1,4352,_Z5scalePf 4000,4242,4104,2,4104,reduce'
	expect_match err 'no file beside it for 2 code objects'
	sqtrace report --by kernel -i "$json" >out
	expect_match out 'scale'
	sqtrace info -i "$json" >out
	expect_match out 'First GPU'
	expect_match out 'Second GPU'
}

test_every_field_is_kept() {
	expect_equal "$(samples "$json" exec_mask,chiplet,engine,array,cu,simd,slot,vmid,me,pipe,queue,group_slot,group_x,group_y,group_z,wave_in_group,dispatch)" \
		'18446744073709551615,7,4,1,9,2,5,8,1,3,2,6,62683,11,12,13,3 1,,,,,,,,,,,,,,,, 255,,,,,,,,,,,,,,,,4 3,,,,,,,,,,,,,,,,5'
	expect_equal "$(samples "$json" issued,reason,wave_count,instruction_type,dual_issue,pipes_issued,pipes_stalled,load_cnt,km_cnt)" \
		',,,,,,,, ,,,,,,,, 1,other_wait,32,matrix,1,matrix+scalar,vmem_tex,, 0,waitcnt,6,no_inst,0,,,2,1'
}

test_code_beside_the_file_is_used() {
	printf 'target gfx942\ncode {\nfrom_the_file:\ns_nop 0\ns_endpgm\n}\n' >code.trace
	sqtrace-as code.trace code
	mkdir -p run/node7
	cp "$json" run/node7/4242_results.json
	cp code/code_object_1.out run/node7/4242_gfx942_code_object_id_1.out
	expect_equal "$(samples run symbol | cut -d' ' -f1)" from_the_file
	expect_match err 'no file beside it for 1 code object,'

	# A name that the file gives wins, but cannot lead out of its folder.
	cp code/code_object_1.out saved.out
	jq "$RUN.strings.code_object_snapshot_filenames = [\"\", \"/no/such/saved.out\"] |
		del(.. | .exec_mask?)" "$json" >renamed.json
	expect_equal "$(samples renamed.json symbol | cut -d' ' -f1)" from_the_file
}

test_sqtrace_data_keeps_it_all() {
	sqtrace script --show samples --format csv -i "$json" >want
	sqtrace convert -i "$json" -o copy.data
	sqtrace script --show samples --format csv -i copy.data >got
	expect_same got want
}

test_order_of_members_and_processes_is_free() {
	jq -S "del(.. | .exec_mask?) | .[] += [$RUN | .metadata.pid = 7]" "$json" >two.json
	expect_equal "$(samples two.json pid,symbol)" \
		'4242,fill 4242, 4242,_Z5scalePf 4242,reduce 7,fill 7, 7,_Z5scalePf 7,reduce'
}

test_a_file_that_an_editor_saved_reads_the_same() {
	local encoding want
	want=$(samples "$json" timestamp,symbol)
	mkdir run
	for encoding in UTF-8 UTF-16LE UTF-16BE UTF-32LE; do
		{ printf '\xef\xbb\xbf\r\n' && sed 's/$/\r/' "$json"; } |
			iconv -f UTF-8 -t $encoding >run/1_results.json
		expect_equal "$(samples run timestamp,symbol)" "$want"
	done
}

test_a_cut_file_gives_its_whole_samples() {
	local size
	size=$(grep -bo '"timestamp": 4000' "$json" | cut -d: -f1)
	head -c "$size" "$json" >cut.json
	expect_equal "$(samples cut.json timestamp)" '1000 2000 3000'
	expect_match err "cut.json: offset $size: bad JSON"
	expect_status 3 sqtrace info --check -i cut.json
}

test_bad_input_is_named() {
	sed 's/"wave_cnt": 32/"wave_cnt": 320/' "$json" >wide.json
	expect_equal "$(samples wide.json timestamp)" '1000 2000'
	expect_match err 'wide.json: offset [0-9]+: wave_cnt: not an integer in its range'

	jq "del($RUN.buffer_records)" "$json" >none.json
	expect_status 1 sqtrace report -i none.json
	expect_match err 'none.json: this rocprofv3 output holds no PC samples'

	sed 's/"gfx[0-9]*"/"gfx1"/' "$json" >future.json
	expect_status 1 sqtrace report -i future.json
	expect_match err 'no GPU that is known here'
	expect_status 0 sqtrace report -i future.json --target gfx942
}

test_names_are_those_that_rocprofv3_writes() {
	need_reference
	grep -oE '"ROCPROFILER_[A-Z_]+","ROCPROFILER_[A-Z_]+"' \
		"$reference/corpus/gfx9-pcsampling-csv/pc_sampling_stochastic_debug.csv" >names
	sed 's/.*/[&]/' names | jq -s --slurpfile file "$json" ". as \$names | \$file[0] |
		$RUN.buffer_records = { pc_sample_stochastic: \$names |
			map({ record: { inst_type: .[0], snapshot: { stall_reason: .[1] } } }) }" >real.json
	expect_equal "$(samples real.json instruction_type,reason)" \
		"$(sed -E 's/"ROCPROFILER[A-Z_]*_(TYPE|REASON)_|"//g' names | tr '[:upper:]' '[:lower:]' |
			paste -sd' ')"
}

run_tests
