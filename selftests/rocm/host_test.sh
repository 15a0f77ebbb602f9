#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Which host code launched each kernel: CPU stacks, Python's frames, ROCTx ranges and ranks.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# What stands before the kernel in the folded stacks of sqtrace.data, sorted.
host_stacks() {
	sqtrace convert -o out.folded 2>convert.err
	sed -E 's/^\[simulated[^;]*;//; s/;(add|matmul_tiled);.*//' out.folded | LC_ALL=C sort -u
}

pprof() {
	GOTOOLCHAIN=local GOFLAGS='' PPROF_TMPDIR=$PWD go tool pprof -symbolize=none "$@"
}

# usage: folded_sum [REGEX]
folded_sum() {
	grep -E "${1:-}" out.folded | awk '{ sum += $NF } END { print sum + 0 }'
}

# usage: make_library NAME FRAME_BYTES [FLAG...]: its enter() calls back through a function NAME().
make_library() {
	"${CC:-cc}" -shared -fPIC -O1 -fomit-frame-pointer -x c -o "$1.so" "${@:3}" - <<-EOF
		__attribute__((noinline)) static int $1(void (*call)(void))
		{ volatile char room[$2] = ""; call(); return *room; }
		int enter(void (*call)(void)) { return $1(call) + 1; }
	EOF
}

test_stacks_run_from_main_to_the_launch() {
	local start='main;run_thread;run_steps;launch_through;call_through'

	use_gpu gfx90a
	record 0 -- "${hip[@]}" through=plain through=aligned threads=2 launch=add
	expect_same <(host_stacks) - <<-EOF
		$start;aligned_caller;launch_add;launch
		$start;plain_caller;launch_add;launch
		run_thread;run_steps;launch
	EOF
	expect_equal "$(table name,dispatches report --by caller)" launch,4
}

# clang, unlike gcc, writes no index of its debug information.
test_names_lines_and_inlined_calls() {
	local compiler

	use_gpu gfx90a
	cat >solver.cpp <<-'EOF'
		namespace solver {
		__attribute__((always_inline)) static inline int sweep(void (*call)()) { call(); return 1; }
		template <class T> __attribute__((noinline)) T iterate(void (*call)())
		{
			return sweep(call) + 1;
		}
		}
		extern "C" int enter(void (*call)()) { return solver::iterate<int>(call) + 1; }
	EOF
	for compiler in g++ clang++-22; do
		$compiler -shared -fPIC -O1 -g -o solver.so solver.cpp
		record 0 -- "${hip[@]}" through=./solver.so
		expect_match <(host_stacks) ';enter;solver::iterate<int>;(solver::)?sweep;launch_add;'
		sqtrace convert -o out.pb.gz
		expect_match <(pprof -top -lines out.pb.gz) 'solver::iterate<int> solver.cpp:5$'
	done
}

test_a_stack_that_cannot_be_followed_says_so() {
	use_gpu gfx90a
	record 0 -- "${hip[@]}" through={jit,lying,signal,coroutine,endless}
	expect_equal "$(count_log ^dispatch)" 5
	expect_same <(host_stacks | sed -E 's/(recurse;){100,}/recurse...;/') - <<-EOF
		[unknown]
		[unknown];handle_signal;plain_caller;launch_add;launch
		[unknown];lying_function;plain_caller;launch_add;launch
		[unknown];plain_caller;launch_add;launch
		[unknown];recurse...;launch_add;launch
	EOF
}

# Each library takes the address of the one before it.
test_libraries_come_and_go() {
	use_gpu gfx90a
	make_library first 16
	make_library other 48
	make_library stripped 16 -s
	record 0 -- "${hip[@]}" launch=add through=./{first,other,stripped}.so
	rm ./*.so
	host_stacks >got
	expect_match got '^main;.*;call_through;enter;first;launch_add;launch$'
	expect_match got '^main;.*;call_through;enter;other;launch_add;launch$'
	expect_match got '^main;.*;call_through;enter;stripped\.so\+0x[0-9a-f]+;launch_add;launch$'
}

test_a_replaced_file_gives_no_wrong_names() {
	use_gpu gfx90a
	make_library first 16 -Wl,--build-id
	make_library other 48 -Wl,--build-id
	# shellcheck disable=SC2016 # The inner shell expands them.
	record 0 -- sh -c 'LD_PRELOAD=$LD_PRELOAD:$PWD/first.so exec "$@"' - \
		"${hip[@]}" 'shell=mv other.so first.so' "through=$PWD/first.so"
	host_stacks >got
	expect_match got 'call_through;first\.so\+0x[0-9a-f]+;first\.so\+0x[0-9a-f]+;launch_add'
}

test_ranges_nest_in_the_order_in_which_they_began() {
	use_gpu gfx90a
	machine=(--extra-ms 2)
	record 0 --no-call-graph -- "${hip[@]}" launch=add push=step times=2 launch=add start=load \
		'push=a;b' times=3 launch=matmul_tiled pop stop pop push=step launch=add pop \
		start=epoch push=step times=2 launch=add threads=1 times=2 launch=add
	expect_equal "$(table name,dispatches,depth report --by range)" \
		'step,6,0 load,3,1 a;b,3,2 epoch,4,0 step,2,1 [no range],1,0'
	expect_equal "$(table name report --by range --limit 2)" 'step epoch'
	expect_equal "$(table path,kernel report --by range -k matmul)" 'step, step > load, step > load > a;b,matmul_tiled'
	expect_match <(host_stacks) '^\[unknown\];step;load;a,b$'
	sqtrace report --by caller >out 2>&1
	expect_match out 'no launch has a CPU stack'
}

test_a_roctx_that_python_opens_privately_still_gets_its_calls() {
	use_gpu gfx90a
	"${CC:-cc}" -shared -fPIC -I "$source_root/libuser" -I "$source_root/selftests" \
		-Wl,-soname,libroctx64.so.4 -o libroctx64.so.4 "$source_root/selftests/rocm/roctx.c"
	"${CC:-cc}" -shared -fPIC -o marks.so "-Wl,-rpath,$PWD" -x c - -x none libroctx64.so.4 <<-'EOF'
		int roctxRangePushA(const char *name);
		int begin(void) { return roctxRangePushA("private"); }
	EOF
	record 0 -- /usr/bin/python3 -c "import ctypes; ctypes.CDLL('./marks.so').begin()
$(<"$source_root/selftests/rocm/launch.py")" "$code"
	expect_match out '^roctx push private$'
	expect_match <(table name,dispatches report --by range) '^private,4 '
}

test_all_gpu_time_is_counted_once() {
	local total traced

	use_gpu gfx90a
	record 0 -- "${hip[@]}" push=solve times=9 launch=matmul_tiled pop times=4 launch=add fill
	total=$(($(table total_ns report --by kernel | tr ' ' +)))
	expect_equal "$(($(table duration_ns report --by caller | tr ' ' +)))" "$total"
	expect_equal "$(($(table duration_ns report --by range | tr ' ' +)))" "$total"
	host_stacks >/dev/null
	expect_equal "$(folded_sum)" "$total"
	expect_equal "$(folded_sum ';solve;')" "$(table total_ns report --by kernel -k matmul)"
	traced=$(($(folded_sum ';solve;') - $(folded_sum ';solve;.*estimated')))
	((traced * 9 > $(folded_sum ';solve;') * 95 / 100 && traced * 9 < $(folded_sum ';solve;') * 105 / 100))
	expect_match out.folded ';main;.*;launch;solve;matmul_tiled;matmul_tiled matmul.cl:[0-9]+;0x[0-9a-f]+ s_waitcnt.*;\[wait_load\] [0-9]+$'
	expect_match out.folded ';fill;__amd_rocclr_fillBuffer[A-Za-z]*;\[not traced\] [0-9]+$'

	expect_match <(sqtrace report) '^Called by +launch in hip_app[.c:0-9]*, inside the range "solve"$'

	sqtrace convert -o out.pb.gz
	pprof -top -cum -unit=ns out.pb.gz >top
	expect_match top " ${total}ns +100% +main\$"
	expect_match top " $(folded_sum ';solve;')ns +[0-9.]+% +solve\$"

	sqtrace convert -o out.html
	expect_match out.html "\"unit\":\"GPU time\".*\[\"main\",[0-9]+,$total,"
	expect_match out.html "\[\"solve\",\"range\",$(folded_sum ';solve;'),"
}

# One range for each step would make a table as long as the run.
test_very_many_ranges_lose_no_time() {
	use_gpu gfx90a
	cat >steps.py <<-EOF
		$(<"$source_root/selftests/rocm/launch.py")
		for step in range(66000):
		    ctypes.pythonapi.roctxRangePushA(b"step %d" % step)
		    without_gil()
		    ctypes.pythonapi.roctxRangePop()
		released.hipDeviceSynchronize()
	EOF
	record 0 -- /usr/bin/python3 steps.py "$code"
	expect_equal "$(table name,dispatches report --by range --limit 1)" '[other ranges],464'
	expect_match <(host_stacks) ';launch;\[other ranges\]$'
	expect_equal "$(folded_sum)" "$(table total_ns report --by kernel)"
	(($(wc -l <out.folded) < 50000))
}

test_samples_have_callers_too() {
	use_gpu gfx942
	machine=(--samples)
	record_hsa 0 --via rocm -e pc -- times=3 launch=add run=add
	expect_match <(host_stacks) '^main;'
	expect_equal "$(folded_sum ';0x[0-9a-f]+ ')" "$(table total_ns report --by kernel)"
}

test_shared_files_name_no_folder_of_the_user() {
	use_gpu gfx90a
	mkdir -p secret/project
	cp "$source_root/selftests/rocm/launch.py" secret/project
	record 0 -- /usr/bin/python3 "$PWD/secret/project/launch.py" "$code"
	expect_match <(table file report --by caller) secret/project/launch.py
	for name in out.{folded,pb.gz,html,json}; do
		HOME=$PWD/secret sqtrace convert -o "$name"
		expect_no_match <(zcat -f "$name") secret
	done
}

# SQTRACE_PYTHONS may list others.
test_python_frames() {
	local python line

	use_gpu gfx90a
	line=$(grep -n hipModuleLaunchKernel "$source_root/selftests/rocm/launch.py" | cut -d: -f1)
	for python in ${SQTRACE_PYTHONS:-/usr/bin/python3}; do
		record 0 -- "$python" "$source_root/selftests/rocm/launch.py" "$code"
		# Only from 3.11 on does a name include its class. Another thread's frames need the GIL.
		expect_same <(host_stacks | sed -E 's/(Thread|main\.<locals>)\.//g' | LC_ALL=C sort) - <<-EOF
			<module>;main;<genexpr>;without_gil;launch
			<module>;main;größe;launch
			[unknown]
			_bootstrap;_bootstrap_inner;run;größe;launch
		EOF
		expect_equal "$(table name,dispatches,line report --by caller)" \
			"launch,5,$line [unknown],1,"
	done
}

test_a_library_launches_for_its_caller() {
	use_gpu gfx90a
	mkdir -p site-packages/torch
	sed '$d' "$source_root/selftests/rocm/launch.py" >site-packages/torch/nn.py
	printf '%s\n' 'from torch import nn' 'def train(): nn.main()' 'train()' >model.py
	PYTHONPATH=site-packages record 0 -- /usr/bin/python3 model.py "$code"
	expect_match <(table name,dispatches,line report --by caller) '^train,4,2 '
}

test_four_ranks_under_mpirun_make_one_report() {
	use_gpu gfx90a
	# shellcheck disable=SC2016 # The inner shell expands them.
	expect_status 0 on_gpu mpirun --allow-run-as-root --oversubscribe --mca plm isolated \
		--mca oob_tcp_if_include lo -n 4 sqtrace record -- sh -c \
		'exec "$@" push=step times=$((OMPI_COMM_WORLD_RANK + 1)) launch=add pop' - "${hip[@]}"
	expect_equal "$(table pid report --by process | wc -w)" 4
	expect_equal "$(table name,dispatches report --by caller)" launch,10
	expect_equal "$(table name,dispatches report --by range)" step,10
	expect_equal "$(table launches,dispatches report --by kernel)" 10,4
	expect_equal "$(host_stacks)" 'main;run_thread;run_steps;launch;step'
}

run_tests
