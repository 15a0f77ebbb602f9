// SPDX-License-Identifier: MIT
#include "rocm/through.h"

#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/util.h"

/* Keeps @object from being optimized away. */
#define keep(object) __asm__ volatile("" : : "r"(object) : "memory")

static void (*target)(void);

static void plain_caller(void)
{
	target();
}

/* gcc describes a frame of changing size and strict alignment with expressions. */
static void aligned_caller(void)
{
	static volatile size_t size = 1;
	_Alignas(256) char aligned[256];

	keep(__builtin_alloca(size += 100));
	target();
	keep(aligned);
}

static void recurse(u32 depth)
{
	if (depth)
		recurse(depth - 1);
	else
		target();
}

static void deep_caller(void)
{
	recurse(100);
}

static void endless_caller(void)
{
	recurse(1000);
}

static void handle_signal(int number __maybe_unused)
{
	plain_caller();
}

static void signal_caller(void)
{
	signal(SIGUSR1, handle_signal);
	raise(SIGUSR1);
}

static void coroutine_caller(void)
{
	static char stack[MIB(1)];
	ucontext_t outside, inside;

	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inside.uc_link = &outside;
	makecontext(&inside, plain_caller, 0);
	swapcontext(&outside, &inside);
}

static void jit_caller(void)
{
	/* push %rbp; mov $1, %ebp; call *%rdi; pop %rbp; ret */
	static const u8 code[] = { 0x55, 0xbd, 1, 0, 0, 0, 0xff, 0xd7, 0x5d, 0xc3 };
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "cannot map code");
	((void (*)(void (*)(void)))memcpy(page, code, sizeof(code)))(plain_caller);
	munmap(page, sizeof(code));
}

/* Its table says that the return address lies far above any stack. */
void lying_function(void (*function)(void));
__asm__(".pushsection .text\n.type lying_function, @function\nlying_function:\n.cfi_startproc\n"
	"push %rbp\n.cfi_def_cfa_offset 0x7ffffff0\ncall *%rdi\npop %rbp\nret\n.cfi_endproc\n"
	".size lying_function, . - lying_function\n.popsection");

static void lying_caller(void)
{
	lying_function(plain_caller);
}

void call_through(const char *way, void (*function)(void))
{
	static const struct {
		const char *name;
		void (*call)(void);
	} ways[] = {
		{ "plain", plain_caller },   { "aligned", aligned_caller },
		{ "deep", deep_caller },     { "endless", endless_caller },
		{ "signal", signal_caller }, { "coroutine", coroutine_caller },
		{ "jit", jit_caller },	     { "lying", lying_caller },
	};
	void *library;

	target = function;
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		if (!strcmp(way, ways[i].name)) {
			ways[i].call();
			return;
		}
	}
	library = dlopen(way, RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
	((void (*)(void (*)(void)))dlsym(library, "enter"))(function);
	dlclose(library);
}
