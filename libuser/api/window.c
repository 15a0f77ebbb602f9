// SPDX-License-Identifier: MIT
/* The functions of <sqtrace/window.h>: a program traces its own command buffers. */
#include <sqtrace/window.h>
#include <unistd.h>

#include "analyze/health.h"
#include "api/boundary.h"
#include "format/data/data.h"
#include "record/amdgpu/tracer.h"
#include "record/check.h"
#include "record/origin.h"
#include "record/process/code_store.h"
#include "record/system.h"

#define USUAL_WINDOW_NS (10 * NSEC_PER_MSEC)
/* Some 100 us, at a guess: only another process's snapshot can be reading registers. */
#define SETTLE_PACKETS 128
#define OWN_DEVICE 0
#define OWN_PROCESS 0

struct sqtrace_tracer {
	struct api_listener listener;
	struct gpu gpu;
	struct module module;
	struct tracer tracer;
	struct capture capture;
	struct code_store code;
	struct data_writer *writer;
	struct sqtrace_window window;
	struct amdgpu_bo *buffers[WINDOW_MAX_BUFFERS];
};

static int convert_options(const struct sqtrace_tracer_options *known, struct trace_options *trace,
			   struct diag *diag)
{
	if (known->flags & ~(u64)SQTRACE_TRACE_COUNTERS)
		return diag_fail(diag, EINVAL, "the flags %#" PRIx64 " are not known",
				 known->flags);
	if (known->engines > UINT32_MAX)
		return diag_fail(diag, EINVAL, "no GPU has so many shader engines");
	*trace = (struct trace_options){
		.sqtt = true,
		.spm = known->flags & SQTRACE_TRACE_COUNTERS,
		.engines = (u32)known->engines,
		.detail_engines = (u32)known->detail_engines,
		.buffer_size = known->buffer_size,
		.window_ns = min(known->window_ns ?: USUAL_WINDOW_NS, WINDOW_DEADLINE_NS),
	};
	return 0;
}

static int refuse_isolation(const struct gpu *gpu, struct diag *diag)
{
	struct gpu_node node = gpu->node;
	struct gpu_list list = { .nodes = { &node, 1, 1 } };
	struct findings findings = {};
	int err = checks_run(BIT(CHECK_ISOLATION), &list, &findings, diag);

	if (!err && !checks_allow(&findings, node.index))
		err = diag_fail(diag, EOPNOTSUPP, "%s; %s", findings.list.items[0].problem,
				findings.list.items[0].fix);
	vec_free(&findings.list);
	return err;
}

static int take_gpu(struct sqtrace_tracer *tracer, struct amdgpu_device *device,
		    const struct trace_options *trace, struct diag *diag)
{
	int err = gpu_share(&tracer->gpu, device, diag) ?: gpu_check_traceable(&tracer->gpu, diag);

	if (!err && trace->spm)
		err = refuse_isolation(&tracer->gpu, diag);
	if (!err && !module_open(&tracer->module, diag))
		err = module_attach(&tracer->module, &tracer->gpu, 0, diag);
	return err ?: tracer_open(&tracer->tracer, &tracer->gpu, &tracer->module, trace, 1, diag);
}

static int start_capture(struct sqtrace_tracer *tracer, const char *path, struct diag *diag)
{
	struct capture *capture = &tracer->capture;
	int err = origin_add_local(capture, path, program_invocation_name, diag);

	tracer->code.capture = capture;
	err = err ?: origin_add_device(capture, &tracer->gpu.device, diag);
	err = err
		      ?: origin_add_process(capture, (u32)getpid(), program_invocation_short_name,
					    diag);
	return err ?: data_writer_create(path, capture, &tracer->writer, diag);
}

int sqtrace_tracer_open(struct amdgpu_device *device, const char *path,
			const struct sqtrace_tracer_options *options,
			struct sqtrace_tracer **tracer, struct sqtrace_error *error)
{
	struct sqtrace_tracer_options known;
	struct trace_options trace;
	struct diag diag = { 0 };
	int err = api_copy_in(&known, sizeof(known), options, &diag)
			  ?: convert_options(&known, &trace, &diag);

	*tracer = err ? NULL : calloc(1, sizeof(**tracer));
	if (!*tracer)
		return api_result(err ?: diag_no_memory(&diag), &diag, error);

	(*tracer)->listener = (struct api_listener){ .function = known.listener,
						     .context = known.context };
	diag = api_diag(&(*tracer)->listener);
	err = take_gpu(*tracer, device, &trace, &diag) ?: start_capture(*tracer, path, &diag);
	if (err) {
		sqtrace_tracer_close(*tracer, NULL);
		*tracer = NULL;
	}
	return api_result(err, &diag, error);
}

int sqtrace_tracer_add_code(struct sqtrace_tracer *tracer, const char *name, const void *elf,
			    size_t size, uint64_t base, struct sqtrace_error *error)
{
	struct code_load load = { .process = OWN_PROCESS, .base = base, .time = monotonic_ns() };
	struct diag diag = api_diag(&tracer->listener);
	void *copy = malloc(size ?: 1);
	int err;

	if (!copy)
		return api_result(diag_no_memory(&diag), &diag, error);
	err = code_store_add(&tracer->code, name ?: "", 0, memcpy(copy, elf, size), size,
			     &load.object, &diag);
	err = err ?: code_store_note_load(&tracer->code, load, &diag);
	err = err ?: data_writer_append(tracer->writer, &tracer->capture, &diag);
	if (!err)
		code_store_delivered(&tracer->code);
	return api_result(err, &diag, error);
}

static struct sqtrace_commands public_commands(struct command_range range)
{
	return (struct sqtrace_commands){ range.address, range.bytes / sizeof(u32) };
}

int sqtrace_window_begin(struct sqtrace_tracer *tracer, unsigned int ip_type,
			 const struct sqtrace_window **window, struct sqtrace_error *error)
{
	enum queue_type queue = ip_type == AMDGPU_HW_IP_GFX ? QUEUE_GRAPHICS : QUEUE_COMPUTE;
	struct diag diag = api_diag(&tracer->listener);
	struct window_job job;
	int err;

	*window = NULL;
	if (ip_type != AMDGPU_HW_IP_GFX && ip_type != AMDGPU_HW_IP_COMPUTE)
		err = diag_fail(&diag, EINVAL, "only graphics and compute rings can be traced");
	else if (tracer->tracer.in_window)
		err = diag_fail(&diag, EALREADY, "window %u has not ended", tracer->tracer.window);
	else
		err = tracer_begin(&tracer->tracer, queue, SETTLE_PACKETS, &job, &diag);
	if (err)
		return api_result(err, &diag, error);

	for (u32 i = 0; i < job.buffer_count; i++)
		tracer->buffers[i] = job.buffers[i]->bo;
	tracer->window = (struct sqtrace_window){ public_commands(job.start),
						  public_commands(job.stop), tracer->buffers,
						  job.buffer_count };
	*window = &tracer->window;
	return 0;
}

int sqtrace_window_end(struct sqtrace_tracer *tracer, struct sqtrace_error *error)
{
	struct diag diag = api_diag(&tracer->listener);
	struct window_result result;
	int err;

	if (!tracer->tracer.in_window)
		return api_result(diag_fail(&diag, EINVAL, "no window has begun"), &diag, error);
	err = tracer_end(&tracer->tracer, &result, &diag);
	err = err
		      ?: tracer_add_window(&tracer->tracer, &result, &tracer->capture, OWN_DEVICE,
					   OWN_PROCESS, &diag);
	err = err ?: data_writer_append(tracer->writer, &tracer->capture, &diag);
	return api_result(err, &diag, error);
}

int sqtrace_tracer_close(struct sqtrace_tracer *tracer, struct sqtrace_error *error)
{
	struct diag diag;
	int err = 0;

	if (!tracer)
		return 0;
	diag = api_diag(&tracer->listener);
	tracer_close(&tracer->tracer, &diag);
	module_close(&tracer->module);
	gpu_close(&tracer->gpu);

	health_report_losses(&tracer->capture, &diag);
	if (tracer->writer)
		err = data_writer_close(tracer->writer, true, &diag);
	err = api_result(err, &diag, error);
	code_store_free(&tracer->code);
	capture_free(&tracer->capture);
	free(tracer);
	return err;
}
