// SPDX-License-Identifier: MIT
/* A program that uses ROCr directly, for what HIP cannot be made to do: hsa_app STEP... */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ven_amd_loader.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rocm/rocm10.h"
#include "rocm/steps.h"

#define QUEUE_PACKETS 64
#define GROUP_SIZE 256
#define GROUPS 4096
#define ELF_MACH GENMASK(7, 0)
#define ELF_MACH_GFX942 0x4c
#define SOME_CUS 0xff00ff

static hsa_agent_t gpu;
static hsa_queue_t *queue;
static hsa_executable_t executable;
static hsa_signal_t gate;
static u64 kernel;
static u32 repeats = 1;

#define check(call)                                                         \
	do {                                                                \
		hsa_status_t result = (call);                               \
		if (result && result != HSA_STATUS_INFO_BREAK)              \
			errx(1, "%s failed with error %#x", #call, result); \
	} while (0)

static hsa_status_t take_gpu(hsa_agent_t agent, void *data __maybe_unused)
{
	hsa_device_type_t type;

	gpu = agent;
	check(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
	return type == HSA_DEVICE_TYPE_GPU ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static void init(const char *value __maybe_unused)
{
	check(hsa_init());
	check(hsa_iterate_agents(take_gpu, NULL));
}

static void shut_down(const char *value __maybe_unused)
{
	check(hsa_shut_down());
}

static void create_queue(const char *kind)
{
	struct rocm10_queue wanted = { .version = 1,
				       .ring_bytes = QUEUE_PACKETS *
						     sizeof(hsa_barrier_and_packet_t),
				       .priority = HSA_AMD_QUEUE_PRIORITY_HIGH,
				       .cu_mask = &(u32){ SOME_CUS },
				       .cu_mask_bits = 32,
				       .scratch_bytes = UINT32_MAX };

	if (!strcmp(kind, "rocm10")) {
		check(hsa_amd_queue_create(gpu, &wanted, 1));
		queue = wanted.queue;
		return;
	}
	check(hsa_queue_create(gpu, QUEUE_PACKETS,
			       strcmp(kind, "cooperative") ? HSA_QUEUE_TYPE_MULTI
							   : HSA_QUEUE_TYPE_COOPERATIVE,
			       NULL, NULL, UINT32_MAX, UINT32_MAX, &queue));
}

static void destroy_queue(const char *value __maybe_unused)
{
	check(hsa_queue_destroy(queue));
}

static void load_with(hsa_code_object_reader_t reader, hsa_loaded_code_object_t *loaded)
{
	check(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
					NULL, &executable));
	check(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, loaded));
}

static void freeze(hsa_loaded_code_object_t loaded)
{
	hsa_ven_amd_loader_1_01_pfn_t loader;
	u64 base;

	check(hsa_executable_freeze(executable, NULL));
	check(hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof(loader),
						   &loader));
	check(loader.hsa_ven_amd_loader_loaded_code_object_get_info(
		loaded, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, &base));
	printf("load %#" PRIx64 "\n", base);
}

static void load_file(const char *path)
{
	hsa_code_object_reader_t reader;
	hsa_loaded_code_object_t loaded;

	check(hsa_code_object_reader_create_from_file(open(path, O_RDONLY | O_CLOEXEC), &reader));
	load_with(reader, &loaded);
	freeze(loaded);
}

static void load_bytes(const char *path, u32 mach)
{
	hsa_code_object_reader_t reader;
	hsa_loaded_code_object_t loaded;
	size_t size;
	Elf64_Ehdr *header = read_whole(path, &size);
	u32 flags = header->e_flags;

	if (mach)
		header->e_flags = (flags & ~ELF_MACH) | mach;
	check(hsa_code_object_reader_create_from_memory(header, size, &reader));
	load_with(reader, &loaded);
	header->e_flags = flags;
	freeze(loaded);
}

static void load_memory(const char *path)
{
	load_bytes(path, 0);
}

/* ROCr 6.3 does not know gfx950, so such code passes for gfx942's while it is being checked. */
static void load_as_gfx942(const char *path)
{
	load_bytes(path, ELF_MACH_GFX942);
}

static void unload(const char *value __maybe_unused)
{
	check(hsa_executable_destroy(executable));
}

static void submit(const void *packet, hsa_packet_type_t type)
{
	u64 index = hsa_queue_add_write_index_relaxed(queue, 1);
	u16 *slot = (u16 *)((hsa_barrier_and_packet_t *)queue->base_address + index % queue->size);

	while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size)
		sched_yield();
	memcpy(slot + 1, (const u16 *)packet + 1, sizeof(hsa_barrier_and_packet_t) - sizeof(*slot));
	/* Unlike those of HIP, these dispatches do not wait for the packet before them. */
	__atomic_store_n(slot,
			 (u16)(type == HSA_PACKET_TYPE_KERNEL_DISPATCH
				       ? type
				       : type | BIT(HSA_PACKET_HEADER_BARRIER)),
			 __ATOMIC_RELEASE);
	hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

static void find_kernel(const char *name)
{
	hsa_executable_symbol_t symbol;
	char *descriptor;

	if (asprintf(&descriptor, "%s.kd", name) < 0)
		err(1, "%s", name);
	check(hsa_executable_get_symbol_by_name(executable, descriptor, &gpu, &symbol));
	check(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
					     &kernel));
	free(descriptor);
}

static void dispatch(const char *name, hsa_signal_t signal)
{
	find_kernel(name);
	for (; repeats; repeats--)
		submit(&(hsa_kernel_dispatch_packet_t){ .setup = 1,
							.workgroup_size_x = GROUP_SIZE,
							.workgroup_size_y = 1,
							.workgroup_size_z = 1,
							.grid_size_x = GROUPS * GROUP_SIZE,
							.grid_size_y = 1,
							.grid_size_z = 1,
							.kernel_object = kernel,
							.completion_signal = signal },
		       HSA_PACKET_TYPE_KERNEL_DISPATCH);
	repeats = 1;
}

static void launch(const char *name)
{
	dispatch(name, (hsa_signal_t){});
}

static void wait_for(hsa_signal_t signal)
{
	while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
					 HSA_WAIT_STATE_BLOCKED))
		;
	check(hsa_signal_destroy(signal));
}

/* All the launches count down one signal. */
static void launch_and_wait(const char *name)
{
	hsa_signal_t done;

	check(hsa_signal_create(repeats, 0, NULL, &done));
	dispatch(name, done);
	wait_for(done);
}

static void sync_queue(const char *value __maybe_unused)
{
	hsa_barrier_and_packet_t barrier = {};

	check(hsa_signal_create(1, 0, NULL, &barrier.completion_signal));
	submit(&barrier, HSA_PACKET_TYPE_BARRIER_AND);
	wait_for(barrier.completion_signal);
}

/* The queue gets no further until the step "open-gate". */
static void close_gate(const char *value __maybe_unused)
{
	check(hsa_signal_create(1, 0, NULL, &gate));
	submit(&(hsa_barrier_and_packet_t){ .dep_signal = { gate } }, HSA_PACKET_TYPE_BARRIER_AND);
}

static void open_gate(const char *value __maybe_unused)
{
	hsa_signal_store_screlease(gate, 0);
}

static void set_repeats(const char *count)
{
	repeats = step_number(count);
}

static const struct step steps[] = {
	{ "init", init },
	{ "shut-down", shut_down },
	{ "queue", create_queue },
	{ "destroy-queue", destroy_queue },
	{ "load", load_memory },
	{ "load-file", load_file },
	{ "load-as-gfx942", load_as_gfx942 },
	{ "unload", unload },
	{ "times", set_repeats }, /* for the next launch or run */
	{ "launch", launch },
	{ "run", launch_and_wait },
	{ "sync", sync_queue },
	{ "close-gate", close_gate },
	{ "open-gate", open_gate },
	{},
};

int main(int argc __maybe_unused, char **argv)
{
	run_steps(steps, argv + 1);
	return 0;
}
