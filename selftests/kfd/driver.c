// SPDX-License-Identifier: MIT
/* Sets up a process's GPUs, sorts out the ioctls of /dev/kfd, and reports to the machine. */
#include <err.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kfd/kfd.h"

/* Linux 6.12's, which is past the 1.16 that ROCr wants for PC sampling. */
#define KFD_MINOR_VERSION 17
#define MEMORY_FILE_SIZE GIB(16384)
#define APERTURE_SIZE GIB(4)
#define LDS_APERTURE BIT_ULL(48)
#define SCRATCH_APERTURE BIT_ULL(49)
#define FIRST_GPU_ADDRESS KIB(64)

/* Newer than Linux 6.1's header, or only in AMD's own driver. */
#define IOC_RUNTIME_ENABLE 0x25
#define IOC_PC_SAMPLE 0x85

struct kfd kfd = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void append_line(const char *path, const char *prefix, const char *format, va_list arguments)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	char text[LINE_MAX];

	vsnprintf(text, sizeof(text), format, arguments);
	if (fd < 0 || dprintf(fd, "%s%s\n", prefix, text) < 0)
		err(1, "%s", path);
	close(fd);
}

void kfd_log(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (kfd.machine.log[0])
		append_line(kfd.machine.log, "", format, arguments);
	va_end(arguments);
}

void sim_violation(struct sim_gpu *gpu __maybe_unused, enum sim_violation kind, const char *format,
		   ...)
{
	static const char *const kinds[SIM_VIOLATION_KINDS] = {
		[SIM_VIOLATION_MEMORY] = "memory: ", [SIM_VIOLATION_NO_VETO] = "no-veto: ",
		[SIM_VIOLATION_HANG] = "hang: ",     [SIM_VIOLATION_PACKET] = "packet: ",
		[SIM_VIOLATION_MISUSE] = "misuse: ", [SIM_VIOLATION_STATE] = "state: ",
	};
	char path[2 * PATH_MAX];
	va_list arguments;

	snprintf(path, sizeof(path), "%s/" VIOLATIONS_FILE, kfd.root);
	va_start(arguments, format);
	append_line(path, kinds[kind] ?: "", format, arguments);
	va_end(arguments);
}

int kfd_take_lock(const struct kfd_gpu *gpu, const char *name)
{
	char path[2 * PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/gpu%u.%s", kfd.root, gpu->index, name);
	fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0)
		err(1, "%s", path);
	if (!flock(fd, LOCK_EX | LOCK_NB))
		return fd;
	close(fd);
	return -1;
}

static void start_gpu(struct kfd_gpu *gpu, u32 index)
{
	const struct machine_gpu *model = &kfd.machine.gpus[index];

	*gpu = (struct kfd_gpu){ .index = index,
				 .model = model,
				 .chip = sim_chip_find(model->chip),
				 .tracing_lock = -1,
				 .pstate_lock = -1 };
	for (u32 i = 0; i < model->xccs; i++) {
		struct kfd_xcc *xcc = &gpu->xccs[i];

		*xcc = (struct kfd_xcc){ .gpu = gpu, .index = i, .sim.chip = gpu->chip };
		xcc->sim.faults[SIM_FAULT_WRITE_ERROR].value = kfd.machine.write_errors;
		xcc->sim.hw = calloc(1, sizeof(*xcc->sim.hw));
		if (!xcc->sim.hw)
			err(1, "simulating a GPU");
		sim_registers_reset(&xcc->sim);
	}
}

/* The real driver gives a child none of its parent's queues, and so none of its traces. */
static void forget_traces(void)
{
	kfd.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	for (u32 i = 0; i < kfd.machine.gpu_count; i++) {
		if (kfd.gpus[i].tracing_lock >= 0)
			close(kfd.gpus[i].tracing_lock);
		kfd.gpus[i].tracing_lock = -1;
	}
}

void kfd_start(void)
{
	char path[2 * PATH_MAX];
	FILE *file;

	if (kfd.machine.gpu_count)
		return;
	snprintf(path, sizeof(path), "%s/" MACHINE_FILE, kfd.root);
	file = fopen(path, "re");
	if (!file || fread(&kfd.machine, sizeof(kfd.machine), 1, file) != 1)
		err(1, "%s", path);
	fclose(file);
	kfd.memory_file = memfd_create("simulated GPU memory", MFD_CLOEXEC);
	if (ftruncate(kfd.memory_file, MEMORY_FILE_SIZE))
		err(1, "simulating GPU memory");
	for (u32 i = 0; i < kfd.machine.gpu_count; i++)
		start_gpu(&kfd.gpus[i], i);
	pthread_atfork(NULL, NULL, forget_traces);
}

/* It takes no lock, since the simulator itself may exit while holding it. */
__attribute__((destructor)) static void audit(void)
{
	for (u32 i = 0; i < kfd.machine.gpu_count; i++) {
		if (kfd.gpus[i].tracing_lock >= 0)
			kfd_violation(&kfd.gpus[i], SIM_VIOLATION_STATE,
				      "a trace unit of GPU %u is on at exit", i);
	}
}

struct kfd_gpu *kfd_gpu_by_id(u32 id)
{
	return id - FIRST_GPU_ID < kfd.machine.gpu_count ? &kfd.gpus[id - FIRST_GPU_ID] : NULL;
}

static int get_version(void *data)
{
	*(struct kfd_ioctl_get_version_args *)data =
		(struct kfd_ioctl_get_version_args){ KFD_IOCTL_MAJOR_VERSION, KFD_MINOR_VERSION };
	return 0;
}

static int get_apertures(void *data)
{
	struct kfd_ioctl_get_process_apertures_new_args *args = data;
	struct kfd_process_device_apertures *apertures =
		u64_to_user_ptr(args->kfd_process_device_apertures_ptr);

	for (u32 i = 0; i < min(args->num_of_nodes, kfd.machine.gpu_count); i++)
		apertures[i] = (struct kfd_process_device_apertures){
			.gpu_id = FIRST_GPU_ID + i,
			.lds_base = LDS_APERTURE,
			.lds_limit = LDS_APERTURE + APERTURE_SIZE - 1,
			.scratch_base = SCRATCH_APERTURE,
			.scratch_limit = SCRATCH_APERTURE + APERTURE_SIZE - 1,
			.gpuvm_base = FIRST_GPU_ADDRESS,
			.gpuvm_limit = BIT_ULL(47) - 1,
		};
	args->num_of_nodes = kfd.machine.gpu_count;
	return 0;
}

static int get_clock_counters(void *data)
{
	struct kfd_ioctl_get_clock_counters_args *args = data;
	struct kfd_gpu *gpu = kfd_gpu_by_id(args->gpu_id);

	args->system_clock_counter = clock_ns(CLOCK_BOOTTIME);
	args->gpu_clock_counter = gpu ? sim_gpu_clock(&gpu->xccs[0].sim, ktime_get_ns()) : 0;
	args->cpu_clock_counter = clock_ns(CLOCK_MONOTONIC_RAW);
	args->system_clock_freq = NSEC_PER_SEC;
	return 0;
}

static int set_xnack_mode(void *data)
{
	struct kfd_ioctl_set_xnack_mode_args *args = data;

	if (args->xnack_enabled > 0)
		return -EPERM;
	args->xnack_enabled = 0;
	return 0;
}

static int available_memory(void *data)
{
	struct kfd_ioctl_get_available_memory_args *args = data;
	struct kfd_gpu *gpu = kfd_gpu_by_id(args->gpu_id);

	args->available = gpu ? MIB(gpu->chip->vram_mib) : 0;
	return gpu ? 0 : -EINVAL;
}

static int set_trap_handler(void *data)
{
	struct kfd_ioctl_set_trap_handler_args *args = data;
	struct kfd_gpu *gpu = kfd_gpu_by_id(args->gpu_id);

	if (gpu)
		gpu->trap_memory = args->tma_addr;
	return gpu ? 0 : -EINVAL;
}

static int update_queue(void *data)
{
	kfd_log("priority %u", ((struct kfd_ioctl_update_queue_args *)data)->queue_priority);
	return 0;
}

static int set_cu_mask(void *data)
{
	struct kfd_ioctl_set_cu_mask_args *args = data;

	kfd_log("cu_mask %#x", *(u32 *)u64_to_user_ptr(args->cu_mask_ptr));
	return 0;
}

static int changes_nothing(void *data __maybe_unused)
{
	return 0;
}

int kfd_ioctl(u32 number, void *data)
{
#define IOC(name) [_IOC_NR(AMDKFD_IOC_##name)]
	static int (*const handlers[_IOC_NRMASK + 1])(void *data) = {
		IOC(GET_VERSION) = get_version,
		IOC(GET_PROCESS_APERTURES_NEW) = get_apertures,
		IOC(GET_CLOCK_COUNTERS) = get_clock_counters,
		IOC(SET_XNACK_MODE) = set_xnack_mode,
		IOC(AVAILABLE_MEMORY) = available_memory,
		IOC(SET_TRAP_HANDLER) = set_trap_handler,
		IOC(ALLOC_MEMORY_OF_GPU) = kfd_allocate,
		IOC(FREE_MEMORY_OF_GPU) = kfd_free,
		IOC(MAP_MEMORY_TO_GPU) = kfd_map,
		IOC(UNMAP_MEMORY_FROM_GPU) = kfd_unmap,
		IOC(CREATE_EVENT) = kfd_create_event,
		IOC(DESTROY_EVENT) = kfd_destroy_event,
		IOC(SET_EVENT) = kfd_set_event,
		IOC(RESET_EVENT) = kfd_reset_event,
		IOC(WAIT_EVENTS) = kfd_wait_events,
		IOC(CREATE_QUEUE) = kfd_create_queue,
		IOC(DESTROY_QUEUE) = kfd_destroy_queue,
		IOC(UPDATE_QUEUE) = update_queue,
		IOC(SET_CU_MASK) = set_cu_mask,
		IOC(ALLOC_QUEUE_GWS) = changes_nothing,
		IOC(ACQUIRE_VM) = changes_nothing,
		IOC(SET_MEMORY_POLICY) = changes_nothing,
		IOC(SET_SCRATCH_BACKING_VA) = changes_nothing,
		IOC(GET_TILE_CONFIG) = changes_nothing,
		[IOC_RUNTIME_ENABLE] = changes_nothing,
		[IOC_PC_SAMPLE] = kfd_pc_sample,
	};
#undef IOC

	return handlers[number] ? handlers[number](data) : -ENOTTY;
}
