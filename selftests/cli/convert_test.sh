#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=selftests/cli/lib.sh
source "$(dirname "$0")/lib.sh"

tape=$build/tapes/navi31

totals() {
	sqtrace report --by instruction --format csv "$@" 2>/dev/null |
		columns code_object,vaddr,hitcount,latency,stall,idle | sort
}

# series_totals STEM: of STEM.rgp, STEM.2.rgp and so on together.
series_totals() {
	local file inputs=()
	for file in "$1".rgp "$1".*.rgp; do
		[[ ! -e $file ]] || inputs+=(-i "$file")
	done
	totals "${inputs[@]}"
}

# dispatches FOLDER COUNT: all but the first dispatch have a wave.
dispatches() {
	local i
	{
		printf '%s\n' 'target gfx1100' 'code {' 'kernel:' 's_nop 0' 's_endpgm' '}' 'stream d1_se0'
		for ((i = 2; i <= $2; i++)); do
			printf '%s\n' "stream d${i}_se0" '@10 dispatch kernel' "@$((100 + i)) start" \
				'+1 immed' '+8 end'
		done
	} >many.trace
	sqtrace-as many.trace "$1"
}

first_wave() {
	sqtrace script --show waves --format csv -i "$1" | columns begin
}

test_every_route_keeps_the_totals() {
	local chip path
	for chip in vega10 navi21 navi31 gfx1201; do
		totals -i "$build/tapes/$chip" >want
		[[ -s want ]]
		sqtrace convert -i "$build/tapes/$chip" -o "$chip.rgp"
		sqtrace convert -i "$chip.rgp" -o "$chip.data"
		sqtrace convert -i "$chip.data" -o "$chip/"
		for path in "$chip.rgp" "$chip.data" "$chip"; do
			expect_status 0 sqtrace info --check -i "$path"
			totals -i "$path" >got
			expect_same got want
		done
	done
}

test_rocm_markers_become_load_events() {
	printf '%s\n' 'target gfx1100' 'code listed=0 {' 'kernel:' 's_endpgm' '}' 'stream d1_se0' \
		'code_marker 1' '@200 dispatch kernel' '@300 start' '+9 end' >marked.trace
	sqtrace-as marked.trace marked
	sqtrace convert -i marked -o marked.rgp
	sqtrace convert -i marked.rgp -o back/
	expect_match back/load_addresses.txt '^code_object_1.out 0x[0-9a-f]{6,}$'
}

test_each_window_with_waves_gets_a_file() {
	dispatches run 4
	expect_status 0 sqtrace convert -i run -o x.rgp
	expect_equal "$(echo x.*)" 'x.2.rgp x.3.rgp x.rgp'
	expect_equal "$(first_wave x.rgp) $(first_wave x.3.rgp)" '102 104'
	expect_match err 'left out 1 window with no waves'

	expect_status 0 sqtrace convert -i run --window 3 -o x.rgp
	expect_equal "$(first_wave x.rgp)" 103
	expect_equal "$(echo x.*)" x.rgp
	expect_status 1 sqtrace convert -i run --window 9 -o y.rgp
	expect_match err 'no window has such a number'
	expect_status 1 sqtrace convert -i run --to rgp -o -
	expect_match err 'choose one with --window'
}

test_a_series_is_read_back_in_order_and_by_number() {
	dispatches run 12
	mkdir series
	sqtrace convert -i run -o series/x.rgp
	sqtrace report --by dispatch --format csv -i run | columns dispatch | sort >want
	sqtrace report --by dispatch --format csv -i series 2>err | columns dispatch | sort >got
	expect_same got want
	expect_no_match err 'was not read|warning|damage'
	expect_equal "$(first_wave series | paste -sd ' ')" "$(echo {102..112})"
	sqtrace convert -i series --window 7 -o one.rgp
	expect_equal "$(first_wave one.rgp)" 107

	expect_status 0 sqtrace report -i series/x.rgp
	expect_match err 'series/x.2.rgp was not read; name each file with -i, or their folder'
	sqtrace convert -i series -o all.data
	expect_status 0 sqtrace report -i all.data
	expect_no_match err 'was not read'
}

test_files_for_each_submit_are_selected_by_place() {
	local i
	mkdir submits
	for i in 1 2 10; do
		printf '%s\n' 'target gfx1100' 'stream d1_se0' "@$((100 + i)) start" '+9 end' >one.trace
		sqtrace-as one.trace "run$i"
		sqtrace convert -i "run$i" -o "submits/app_submit$i.rgp"
	done
	sqtrace convert -i submits --window 3 -o x.rgp
	sqtrace convert -i submits --window 2 -o x/
	expect_equal "$(first_wave x.rgp) $(first_wave x)" '110 102'
	expect_status 1 sqtrace convert -i submits --window 4 -o y/
	expect_match err 'no window has such a number; the first is 1 and the last 3'
}

test_past_16_files_it_says_how_to_select() {
	dispatches run 20
	mkdir some all
	expect_status 0 sqtrace convert -i run -o some/x.rgp
	expect_match err 'stopped at 16 files.*--window 18-'
	expect_equal "$(find some -type f | wc -l)" 16
	sqtrace convert -i run --window 1- -o all/x.rgp
	expect_equal "$(find all -type f | wc -l)" 19
	expect_equal "$(first_wave all | wc -l)" 19
}

test_samples_are_named_as_left_out() {
	head -c 128 /dev/zero >samples.bin
	sqtrace convert -i samples.bin --input-format host-trap --target gfx942 -o samples.data
	expect_status 0 sqtrace convert -i samples.data -i "$tape" -o x.rgp
	expect_match err 'what RGP cannot hold: PC samples'
	expect_status 1 sqtrace convert -i samples.data -o y.rgp
	expect_match err 'RGP holds thread traces and counters, and there are none'
	expect_status 1 sqtrace convert -i samples.data -o y/
	expect_equal "$(find . -name 'y*' -o -name '.sqtrace*')" ''
}

test_usage_errors() {
	expect_status 2 sqtrace convert -i "$tape"
	expect_status 2 sqtrace convert -i "$tape" -o x.bin
	expect_match err 'choose one with --to'
	expect_status 2 sqtrace convert -i "$tape" -o x.rgp --window 5-3
	expect_status 2 sqtrace convert -i "$tape" -o x.data --window 1
	expect_status 2 sqtrace convert -i "$tape" -o x.data --spm raw
}

test_an_input_is_never_overwritten() {
	local name command
	dispatches run 3
	sqtrace convert -i run -o x.rgp
	sqtrace convert -i run -o x.data
	ln x.rgp link.rgp
	cp x.data x.data.old
	echo cut >run/d9_se0.att
	cksum x.* run/* >before
	expect_status 1 sqtrace convert -i x.rgp -o ./link.rgp
	expect_match err 'it is also an input'
	expect_status 1 sqtrace convert -i x.2.rgp -i run -o x.rgp
	expect_status 1 sqtrace convert -i x.data -o x.data
	expect_status 1 sqtrace convert -i x.data.old -o x.data
	expect_status 1 sqtrace convert -i run -o run/
	expect_match err 'not an empty folder'
	for name in code_object_1.out load_addresses.txt d9_se0.att; do
		expect_status 1 sqtrace convert -i run --to folded -o run/$name
		expect_match err 'it is also an input'
	done
	for command in 'convert --to sqtrace -o -' 'convert --to html -o -' info report annotate script; do
		expect_status 1 bash -c "sqtrace $command -i x.data >>x.data"
		expect_match err 'cannot write standard output: it is also an input'
	done
	expect_status 1 bash -c 'sqtrace diff x.data x.rgp 1<>x.rgp'
	expect_match err 'it is also an input'
	cksum x.* run/* >after
	expect_same after before
}

test_a_report_may_be_saved_beside_its_input() {
	local name
	cp -r "$tape" run
	for name in report.txt report.out report.csv results.json; do
		sqtrace report -i run --format json >"run/$name"
		[[ -s run/$name ]]
	done
}

test_a_planted_link_is_not_followed() {
	mkdir victims
	echo precious >victims/file
	ln -s victims/file x.rgp
	ln -s victims/absent x.data
	ln -s victims x
	sqtrace convert -i "$tape" -o x.rgp
	sqtrace convert -i "$tape" -o x.data
	expect_status 1 sqtrace convert -i "$tape" -o x/
	expect_equal "$(echo victims/*) $(<victims/file)" 'victims/file precious'
}

test_a_descriptor_can_be_named() {
	sqtrace convert -i "$tape" -o want.rgp
	sqtrace convert -i "$tape" --to rgp -o >(cat >got.rgp)
	wait $!
	cmp got.rgp want.rgp
	expect_status 1 sqtrace convert -i "$tape" --to html -o /dev/fd/3 3>&-
	expect_match err 'cannot write /dev/fd/3: Bad file descriptor'
}

test_a_full_disk_loses_nothing() {
	local name
	mkdir kept
	echo earlier | tee kept/x.rgp >kept/x.data
	for name in x.rgp x.data x/; do
		(
			ulimit -f 4
			expect_status 1 sqtrace convert -i "$tape" -o "kept/$name"
		)
		expect_match err "cannot write kept/${name%/}.*: File too large"
	done
	expect_equal "$(cat kept/x.rgp kept/x.data)" $'earlier\nearlier'
	expect_equal "$(ls -A kept)" $'x.data\nx.rgp'
	expect_status 1 sqtrace convert -i "$tape" --to rgp -o /dev/full
	expect_match err 'No space left on device'
}

# The message about a bad checksum meets a closed pipe, so a signal comes in mid-work.
test_a_signal_leaves_nothing_behind() {
	local name status closed
	sqtrace convert -i "$tape" -o x.data
	printf X | dd of=x.data bs=1 seek=$(($(stat -c %s x.data) - 100)) conv=notrunc status=none
	mkdir into
	exec {closed}> >(:)
	wait $!
	for name in x.rgp x.data x/; do
		status=0
		env --default-signal=PIPE sqtrace convert -i x.data -o "into/$name" 2>&"$closed" ||
			status=$?
		expect_equal "$(kill -l $status)" PIPE
		expect_equal "$(ls -A into)" ''
	done
	env --ignore-signal=PIPE sqtrace convert -i x.data -o into/x/ 2>&"$closed"
	expect_equal "$(ls -A into)" x
}

test_damage_fails_the_check() {
	local name size
	sqtrace convert -i "$tape" -o x.rgp
	sqtrace convert -i "$tape" -o x.data
	for name in x.rgp x.data; do
		expect_status 0 sqtrace info --check -i "$name"
		size=$(stat -c %s "$name")
		head -c $((size - 100)) "$name" >"cut-$name"
		expect_status 3 sqtrace info --check -i "cut-$name"
		expect_match err "cut-$name: offset [0-9]+: cut short"
	done
	printf X | dd of=x.data bs=1 seek=$((size - 100)) conv=notrunc status=none
	expect_status 3 sqtrace info --check -i x.data
	expect_match err 'x.data: offset [0-9]+: .* checksum'
}

# expect_inherited INPUT ENDING...: copies, and copies of those, fail the check as INPUT does.
expect_inherited() {
	local input=$1 first second
	shift
	expect_status 3 sqtrace info --check -i "$input"
	for first; do
		rm -rf copy*
		expect_status 0 sqtrace convert -i "$input" -o "copy$first"
		expect_status 3 sqtrace info --check -i "copy$first"
		expect_status 0 sqtrace report -i "copy$first"
		expect_match err '^sqtrace: damage: copy'
		for second; do
			rm -rf again*
			sqtrace convert -i "copy$first" -o "again$second"
			expect_status 3 sqtrace info --check -i "again$second"
		done
	done
}

test_a_copy_of_a_damaged_input_fails_the_check() {
	local size
	sqtrace convert -i "$tape" -o x.data
	size=$(stat -c %s x.data)

	# Only the last stream is lost, so nothing that is left looks wrong.
	head -c $((size - 100)) x.data >cut.data
	expect_inherited cut.data .data .rgp /
	expect_match copy/sqtrace_losses.txt '^cut.data: offset [0-9]+: cut short'
	expect_status 3 sqtrace info --check -i copy/d1_se0.att
	sqtrace convert -i cut.data -o y.data
	expect_status 3 sqtrace info --check -i y.data
	expect_match err 'y.data: made from a damaged input: cut.data: offset [0-9]+: cut short'

	# This damage is met only while the stream is copied.
	printf X | dd of=x.data bs=1 seek=$((size - 100)) conv=notrunc status=none
	expect_inherited x.data .data .rgp /

	cp -r "$tape" run
	printf abc >run/d2_se0.att
	expect_inherited run .data .rgp /
	head -c 150 /dev/zero >samples.bin
	sqtrace convert -i samples.bin --input-format host-trap --target gfx942 -o samples.data
	expect_status 3 sqtrace info --check -i samples.data
	expect_match err 'samples.bin: offset 128: the last sample is cut short'
}

test_cut_code_is_told_of_once_and_marks_every_copy() {
	local cut command
	# RGP's padding would put back the last byte, which is zero.
	for cut in 1 900; do
		rm -rf run
		cp -r "$tape" run
		truncate -s "-$cut" run/code_object_1.out
		for command in 'convert -o x.data' 'convert -o x.rgp' "convert -o x$cut/" info report; do
			# shellcheck disable=SC2086
			expect_status 0 sqtrace $command -i run
			expect_equal "$(grep -c 'damage: run/code_object_1.out: offset .* ends before' err)" 1
		done
		expect_inherited run .data .rgp /
	done
}

test_a_damaged_window_does_not_pass_for_an_idle_one() {
	local input
	dispatches run 3
	sqtrace convert -i run -o x.rgp
	expect_status 0 sqtrace info --check -i x.rgp

	sqtrace convert -i run -o x.data
	printf X | dd of=x.data bs=1 seek=$(($(stat -c %s x.data) - 50)) conv=notrunc status=none
	printf '%032d' 0 >run/d3_se0.att
	for input in x.data run; do
		expect_status 0 sqtrace convert -i $input -o y.rgp
		expect_match err "damage: $input.*: offset [0-9]+: "
		expect_status 3 sqtrace info --check -i y.rgp
	done
}

test_no_folder_is_written_if_no_trace_is_intact() {
	dispatches run 2
	rm run/d1_se0.att
	sqtrace convert -i run -o x.data
	printf X | dd of=x.data bs=1 seek=$(($(stat -c %s x.data) - 50)) conv=notrunc status=none
	expect_status 1 sqtrace convert -i x.data -o y/
	expect_match err 'x.data: offset [0-9]+: .* checksum'
	printf '%032d' 0 >run/d2_se0.att
	expect_status 1 sqtrace convert -i run -o y/
	expect_match err 'no intact thread trace to write'
	expect_equal "$(find . -name 'y*' -o -name '.sqtrace*')" ''
}

test_corpus_survives_conversion() {
	local capture file
	need_reference
	for capture in "$reference"/corpus/*/expected/waves.csv; do
		capture=${capture%/expected/*}
		rm -rf x.* x
		totals -i "$capture" >want
		sqtrace convert -i "$capture" -o x.data
		sqtrace convert -i x.data -o x.rgp
		totals -i x.data >got
		expect_same got want
		series_totals x >got
		expect_same got want
		for file in x*.rgp; do
			"$reference/tools/rgpcheck" "$file"
		done
	done
}

test_another_tools_rgp_files_give_their_parents_totals() {
	local capture
	need_reference
	for capture in "$reference"/corpus/*-rgp; do
		totals -i "$capture" >got
		columns code_object,vaddr,hitcount,latency,stall,idle \
			<"${capture%-rgp}/expected/instructions.csv" | sort >want
		expect_same got want
	done
}

# tinygrad puts its code after the traces. Its last two chunks list one load and one pipeline.
test_a_cut_after_another_tools_code_is_noticed() {
	need_reference
	head -c -$((32 + 40 + 32 + 88)) "$reference/corpus/gfx1100-gemm64-rgp/gemm64.rgp" >cut.rgp
	expect_status 3 sqtrace info --check -i cut.rgp
	expect_match err 'cut.rgp: offset [0-9]+: cut short before the addresses of its code'
}

test_mesas_files_keep_their_contents() {
	local file
	need_reference
	for file in "$reference"/mesa/{,*/}*.rgp "$reference"/corpus/*/*.rgp; do
		expect_status 0 sqtrace convert -i "$file" -o x.data
		expect_equal "$(<err)" ''
		sqtrace convert -i x.data -o x.rgp
		"$reference/tools/rgpcheck" "$file" --contents >want
		"$reference/tools/rgpcheck" x.rgp --contents >got
		expect_same got want
	done
}

test_mesas_counters_are_read() {
	local file
	need_reference
	for file in "$reference"/mesa/mesa-*/navi*.rgp; do
		"$reference/tools/rgpcheck" "$file" --counters | tail -n +2 | sort >want
		sqtrace script --show counters --format csv -i "$file" |
			columns block,instance,event,timestamp,value | sort >got
		[[ -s want ]]
		expect_same got want
		sqtrace convert -i "$file" --spm derived -o x.rgp
		"$reference/tools/rgpcheck" x.rgp --contents >got
		expect_match got '^derived-spm 1 groups 5 counters'
	done
}

run_tests
