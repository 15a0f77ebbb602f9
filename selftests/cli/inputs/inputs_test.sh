#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"

readonly BASE=7f0000200000

# capture FOLDER [TARGET [INSTRUCTION]]: one wave runs a kernel of two instructions.
capture() {
	printf '%s\n' "target ${2:-gfx1100}" "code base=0x$BASE {" 'kernel:' "${3:-v_mov_b32 v0, 0}" \
		s_endpgm '}' 'stream d1_se0' 'dispatch kernel' 'play kernel' >one.trace
	mkdir -p "$1"
	sqtrace-as one.trace "$1"
	rm -f "$1/pcs.txt"
}

# The hits of each kernel's first instruction, on one line. Messages go to the file "err".
hits() {
	sqtrace report --by instruction --format csv "$@" 2>err |
		columns code_object,vaddr,hitcount | grep ,4096, | sort | paste -sd ' '
}

readonly ONCE='1,4096,1'

test_load_addresses_as_people_type_them() {
	local text name=code_object_1.out
	capture run
	for text in "$name 0x$BASE" "\xef\xbb\xbf$name\t0X${BASE^^}\r\n\r\n" "\n  $name   $BASE  \r" \
		"# from the log\n./$name, 0x$BASE # the kernel\n" "\"C:\\\\\\\\run\\\\\\\\$name\";0x$BASE\n" \
		"0x$BASE $name\n" "$name = 0xffff$BASE\n" "$name\xc2\xa00x$BASE\n" \
		"file,address\n$name,0x$BASE\n" "file,address,size\n$name,0x$BASE,4096\n" \
		"\x60\x60\x60text\n$name 0x$BASE checked\n\x60\x60\x60\n"; do
		printf %b "$text" >run/load_addresses.txt
		expect_equal "$(hits -i run)" "$ONCE"
		expect_equal "$(<err)" ''
	done
	# In UTF-16, this name has a surrogate pair.
	mv run/$name run/k🚀_1.out
	printf 'k🚀_1.out 0x%s\r\n' $BASE | iconv -f UTF-8 -t UTF-16 >run/load_addresses.txt
	expect_equal "$(hits -i run)" "$ONCE"
}

test_a_bad_line_is_named_and_costs_only_itself() {
	capture run
	printf 'gone.out 0x1000\nother.out 0x12g4\n' >>run/load_addresses.txt
	expect_equal "$(hits -i run)" "$ONCE"
	expect_match err 'load_addresses.txt: line 2: there is no code object called "gone.out"'
	expect_match err 'load_addresses.txt: offset 49: line 3 is not a file name and one hex'
	expect_status 3 sqtrace info --check -i run
}

test_a_doubtful_address_is_refused() {
	local address
	capture run
	for address in $((0x$BASE)) "0x4000 0x$BASE" 1.39638E+14; do
		echo "code_object_1.out $address" >run/load_addresses.txt
		expect_status 3 sqtrace info --check -i run
		expect_match err 'line 1 is not a file name and one hexadecimal address'
	done
}

test_no_part_of_a_folder_is_passed_over_in_silence() {
	capture run
	mkdir ranks
	sqtrace convert -i run -o ranks/0.data
	echo 'some other program wrote this' >ranks/other.data
	expect_status 0 sqtrace info --check -i ranks

	: >ranks/1.data
	ln -s gone ranks/2.data
	ln -s gone ranks/3_results.json
	expect_equal "$(hits -i ranks)" "$ONCE"
	expect_match err 'damage: ranks/1.data: offset 0: the file is empty'
	expect_match err 'damage: ranks/2.data: No such file'
	expect_match err 'damage: ranks/3_results.json: No such file'

	# An unreadable file does not displace a sound one of another kind.
	rm ranks/0.data
	sqtrace convert -i run -o ranks/0.rgp
	expect_equal "$(hits -i ranks)" "$ONCE"

	mkdir -p run/1/2/3/4/5/6/7/8/9
	expect_equal "$(hits -i run)" "$ONCE"
	expect_match err 'run/1/2/3/4/5/6/7/8/9 was not searched'
}

test_a_single_trace_finds_its_code() {
	capture run
	cp run/d1_se0.att run/d2_se0.att
	cp run/d1_se0.att run/trace.bin
	expect_equal "$(hits -i run)" '1,4096,2'
	expect_match err 'left out run/trace.bin'
	expect_equal "$(hits -i run/d2_se0.att)" "$ONCE"
	expect_equal "$(cd run && hits -i trace.bin)" "$ONCE"
}

test_a_trace_with_no_code_still_has_waves() {
	local target
	for target in gfx942 gfx1030 gfx1100 gfx1201; do
		capture $target $target
		sqtrace script --show waves --format csv -i $target >want
		rm $target/code_object_1.out $target/load_addresses.txt
		expect_status 0 sqtrace script --show waves --format csv -i $target
		expect_equal "$(wc -l <out)" 2
		expect_equal "$(columns begin,end <out)" "$(columns begin,end <want)"
		expect_match err 'no code objects came with its traces'
	done
}

# rank FOLDER PID INSTRUCTION: as rocprofv3 names its files, with the address in the stream.
rank() {
	printf '%s\n' 'target gfx1100' 'code listed=0 {' 'kernel:' "$3" s_endpgm '}' 'stream d1_se0' \
		'code_marker 1' 'dispatch kernel' 'play kernel' >rank.trace
	sqtrace-as rank.trace made
	mkdir -p "$1/ui_output_agent_77_dispatch_5"
	mv made/d1_se0.att "$1/$2_77_shader_engine_3_5.att"
	mv made/code_object_1.out "$1/$2_gfx1100_code_object_id_1.out"
	echo 'not a trace' | tee "$1/ui_output_agent_77_dispatch_5/copy.att" "$1/slurm-9.out" \
		"$1/._$2.att" "$1/$2_hip_api_trace.csv" >"$1/$2_results.json"
}

test_ranks_merge_by_content_and_not_by_name() {
	rank job/node1 100 'v_mov_b32 v0, 0'
	rank job/node1 101 'v_mov_b32 v0, 0x12345'
	rank job/node2 100 'v_mov_b32 v0, 0'
	ln -s .. job/node2/loop
	mkfifo job/node2/pipe
	local want='1,4096,1 1,4096,2'
	expect_equal "$(hits -i job)" "$want"
	expect_equal "$(<err)" ''
	expect_equal "$(hits -i job/node1 -i job/node2/)" "$want"
	sqtrace convert -i job -o job.data
	sqtrace convert -i job.data -o again/
	expect_equal "$(hits -i again)" "$want"
	expect_equal "$(hits -i job/node1/101_77_shader_engine_3_5.att)" '1,4096,1'
}

test_rocprofv2s_table_gives_numbers_and_addresses() {
	local name='memory9#offset=0x10&size=99.out'
	capture run gfx942
	mv run/d1_se0.att run/kernel_v0_se0.att
	mv run/code_object_1.out "run/$name"
	rm run/load_addresses.txt
	printf '%s\n' 'kernel dispatch[117] GPU[4]: kernel.kd' '0x1000 0x10 2 absent.out' \
		"0x$BASE 0x4000 6 $name" >run/kernel_v0_kernel.txt
	expect_equal "$(hits -i run)" '6,4096,1'
	sqtrace convert -i run -o again/
	expect_equal "$(echo again/*.att)" again/d117_se0.att
	expect_status 1 sqtrace convert -i run --to rgp -o run/kernel_v0_kernel.txt
	expect_match err 'it is also an input'
}

test_a_folder_is_not_counted_twice() {
	capture run
	sqtrace convert -i run -o run/copy.rgp
	expect_equal "$(hits -i run)" "$ONCE"
	expect_match err 'left out run/copy.rgp'
	mkdir frames
	cp run/copy.rgp frames/submit1.rgp
	cp run/copy.rgp frames/no_ending
	expect_equal "$(hits -i frames)" "$ONCE"
	expect_match err 'left out frames/submit1.rgp: it is a copy of no_ending'
}

test_a_copy_of_a_trace_counts_once() {
	local name=100_77_shader_engine_3_5
	rank run 100 'v_mov_b32 v0, 0'
	tee "run/$name (1).att" "run/Copy of $name.att" run/a.att "run/${name}_2.att" <run/$name.att >/dev/null
	expect_equal "$(hits -i run)" "$ONCE"
	expect_match err "left out run/a.att and more: it is a copy of $name.att"
	cp run/$name.att run/100_77_shader_engine_2_5.att
	expect_equal "$(hits -i run)" '1,4096,2'
}

test_linked_folders_are_read_once() {
	capture job/rank0
	capture elsewhere/rank1
	capture neighbour
	ln -s ../elsewhere/rank1 job/rank1
	ln -s rank1 job/latest
	ln -s rank0 job/first
	ln -s ../../job elsewhere/rank1/back
	ln -s .. job/up
	expect_equal "$(hits -i job)" '1,4096,2'
	expect_equal "$(<err)" ''
	rm -r elsewhere
	expect_equal "$(hits -i job)" "$ONCE"
	expect_match err 'job/latest and more: it is a link that leads nowhere'
}

test_a_buffer_with_no_trace_is_damage() {
	local target fill header
	for target in gfx942 gfx1100; do
		capture $target $target
		for fill in '\0' '\xff' '\xef\xbe\xad\xde' 'poison!'; do
			for header in 0 8; do
				{ head -c $header $target/d1_se0.att && printf "$fill%.0s" {1..4096}; } >buffer
				head -c 4096 buffer >$target/d1_se1.att
				expect_status 3 sqtrace info --check -i $target
				expect_match err 'd1_se1.att: offset 8: no thread trace was written here'
				expect_match out '1 stream'
			done
		done
	done
}

test_an_rgp_files_buffer_with_no_trace_is_damage() {
	need_reference
	cat "$reference"/corpus/gfx1100-gemm64-rgp/*.rgp >run.rgp
	python3 - <<-'PYTHON'
		import struct
		FIRST_CHUNK, SQTT_DATA, CHUNK_HEADER = 56, 2, 32
		file, at = bytearray(open("run.rgp", "rb").read()), FIRST_CHUNK
		while file[at] != SQTT_DATA:
		    at += struct.unpack_from("<I", file, at + 8)[0]
		size = struct.unpack_from("<I", file, at + 8)[0]
		file[at + CHUNK_HEADER:at + size] = bytes(size - CHUNK_HEADER)
		open("run.rgp", "wb").write(file)
	PYTHON
	expect_status 3 sqtrace info --check -i run.rgp
	expect_match err 'damage: run.rgp: offset [0-9]+: no thread trace was written here'
}

test_too_new_a_gpu_is_unsupported_and_not_damaged() {
	capture run gfx1201
	printf '\x91\x02' | dd of=run/d1_se0.att conv=notrunc status=none
	expect_status 1 sqtrace info -i run
	expect_match err 'trace format 5 is that of gfx1250 or a newer GPU, which is not supported'
	expect_no_match err damage
	capture run/older
	expect_status 0 sqtrace info -i run
	expect_match err 'warning: .* not supported'
	need_reference
	expect_status 1 sqtrace info -i "$reference/field/gfx1250-code"
	expect_match err 'code object for gfx1250, which is not supported'
	expect_no_match err damage
}

test_a_bad_file_costs_only_itself() {
	local target
	for target in gfx942 gfx1100; do
		capture $target $target
		printf 'abc' >$target/d1_se1.att
		printf 'not a thread trace at all' >$target/d2_se0.att
		printf 'nor a code object' >$target/code_object_2.out
		expect_equal "$(hits -i $target)" "$ONCE"
		expect_match err 'd1_se1.att: offset 0: cut short'
		expect_match err 'd2_se0.att: offset [0-9]+: '
		expect_match err 'code_object_2.out'
		expect_status 3 sqtrace info --check -i $target
	done
}

test_an_emptied_trace_fails_the_check() {
	local target
	for target in gfx942 gfx1100; do
		capture $target $target
		: >$target/d1_se1.att
		expect_equal "$(hits -i $target)" "$ONCE"
		expect_match err 'd1_se1.att: offset 0: the file is empty'
		expect_status 3 sqtrace info --check -i $target
	done
}

# The last block of these traces holds the end of their only wave.
test_a_trace_cut_at_any_length_fails_the_check() {
	local target size length header
	for target in gfx942 gfx1100; do
		capture $target $target
		mv $target/d1_se0.att whole
		size=$(stat -c %s whole)
		header=$((size % 32))
		for ((length = 1; length < size; length++)); do
			head -c $length whole >$target/d1_se0.att
			if sqtrace info --check -j 1 -i $target >out 2>err; then
				fail "$target: a cut at $length of $size is not noticed"
			fi
			(((length - header) % 32 == 0)) || expect_match err 'd1_se0.att: offset [0-9]+: cut short'
		done
	done
}

test_what_is_no_capture_is_named() {
	mkdir empty
	expect_status 1 sqtrace info -i empty
	expect_match err 'empty: holds no .att traces'
	: >empty/9_pc_sampling_host_trap.csv
	expect_status 1 sqtrace info -i empty
	expect_match err 'host_trap.csv: found no header with the column Sample_Timestamp'
	echo 'code.out 0x1000' >load_addresses.txt
	expect_status 1 sqtrace info -i load_addresses.txt
	expect_match err 'name the folder that holds it'
	expect_status 1 sqtrace info -i - </dev/null
	expect_match err 'standard input: offset 0: the file is empty'
	: >nothing
	expect_status 1 sqtrace info -i nothing
	expect_match err 'nothing: offset 0: the file is empty'
	mkdir lfs
	echo 'version https://git-lfs.github.com/spec/v1' | tee x.rgp lfs/y.att >lfs/z.bin
	expect_status 1 sqtrace info -i x.rgp
	expect_match err 'x.rgp: this is a Git LFS pointer'
	expect_status 1 sqtrace info -i lfs
	expect_match err 'y.att: this is a Git LFS pointer'
	rm lfs/y.att
	expect_status 1 sqtrace info -i lfs
	expect_match err 'z.bin: this is a Git LFS pointer'
	expect_status 1 sqtrace info -i /bin/true
	expect_match err 'this is a program or code object'
	echo 'some other text' >x.att
	expect_status 1 sqtrace info -i x.att
	expect_match err 'x.att: offset 0: not the start of a thread trace'
	mkfifo pipe
	expect_status 1 sqtrace info -i pipe
	expect_match err 'pipe: not a regular file'
}

test_a_cut_sample_is_reported() {
	head -c 150 /dev/zero >samples
	expect_status 0 sqtrace script --show samples --format csv -i samples \
		--input-format host-trap --target gfx942
	expect_equal "$(wc -l <out)" 3
	expect_match err 'samples: offset 128: the last sample is cut short'
}

test_32000_streams_need_few_descriptors() {
	local host
	capture run/0
	mv run/0/d1_se0.att stream
	tee run/0/d{1..25}_se{0..31}.att <stream >/dev/null
	for host in {1..39}; do
		cp -al run/0 "run/$host"
	done
	ulimit -n 64
	sqtrace convert -i run -o all.data
	expect_equal "$(hits -i all.data)" '1,4096,32000'
}

run_tests
