// SPDX-License-Identifier: MIT
#include "format/markers/survey.h"

static int note_load(struct window_survey *survey, const struct trace_marker *marker)
{
	if (marker->kind == MARKER_CODE_LOAD && survey->loads.count < SURVEY_CODE_MAX &&
	    !map_item(&survey->loads, &survey->loads_seen, marker->id, marker->address,
		      { marker->id, marker->address, marker->size }))
		return -ENOMEM;
	return 0;
}

/* Fails only with -ENOMEM. */
static int read_clock_and_loads(struct window_survey *survey, struct engine_survey *engine,
				struct trace_decoder *decoder)
{
	const struct trace_event *event;
	struct diag ignored = { 0 };
	int result = trace_start(decoder, engine->stream, BIT(TRACE_REALTIME) | BIT(TRACE_MARKER),
				 &ignored);

	while (result >= 0 && (result = trace_next(decoder, &event)) > 0)
		result = event->kind == TRACE_REALTIME ? clock_add_stamp(&engine->clock, event)
						       : note_load(survey, &event->marker);
	clock_end(&engine->clock, survey->parts->capture, engine->stream, trace_summary(decoder));
	survey->events += trace_summary(decoder)->event_markers;
	return result == -ENOMEM ? result : 0;
}

static int survey_engines(struct window_survey *survey, struct trace_decoder *decoder)
{
	const struct window_parts *parts = survey->parts;
	bool is_rdna = target_is_rdna(window_device(parts->capture, parts->window)->target);

	if (parts->stream_count && !vec_extend(&survey->engines, parts->stream_count))
		return -ENOMEM;
	vec_for_each(engine, &survey->engines) {
		engine->stream = parts->streams[vec_index(&survey->engines, engine)];
		if (read_clock_and_loads(survey, engine, decoder) ||
		    (is_rdna && survey_follow_tokens(survey, engine)))
			return -ENOMEM;
		window_clock_add(&survey->clock, &engine->clock);
	}
	vec_for_each(engine, &survey->engines)
		clock_borrow(&engine->clock, &survey->clock);
	if (!survey->events)
		survey->faults |= BIT(FAULT_NO_EVENTS);
	return 0;
}

int survey_window(struct window_survey *survey, const struct window_parts *parts,
		  struct code_cache *code, struct diag *diag)
{
	struct trace_decoder *decoder = trace_decoder_new(parts->capture, NULL);
	int err;

	*survey = (struct window_survey){ .parts = parts, .code = code };
	err = decoder ? survey_engines(survey, decoder) : -ENOMEM;
	trace_decoder_free(decoder);
	return err ? diag_no_memory(diag) : launch_table_status(&survey->launches, diag);
}

void survey_free(struct window_survey *survey)
{
	vec_for_each(engine, &survey->engines)
		clock_free(&engine->clock);
	vec_free(&survey->engines);
	vec_free(&survey->loads);
	vec_free(&survey->binds);
	launch_table_free(&survey->launches);
	map_free(&survey->objects_run);
	map_free(&survey->loads_seen);
	map_free(&survey->binds_seen);
}
