// SPDX-License-Identifier: MIT
/* ATTACH: what it takes, what it refuses, and who may share a GPU. */
#include "lib/harness.h"
#include "lib/vgem.h"

#define CLOSED_FD 999
#define ALL_CAPABILITIES                                                               \
	(SQTRACE_CAP_PIN | SQTRACE_CAP_SNAPSHOT | SQTRACE_CAP_SQTT | SQTRACE_CAP_SPM | \
	 SQTRACE_CAP_SAMPLER)

/* Tries valid arguments with one field changed. */
#define attach_with(valid, field, value)           \
	({                                         \
		struct client changed_ = *(valid); \
		changed_.attach.field = (value);   \
		do_attach(&changed_);              \
	})

GPU_FIXTURE(attach, "navi31");

static uint32_t capabilities(struct client *client)
{
	must(!call(client->fd, SQTRACE_IOC_ATTACH, &client->attach));
	return client->attach.capabilities;
}

TEST_F(attach, holds_the_gpu_until_close)
{
	struct client *client = &self->client;
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct sqtrace_snapshot snapshot;
	int fd;

	client_open(client, &self->gpu);
	EXPECT_EQ(ALL_CAPABILITIES, capabilities(client));
	EXPECT_EQ(SQTRACE_STATE_ATTACHED, get_info(client->fd).state);
	EXPECT_EQ(-EALREADY, do_attach(client));

	fd = client->fd;
	client->fd = -1;
	client_close(client);
	EXPECT_EQ(1, gpu_now(&self->gpu).files);
	EXPECT_EQ(1, gpu_now(&self->gpu).vetoes);
	EXPECT_EQ(self->gpu.pm_references + 1, gpu_now(&self->gpu).pm_references);
	EXPECT_EQ(0, do_snapshot(fd, &snapshot, engines));

	close(fd);
	EXPECT_TRUE(gpus_are_clean());
}

TEST_F(attach, refuses_bad_values)
{
	struct client *client = &self->client;

	client_open(client, &self->gpu);
	EXPECT_EQ(-EINVAL, attach_with(client, flags, SQTRACE_ATTACH_OBSERVE << 1));
	EXPECT_EQ(-EINVAL, attach_with(client, engine_mask, 0));
	EXPECT_EQ(-EINVAL, attach_with(client, engine_mask, 1 << SQTRACE_MAX_ENGINES));
	EXPECT_EQ(-EINVAL, attach_with(client, regs_fd, -1));
	EXPECT_EQ(-EINVAL, attach_with(client, gfxoff_fd, -1));
	EXPECT_EQ(-EOPNOTSUPP, attach_with(client, gc_major, 8));
	EXPECT_EQ(-EOPNOTSUPP, attach_with(client, gc_major, 13));
	EXPECT_EQ(-EOPNOTSUPP, attach_with(client, gc_minor, 9));
	EXPECT_EQ(0, gpu_now(&self->gpu).changed);

	client->attach.regs_fd = -1;
	client->attach.gfxoff_fd = -1;
	EXPECT_EQ(-EINVAL, do_attach(client));
}

TEST_F(attach, refuses_the_wrong_files)
{
	struct client *client = &self->client;
	const struct sim_state *gpu = &self->gpu;
	int impostor = open("/tmp/amdgpu_regs", O_RDWR | O_CREAT | O_EXCL, 0600);

	ASSERT_LE(0, impostor);
	unlink("/tmp/amdgpu_regs");
	client_open(client, gpu);
	EXPECT_EQ(-EBADF, attach_with(client, drm_fd, -1));
	EXPECT_EQ(-EBADF, attach_with(client, drm_fd, client->fd));
	EXPECT_EQ(-EBADF, attach_with(client, drm_fd, client->attach.regs_fd));
	EXPECT_EQ(-EBADF, attach_with(client, regs_fd, CLOSED_FD));
	EXPECT_EQ(-EBADF, attach_with(client, regs_fd, impostor));
	EXPECT_EQ(-EBADF, attach_with(client, gfxoff_fd, client->attach.regs_fd));
	EXPECT_EQ(-EBADF, attach_with(client, wave_fd, client->attach.regs_fd));
	EXPECT_EQ(-EBADF, attach_with(client, wave_fd, -2));

	EXPECT_EQ(-EBADF,
		  attach_with(client, regs_fd, gpu_open_debugfs(gpu, "amdgpu_regs", O_RDONLY)));
	EXPECT_EQ(-EBADF,
		  attach_with(client, regs_fd, gpu_open_debugfs(gpu, "amdgpu_regs", O_WRONLY)));
	EXPECT_EQ(-EBADF,
		  attach_with(client, gfxoff_fd, gpu_open_debugfs(gpu, "amdgpu_gfxoff", O_RDONLY)));
	EXPECT_EQ(0, do_attach(client));
}

TEST_F(attach, refuses_another_driver)
{
	int vgem = vgem_open();

	if (vgem < 0)
		SKIP(return, "vgem is not loaded");
	client_open(&self->client, &self->gpu);
	EXPECT_EQ(-EBADF, attach_with(&self->client, drm_fd, vgem));
}

TEST_F(attach, refuses_files_of_two_gpus)
{
	struct sim_state second = gpu_plug("navi31", 0);
	struct client *client = &self->client, other;

	client_open(client, &self->gpu);
	client_open(&other, &second);
	EXPECT_EQ(-EXDEV, attach_with(client, drm_fd, other.attach.drm_fd));
	EXPECT_EQ(-EXDEV, attach_with(client, regs_fd, other.attach.regs_fd));
	EXPECT_EQ(-EXDEV, attach_with(client, gfxoff_fd, other.attach.gfxoff_fd));
	EXPECT_EQ(-EXDEV, attach_with(client, wave_fd, other.attach.wave_fd));
}

TEST_F(attach, refuses_a_gpu_that_does_not_answer)
{
	const enum sim_fault_kind faults[] = { SIM_FAULT_ALL_ONES, SIM_FAULT_ALL_ZEROS,
					       SIM_FAULT_DEBUGFS_ERROR };

	client_open(&self->client, &self->gpu);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		gpu_fault(&self->gpu, faults[i], EPERM);
		EXPECT_EQ(-EIO, do_attach(&self->client));
		EXPECT_EQ(0, gpu_now(&self->gpu).changed);
		gpu_fault(&self->gpu, faults[i], 0);
	}
	EXPECT_EQ(0, do_attach(&self->client));
}

TEST_F(attach, does_nothing_if_it_cannot_answer)
{
	struct sqtrace_attach *read_only = shared_memory(PAGE_BYTES);

	client_open(&self->client, &self->gpu);
	*read_only = self->client.attach;
	ASSERT_EQ(0, mprotect(read_only, PAGE_BYTES, PROT_READ));
	EXPECT_EQ(-EFAULT, call(self->client.fd, SQTRACE_IOC_ATTACH, read_only));
	EXPECT_EQ(SQTRACE_STATE_DETACHED, get_info(self->client.fd).state);
}

TEST_F(attach, admits_one_recorder_at_a_time)
{
	struct client second;

	client_trace(&self->client, &self->gpu, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS);
	client_open(&second, &self->gpu);
	EXPECT_EQ(-EBUSY, do_attach(&second));
	EXPECT_EQ(self->gpu.engines, gpu_now(&self->gpu).sqtt_on);
	EXPECT_EQ(1, gpu_now(&self->gpu).vetoes);

	client_close(&self->client);
	EXPECT_EQ(0, do_attach(&second));
}

TEST_F(attach, serves_several_gpus_at_once)
{
	struct sim_state second = gpu_plug("vega10", 0);
	struct client other;

	client_trace(&self->client, &self->gpu, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS);
	client_trace(&other, &second, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS);
	client_close(&self->client);
	EXPECT_EQ(0, gpu_now(&self->gpu).sqtt_on);
	EXPECT_EQ(second.engines, gpu_now(&second).sqtt_on);
	EXPECT_EQ(2, gpu_now(&second).pins);
}

TEST_F(attach, an_observer_sees_a_trace_and_leaves_it_alone)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct sqtrace_snapshot snapshot;
	struct client observer;

	client_trace(&self->client, &self->gpu, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS);
	client_open(&observer, &self->gpu);
	observer.attach.flags = SQTRACE_ATTACH_OBSERVE;
	EXPECT_EQ(SQTRACE_CAP_SNAPSHOT, capabilities(&observer));
	ASSERT_EQ(0, do_snapshot(observer.fd, &snapshot, engines));
	EXPECT_EQ(SQTRACE_PHASE(1, SQTRACE_PHASE_RUNNING), snapshot.phase);
	client_set_phase(&self->client, SQTRACE_PHASE_STOPPING);
	EXPECT_EQ(-EAGAIN, do_snapshot(observer.fd, &snapshot, engines));

	EXPECT_EQ(-EOPNOTSUPP, do_pin(observer.fd, self->client.commands.dmabuf, 0, 0));
	EXPECT_EQ(-EOPNOTSUPP, do_arm(observer.fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	EXPECT_EQ(-EOPNOTSUPP, start_sampler(&observer, 1, 0));
	client_close(&observer);
	EXPECT_EQ(self->gpu.engines, gpu_now(&self->gpu).sqtt_on);
	EXPECT_EQ(1, gpu_now(&self->gpu).vetoes);
}

TEST_F(attach, without_the_wave_file_cannot_sample)
{
	client_open(&self->client, &self->gpu);
	self->client.attach.wave_fd = -1;
	EXPECT_EQ(ALL_CAPABILITIES & ~SQTRACE_CAP_SAMPLER, capabilities(&self->client));
	EXPECT_EQ(-EOPNOTSUPP, start_sampler(&self->client, 1, 0));
}

TEST_F(attach, under_lockdown_only_pins)
{
	struct sim_state locked = gpu_plug("navi31", SIM_PLUG_LOCKDOWN);
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	struct client *client = &self->client;
	struct sqtrace_snapshot snapshot;

	client_open(client, &self->gpu);
	client->attach.drm_fd = gpu_open_node(&locked);
	client->attach.regs_fd = -1;
	client->attach.gfxoff_fd = -1;
	client->attach.wave_fd = -1;
	EXPECT_EQ(SQTRACE_CAP_PIN, capabilities(client));

	client_allocate(client);
	EXPECT_EQ(0, do_pin(client->fd, client->status.dmabuf, SQTRACE_PIN_STATUS, 0));
	EXPECT_EQ(1, gpu_now(&locked).pins);
	EXPECT_EQ(-EOPNOTSUPP, do_arm(client->fd, SQTRACE_ARM_SQTT, LONG_DEADLINE_MS));
	EXPECT_EQ(-EOPNOTSUPP, do_snapshot(client->fd, &snapshot, engines));
	EXPECT_EQ(-EOPNOTSUPP, start_sampler(client, 1, 0));
}

int main(int argc, char **argv)
{
	return run_with_simulator(argc, argv);
}
