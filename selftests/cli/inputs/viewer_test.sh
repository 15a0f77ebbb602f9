#!/bin/bash
# SPDX-License-Identifier: MIT
#
# rocprofv3's viewer folders and statistics, alone and beside traces.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

readonly UI=ui_output_agent_7_dispatch_5 SUMS=code_object,vaddr,hitcount,latency,stall,idle
readonly OWN_SUMS='3,4096,2,12,4,16 3,4104,2,300,300,0 3,4108,2,8,0,0 3,4112,2,8,0,0'
field=$reference/field
whole=$field/gfx942-whole-run

own_folder() {
	mkdir -p "$(dirname "${1:-$UI}")"
	cp -r "$source_root/selftests/fuzz/viewer" "${1:-$UI}"
}

copy_of() {
	need_reference
	cp -r "$1" run
	chmod -R u+w run
}

# edit FILE FILTER
edit() {
	jq -c "$2" "$1" >edited
	mv edited "$1"
}

# rows VIEW INPUT COLUMNS [OPTION...]: sorted, on one line.
rows() {
	expect_status 0 sqtrace report --by "$1" -i "$2" --format csv "${@:4}"
	columns "$3" <out | sort | paste -sd' '
}

# events TABLE INPUT COLUMNS
events() {
	expect_status 0 sqtrace script --show "$1" -i "$2" --format csv
	columns "$3" <out | sort | paste -sd' '
}

# The sums that a code.json or a CSV file of rocprofv3's gives for the instructions that ran.
stated_sums() {
	if [[ $1 == *.json ]]; then
		jq -r '.code[] | select(.[6] > 0) | .[4:10] | @csv' "$1"
	else
		sed -E '1d; s/"[^"]*"//g' "$1" | cut -d, -f1,2,4-"${2:-7}" | awk -F, '$3'
	fi | sort | paste -sd' '
}

# expect_same_analysis VIEWER TRACES
expect_same_analysis() {
	local view
	expect_equal "$(rows topdown "$1" bucket,cycles,vaddr)" "$(rows topdown "$2" bucket,cycles,vaddr)"
	for view in instruction reason blame pipe loop barrier wait; do
		sqtrace report --by $view --format csv -i "$1" >got 2>err
		sqtrace report --by $view --format csv -i "$2" >want
		expect_same got want
	done
}

test_every_file_of_a_folder_is_read() {
	own_folder
	expect_equal "$(rows instruction $UI $SUMS)" "$OWN_SUMS"
	expect_match err 'a viewer folder does not give'
	expect_equal "$(rows line $UI file,line,hitcount)" \
		'/src/load.h,1,2 /src/scale.hip,3,6'
	expect_equal "$(rows dispatch $UI dispatch,waves,traced_waves,duration_ns,kernel)" 5,3,2,172,scale
	expect_equal "$(events waves $UI cu,simd,slot,begin,end,vaddr)" \
		'0,3,0,104,400,4096 1,2,1,100,220,4096 1,2,1,220,444,4096'
	expect_equal "$(events states $UI time,state,duration | cut -d' ' -f1-3)" \
		'100,idle,8 108,executing,4 112,waiting,100'
	expect_status 0 sqtrace report --by counter --format csv -i $UI
	expect_match out ',42.0*,.*SQ_INSTS'
	expect_status 0 sqtrace info --check -i $UI
}

test_layout_of_rocm_6_4() {
	own_folder
	edit $UI/code.json '.code |= map(.[:8])'
	edit $UI/occupancy.json '.["0"] |= map((.[0] / 8 | floor) * 8388608 + .[1] * 524288 +
		.[4] * 262144 + .[3] * 16384 + .[2] * 4096 + .[5]) | .dispatches["2"] = "3 / 0x1000"'
	expect_equal "$(rows instruction $UI $SUMS)" "$OWN_SUMS"
	expect_equal "$(events waves $UI cu,simd,slot,begin,end,incomplete)" \
		'0,3,0,104,400,0 1,2,1,100,220,0 1,2,1,220,444,0'

	rm $UI/se0_sm*
	expect_equal "$(rows instruction $UI vaddr,latency,stall,idle,exposed)" \
		'4096,12,,, 4104,300,,, 4108,8,,, 4112,8,,,'
	expect_match err "statistics hold only each instruction's totals"
	expect_equal "$(rows blame $UI vaddr)" ''
	expect_match err 'no rows: the input has no timed instructions'
	expect_equal "$(rows line $UI hitcount,blamed_cycles)" '2, 6,'
}

test_a_kernel_with_no_traced_wave_keeps_its_name() {
	own_folder
	rm $UI/se0_sm*
	echo '{"code":null}' >$UI/code.json
	edit $UI/filenames.json '.wave_filenames = null'
	expect_equal "$(rows kernel $UI code_object,vaddr,waves,kernel)" ,,3,scale
}

test_folders_of_one_run_share_their_code() {
	own_folder run/$UI
	own_folder run/ui_output_agent_7_dispatch_12
	own_folder "run/$UI (copy)"
	expect_equal "$(rows kernel run dispatches,hitcount,kernel)" 2,16,scale
	expect_match err 'left out .*copy.*same dispatch'
	expect_equal "$(rows dispatch run dispatch)" '12 5'
	mv "run/$UI" renamed
	expect_equal "$(rows instruction renamed $SUMS)" "$OWN_SUMS"
}

test_sqtrace_data_keeps_it_all() {
	local table
	own_folder
	sqtrace convert -i $UI -o copy.data
	for table in waves instructions states realtime trace-counters; do
		expect_equal "$(sqtrace script --show $table -i copy.data)" \
			"$(sqtrace script --show $table -i $UI)"
	done
	expect_equal "$(rows instruction . $SUMS)" "$OWN_SUMS"
	expect_match err 'left out its viewer folders'
	rm -r $UI
	expect_status 0 sqtrace annotate -i copy.data
	expect_match out 'out\[i\] = 2 \* x'
	expect_status 0 sqtrace report --by counter --format csv -i copy.data
	expect_match out SQ_WAVES
}

test_exports_work_or_say_what_they_need() {
	local file
	own_folder
	for file in page.html stacks.folded profile.pb.gz timeline.pftrace stats.csv; do
		expect_status 0 sqtrace convert -i $UI -o $file
	done
	expect_match page.html 'out\[i\] = 2 \* x'
	expect_equal "$(rows instruction stats.csv $SUMS)" "$OWN_SUMS"
	expect_status 0 sqtrace diff $UI $UI
	expect_status 1 sqtrace convert -i $UI -o frame.rgp
	expect_match err 'hold no raw trace'
}

test_a_source_copy_cannot_be_another_file() {
	own_folder
	printf 'private\nprivate\nprivate\n' >secret
	ln -sf ../secret $UI/source_0_scale.hip
	sqtrace convert -i $UI -o link.data
	expect_no_match link.data private
	edit $UI/snapshots.json '.["/"].src["scale.hip"] = "../secret"'
	sqtrace convert -i $UI -o path.data
	expect_no_match path.data private
}

test_damage_costs_only_itself() {
	own_folder
	sed -i 's/,\[436,8.*//; 3d' $UI/se0_sm2_sl1_wv1.json
	expect_equal "$(rows instruction $UI vaddr,hitcount)" '4096,2 4104,2 4108,1 4112,1'
	expect_match err 'wv1.json: offset [0-9]+: bad JSON'
	expect_status 3 sqtrace info --check -i $UI

	rm $UI/se0_sm2_sl1_wv1.json
	expect_equal "$(rows kernel $UI waves,traced_waves)" 3,1
	expect_match err '1 file of traced waves .* is gone'

	echo '{"0":[[100,1]]}' >$UI/occupancy.json
	expect_equal "$(rows kernel $UI waves,hitcount,kernel)" 1,4,scale
	expect_match err 'occupancy.json: .* too few integers'
}

test_totals_are_not_added_to_timed_instructions() {
	own_folder run/$UI
	sqtrace convert -i run -o run/stats_ui_output_agent_7_dispatch_9.csv
	expect_equal "$(rows instruction run $SUMS)" "$OWN_SUMS"
	expect_match err 'dispatch_9.csv: the trace of this dispatch is gone'
}

test_statistics_from_a_spreadsheet() {
	printf '%s\r\n' 'Run 3;;' '' 'hit count;Code Obj;VADDR;Instruction;Latency;Stall;Idle' \
		'0;1;4.096;"; k";0;0;0' '2;1;4.096;s_endpgm;1.234.567;1,2E+01;0,00' >saved.csv
	expect_equal "$(rows instruction saved.csv $SUMS,kernel)" 1,4096,2,1234567,12,0,k
	sed -i s/Latency/Time/ saved.csv
	expect_status 1 sqtrace report -i saved.csv
	expect_match err 'no header with the column Latency'
}

test_viewer_folder_alone() {
	need_reference
	expect_equal "$(rows instruction "$field/gfx942-viewer-only" $SUMS)" \
		"$(stated_sums "$field"/gfx942-viewer-only/ui_*/code.json)"
}

test_one_run_gives_the_same_rows_from_each_of_its_parts() {
	local input
	need_reference
	for input in "$whole" "$whole"/{host,ui_*,stats_*}; do
		expect_equal "$(rows instruction "$input" $SUMS)" "$(stated_sums "$whole"/stats_*)"
	done
}

test_viewer_folders_are_explained_as_their_traces_are() {
	local run
	need_reference
	for run in "$whole" "$reference/corpus/gfx950-gemm-perfcounters"; do
		expect_same_analysis "$run"/ui_* "$run"
	done
}

test_rdna_folders_are_explained_as_their_traces_are() {
	local name run
	need_reference
	for name in gfx1100-lds-sync gfx1201-gemm64; do
		run=$reference/corpus/$name
		mkdir $name
		"$source_root/selftests/cli/inputs/as_viewer.py" $name "${name:3:2}" \
			<(sqtrace convert -i "$run" --to stats-csv -o -) "$run/expected/waves.csv" \
			<(zstd -dc "$run/expected/trace.csv.zst")
		expect_same_analysis $name "$run"
	done
}

test_a_sweep_matches_its_statistics() {
	local run
	need_reference
	for run in "$field"/gfx942-aster-loads/*/; do
		expect_equal "$(rows instruction "$run" $SUMS)" "$(stated_sums "$run"stats_*)"
		expect_equal "$(rows instruction "$run"stats_* $SUMS)" "$(stated_sums "$run"stats_*)"
	done
}

test_text_stands_in_for_missing_code() {
	copy_of "$field/gfx950-triton-before"
	rm run/*.hsaco
	expect_equal "$(rows instruction run code_object,vaddr,hitcount,latency)" \
		"$(stated_sums run/ui_*/att_output.csv 5)"
	expect_no_match err .
	expect_status 0 sqtrace report --by line -i run
	expect_match out gemm_afp4wfp4.py:97
}

test_viewer_files_stand_in_for_a_missing_engine() {
	copy_of "$reference/corpus/gfx950-gemm-perfcounters"
	rm run/*_engine_22_3.att
	expect_equal "$(rows instruction run $SUMS)" "$(stated_sums run/stats_*)"
	expect_match err 'in place of traces that are gone'

	rm -r run/ui_*
	expect_status 0 sqtrace report -i run
	expect_match err 'counted 3,552 instructions in dispatch 3, and the files here hold 1,776'
	expect_match out '^Health +NOT WHOLE'
	expect_status 3 sqtrace info --check -i run
}

test_parts_of_a_run_count_once_in_any_order() {
	local want parts
	copy_of "$whole"
	rm run/sources.csv
	want=$(rows instruction run $SUMS,exposed)
	for parts in 'run/*' 'run/ui_* run/host' 'run/host run/ui_*' 'run/stats_* run/host' \
		'run/stats_* run/ui_*' 'run/ui_*/ run/stats_*' 'run/ui_* run' 'run/ui_* run/host/*'; do
		# shellcheck disable=SC2086
		expect_status 0 sqtrace report --by instruction --format csv $parts
		expect_equal "$(columns $SUMS,exposed <out | sort | paste -sd' ')" "$want"
	done
}

test_engines_named_one_by_one_are_one_dispatch() {
	local times=waves,cycles,hitcount,kernel
	copy_of "$field/gfx950-triton-before"
	expect_status 0 sqtrace report --by dispatch --format csv run/*.att run/*.hsaco
	expect_no_match err 'left out'
	expect_equal "$(columns $times <out)" "$(rows dispatch run $times)"
	expect_status 0 sqtrace report --by dispatch --format csv run/*_engine_[01]_20.att
	expect_equal "$(columns waves <out)" 104
}

test_sums_of_pc_samples() {
	local folder=$reference/corpus/gfx9-pcsampling-viewer
	need_reference
	expect_equal "$(rows instruction "$folder" vaddr,samples,issued)" "$(jq -r '.code[] |
		[.[5], .[10] + .[11], .[10]] | select(.[1] > 0) | @csv' "$folder/code.json" | sort | paste -sd' ')"
	expect_status 0 sqtrace report --by reason --format csv -i "$folder"
	expect_match out "^barrier,.*,$(jq '[.code[][12][5]] | add' "$folder/code.json"),"
}

run_tests
