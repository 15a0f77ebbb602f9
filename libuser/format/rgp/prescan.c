// SPDX-License-Identifier: MIT
/* Converting should cost no more than copying, so only the first waves of a window are decoded. */
#include "decode/trace.h"
#include "format/losses.h"
#include "format/rgp/plan.h"

#define SURVEY_WAVES 256

static void note_bind(struct survey *survey, u64 api_hash, u64 pc)
{
	for (u32 i = 0; i < survey->bind_count; i++) {
		if (survey->binds[i].api_hash == api_hash)
			return;
	}
	if (api_hash && survey->bind_count < SURVEY_BINDS_MAX) {
		survey->binds[survey->bind_count].api_hash = api_hash;
		survey->binds[survey->bind_count++].pc = pc;
	}
}

static int survey_stream(struct trace_decoder *decoder, u32 stream, struct survey *survey,
			 struct diag *diag)
{
	const u32 wanted = BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_DISPATCH) | BIT(TRACE_MARKER);
	const struct trace_event *event;
	u64 bound = 0;
	u32 waves = 0;
	int result = trace_start(decoder, stream, wanted, diag);

	if (result)
		return result;
	while (waves < SURVEY_WAVES && (result = trace_next(decoder, &event)) > 0) {
		if (event->kind == TRACE_WAVE_BEGIN)
			waves++;
		else if (event->kind == TRACE_DISPATCH)
			note_bind(survey, bound, event->dispatch.pc);
		else if (event->marker.kind == MARKER_PIPELINE_BIND)
			bound = event->marker.id;
		else if (event->marker.kind == MARKER_EVENT)
			survey->has_events = true;
	}
	survey->has_waves = waves;
	return min(result, 0);
}

int survey_window(const struct window_parts *parts, struct survey *survey, struct diag *diag)
{
	struct trace_decoder *decoder = trace_decoder_new(parts->capture, NULL, NULL);
	struct losses met = { 0 };
	struct diag quiet = { 0 };
	struct loss_watch watch;
	int err = decoder ? 0 : -ENOMEM;
	bool faulty = false;

	*survey = (struct survey){ 0 };
	loss_watch_begin(&watch, &met, &quiet);
	/* Every engine sees the same markers. */
	for (u32 i = 0; !err && !survey->has_waves && i < parts->stream_count; i++) {
		faulty |= stream_is_faulty(parts_stream(parts, i));
		err = diag_contain(&quiet,
				   survey_stream(decoder, parts->streams[i], survey, &quiet));
	}
	trace_decoder_free(decoder);
	err = loss_watch_end(&watch, err);

	survey->may_hide_waves = !survey->has_waves && (faulty || met.list.count);
	if (!survey->has_waves && met.list.count)
		diag_damage(diag, "%s", met.list.items[0].text);
	losses_free(&met);
	return err ? diag_no_memory(diag) : 0;
}
