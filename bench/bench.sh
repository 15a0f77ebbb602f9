#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: bench.sh [PART...]
#
# Prints the figures of docs/performance.md. "make bench" builds what it needs and runs it.
# AMD_DECODER is the path of librocprof-trace-decoder.so. BENCH_MB changes the workloads' size.
set -euo pipefail
shopt -s nullglob inherit_errexit
export LC_ALL=C

readonly PARTS=(speed threads memory growth many startup convert script viewer browser agent)
readonly MB=1000000 RUNS=3 SHORT_RUNS=21 STREAMS=8 MANY=2000 VIEWER_ENGINES=8

build=${SQTRACE_BUILD:-build}
corpus=${SQTRACE_REFERENCE:-../shared}/corpus
megabytes=${BENCH_MB:-100}
probe=$build/sqtrace-bench
# What users run first; and a table that reads no source and needs no disassembly.
report=("$build/sqtrace" report)
ranking=("${report[@]}" --by instruction --format csv)
baseline_name='the bare walk'
[[ -z ${AMD_DECODER:-} ]] || baseline_name="AMD's parse call"

work=$(mktemp -d "$build/bench.XXXXXX")
trap 'rm -rf "$work"' EXIT

declare -A traces
speed_traces=(gfx12 gfx9)
if [[ -d $corpus ]]; then
	traces[gfx12]=$corpus/gfx1200-gemm1024/d3_se0.att
	traces[gfx9]=$corpus/gfx950-pytorch/382_26423_shader_engine_0_5.att
	# Under the name that rocprofv3 gave it, the code needs no pass of its own to be found.
	triton=$corpus/../field/gfx950-triton-barrier
	mkdir "$work/triton"
	cp "$triton"/*_shader_engine_0_20.att "$work/triton/d1_se0.att"
	cp "$triton"/*.hsaco "$work/triton/49424_gfx950_code_object_id_4.out"
	traces[MFMA]=$work/triton/d1_se0.att
	traces[WMMA]=$corpus/gfx1201-wmma/d1_se1.att
	speed_traces+=(MFMA WMMA)
	small=$corpus/gfx1100-gemm64
	small_trace=$small/d1_se1.att
else
	echo "No reference captures, so these traces are the assembler's, and easier than real ones."
	traces[gfx12]=$build/tapes/gfx1201/d1_se0.att
	traces[gfx9]=$build/tapes/vega10/d1_se0.att
	small=$build/tapes/navi31
	small_trace=$small/d1_se0.att
fi

calc() {
	awk "BEGIN { printf \"%.${2:-2}f\", $1 }"
}

# figure NAME VALUE UNIT ['OPERATOR TARGET']
figure() {
	local verdict=''
	if [[ -n ${4:-} ]]; then
		verdict="$4: met"
		[[ $(calc "($2 $4)" 0) == 1 ]] || verdict="$4: MISSED"
	fi
	printf '%-62s %9s %-9s %s\n' "$1" "$2" "$3" "$verdict"
}

# measure RUNS COMMAND...: sets cpu, wall and peak_kib.
measure() {
	local result
	result=$("$probe" time "$@")
	read -r cpu wall peak_kib <<<"$result"
}

# with_code TRACE FOLDER: makes a folder that holds the trace's code.
with_code() {
	mkdir "$2"
	find "$(dirname "$1")" -maxdepth 1 \( -name '*.out' -o -name load_addresses.txt \) \
		-exec cp -t "$2" {} +
}

# workload NAME MEGABYTES: prints the path of that trace repeated to about that size, or 0: as it is.
workload() {
	local trace=${traces[$1]} folder=$work/$1-$2 copies
	if [[ ! -d $folder ]]; then
		with_code "$trace" "$folder"
		copies=$(calc "$2 * $MB / $(stat -Lc %s "$trace")" 0)
		"$probe" repeat $((copies ? copies : 1)) "$trace" "$folder/d1_se0.att"
	fi
	echo "$folder/d1_se0.att"
}

instructions_in() {
	"${ranking[@]}" -i "$1" | awk -F, '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == "hitcount") column = i; next }
		{ total += $column }
		END { printf "%.0f", total }'
}

# measure_baseline FILE RUNS: sets baseline, in CPU seconds.
measure_baseline() {
	local result count

	if [[ -z ${AMD_DECODER:-} ]]; then
		result=$("$probe" walk "$2" "$1")
		baseline=${result% *}
		return
	fi
	result=$("$probe" amd "$2" "$1" "$AMD_DECODER")
	read -r baseline count <<<"$result"
	if [[ $count != "$(instructions_in "$1")" ]]; then
		echo "$1: AMD's decoder found $count instructions, and sqtrace did not" >&2
		exit 1
	fi
}

# speed NAME FILE SECONDS [TARGET]: in MB/s, and against the baseline. A target is for AMD's.
speed() {
	figure "$1" "$(calc "$(stat -c %s "$2") / $MB / $3" 0)" MB/s
	figure "  against $baseline_name" "$(calc "$baseline / $3")" times "${AMD_DECODER:+${4:-}}"
}

# against_report NAME SECONDS TRACES COMMAND...: its time for each trace that it reads.
against_report() {
	measure 2 "$build/sqtrace" "${@:4}" -j1 2>"$work/notices" || { cat "$work/notices" >&2 && exit 1; }
	figure "$1 against report" "$(calc "$cpu / $3 / $2")" times '<= 1.3'
}

part_speed() {
	local name file title one

	for name in "${speed_traces[@]}"; do
		file=$(workload "$name" "$megabytes")
		title="$name, $megabytes MB"
		measure_baseline "$file" 2
		figure "$title: $baseline_name" "$(calc "$(stat -c %s "$file") / $MB / $baseline" 0)" MB/s
		measure $RUNS "${report[@]}" -j1 -i "$file"
		one=$cpu
		speed "$title: report -j1" "$file" "$one" '>= 5'
		measure $RUNS "${report[@]}" -j2 -i "$file"
		speed "$title: report -j2, by wall time" "$file" "$wall" '>= 8'
		measure 2 "${ranking[@]}" -j1 -i "$file"
		speed "$title: report --by instruction -j1" "$file" "$cpu"
		against_report "$title: annotate" "$one" 1 annotate -i "$file"
		against_report "$title: diff, for each trace," "$one" 2 diff "$file" "$file"
		against_report "$title: HTML" "$one" 1 convert -i "$file" -o "$work/page.html"
		against_report "$title: timeline" "$one" 1 timeline -i "$file"
	done
}

# link_streams FILE FOLDER FIRST COUNT: the same bytes as more streams, 32 to a dispatch.
link_streams() {
	seq "$3" $(($3 + $4 - 1)) | awk -v folder="$2" '{
		printf "%s/d%d_se%d.att\n", folder, $1 / 32 + 1, $1 % 32 }' | "$probe" link "$1"
}

part_threads() {
	local folder one
	for name in gfx12 gfx9; do
		folder=$work/$name-streams
		with_code "${traces[$name]}" "$folder"
		link_streams "$(workload $name $((megabytes / 4)))" "$folder" 0 $STREAMS
		measure $RUNS "${report[@]}" -j1 -i "$folder"
		one=$wall
		measure $RUNS "${report[@]}" -j2 -i "$folder"
		figure "$name, $STREAMS streams: -j2 against -j1, by wall time" "$(calc "$one / $wall")" times '>= 1.8'
	done
}

part_memory() {
	local file short
	for name in gfx12 gfx9; do
		measure $RUNS "${report[@]}" -j1 -i "$(workload $name "$megabytes")"
		figure "$name, $megabytes MB: peak memory" "$(calc "$peak_kib / 1024" 1)" MiB '< 64'
		short=$cpu
		file=$(workload $name $((10 * megabytes)))
		measure 2 "${report[@]}" -j1 -i "$file"
		rm -r "$(dirname "$file")"
		figure "$name, $((10 * megabytes)) MB: peak memory" "$(calc "$peak_kib / 1024" 1)" MiB '< 64'
		figure "$name: time for 10 times the size" "$(calc "$cpu / $short" 1)" times '< 12'
	done
}

# add_unused_code FOLDER FIRST COUNT: objects that are loaded where no wave goes.
add_unused_code() {
	local objects=("$1"/*.out)
	seq "$2" $(($2 + $3 - 1)) | awk -v folder="$1" '{
		name = "code_object_" $1 + 100 ".out"
		printf "%s 0x7%05x000000\n", name, $1 >>(folder "/load_addresses.txt")
		print folder "/" name }' | "$probe" link "${objects[0]}"
}

part_many() {
	local folder=$work/many few none
	with_code "$small_trace" "$folder"
	cp "$small_trace" "$work/small"
	link_streams "$work/small" "$folder" 0 $MANY
	measure $RUNS "${ranking[@]}" -j1 -i "$folder"
	few=$cpu
	link_streams "$work/small" "$folder" $MANY $((3 * MANY))
	measure $RUNS "${ranking[@]}" -j1 -i "$folder"
	figure "$((4 * MANY)) small streams: each" "$(calc "$cpu / (4 * $MANY) * 1e6" 0)" us
	figure "$((4 * MANY)) small streams: against $MANY" "$(calc "$cpu / $few" 1)" times '< 4.8'

	folder=$work/unused
	with_code "$small_trace" "$folder"
	link_streams "$work/small" "$folder" 0 1
	measure $SHORT_RUNS "${ranking[@]}" -j1 -i "$folder"
	none=$cpu
	add_unused_code "$folder" 0 $MANY
	measure $RUNS "${ranking[@]}" -j1 -i "$folder"
	few=$cpu
	add_unused_code "$folder" $MANY $((3 * MANY))
	measure $RUNS "${ranking[@]}" -j1 -i "$folder"
	figure "$((4 * MANY)) unused code objects: each" \
		"$(calc "($cpu - $none) / (4 * $MANY) * 1e6" 1)" us
	figure "$((4 * MANY)) unused code objects: against $MANY" "$(calc "$cpu / $few" 1)" times '< 4.8'
}

part_startup() {
	local name file result

	for name in gfx12 gfx9; do
		file=$(workload $name 0)
		measure_baseline "$file" $SHORT_RUNS
		measure $SHORT_RUNS "${report[@]}" -j1 -i "$file"
		speed "$name, not repeated: report -j1" "$file" "$cpu"
		result=$("$probe" profile $SHORT_RUNS "$file")
		speed "$name, not repeated: the profiling call alone" "$file" "${result% *}"
	done
	measure $SHORT_RUNS "${report[@]}" -i "$small"
	figure "$(basename "$small"): report" "$(calc "$cpu * 1000")" ms
	measure $SHORT_RUNS "${ranking[@]}" -i "$small"
	figure "$(basename "$small"): report --by instruction" "$(calc "$cpu * 1000")" ms '< 5'
}

# Replacing a file makes some file systems write it out at once, so each run makes a new one.
part_convert() {
	measure $RUNS "$build/sqtrace" convert -i "$(workload gfx12 "$megabytes")" -o "$work/out.rgp" \
		2>"$work/notices" || { cat "$work/notices" >&2 && exit 1; }
	rm "$work/out.rgp"
	figure "gfx12, $megabytes MB: convert to RGP" "$(calc "$megabytes / $cpu" 1)" MB/s '>= 40'
}

part_script() {
	local file
	for name in gfx12 gfx9; do
		file=$(workload $name $((megabytes / 4)))
		measure $RUNS "$build/sqtrace" script --show instructions --format csv -i "$file"
		figure "$name: script --format csv" "$(calc "$(instructions_in "$file") / 1e6 / $cpu" 1)" \
			'M rows/s' '>= 10'
	done
}

# viewer_folder MEGABYTES: prints the path of one whose engines run ever more waves of one loop.
viewer_folder() {
	local folder=$work/ui_output_$1 file engine
	mkdir "$folder"
	awk -v folder="$folder" -v bytes=$(($1 * MB / VIEWER_ENGINES)) -f "$(dirname "$0")/viewer.awk"
	for file in "$folder"/se0_*; do
		for ((engine = 1; engine < VIEWER_ENGINES; engine++)); do
			echo "$folder/se${engine}_${file##*/se0_}"
		done | "$probe" link "$file"
	done
	echo "$folder"
}

part_viewer() {
	local size folder times=()
	for size in "$megabytes" $((10 * megabytes)); do
		folder=$(viewer_folder "$size")
		measure 2 "${report[@]}" -j1 -i "$folder"
		rm -r "$folder"
		figure "viewer folder, $size MB: report -j1" "$(calc "$size / $cpu" 0)" MB/s
		figure "viewer folder, $size MB: peak memory" "$(calc "$peak_kib / 1024" 1)" MiB '< 64'
		times+=("$cpu")
	done
	figure "viewer folder: time for 10 times the size" "$(calc "${times[1]} / ${times[0]}" 1)" times '< 12'
}

part_browser() {
	local name ms key

	for name in gfx12 gfx9; do
		"$(dirname "$0")/browser.sh" "$build/sqtrace" "$(workload $name "$megabytes")" >"$work/keys"
		read -r ms key <<<"$(sort -n "$work/keys" | tail -1)"
		figure "$name, $megabytes MB: the browser's slowest key, '$key'" "$ms" ms '< 50'
	done
}

# shellcheck source=agent.sh
source "$(dirname "$0")/agent.sh"
# shellcheck source=growth.sh
source "$(dirname "$0")/growth.sh"

(($#)) || set -- "${PARTS[@]}"
for part; do
	if [[ " ${PARTS[*]} " != *" $part "* ]]; then
		echo "bench: no part '$part'; there are: ${PARTS[*]}" >&2
		exit 2
	fi
done
echo "$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -1), $(nproc) cores," \
	"load $(cut -d' ' -f1 /proc/loadavg). Times are CPU time, unless a line says otherwise."
for part; do
	"part_$part"
done
