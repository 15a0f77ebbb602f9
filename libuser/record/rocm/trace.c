// SPDX-License-Identifier: MIT
/* The trace of one launch, from the answer that asks for it to its window in the capture. */
#include "capture/status.h"
#include "record/rocm/session.h"

/* After an allocation has failed, the next is so many times smaller. */
#define SHRINKING 4

static void fit_in_memory(struct aql_plan *plan, u64 bytes)
{
	while (bytes && aql_data_size(plan) > bytes && plan->detail_size > SQTT_PAGE_SIZE) {
		plan->detail_size = round_up(plan->detail_size / 2, SQTT_PAGE_SIZE);
		plan->other_size = round_up(plan->other_size / 2, SQTT_PAGE_SIZE);
	}
}

int rocm_begin_trace(struct rocm_session *session, struct rocm_call *call,
		     struct rocm_choice *choice, u64 *data_bytes)
{
	const struct via_request *request = session->request;
	struct rocm_gpu *gpu = call->process->gpus.items[call->question.gpu];
	struct rocm_trace *trace = calloc(1, sizeof(*trace));

	if (!trace)
		return diag_no_memory(session->diag);
	*trace = (struct rocm_trace){
		.process = call->process,
		.gpu = gpu,
		.choice = choice,
		.plan = choice->plan,
		.cold = !request->skip_given && !choice->launches && !call->question.earlier,
	};
	/* So few workgroups may well miss any one engine. */
	if (!request->trace.detail_engines && call->question.groups < 2 * trace->plan.engine_count)
		trace->plan.detail_engines = trace->plan.engines;
	fit_in_memory(&trace->plan, gpu->most_bytes);
	*data_bytes = aql_data_size(&trace->plan);
	gpu->trace = call->trace = trace;
	return rocm_need_code(session, call->process, call->question.kernel);
}

static int add_stream(struct rocm_session *session, const struct rocm_trace *trace, u32 engine)
{
	const struct saved_status *saved = &trace->streams[engine].status;
	const struct trace_packets *packets = &trace->packets;
	struct stream stream = {
		.window = session->capture.windows.count - 1,
		.engine = engine,
		.name = "",
		.source = trace->streams[engine].source,
		.detail_cu = trace->plan.detail_engines & BIT(engine) ? trace->plan.cu : NO_INDEX,
		.status = { .status = saved->status,
			    .counter = saved->counter,
			    .write_pointer =
				    (saved->write_pointer - packets->engines[engine].first_line) &
				    packets->line_mask },
		.buffer_size = packets->engines[engine].size,
	};
	u8 first_line[TRACE_LINE_BYTES] = {};
	int err = source_peek(&stream.source, 0, first_line,
			      min(stream.source.size, sizeof(first_line)), session->diag);

	if (err)
		return err;
	stream.verdict = status_verdict(trace->plan.generation, &stream.status, first_line,
					stream.buffer_size);
	if (stream.verdict != VERDICT_COMPLETE && stream.verdict != VERDICT_FULL)
		stream.source.size = 0;
	session->trace_bytes += stream.source.size;
	return vec_add(&session->capture.streams, stream) ? diag_no_memory(session->diag) : 0;
}

static int add_window(struct rocm_session *session, const struct rocm_trace *trace)
{
	const struct rocm_gpu *gpu = trace->gpu;
	struct gpu_clocks clocks = gpu->gpu.handle ? gpu_read_clocks(&gpu->gpu)
						   : (struct gpu_clocks){};
	struct window window = {
		.device = gpu->device,
		.process = trace->process->index,
		.number = trace->launch.number,
		.begin_time = trace->launch.begin_time,
		.end_time = trace->launch.end_time,
		.calibration_time = clocks.time,
		.calibration_timestamp = clocks.timestamp,
		/* Clocks that are not fixed may have dropped since the launch ended. */
		.shader_hz = gpu->clocks_fixed ? clocks.shader_hz : 0,
		.memory_hz = gpu->clocks_fixed ? clocks.memory_hz : 0,
		.clocks_forced = gpu->clocks_fixed,
	};
	int err;

	launch_describe_window(&trace->launch, &window);
	err = vec_add(&session->capture.windows, window) ? diag_no_memory(session->diag) : 0;
	for (u32 engine = 0; engine < trace->plan.engine_count && !err; engine++) {
		if (trace->plan.engines & BIT(engine))
			err = add_stream(session, trace, engine);
	}
	return err ?: rocm_judge_trace(session, trace);
}

int rocm_end_trace(struct rocm_session *session, struct rocm_trace *trace)
{
	int err = rocm_read_log(session, trace->process);

	if (!trace->started) {
		trace->gpu->most_bytes = aql_data_size(&trace->plan) / SHRINKING;
		trace->choice->obstacle =
			"the GPU had no memory to spare; try a smaller --buffer-size";
		trace->choice->failures++;
	} else if (trace->logged_engines != trace->plan.engines) {
		trace->choice->obstacle = "the process ended before the trace could be saved";
	} else if (!err) {
		err = add_window(session, trace);
	}
	rocm_release_gpu(trace->gpu);
	free(trace);
	return err;
}
