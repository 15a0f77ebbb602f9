// SPDX-License-Identifier: MIT
/* Kills at random moments, and random calls from several threads. Both are seeded. */
#include <pthread.h>
#include <stdatomic.h>

#include "lib/harness.h"

#define DEFAULT_KILLS 30
#define THREADS 4
#define CALLS_PER_THREAD 500

GPU_FIXTURE(stress, "navi31");

static unsigned int setting(const char *name, unsigned int otherwise)
{
	const char *text = getenv(name);

	return text && *text ? (unsigned int)strtoul(text, NULL, 0) : otherwise;
}

static uint32_t below(unsigned int *seed, uint32_t limit)
{
	return (uint32_t)rand_r(seed) % limit;
}

enum stage {
	SETTING_UP,
	ARMED,
	SUBMITTED,
	DISARMED,
	STAGES
};

struct progress {
	_Atomic enum stage stage;
	_Atomic uint32_t windows;
};

/* Every other job leaves the units on. */
static void record_for_ever(const struct sim_state *gpu, struct progress *progress)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct sqtrace_snapshot snapshot;
	struct sqtrace_disarm result;
	struct client client;

	client_pin(&client, gpu);
	client_force_clocks(&client);
	client_run_waves(&client, PAGE_BYTES, 50);
	must(!start_sampler(&client, 1000, 0));
	for (;; progress->windows++) {
		uint64_t job;

		must(!do_arm(client.fd, BOTH_UNITS, LONG_DEADLINE_MS));
		progress->stage = ARMED;
		job = client_submit(&client, progress->windows % 2 ? JOB_WINDOW : JOB_START_ONLY,
				    BOTH_UNITS);
		progress->stage = SUBMITTED;
		client_wait(&client, job);
		must(!do_snapshot(client.fd, &snapshot, engines));
		must(!do_disarm(client.fd, &result));
		progress->stage = DISARMED;
	}
}

static pid_t start_recorder(const struct sim_state *gpu, struct progress *progress)
{
	pid_t child;

	progress->stage = SETTING_UP;
	progress->windows = 0;
	child = fork_child();
	if (!child)
		record_for_ever(gpu, progress);
	return child;
}

/* How long a recorder takes to set up and to get through both kinds of job. */
static uint64_t measure_recorder(const struct sim_state *gpu, struct progress *progress)
{
	uint64_t start = now_ns(), span;
	pid_t child = start_recorder(gpu, progress);

	must(eventually(progress->windows >= 2));
	span = now_ns() - start;
	kill_and_reap(child);
	return span;
}

TEST_F_TIMEOUT(stress, kills_at_random_moments, 3600)
{
	unsigned int kills = setting("SQTRACE_KILLS", DEFAULT_KILLS);
	unsigned int seed = setting("SQTRACE_SEED", 1);
	struct progress *progress = shared_memory(sizeof(*progress));
	uint64_t span = measure_recorder(&self->gpu, progress);
	unsigned int hits[STAGES] = {};

	for (unsigned int round = 0; round < kills; round++) {
		pid_t child;

		ASSERT_TRUE(gpus_are_clean())
		TH_LOG("after %u kills", round);
		/* One in four has its start still queued. Half aim past the set-up. */
		gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, round % 4 == 1);
		child = start_recorder(&self->gpu, progress);
		if (round % 2)
			must(eventually(progress->stage >= SUBMITTED));
		sleep_ns(span * below(&seed, 1000) / 1000);
		must(!kill(child, SIGKILL));
		sleep_ns(span * below(&seed, 250) / 1000);
		gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 0);
		ASSERT_EQ(128 + SIGKILL, reap(child));
		hits[progress->stage]++;
	}
	TH_LOG("%u kills: %u in set-up, %u armed, %u with a job submitted, %u disarmed", kills,
	       hits[SETTING_UP], hits[ARMED], hits[SUBMITTED], hits[DISARMED]);
	EXPECT_TRUE(gpus_are_clean());
	EXPECT_EQ(0, read_number("/sys/module/sqtrace/refcnt"));
}

union argument {
	uint32_t words[sizeof(struct sqtrace_disarm) / sizeof(uint32_t)];
	struct sqtrace_attach attach;
	struct sqtrace_pin pin;
	struct sqtrace_arm arm;
	struct sqtrace_snapshot snapshot;
	struct sqtrace_sampler sampler;
	struct sqtrace_read_samples read;
};

#define COMMANDS (SQTRACE_IOC_RECOVER - SQTRACE_IOC_INFO + 1)
#define SAMPLES 16

struct caller {
	pthread_t thread;
	const struct client *client;
	unsigned int seed;
	uint32_t successes[COMMANDS];
	int unexpected;
	struct sqtrace_wave_sample room[SAMPLES];
};

/* Returns how many of the leading words can be spoiled harmlessly: not pointers or descriptors. */
static uint32_t make_argument(struct caller *caller, unsigned long command,
			      union argument *argument)
{
	const struct client *client = caller->client;
	uint32_t choice = below(&caller->seed, 3);

	memset(argument, 0, sizeof(*argument));
	switch (command) {
	case SQTRACE_IOC_ATTACH:
		argument->attach = client->attach;
		return 2;
	case SQTRACE_IOC_PIN:
		argument->pin.flags = choice ? 0 : SQTRACE_PIN_STATUS;
		argument->pin.dmabuf_fd = choice ? client->trace.dmabuf : client->status.dmabuf;
		return 4;
	case SQTRACE_IOC_ARM:
		argument->arm.flags = choice + 1;
		argument->arm.deadline_ms = 1 + below(&caller->seed, 20);
		return 4;
	case SQTRACE_IOC_SNAPSHOT:
		argument->snapshot.capacity = SQTRACE_MAX_ENGINES;
		argument->snapshot.engines = (uintptr_t)caller->room;
		return 2;
	case SQTRACE_IOC_SAMPLER:
		argument->sampler = sampler_args(client, choice * 500);
		return 6;
	case SQTRACE_IOC_READ_SAMPLES:
		argument->read.capacity = SAMPLES;
		argument->read.samples = (uintptr_t)caller->room;
		argument->read.timeout_ms = choice;
		return 1;
	default:
		return 2;
	}
}

static bool is_documented(int error)
{
	static const int errors[] = { EINVAL, E2BIG,   ENXIO,	EALREADY, EBUSY,     EBADF,
				      EEXIST, ENOBUFS, ENODATA, ENOSPC,	  EOPNOTSUPP };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		if (error == -errors[i])
			return true;
	}
	return false;
}

static void call_at_random(struct caller *caller)
{
	uint32_t index = below(&caller->seed, COMMANDS), spoilable;
	union argument argument;
	int result;

	spoilable = make_argument(caller, SQTRACE_IOC_INFO + index, &argument);
	argument.words[0] = sizeof(argument);
	if (!below(&caller->seed, 8))
		argument.words[below(&caller->seed, spoilable)] = below(&caller->seed, 256);
	result = call(caller->client->fd, SQTRACE_IOC_INFO + index, &argument);
	if (!result)
		caller->successes[index]++;
	else if (!is_documented(result))
		caller->unexpected = result;
}

static void *make_calls(void *data)
{
	struct caller *caller = data;

	for (int i = 0; i < CALLS_PER_THREAD; i++) {
		call_at_random(caller);
		/* Ends the session under the other threads' feet, and begins the next. */
		if (!below(&caller->seed, 100)) {
			int fd = open_device();

			must(dup2(fd, caller->client->fd) >= 0);
			close(fd);
		}
	}
	return NULL;
}

TEST_F(stress, random_calls_from_several_threads)
{
	static struct caller callers[THREADS];
	uint32_t successes[COMMANDS] = {};

	client_open(&self->client, &self->gpu);
	client_allocate(&self->client);
	client_run_waves(&self->client, PAGE_BYTES, 50);
	for (unsigned int i = 0; i < THREADS; i++) {
		callers[i].client = &self->client;
		callers[i].seed = setting("SQTRACE_SEED", 1) * THREADS + i;
		ASSERT_EQ(0, pthread_create(&callers[i].thread, NULL, make_calls, &callers[i]));
	}
	for (size_t i = 0; i < THREADS; i++) {
		ASSERT_EQ(0, pthread_join(callers[i].thread, NULL));
		EXPECT_EQ(0, callers[i].unexpected);
		for (size_t command = 0; command < COMMANDS; command++)
			successes[command] += callers[i].successes[command];
	}
	for (size_t command = 0; command < COMMANDS; command++) {
		EXPECT_LT(0, successes[command])
		TH_LOG("command %zu never got through", command);
	}
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
