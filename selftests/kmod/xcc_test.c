// SPDX-License-Identifier: MIT
/* A GPU with several XCCs: their fused-off CUs, samples and status. */
#include "lib/harness.h"

#define PC 0x7f1234567890ULL
#define XCCS 8
#define ENGINES 4
#define XCC_BYTES 0x40000
#define ATC_VMID0_PASID_MAPPING 0x317c
#define ALL_CUS 0x3ff
#define SAMPLES 2048

static void open_xccs(struct client *client, const struct sim_state *gpu)
{
	client_open(client, gpu);
	close(client->attach.regs_fd);
	close(client->attach.wave_fd);
	client->attach.regs_fd = gpu_open_debugfs(gpu, "amdgpu_regs2", O_RDWR);
	client->attach.wave_fd = gpu_open_debugfs(gpu, "amdgpu_gprwave", O_RDONLY);
	client->attach.pasid_table = ATC_VMID0_PASID_MAPPING;
	client->attach.xcc_count = XCCS;
	for (uint32_t xcc = 0; xcc < XCCS; xcc++)
		client->attach.xcc_offsets[xcc] = xcc * XCC_BYTES;
}

static void attach_xccs(struct client *client, const struct sim_state *gpu)
{
	open_xccs(client, gpu);
	must(!call(client->fd, SQTRACE_IOC_ATTACH, &client->attach));
}

GPU_FIXTURE(xccs, "mi300x");

#define attach_with(client, field, value)                       \
	({                                                      \
		struct sqtrace_attach args_ = (client)->attach; \
		args_.field = (value);                          \
		call((client)->fd, SQTRACE_IOC_ATTACH, &args_); \
	})

TEST_F(xccs, attach_refuses_bad_values)
{
	struct client *client = &self->client;

	open_xccs(client, &self->gpu);
	EXPECT_EQ(-EINVAL, attach_with(client, xcc_count, XCCS + 1));
	EXPECT_EQ(-EINVAL, attach_with(client, xcc_count, XCCS - 1));
	EXPECT_EQ(-EINVAL, attach_with(client, xcc_offsets[1], XCC_BYTES + 2));
	EXPECT_EQ(-EINVAL, attach_with(client, pasid_table, 0));
	EXPECT_EQ(-EINVAL, attach_with(client, pasid_table, 1 << 22));
	EXPECT_EQ(-EINVAL, attach_with(client, gc_major, 11));
	EXPECT_EQ(-EBADF, attach_with(client, wave_fd,
				      gpu_open_debugfs(&self->gpu, "amdgpu_wave", O_RDONLY)));
	EXPECT_EQ(-EIO, attach_with(client, xcc_offsets[XCCS - 1], XCCS * XCC_BYTES));
}

TEST_F(xccs, nothing_can_be_armed)
{
	attach_xccs(&self->client, &self->gpu);
	EXPECT_EQ(SQTRACE_CAP_PIN | SQTRACE_CAP_SNAPSHOT | SQTRACE_CAP_SAMPLER,
		  self->client.attach.capabilities);
	EXPECT_EQ(-EOPNOTSUPP, do_arm(self->client.fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
}

TEST_F(xccs, samples_come_from_every_xcc_and_from_no_absent_cu)
{
	static struct sqtrace_wave_sample samples[SAMPLES];
	struct client *client = &self->client;
	uint32_t xccs = 0, cus = 0, pasid;
	struct sqtrace_sampler args;

	attach_xccs(client, &self->gpu);
	args = sampler_args(client, 5000);
	for (int engine = 0; engine < ENGINES; engine++) {
		args.cu_mask[engine][0] = ALL_CUS;
		for (int xcc = 0; xcc < XCCS; xcc++)
			cus += (uint32_t)__builtin_popcount(client->attach.xcc_cus[xcc][engine] &
							    ALL_CUS);
	}
	EXPECT_EQ(304, cus);

	pasid = client_pasid(client);
	gpu_fault(&self->gpu, SIM_FAULT_GARBAGE, 0);
	client_run_waves(client, PC, 100);
	ASSERT_EQ(0, call(client->fd, SQTRACE_IOC_SAMPLER, &args));
	take_samples(client->fd, samples, SAMPLES);
	for (size_t i = 0; i < SAMPLES; i++) {
		ASSERT_EQ(PC, samples[i].pc);
		ASSERT_EQ(pasid, samples[i].pasid);
		xccs |= 1U << samples[i].xcc;
	}
	EXPECT_EQ((1U << XCCS) - 1, xccs);
	EXPECT_EQ(0, get_totals(client->fd).rejected);
}

TEST_F(xccs, a_snapshot_reads_the_xcc_that_is_asked_for_beside_the_sampler)
{
	const uint32_t traced = 5 * ENGINES + 2;
	struct sqtrace_engine_status engines[ENGINES];
	struct sqtrace_snapshot args = { .size = sizeof(args),
					 .capacity = ENGINES,
					 .engines = (uintptr_t)engines };
	struct client *client = &self->client;

	attach_xccs(client, &self->gpu);
	gpu_fault(&self->gpu, SIM_FAULT_COMPETING_TRACER, 1U << traced);
	client_run_waves(client, PC, 100);
	ASSERT_EQ(0, start_sampler(client, 5000, 0));
	for (int round = 0; round < 10; round++) {
		for (args.xcc = 0; args.xcc < XCCS; args.xcc++) {
			ASSERT_EQ(0, call(client->fd, SQTRACE_IOC_SNAPSHOT, &args));
			for (uint32_t i = 0; i < ENGINES; i++)
				ASSERT_EQ(args.xcc * ENGINES + i == traced, !!engines[i].control);
		}
	}
	EXPECT_EQ(-EINVAL, call(client->fd, SQTRACE_IOC_SNAPSHOT, &args));
	gpu_fault(&self->gpu, SIM_FAULT_COMPETING_TRACER, 0);
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
