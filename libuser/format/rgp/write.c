// SPDX-License-Identifier: MIT
/* Which windows become RGP files, what those are called, and what the user should know. */
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "format/rgp/plan.h"
#include "format/writer.h"

struct chosen_window {
	struct window_parts parts;
	struct prescan prescan;
};

struct series {
	const struct capture *capture;
	const struct rgp_options *options;
	const char *path;
	struct diag *diag;
	struct selection selection;
	struct stream_order order;
	VEC(struct chosen_window) chosen;
	const struct window *first_left; /* past the limit on files */
	u32 passed_over;		 /* for lack of waves */
	bool incomplete;
	struct pool names;
};

/* "x.rgp", "x.2.rgp" and so on. NULL without memory. */
static const char *name_in_series(struct pool *pool, const char *first, u32 index)
{
	size_t stem = path_stem_length(first);

	if (!index)
		return first;
	return pool_printf(pool, "%.*s.%u%s", (int)stem, first, index + 1, first + stem);
}

static const char *file_name(struct series *series, u32 index)
{
	return name_in_series(&series->names, series->path, index);
}

/* @counted marks the windows that are wanted even without waves, or is NULL. */
static int choose_windows(struct series *series, const bool *counted)
{
	const struct selection *selection = &series->selection;
	const struct capture *capture = series->capture;

	series->passed_over = 0;
	for (u32 i = 0; i < capture->windows.count && !series->first_left; i++) {
		struct chosen_window window = { .parts = window_parts_of(capture, &series->order,
									 i) };
		struct chosen_window *slot;

		if (!selection_has(selection, window.parts.window))
			continue;
		if (!counted && prescan_window(&window.parts, &window.prescan, series->diag))
			return -ENOMEM;
		if (counted ? !counted[i] : !window.prescan.has_waves) {
			series->passed_over++;
			series->incomplete |= window.prescan.may_hide_waves;
		} else if (!selection->count && series->chosen.count == RGP_FILES_MAX) {
			series->first_left = window.parts.window;
		} else {
			slot = vec_push(&series->chosen);
			if (!slot)
				return diag_no_memory(series->diag);
			*slot = window;
		}
	}
	return 0;
}

/* Where no window has waves, those with counters are written, or else the first with traces. */
static int choose_without_waves(struct series *series)
{
	const struct capture *capture = series->capture;
	bool *counted = calloc(capture->windows.count + 1, sizeof(*counted));
	int err;

	if (!counted)
		return diag_no_memory(series->diag);
	vec_for_each(set, &capture->counter_sets)
		counted[set->window] = true;
	vec_for_each(set, &capture->derived_sets)
		counted[set->window] = true;
	err = choose_windows(series, counted);
	vec_for_each(stream, &capture->streams) {
		if (!err && !series->chosen.count &&
		    selection_has(&series->selection, stream_window(capture, stream))) {
			counted[stream->window] = true;
			err = choose_windows(series, counted);
		}
	}
	free(counted);
	if (err || series->chosen.count)
		return err;
	return diag_fail(
		series->diag, ENODATA,
		"cannot write %s: RGP holds thread traces and counters, and there are none",
		series->path);
}

static int check_names(struct series *series)
{
	struct overwrite_guard guard = { .capture = series->capture };
	int err = 0;

	if (series->chosen.count > 1 && !output_is_file(series->path))
		return diag_fail(series->diag, EINVAL,
				 "cannot write several windows to %s: choose one with --window",
				 series->path);
	for (u32 i = 0; !err && i < series->chosen.count; i++) {
		const char *name = file_name(series, i);

		err = name ? overwrite_guard_check(&guard, name, series->diag)
			   : diag_no_memory(series->diag);
	}
	overwrite_guard_free(&guard);
	return err;
}

static void tell_of_files(struct series *series)
{
	u32 count = series->chosen.count;
	const char *last = file_name(series, count - 1), *next = file_name(series, count);

	if (count > 1 && last)
		diag_note(series->diag, "an RGP file holds one window, so these are %u: %s to %s",
			  count, series->path, last);
	if (series->passed_over)
		diag_note(series->diag, "left out %s window%s with no waves",
			  count_text(series->passed_over).text, plural(series->passed_over));
	if (series->first_left) {
		u64 number = selection_number(&series->selection, series->first_left);

		diag_warn(
			series->diag,
			"stopped at %u files; choose any windows with 'sqtrace convert --window %" PRIu64
			"-%" PRIu64 "', or all with '--window 0-'",
			count, number, number + RGP_FILES_MAX - 1);
	}
	if (next && !access(next, F_OK))
		diag_warn(series->diag, "%s is not from this conversion", next);
}

static void tell_of_omissions(const struct series *series)
{
	struct omissions omitted = { 0 };

	omissions_add(&omitted, series->capture->sample_sets.count, "PC samples");
	omissions_add_recording(&omitted, series->capture);
	omissions_tell(&omitted, "RGP", series->diag);
}

static void tell_of_viewer(const struct series *series)
{
	const struct device *typical = NULL, *old = NULL;
	u32 unmarked = 0;

	vec_for_each(chosen, &series->chosen) {
		const struct device *device = window_device(series->capture, chosen->parts.window);

		typical = device->facts_are_typical ? device : typical;
		old = target_is_rdna(device->target) ? old : device;
		unmarked += !chosen->prescan.has_events;
	}
	if (typical)
		diag_note(
			series->diag,
			"the capture does not describe its GPU, so the file has the facts of a typical %s",
			typical->target->name);
	if (old)
		diag_warn(
			series->diag,
			"today's RGP opens only RDNA captures, and this one is gfx9; sqtrace reads it");
	if (unmarked)
		diag_warn(
			series->diag,
			"found no event markers in %s, and RGP refuses a file without any; sqtrace reads it",
			series->chosen.count == 1	   ? series->path
			: unmarked == series->chosen.count ? "any of the files"
							   : "some of the files");
}

static int write_files(struct series *series)
{
	vec_for_each(chosen, &series->chosen) {
		const char *name = file_name(series, vec_index(&series->chosen, chosen));
		int err = name ? rgp_write_file(&chosen->parts, &chosen->prescan,
						series->options->spm, series->incomplete, name,
						series->diag)
			       : diag_no_memory(series->diag);

		if (err)
			return err;
	}
	tell_of_files(series);
	tell_of_omissions(series);
	tell_of_viewer(series);
	return 0;
}

int rgp_write(const struct capture *capture, const char *path, const struct rgp_options *options,
	      struct diag *diag)
{
	struct series series = {
		.capture = capture,
		.options = options,
		.path = path,
		.diag = diag,
		.selection = options->windows,
		.incomplete = capture->losses.list.count,
	};
	int err = selection_apply(&series.selection, capture, diag);

	err = err ?: stream_order_make(&series.order, capture, diag);
	err = err ?: choose_windows(&series, NULL);
	if (!err && !series.chosen.count)
		err = choose_without_waves(&series);
	err = err ?: check_names(&series) ?: write_files(&series);
	stream_order_free(&series.order);
	vec_free(&series.chosen);
	pool_free(&series.names);
	return err;
}

void rgp_tell_of_unread_files(const struct capture *capture, struct diag *diag)
{
	struct overwrite_guard inputs = { .capture = capture };
	struct diag ignored = { 0 };
	struct pool names = { 0 };

	vec_for_each(path, &capture->files) {
		const char *next = ends_with(*path, RGP_SUFFIX) ? name_in_series(&names, *path, 1)
								: NULL;

		if (next && !access(next, F_OK) &&
		    !overwrite_guard_check(&inputs, next, &ignored)) {
			diag_note(diag,
				  "an RGP file holds one window, and %s was not read; "
				  "name each file with -i, or their folder",
				  next);
			break;
		}
	}
	overwrite_guard_free(&inputs);
	pool_free(&names);
}
