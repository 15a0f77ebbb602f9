// SPDX-License-Identifier: MIT
/* Which windows become RGP files, and what the user should know. */
#include "base/number.h"
#include "format/rgp/plan.h"
#include "format/writer.h"

/* Enough of a trace to tell one run from another. */
#define SERIAL_SAMPLE_SIZE KIB(4)

struct chosen_window {
	struct window_parts parts;
	struct prescan prescan;
};

struct series {
	const struct capture *capture;
	const char *path;
	struct diag *diag;
	struct selection selection;
	struct stream_order order;
	VEC(struct chosen_window) chosen;
	const struct window *first_left; /* past the limit on files */
	u32 passed_over;		 /* for lack of waves */
	struct rgp_conversion conversion;
};

/* @counted marks the windows that are wanted even without waves, or is NULL. */
static int choose_windows(struct series *series, const bool *counted)
{
	const struct selection *selection = &series->selection;
	const struct capture *capture = series->capture;

	series->passed_over = 0;
	for (u32 i = 0; i < capture->windows.count && !series->first_left; i++) {
		struct chosen_window window = { .parts = window_parts_of(capture, &series->order,
									 i) };

		if (!selection_has(selection, window.parts.window))
			continue;
		if (!counted && prescan_window(&window.parts, &window.prescan, series->diag))
			return -ENOMEM;
		if (counted ? !counted[i] : !window.prescan.has_waves) {
			series->passed_over++;
			series->conversion.incomplete |= window.prescan.may_hide_waves;
		} else if (!selection->count && series->chosen.count == RGP_FILES_MAX) {
			series->first_left = window.parts.window;
		} else if (vec_add(&series->chosen, window)) {
			return diag_no_memory(series->diag);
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

static void tell_of_files(const struct series *series, const char *last)
{
	u32 count = series->chosen.count;

	if (count > 1)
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
	const struct rgp_conversion *conversion = &series->conversion;

	vec_for_each(chosen, &series->chosen) {
		const struct device *device = window_device(series->capture, chosen->parts.window);

		typical = device->facts_are_typical ? device : typical;
		old = target_is_rdna(device->target) ? old : device;
	}
	if (typical)
		diag_note(
			series->diag,
			"the capture does not describe its GPU, so the file has the facts of a typical %s",
			typical->target->name);
	if (old)
		diag_warn(series->diag, RGP_GFX9_REFUSAL);
	if (conversion->lacks_events)
		diag_warn(series->diag,
			  "RGP will refuse %s, which has no trace of a draw or dispatch",
			  series->chosen.count == 1 ? series->path : "a file");
	if (conversion->graphics_waves)
		diag_warn(series->diag,
			  "left out %s graphics wave%s: RGP needs their driver's markers, which "
			  "'sqtrace record --via mesa' records",
			  count_text(conversion->graphics_waves).text,
			  plural(conversion->graphics_waves));
	if (conversion->lacks_engines)
		diag_note(
			series->diag,
			"not every shader engine was traced, so RGP will show too few workgroups");
	if (conversion->lacks_executions)
		diag_note(series->diag,
			  "the trace has no execution tokens, so RGP may show only part of the "
			  "instruction timing");
}

/* From the content, so that the same capture always gives the same files. */
static u32 serial_of(const struct series *series)
{
	struct diag ignored = { 0 };
	u64 serial = 0;

	vec_for_each(chosen, &series->chosen) {
		const struct window *window = chosen->parts.window;
		u64 facts[] = { serial, window->number, window->calibration_timestamp,
				series->capture->origins.items[window->origin].date };

		serial = source_checksum(facts, sizeof(facts));
		for (u32 i = 0; i < chosen->parts.stream_count; i++) {
			const struct source *trace = &parts_stream(&chosen->parts, i)->source;
			u8 start[SERIAL_SAMPLE_SIZE];
			size_t size = min(trace->size, sizeof(start));

			if (!source_peek(trace, 0, start, size, &ignored))
				serial += source_checksum(start, size) + trace->size;
		}
	}
	return (u32)serial;
}

static int write_files(struct series *series)
{
	struct rgp_series files = {
		.first = series->path,
		.count = series->chosen.count,
		.serial = serial_of(series),
		.inputs = { .capture = series->capture },
		.diag = series->diag,
	};
	struct rgp_target target = { 0 };
	int err = rgp_series_begin(&files);

	for (u32 i = 0; !err && i < files.count; i++) {
		const struct chosen_window *chosen = &series->chosen.items[i];

		err = rgp_series_next(&files, i, &target)
			      ?: rgp_write_file(&series->conversion, &chosen->parts,
						&chosen->prescan, &target);
	}
	err = err ?: rgp_series_end(&files);
	if (!err) {
		tell_of_files(series, target.path);
		tell_of_omissions(series);
		tell_of_viewer(series);
	}
	rgp_series_free(&files);
	return err;
}

int rgp_write(const struct capture *capture, const char *path, const struct rgp_options *options,
	      struct diag *diag)
{
	struct series series = {
		.capture = capture,
		.path = path,
		.diag = diag,
		.selection = options->windows,
		.conversion = { .code = code_cache_new(capture),
				.spm = options->spm,
				.incomplete = capture->losses.list.count,
				.diag = diag },
	};
	int err = series.conversion.code ? selection_apply(&series.selection, capture, diag)
					 : diag_no_memory(diag);

	err = err ?: check_raw_parts(capture, diag);
	err = err ?: stream_order_make(&series.order, capture, diag);
	err = err ?: choose_windows(&series, NULL);
	if (!err && !series.chosen.count)
		err = choose_without_waves(&series);
	err = err ?: write_files(&series);
	stream_order_free(&series.order);
	vec_free(&series.chosen);
	code_cache_free(series.conversion.code);
	return err;
}
