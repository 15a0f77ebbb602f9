#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Rare programs that the agent's stacks and ranges must neither harm nor give away.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# usage: make_library NAME [FLAG...] <SOURCE
make_library() {
	"${CC:-cc}" -shared -fPIC -o "$1" -x c - -x none "${@:2}"
}

test_roctx_may_be_closed_and_opened_again() {
	use_gpu gfx90a
	make_library libmarks.so <<<'int roctxRangePop(void) { return 7; }'
	make_library plugin.so "-Wl,-rpath,$PWD" libmarks.so <<-'EOF'
		int roctxRangePop(void);
		int mark(void) { return roctxRangePop(); }
	EOF
	record 0 -- /usr/bin/python3 -c "import ctypes, _ctypes, mmap
for _ in range(2):
    plugin = ctypes.CDLL('./plugin.so', ctypes.RTLD_GLOBAL)
    assert plugin.mark() == 7
    _ctypes.dlclose(plugin._handle)
    over_its_place = [mmap.mmap(-1, mmap.PAGESIZE) for _ in range(256)]
$(<"$source_root/selftests/rocm/launch.py")" "$code"
}

# glibc then counts all the room down to the heap as stack, and the heap grows into that.
test_a_coroutine_beside_an_unlimited_stack() {
	use_gpu gfx90a
	[[ $(ulimit -Hs) == unlimited ]] || skip 'the size of the stack has a hard limit'
	ulimit -s unlimited
	make_library coroutine.so <<-'EOF'
		#include <ucontext.h>
		#include <unistd.h>
		void lying(void);
		void (*target)(void);
		__asm__(".text\nlying:\n.cfi_startproc\npush %rbp\n.cfi_def_cfa_offset 0x7ffffff0\n"
			"mov target@GOTPCREL(%rip), %rax\ncall *(%rax)\npop %rbp\nret\n.cfi_endproc");
		void enter(void (*call)(void))
		{
			ucontext_t outside, inside;

			target = call;
			getcontext(&inside);
			inside.uc_stack = (stack_t){ .ss_sp = sbrk(1 << 20), .ss_size = 1 << 20 };
			inside.uc_link = &outside;
			makecontext(&inside, lying, 0);
			swapcontext(&outside, &inside);
		}
	EOF
	record 0 -- "${hip[@]}" launch=add through=./coroutine.so
	expect_equal "$(count_log ^dispatch)" 2
}

test_a_launch_is_no_cancellation_point() {
	use_gpu gfx90a
	make_library cancel.so <<-'EOF'
		#include <pthread.h>
		void enter(void (*call)(void))
		{
			pthread_cancel(pthread_self());
			call();
			pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, 0);
		}
	EOF
	record 0 -- "${hip[@]}" launch=add through=./cancel.so launch=add
	expect_equal "$(count_log ^dispatch)" 3
}

# As threadpoolctl does. The visitor needs the GIL back before it can give up the loader's lock.
test_python_may_list_the_libraries_during_a_launch() {
	use_gpu gfx90a
	record 0 -- /usr/bin/python3 -c "$(<"$source_root/selftests/rocm/launch.py")
inside, launched = threading.Event(), threading.Event()
visit = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: inside.set() or launched.wait(5) or 1)
threading.Thread(target=ctypes.CDLL(None).dl_iterate_phdr, args=(visit, None)).start()
inside.wait()
launch(held)
launched.set()
released.hipDeviceSynchronize()" "$code"
	expect_equal "$(count_log ^dispatch)" 7
}

# PyTorch puts the user's name in that of its cache, and a path in the name of code that it makes.
test_shared_frames_have_no_folders_from_elsewhere() {
	local file name

	use_gpu gfx90a
	for file in /tmp/torchinductor_secret/model.py '<eval_with_key>.0 from /home/secret/model.py:3'; do
		record 0 -- /usr/bin/python3 -c "exec(compile(open('$source_root/selftests/rocm/launch.py').read(), '$file', 'exec'))" "$code"
		for name in out.{pb.gz,html}; do
			sqtrace convert -o "$name"
			expect_no_match <(zcat -f "$name") secret
		done
		expect_match <(zcat out.pb.gz | tr -cd '[:print:]') 'model\.py'
	done
}

run_tests
