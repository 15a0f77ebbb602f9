// SPDX-License-Identifier: MIT
#include "format/code/missing.h"

#define WANTED (BIT(TRACE_MARKER) | BIT(TRACE_DISPATCH) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_INSNS))

struct launched {
	u64 pc;
	bool lacks_code;
	bool ran; /* one of its waves was traced by instruction */
};

/* What one stream shows. */
struct survey {
	struct load_set loads;
	VEC(struct launched) dispatches;
	u32 track_dispatches[TRACE_TRACKS]; /* plus one */
};

static int take_event(struct survey *survey, const struct trace_event *event)
{
	const struct trace_marker *marker = &event->marker;

	switch (event->kind) {
	case TRACE_MARKER:
		if (marker->kind != MARKER_CODE_LOAD)
			return 0;
		return load_set_add(&survey->loads,
				    (struct stream_load){ marker->id, marker->address,
							  marker->size });
	case TRACE_DISPATCH:
		return vec_add(&survey->dispatches,
			       (struct launched){ .pc = event->dispatch.pc,
						  .lacks_code = event->dispatch.site == NO_SITE });
	case TRACE_WAVE_BEGIN:
		if (event->wave.track != NO_TRACK)
			survey->track_dispatches[event->wave.track] = event->wave.dispatch + 1;
		return 0;
	default:
		for (u32 i = 0; i < event->insns.count; i++) {
			u32 dispatch = survey->track_dispatches[event->insns.items[i].track] - 1;

			if (dispatch < survey->dispatches.count)
				survey->dispatches.items[dispatch].ran = true;
		}
		return 0;
	}
}

static int add_missing(struct missing_list *missing, u32 process, u32 stream, u64 pc,
		       const struct stream_load *load)
{
	u64 space = (u64)process << 1 | !load, place = load ? load->number : pc;
	struct missing_code *known = map_item(
		&missing->list, &missing->by_place, space, place,
		{ .process = process, .pc = pc, .load = load ? *load : (struct stream_load){ 0 } });

	if (!known)
		return -ENOMEM;
	if (known->streams.count && *vec_last(&known->streams) == stream)
		return 0;
	return vec_add(&known->streams, stream);
}

static int survey_stream(struct missing_list *missing, struct trace_decoder *decoder, u32 process,
			 u32 stream)
{
	const struct trace_event *event;
	struct survey survey = { 0 };
	struct diag ignored = { 0 }; /* whoever shows the stream reports its damage */
	int result = trace_start(decoder, stream, WANTED, &ignored);

	while (result >= 0 && (result = trace_next(decoder, &event)) > 0)
		result = take_event(&survey, event);
	/* ROCm may announce an object after waves have run it, so loads are looked up last. */
	vec_for_each(dispatch, &survey.dispatches) {
		if (result != -ENOMEM && dispatch->lacks_code && dispatch->ran)
			result = add_missing(missing, process, stream, dispatch->pc,
					     load_set_find(&survey.loads, dispatch->pc,
							   GPU_ADDRESS_MASK));
	}
	load_set_free(&survey.loads);
	vec_free(&survey.dispatches);
	return result == -ENOMEM ? result : 0;
}

int missing_find(struct missing_list *missing, const struct capture *capture, u32 first_stream)
{
	struct code_cache *code = code_cache_new(capture);
	struct trace_decoder *decoder = code ? trace_decoder_new(capture, code) : NULL;
	int err = decoder ? 0 : -ENOMEM;

	for (u32 i = first_stream; !err && i < capture->streams.count; i++) {
		u32 process = stream_window(capture, &capture->streams.items[i])->process;

		if (process != NO_INDEX)
			err = survey_stream(missing, decoder, process, i);
	}
	trace_decoder_free(decoder);
	code_cache_free(code);
	return err;
}

void missing_free(struct missing_list *missing)
{
	vec_for_each(code, &missing->list)
		vec_free(&code->streams);
	vec_free(&missing->list);
	map_free(&missing->by_place);
}
