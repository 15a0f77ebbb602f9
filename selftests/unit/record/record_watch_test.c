// SPDX-License-Identifier: MIT
/* Whose a sample is, while a PASID changes hands between the recorder's steps. */
#include "unit/support.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "code/pasid_index.h"
#include "record/origin.h"
#include "record/process/watch.h"
#include "record/system.h"

#define PASID 0x8000
#define PROGRAMS 4
#define POLLS 2000
/* From one drain of the ring to the end of the next poll. */
#define WAVES_IN_DOUBT 3

struct wave {
	u64 time;
	u32 pid;
};

static struct {
	u64 random;
	pid_t programs[PROGRAMS]; /* real ones, since the watch reads their memory */
	u32 owner;		  /* a pid, or 0 */
	bool owner_seen;
	u64 changes;
	VEC(struct wave) waves;
} gpu;

/* Later than any time that was read before, and earlier than any after, however coarse the clock. */
static u64 distinct_time(void)
{
	u64 before = monotonic_ns(), time;

	while ((time = monotonic_ns()) == before)
		;
	while (monotonic_ns() == time)
		;
	return time;
}

/* A program that no search has seen is a stated limit, so each stays until one has. */
static void let_time_pass(void)
{
	if ((!gpu.owner || gpu.owner_seen) && !random_below(&gpu.random, 8)) {
		u32 next = random_below(&gpu.random, PROGRAMS + 1);

		gpu.owner = next < PROGRAMS ? (u32)gpu.programs[next] : 0;
		gpu.owner_seen = false;
		gpu.changes++;
	}
	if (gpu.owner) {
		assert_non_null(vec_push(&gpu.waves));
		*vec_last(&gpu.waves) = (struct wave){ .time = distinct_time(), .pid = gpu.owner };
	}
}

/* These three stand in for record/process/clients.c. */
int clients_find(struct client_list *list, const struct gpu_list *gpus __maybe_unused,
		 const struct process_scope *scope __maybe_unused, struct diag *diag __maybe_unused)
{
	list->clients.count = 0;
	if (gpu.owner) {
		assert_non_null(vec_push(&list->clients));
		*list->clients.items = (struct gpu_client){ .pid = gpu.owner, .pasid = PASID };
	}
	return 0;
}

bool client_is_exiting(u32 pid __maybe_unused)
{
	return false;
}

u64 clients_fingerprint(const struct gpu_list *gpus __maybe_unused)
{
	return gpu.changes;
}

static pid_t start_program(void)
{
	pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pause();
		_exit(0);
	}
	assert_true(pid > 0);
	return pid;
}

/* The recorder's steps, in its order: drain the ring, refresh, then sift what was drained. */
static void record(struct watch *watch, struct diag *diag)
{
	u64 drained = 0;
	u32 sifted = 0;

	for (u32 poll = 0; poll < POLLS; poll++) {
		u64 since = drained;
		u32 in_ring;

		let_time_pass();
		drained = monotonic_ns();
		in_ring = gpu.waves.count;
		let_time_pass();
		if (in_ring > sifted)
			assert_ok(watch_notice(watch, 0, PASID, diag), diag);
		assert_ok(watch_refresh(watch, since, diag), diag);
		gpu.owner_seen = true;

		for (; sifted < in_ring; sifted++)
			assert_int_equal(watch_admit(watch, 0, PASID, gpu.waves.items[sifted].time,
						     diag),
					 1);
	}
}

static void blames_no_program_for_the_waves_of_another(void **state __maybe_unused)
{
	struct capture capture = {};
	struct watch watch = { .gpus = &(struct gpu_list){}, .code = { .capture = &capture } };
	struct pasid_index tenancies = {};
	struct diag diag = {};
	u32 unowned = 0;

	gpu.random = 1;
	for (u32 i = 0; i < PROGRAMS; i++)
		gpu.programs[i] = start_program();
	assert_ok(origin_add_local(&capture, "", "", &diag), &diag);
	record(&watch, &diag);

	assert_int_equal(pasid_index_build(&tenancies, &capture), 0);
	vec_for_each(wave, &gpu.waves) {
		u32 process = pasid_index_find(&tenancies, 0, PASID, wave->time);
		u32 pid = capture.processes.items[process].pid;

		if (pid)
			assert_int_equal(pid, wave->pid);
		unowned += !pid;
	}
	assert_in_range(unowned, 1, gpu.changes * WAVES_IN_DOUBT);

	for (u32 i = 0; i < PROGRAMS; i++) {
		kill(gpu.programs[i], SIGKILL);
		waitpid(gpu.programs[i], NULL, 0);
	}
	pasid_index_free(&tenancies);
	watch_free(&watch);
	capture_free(&capture);
	vec_free(&gpu.waves);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blames_no_program_for_the_waves_of_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
