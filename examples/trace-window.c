// SPDX-License-Identifier: MIT
/*
 * Traces a command buffer of its own, once on each kind of ring. That one only holds NOPs; a
 * runtime would put its dispatches there, and name the code that they run.
 *
 *   cc trace-window.c $(pkg-config --cflags --libs sqtrace libdrm_amdgpu)
 *   ./a.out /dev/dri/renderD128 [CODE_OBJECT LOAD_ADDRESS] && sqtrace report
 */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sqtrace/window.h>

#define PAGE 4096
#define NOP 0xffff1000
#define WORK_DWORDS 8

struct work {
	amdgpu_bo_handle buffer;
	uint64_t address;
};

static struct sqtrace_error error;

static void must_drm(int result)
{
	if (result)
		errx(1, "libdrm: %s", strerror(-result));
}

static void must_trace(int result)
{
	if (result)
		errx(1, "%s", error.message);
}

static void tell(void *context, enum sqtrace_level level, const char *message)
{
	fprintf(context, "%s: %s\n", level == SQTRACE_NOTE ? "note" : "warning", message);
}

static struct work make_work(amdgpu_device_handle device)
{
	struct amdgpu_bo_alloc_request request = { .alloc_size = PAGE,
						   .preferred_heap = AMDGPU_GEM_DOMAIN_GTT };
	amdgpu_va_handle range;
	struct work work;
	uint32_t *words;

	must_drm(amdgpu_bo_alloc(device, &request, &work.buffer));
	must_drm(amdgpu_va_range_alloc(device, amdgpu_gpu_va_range_general, PAGE, PAGE, 0,
				       &work.address, &range, 0));
	must_drm(amdgpu_bo_va_op(work.buffer, 0, PAGE, work.address, 0, AMDGPU_VA_OP_MAP));
	must_drm(amdgpu_bo_cpu_map(work.buffer, (void **)&words));
	for (int i = 0; i < WORK_DWORDS; i++)
		words[i] = NOP;
	return work;
}

static void add_code(struct sqtrace_tracer *tracer, const char *path, uint64_t address)
{
	int fd = open(path, O_RDONLY);
	struct stat file;
	void *elf;

	if (fd < 0 || fstat(fd, &file))
		err(1, "%s", path);
	elf = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (elf == MAP_FAILED)
		err(1, "%s", path);
	must_trace(
		sqtrace_tracer_add_code(tracer, path, elf, (size_t)file.st_size, address, &error));
	munmap(elf, (size_t)file.st_size);
	close(fd);
}

/* One job, which runs the work between the window's two halves and lists the buffers of all. */
static void submit(amdgpu_device_handle device, amdgpu_context_handle context, unsigned int ring,
		   const struct work *work, const struct sqtrace_window *window)
{
	struct amdgpu_cs_ib_info commands[] = {
		{ .ib_mc_address = window->start.address, .size = (uint32_t)window->start.dwords },
		{ .ib_mc_address = work->address, .size = WORK_DWORDS },
		{ .ib_mc_address = window->stop.address, .size = (uint32_t)window->stop.dwords },
	};
	struct amdgpu_cs_request request = { .ip_type = ring, .number_of_ibs = 3, .ibs = commands };
	amdgpu_bo_handle *buffers = calloc(window->buffer_count + 1, sizeof(*buffers));

	if (!buffers)
		err(1, NULL);
	buffers[0] = work->buffer;
	memcpy(buffers + 1, window->buffers, window->buffer_count * sizeof(*buffers));
	must_drm(amdgpu_bo_list_create(device, (uint32_t)window->buffer_count + 1, buffers, NULL,
				       &request.resources));
	must_drm(amdgpu_cs_submit(context, 0, &request, 1));
	amdgpu_bo_list_destroy(request.resources);
	free(buffers);
}

int main(int argc, char **argv)
{
	struct sqtrace_tracer_options options = { .size = sizeof(options),
						  .listener = tell,
						  .context = stderr,
						  .detail_engines = UINT64_MAX,
						  .buffer_size = 1 << 20 };
	const struct sqtrace_window *window;
	struct sqtrace_tracer *tracer;
	amdgpu_context_handle context;
	amdgpu_device_handle device;
	uint32_t major, minor;
	struct work work;
	int fd;

	if (argc != 2 && argc != 4)
		errx(2, "usage: %s RENDER_NODE [CODE_OBJECT LOAD_ADDRESS]", argv[0]);
	fd = open(argv[1], O_RDWR);
	if (fd < 0)
		err(1, "%s", argv[1]);
	must_drm(amdgpu_device_initialize(fd, &major, &minor, &device));
	must_drm(amdgpu_cs_ctx_create(device, &context));
	work = make_work(device);

	must_trace(sqtrace_tracer_open(device, "sqtrace.data", &options, &tracer, &error));
	if (argc == 4)
		add_code(tracer, argv[2], strtoull(argv[3], NULL, 16));
	for (unsigned int ring = AMDGPU_HW_IP_GFX; ring <= AMDGPU_HW_IP_COMPUTE; ring++) {
		struct drm_amdgpu_info_hw_ip rings;

		must_drm(amdgpu_query_hw_ip_info(device, ring, 0, &rings));
		if (!rings.available_rings)
			continue;
		must_trace(sqtrace_window_begin(tracer, ring, &window, &error));
		submit(device, context, ring, &work, window);
		must_trace(sqtrace_window_end(tracer, &error));
	}
	must_trace(sqtrace_tracer_close(tracer, &error));
	return 0;
}
