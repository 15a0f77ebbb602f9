#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The agent never harms the program, and never fails in silence.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# usage: expect_same_dispatches COMMAND...: the GPU runs the same, in order, with and without.
expect_same_dispatches() {
	on_gpu "$@" >/dev/null
	grep ^dispatch gpu.log >plain
	record 0 -- "$@"
	grep ^dispatch gpu.log >recorded
	expect_same recorded plain
}

test_links_the_c_library_alone_and_shows_only_its_hooks() {
	[[ -z ${SANITIZE:-} ]] || skip "a sanitized agent links the sanitizers"
	readelf -d "$build/libsqtrace-agent.so" | grep NEEDED >needed
	expect_equal "$(grep -cvE '\[(libc|ld-linux[^.]*)\.so' needed)" 0
	nm -D --defined-only "$build/libsqtrace-agent.so" | cut -d' ' -f3 >symbols
	expect_equal "$(grep -v ^roctx symbols | LC_ALL=C sort | paste -sd ' ')" 'HSA_AMD_TOOL_PRIORITY OnLoad OnUnload'
}

# The ring holds 64 packets, and a launch with a signal takes two.
check_full_ring() {
	local steps=() round

	for round in 1 2 3 4 5 6; do
		steps+=(times=70 launch=add "times=$round" launch=matmul_tiled times=70 "run=$SCALE")
	done
	expect_same_dispatches "${hsa[@]}" init queue "load=$code" "${steps[@]}"
	expect_sound_trace
}

test_keeps_the_order_on_a_full_ring() {
	use_gpu gfx90a
	check_full_ring
	use_gpu gfx90a new
	check_full_ring
}

test_graphs() {
	use_gpu gfx1100
	expect_same_dispatches "${hip[@]}" times=4 graph=add
	expect_equal "$(wc -l <plain) $(traced_launches)" '4 2'
}

# HIP reads the time from the launch's own signal, which the agent has replaced.
test_the_programs_own_timing_stays_true() {
	use_gpu gfx1100
	machine=(--extra-ms 20)
	record 0 -- "${hip[@]}" timed=add timed=add timed=add
	expect_equal "$(grep -cE '^elapsed 2000[0-9]$' out)" 3
}

test_keeps_the_exit_status_and_signals() {
	use_gpu gfx90a
	record_hsa 7 -- run=add exit=7
	expect_sound_trace
	# shellcheck disable=SC2016 # The program's shell expands it.
	record_hsa 0 -- times=3 run=add 'shell=grep -lx "sqtrace agent" /proc/$PPID/task/*/comm |
		sed s/comm/status/ | xargs grep -h SigBlk >masks || true'
	expect_match masks 'SigBlk:.fffffffe7ffbfeff'
	expect_no_match masks 'SigBlk:.0'
}

test_saves_a_trace_that_is_running_at_exit() {
	use_gpu gfx90a
	machine=(--extra-ms 200)
	record_hsa 0 -- launch=add exit=0
	expect_sound_trace
	record_hsa 0 -- launch=add destroy-queue shut-down
	expect_sound_trace
}

# A launch that is to be traced waits until the trace before it has been saved.
test_a_crash_keeps_the_earlier_traces() {
	use_gpu gfx90a
	for signal in 9 6; do
		record_hsa $((128 + signal)) --skip 0 -- launch=add "launch=$SCALE" run=matmul_tiled "kill=$signal"
		[[ $(traced_launches) == '1 2'* ]]
		expect_match err 'ended by a signal.*last launches may be missing'
		expect_sound_trace
	done
}

test_the_program_outlives_the_recorder() {
	use_gpu gfx90a
	# shellcheck disable=SC2016 # The inner shells expand them.
	expect_status 0 on_gpu bash -c '"$@" & echo $! >recorder; wait; until [[ -e finished ]]; do sleep 0.05; done' - \
		sqtrace record -- "${hsa[@]}" init queue "load=$code" run=add shell='
		until sqtrace report --by instruction 2>/dev/null | grep -q s_waitcnt; do sleep 0.05; done
		kill -9 $(cat recorder)' run=add "times=100" "run=$SCALE" touch=finished
	expect_equal "$(count_log ^dispatch) $(traced_launches)" '102 1'
	expect_match table.err 'cut short'
}

test_a_log_that_cannot_be_written_stops_only_the_recording() {
	use_gpu gfx90a
	# The simulator's own log would pass the limit too.
	machine=(--log /dev/null)
	record_hsa 5 --skip 0 -- run=add "run=$SCALE" limit-file-size=1000 times=50 run=matmul_tiled exit=5
	expect_match err 'damage: hsa_app: the agent cannot write its log \(File too large\)'
	expect_status 3 sqtrace info --check
	expect_match err 'cannot write its log'
}

test_a_corrupt_log_costs_only_its_rest() {
	use_gpu gfx90a
	record_hsa 0 --skip 0 -- run=add "run=$SCALE" 'shell=yes | head -c 999 | tee -a ./*.parts-*/0.log' run=matmul_tiled
	expect_match err "agent's log is corrupt"
	expect_equal "$(count_log ^dispatch)" 3
	[[ $(traced_launches) == 1* ]]
}

# The second launch waits for the first one's trace, which waits for a step after the second.
test_never_deadlocks() {
	use_gpu gfx90a
	record_hsa 0 -- close-gate launch=add "launch=$SCALE" times=100 launch=add open-gate sync
	expect_equal "$(count_log ^dispatch) $(list_launches | wc -l)" '102 102'
	expect_match err 'no instructions of blas::scale were traced: an earlier trace kept the GPU busy'
}

# The judge counts any trace that is started over another.
test_threads_and_queues_take_turns() {
	use_gpu gfx90a
	machine=(--extra-ms 5)
	record 0 --count 6 -- "${hip[@]}" threads=4 times=20 launch=add times=20 "launch=$SCALE"
	expect_equal "$(count_log ^dispatch) $(table windows info)" '160 12'
	expect_sound_trace
}

test_several_gpus() {
	use_gpu gfx90a,gfx90a
	record 0 -- "${hip[@]}" gpu=1 times=2 launch=add gpu=0 times=2 launch=add
	expect_equal "$(table devices,windows info) $(traced_launches)" '2,2 2 4'
	expect_sound_trace
}

test_processes_and_recorders_take_turns() {
	use_gpu gfx90a
	machine=(--extra-ms 20)
	local program="hsa_app init queue load=$code times=5 run=add"

	record 0 --count 4 -- sh -c "$program & $program; wait"
	expect_equal "$(table pid report --by process | wc -w) $(table windows info)" '2 8'
	expect_status 0 on_gpu sh -c "for name in a b; do sqtrace record --count 4 -o \$name.data -- $program & done; wait"
	expect_equal "$(table windows info -i a.data -i b.data)" 8
}

test_fork_exec_and_restart() {
	use_gpu gfx90a new
	local start=(init queue "load=$code")

	machine=(--extra-ms 20)
	record 0 -- "${hsa[@]}" fork "${start[@]}" launch=add fork run=add shut-down "${start[@]}" "run=$SCALE" \
		run=add exec hsa_app "${start[@]}" run=matmul_tiled
	expect_no_match err damage
	[[ $(table kernel report --by kernel | tr ' ' '\n' | sort | paste -sd ' ') == 'add blas::scale'*matmul_tiled ]]
	expect_status 0 sqtrace info --check
}

test_a_runtime_that_python_opens_privately() {
	use_gpu gfx1201
	cat >fill.py <<-'EOF'
		import ctypes, os
		# ROCr then finds the agent by a symbol's name, which ASan makes the end of a longer one.
		if not os.environ.get("SANITIZE"):
		    del os.environ["HSA_TOOLS_LIB"]
		hip = ctypes.CDLL(os.environ["ROCM_PATH"] + "/lib/libamdhip64.so", ctypes.RTLD_LOCAL)
		memory, size = ctypes.c_void_p(), ctypes.c_size_t(1 << 20)
		assert hip.hipMalloc(ctypes.byref(memory), size) == 0
		assert hip.hipMemset(memory, 0, size) == hip.hipDeviceSynchronize() == 0
	EOF
	record 0 --kernel fill -- /usr/bin/python3 fill.py
	expect_match <(table kernel report --by kernel) __amd_rocclr_fillBuffer
	expect_sound_trace
}

test_the_queue_call_of_rocm_10() {
	use_gpu gfx942
	HSA_TOOLS_LIB=$build/rocm/librocm10.so record 0 -- "${hsa[@]}" init queue=rocm10 "load=$code" run=add
	expect_sound_trace
	expect_match gpu.log '^priority 11$'
	expect_match gpu.log '^cu_mask 0xff00ff$'
}

test_the_cooperative_queue_is_shared() {
	use_gpu gfx90a new
	record 0 -- "${hsa[@]}" init "load=$code" queue=cooperative queue=cooperative destroy-queue run=add \
		destroy-queue queue=cooperative run=add destroy-queue shut-down
	expect_equal "$(traced_launches)" 2
}

test_says_why_nothing_was_recorded() {
	use_gpu gfx90a
	echo earlier >sqtrace.data
	# shellcheck disable=SC2016 # The inner shell expands it.
	record 1 -- sh -c 'LD_PRELOAD=${LD_PRELOAD%:*} HSA_TOOLS_LIB= exec "$@"' - "${hsa[@]}" init queue "load=$code" run=add
	expect_match err 'agent was not loaded.*run sqtrace inside'
	record 1 -- "${hsa[@]}" init
	expect_match err 'saw no queue.*--via rocprofv3'
	record_hsa 1 -- sync
	expect_match err 'launched no kernel'
	expect_equal "$(<sqtrace.data)" earlier

	[[ -e /dev/kfd ]] && return
	expect_status 1 sqtrace record --via rocm -- touch ran
	expect_match err 'cannot open /dev/kfd.*pass the device through'
	[[ ! -e ran ]]
}

test_needs_its_library() {
	use_gpu gfx90a
	mkdir alone 'a b'
	cp "$build/sqtrace" alone
	expect_status 1 on_gpu alone/sqtrace record --via rocm -- true
	expect_match err 'libsqtrace-agent.so is neither in .*install sqtrace again'
	cp "$build/sqtrace" "$build/libsqtrace-agent.so" 'a b'
	expect_status 1 on_gpu 'a b/sqtrace' record --via rocm -- true
	expect_match err 'cannot be preloaded; install sqtrace under a path without spaces'
}

test_doctor_traces_a_kernel_without_root() {
	local as=()

	use_gpu gfx90a
	# Another user may be unable to reach the build.
	cp "$build"/{sqtrace,libsqtrace-agent.so,kfd/simkfd,kfd/libsimkfd.so} .
	chmod a+x ..
	chmod a+rwx .
	((EUID)) || as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	simkfd=("${as[@]}" ./simkfd)
	expect_status 0 on_gpu ./sqtrace doctor --self-test --format csv
	expect_match out '^routes,via_rocm,,ok,'
	expect_match out '^self_test,rocm,0,ok,"[0-9]+ waves of a HIP kernel, [1-9]'
	machine=(--write-errors 0xff)
	expect_status 3 on_gpu ./sqtrace doctor --self-test --format csv
	expect_match out '^self_test,rocm,0,failed,'
}

run_tests
