# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # bench.sh sets the variables.
#
# The part "growth" of bench.sh: each count that a capture can have, at a usual size and at ten
# times that. Each function make_KIND takes a new folder and a count.

# The kind, its usual count, and the view that has a row for each.
readonly GROWTH=(
	'launches 20000 dispatch' 'markers 10000 marker' 'records 100000 dispatch' 'windows 2000 dispatch'
	'objects 200 line' 'kernels 1000 kernel' 'instructions 10000 instruction' 'ranks 100 process'
)
readonly SHORT_KERNEL='global_load_b32 v1, v0, s[0:1]
s_waitcnt vmcnt(0)
s_endpgm'

# assemble FOLDER <LINES: those follow the target.
assemble() {
	{ echo 'target gfx1100' && cat; } >"$1.trace"
	"$build/sqtrace-as" "$1.trace" "$1"
}

# launch KERNEL CYCLES: the lines for one wave of a short kernel, whose load takes that long.
launch() {
	printf '+10 dispatch %s\n+100 start\n+10 inst op=33\n+%d immed\n+20 end\n' "$1" "$2"
}

# repeat_launches FOLDER COUNT BEFORE AFTER: ten kernels in turn on two engines, between those lines.
repeat_launches() {
	local engine k
	{
		echo 'code {'
		for k in {0..9}; do printf 'k%d:\n%s\n.p2align 8\n' "$k" "$SHORT_KERNEL"; done
		echo '}'
		for engine in 0 1; do
			printf 'stream d1_se%d\nrepeat %d {\n' $engine $((($2 + 9) / 10))
			for k in {0..9}; do
				echo "$3" && launch "k$k" $((400 + 37 * k + engine)) && echo "$4"
			done
			echo '}'
		done
	} | assemble "$1"
}

make_launches() {
	repeat_launches "$1" "$2" '' ''
}

# Each launch is an RGP event inside a label.
make_markers() {
	repeat_launches "$1" "$2" $'+20 label push "step"\n+5 user_data 0x300 0 1' '+5 label pop'
}

# Launches that the runtime recorded and nothing traced, in sqtrace's own file.
make_records() {
	mkdir "$1" "$1.run"
	awk -v count="$2" 'BEGIN {
		print "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp"
		for (i = 1; i <= count; i++)
			printf "KERNEL_DISPATCH,1,1,%d,k%d,%.0f,%.0f\n", i, i % 50, i * 2e4, i * 2e4 + 3000 + rand() * 9000
	}' >"$1.run/1_kernel_trace.csv"
	"$build/sqtrace" convert -i "$1.run" -o "$1/sqtrace.data" 2>"$work/notices"
}

make_windows() {
	repeat_launches "$1" 1 '' ''
	seq -f "$1/d%.0f_se0.att" 2 $(($2 + 1)) | "$probe" link "$1/d1_se0.att"
}

# usage: make_copies FOLDER COUNT ORIGINAL FILE...    FOLDER/1, FOLDER/2 and so on, with those files.
make_copies() {
	local file
	seq -f "$1/%.0f" "$2" | xargs mkdir -p
	for file in "${@:4}"; do
		seq -f "$1/%.0f/$file" "$2" | "$probe" link "$3/$file"
	done
}

# As a JIT leaves them: each has source lines and about 100 instructions, and runs once.
make_objects() {
	local n
	printf '__kernel void k(global float *a, global float *b) {\n#pragma unroll\n%s\n}\n' \
		'for (int i = 0; i < 16; i++) a[i * 9] += b[i * 70];' >"$1.cl"
	printf 'compile %s.cl\nstream d1_se0\n@400 dispatch k\n+200 play k waves=2\n' "${1##*/}" |
		assemble "$1.one"
	make_copies "$1" "$2" "$1.one" d1_se0.att load_addresses.txt
	# shellcheck disable=SC2016 # The inner shell expands them.
	seq -f "$1/%.0f/code_object_1.out" "$2" |
		xargs -n 500 sh -c 'tee "$@" <"$0"' "$1.one/code_object_1.out" >/dev/null
	for ((n = 1; n <= $2; n++)); do printf '%08d' $n >>"$1/$n/code_object_1.out"; done
}

make_kernels() {
	local k
	{
		echo 'code {'
		for ((k = 0; k < $2; k++)); do printf 'k%d:\n%s\n.p2align 8\n' $k "$SHORT_KERNEL"; done
		printf '}\nstream d1_se0\n'
		for ((k = 0; k < $2; k++)); do launch "k$k" $((400 + k % 99)); done
	} | assemble "$1"
}

# Different instructions that ran, in one kernel.
make_instructions() {
	printf 'code {\nk:\n.fill %d, 4, 0x7e020300\ns_endpgm\n}\n%s\nrepeat %d {\n+2 valu\n}\n+9 end\n' \
		"$2" $'stream d1_se0\ndispatch k\n+1 start' "$2" | assemble "$1"
}

make_ranks() {
	repeat_launches "$1.one" 100 '' ''
	make_copies "$1" "$2" "$1.one" d1_se0.att d1_se1.att code_object_1.out load_addresses.txt
}

# usage: growth_of TITLE SMALL LARGE ARGUMENT...    In the arguments, @ stands for the capture.
growth_of() {
	local arguments=("${@:4}") small
	measure "$RUNS" "$build/sqtrace" "${arguments[@]/#@/$2}" 2>"$work/notices"
	small=$cpu
	measure 2 "$build/sqtrace" "${arguments[@]/#@/$3}" 2>"$work/notices"
	figure "$1: $(calc "$small") s, then $(calc "$cpu") s" "$(calc "$cpu / $small" 1)" times '< 12'
	figure "  peak memory at ten times" "$(calc "$peak_kib / 1024" 1)" MiB '< 64'
}

# A peak is that of the largest process, so LLVM is left out, whose helper always takes 55 MiB.
part_growth() {
	local row kind count view sizes
	local -x SQTRACE_LLVM=/dev/null
	for row in "${GROWTH[@]}"; do
		read -r kind count view <<<"$row"
		count=$((count * megabytes / 100))
		sizes=("$work/$kind" "$work/$kind-long")
		"make_$kind" "${sizes[0]}" "$count"
		"make_$kind" "${sizes[1]}" $((10 * count))
		growth_of "$count $kind: report" "${sizes[@]}" report -j1 -i @
		growth_of "$count $kind: --by $view" "${sizes[@]}" report -j1 --by "$view" --format csv -i @
		rm -r "${work:?}/$kind"*
	done
}
