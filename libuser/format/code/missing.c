// SPDX-License-Identifier: MIT
#include "format/code/missing.h"

#define LAUNCH_EVENTS (BIT(TRACE_DISPATCH) | BIT(TRACE_WAVE_BEGIN))

/* An address without code, at which a wave began on the traced unit. */
struct suspect {
	u64 pc;
	bool ran; /* such a wave was traced by instruction */
};

/* What one stream shows. */
struct survey {
	struct load_set loads;
	struct map by_pc;
	VEC(struct suspect) suspects;
	u32 confirmed;			  /* how many of them ran */
	VEC(u64) dispatch_pcs;		  /* HAS_CODE for those that need none */
	u32 track_suspects[TRACE_TRACKS]; /* plus one */
};

#define HAS_CODE UINT64_MAX

static int begin_wave(struct survey *survey, const struct trace_wave *wave)
{
	u64 pc = wave->dispatch < survey->dispatch_pcs.count
			 ? survey->dispatch_pcs.items[wave->dispatch]
			 : HAS_CODE;
	const struct suspect *suspect;

	survey->track_suspects[wave->track] = 0;
	if (pc == HAS_CODE)
		return 0;
	suspect = map_item(&survey->suspects, &survey->by_pc, pc, 0, { .pc = pc });
	if (!suspect)
		return -ENOMEM;
	survey->track_suspects[wave->track] = vec_index(&survey->suspects, suspect) + 1;
	return 0;
}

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
		return vec_add(&survey->dispatch_pcs,
			       event->dispatch.site == NO_SITE ? event->dispatch.pc : HAS_CODE);
	case TRACE_WAVE_BEGIN:
		return event->wave.track == NO_TRACK ? 0 : begin_wave(survey, &event->wave);
	default:
		for (u32 i = 0; i < event->insns.count; i++) {
			u32 suspect = survey->track_suspects[event->insns.items[i].track] - 1;

			if (suspect < survey->suspects.count &&
			    !survey->suspects.items[suspect].ran) {
				survey->suspects.items[suspect].ran = true;
				survey->confirmed++;
			}
		}
		return 0;
	}
}

/* Unless it skims, it stops as soon as every suspect has run. Fails only with -ENOMEM. */
static int read_stream(struct survey *survey, struct trace_decoder *decoder, u32 stream, u32 wanted)
{
	const struct trace_event *event;
	struct diag ignored = { 0 }; /* whoever shows the stream reports its damage */
	int result = trace_start(decoder, stream, wanted, &ignored);

	survey->dispatch_pcs.count = 0;
	memset(survey->track_suspects, 0, sizeof(survey->track_suspects));
	while (result >= 0 &&
	       ((wanted & TRACE_SKIM) || survey->confirmed < survey->suspects.count) &&
	       (result = trace_next(decoder, &event)) > 0)
		result = take_event(survey, event);
	return result == -ENOMEM ? result : 0;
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

/* Skimming finds the loads and the suspects. Whether those ran mostly shows in the first bytes. */
static int survey_stream(struct missing_list *missing, struct trace_decoder *decoder, u32 process,
			 u32 stream)
{
	struct survey survey = { 0 };
	int err = read_stream(&survey, decoder, stream,
			      LAUNCH_EVENTS | BIT(TRACE_MARKER) | TRACE_SKIM)
			  ?: read_stream(&survey, decoder, stream,
					 LAUNCH_EVENTS | BIT(TRACE_INSNS));

	/* ROCm may announce an object after waves have run it, so loads are looked up last. */
	vec_for_each(suspect, &survey.suspects) {
		if (!err && suspect->ran)
			err = add_missing(missing, process, stream, suspect->pc,
					  load_set_find(&survey.loads, suspect->pc,
							GPU_ADDRESS_MASK));
	}
	load_set_free(&survey.loads);
	map_free(&survey.by_pc);
	vec_free(&survey.suspects);
	vec_free(&survey.dispatch_pcs);
	return err;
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
