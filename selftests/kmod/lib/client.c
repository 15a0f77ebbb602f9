// SPDX-License-Identifier: MIT
#include <amdgpu_drm.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"
#include "job.h"

#define FIRST_ADDRESS 0x100000000ULL
#define COMMAND_BYTES (2 * PAGE_BYTES)
#define MAX_DUTY_PERCENT 50
#define REGS_POS_BANKED (1LL << 62)
#define REGS_POS_ENGINE_SHIFT 24
#define FIRST_FOUR_CUS 0xf

void client_open(struct client *client, const struct sim_state *gpu)
{
	*client = (struct client){
		.gpu = *gpu,
		.fd = open_device(),
		.attach.size = sizeof(client->attach),
		.attach.drm_fd = gpu_open_node(gpu),
		.attach.regs_fd = gpu_open_debugfs(gpu, "amdgpu_regs", O_RDWR),
		.attach.gfxoff_fd = gpu_open_debugfs(gpu, "amdgpu_gfxoff", O_WRONLY),
		.attach.wave_fd = gpu_open_debugfs(gpu, "amdgpu_wave", O_RDONLY),
		.attach.gc_major = gpu->gc_version >> 16,
		.attach.gc_minor = gpu->gc_version >> 8 & 0xff,
		.attach.engine_mask = gpu->engines,
	};
}

int do_attach(const struct client *client)
{
	struct sqtrace_attach attach = client->attach;

	return call(client->fd, SQTRACE_IOC_ATTACH, &attach);
}

void client_attach(struct client *client, const struct sim_state *gpu)
{
	client_open(client, gpu);
	must(!do_attach(client));
}

void client_pin(struct client *client, const struct sim_state *gpu)
{
	client_attach(client, gpu);
	client_allocate(client);
	must(!do_pin(client->fd, client->trace.dmabuf, 0, 0));
	must(!do_pin(client->fd, client->status.dmabuf, SQTRACE_PIN_STATUS, PHASE_OFFSET));
}

void client_trace(struct client *client, const struct sim_state *gpu, uint32_t units,
		  uint32_t deadline_ms)
{
	client_pin(client, gpu);
	must(!do_arm(client->fd, units, deadline_ms));
	client_wait(client, client_submit(client, JOB_START_ONLY, units));
}

static void close_buffer(const struct buffer *buffer)
{
	if (!buffer->memory)
		return;
	munmap(buffer->memory, buffer->size);
	close(buffer->dmabuf);
}

void client_close(struct client *client)
{
	close(client->fd);
	close_buffer(&client->commands);
	close_buffer(&client->trace);
	close_buffer(&client->status);
	close(client->attach.drm_fd);
	close(client->attach.regs_fd);
	close(client->attach.gfxoff_fd);
	close(client->attach.wave_fd);
}

static void drm_call(const struct client *client, unsigned long command, void *argument)
{
	must(!call(client->attach.drm_fd, command, argument));
}

static void map_buffer(struct client *client, struct buffer *buffer)
{
	union drm_amdgpu_gem_mmap map = { .in.handle = buffer->handle };
	struct drm_amdgpu_gem_va va = {
		.handle = buffer->handle,
		.operation = AMDGPU_VA_OP_MAP,
		.flags = AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE |
			 AMDGPU_VM_PAGE_EXECUTABLE,
		.va_address = FIRST_ADDRESS + client->next_address,
		.map_size = buffer->size,
	};

	drm_call(client, DRM_IOCTL_AMDGPU_GEM_VA, &va);
	buffer->address = va.va_address;
	client->next_address += buffer->size;
	drm_call(client, DRM_IOCTL_AMDGPU_GEM_MMAP, &map);
	buffer->memory = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      client->attach.drm_fd, (off_t)map.out.addr_ptr);
	must(buffer->memory != MAP_FAILED);
}

struct buffer client_buffer(struct client *client, size_t size)
{
	union drm_amdgpu_gem_create create = {
		.in = { .bo_size = size,
			.alignment = PAGE_BYTES,
			.domains = AMDGPU_GEM_DOMAIN_GTT },
	};
	struct drm_prime_handle prime = { .flags = DRM_CLOEXEC | DRM_RDWR };
	struct buffer buffer = { .size = size };

	drm_call(client, DRM_IOCTL_AMDGPU_GEM_CREATE, &create);
	buffer.handle = create.out.handle;
	map_buffer(client, &buffer);
	prime.handle = buffer.handle;
	drm_call(client, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime);
	buffer.dmabuf = prime.fd;
	return buffer;
}

void client_allocate(struct client *client)
{
	union drm_amdgpu_ctx context = { .in.op = AMDGPU_CTX_OP_ALLOC_CTX };

	drm_call(client, DRM_IOCTL_AMDGPU_CTX, &context);
	client->context = context.out.alloc.ctx_id;
	client->commands = client_buffer(client, COMMAND_BYTES);
	client->trace = client_buffer(client, TRACE_BYTES);
	client->status = client_buffer(client, PAGE_BYTES);
}

void client_set_phase(struct client *client, uint32_t phase)
{
	atomic_store((_Atomic uint32_t *)((char *)client->status.memory + PHASE_OFFSET), phase);
}

void client_force_clocks(const struct client *client)
{
	union drm_amdgpu_ctx context = {
		.in.op = AMDGPU_CTX_OP_SET_STABLE_PSTATE,
		.in.flags = AMDGPU_CTX_STABLE_PSTATE_PEAK,
		.in.ctx_id = client->context,
	};

	drm_call(client, DRM_IOCTL_AMDGPU_CTX, &context);
}

uint32_t client_pasid(const struct client *client)
{
	char path[64], line[128];
	uint32_t pasid = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", client->attach.drm_fd);
	file = fopen(path, "r");
	must(file);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "pasid:", strlen("pasid:")))
			pasid = (uint32_t)strtoul(line + strlen("pasid:"), NULL, 10);
	}
	fclose(file);
	must(pasid);
	return pasid;
}

uint32_t client_read_register(const struct client *client, uint32_t engine, uint32_t reg)
{
	off_t position = REGS_POS_BANKED | (off_t)engine << REGS_POS_ENGINE_SHIFT | reg;
	uint32_t value;

	must(pread(client->attach.regs_fd, &value, sizeof(value), position) == sizeof(value));
	return value;
}

static uint64_t submit_commands(const struct client *client, uint32_t bytes)
{
	struct drm_amdgpu_bo_list_entry buffers[] = {
		{ .bo_handle = client->commands.handle },
		{ .bo_handle = client->trace.handle },
		{ .bo_handle = client->status.handle },
	};
	struct drm_amdgpu_bo_list_in list = {
		.bo_number = sizeof(buffers) / sizeof(*buffers),
		.bo_info_size = sizeof(*buffers),
		.bo_info_ptr = (uintptr_t)buffers,
	};
	struct drm_amdgpu_cs_chunk_ib ib = {
		.va_start = client->commands.address,
		.ib_bytes = bytes,
		.ip_type = AMDGPU_HW_IP_COMPUTE,
	};
	struct drm_amdgpu_cs_chunk chunks[] = {
		{ AMDGPU_CHUNK_ID_BO_HANDLES, sizeof(list) / sizeof(uint32_t), (uintptr_t)&list },
		{ AMDGPU_CHUNK_ID_IB, sizeof(ib) / sizeof(uint32_t), (uintptr_t)&ib },
	};
	uint64_t pointers[] = { (uintptr_t)&chunks[0], (uintptr_t)&chunks[1] };
	union drm_amdgpu_cs cs = {
		.in.ctx_id = client->context,
		.in.num_chunks = sizeof(pointers) / sizeof(*pointers),
		.in.chunks = (uintptr_t)pointers,
	};

	drm_call(client, DRM_IOCTL_AMDGPU_CS, &cs);
	return cs.out.handle;
}

uint64_t client_submit(struct client *client, enum job_kind kind, uint32_t units)
{
	if (units)
		drm_call(client, DRM_IOCTL_AMDGPU_VM,
			 &(union drm_amdgpu_vm){ .in.op = AMDGPU_VM_OP_RESERVE_VMID });
	client->window++;
	return submit_commands(client, job_write(client, kind, units));
}

void client_wait(const struct client *client, uint64_t job)
{
	union drm_amdgpu_wait_cs wait = {
		.in.handle = job,
		.in.timeout = UINT64_MAX,
		.in.ip_type = AMDGPU_HW_IP_COMPUTE,
		.in.ctx_id = client->context,
	};

	drm_call(client, DRM_IOCTL_AMDGPU_WAIT_CS, &wait);
}

void client_run_waves(const struct client *client, uint64_t pc, uint32_t share)
{
	struct sim_pc pcs = { .pc = pc, .weight = 1 };
	struct sim_waves waves = { .pcs = (uintptr_t)&pcs, .count = 1, .share = share };

	drm_call(client, SIM_DRM_WAVES, &waves);
}

struct sqtrace_sampler sampler_args(const struct client *client, uint32_t rate)
{
	struct sqtrace_sampler args = {
		.size = sizeof(args),
		.rate = rate,
		.duty_percent = MAX_DUTY_PERCENT,
	};

	for (int engine = 0; engine < SQTRACE_MAX_ENGINES; engine++) {
		if (client->attach.engine_mask & 1U << engine)
			args.cu_mask[engine][0] = FIRST_FOUR_CUS;
	}
	return args;
}

int start_sampler(const struct client *client, uint32_t rate, uint32_t ring_samples)
{
	struct sqtrace_sampler args = sampler_args(client, rate);

	args.ring_samples = ring_samples;
	return call(client->fd, SQTRACE_IOC_SAMPLER, &args);
}
