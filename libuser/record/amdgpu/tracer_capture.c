// SPDX-License-Identifier: MIT
/* A finished window, as the items of a capture. */
#include "capture/status.h"
#include "record/amdgpu/tracer.h"

/*
 * The GPU's clock gives the window's length. Its place on the host's clock is less exact, so it is
 * kept within the times between which the job is known to have run.
 */
static void place_window(struct window *window, const struct window_result *result,
			 u64 timestamp_hz)
{
	double tick_ns = (double)NSEC_PER_SEC / (double)timestamp_hz;
	double length = (double)(window->end_timestamp - window->begin_timestamp) * tick_ns;
	double age = (double)(s64)(window->calibration_timestamp - window->begin_timestamp) *
		     tick_ns;
	double begin = min((double)window->calibration_time - age, (double)result->latest - length);

	if (!window->calibration_time || begin < (double)result->earliest)
		begin = (double)result->earliest;
	window->begin_time = (u64)begin;
	window->end_time = (u64)min(begin + length, (double)result->latest);
}

static void describe_window(const struct tracer *tracer, const struct window_result *result,
			    struct window *window)
{
	const struct device *device = &tracer->gpu->device;
	struct gpu_clocks clocks = gpu_read_clocks(tracer->gpu);

	window->number = result->window;
	window->begin_timestamp = result->page.begin_timestamp;
	window->end_timestamp = result->page.end_timestamp;
	window->calibration_time = clocks.time;
	window->calibration_timestamp = clocks.timestamp;
	window->shader_hz = clocks.shader_hz ?: device->max_shader_hz;
	window->memory_hz = clocks.memory_hz ?: device->max_memory_hz;
	window->clocks_forced = true;
	place_window(window, result, device->timestamp_hz);
}

static void describe_stream(const struct tracer *tracer, const struct window_result *result,
			    u32 engine, struct stream *stream)
{
	enum generation generation = tracer->gpu->device.target->generation;
	const u8 *bytes = tracer_bank(tracer, result->window)->engines[engine].cpu;
	const struct sqtt_engine *plan = &tracer->sqtt.engines[engine];
	u64 size = 0;

	stream->engine = engine;
	stream->detail_cu = plan->tokens & BIT(TOKENS_INSTRUCTIONS) ? plan->cu : NO_INDEX;
	stream->status = result->page.engines[engine];
	stream->buffer_size = tracer->sqtt.buffer_size;
	stream->verdict = status_verdict(generation, &stream->status, bytes, stream->buffer_size);
	/* Under any other verdict the buffer may hold an earlier window's bytes. */
	if (stream->verdict == VERDICT_COMPLETE || stream->verdict == VERDICT_FULL)
		size = status_decode(generation, &stream->status).written_bytes;
	stream->source = source_from_memory("trace buffer", bytes, size);
}

static int add_counters(struct tracer *tracer, const struct window_result *result,
			struct capture *capture)
{
	const struct spm_plan *plan = &tracer->spm;
	struct counter_set *set;

	if (!tracer->series)
		tracer->series = pool_copy(&capture->pool, plan->series.items,
					   plan->series.count * sizeof(*plan->series.items));
	set = tracer->series ? vec_push(&capture->counter_sets) : NULL;
	if (!set)
		return -ENOMEM;
	set->window = capture->windows.count - 1;
	set->series = tracer->series;
	set->series_count = plan->series.count;
	spm_describe_ring(plan, tracer_bank(tracer, result->window)->ring.cpu, set);
	return 0;
}

int tracer_add_window(struct tracer *tracer, const struct window_result *result,
		      struct capture *capture, u32 device, u32 process, struct diag *diag)
{
	struct window *window = vec_push(&capture->windows);

	if (!window)
		return diag_no_memory(diag);
	*window = (struct window){ .origin = capture->origins.count - 1,
				   .device = device,
				   .process = process };
	describe_window(tracer, result, window);

	for_each_engine(engine, tracer->sqtt.engine_mask) {
		struct stream *stream = vec_push(&capture->streams);

		if (!stream)
			return diag_no_memory(diag);
		*stream = (struct stream){ .window = capture->windows.count - 1, .name = "" };
		describe_stream(tracer, result, engine, stream);
	}
	if (tracer->options.spm && add_counters(tracer, result, capture))
		return diag_no_memory(diag);
	return 0;
}
