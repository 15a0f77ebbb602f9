// SPDX-License-Identifier: MIT
/* A GPU that will not stop, cannot be read, is reset, is unplugged or goes to sleep. */
#include <amdgpu_drm.h>
#include <sys/utsname.h>

#include "lib/harness.h"

#define MODULE_USERS "/sys/module/sqtrace/refcnt"
#define MAX_MAP_COUNT "/proc/sys/vm/max_map_count"
#define PM_TEST "/sys/power/pm_test"
#define PM_TEST_DELAY "/sys/module/suspend/parameters/pm_test_delay"

static void expect_quarantine(struct __test_metadata *_metadata, const struct sim_state *gpu)
{
	struct sim_state state = gpu_now(gpu);

	EXPECT_EQ(1, module_info().quarantined);
	EXPECT_EQ(TRACE_BYTES + PAGE_BYTES, module_info().pinned_bytes);
	EXPECT_EQ(2, state.pins);
	EXPECT_EQ(1, state.files);
	EXPECT_EQ(1, state.vetoes);
	EXPECT_EQ(1, read_number(MODULE_USERS));
}

static void expect_recovery(struct __test_metadata *_metadata, int error)
{
	struct sqtrace_recover result;

	EXPECT_EQ(error, module_recover(&result));
	EXPECT_EQ(!error, result.released);
	EXPECT_EQ(!!error, result.remaining);
	EXPECT_EQ(!!error, read_number(MODULE_USERS));
}

FIXTURE_VARIANT(unverified)
{
	enum sim_fault_kind fault;
	uint32_t value;
	int stop_error;
	int read_error;
};

GPU_FIXTURE(unverified, "navi31");
FIXTURE_VARIANT_ADD(unverified, all_ones){ SIM_FAULT_ALL_ONES, 1, -EIO, -EIO };
FIXTURE_VARIANT_ADD(unverified, all_zeros){ SIM_FAULT_ALL_ZEROS, 1, -EIO, -EIO };
FIXTURE_VARIANT_ADD(unverified, refused){ SIM_FAULT_DEBUGFS_ERROR, EPERM, -EIO, -EIO };
FIXTURE_VARIANT_ADD(unverified, no_memory){ SIM_FAULT_DEBUGFS_ERROR, ENOMEM, -ENOMEM, -ENOMEM };
FIXTURE_VARIANT_ADD(unverified, stuck_busy){ SIM_FAULT_STUCK_BUSY, 1 << 2, -EBUSY, 0 };

TEST_F(unverified, disarm_fails_and_can_be_repeated)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct client *client = &self->client;
	struct sqtrace_snapshot snapshot;
	struct sqtrace_disarm result;

	client_trace(client, &self->gpu, BOTH_UNITS, LONG_DEADLINE_MS);
	gpu_fault(&self->gpu, variant->fault, variant->value);
	EXPECT_EQ(variant->read_error, do_snapshot(client->fd, &snapshot, engines));
	EXPECT_EQ(variant->stop_error, do_disarm(client->fd, &result));
	EXPECT_EQ(SQTRACE_STATE_ARMED, get_info(client->fd).state);
	EXPECT_EQ(SQTRACE_STOP_DISARM, get_info(client->fd).stop_cause);
	EXPECT_EQ(-variant->stop_error, get_info(client->fd).stop_error);

	gpu_fault(&self->gpu, variant->fault, 0);
	EXPECT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(BOTH_UNITS, result.forced);
	EXPECT_EQ(0, get_info(client->fd).stop_error);

	gpu_fault(&self->gpu, variant->fault, variant->value);
	EXPECT_EQ(variant->read_error, do_arm(client->fd, BOTH_UNITS, LONG_DEADLINE_MS));
	gpu_fault(&self->gpu, variant->fault, 0);
}

TEST_F(unverified, close_quarantines_until_recover)
{
	struct client *client = &self->client;

	client_trace(client, &self->gpu, BOTH_UNITS, LONG_DEADLINE_MS);
	gpu_fault(&self->gpu, variant->fault, variant->value);
	client_close(client);
	expect_quarantine(_metadata, &self->gpu);
	expect_recovery(_metadata, variant->stop_error);

	gpu_fault(&self->gpu, variant->fault, 0);
	client_open(client, &self->gpu);
	EXPECT_EQ(-EUCLEAN, do_attach(client));
	client->attach.flags = SQTRACE_ATTACH_OBSERVE;
	EXPECT_EQ(0, do_attach(client));
	client_close(client);
	expect_recovery(_metadata, 0);
	client_attach(client, &self->gpu);
}

GPU_FIXTURE(fault, "navi31");

/* Registers go dead at each point of the stop in turn, and stay so, as in a reset. */
TEST_F(fault, zeros_from_any_point_on_are_not_taken_for_a_stop)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;
	uint32_t skip = 0;
	int err;

	self->gpu.engines = 1;
	client_pin(client, &self->gpu);
	do {
		ASSERT_EQ(0, do_arm(client->fd, BOTH_UNITS, LONG_DEADLINE_MS));
		client_wait(client, client_submit(client, JOB_START_ONLY, BOTH_UNITS));
		gpu_fault_after(&self->gpu, SIM_FAULT_ALL_ZEROS, 1, skip++, 0);
		err = do_disarm(client->fd, &result);
		gpu_fault(&self->gpu, SIM_FAULT_ALL_ZEROS, 0);
		if (err) {
			ASSERT_EQ(-EIO, err);
			ASSERT_EQ(0, do_disarm(client->fd, &result));
		}
		ASSERT_EQ(0, gpu_now(&self->gpu).changed &
				     (SIM_CHANGED_SQTT | SIM_CHANGED_SPM | SIM_CHANGED_SQG_EVENTS));
	} while (err);
	EXPECT_LT(1, skip);
}

TEST_F(fault, a_job_that_never_runs_times_out)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 1);
	client_submit(client, JOB_START_ONLY, SQTRACE_ARM_SQTT);
	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, 1));
	EXPECT_EQ(-ETIMEDOUT, do_disarm(client->fd, &result));
	client_close(client);
	expect_quarantine(_metadata, &self->gpu);
	expect_recovery(_metadata, -ETIMEDOUT);
	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 0);
	expect_recovery(_metadata, 0);
}

TEST_F(fault, a_signal_interrupts_the_wait_for_a_job)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 1);
	client_submit(client, JOB_WINDOW, SQTRACE_ARM_SQTT);
	interrupt_often(true);
	EXPECT_EQ(-EINTR, do_disarm(client->fd, &result));
	interrupt_often(false);
	EXPECT_EQ(SQTRACE_STATE_ARMED, get_info(client->fd).state);
	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 0);
	EXPECT_EQ(0, do_disarm(client->fd, &result));
}

TEST_F(fault, a_deadline_that_fails_tries_again)
{
	struct client *client = &self->client;

	client_pin(client, &self->gpu);
	gpu_fault(&self->gpu, SIM_FAULT_STUCK_BUSY, 1);
	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 1);
	client_submit(client, JOB_START_ONLY, SQTRACE_ARM_SQTT);
	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, 1));
	gpu_fault(&self->gpu, SIM_FAULT_HOLD_JOBS, 0);
	ASSERT_TRUE(eventually(get_info(client->fd).stop_error == EBUSY));
	EXPECT_EQ(SQTRACE_STATE_ARMED, get_info(client->fd).state);
	gpu_fault(&self->gpu, SIM_FAULT_STUCK_BUSY, 0);
	EXPECT_TRUE(eventually(get_info(client->fd).state == SQTRACE_STATE_STOPPED));
}

TEST_F(fault, a_full_address_space_quarantines)
{
	long usual_limit = read_number(MAX_MAP_COUNT);

	client_trace(&self->client, &self->gpu, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS);
	write_number(MAX_MAP_COUNT, 1);
	close(self->client.fd);
	write_number(MAX_MAP_COUNT, usual_limit);
	expect_quarantine(_metadata, &self->gpu);
	expect_recovery(_metadata, 0);
}

static void reset_during_a_window(struct client *client, const struct sim_state *gpu,
				  uint32_t flags)
{
	client_pin(client, gpu);
	must(!do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	gpu_fault(gpu, SIM_FAULT_STALL_JOBS, 1);
	client_submit(client, JOB_WINDOW, SQTRACE_ARM_SQTT);
	must(eventually(gpu_now(gpu).stalled_jobs && gpu_now(gpu).sqtt_on));
	gpu_reset(gpu, flags);
}

TEST_F(fault, a_ring_reset_is_followed_by_a_stop_at_once)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	reset_during_a_window(client, &self->gpu, SIM_RESET_RINGS_ONLY);
	EXPECT_TRUE(eventually(!gpu_now(&self->gpu).sqtt_on));
	ASSERT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(SQTRACE_STOP_DISARM, result.cause);
	EXPECT_EQ(SQTRACE_ARM_SQTT, result.forced);
}

TEST_F(fault, a_full_reset_is_a_stop)
{
	struct sqtrace_disarm result;

	reset_during_a_window(&self->client, &self->gpu, 0);
	ASSERT_EQ(0, do_disarm(self->client.fd, &result));
	EXPECT_EQ(0, result.forced);
}

TEST_F(fault, a_stop_waits_for_a_reset_to_end)
{
	struct sqtrace_disarm result;
	struct utsname kernel;

	ASSERT_EQ(0, uname(&kernel));
	if (!strncmp(kernel.release, "6.1.", strlen("6.1.")))
		SKIP(return, "this amdgpu has no call that waits for a reset");
	reset_during_a_window(&self->client, &self->gpu, SIM_RESET_LASTING);
	EXPECT_EQ(0, do_disarm(self->client.fd, &result));
}

TEST_F(fault, anothers_plain_counters_are_not_reset)
{
	const uint32_t counting = 1, stopped = 2;
	const off_t cp_perfmon_cntl = 0x36020;
	struct client *client = &self->client;

	client_pin(client, &self->gpu);
	ASSERT_EQ(4, pwrite(client->attach.regs_fd, &counting, 4, cp_perfmon_cntl));
	EXPECT_EQ(-EBUSY, do_arm(client->fd, SQTRACE_ARM_SPM, LONG_DEADLINE_MS));
	ASSERT_EQ(4, pwrite(client->attach.regs_fd, &stopped, 4, cp_perfmon_cntl));
	EXPECT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SPM, LONG_DEADLINE_MS));
}

TEST_F(fault, unplug_gives_enodev_and_close_releases)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct client *client = &self->client, late;
	struct sqtrace_read_samples read;
	struct sqtrace_snapshot snapshot;
	struct sqtrace_wave_sample sample;
	struct sqtrace_disarm result;
	uint32_t delivered = 0;
	int err;

	client_trace(client, &self->gpu, BOTH_UNITS, LONG_DEADLINE_MS);
	client_open(&late, &self->gpu);
	client_run_waves(client, PAGE_BYTES, 100);
	ASSERT_EQ(0, start_sampler(client, 1000, 0));
	ASSERT_TRUE(eventually(get_totals(client->fd).produced));
	gpu_unplug(&self->gpu);

	EXPECT_EQ(-ENODEV, do_attach(&late));
	EXPECT_EQ(-ENODEV, do_pin(client->fd, client->commands.dmabuf, 0, 0));
	EXPECT_EQ(-ENODEV, do_arm(client->fd, BOTH_UNITS, LONG_DEADLINE_MS));
	EXPECT_EQ(-ENODEV, do_snapshot(client->fd, &snapshot, engines));
	EXPECT_EQ(-ENODEV, do_disarm(client->fd, &result));
	EXPECT_EQ(-ENODEV, stop_sampler(client->fd));
	while (!(err = read_samples(client->fd, &sample, 1, PATIENCE_MS, &read)))
		delivered += read.count;
	EXPECT_EQ(-ENODEV, err);
	EXPECT_LT(0, delivered);

	EXPECT_EQ(2, gpus_verdict().pins);
	close(client->fd);
	EXPECT_EQ(0, gpus_verdict().pins);
}

TEST_F(fault, unplug_ends_a_quarantine_at_the_next_recover)
{
	client_trace(&self->client, &self->gpu, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS);
	gpu_fault(&self->gpu, SIM_FAULT_STUCK_BUSY, 1);
	client_close(&self->client);
	expect_quarantine(_metadata, &self->gpu);
	gpu_unplug(&self->gpu);
	expect_recovery(_metadata, 0);
}

/* Goes as far as freezing every task, which is past the notifiers, and comes back. */
static int suspend(void)
{
	long usual_delay = read_number(PM_TEST_DELAY);
	int result;

	write_number(PM_TEST_DELAY, 0);
	must(!write_text(PM_TEST, "freezer"));
	result = write_text("/sys/power/state", "freeze");
	must(!write_text(PM_TEST, "none"));
	write_number(PM_TEST_DELAY, usual_delay);
	return result;
}

TEST_F(fault, suspend_stops_the_trace_and_the_sampler_resumes)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;
	uint64_t probes;

	if (access(PM_TEST, W_OK))
		SKIP(return, "the kernel has no " PM_TEST);
	client_trace(client, &self->gpu, BOTH_UNITS, LONG_DEADLINE_MS);
	ASSERT_EQ(0, start_sampler(client, 1000, 0));
	ASSERT_EQ(0, suspend());
	EXPECT_EQ(SQTRACE_STATE_STOPPED, get_info(client->fd).state);
	EXPECT_EQ(0, gpu_now(&self->gpu).sqtt_on);
	EXPECT_EQ(2, gpu_now(&self->gpu).pins);
	probes = get_totals(client->fd).probes;
	EXPECT_TRUE(eventually(get_totals(client->fd).probes > probes));

	ASSERT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(SQTRACE_STOP_SUSPEND, result.cause);
	EXPECT_EQ(BOTH_UNITS, result.forced);
	EXPECT_EQ(0, do_arm(client->fd, BOTH_UNITS, LONG_DEADLINE_MS));
}

TEST_F(fault, suspend_is_refused_if_the_trace_will_not_stop)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	if (access(PM_TEST, W_OK))
		SKIP(return, "the kernel has no " PM_TEST);
	client_trace(client, &self->gpu, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS);
	gpu_fault(&self->gpu, SIM_FAULT_STUCK_BUSY, 1);
	EXPECT_EQ(-EBUSY, suspend());
	EXPECT_EQ(SQTRACE_STOP_SUSPEND, get_info(client->fd).stop_cause);
	EXPECT_EQ(EBUSY, get_info(client->fd).stop_error);

	gpu_fault(&self->gpu, SIM_FAULT_STUCK_BUSY, 0);
	EXPECT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
}

TEST_F(fault, suspend_is_refused_during_a_quarantine)
{
	if (access(PM_TEST, W_OK))
		SKIP(return, "the kernel has no " PM_TEST);
	client_trace(&self->client, &self->gpu, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS);
	gpu_fault(&self->gpu, SIM_FAULT_STUCK_BUSY, 1);
	client_close(&self->client);
	EXPECT_EQ(-EBUSY, suspend());
	gpu_fault(&self->gpu, SIM_FAULT_STUCK_BUSY, 0);
	expect_recovery(_metadata, 0);
	EXPECT_EQ(0, suspend());
}

GPU_FIXTURE(apu, "strix1");

/* The simulator objects to a veto or a pstate at the suspend, and to a probe without both. */
TEST_F(apu, may_enter_gfxoff_for_a_suspend_even_while_in_use)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct client *client = &self->client;
	struct sqtrace_snapshot snapshot;
	uint64_t probes;
	pid_t sleeper;

	if (access(PM_TEST, W_OK))
		SKIP(return, "the kernel has no " PM_TEST);
	client_pin(client, &self->gpu);
	client_force_clocks(client);
	ASSERT_EQ(0, start_sampler(client, 1000, 0));
	sleeper = fork_child();
	if (!sleeper)
		_exit(!!suspend());
	while (process_state(sleeper) != 'Z')
		ASSERT_EQ(0, do_snapshot(client->fd, &snapshot, engines));
	EXPECT_EQ(0, reap(sleeper));

	EXPECT_EQ(1, gpu_now(&self->gpu).vetoes);
	EXPECT_EQ(AMDGPU_CTX_STABLE_PSTATE_PEAK, gpu_now(&self->gpu).pstate);
	probes = get_totals(client->fd).probes;
	EXPECT_TRUE(eventually(get_totals(client->fd).probes > probes));
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
