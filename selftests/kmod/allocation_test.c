// SPDX-License-Identifier: MIT
/* Every allocation and every copy on the way through a session fails once. */
#include "lib/harness.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"
#define DEBUGFS "/sys/kernel/debug/"

/* gfx12 has the most registers to put back. One engine keeps the number of sites down. */
GPU_FIXTURE(allocation, "gfx1201");

static int open_step(struct client *client)
{
	close(client->fd);
	client->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	return client->fd < 0 ? -errno : 0;
}

static int attach_step(struct client *client)
{
	return do_attach(client);
}

static int pin_step(struct client *client)
{
	return do_pin(client->fd, client->trace.dmabuf, 0, 0);
}

static int pin_status_step(struct client *client)
{
	return do_pin(client->fd, client->status.dmabuf, SQTRACE_PIN_STATUS, PHASE_OFFSET);
}

static int sampler_step(struct client *client)
{
	return start_sampler(client, 1, 0);
}

static int read_step(struct client *client)
{
	struct sqtrace_read_samples result;

	return read_samples(client->fd, NULL, 0, 0, &result);
}

static int snapshot_step(struct client *client)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct sqtrace_snapshot snapshot;

	return do_snapshot(client->fd, &snapshot, engines);
}

static int arm_step(struct client *client)
{
	return do_arm(client->fd, BOTH_UNITS | SQTRACE_ARM_ALL_VMID, LONG_DEADLINE_MS);
}

static int disarm_step(struct client *client)
{
	struct sqtrace_disarm result;

	return do_disarm(client->fd, &result);
}

static int recover_step(struct client *client)
{
	struct sqtrace_recover recover = { .size = sizeof(recover) };

	return call(client->fd, SQTRACE_IOC_RECOVER, &recover);
}

static void start_units(struct client *client)
{
	client_wait(client, client_submit(client, JOB_START_ONLY, BOTH_UNITS));
}

static void enter_quarantine(struct client *client)
{
	/* Or a probe might take the fault. */
	must(!stop_sampler(client->fd));
	must(!arm_step(client));
	start_units(client);
	gpu_fault_once(&client->gpu, SIM_FAULT_DEBUGFS_ERROR, EPERM, 0);
	must(!open_step(client));
	must(get_info(client->fd).quarantined);
}

static const struct step {
	const char *name;
	int (*run)(struct client *client);
	void (*prepare)(struct client *client);
} steps[] = {
	{ "open", open_step, NULL },
	{ "attach", attach_step, NULL },
	{ "pin", pin_step, NULL },
	{ "pin the status page", pin_status_step, NULL },
	{ "sampler", sampler_step, NULL },
	{ "read samples", read_step, NULL },
	{ "snapshot", snapshot_step, NULL },
	{ "arm", arm_step, NULL },
	{ "disarm", disarm_step, start_units },
	{ "recover", recover_step, enter_quarantine },
};

/* Begins a new session, and brings it to the point where @goal is next. */
static void advance_to(struct client *client, const struct step *goal)
{
	for (const struct step *step = steps; step <= goal; step++) {
		if (step->prepare)
			step->prepare(client);
		if (step < goal)
			must(!step->run(client));
	}
}

/* The client keeps its buffers from round to round, and so its reserved VMID. */
static bool end_session(struct client *client)
{
	struct sqtrace_info info;

	must(!open_step(client));
	must(!recover_step(client));
	info = get_info(client->fd);
	return !info.pinned_bytes && !info.quarantined &&
	       !(gpu_now(&client->gpu).changed & ~(uint32_t)SIM_CHANGED_VMID);
}

/* Returns whether the step got as far as its @nth site. */
static bool run_failing(const struct step *step, struct client *client, int nth, int *result)
{
	int fd = open(FAIL_NTH, O_RDWR | O_CLOEXEC);
	char left[16] = "";

	must(dprintf(fd, "%d", nth) > 0);
	*result = step->run(client);
	/* If the failure is still to come, it may hit either of these. */
	if (pread(fd, left, sizeof(left) - 1, 0) < 0 || pwrite(fd, "0", 1, 0) < 0)
		left[0] = '\0';
	close(fd);
	return left[0] == '0';
}

static void reach_every_kind_of_site(void)
{
	must(!write_text(DEBUGFS "failslab/ignore-gfp-wait", "N"));
	must(!write_text(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "N"));
	must(!write_text(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "N"));
	write_number(DEBUGFS "fail_page_alloc/min-order", 0);
	write_number(DEBUGFS "failslab/verbose", 0);
	write_number(DEBUGFS "fail_page_alloc/verbose", 0);
	write_number(DEBUGFS "fail_usercopy/verbose", 0);
}

TEST_F_TIMEOUT(allocation, fails_at_every_site_of_every_call, 1200)
{
	struct client *client = &self->client;

	if (access(FAIL_NTH, W_OK) || access(DEBUGFS "failslab", F_OK))
		SKIP(return, "the kernel has no fault injection: make test-debug-kernel");
	reach_every_kind_of_site();
	self->gpu.engines = 1;
	client_open(client, &self->gpu);
	client_allocate(client);

	for (const struct step *step = steps; step < steps + ARRAY_SIZE(steps); step++) {
		int sites = 0, errors = 0, result;
		bool failed;

		do {
			advance_to(client, step);
			failed = run_failing(step, client, sites + 1, &result);
			sites += failed;
			errors += result != 0;
			ASSERT_TRUE(!result || (failed && (result == -ENOMEM || result == -EFAULT)))
			TH_LOG("%s, site %d: %s", step->name, sites, strerror(-result));
			ASSERT_TRUE(end_session(client))
			TH_LOG("%s, site %d", step->name, sites);
		} while (failed);
		TH_LOG("%s: %d sites, %d errors", step->name, sites, errors);
		EXPECT_LT(0, errors);
	}
}

/* A close does its work in a kernel thread, out of fail-nth's reach, so amdgpu is made to fail. */
TEST_F(allocation, fails_at_every_register_access_of_a_close)
{
	struct client *client = &self->client;
	const struct step *disarm = &steps[ARRAY_SIZE(steps) - 2];
	uint32_t skip = 0, quarantined;

	self->gpu.engines = 1;
	client_open(client, &self->gpu);
	client_allocate(client);
	do {
		advance_to(client, disarm);
		must(!stop_sampler(client->fd));
		gpu_fault_once(&self->gpu, SIM_FAULT_DEBUGFS_ERROR, ENOMEM, skip++);
		must(!open_step(client));
		gpu_fault(&self->gpu, SIM_FAULT_DEBUGFS_ERROR, 0);
		quarantined = get_info(client->fd).quarantined;
		ASSERT_EQ(quarantined ? 2 : 0, gpu_now(&self->gpu).pins);
		ASSERT_TRUE(end_session(client));
	} while (quarantined);
	EXPECT_LT(1, skip);
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
