// SPDX-License-Identifier: MIT
/* Following a process's code list. This process is the one followed, and it lies in many ways. */
#include "unit/support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/origin.h"
#include "record/process/watch.h"
#include "record/system.h"
#include "unit/code/code_support.h"

#define SINCE 7
#define SLOTS 4
#define STACK_BYTES KIB(256)

static struct fixture {
	struct heard heard;
	struct capture capture;
	struct code_store store;
	struct loader loader;
	struct r_debug anchor;
	struct link_map links[SLOTS];
	char uris[SLOTS][512];
	struct buffer code[2];
} f;

static int set_up(void **state __maybe_unused)
{
	f = (struct fixture){ .store = { .capture = &f.capture, .keep = true } };
	heard_init(&f.heard);
	add_relocatable(&f.code[0], 0, 64, 1);
	add_relocatable(&f.code[1], 0, 64, 2);
	assert_ok(origin_add_local(&f.capture, "", "", &f.heard.diag), &f.heard.diag);
	assert_ok(loader_open(&f.loader, (u32)getpid(), 0, SINCE, &f.heard.diag), &f.heard.diag);
	f.loader.anchor = (uintptr_t)&f.anchor;
	return 0;
}

static int tear_down(void **state __maybe_unused)
{
	loader_close(&f.loader);
	code_store_free(&f.store);
	capture_free(&f.capture);
	buffer_free(&f.code[0]);
	buffer_free(&f.code[1]);
	return 0;
}

/* Makes @slot the list's last entry. */
__printf(3, 4) static void list(u32 slot, u64 base, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(f.uris[slot], sizeof(f.uris[slot]), format, arguments);
	va_end(arguments);
	f.links[slot] = (struct link_map){ .l_addr = base, .l_name = f.uris[slot] };
	*(slot ? &f.links[slot - 1].l_next : &f.anchor.r_map) = &f.links[slot];
}

static void list_memory(u32 slot, u64 base, const struct buffer *code)
{
	list(slot, base, "memory://1#offset=%p&size=%zu", (void *)code->bytes, code->size);
}

static void poll_list(void)
{
	assert_ok(loader_poll(&f.loader, &f.store, &f.heard.diag), &f.heard.diag);
}

static const struct code_load *load(u32 index)
{
	assert_in_range(index + 1, 1, f.capture.loads.count);
	return &f.capture.loads.items[index];
}

static void finds_exported_symbols(void **state __maybe_unused)
{
	assert_int_equal(remote_find_symbol(&f.loader.remote, "_cmocka_run_group_tests"),
			 (uintptr_t)dlsym(RTLD_DEFAULT, "_cmocka_run_group_tests"));
	assert_int_equal(remote_find_symbol(&f.loader.remote, "_amdgpu_r_debug"), 0);
	assert_false(remote_has_ended(&f.loader.remote));
}

#define DECOYS 256

/* Maps files whose dynamic sections go on and on, low down so that they are searched first. */
static void gives_up_among_decoy_libraries(void **state __maybe_unused)
{
	static struct decoy {
		Elf64_Ehdr header;
		Elf64_Phdr segments[2];
		Elf64_Dyn entries[1024];
	} decoy = {
		.header = { .e_ident = ELFMAG,
			    .e_phoff = offsetof(struct decoy, segments),
			    .e_phnum = ARRAY_SIZE(decoy.segments) },
		.segments = { { .p_type = PT_LOAD },
			      { .p_type = PT_DYNAMIC,
				.p_vaddr = offsetof(struct decoy, entries) } },
	};
	void *maps[DECOYS];
	int fd;

	decoy.header.e_ident[EI_CLASS] = ELFCLASS64;
	for (size_t i = 0; i < ARRAY_SIZE(decoy.entries); i++)
		decoy.entries[i].d_tag = DT_NEEDED;
	write_file(scratch_path("decoy.so"), &decoy, sizeof(decoy));
	fd = open(scratch_path("decoy.so"), O_RDONLY);
	for (uintptr_t i = 0; i < DECOYS; i++) {
		if (i == DECOYS / 4)
			assert_true(
				remote_find_symbol(&f.loader.remote, "_cmocka_run_group_tests"));
		maps[i] = mmap((void *)(MIB(256) + i * KIB(64)), sizeof(decoy), PROT_READ,
			       MAP_PRIVATE, fd, 0);
		assert_ptr_not_equal(maps[i], MAP_FAILED);
	}
	assert_false(remote_find_symbol(&f.loader.remote, "_cmocka_run_group_tests"));
	for (size_t i = 0; i < DECOYS; i++)
		munmap(maps[i], sizeof(decoy));
	close(fd);
}

static void fetches_files_and_memory_and_keeps_each_content_once(void **state __maybe_unused)
{
	struct buffer bundle = {};

	buffer_extend(&bundle, 100);
	buffer_add(&bundle, f.code[0].bytes, f.code[0].size);
	write_file(scratch_path("a b#.so"), bundle.bytes, bundle.size);
	write_file(scratch_path("code_object_9.out"), f.code[1].bytes, f.code[1].size);
	buffer_free(&bundle);
	list(0, 0x1000, "file://%s#offset=100&size=%zu", scratch_path("a%%20b%%23.so"),
	     f.code[0].size);
	list_memory(1, 0xffff800000002000, &f.code[0]);
	list(2, 0x3000, "file://%s", scratch_path("code_object_9.out"));
	poll_list();
	poll_list();

	assert_string_equal(f.heard.text, "");
	assert_int_equal(f.capture.objects.count, 2);
	assert_memory_equal(f.capture.objects.items[0].source.memory, f.code[0].bytes,
			    f.code[0].size);
	assert_int_equal(f.capture.objects.items[1].number, 9);
	assert_int_equal(f.capture.loads.count, 3);
	assert_int_equal(load(1)->object, 0);
	assert_int_equal(load(1)->base, 0x800000002000);
	assert_int_equal(load(1)->time, SINCE);
}

static void gives_a_doubtful_interval_to_neither_object(void **state __maybe_unused)
{
	u64 polled;

	list_memory(0, 0x1000, &f.code[0]);
	poll_list();
	polled = f.loader.polled;
	f.anchor.r_state = RT_ADD;
	list_memory(0, 0x1000, &f.code[1]);
	poll_list();
	assert_int_equal(f.capture.loads.count, 1);

	f.anchor.r_state = RT_CONSISTENT;
	poll_list();
	assert_true(load(1)->unload && load(1)->object == 0 && load(1)->time == polled);
	assert_true(!load(2)->unload && load(2)->object == 1);
	assert_in_range(load(2)->time, f.loader.polled + 1, monotonic_ns());
}

/* The recorder may be preempted as a poll begins, and the code may run on meanwhile. */
static void keeps_code_until_the_end_of_the_poll_that_misses_it(void **state __maybe_unused)
{
	list_memory(0, 0x1000, &f.code[0]);
	poll_list();
	f.anchor.r_map = NULL;
	poll_list();
	assert_true(load(1)->unload);
	assert_in_range(load(1)->time, f.loader.polled + 1, monotonic_ns());
}

static void expect_broken_list(struct link_map *after_third, const char *complaint)
{
	for (u32 slot = 0; slot < 3; slot++)
		list_memory(slot, 0x1000 * slot, &f.code[0]);
	f.links[2].l_next = after_third;
	for (int i = 0; i < 4; i++)
		poll_list();
	assert_int_equal(f.heard.counts[DIAG_WARNING], 1);
	assert_contains(f.heard.text, complaint);
	assert_int_equal(f.capture.loads.count, 3);
}

static void survives_a_cyclic_list(void **state __maybe_unused)
{
	expect_broken_list(&f.links[1], "is cyclic");
}

static void survives_a_wild_pointer(void **state __maybe_unused)
{
	expect_broken_list((struct link_map *)8, "cannot be read");
}

static void expect_left_out(const char *reason)
{
	heard_init(&f.heard);
	poll_list();
	poll_list();
	assert_int_equal(f.heard.counts[DIAG_WARNING], 1);
	assert_contains(f.heard.text, reason);
	assert_int_equal(f.capture.objects.count + f.capture.loads.count, 0);
}

static void leaves_out_what_is_not_code(void **state __maybe_unused)
{
	const char *fifo = scratch_path("fifo"), *text = scratch_path("text");

	assert_int_equal(mkfifo(fifo, 0600), 0);
	write_file(text, "private", strlen("private"));

	list(0, 0, "file://%s", fifo);
	expect_left_out("not a regular file");
	list(0, 0, "file://%s", scratch_path("."));
	expect_left_out("not a regular file");
	list(0, 0, "file://%s", scratch_path("absent"));
	expect_left_out("No such file");
	list(0, 0, "file://%s", text);
	expect_left_out("not an AMDGPU code object");
	list(0, 0, "file://%s#offset=4&size=18446744073709551615", text);
	expect_left_out("beyond the end");
	list(0, 0, "memory://1#offset=%p&size=0x100000000", (void *)f.code[0].bytes);
	expect_left_out("over the limit");
	list(0, 0, "memory://1#offset=8&size=100");
	expect_left_out("cannot read it");
	list(0, 0, "file://%s%%00x", text);
	expect_left_out("not understood");
	list(0, 0, "file://relative#size");
	expect_left_out("not understood");
}

static void reads_only_so_much_in_one_poll(void **state __maybe_unused)
{
	f.loader.max_bytes = f.code[0].size;
	for (u32 slot = 0; slot < 3; slot++)
		list_memory(slot, 0x1000 * slot, &f.code[0]);
	poll_list();
	assert_int_equal(f.capture.loads.count, 2);
	assert_contains(f.heard.text, "over its limit");

	/* A program may load the same code again and again. */
	list_memory(3, 0x3000, &f.code[0]);
	poll_list();
	assert_int_equal(f.capture.loads.count, 3);
}

static void warns_only_so_often(void **state __maybe_unused)
{
	for (u64 base = 0; base < 2 * LOADER_MAX_WARNINGS; base++) {
		list(0, base, "nonsense");
		poll_list();
	}
	assert_int_equal(f.heard.counts[DIAG_WARNING], LOADER_MAX_WARNINGS + 1);
	assert_contains(f.heard.text, "no further warning");
}

/* The first poll is the slow one, since it searches for the list. */
static void takes_no_rest_after_one_slow_poll(void **state __maybe_unused)
{
	struct watch watch = { .gpus = &(struct gpu_list){},
			       .code = f.store,
			       .next_search = UINT64_MAX };
	struct diag *diag = &f.heard.diag;

	assert_non_null(vec_push(&watch.loaders));
	assert_ok(loader_open(watch.loaders.items, (u32)getpid(), 0, SINCE, diag), diag);
	assert_ok(watch_refresh(&watch, SINCE, diag), diag);
	assert_true(watch.loaders.items[0].next_search);
	assert_true(watch.next_poll <= monotonic_ns());
	watch_free(&watch);
}

/* A child that is followed. At the first byte on its socket it takes a step, and becomes cat. */
struct child {
	pid_t pid;
	int socket;
	struct remote remote;
};

static void start_child(struct child *child, void (*step)(void))
{
	int sockets[2];
	char byte;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
	child->pid = fork();
	if (!child->pid) {
		close(sockets[0]);
		dup2(sockets[1], STDIN_FILENO);
		dup2(sockets[1], STDOUT_FILENO);
		if (read(STDIN_FILENO, &byte, 1) == 1 && step)
			step();
		execlp("cat", "cat", NULL);
		_exit(1);
	}
	close(sockets[1]);
	child->socket = sockets[0];
	assert_ok(remote_open(&child->remote, (u32)child->pid, &f.heard.diag), &f.heard.diag);
}

static int try_file(const struct child *child, const char *path)
{
	int fd = remote_open_file(&child->remote, path, &f.heard.diag);

	return fd < 0 ? fd : close(fd);
}

static int wait_for_hang_up(void *unused __maybe_unused)
{
	return poll(&(struct pollfd){ .fd = STDIN_FILENO }, 1, -1);
}

static void leave_a_sibling(void)
{
	static _Alignas(16) char stack[STACK_BYTES];

	clone(wait_for_hang_up, stack + sizeof(stack), CLONE_VM, NULL);
}

static void expect_no_file_after_exec(void (*step)(void), bool memory_goes)
{
	struct child child;
	char echo;

	start_child(&child, step);
	assert_int_equal(try_file(&child, "/bin/sh"), 0);
	assert_int_equal(write(child.socket, "12", 2), 2);
	assert_int_equal(read(child.socket, &echo, 1), 1);
	assert_int_equal(remote_has_ended(&child.remote), memory_goes);
	assert_int_equal(try_file(&child, "/bin/sh"), -ESRCH);
	close(child.socket);
	waitpid(child.pid, NULL, 0);
	remote_close(&child.remote);
}

/* The new program might be setuid, and a sibling might still write the old one's list. */
static void opens_no_file_for_a_program_that_was_replaced(void **state __maybe_unused)
{
	expect_no_file_after_exec(NULL, true);
	expect_no_file_after_exec(leave_a_sibling, false);
}

#define test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(finds_exported_symbols),
		test(gives_up_among_decoy_libraries),
		test(fetches_files_and_memory_and_keeps_each_content_once),
		test(gives_a_doubtful_interval_to_neither_object),
		test(keeps_code_until_the_end_of_the_poll_that_misses_it),
		test(survives_a_cyclic_list),
		test(survives_a_wild_pointer),
		test(leaves_out_what_is_not_code),
		test(reads_only_so_much_in_one_poll),
		test(warns_only_so_often),
		test(takes_no_rest_after_one_slow_poll),
		test(opens_no_file_for_a_program_that_was_replaced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
