#!/bin/bash
# SPDX-License-Identifier: MIT
# What "record" leaves on disk: every format, and the captures of recorders that share a name.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

PATH=$source_root/selftests/cli/stand-ins:$PATH
export TAPE=$build/tapes/navi31
unset SUDO_UID RANK OMPI_COMM_WORLD_RANK PMI_RANK PALS_RANKID FLUX_TASK_RANK SLURM_PROCID

declare -A pids

# record NAME OPTION...: NAME labels the capture.
record() {
	sqtrace record --via rocprofv3 "${@:2}" -- true "$1" 2>"$1.err"
}

# start NAME OPTION...: the same, but it runs until "finish NAME".
start() {
	trap 'rm -f ./*.runs' EXIT
	# shellcheck disable=SC2016 # the inner shell expands it
	sqtrace record --via rocprofv3 "${@:2}" -- \
		sh -c 'touch $0.runs; while [ -e $0.runs ]; do sleep 0.02; done' "$1" 2>"$1.err" &
	pids[$1]=$!
	wait_until test -e "$1.runs"
}

finish() {
	local name
	for name; do
		rm "$name.runs"
	done
	for name; do
		wait "${pids[$name]}"
	done
}

# rank NUMBER COMMAND...: as MPICH starts it, with no word of which job it is.
rank() {
	PMI_RANK=$1 PMI_SIZE=4 "${@:2}"
}

# expect_captures NAMES OPTION...
expect_captures() {
	expect_status 0 sqtrace info "${@:2}"
	expect_equal "$(sed -n 's/.* of: .* //p' out | sort | xargs)" "$1"
}

test_every_ending_is_what_convert_writes() {
	local ending
	mkdir in
	for ending in .html .rgp .csv .pftrace .pb.gz .folded / .HTML; do
		record a -o "in/x$ending"
		sqtrace convert -i in/sqtrace.data -o "want$ending"
		diff -r "in/x$ending" "want$ending"
	done
	NAME=3 record a -o 'r%q{NAME}.pb.gz'
	expect_equal "$(echo r3*)" 'r3.data r3.pb.gz'
}

test_a_hopeless_ending_is_refused_before_the_command() {
	mkdir -p full/x page.html
	expect_status 2 sqtrace record --via rocprofv3 -e pc -o x.csv -- touch ran
	expect_status 2 sqtrace record -a -e spm -o x.folded -- touch ran
	expect_status 1 sqtrace record --via rocprofv3 -o full/ -- touch ran
	expect_status 1 sqtrace record --via rocprofv3 -o page.html -- touch ran
	expect_equal "$(ls -A)" $'err\nfull\nout\npage.html'
}

test_a_failed_conversion_keeps_the_recording() {
	expect_status 1 sqtrace record --via rocprofv3 -o x.html -- mkdir x.html
	expect_match err 'the recording is kept in sqtrace.data'
	expect_captures x.html
}

test_recorders_that_run_at_once_are_merged() {
	local name
	record earlier
	for name in a b c d; do
		start $name
	done
	finish a b c d
	expect_captures 'a b c d'
	expect_captures earlier -i sqtrace.data.old
	expect_equal "$(find . -name '.?*')" ''
}

test_a_recorder_links_those_that_it_overlaps() {
	start a -o run.data
	start b -o run.data
	finish a
	record c -o run.data
	finish b
	expect_captures 'a b c' -i run.data
	record d -o run.data
	expect_captures d -i run.data
}

test_ranks_need_not_overlap() {
	local number
	for number in 2 0 3 1; do
		rank $number record a$number
	done
	expect_captures 'a0 a1 a2 a3'
	expect_match out 'rank 2\) of: true a2'
	rank 3 record b3
	rank 0 record b0
	expect_captures 'b0 b3'
	expect_captures 'a0 a1 a2 a3' -i sqtrace.data.old
}

test_a_launchers_job_number_keeps_jobs_apart() {
	export SLURM_NTASKS=2 SLURM_JOB_ID=7
	SLURM_STEP_ID=0 SLURM_PROCID=0 record a0
	SLURM_STEP_ID=1 SLURM_PROCID=1 record b1
	expect_captures b1
	SLURM_STEP_ID=1 SLURM_PROCID=0 record b0
	expect_captures 'b0 b1'
}

test_a_rank_that_the_last_job_lacked_does_not_revive_it() {
	rank 0 record a0
	rank 1 record a1
	rank 3 start b3
	rank 1 start b1
	finish b3 b1
	expect_captures 'b1 b3'
}

test_one_rank_may_run_several_recorders() {
	rank 0 start a
	rank 0 record b
	rank 0 record c
	finish a
	expect_captures 'a b c'
}

test_two_jobs_at_once_do_not_mix() {
	SLURM_JOB_ID=1 rank 0 start a0
	SLURM_JOB_ID=2 rank 0 record b0
	expect_match b0.err 'another job is recording to sqtrace.data'
	finish a0
	SLURM_JOB_ID=2 rank 1 record b1
	expect_captures a0
	expect_captures 'b0 b1' -i sqtrace.*.data
}

test_two_conversions_at_once_do_not_mix() {
	start a -o a.html
	record b -o b.html
	finish a
	expect_match a.html '"inputs":\["sh"\]'
	expect_match b.html '"inputs":\["true"\]'
}

test_the_last_rank_converts_them_all() {
	rank 0 start a -o job.html
	rank 1 start b -o job.html
	TAPE='' rank 2 start c -o job.html
	finish a b
	[[ ! -e job.html ]]
	expect_status 1 finish c
	expect_match job.html '"inputs":\["sh","sh"\]'
	expect_captures 'a b'
	expect_match err '3 processes recorded together, and its folder has the captures of 2'
}

test_a_killed_recorder_ties_no_later_one_to_its_job() {
	start a
	record b
	kill -KILL "${pids[a]}"
	wait "${pids[a]}" || true
	record c
	expect_captures c
}

test_no_capture_of_a_job_counts_twice() {
	rank 0 record a
	rank 1 record b
	rank 0 record c
	rank 1 record d
	rm ./*.err
	expect_captures 'c d' -i .
	expect_captures d -i "$(grep -l 'true d' sqtrace.data.job-*)"
	expect_captures 'c d' -i sqtrace.data -i "$(grep -l 'true d' sqtrace.data.job-*)"
	sqtrace convert -o all.data
	expect_captures 'c d' -i all.data
	mkdir elsewhere
	ln -s ../sqtrace.data elsewhere/latest.data
	expect_captures 'c d' -i elsewhere/latest.data
}

test_a_jobs_parts_last_while_a_file_leads_to_them() {
	local job
	for job in a b c d e; do
		rank 0 record ${job}0
		rank 1 record ${job}1
		[[ $job != a ]] || mv sqtrace.data moved.data
		[[ $job != b ]] || cp sqtrace.data copied.data
	done
	expect_captures 'a0 a1' -i moved.data
	expect_captures 'b0 b1' -i copied.data
	expect_equal "$(grep -l 'true c1' sqtrace.data*)" ''
	expect_captures 'd0 d1' -i sqtrace.data.old
}

test_ranks_keep_their_captures_without_a_lock() {
	mkdir .sqtrace.data.lock
	rank 0 record a
	rank 1 record b
	expect_match b.err 'cannot lock sqtrace.data'
	expect_captures 'a b' -i .
}

run_tests
