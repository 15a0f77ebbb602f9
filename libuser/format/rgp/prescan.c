// SPDX-License-Identifier: MIT
/* A capture can have thousands of windows, so they are chosen by their first waves alone. */
#include "decode/trace.h"
#include "format/losses.h"
#include "format/rgp/plan.h"

#define PRESCAN_WAVES 256

static int prescan_stream(struct trace_decoder *decoder, u32 stream, struct prescan *prescan,
			  struct diag *diag)
{
	const u32 wanted = BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_MARKER);
	const struct trace_event *event;
	u32 waves = 0;
	int result = trace_start(decoder, stream, wanted, diag);

	if (result)
		return result;
	while (waves < PRESCAN_WAVES && (result = trace_next(decoder, &event)) > 0) {
		if (event->kind == TRACE_WAVE_BEGIN)
			waves++;
		else if (event->marker.kind == MARKER_EVENT)
			prescan->has_events = true;
	}
	prescan->has_waves = waves;
	return min(result, 0);
}

int prescan_window(const struct window_parts *parts, struct prescan *prescan, struct diag *diag)
{
	struct trace_decoder *decoder = trace_decoder_new(parts->capture, NULL);
	struct losses met = { 0 };
	struct diag quiet = { 0 };
	struct loss_watch watch;
	int err = decoder ? 0 : -ENOMEM;
	bool faulty = false;

	*prescan = (struct prescan){ 0 };
	loss_watch_begin(&watch, &met, &quiet);
	/* Every engine sees the same markers. */
	for (u32 i = 0; !err && !prescan->has_waves && i < parts->stream_count; i++) {
		faulty |= stream_is_faulty(parts_stream(parts, i));
		err = diag_contain(&quiet,
				   prescan_stream(decoder, parts->streams[i], prescan, &quiet));
	}
	trace_decoder_free(decoder);
	err = loss_watch_end(&watch, err);

	prescan->may_hide_waves = !prescan->has_waves && (faulty || met.list.count);
	if (!prescan->has_waves && met.list.count)
		diag_damage(diag, "%s", met.list.items[0].text);
	losses_free(&met);
	return err ? diag_no_memory(diag) : 0;
}
