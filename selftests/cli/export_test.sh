#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The exports, read by other people's programs: protoc, go tool pprof and Chromium.
# shellcheck source=analysis_lib.sh
. "$(dirname "$0")/analysis_lib.sh"

tape=$tapes/navi31

sum() {
	awk -F, '{ for (i = 1; i <= NF; i++) total += $i } END { printf "%d\n", total }'
}

# total_of CAPTURE COLUMNS
total_of() {
	sqtrace report --by instruction --format csv -i "$1" 2>/dev/null | columns "$2" | sum
}

folded_total() {
	sed 's/.* //' "$1" | sum
}

pprof() {
	GOTOOLCHAIN=local GOFLAGS='' PPROF_TMPDIR=$PWD go tool pprof -symbolize=none "$@"
}

# Prints "type|track|name|time|value" for each event, and fails on one that a viewer would refuse.
perfetto_events() {
	protoc --proto_path="$source_root/selftests/cli" --decode=Trace perfetto.proto <"$1" | awk '
		function refuse(why) { print why " at line " NR >"/dev/stderr"; exit 1 }
		function quoted() { return substr($0, index($0, "\"") + 1, length($0) - index($0, "\"") - 1) }
		$1 ~ /^[0-9]/ { refuse("an unknown field") }
		$1 == "packet" { type = ""; name_id = 0; value = "" }
		$1 == "timestamp:" { time = $2 }
		$1 == "uuid:" { uuid = $2 }
		$1 == "title:" { titles[uuid] = quoted() }
		$1 ~ /^unit(_name)?:$/ { titles[uuid] = titles[uuid] " in " $2 }
		$1 == "parent:" && !($2 in titles) { refuse("an unknown parent") }
		$1 == "id:" { id = $2 }
		$1 == "name:" { names[id] = quoted() }
		$1 == "type:" { type = $2 }
		$1 == "name_id:" { name_id = $2 }
		$1 == "on_track:" { track = $2 }
		$1 == "value:" { value = $2 }
		$0 == "}" && type {
			if (!(track in titles) || (name_id && !(name_id in names)))
				refuse("an unknown track or name")
			if (type == "BEGIN" || type == "END") {
				if (open[track] != (type == "END") || time < last[track])
					refuse("slices that cross")
				open[track] = type == "BEGIN"
				last[track] = time
			}
			print type "|" titles[track] "|" (name_id ? names[name_id] : "") "|" time "|" value
		}'
}

lossy_capture() {
	cp -r "$tape" lossy
	printf '%s\n' 'target gfx1100' 'stream d1_se4' '@10 start' 'stamp lost=1' '@50 end' >lost.trace
	sqtrace-as lost.trace lossy
}

test_every_export_has_the_totals_of_the_report() {
	local cycles ending

	cycles=$(total_of "$tape" latency,idle)
	((cycles > 0))
	for ending in folded pb.gz csv; do
		sqtrace convert -i "$tape" -o "out.$ending"
	done
	expect_equal "$(folded_total out.folded)" "$(total_of "$tape" exposed)"
	pprof -top -sample_index=cycles out.pb.gz >top
	expect_match top "of $cycles total"
	pprof -top out.pb.gz >top
	expect_match top "of $(total_of "$tape" exposed) total"
	sed -E '1s/"//g; s/"[^"]*"/text/g' out.csv | columns Latency,Idle | sum >from-csv
	expect_equal "$(<from-csv)" "$cycles"
}

test_stacks_hold_inlined_frames() {
	sqtrace convert -i "$tape" -o out.folded
	expect_match out.folded \
		'^matmul_tiled;matmul_tiled matmul.cl:[0-9]+;sync_group matmul.cl:11;0x[0-9a-f]+ s_barrier;\[barrier\] [0-9]+$'
	sqtrace convert -i "$tape" -o out.pb.gz
	pprof -traces -tagfocus=cause=barrier out.pb.gz | tr -s ' \n' ' ' >traces
	expect_match traces 'instruction: s_barrier [0-9]+ sync_group \(inline\) matmul_tiled'
}

test_profiles_merge_in_pprof() {
	sqtrace convert -i "$tape" -o a.pb.gz
	sqtrace convert -i "$tapes/vega10" -o b.pb.gz
	pprof -top a.pb.gz b.pb.gz >top
	expect_match top "of $(($(total_of "$tape" exposed) + $(total_of "$tapes/vega10" exposed))) total"
}

test_perfetto_has_every_wave_and_its_states() {
	sqtrace convert -i "$tape" -o out.pftrace
	perfetto_events out.pftrace >events
	expect_equal "$(grep -cE '^BEGIN\|CU [0-9]+ SIMD [0-9] slot [0-9]+\|matmul_tiled\|' events)" 384
	expect_equal "$(grep -c '^BEGIN|0|matmul_tiled|' events)" 1
	expect_match events '^BEGIN\|CU 0 SIMD 0 slot 3 state\|waiting\|'
	# The first wave starts at cycle 600, and the tape's clock runs at 2.4 GHz.
	expect_match events '^BEGIN\|CU 0 SIMD 0 slot 0\|matmul_tiled\|2[45][0-9]\|'
}

test_perfetto_has_markers() {
	sqtrace-as "$source_root/selftests/fuzz/short.trace" marked
	sqtrace convert -i marked -o out.pftrace
	perfetto_events out.pftrace >events
	expect_match events '^BEGIN\|0\|frame\|'
	expect_match events '^INSTANT\|Other markers\|code_load\|'
}

test_perfetto_names_each_marker_once() {
	local file

	need_reference
	file=$reference/mesa/mesa-25.0.7/navi31.rgp
	sqtrace convert -i "$file" -o out.pftrace
	perfetto_events out.pftrace >events
	expect_match events '^INSTANT\|Other markers\|pipeline_bind\|'
	expect_equal "$(grep '^INSTANT|Other markers|' events | sort | uniq -d)" ''
	expect_no_match events '^INSTANT\|[^|]*\|(event|api_end|label_push)\|'
}

test_perfetto_takes_the_filters_and_then_shows_instructions() {
	local in filter

	need_reference
	in=$reference/corpus/gfx1200-gemm64-3kernels
	sqtrace convert -i "$in" -o all.pftrace
	perfetto_events all.pftrace >events
	expect_no_match events ' instructions\|'
	for filter in --dispatch=2 '--kernel=^r_2_'; do
		sqtrace convert -i "$in" "$filter" -o out.pftrace
		sqtrace report -i "$in" "$filter" --by dispatch --format csv >dispatches
		perfetto_events out.pftrace >events
		expect_equal "$(grep -cE '^BEGIN\|CU .* slot [0-9]+\|' events)" "$(columns waves <dispatches | sum)"
		expect_equal "$(grep -c '^BEGIN|.* instructions|' events)" "$(columns hitcount <dispatches | sum)"
	done
	expect_match events '^BEGIN\|.* instructions\|s_wait_loadcnt '

	sqtrace convert -i "$reference/corpus/gfx1200-gemm1024" --dispatch 3 -o out.pftrace 2>err
	expect_match err 'single instructions are left out'
}

test_perfetto_narrows_to_a_time() {
	sqtrace convert -i "$tape" --time 1us,2us -o out.pftrace
	perfetto_events out.pftrace | grep -E '\|CU .* (state|instructions)\|' >events
	expect_match events '^BEGIN\|.* instructions\|'
	expect_equal "$(grep ' state|' events | awk -F'|' '$1 == "BEGIN" ? $4 >= 2000 : $4 < 1000')" ''
	expect_equal "$(grep ' instructions|' events | awk -F'|' '$1 == "END" && $4 < 999' | wc -l)" 0
}

test_perfetto_counters_sum_to_the_raw_values() {
	local file

	need_reference
	file=$reference/mesa/mesa-25.0.7/navi31.rgp
	sqtrace convert -i "$file" -o out.pftrace
	perfetto_events out.pftrace >events
	expect_equal "$(grep '^COUNTER|l2_misses in COUNT|' events | cut -d'|' -f5 | sum)" \
		"$(sqtrace script --show counters --format csv -i "$file" | columns name,value | sed -n 's/^l2_misses,//p' | sum)"
	expect_equal "$(grep -c '^COUNTER|l2_hit_rate in "percent"|' events)" 25
}

test_samples_weigh_the_graphs_where_there_is_no_trace() {
	local file=$source_root/selftests/fuzz/samples.json samples

	samples=$(sqtrace info -i "$file" --format csv | columns samples)
	((samples > 0))
	sqtrace convert -i "$file" -o out.folded
	expect_equal "$(folded_total out.folded)" "$samples"
	sqtrace convert -i "$file" -o out.pb.gz
	pprof -top out.pb.gz >top
	expect_match top "of $samples total"
	sqtrace convert -i "$file" -o out.pftrace
	expect_equal "$(perfetto_events out.pftrace | grep -c '^INSTANT|.* [0-9]*|')" "$samples"
	expect_status 1 sqtrace convert -i "$file" -o out.csv
	[[ ! -e out.csv ]]
}

test_perfetto_keeps_the_times_of_samples_that_are_out_of_order() {
	sampled run 11 MI300 '3 4104 1'
	sed -i 's/"timestamp":1000,/"timestamp":9000,/' run/11_results.json
	sqtrace convert -i run -o out.pftrace
	expect_equal "$(perfetto_events out.pftrace | cut -d'|' -f4 | paste -sd ' ')" '7000 0 1000'
}

test_perfetto_says_which_samples_it_cannot_place() {
	sampled run 11 MI300 '3 4104 1'
	sed -i 's/"timestamp":1000,/"timestamp":0,/' run/11_results.json
	expect_status 0 sqtrace convert -i run -o out.pftrace
	expect_match err '1 PC sample left out'
}

test_a_loss_is_visible_in_every_export() {
	local ending

	lossy_capture
	for ending in folded pb.gz csv pftrace html; do
		sqtrace convert -i lossy -o "out.$ending"
	done
	expect_equal "$(grep -vc '^\[not whole: the hardware dropped tokens\];' out.folded)" 0
	expect_match out.csv '^0,0,; not whole: the hardware dropped tokens'
	pprof -top out.pb.gz >top
	expect_match top 'not whole: the hardware dropped tokens'
	perfetto_events out.pftrace >events
	expect_match events '^INSTANT\|Losses\|data_lost\|'
	expect_match out.html 'NOT WHOLE: the hardware dropped tokens'
}

test_statistics_equal_those_that_rocprofv3_published() {
	local capture published dispatch
	local numbers='s/^([0-9]+,[0-9]+),.*,([0-9]+,[0-9]+,[0-9]+,[0-9]+),("?[^0-9].*)?$/\1,\2/p'

	need_reference
	capture=$reference/corpus/gfx950-pytorch
	for published in "$capture"/stats_*.csv; do
		dispatch=${published##*_}
		sqtrace convert -i "$capture" --dispatch "${dispatch%.csv}" --to stats-csv -o - >ours.csv
		expect_equal "$(head -n 1 ours.csv)" "$(head -n 1 "$published")"
		sed -nE "$numbers" "$published" >want
		sed -nE "$numbers" ours.csv >got
		expect_equal "$(wc -l <want)" "$(($(wc -l <"$published") - 1))"
		expect_same want got
	done
}

test_a_hostile_name_stays_text() {
	local name=$'</script><b>=cmd();\e[2J"\n\xff' ending

	cp -r "$tape" hostile
	llvm-objcopy-22 --redefine-sym "matmul_tiled=${name//=/:}" hostile/code_object_1.out
	mv hostile "${name//\//}"
	for ending in folded pb.gz csv pftrace html; do
		sqtrace convert -i "${name//\//}" -o "out.$ending"
	done
	pprof -raw out.pb.gz >raw
	perfetto_events out.pftrace >events
	for ending in out.folded out.csv raw events; do
		expect_match $ending 'script><b'
		iconv -f UTF-8 -t UTF-8 $ending >/dev/null
	done
	expect_no_match out.html '<b>'
	cat out.folded out.csv raw events out.html >all
	expect_no_match all $'\e'
	expect_no_match out.folded '^[^<]|[^0-9]$'
	expect_no_match out.csv '^[^0-9"]'
}

run_tests
