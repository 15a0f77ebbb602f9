// SPDX-License-Identifier: MIT
/*
 * Takes from each dispatch's files the best that the capture lacks: traces come before the viewer's
 * waves, and those before totals.
 */
#include "base/number.h"
#include "format/viewer/dispatch.h"
#include "format/viewer/find.h"

#define NEWEST_GFXIP 12

struct viewer_reader {
	struct reading *reading;
	struct viewer_list list;
	struct viewer_code code;
	struct map source_copies;
	const char *input; /* as the user named it */
	const struct source *named_stats;
	bool has_traces;
	bool has_times; /* some dispatch has timed instructions, which totals cannot be added to */
	u32 windows;

	/* Of the run being read; NO_INDEX until it needs them. */
	const struct viewer_files *previous;
	u32 process, device;
};

/* The files give at most the generation. Most of those for gfx9 are from an MI300. */
static const struct target *target_of_gfxip(u32 gfxip)
{
	static const char *const names[NEWEST_GFXIP + 1] = {
		[10] = "gfx1030", [11] = "gfx1100", [12] = "gfx1200"
	};

	return target_by_name(names[gfxip] ?: "gfx942");
}

static void set_guess(struct device *device, const struct target *target)
{
	device_set_typical(device, target);
	device->target_is_guess = true;
}

/* The spelling of the instructions narrows a guess, though never to another generation than stated. */
static void improve_guess(struct device *device, const struct viewer_dispatch *dispatch,
			  bool is_first)
{
	const struct target *oldest = dispatch->oldest;
	bool generation_is_known = !is_first || dispatch->gfxip;

	if (oldest && device->target_is_guess && device->facts_are_typical &&
	    (is_first || target_is_newer(oldest, device->target)) &&
	    (!generation_is_known || oldest->generation == device->target->generation))
		set_guess(device, oldest);
}

static int find_device(struct viewer_reader *reader, const struct viewer_dispatch *dispatch)
{
	struct reading *reading = reader->reading;
	bool is_first = reader->device == NO_INDEX;

	if (dispatch->gfxip > NEWEST_GFXIP)
		return diag_fail(reading->diag, EOPNOTSUPP, "%s: gfx%u is not supported",
				 dispatch->path, dispatch->gfxip);
	if (is_first) {
		struct device *device = vec_push(&reading->capture->devices);

		if (!device)
			return diag_no_memory(reading->diag);
		reader->device = vec_index(&reading->capture->devices, device);
		set_guess(device, reading->hints->target ?: target_of_gfxip(dispatch->gfxip));
		device->target_is_guess = !reading->hints->target;
	}
	improve_guess(&reading->capture->devices.items[reader->device], dispatch, is_first);
	return 0;
}

static bool has_content(const struct viewer_engine *engine)
{
	return !engine->has_trace &&
	       (engine->waves.count || engine->edges.count || engine->counters);
}

/* Whether it has files of an engine that has no trace. */
static bool has_untraced_files(const struct viewer_dispatch *dispatch)
{
	return find_first(engine, dispatch->engines, STREAM_ENGINE_LIMIT, has_content(engine));
}

static void mark_traced_engines(struct viewer_dispatch *dispatch)
{
	vec_for_each(stream, &dispatch->reading->capture->streams) {
		if (stream->window == dispatch->window)
			dispatch->engines[stream->engine].has_trace = true;
	}
}

/* The totals go into the first stream, which is made for them if need be. */
static int add_streams(struct viewer_dispatch *dispatch, bool totals)
{
	int err = 0;

	for (u32 i = 0; !err && i < STREAM_ENGINE_LIMIT; i++) {
		if (has_content(&dispatch->engines[i])) {
			err = viewer_add_stream(dispatch, i, totals);
			totals = false;
		}
	}
	return err ?: totals ? viewer_add_stream(dispatch, 0, true) : 0;
}

static void tell_what_is_gone(const struct viewer_reader *reader, const struct viewer_files *files,
			      const struct viewer_dispatch *dispatch)
{
	struct diag *diag = reader->reading->diag;
	bool is_timed = files->has_waves || files->window != NO_INDEX;

	if (reader->has_times && !is_timed && dispatch->hits)
		diag_damage(
			diag,
			"%s: the trace of this dispatch is gone, so its %s instructions are left out; -i %s alone gives their totals",
			dispatch->path, count_text(dispatch->hits).text, dispatch->path);
	else if (is_timed && dispatch->missing_waves)
		diag_damage(diag, "%s: %s file%s of traced waves that " INDEX_FILE " names %s gone",
			    dispatch->path, count_text(dispatch->missing_waves).text,
			    plural(dispatch->missing_waves),
			    dispatch->missing_waves == 1 ? "is" : "are");
	else if (reader->has_traces && has_untraced_files(dispatch))
		diag_note(diag, "%s: read in place of traces that are gone", dispatch->path);
	else if (reader->has_traces && files->window == NO_INDEX && !dispatch->samples.count)
		diag_warn(diag, "%s: the trace of this dispatch is gone", dispatch->path);
	if (files->has_waves && has_untraced_files(dispatch) &&
	    !viewer_file(files->folder, CODE_FILE))
		diag_damage(diag, "%s: " CODE_FILE " is gone, so instructions have no address",
			    dispatch->path);
}

static int add_window(struct viewer_reader *reader, const struct viewer_files *files,
		      struct viewer_dispatch *dispatch)
{
	struct reading *reading = reader->reading;

	dispatch->window = reading_next(reading, windows);
	return reading_add(reading, windows,
			   (struct window){ reading->origin, reader->device, reader->process,
					    .number = files->number ?: ++reader->windows });
}

static int read_files(struct viewer_reader *reader, const struct viewer_files *files,
		      struct viewer_dispatch *dispatch)
{
	struct reading *reading = reader->reading;
	bool is_traced = files->window != NO_INDEX, needs_folder, totals;
	struct window *window;
	int err;

	if (is_traced)
		mark_traced_engines(dispatch);
	reading->repeats_traces |= is_traced && !reader->has_traces;
	err = viewer_read_index(dispatch);
	needs_folder = !is_traced || has_untraced_files(dispatch);
	err = err ?: viewer_read_lines(dispatch, needs_folder);
	if (files->folder)
		err = diag_contain(reading->diag, err);
	if (!err && needs_folder)
		err = viewer_read_engines(dispatch);
	err = err ?: find_device(reader, dispatch);
	if (!err && dispatch->samples.count)
		err = viewer_add_samples(dispatch, reader->device);
	if (err)
		return err;

	tell_what_is_gone(reader, files, dispatch);
	totals = !reader->has_times && !is_traced && dispatch->hits;
	if (!is_traced && !totals && !has_untraced_files(dispatch))
		return 0;
	err = is_traced ? 0 : add_window(reader, files, dispatch);
	if (err)
		return err;
	window = &reading->capture->windows.items[dispatch->window];
	window->counter_names = dispatch->counter_names;
	if ((is_traced || files->has_waves) && !dispatch->missing_waves)
		window->stated_insns = dispatch->hits;
	return add_streams(dispatch, totals);
}

/* Each folder of runs is an origin, unless the user named the dispatch's own files. */
static int begin_origin(struct viewer_reader *reader, const struct viewer_files *files)
{
	struct reading *reading = reader->reading;
	const char *path = reader->input;

	if (files->parent_length > strlen(path) + 1)
		path = pool_strndup(&reading->capture->pool, files->path, files->parent_length - 1);
	if (!path)
		return diag_no_memory(reading->diag);
	return reading_begin(reading, path,
			     files->folder ? "rocprofv3 viewer folder" : "rocprofv3 statistics");
}

static int find_run(struct viewer_reader *reader, const struct viewer_files *files)
{
	const struct viewer_files *previous = reader->previous;
	struct reading *reading = reader->reading;
	int err = 0;

	reader->previous = files;
	if (files->run_window != NO_INDEX) {
		const struct window *window = &reading->capture->windows.items[files->run_window];

		reading->origin = window->origin;
		reader->process = window->process;
		reader->device = window->device;
		return 0;
	}
	if (previous && same_run(previous, files))
		return 0;
	if (!previous || !same_parent(previous, files))
		err = begin_origin(reader, files);
	reader->device = NO_INDEX;
	return err ?: reading_add_process(reading, 0, &reader->process);
}

static int read_dispatch(struct viewer_reader *reader, const struct viewer_files *files)
{
	struct reading *reading = reader->reading;
	struct viewer_dispatch dispatch = {
		.reading = reading,
		.code = &reader->code,
		.folder = files->folder,
		.stats = files->stats,
		.named_stats = reader->named_stats,
		.path = pool_strdup(&reading->capture->pool, files->path),
		.window = files->window,
		.engines = calloc(STREAM_ENGINE_LIMIT, sizeof(*dispatch.engines)),
	};
	int err = dispatch.path && dispatch.engines ? 0 : diag_no_memory(reading->diag);

	err = err ?: find_run(reader, files);
	dispatch.process = reader->process;
	err = err ?: read_files(reader, files, &dispatch)
		  ?: viewer_add_sources(reading, files->folder, &reader->source_copies);
	viewer_dispatch_free(&dispatch);
	return err;
}

static int read_all(struct reading *reading, const struct folder_tree *tree,
		    const struct source *source, bool has_traces)
{
	const char *stats = source ? source->path : NULL;
	struct viewer_reader reader = { .reading = reading,
					.named_stats = source,
					.input = stats ?: tree->folders.items->path,
					.has_traces = has_traces };
	int err = viewer_list(&reader.list, reading, tree, stats);

	if (!err && viewer_code_init(&reader.code, reading->capture))
		err = diag_no_memory(reading->diag);
	reader.has_times = reader.has_traces;
	vec_for_each(files, &reader.list.dispatches)
		reader.has_times |= files->has_waves;
	vec_for_each(files, &reader.list.dispatches) {
		if (reader.has_traces && !files->is_named)
			diag_note(
				reading->diag,
				"left out %s, since its name does not tell whether it is made from the traces; -i reads it",
				files->path);
		else if (!err)
			err = read_dispatch(&reader, files);
		if (tree)
			err = diag_contain(reading->diag, err);
	}
	err = err ?: viewer_add_code(&reader.code, reading);
	viewer_code_free(&reader.code);
	map_free(&reader.source_copies);
	vec_free(&reader.list.dispatches);
	return err;
}

int viewer_read(struct reading *reading, const struct folder_tree *tree, bool has_traces)
{
	return read_all(reading, tree, NULL, has_traces);
}

int viewer_read_stats(struct reading *reading, const struct source *source)
{
	return read_all(reading, NULL, source, false);
}
