#!/bin/bash
# SPDX-License-Identifier: MIT
# A file made for sharing names the program and the files, but no argument and no folder of the user.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

PATH=$source_root/selftests/cli/stand-ins:$PATH
export TAPE=$build/tapes/navi31
unset SUDO_UID

# share ENDINGS ARGUMENT...: leaves each format in shared/, as text where it was compressed.
share() {
	local ending
	mkdir shared
	for ending in $1; do
		sqtrace convert "${@:2}" -o "shared/x$ending"
	done
	[[ ! -e shared/x.pb.gz ]] || gunzip shared/x.pb.gz
}

expect_no_secret() {
	expect_equal "$(grep -rl made-up shared)" ''
}

test_the_program_is_named_without_its_arguments() {
	mkdir 'made-up folder'
	ln -s "$(type -P true)" 'made-up folder/train'
	sqtrace record --via rocprofv3 -o 'made-up folder/run.data' -- \
		"$PWD/made-up folder/train" --token=made-up /made-up/data
	share '.html .json .pftrace .pb.gz .folded .csv .rgp /' -i "$PWD/made-up folder/run.data"
	expect_no_secret
	expect_match shared/x.html '"train"'
	expect_match shared/x.pftrace run.data

	sqtrace convert -i 'made-up folder/run.data' -o kept.data
	expect_status 0 sqtrace info -i kept.data
	expect_match out 'train --token=made-up'
}

test_a_command_in_rocprofv3s_results_loses_its_arguments() {
	jq '."rocprofiler-sdk-tool"[0].metadata.command = ["/made-up/train", "--token=made-up"]' \
		"$source_root/selftests/fuzz/samples.json" >results.json
	share '.html .json .pftrace .pb.gz .folded' -i results.json
	expect_no_secret
	expect_match shared/x.html '"train"'
}

test_inputs_are_told_apart_without_their_folders() {
	mkdir made-up-1 made-up-2
	cp -r "$TAPE" made-up-1/out
	cp -r "$TAPE" made-up-2/out
	printf abc >made-up-2/out/d9_se0.att
	sqtrace convert -i made-up-1/out/ -i "$PWD/made-up-2/out" -o made-up-1/both.data
	share '.html .json .pftrace .pb.gz .folded .csv .rgp /' -i made-up-1/both.data
	expect_no_secret
	expect_match shared/x.html '"out","out #2"'
	expect_match shared/x/1/sqtrace_losses.txt '^both.data: made from a damaged input: d9_se0.att: '
}

test_source_files_are_named_from_the_users_folder() {
	mkdir -p made-up/kernels
	cp "$source_root"/selftests/traces/matmul.{cl,trace} made-up/kernels
	sqtrace-as "$PWD/made-up/kernels/matmul.trace" capture
	HOME=$PWD/made-up/ share '.html .json .pb.gz .folded .csv' -i capture
	expect_no_secret
	expect_match shared/x.csv ',"?kernels/matmul.cl:'
	expect_match shared/x.html 'float a_value'

	cd made-up
	share '.html .json .pb.gz .folded .csv' -i ../capture
	expect_no_secret
}

run_tests
