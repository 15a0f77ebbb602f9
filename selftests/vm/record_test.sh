#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Recording from the simulated GPU: what goes in comes out, and belongs to the right process.
# shellcheck source=recording.sh
source "$(dirname "$0")/recording.sh"

test_takes_snapshots_while_a_window_runs() {
	use_gpu navi31
	start_recorder -e sqtt "${SMALL[@]}" --engines 2 --window 200ms
	wait_for_more windows 2
	stop_recorder
	table engine,verdict,control script --show status | sort -u >got
	# On, and for every process; then off.
	expect_equal "$(xargs <got)" "2,complete,$((0x80023d40)) 2,snapshot,$((0x80023d45))"
}

test_records_gfx9() {
	round_trip vega10 "$TAPES/vega10" sqtt,pc --detail-cu 1 --buffer-size 1M
}

test_records_gfx10_3_around_its_fused_off_engine() {
	round_trip navi21 "$TAPES/navi21" sqtt,spm,pc
	expect_equal "$(table engine script --show status | sort -u | xargs)" '0 2 3'
}

test_records_gfx12() {
	round_trip gfx1201 "$TAPES/gfx1201" sqtt,spm,pc
}

test_records_gfx10_1_and_gfx11_5() {
	local chip

	for chip in navi10 strix1; do
		use_gpu $chip
		expect_status 0 sqtrace record -e sqtt,spm "${SMALL[@]}" --duration 1ms
		expect_no_match err damage
		expect_status 0 sqtrace info
		expect_match out 'streams?, .* complete'
		expect_match out '^Counters +[1-9]'
		expect_match out '^Windows +(1, covering (29|30)|2, covering (59|60))(\.[0-9])? ms'
	done
}

# usage: expect_real_totals CAPTURE OPTION...
expect_real_totals() {
	columns code_object,vaddr,hitcount,latency,stall,idle <"$1/expected/instructions.csv" |
		sort >wanted
	instruction_totals "${@:2}" >got
	expect_same got wanted
}

test_real_captures_come_back_exactly() {
	local gfx11=$reference/corpus/gfx1100-gemm64 gfx12=$reference/corpus/gfx1200-gemm64-3kernels

	need_reference
	use_gpu navi31
	sqtrace record -a -e sqtt,spm "${SMALL[@]}" --detail-engines all -o a.rgp -- workload --watched "$gfx11"
	expect_real_totals "$gfx11" -i a.rgp
	use_gpu gfx1201
	sqtrace record -a -e sqtt "${SMALL[@]}" --detail-engines all -o b.rgp -- workload --watched "$gfx12"
	expect_real_totals "$gfx12"
	expect_real_totals "$gfx12" -i b.rgp -i b.2.rgp -i b.3.rgp
}

test_chooses_engines_and_counters() {
	use_gpu navi31
	sqtrace record -e sqtt,spm "${SMALL[@]}" --engines 1,4-5 --counters l2_misses --duration 1ms
	expect_equal "$(table engine script --show status | sort -u | xargs)" '1 4 5'
	table name,instance script --show counters | sort -u >got
	expect_equal "$(grep -c ^l2_misses, got) $(wc -l <got)" '24 24'
}

# The two tapes have different kernels at one address.
test_shares_samples_between_two_processes_as_they_run() {
	local heavy light pid name samples
	local -A count=()

	use_gpu navi31
	workload --until end --share 75 "$TAPES/navi31" &
	heavy=$!
	workload --until end --share 25 --memory "$TAPES/navi31-prefetch" &
	light=$!
	wait_until state_is workloads 2
	start_recorder -a -F 50000
	wait_for_more wave_reads 3000
	stop_recorder
	touch end
	wait $heavy $light

	table pid,command,samples report --by process >processes
	while IFS=, read -r pid name samples; do
		expect_equal "$name" workload
		count[$pid]=$samples
	done <processes
	samples=$((100 * count[$heavy] / (count[$heavy] + count[$light])))
	((samples >= 70 && samples < 80)) || fail "the heavy process got $samples%"

	table pid,code_object script --show samples | sort -u >pairs
	expect_equal "$(<pairs)" "$(printf '%s\n' "$heavy,1" "$light,2" | sort)"
}

# The second gets the PASID that the first gave up, and has other code at the same address.
test_tells_apart_processes_that_follow_each_other() {
	use_gpu navi31
	sqtrace record -a -- bash -c "
		workload --samples 300 --watched $TAPES/navi31 & echo \$!,1 >wanted; wait
		workload --samples 300 --watched --memory $TAPES/navi31-prefetch & echo \$!,2 >>wanted; wait"
	table pid,code_object script --show samples | grep -v ',$' | uniq >got
	expect_same got wanted
}

# One process ends and another gets its PASID while the recorder is not looking.
test_blames_no_process_for_the_waves_of_the_one_before() {
	local first second

	use_gpu navi31
	mkdir first second
	echo 1000 1 >first/pcs.txt
	echo 2000 1 >second/pcs.txt
	workload --until end-first first &
	first=$!
	wait_until state_is workloads 1
	# The ring is sized by this rate, and emulation fills it far more slowly.
	start_recorder -a -F 50000
	wait_for_more wave_reads 100
	suspend_recorder
	wait_for_more wave_reads 100
	touch end-first
	wait $first
	workload --until end-second second &
	second=$!
	wait_until state_is workloads 1
	wait_for_more wave_reads 100
	kill -CONT "$recorder"
	stop_recorder
	touch end-second
	wait $second

	table pid,pc script --show samples | sort -u >pairs
	expect_match pairs ",$((0x1000))$"
	expect_match pairs ",$((0x2000))$"
	expect_no_match pairs "^($second,$((0x1000))|$first,$((0x2000)))$"
}

# While the kernel frees its memory, it still has the GPU open.
test_counts_a_process_once_however_slowly_it_exits() {
	use_gpu navi31
	sqtrace record -a -- workload --ballast 400 --samples 20 --watched "$TAPES/navi31"
	expect_status 0 sqtrace info
	expect_equal "$(grep -cE '^(Process)? +[0-9]+ workload$' out)" 1
}

test_keeps_to_the_command_and_its_children() {
	use_gpu navi31
	workload --until end --share 50 "$TAPES/navi31" &
	wait_until state_is workloads 1
	# The grandchild is an orphan by the time that it opens the GPU.
	expect_status 42 sqtrace record -e pc -- bash -c "
		( (echo \$BASHPID >child; exec workload --samples 200 --watched $TAPES/navi31) & ) | cat
		exit 42"
	touch end
	wait $!
	expect_match err 'left out [0-9,]+ samples of other processes'
	expect_equal "$(table pid report --by process)" "$(<child)"
}

test_attaches_to_a_process_until_it_ends() {
	local other

	use_gpu navi31
	workload --until end-other --share 50 "$TAPES/navi31" &
	other=$!
	workload --until end --share 50 "$TAPES/navi31" &
	local wanted=$!
	wait_until state_is workloads 2
	start_recorder -p $wanted
	wait_for_more wave_reads 300
	touch end
	expect_recorder_status 0
	touch end-other
	wait $other
	expect_equal "$(table pid report --by process)" $wanted
}

# Its files exist only in its own mount namespace, and it believes that its pid is 1.
test_follows_code_that_comes_and_goes_in_a_container() {
	use_gpu navi31
	mkdir private
	sqtrace record -e pc -- unshare --pid --fork --mount bash -c "
		mount -t tmpfs none private
		cp -r $TAPES/navi31 'private/a b' && cp -r $TAPES/navi31-prefetch private/c
		mv private/c/code_object_{1,2}.out && sed -i s/_1/_2/ private/c/load_addresses.txt
		exec workload --samples 400 --watched 'private/a b' private/c"
	expect_status 0 sqtrace info
	expect_match out '^Process +[0-9]{2,} workload'
	expect_match out 'private/a b/code_object_1.out'
	# Samples between the polls on either side of the change have no code.
	table code_object script --show samples | grep . | uniq >order
	expect_equal "$(xargs <order)" '1 2'
}

test_runs_the_command_as_the_sudo_user() {
	use_gpu navi31
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY expect_status 0 sqtrace record -e pc -- \
		grep -E '^(Uid|Gid|Groups|CapEff):' /proc/self/status
	expect_equal "$(grep -cE "^(Uid|Gid):(\s$NOBODY){4}$|^CapEff:\s0+$" out)" 3
	expect_no_match out '^Groups:.*\b0\b'
	expect_equal "$(stat -c %u:%a sqtrace.data)" $NOBODY:600
}

# The folder is root's alone.
test_every_file_belongs_to_the_sudo_user() {
	use_gpu navi31
	mkdir -m 700 private
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY expect_status 0 sqtrace record -e sqtt "${SMALL[@]}" \
		--overwrite --keep 1 --duration 1ms -o private/x.rgp
	expect_equal "$(stat -c %u:%g private/{sqtrace.data,x.rgp} | uniq)" $NOBODY:$NOBODY
}

test_replaces_a_planted_link() {
	use_gpu navi31
	echo secret >secret
	ln -s secret sqtrace.data
	ln -s secret sqtrace.data.old
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY expect_status 0 sqtrace record --duration 1ms
	expect_equal "$(<secret) $(stat -c %u secret) $(stat -c %F sqtrace.data)" 'secret 0 regular file'
}

test_reads_no_code_that_its_owner_could_not() {
	use_gpu navi31
	cp -r "$TAPES/navi31" tape
	chmod a+rx .. . tape
	chmod 600 tape/code_object_1.out
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY expect_status 0 sqtrace record -e pc -- \
		workload --samples 100 --watched tape
	expect_match err 'code_object_1.out.* is left out: its process could not open it: Permission'
	expect_match err ' 0 code objects'

	# Root's capabilities count, but not those that it has only in a namespace.
	chown $NOBODY tape/code_object_1.out
	expect_status 0 sqtrace record -e pc -- workload --samples 100 --watched tape
	expect_match err ' 1 code object'
	expect_status 0 sqtrace record -e pc -- unshare --map-root-user workload --samples 100 --watched tape
	expect_match err 'code_object_1.out.* is left out: its process could not open it: Permission'
}

test_passes_a_signal_to_the_command() {
	use_gpu navi31
	start_recorder -e pc -- sleep 600
	kill -TERM "$recorder"
	expect_recorder_status 143
	expect_status 0 sqtrace info
	expect_no_match err damage
}

test_stops_at_the_size_cap_and_lets_the_command_end() {
	use_gpu navi31
	start_recorder -e spm "${SMALL[@]}" --max-size 1M -- bash -c 'until [[ -e end ]]; do sleep 0.2; done; exit 7'
	wait_until grep -q 'wrote sqtrace.data' err
	expect_match err 'the file has reached 1(.0)? MiB'
	state_is changed 0
	touch end
	expect_recorder_status 7
}

window_numbers() {
	table window script --show status -i "$1" | sort -nu | xargs
}

test_flight_recorder_saves_its_last_windows() {
	local first last

	use_gpu navi31
	start_recorder -e sqtt,spm,pc "${SMALL[@]}" --overwrite --keep 2
	wait_for_more windows 5
	[[ ! -e sqtrace.data ]]
	kill -USR2 "$recorder"
	wait_until grep -q 'wrote sqtrace.data: 2 windows' err
	wait_for_more windows 3
	stop_recorder

	read -r first last <<<"$(window_numbers sqtrace.data.1)"
	((first > 1 && last == first + 1)) || fail "the first save has windows $first $last"
	read -r first _ <<<"$(window_numbers sqtrace.data)"
	((first > last)) || fail "the last save starts at window $first"
	expect_status 0 sqtrace info --check
}

test_records_several_gpus_or_those_chosen() {
	local address

	simctl replug navi31 gfx1201
	address=$(simctl --gpu 1 state pci_address)
	sqtrace record -a -e sqtt,pc "${SMALL[@]}" --detail-engines all -- \
		workload --gpu 1 --watched --played --samples 100 "$TAPES/gfx1201"
	expect_status 0 sqtrace info
	expect_equal "$(grep -c 'simulated \(navi31\|gfx1201\)' out)" 2
	expect_equal "$(table command report --by process)" workload
	instruction_totals >got
	instruction_totals -i "$TAPES/gfx1201" >wanted
	expect_same got wanted

	expect_status 0 sqtrace record --gpu 0 --duration 1ms
	expect_no_match err gfx1201
	RANK=3 expect_status 0 sqtrace record --gpu "$address" --duration 1ms -o 'r%q{RANK}.%h.%p.data'
	expect_no_match err navi31
	expect_match err "wrote r3\.${HOSTNAME//[()]/.}\.[0-9]+\.data"
}

test_a_recorder_for_each_gpu_shares_one_name() {
	simctl replug navi31 gfx1201
	start_recorder --gpu 0 -o both.html
	sqtrace record --gpu 1 --duration 1ms -o both.html
	[[ ! -e both.html ]]
	stop_recorder
	expect_match both.html 'simulated navi31[^"]*, and 1 more, not all alike'
	expect_status 0 sqtrace info
	expect_equal "$(grep -c 'simulated \(navi31\|gfx1201\)' out)" 2
}

run_tests
