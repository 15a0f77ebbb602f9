// SPDX-License-Identifier: MIT
#include "unit/rgp/round_trip.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/input.h"
#include "format/rgp/check.h"
#include "format/rgp/rgp.h"
#include "traces/assembler.h"

#define QUEUES 8
#define PIPES 4

static const char *new_folder(void)
{
	static u32 count;
	const char *folder = scratch_path("trip%u", count++);

	assert_int_equal(mkdir(folder, 0700), 0);
	return folder;
}

void trip_read(struct round_trip *trip, const char *path)
{
	struct diag diag = { 0 };

	*trip = (struct round_trip){ 0 };
	assert_ok(capture_read(&trip->before, path, &(struct input_hints){ 0 }, &diag), &diag);
}

void trip_assemble(struct round_trip *trip, const char *text, const char *target)
{
	const char *folder = new_folder();
	struct diag diag = { 0 };

	assert_ok(assemble_trace("trace", text, target, folder, &diag), &diag);
	trip_read(trip, folder);
}

void trip_convert(struct round_trip *trip)
{
	const char *folder = new_folder();
	const char *path = pool_printf(&trip->before.pool, "%s/x.rgp", folder);
	struct rgp_verdict verdict;
	struct diag diag = { 0 };

	heard_init(&trip->heard);
	assert_ok(rgp_write(&trip->before, path, &(struct rgp_options){ 0 }, &trip->heard.diag),
		  &trip->heard.diag);
	assert_ok(capture_read(&trip->after, folder, &(struct input_hints){ 0 }, &diag), &diag);
	assert_ok(rgp_check(&verdict, &trip->after, &diag), &diag);
	if (verdict.count)
		fail_msg("%s", verdict.refusals[0].reason);
}

void trip_free(struct round_trip *trip)
{
	capture_free(&trip->before);
	capture_free(&trip->after);
}

void decode_stream(struct decoded *decoded, const struct capture *capture, u32 stream)
{
	struct code_cache *code = code_cache_new(capture);
	struct trace_decoder *decoder = trace_decoder_new(capture, code);
	u32 wanted = BIT(TRACE_INSNS) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END) |
		     BIT(TRACE_REALTIME);
	struct diag diag = { 0 };

	assert_ok(trace_start(decoder, stream, wanted, &diag), &diag);
	decode_all(decoded, decoder);
	trace_decoder_free(decoder);
	code_cache_free(code);
	/* A file has its own order of objects, but keeps their numbers. */
	vec_for_each(row, &decoded->rows) {
		u32 *object = &row->site.address.object;

		if (*object != NO_INDEX)
			*object = (u32)capture->objects.items[*object].number;
	}
}

static u32 original_of(const struct round_trip *trip, const struct stream *copy)
{
	vec_for_each(stream, &trip->before.streams) {
		if (stream->engine == copy->engine &&
		    stream_window(&trip->before, stream)->number ==
			    stream_window(&trip->after, copy)->number)
			return vec_index(&trip->before.streams, stream);
	}
	fail();
	return NO_INDEX;
}

void assert_same_traces(const struct round_trip *trip)
{
	assert_true(trip->after.streams.count);
	vec_for_each(stream, &trip->after.streams) {
		struct decoded before, after;

		decode_stream(&before, &trip->before, original_of(trip, stream));
		decode_stream(&after, &trip->after, vec_index(&trip->after.streams, stream));
		assert_int_equal(before.summary.waves, after.summary.waves);
		/* These count what the markers add, and what made the stream end. */
		before.summary.dispatches = after.summary.dispatches;
		before.summary.event_markers = after.summary.event_markers;
		before.summary.gaps[GAP_BAD_TOKEN] = 0;
		assert_same_decoding(&before, &after);
		decoded_free(&before);
		decoded_free(&after);
	}
}

void assert_rgp_takes(const struct round_trip *trip, const char *mode, const char *tolerated)
{
	const char *reference = getenv("SQTRACE_REFERENCE") ?: tree_path("../shared");
	struct pool texts = { 0 };
	const char *checker = pool_printf(&texts, "%s/tools/rgpcheck", reference);

	vec_for_each(origin, &trip->after.origins) {
		char line[DIAG_TEXT_MAX], condition[sizeof("O1")];
		FILE *lines;

		if (access(checker, X_OK))
			break;
		lines = popen(pool_printf(&texts, "'%s' '%s' %s", checker, origin->path, mode),
			      "r");
		while (fgets(line, sizeof(line), lines)) {
			if (sscanf(line + strlen(origin->path), ": note %2s", condition) != 1 ||
			    !strstr(tolerated, condition))
				fail_msg("%s: %s", trip->before.origins.items[0].path, line);
		}
		assert_int_equal(pclose(lines), 0);
	}
	pool_free(&texts);
}

static void take_marker(struct marked_dispatch *next, const struct trace_marker *marker)
{
	assert_true(marker->kind != MARKER_CODE_LOAD && marker->kind != MARKER_CODE_UNLOAD);
	if (marker->kind == MARKER_PIPELINE_BIND) {
		next->pipeline = marker->id;
	} else if (marker->kind == MARKER_EVENT) {
		next->id = marker->id;
		next->groups = marker->grid[0] * marker->grid[1] * marker->grid[2];
	} else {
		snprintf(next->name, sizeof(next->name), "%s", marker->name);
	}
}

marked_dispatches list_dispatches(const struct capture *capture, u32 stream)
{
	struct trace_decoder *decoder = trace_decoder_new(capture, NULL);
	u32 wanted = BIT(TRACE_MARKER) | BIT(TRACE_DISPATCH) | BIT(TRACE_WAVE_BEGIN);
	struct marked_dispatch coming[QUEUES] = { 0 }, *next;
	const struct trace_event *event;
	marked_dispatches list = { 0 };
	struct diag diag = { 0 };

	assert_ok(trace_start(decoder, stream, wanted, &diag), &diag);
	while (trace_next(decoder, &event) > 0) {
		if (event->kind == TRACE_MARKER) {
			take_marker(&coming[event->marker.me * PIPES + event->marker.pipe],
				    &event->marker);
		} else if (event->kind == TRACE_DISPATCH) {
			next = &coming[event->dispatch.me * PIPES + event->dispatch.pipe];
			assert_true(next->groups);
			next->time = event->time;
			*vec_push(&list) = *next;
			*next = (struct marked_dispatch){ .pipeline = next->pipeline };
		} else if (event->wave.size) {
			if (event->wave.dispatch < list.count)
				list.items[event->wave.dispatch].waves++;
			else
				fail_msg("a wave has no dispatch");
		}
	}
	trace_decoder_free(decoder);
	return list;
}
