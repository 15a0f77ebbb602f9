// SPDX-License-Identifier: MIT
/* ARM, SNAPSHOT and DISARM on a GPU that works. */
#include "lib/harness.h"
#include "lib/job.h"

#define WINDOWS 5
#define SHORT_DEADLINE_MS 20

EVERY_CHIP_FIXTURE(chip);

/* The engines of the attached mask, in order, each with what the job wrote to it. */
static void expect_engines(struct __test_metadata *_metadata, const struct client *client,
			   const struct sqtrace_engine_status *status, uint32_t count, bool on)
{
	const struct sqtt_layout *layout = job_layout(client);
	uint32_t control = layout->control_on & ~(on ? 0 : layout->control_mode);

	ASSERT_EQ(__builtin_popcount(client->attach.engine_mask), count);
	for (uint32_t engine = 0; engine < SQTRACE_MAX_ENGINES; engine++) {
		if (!(client->attach.engine_mask & 1U << engine))
			continue;
		EXPECT_EQ(engine, status->engine);
		EXPECT_EQ(control, status->control);
		EXPECT_EQ(on ? layout->status_busy : 0, status->status & layout->status_busy);
		EXPECT_EQ(job_size_value(client, engine), status->buffer_size);
		EXPECT_EQ(job_mask_value(client, engine), status->mask);
		status++;
	}
}

TEST_F(chip, windows_repeat_on_the_same_pins)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	for (uint32_t window = 1; window <= WINDOWS; window++) {
		ASSERT_EQ(0, do_arm(client->fd, variant->units, LONG_DEADLINE_MS));
		EXPECT_EQ(SQTRACE_STATE_ARMED, get_info(client->fd).state);
		client_submit(client, JOB_WINDOW, variant->units);
		ASSERT_EQ(0, do_disarm(client->fd, &result));
		EXPECT_EQ(window, gpu_now(&self->gpu).windows);
		EXPECT_EQ(SQTRACE_STOP_DISARM, result.cause);
		EXPECT_EQ(0, result.forced);
		expect_engines(_metadata, client, result.engines, result.count, false);
		EXPECT_EQ(SQTRACE_STATE_ATTACHED, get_info(client->fd).state);
	}
	EXPECT_EQ(2, gpu_now(&self->gpu).pins);
}

TEST_F(chip, a_running_trace_is_seen_and_then_forced_off)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct client *client = &self->client;
	struct sqtrace_snapshot snapshot;
	struct sqtrace_disarm result;
	uint64_t before = now_ns();

	client_trace(client, &self->gpu, variant->units, LONG_DEADLINE_MS);
	ASSERT_EQ(0, do_snapshot(client->fd, &snapshot, engines));
	expect_engines(_metadata, client, engines, snapshot.count, true);
	EXPECT_EQ(variant->units & SQTRACE_ARM_SPM ? SPM_STATE_COUNTING : 0,
		  snapshot.perfmon_control & SPM_STATE_MASK);
	EXPECT_EQ(SQTRACE_PHASE(1, SQTRACE_PHASE_RUNNING), snapshot.phase);
	EXPECT_LE(before, snapshot.timestamp_ns);
	EXPECT_GE(now_ns(), snapshot.timestamp_ns);

	ASSERT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(variant->units, result.forced);
	expect_engines(_metadata, client, result.engines, result.count, false);
	EXPECT_EQ(0, gpu_now(&self->gpu).changed &
			     (SIM_CHANGED_SQTT | SIM_CHANGED_SPM | SIM_CHANGED_SQG_EVENTS |
			      SIM_CHANGED_CLOCK_GATING));
}

TEST_F(chip, the_snapshot_has_the_progress_registers)
{
	static const char tape_bytes[PAGE_BYTES];
	struct sim_tape tape = { .data[0] = (uintptr_t)tape_bytes, .size[0] = sizeof(tape_bytes) };
	struct client *client = &self->client;
	const struct sqtt_layout *layout;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	layout = job_layout(client);
	ASSERT_EQ(0, call(client->attach.drm_fd, SIM_DRM_TAPE, &tape));
	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	client_submit(client, JOB_WINDOW, SQTRACE_ARM_SQTT);
	ASSERT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_NE(0, result.engines[0].write_pointer);
	EXPECT_EQ(client_read_register(client, 0, layout->write_pointer),
		  result.engines[0].write_pointer);
	EXPECT_EQ(client_read_register(client, 0, layout->counter), result.engines[0].counter);
	EXPECT_EQ(client_read_register(client, 0, layout->status), result.engines[0].status);
}

TEST_F(chip, all_vmid_is_held_only_where_no_packet_can_set_it)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT | SQTRACE_ARM_ALL_VMID, LONG_DEADLINE_MS));
	EXPECT_EQ(client->attach.gc_major == 12 ? SIM_CHANGED_ALL_VMID : 0,
		  gpu_now(&self->gpu).changed & SIM_CHANGED_ALL_VMID);
	ASSERT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(0, gpu_now(&self->gpu).changed & SIM_CHANGED_ALL_VMID);
	EXPECT_EQ(variant->units & SQTRACE_ARM_SPM ? 0 : -EOPNOTSUPP,
		  do_arm(client->fd, SQTRACE_ARM_SPM, LONG_DEADLINE_MS));
}

GPU_FIXTURE(trace, "navi31");

TEST_F(trace, arm_refuses_bad_values)
{
	struct sqtrace_arm reserved = { sizeof(reserved), SQTRACE_ARM_SQTT, LONG_DEADLINE_MS, 1 };
	int fd;

	client_pin(&self->client, &self->gpu);
	fd = self->client.fd;
	EXPECT_EQ(-EINVAL, do_arm(fd, 0, 1));
	EXPECT_EQ(-EINVAL, do_arm(fd, SQTRACE_ARM_SPM | SQTRACE_ARM_ALL_VMID, 1));
	EXPECT_EQ(-EINVAL, do_arm(fd, SQTRACE_ARM_SQTT | SQTRACE_ARM_ALL_VMID << 1, 1));
	EXPECT_EQ(-EINVAL, do_arm(fd, SQTRACE_ARM_SQTT, 0));
	EXPECT_EQ(-EINVAL, do_arm(fd, SQTRACE_ARM_SQTT, get_info(fd).max_deadline_ms + 1));
	EXPECT_EQ(-EINVAL, call(fd, SQTRACE_IOC_ARM, &reserved));
	EXPECT_EQ(SQTRACE_STATE_ATTACHED, get_info(fd).state);
}

TEST_F(trace, calls_come_in_order)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_attach(client, &self->gpu);
	EXPECT_EQ(-ENOBUFS, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	ASSERT_EQ(0, do_pin(client->fd, client_buffer(client, PAGE_BYTES).dmabuf, 0, 0));
	EXPECT_EQ(-EALREADY, do_disarm(client->fd, &result));
	EXPECT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	EXPECT_EQ(-EALREADY, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	EXPECT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(-EALREADY, do_disarm(client->fd, &result));
}

TEST_F(trace, another_tracer_is_left_alone)
{
	struct client *client = &self->client;
	uint32_t last_engine = 1U << (31 - __builtin_clz(self->gpu.engines));
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	gpu_fault(&self->gpu, SIM_FAULT_COMPETING_TRACER, last_engine);
	EXPECT_EQ(-EBUSY, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	EXPECT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SPM, LONG_DEADLINE_MS));
	EXPECT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(0, result.forced);
	EXPECT_NE(0, result.engines[result.count - 1].control & job_layout(client)->control_mode);
	/* The simulated GPU counts a write to that unit as a violation. */
	close(client->fd);
	gpu_fault(&self->gpu, SIM_FAULT_COMPETING_TRACER, 0);
}

TEST_F(trace, a_snapshot_needs_no_trace_and_skips_absent_engines)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct client *client = &self->client;
	struct sqtrace_snapshot snapshot;

	client_open(client, &self->gpu);
	client->attach.engine_mask = 1 << 0 | 1 << 2;
	ASSERT_EQ(0, do_attach(client));
	ASSERT_EQ(0, do_snapshot(client->fd, &snapshot, engines));
	EXPECT_EQ(2, snapshot.count);
	EXPECT_EQ(0, snapshot.phase);
	EXPECT_EQ(2, engines[1].engine);
	EXPECT_EQ(0, engines[1].control & job_layout(client)->control_mode);

	snapshot.capacity = 1;
	snapshot.count = 0;
	EXPECT_EQ(-ENOSPC, call(client->fd, SQTRACE_IOC_SNAPSHOT, &snapshot));
	EXPECT_EQ(2, snapshot.count);
	snapshot.capacity = 2;
	EXPECT_EQ(0, call(client->fd, SQTRACE_IOC_SNAPSHOT, &snapshot));
	snapshot.reserved = 1;
	EXPECT_EQ(-EINVAL, call(client->fd, SQTRACE_IOC_SNAPSHOT, &snapshot));
	EXPECT_EQ(-EFAULT, do_snapshot(client->fd, &snapshot, NULL));
}

TEST_F(trace, a_snapshot_keeps_clear_of_start_and_stop_packets)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct client *client = &self->client;
	struct sqtrace_snapshot snapshot;

	client_pin(client, &self->gpu);
	for (uint32_t phase = 0; phase <= SQTRACE_PHASE_MASK; phase++) {
		bool in_packets = phase == SQTRACE_PHASE_STARTING ||
				  phase == SQTRACE_PHASE_STOPPING;
		uint32_t calls = gpu_now(&self->gpu).debugfs_calls;

		client_set_phase(client, SQTRACE_PHASE(7, phase));
		EXPECT_EQ(in_packets ? -EAGAIN : 0, do_snapshot(client->fd, &snapshot, engines));
		EXPECT_EQ(in_packets, gpu_now(&self->gpu).debugfs_calls == calls);
	}
}

TEST_F(trace, the_deadline_stops_but_releases_nothing)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	ASSERT_EQ(0, do_arm(client->fd, BOTH_UNITS, SHORT_DEADLINE_MS));
	ASSERT_TRUE(eventually(get_info(client->fd).state == SQTRACE_STATE_STOPPED));
	EXPECT_EQ(SQTRACE_STOP_DEADLINE, get_info(client->fd).stop_cause);
	EXPECT_EQ(2, gpu_now(&self->gpu).pins);
	EXPECT_EQ(-EALREADY, do_arm(client->fd, BOTH_UNITS, SHORT_DEADLINE_MS));

	/* An owner that was held up may still submit. */
	client_submit(client, JOB_START_ONLY, BOTH_UNITS);
	ASSERT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(SQTRACE_STOP_DEADLINE, result.cause);
	EXPECT_EQ(BOTH_UNITS, result.forced);
	EXPECT_EQ(0, gpu_now(&self->gpu).sqtt_on);

	ASSERT_EQ(0, do_arm(client->fd, BOTH_UNITS, LONG_DEADLINE_MS));
	ASSERT_EQ(0, do_disarm(client->fd, &result));
	EXPECT_EQ(SQTRACE_STOP_DISARM, result.cause);
	EXPECT_EQ(0, result.forced);
}

TEST_F(trace, an_old_deadline_does_not_end_the_next_window)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, SHORT_DEADLINE_MS));
	ASSERT_EQ(0, do_disarm(client->fd, &result));
	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	sleep_ns(5 * SHORT_DEADLINE_MS * NS_PER_MS);
	EXPECT_EQ(SQTRACE_STATE_ARMED, get_info(client->fd).state);
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
