#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Code in the forms that users have, and how it is matched to a trace.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

readonly BODY='v_mov_b32 v0, 0;s_mov_b32 s0, 0;v_mov_b32 v1, 0'
readonly OTHER_REGISTERS='v_mov_b32 v2, 0;s_mov_b32 s2, 0;v_mov_b32 v3, 0'
readonly OTHER_KINDS='v_mov_b32 v0, 0;v_mov_b32 v1, 0;v_mov_b32 v2, 0'

# build NAME TARGET BODY [MARKER]: makes NAME.hsaco, and the folder NAME with only its trace.
build() {
	printf '%s\n' "target $2" 'code listed=0 {' 'kernel:' "${3//;/$'\n'}" s_endpgm '}' \
		'stream d1_se0' "${4-code_marker 1}" 'dispatch kernel' 'play kernel' >"$1.trace"
	sqtrace-as "$1.trace" "$1"
	mv "$1/code_object_1.out" "$1.hsaco"
	rm -f "$1"/*.txt
}

# The first three instructions that ran. Messages go to the file "err".
ran() {
	sqtrace report --by instruction --format csv "$@" 2>err | columns vaddr,hitcount |
		sed 3q | paste -sd ' '
}

readonly ALL='4096,1 4100,1 4104,1'

expect_no_addresses() {
	expect_equal "$(sqtrace script --show instructions --format csv "$@" 2>err | columns vaddr | sort -u)" ''
}

# bundle FORM FILE...: as clang-offload-bundler writes it. FORM is plain, or METHOD-VERSION.
bundle() {
	python3 - "$@" <<-'PYTHON'
		import hashlib, struct, subprocess, sys, zlib
		form, files = sys.argv[1], [open(path, "rb").read() for path in sys.argv[2:]]
		name = b"hipv4-amdgcn-amd-amdhsa--gfx"
		table, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(files)), b""
		for file in files:
		    table += struct.pack("<QQQ", 4096 + len(body), len(file), len(name)) + name
		    body += file + bytes(-len(file) % 4096)
		data = table.ljust(4096, b"\0") + body
		if form != "plain":
		    method, version = form[:4] == "zstd", int(form[-1])
		    packed = subprocess.check_output("zstd", input=data) if method else zlib.compress(data)
		    sizes = [struct.pack("<I", len(data)), struct.pack("<II", 24 + len(packed), len(data)),
		             struct.pack("<QQ", 32 + len(packed), len(data))][version - 1]
		    data = b"CCOB" + struct.pack("<HH", version, method) + sizes + hashlib.md5(data).digest()[:8] + packed
		sys.stdout.buffer.write(data)
	PYTHON
}

test_of_several_builds_the_one_that_fits_is_used() {
	local target marker
	for target in gfx942 gfx1100; do
		for marker in 'code_marker 1' ''; do
			build run $target "$BODY" "$marker"
			build other $target "$OTHER_KINDS"
			cp other.hsaco run/a_1.hsaco
			expect_no_addresses -i run
			expect_match err 'run/a_1.hsaco: its code does not fit .* run/d1_se0.att'
			cp run.hsaco run/gemm_128.hsaco
			expect_equal "$(ran -i run)" "$ALL"
			rm -r run other
		done
	done
}

test_two_builds_that_fit_are_not_guessed_between() {
	build run gfx942 "$BODY"
	build twin gfx942 "$OTHER_REGISTERS"
	cp run.hsaco run/a.hsaco
	cp run.hsaco run/b.hsaco
	expect_equal "$(ran -i run)" "$ALL"
	cp twin.hsaco run
	expect_no_addresses -i run
	expect_match err 'different kernels in run/a.hsaco and run/twin.hsaco fit'
}

# The search stops decoding instructions once it has seen every kernel run.
test_a_kernel_late_in_the_trace_gets_its_code() {
	local target
	for target in gfx942 gfx1100; do
		printf '%s\n' "target $target" \
			'code listed=0 {' 'early:' "${BODY//;/$'\n'}" s_endpgm '}' \
			'code listed=0 {' 'late:' "${OTHER_KINDS//;/$'\n'}" s_endpgm '}' \
			'stream d1_se0' 'code_marker 1' 'dispatch early' 'play early waves=2000' \
			'code_marker 2' 'dispatch late' 'play late' >$target.trace
		sqtrace-as $target.trace $target
		mv $target/code_object_1.out $target/a.hsaco
		mv $target/code_object_2.out $target/b.hsaco
		rm -f $target/*.txt
		expect_equal "$(sqtrace report -i $target --format csv | columns kernel | paste -sd ' ')" 'early late'
	done
}

test_code_may_be_named_before_or_after_its_traces() {
	build run gfx942 "$BODY"
	build twin gfx942 "$OTHER_REGISTERS"
	sqtrace convert -i run -o run.data
	mkdir -p cache/1f
	gzip <run.hsaco >cache/1f/kernel.hsaco.gz
	expect_equal "$(ran -i run.data -i run.hsaco)" "$ALL"
	expect_equal "$(ran -i cache -i run/d1_se0.att)" "$ALL"
	expect_equal "$(<err)" ''
	cp twin.hsaco run
	expect_status 0 sqtrace info -i run.hsaco -i run
	expect_match out '1: run.hsaco'
	expect_status 0 sqtrace info -i run -i /bin/true
	expect_match err 'left out /bin/true: it holds no GPU code'
}

test_rocprofv3s_object_wins_over_a_stray_one() {
	build run gfx942 "$BODY"
	build other gfx942 "$OTHER_KINDS"
	mv run/d1_se0.att run/7_77_shader_engine_0_1.att
	cp run.hsaco run/7_gfx942_code_object_id_1.out
	cp other.hsaco run/code_object_1.out
	cp other.hsaco run/z_1.hsaco
	expect_equal "$(ran -i run)" "$ALL"
	expect_match err 'left out run/code_object_1.out and more: no traced instruction needs'
}

test_bundles_and_the_programs_that_embed_them() {
	local form
	build run gfx942 "$BODY"
	build mi350 gfx950 "$OTHER_REGISTERS"
	build other gfx942 "$OTHER_KINDS"
	for form in plain zlib-{1,2} zstd-{1,2,3}; do
		bundle "$form" mi350.hsaco run.hsaco >run/app
		expect_no_addresses -i run
		expect_match err 'or the GPU with --target'
		expect_equal "$(ran -i run --target gfx942)" "$ALL"
		{ bundle "$form" other.hsaco && bundle "$form" run.hsaco; } >fatbin
		llvm-objcopy-22 --add-section .hip_fatbin=fatbin /bin/true run/app
		expect_equal "$(ran -i run)" "$ALL"
		expect_equal "$(<err)" ''
	done
	sqtrace convert -i run -o run.data
	expect_equal "$(ran -i run.data)" "$ALL"
}

test_a_damaged_bundle_costs_only_itself() {
	build run gfx942 "$BODY"
	bundle zlib-2 run.hsaco >good
	{ head -c 40 good && printf 'damage' && tail -c +47 good && cat good; } >run/app
	expect_equal "$(ran -i run)" "$ALL"
	expect_match err 'run/app: offset 0: a compressed offload bundle is corrupt'
	head -c 100 good >run/app
	expect_no_addresses -i run
	expect_match err 'run/app: offset 0: a compressed offload bundle is cut short'
	{ head -c 12 good && printf '\0\0\0\x70' && tail -c +17 good; } >run/app
	expect_no_addresses -i run
	expect_match err 'run/app: its GPU code would take more than 64'
}

# The hits of each address in AMD's own table for the run, divided by FACTOR.
amd_hits() {
	python3 -c 'import csv, sys
for row in csv.DictReader(open(sys.argv[1]), skipinitialspace=True):
    if int(row["Hitcount"]): print(row["Vaddr"], int(row["Hitcount"]) // int(sys.argv[2]), sep=",")' "$@"
}

test_real_triton_folders() {
	local run folder
	need_reference
	for run in before:1 after:1 barrier:2; do
		folder=$reference/field/gfx950-triton-${run%:*}
		amd_hits "$folder"/ui_output_*/att_output.csv "${run#*:}" | sort >want
		sqtrace report --by instruction --format csv -i "$folder" | columns code_object,vaddr,hitcount |
			sed 's/^4,//' | sort >got
		expect_same got want
		expect_status 0 sqtrace info -i "$folder"
		expect_match out '4: _gemm_afp4_wfp4_kernel.hsaco'
	done
	folder=$reference/field/gfx950-triton-wrong-code
	expect_status 0 sqtrace info -i "$folder"
	expect_match err 'kernel.hsaco: its code does not fit'
	expect_no_match out hsaco
	mkdir alone
	ln -s "$folder"/*.{att,hsaco} alone
	expect_no_addresses -i alone
}

test_tinygrads_stub_gives_its_text() {
	need_reference
	expect_status 0 sqtrace script --show instructions --format csv -i "$reference/field/gfx1100-tinygrad-stub-elf"
	expect_equal "$(<err)" ''
	columns code_object,vaddr <out >places
	expect_match places '^1,256$'
	expect_no_match places '^,'
}

run_tests
