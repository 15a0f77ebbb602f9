// SPDX-License-Identifier: MIT
/* What <sqtrace/window.h> promises beyond the example: counters, and each error. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include <sqtrace/window.h>

#define FUSED_OFF_ENGINE 0x2

static struct sqtrace_error error;

static void check(int got, int wanted, const char *call)
{
	if (got != wanted)
		errx(1, "%s gave %d, not %d: %s", call, got, wanted, error.message);
}

#define expect(call, wanted) check(call, wanted, #call)

/* Submits @count of the window's two halves, from @first on. */
static void submit(amdgpu_device_handle device, const struct sqtrace_window *window, uint32_t first,
		   uint32_t count)
{
	struct amdgpu_cs_ib_info commands[] = {
		{ .ib_mc_address = window->start.address, .size = (uint32_t)window->start.dwords },
		{ .ib_mc_address = window->stop.address, .size = (uint32_t)window->stop.dwords },
	};
	struct amdgpu_cs_request request = { .ip_type = AMDGPU_HW_IP_GFX,
					     .number_of_ibs = count,
					     .ibs = commands + first };
	amdgpu_context_handle context;

	expect(amdgpu_cs_ctx_create(device, &context), 0);
	expect(amdgpu_bo_list_create(device, (uint32_t)window->buffer_count,
				     (amdgpu_bo_handle *)window->buffers, NULL, &request.resources),
	       0);
	expect(amdgpu_cs_submit(context, 0, &request, 1), 0);
}

/* Where the module cannot stop a trace, the window must last until the caller's packets have. */
static int leave_out_the_stop(amdgpu_device_handle device, struct sqtrace_tracer_options *options)
{
	const struct sqtrace_window *window;
	struct sqtrace_tracer *tracer;

	options->engines = 0;
	expect(sqtrace_tracer_open(device, "sqtrace.data", options, &tracer, &error), 0);
	expect(sqtrace_window_begin(tracer, AMDGPU_HW_IP_GFX, &window, &error), 0);
	submit(device, window, 0, 1);
	expect(sqtrace_window_end(tracer, &error), -EBUSY);
	submit(device, window, 1, 1);
	expect(sqtrace_tracer_close(tracer, &error), 0);
	return 0;
}

/* The last argument is a navi21's render node. Leaves a capture whose only window is number 2. */
int main(int argc, char **argv)
{
	struct sqtrace_tracer_options options = { .size = sizeof(options),
						  .flags = SQTRACE_TRACE_COUNTERS,
						  .engines = FUSED_OFF_ENGINE,
						  .buffer_size = 1 << 16 };
	struct sqtrace_tracer *tracer, *second;
	const struct sqtrace_window *window;
	amdgpu_device_handle device;
	uint32_t major, minor;

	expect(amdgpu_device_initialize(open(argv[argc - 1], O_RDWR), &major, &minor, &device), 0);
	if (!strcmp(argv[1], "--no-stop"))
		return leave_out_the_stop(device, &options);
	expect(sqtrace_tracer_open(device, "sqtrace.data", &options, &tracer, &error), -EINVAL);
	options.engines = 0;
	expect(sqtrace_tracer_open(device, "none/sqtrace.data", &options, &tracer, &error),
	       -ENOENT);
	expect(sqtrace_tracer_open(device, "sqtrace.data", &options, &tracer, &error), 0);
	expect(sqtrace_tracer_open(device, "second.data", &options, &second, &error), -EBUSY);
	expect(sqtrace_tracer_add_code(tracer, "text", "text", 4, 0, &error), -ENOEXEC);

	expect(sqtrace_window_end(tracer, &error), -EINVAL);
	expect(sqtrace_window_begin(tracer, AMDGPU_HW_IP_DMA, &window, &error), -EINVAL);
	expect(sqtrace_window_begin(tracer, AMDGPU_HW_IP_GFX, &window, &error), 0);
	expect(sqtrace_window_begin(tracer, AMDGPU_HW_IP_GFX, &window, &error), -EALREADY);
	expect(sqtrace_window_end(tracer, &error), -ECONNRESET);

	expect(sqtrace_window_begin(tracer, AMDGPU_HW_IP_GFX, &window, &error), 0);
	submit(device, window, 0, 2);
	expect(sqtrace_window_end(tracer, &error), 0);

	/* Closing with a job in flight must wait for it. */
	expect(sqtrace_window_begin(tracer, AMDGPU_HW_IP_GFX, &window, &error), 0);
	submit(device, window, 0, 2);
	expect(sqtrace_tracer_close(tracer, &error), 0);
	return 0;
}
