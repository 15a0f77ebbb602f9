#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What RGP needs of a file, as a user meets it. The markers themselves are tested in unit/rgp.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

readonly ASIC=168 API=936 # where these chunks are in our files
readonly TRACE_CLOCK=$((ASIC + 24)) ENGINE_COUNT=$((ASIC + 56)) API_TYPE=$((API + 16))

# assemble FOLDER LINE...: one kernel, and a stream with these lines.
assemble() {
	printf '%s\n' 'target gfx1100' 'code {' 'kernel:' 's_nop 0' 's_endpgm' '}' 'stream d1_se0' "${@:2}" >"$1.trace"
	sqtrace-as "$1.trace" "$1"
}

unmarked() {
	assemble "$1" '@10 dispatch kernel' '@100 start' '+1 immed' '+8 end'
}

# poke FILE OFFSET BYTES
poke() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# copy_in FILE.att FILE.rgp: replaces the file's only trace.
copy_in() {
	local start size
	start=$(LC_ALL=C grep -obUaP '\x91\x01\x00{6}' "$2" | tail -1 | cut -d: -f1)
	size=$(stat -c %s "$2")
	truncate -s "$start" "$2"
	cat "$1" >>"$2"
	truncate -s "$size" "$2"
}

mhz_of() {
	echo $(($(od -An -td8 -j$TRACE_CLOCK -N8 "$1") / 1000000))
}

totals() {
	sqtrace report --by instruction --format csv -i "$1" | columns vaddr,hitcount,latency,stall | sort
}

# expect_refusal FILE REGEX
expect_refusal() {
	expect_status 0 sqtrace info --check -i "$1"
	expect_match out '^RGP +would refuse it'
	expect_match out "$2"
	sqtrace info --check --format json -i "$1" | jq -r '.[0].rgp_refusal' >reasons
	expect_match reasons "$2"
}

test_only_the_rgp_file_gets_markers() {
	unmarked run
	sqtrace convert -i run -o x.data
	expect_status 0 sqtrace convert -i x.data -o x.rgp
	expect_no_match err 'warning|refuse'
	expect_match err 'not every shader engine was traced'
	expect_status 0 sqtrace info --check -i x.rgp
	expect_match out '^RGP +no known reason to refuse it'
	sqtrace convert -i x.data -o back/
	cmp back/d1_se0.att run/d1_se0.att
	expect_status 0 sqtrace info --check -i x.data
	expect_no_match out '^RGP'
}

test_a_second_conversion_changes_nothing() {
	assemble run 'stamp realtime=1 value=100' '@10 dispatch kernel' '@100 start' '+9 end' \
		'@3000 stamp realtime=1 value=200'
	sqtrace convert -i run -o x.rgp
	sqtrace convert -i x.rgp -o y.rgp
	expect_equal "$(mhz_of x.rgp)" 3000
	# The headers' padding differs, since it ties a file to its series.
	cmp -i $((API + 16)) x.rgp y.rgp
	expect_equal "$(mhz_of y.rgp)" 3000
}

test_the_check_names_each_refusal() {
	unmarked run
	sqtrace convert -i run -o good.rgp

	cp good.rgp x.rgp
	poke x.rgp $TRACE_CLOCK '\0\0\0\0\0\0\0\0'
	expect_refusal x.rgp "clocks is zero; 'sqtrace convert'"
	sqtrace convert -i x.rgp -o mended.rgp
	expect_status 0 sqtrace info --check -i mended.rgp
	expect_match out 'no known reason'
	expect_status 0 sqtrace info --check -i mended.rgp -i x.rgp
	expect_match out 'clocks is zero.*\(x.rgp\)'

	cp good.rgp x.rgp
	poke x.rgp $ENGINE_COUNT '\0'
	expect_refusal x.rgp 'a count of its units'
	expect_match out 'an engine that the GPU lacks'
	cp good.rgp x.rgp
	poke x.rgp $API_TYPE '\x02'
	expect_refusal x.rgp 'its API is none of'
	cp good.rgp x.rgp
	poke x.rgp 8 '\x03'
	expect_refusal x.rgp 'older than 1.4'
}

test_a_file_without_markers_is_named_and_mended() {
	unmarked run
	sqtrace convert -i run -o x.rgp
	assemble rocm 'code_marker 1' '@10 dispatch kernel' '@100 start' '+1 immed' '+8 end'
	copy_in rocm/d1_se0.att x.rgp
	expect_refusal x.rgp 'no event marker precedes'
	expect_match out 'some waves follow no event marker'
	expect_match out "ROCm's own words"
	sqtrace convert -i x.rgp -o mended.rgp
	expect_status 0 sqtrace info --check -i mended.rgp
	expect_match out 'no known reason'
	expect_equal "$(totals mended.rgp)" "$(totals run)"
}

test_gfx9_is_sent_to_another_viewer() {
	expect_status 0 sqtrace convert -i "$build/tapes/vega10" -o x.rgp
	expect_match err 'warning: RGP never opens gfx9.*\.pftrace'
	expect_refusal x.rgp 'never opens gfx9.*\.pftrace'
	expect_refusal "$build/tapes/vega10" 'never opens gfx9'
}

test_a_missing_trace_is_noticed_whichever_engines_had_instructions() {
	assemble run '@10 dispatch kernel' '@100 start' '+1 valu' '+9 end' 'stream d1_se1'
	sqtrace convert -i run -o x.rgp
	head -c "$(LC_ALL=C grep -obUaP '\x01\x01\x00\x00\x02\x00\x00\x00\x20' x.rgp | cut -d: -f1)" x.rgp >cut.rgp
	expect_status 3 sqtrace info --check -i cut.rgp
	expect_match err 'cut short after the trace of engine 0'
}

test_many_dispatches_need_a_temporary_folder() {
	assemble run 'repeat 20000 {' '+9 dispatch kernel' '+9 start' '+9 end' '}'
	mkdir temporary
	TMPDIR=$PWD/temporary sqtrace convert -i run -o x.rgp
	expect_equal "$(ls -A temporary)" ''
	TMPDIR=$PWD/absent expect_status 1 sqtrace convert -i run -o y.rgp
	expect_match err 'absent \(set TMPDIR'
	[[ ! -e y.rgp ]]
	unmarked short
	TMPDIR=$PWD/absent sqtrace convert -i short -o y.rgp
}

test_the_clock_is_the_measured_one() {
	local pair
	need_reference
	for pair in gfx1100-gemm64:314 gfx1151-plus:64 gfx1201-gemm64:339; do
		sqtrace convert -i "$reference/corpus/${pair%:*}" -o x.rgp
		expect_equal $((($(mhz_of x.rgp) + 5) / 10)) "${pair#*:}"
	done
	sqtrace convert -i "$reference/mesa/navi31.rgp" -o x.rgp
	expect_equal "$(mhz_of x.rgp)" "$(mhz_of "$reference/mesa/navi31.rgp")"
}

# tinygrad's file ends with one load event and one pipeline, whose hash is 72 bytes from the end.
test_hashes_need_agree_only_in_their_low_halves() {
	local original=$reference/corpus/gfx1100-gemm64-rgp/gemm64.rgp
	need_reference
	cat "$original" >hip.rgp
	poke hip.rgp $(($(stat -c %s hip.rgp) - 72)) 'another!'
	expect_status 0 sqtrace convert -i hip.rgp -o copy.rgp
	expect_no_match err 'match no code'
	expect_equal "$(totals hip.rgp)" "$(totals "$original")"
	expect_equal "$("$reference/tools/rgpcheck" copy.rgp --contents)" \
		"$("$reference/tools/rgpcheck" hip.rgp --contents)"
}

test_mesas_code_is_marked_for_vulkan() {
	local object address
	need_reference
	sqtrace convert -i "$reference/mesa/navi31.rgp" -o mesa/
	object=$(grep -l _amdgpu_cs_main mesa/*.out | head -1)
	address=$(awk -v name="${object#*/}" '$1 == name { print $2 }' mesa/load_addresses.txt)
	assemble run "@10 dispatch $address" '@100 start' '+9 end'
	rm mesa/*.att
	cp run/d1_se0.att mesa/
	sqtrace convert -i mesa -o x.rgp
	"$reference/tools/rgpcheck" x.rgp --shows
	expect_equal "$(od -An -td4 -j$API_TYPE -N4 x.rgp | xargs)" 1
	sqtrace script --show markers --format csv -i x.rgp >out
	expect_match out ',vkCmdDispatch,'
}

test_tinygrads_stub_becomes_a_code_object() {
	local run=$reference/field/gfx1100-tinygrad-stub-elf
	need_reference
	sqtrace convert -i "$run" --window 1 -o x.rgp
	"$reference/tools/rgpcheck" x.rgp --opens
	mkdir first
	cp "$run"/{d1_*.att,*.out,load_addresses.txt} first/
	sqtrace script --show instructions --format csv -i first | columns vaddr >before
	sqtrace script --show instructions --format csv -i x.rgp | columns vaddr >after
	expect_match after '^256$'
	cmp before after
}

run_tests
