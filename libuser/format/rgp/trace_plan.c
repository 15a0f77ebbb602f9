// SPDX-License-Identifier: MIT
#include "format/markers/edit.h"
#include "format/rgp/device.h"
#include "format/rgp/trace_plan.h"

#define MARKER_SPECIFICATION 1

static const struct device *device_of(const struct trace_plan *plan)
{
	return window_device(plan->survey.parts->capture, plan->survey.parts->window);
}

static const struct origin *origin_of(const struct trace_plan *plan)
{
	return &plan->survey.parts->capture->origins.items[plan->survey.parts->window->origin];
}

void trace_plan_list(struct trace_plan *plan)
{
	for (u32 i = 0; i < plan->survey.parts->stream_count; i++) {
		const struct stream *stream = parts_stream(plan->survey.parts, i);

		plan->items[plan->count++] = (struct planned_trace){ .stream = stream,
								     .size = stream->source.size };
	}
}

/* An RGP file that has its markers and its clock can be copied without being decoded. */
int trace_plan_survey(struct trace_plan *plan, const struct prescan *prescan)
{
	struct window_survey *survey = &plan->survey;
	bool is_rdna = target_is_rdna(device_of(plan)->target);
	bool is_from_rgp = origin_of(plan)->api || origin_of(plan)->marker_version;
	bool is_kept = is_from_rgp && (!is_rdna || prescan->has_events || !prescan->has_waves);
	int err = 0;

	if (!is_kept || !survey->parts->window->shader_hz)
		err = survey_window(survey, survey->parts, survey->code, plan->diag);
	for (u32 i = 0; is_rdna && i < survey->engines.count; i++)
		plan->items[i].survey = &survey->engines.items[i];

	plan->has_events = prescan->has_events || survey->events;
	if (is_kept || (is_from_rgp && plan->has_events))
		plan->treatment = RGP_KEEP_ALL;
	else
		plan->treatment = is_rdna && survey->faults ? RGP_ADD_MARKERS : RGP_KEEP_STREAMS;
	return err;
}

static int edit_trace(struct trace_plan *plan, const struct planned_trace *trace,
		      struct output *output, u64 *size, struct diag *diag)
{
	const struct stream_edit edit = {
		.survey = &plan->survey,
		.is_vulkan = plan->code->api == API_VULKAN,
		.pipeline_of = code_plan_pipeline,
		.context = plan->code,
	};

	return stream_edit_write(&edit, trace->survey, output, size, diag);
}

/* A chunk's size comes before its data, and the output may be a pipe. */
int trace_plan_measure(struct trace_plan *plan)
{
	int err;

	if (plan->treatment != RGP_ADD_MARKERS)
		return 0;
	err = survey_match_launches(&plan->survey, plan->diag);
	for (u32 i = 0; !err && i < plan->count;) {
		struct planned_trace *trace = &plan->items[i];

		err = edit_trace(plan, trace, NULL, &trace->size, plan->diag);
		if (trace->size)
			i++;
		else
			trace_plan_drop(plan, i);
	}
	return err;
}

u64 trace_plan_size(const struct trace_plan *plan)
{
	u64 size = 0;

	for (u32 i = 0; i < plan->count; i++)
		size += RGP_DESCRIPTION_SIZE + RGP_TRACE_DATA_SIZE + plan->items[i].size;
	return size;
}

u32 trace_plan_engines(const struct trace_plan *plan, bool only_with_instructions)
{
	u32 mask = 0;

	for (u32 i = 0; i < plan->count; i++) {
		const struct planned_trace *trace = &plan->items[i];
		bool has_instructions = trace->survey ? trace->survey->has_instructions
						      : trace->stream->detail_cu != NO_INDEX;

		if (has_instructions || !only_with_instructions)
			mask |= BIT(min(trace->stream->engine, (u32)DEVICE_MAX_ENGINES - 1));
	}
	return mask;
}

u64 trace_plan_shader_hz(const struct trace_plan *plan)
{
	u64 measured = (u64)min(window_clock_hz(&plan->survey.clock) + 0.5, (double)INT64_MAX);
	u64 recorded = plan->survey.parts->window->shader_hz;

	if (plan->treatment == RGP_KEEP_ALL && recorded)
		return recorded;
	return measured ?: recorded;
}

/* Its damage was reported when it was measured. */
static int write_edited(struct trace_plan *plan, const struct planned_trace *trace,
			struct output *output)
{
	struct diag quiet = { 0 };
	u64 size;
	int err = edit_trace(plan, trace, output, &size, &quiet);

	if (err)
		diag_set(plan->diag, "%s", quiet.error);
	else if (size != trace->size)
		err = bad_data(plan->diag, &trace->stream->source, 0,
			       "it changed while it was read");
	return err;
}

static u32 detail_cu(const struct trace_plan *plan, const struct planned_trace *trace)
{
	if (trace->survey && plan->treatment != RGP_KEEP_ALL)
		return trace->survey->wgp;
	return trace->stream->detail_cu == NO_INDEX ? 0 : trace->stream->detail_cu;
}

int trace_plan_write(struct trace_plan *plan, u32 index, struct output *output)
{
	const struct planned_trace *trace = &plan->items[index];
	struct rgp_description description = {
		.engine = trace->stream->engine,
		.trace_version = rgp_trace_version(device_of(plan)->target->generation),
		.marker_version = origin_of(plan)->marker_version ?: MARKER_SPECIFICATION,
		.detail_cu = detail_cu(plan, trace),
	};
	u64 start = output_position(output) + RGP_DESCRIPTION_SIZE + RGP_TRACE_DATA_SIZE;
	struct buffer headers = { 0 };
	struct codec codec = codec_writing(&headers);
	int err;

	rgp_put_padded_header(&headers, CHUNK_TRACE_DESCRIPTION, index, RGP_DESCRIPTION_SIZE,
			      plan->count - index);
	rgp_code_description(&codec, &description);
	rgp_put_chunk_header(&headers, CHUNK_TRACE_DATA, index, RGP_TRACE_DATA_SIZE + trace->size);
	buffer_u32(&headers, (u32)start);
	buffer_u32(&headers, (u32)trace->size);
	output_write(output, headers.bytes, headers.size);
	if (headers.failed)
		err = diag_no_memory(plan->diag);
	else if (plan->treatment == RGP_ADD_MARKERS)
		err = write_edited(plan, trace, output);
	else
		err = output_copy(output, &trace->stream->source, plan->diag);
	buffer_free(&headers);
	return err;
}

void trace_plan_drop(struct trace_plan *plan, u32 index)
{
	plan->count--;
	memmove(&plan->items[index], &plan->items[index + 1],
		(plan->count - index) * sizeof(plan->items[0]));
}

void trace_plan_add_caveats(const struct trace_plan *plan, struct rgp_conversion *conversion)
{
	const struct device *device = device_of(plan);
	u32 traced = trace_plan_engines(plan, false);
	bool has_executions = vec_find(engine, &plan->survey.engines, engine->has_executions);

	if (!target_is_rdna(device->target))
		return;
	if (plan->treatment != RGP_ADD_MARKERS || !traced) {
		conversion->lacks_events |= !traced || !plan->has_events;
		return;
	}
	conversion->graphics_waves += plan->survey.graphics_waves;
	conversion->lacks_executions |= trace_plan_engines(plan, true) && !has_executions;
	for (u32 engine = 0; engine < DEVICE_MAX_ENGINES; engine++)
		conversion->lacks_engines |= !plan->survey.knows_grid &&
					     device_has_engine(device, engine) &&
					     !(traced & BIT(engine));
}
