// SPDX-License-Identifier: MIT
/* SAMPLER and READ_SAMPLES: what a sample holds, and that every probe is accounted for. */
#include "lib/harness.h"

#define PC 0x7f1234567890ULL
#define OTHER_PC 0x7e0000001000ULL
#define WAVE_VALID (1 << 16)
#define RATE 5000
#define BATCH 256
#define SMALL_RING 64
#define QUIET_MS 50
#define LASTING_RESET_MS 500

static struct sqtrace_wave_sample samples[BATCH];

/* Every record is sound, so that the totals are exact. */
static void sample_waves(struct client *client, uint32_t rate, uint32_t ring_samples)
{
	gpu_fault(&client->gpu, SIM_FAULT_GARBAGE, 0);
	client_run_waves(client, PC, 100);
	must(!start_sampler(client, rate, ring_samples));
}

static void fill_samples(int fd)
{
	take_samples(fd, samples, BATCH);
}

EVERY_CHIP_FIXTURE(chip);

TEST_F(chip, samples_describe_their_waves)
{
	struct client *client = &self->client;
	uint32_t engines = 0, cus = 0, simds = 0, slots = 0, pasid;
	uint64_t time = now_ns();

	client_attach(client, &self->gpu);
	pasid = client_pasid(client);
	sample_waves(client, RATE, 0);
	for (uint64_t i = 0; i < 2 * BATCH; i++) {
		const struct sqtrace_wave_sample *sample = &samples[i % BATCH];

		if (sample == samples)
			fill_samples(client->fd);
		ASSERT_EQ(PC, sample->pc);
		ASSERT_NE(0, sample->exec);
		ASSERT_EQ(WAVE_VALID, sample->status & WAVE_VALID);
		ASSERT_EQ(pasid, sample->pasid);
		ASSERT_NE(0, sample->vmid);
		ASSERT_EQ(0, sample->array);
		ASSERT_EQ(sample->slot, sample->hw_id & (variant->slots > 16 ? 0x1f : 0xf));
		ASSERT_EQ(0, sample->xcc | sample->reserved2 | sample->phase);
		ASSERT_EQ(i, sample->sequence);
		ASSERT_LE(time, sample->timestamp_ns);
		time = sample->timestamp_ns;
		engines |= 1U << sample->engine;
		cus |= 1U << sample->cu;
		simds |= 1U << sample->simd;
		slots |= 1U << sample->slot;
	}
	EXPECT_GE(now_ns(), time);
	EXPECT_EQ(self->gpu.engines, engines);
	/* Four CUs make two workgroup processors. */
	EXPECT_EQ(client->attach.gc_major == 9 ? 0xf : 0x3, cus);
	EXPECT_EQ(0xf, simds);
	EXPECT_EQ((1U << variant->slots) - 1, slots);
	EXPECT_EQ(0, get_totals(client->fd).rejected);
}

TEST_F(chip, garbage_becomes_no_sample_and_few_waves_are_lost)
{
	struct client *client = &self->client;
	struct sqtrace_read_samples result;
	uint32_t pasid, unknown_execs = 0;

	client_attach(client, &self->gpu);
	pasid = client_pasid(client);
	client_run_waves(client, PC, 100);
	ASSERT_EQ(0, start_sampler(client, RATE, 0));
	for (int batch = 0; batch < 4; batch++) {
		fill_samples(client->fd);
		for (size_t i = 0; i < BATCH; i++) {
			ASSERT_EQ(PC, samples[i].pc);
			ASSERT_EQ(pasid, samples[i].pasid);
			unknown_execs += (uint32_t)samples[i].exec == SQTRACE_UNREADABLE;
		}
	}
	ASSERT_EQ(0, read_samples(client->fd, NULL, 0, 0, &result));
	EXPECT_LT(0, unknown_execs);
	EXPECT_LT(0, result.unreadable);
	EXPECT_LE(result.unreadable, result.totals.rejected);
	EXPECT_GT(result.totals.probes / 20, result.totals.rejected);
	EXPECT_EQ(0, result.totals.empty);
}

GPU_FIXTURE(two_sides, "navi10");

TEST_F(two_sides, every_wgp_is_reached)
{
	struct sqtrace_sampler args = { .size = sizeof(args),
					.rate = RATE,
					.cu_mask[0][0] = 0x3ff };
	uint32_t wgps = 0;

	client_attach(&self->client, &self->gpu);
	client_run_waves(&self->client, PC, 100);
	ASSERT_EQ(0, call(self->client.fd, SQTRACE_IOC_SAMPLER, &args));
	fill_samples(self->client.fd);
	for (size_t i = 0; i < BATCH; i++)
		wgps |= 1U << samples[i].cu;
	EXPECT_EQ(0x1f, wgps);
}

GPU_FIXTURE(sampler, "navi31");

/* Passes a structure as it was first released, and checks that nothing past it is written. */
static int call_with_size(int fd, unsigned long command, void *argument, uint32_t size)
{
	unsigned char bytes[PAGE_BYTES / 8];
	int err;

	memset(bytes, 0xa5, sizeof(bytes));
	memcpy(bytes, argument, size);
	memcpy(bytes, &size, sizeof(size));
	err = call(fd, command, bytes);
	for (size_t i = size; i < sizeof(bytes); i++)
		must(bytes[i] == 0xa5);
	memcpy(argument, bytes, size);
	return err;
}

TEST_F(sampler, serves_a_caller_with_the_first_structures)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct sqtrace_snapshot snapshot = { .capacity = SQTRACE_MAX_ENGINES,
					     .engines = (uintptr_t)engines };
	struct sqtrace_read_samples read = { .capacity = 1,
					     .samples = (uintptr_t)samples,
					     .timeout_ms = PATIENCE_MS };
	struct client *client = &self->client;

	client_open(client, &self->gpu);
	ASSERT_EQ(0, call_with_size(client->fd, SQTRACE_IOC_ATTACH, &client->attach, 40));
	EXPECT_EQ(0x1f, client->attach.capabilities);
	ASSERT_EQ(0, call_with_size(client->fd, SQTRACE_IOC_SNAPSHOT, &snapshot, 40));
	EXPECT_EQ(6, snapshot.count);
	sample_waves(client, RATE, 0);
	ASSERT_EQ(0, call_with_size(client->fd, SQTRACE_IOC_READ_SAMPLES, &read, 72));
	EXPECT_EQ(1, read.count);
	EXPECT_EQ(client_pasid(client), samples[0].pasid);
	EXPECT_EQ(0, samples[0].xcc);
}

TEST_F(sampler, ends_at_a_reset_and_can_be_started_again)
{
	struct client *client = &self->client;
	struct sqtrace_read_samples result;

	client_attach(client, &self->gpu);
	sample_waves(client, RATE, 0);
	fill_samples(client->fd);
	gpu_reset(&self->gpu, SIM_RESET_LASTING);
	ASSERT_TRUE(eventually(read_samples(client->fd, samples, BATCH, 0, &result) == -EIO));
	sleep_ns(LASTING_RESET_MS * NS_PER_MS);
	ASSERT_EQ(0, stop_sampler(client->fd));
	ASSERT_EQ(0, start_sampler(client, RATE, 0));
	fill_samples(client->fd);
}

#define sampler_with(client, field, value)                              \
	({                                                              \
		struct sqtrace_sampler args_ = sampler_args(client, 1); \
		args_.field = (value);                                  \
		call((client)->fd, SQTRACE_IOC_SAMPLER, &args_);        \
	})

TEST_F(sampler, refuses_bad_values)
{
	struct client *client = &self->client;
	struct sqtrace_read_samples result;

	client_open(client, &self->gpu);
	client->attach.engine_mask = 1;
	ASSERT_EQ(0, do_attach(client));
	EXPECT_EQ(-EINVAL, sampler_with(client, reserved, 1));
	EXPECT_EQ(-EINVAL, sampler_with(client, duty_percent, 51));
	EXPECT_EQ(-EINVAL, sampler_with(client, slots, 17));
	EXPECT_EQ(-EINVAL, sampler_with(client, cu_mask[0][0], 0));
	EXPECT_EQ(-EINVAL, sampler_with(client, cu_mask[0][1], 1 << 16));
	EXPECT_EQ(-EINVAL, sampler_with(client, cu_mask[1][0], 1));
	EXPECT_EQ(0, stop_sampler(client->fd));
	EXPECT_EQ(-ENODATA, read_samples(client->fd, samples, BATCH, PATIENCE_MS, &result));
	EXPECT_EQ(0, start_sampler(client, 1, 0));
	EXPECT_EQ(-EBUSY, start_sampler(client, 1, 0));
}

TEST_F(sampler, says_what_it_grants)
{
	struct sqtrace_info info = module_info();
	struct client *client = &self->client;
	struct sqtrace_sampler args;

	client_attach(client, &self->gpu);
	args = sampler_args(client, 1000);
	args.duty_percent = 0;
	ASSERT_EQ(0, call(client->fd, SQTRACE_IOC_SAMPLER, &args));
	EXPECT_EQ(1000, args.rate);
	EXPECT_EQ(10, args.duty_percent);
	EXPECT_EQ(2048, args.ring_samples);
	EXPECT_EQ(16, args.slots);

	ASSERT_EQ(0, stop_sampler(client->fd));
	args.rate = UINT32_MAX;
	args.ring_samples = UINT32_MAX;
	ASSERT_EQ(0, call(client->fd, SQTRACE_IOC_SAMPLER, &args));
	EXPECT_EQ(info.max_rate, args.rate);
	EXPECT_EQ(info.max_ring_samples, args.ring_samples);
}

TEST_F(sampler, probes_only_where_it_is_told)
{
	struct sqtrace_sampler args = {
		.size = sizeof(args), .rate = RATE, .slots = 1, .cu_mask[2][1] = 3 << 2
	};

	client_attach(&self->client, &self->gpu);
	client_run_waves(&self->client, PC, 100);
	ASSERT_EQ(0, call(self->client.fd, SQTRACE_IOC_SAMPLER, &args));
	fill_samples(self->client.fd);
	for (size_t i = 0; i < BATCH; i++) {
		ASSERT_EQ(2, samples[i].engine);
		ASSERT_EQ(1, samples[i].array);
		ASSERT_EQ(1, samples[i].cu);
		ASSERT_EQ(0, samples[i].slot);
	}
}

TEST_F(sampler, tells_processes_apart)
{
	struct client *client = &self->client, other;
	uint32_t own_pasid, other_pasid, others = 0;

	client_attach(client, &self->gpu);
	client_open(&other, &self->gpu);
	own_pasid = client_pasid(client);
	other_pasid = client_pasid(&other);
	client_run_waves(client, PC, 40);
	client_run_waves(&other, OTHER_PC, 40);
	ASSERT_EQ(0, start_sampler(client, RATE, 0));
	fill_samples(client->fd);
	for (size_t i = 0; i < BATCH; i++) {
		ASSERT_EQ(samples[i].pc == PC ? own_pasid : other_pasid, samples[i].pasid);
		others += samples[i].pc == OTHER_PC;
	}
	EXPECT_LT(0, others);
	EXPECT_GT(BATCH, others);
	EXPECT_LT(0, get_totals(client->fd).empty);
}

TEST_F(sampler, keeps_no_wave_whose_vmid_changed_hands_meanwhile)
{
	struct client *client = &self->client;
	struct sqtrace_read_samples result;

	client_attach(client, &self->gpu);
	gpu_fault_once(&self->gpu, SIM_FAULT_LAST_WAVE, 1, BATCH / 2);
	sample_waves(client, RATE, 0);
	ASSERT_TRUE(eventually(get_totals(client->fd).empty));
	ASSERT_EQ(0, stop_sampler(client->fd));
	ASSERT_EQ(0, read_samples(client->fd, samples, BATCH, 0, &result));
	EXPECT_LT(0, result.count);
	for (size_t i = 0; i < result.count; i++)
		ASSERT_EQ(client_pasid(client), samples[i].pasid);
	EXPECT_EQ(0, result.totals.rejected);
}

TEST_F(sampler, never_passes_its_rate)
{
	const uint32_t rate = 200;
	uint64_t start = now_ns(), probes;

	client_attach(&self->client, &self->gpu);
	ASSERT_EQ(0, start_sampler(&self->client, rate, 0));
	ASSERT_TRUE(eventually(get_totals(self->client.fd).probes >= rate / 4));
	ASSERT_EQ(0, stop_sampler(self->client.fd));
	probes = get_totals(self->client.fd).probes;
	EXPECT_GE((now_ns() - start) / NS_PER_MS * rate / 1000 + 1, probes);
	EXPECT_EQ(probes, get_totals(self->client.fd).empty);
	EXPECT_EQ(probes, gpu_now(&self->gpu).wave_reads);
}

/* A busy machine can only lower the rate, so the best of several runs is what counts. */
static void raise_best_rate(const struct client *client, uint32_t duty_percent, double *best)
{
	struct sqtrace_sampler args = sampler_args(client, UINT32_MAX);
	uint64_t start = now_ns();
	double rate;

	args.duty_percent = duty_percent;
	must(!call(client->fd, SQTRACE_IOC_SAMPLER, &args));
	sleep_ns(QUIET_MS * NS_PER_MS);
	must(!stop_sampler(client->fd));
	rate = (double)get_totals(client->fd).probes / (double)(now_ns() - start);
	if (rate > *best)
		*best = rate;
}

TEST_F(sampler, the_duty_limit_wins_over_the_rate)
{
	const int least_runs = 8;
	double low = 0, high = 0;
	int runs = 0;

	client_attach(&self->client, &self->gpu);
	EXPECT_TRUE(eventually(({
		raise_best_rate(&self->client, 1, &low);
		raise_best_rate(&self->client, 50, &high);
		++runs >= least_runs && 4 * low < high;
	})));
}

TEST_F(sampler, loses_nothing_at_the_highest_rate)
{
	/* Enough samples to go round the ring, which holds over half a second of them. */
	const uint32_t ring_samples = 32768, wanted = ring_samples + ring_samples / 4;
	struct client *client = &self->client;
	struct sqtrace_read_samples result;
	uint64_t start = now_ns(), delivered = 0;

	client_attach(client, &self->gpu);
	sample_waves(client, module_info().max_rate, ring_samples);
	do {
		if (delivered > wanted)
			ASSERT_EQ(0, stop_sampler(client->fd));
		ASSERT_EQ(0, read_samples(client->fd, samples, BATCH, PATIENCE_MS, &result));
		for (uint32_t i = 0; i < result.count; i++)
			ASSERT_EQ(delivered++, samples[i].sequence);
	} while (result.count);
	EXPECT_LT(wanted, delivered);
	EXPECT_EQ(delivered, result.totals.produced);
	EXPECT_EQ(0, result.totals.dropped);
	TH_LOG("%llu samples a second", delivered * 1000 * NS_PER_MS / (now_ns() - start));
}

TEST_F(sampler, a_stalled_reader_is_told_what_it_lost)
{
	struct client *client = &self->client;
	struct sqtrace_read_samples result;
	struct sim_progress seen_by_gpu;
	uint64_t delivered = 0, gaps = 0, next = 0, dropped = 0;

	client_attach(client, &self->gpu);
	sample_waves(client, module_info().max_rate, SMALL_RING);
	for (int stall = 3; stall >= 0; stall--) {
		ASSERT_TRUE(eventually(get_totals(client->fd).dropped > dropped));
		if (!stall)
			ASSERT_EQ(0, stop_sampler(client->fd));
		ASSERT_EQ(0, read_samples(client->fd, samples, BATCH, 0, &result));
		ASSERT_EQ(SMALL_RING, result.count);
		for (uint32_t i = 0; i < result.count; i++) {
			ASSERT_LE(next, samples[i].sequence);
			gaps += samples[i].sequence - next;
			next = samples[i].sequence + 1;
		}
		delivered += result.count;
		dropped = get_totals(client->fd).dropped;
	}
	EXPECT_EQ(result.totals.produced, delivered + dropped);
	EXPECT_EQ(dropped, gaps + result.totals.produced - next);
	ASSERT_EQ(0, call(client->attach.drm_fd, SIM_DRM_PROGRESS, &seen_by_gpu));
	/* The first wave of a process is read twice. */
	EXPECT_EQ(seen_by_gpu.samples, result.totals.produced + 1);

	ASSERT_EQ(0, start_sampler(client, 1, 0));
	EXPECT_EQ(0, get_totals(client->fd).dropped);
}

TEST_F(sampler, a_bad_pointer_loses_no_sample)
{
	struct sqtrace_wave_sample *page = shared_memory(2 * PAGE_BYTES);
	struct sqtrace_wave_sample *page_end = page + PAGE_BYTES / sizeof(*page);
	struct client *client = &self->client;
	struct sqtrace_read_samples result;
	uint32_t taken;

	ASSERT_EQ(0, mprotect(page_end, PAGE_BYTES, PROT_NONE));
	client_attach(client, &self->gpu);
	sample_waves(client, RATE, SMALL_RING);
	ASSERT_TRUE(eventually(get_totals(client->fd).dropped));
	EXPECT_EQ(-EFAULT, read_samples(client->fd, page_end, SMALL_RING, 0, &result));
	ASSERT_EQ(0, read_samples(client->fd, page_end - 3, SMALL_RING, 0, &result));
	taken = result.count;
	EXPECT_GE(3, taken);
	ASSERT_EQ(0, read_samples(client->fd, samples, 1, 0, &result));
	EXPECT_EQ(taken, samples[0].sequence);
}

TEST_F(sampler, a_wait_ends_by_timeout_or_signal)
{
	struct sqtrace_read_samples result;

	client_attach(&self->client, &self->gpu);
	ASSERT_EQ(0, start_sampler(&self->client, 1, 0));
	EXPECT_EQ(0, read_samples(self->client.fd, samples, BATCH, QUIET_MS, &result));
	EXPECT_EQ(0, result.count);
	interrupt_often(true);
	EXPECT_EQ(-EINTR, read_samples(self->client.fd, samples, BATCH, UINT32_MAX, &result));
}

TEST_F(sampler, outlasts_windows_and_keeps_clear_of_their_packets)
{
	struct client *client = &self->client;
	struct sqtrace_disarm result;

	client_pin(client, &self->gpu);
	client_set_phase(client, SQTRACE_PHASE_STARTING);
	sample_waves(client, RATE, 0);
	sleep_ns(QUIET_MS * NS_PER_MS);
	EXPECT_EQ(0, gpu_now(&self->gpu).wave_reads);

	ASSERT_EQ(0, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	client_submit(client, JOB_WINDOW, SQTRACE_ARM_SQTT);
	ASSERT_EQ(0, do_disarm(client->fd, &result));
	fill_samples(client->fd);
	for (size_t i = 0; i < BATCH; i++)
		ASSERT_EQ(0, samples[i].phase & 1);
	EXPECT_TRUE(eventually((fill_samples(client->fd),
				samples[0].phase == SQTRACE_PHASE(1, SQTRACE_PHASE_IDLE))));
}

TEST_F(sampler, a_read_that_overlaps_a_change_of_phase_is_discarded)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct client *client = &self->client;
	struct sqtrace_snapshot snapshot;
	pid_t writer;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	client_pin(client, &self->gpu);
	writer = fork_child();
	if (!writer) {
		for (uint32_t window = 0;; window++)
			client_set_phase(client, SQTRACE_PHASE(window, SQTRACE_PHASE_RUNNING));
	}
	sample_waves(client, RATE, 0);
	EXPECT_TRUE(eventually(get_totals(client->fd).overlapped));
	ASSERT_EQ(0, stop_sampler(client->fd));

	/* A snapshot that was not read again would cost the same number of calls each time. */
	EXPECT_TRUE(eventually(({
		uint32_t calls = gpu_now(&self->gpu).debugfs_calls;

		do_snapshot(client->fd, &snapshot, engines);
		gpu_now(&self->gpu).debugfs_calls - calls > 2 * sizeof(engines) / sizeof(uint32_t);
	})));
	kill_and_reap(writer);
}

TEST_F(sampler, nonsense_is_rejected_and_a_shortage_of_memory_passes)
{
	const enum sim_fault_kind faults[] = { SIM_FAULT_ALL_ONES, SIM_FAULT_ALL_ZEROS };
	struct client *client = &self->client;

	client_attach(client, &self->gpu);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		gpu_fault(&self->gpu, faults[i], 1);
		sample_waves(client, RATE, 0);
		ASSERT_TRUE(eventually(get_totals(client->fd).rejected));
		ASSERT_EQ(0, stop_sampler(client->fd));
		EXPECT_EQ(get_totals(client->fd).probes, get_totals(client->fd).rejected);
		gpu_fault(&self->gpu, faults[i], 0);
	}

	/* The first three calls are the check that the GPU answers, a wave, and its PASID. */
	for (uint32_t skip = 0; skip < 3; skip++) {
		gpu_fault_once(&self->gpu, skip ? SIM_FAULT_ALL_ONES : SIM_FAULT_DEBUGFS_ERROR,
			       ENOMEM, skip);
		ASSERT_EQ(0, start_sampler(client, RATE, 0));
		fill_samples(client->fd);
		ASSERT_EQ(0, stop_sampler(client->fd));
		EXPECT_EQ(skip ? 1 : 0, get_totals(client->fd).rejected);
		EXPECT_EQ(PC, samples[0].pc);
		EXPECT_EQ(client_pasid(client), samples[0].pasid);
	}
}

TEST_F(sampler, gives_up_if_amdgpu_refuses_but_keeps_what_it_has)
{
	struct client *client = &self->client;
	struct sqtrace_read_samples result;
	uint64_t delivered = 0, produced = 0;
	int err;

	client_attach(client, &self->gpu);
	sample_waves(client, RATE, module_info().max_ring_samples);
	ASSERT_TRUE(eventually(get_totals(client->fd).produced));
	gpu_fault_once(&self->gpu, SIM_FAULT_DEBUGFS_ERROR, EPERM, 0);
	while (!(err = read_samples(client->fd, samples, BATCH, PATIENCE_MS, &result))) {
		delivered += result.count;
		produced = result.totals.produced;
	}
	EXPECT_EQ(-EIO, err);
	EXPECT_LT(0, delivered);
	EXPECT_EQ(produced, delivered);

	ASSERT_EQ(0, stop_sampler(client->fd));
	ASSERT_EQ(0, start_sampler(client, RATE, 0));
	fill_samples(client->fd);
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
