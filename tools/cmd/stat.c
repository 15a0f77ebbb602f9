// SPDX-License-Identifier: MIT
/* "sqtrace stat": sums the cache counters over a run, and prints the totals and hit rates. */
#include "base/number.h"
#include "cli/gpus.h"
#include "cli/launch.h"
#include "cli/live.h"
#include "cli/record_options.h"
#include "command.h"
#include "decode/spm.h"
#include "record/system.h"
#include "ui/row.h"

#define PERCENT 100.0

/* The sums for one GPU. */
struct totals {
	u32 counters; /* a bit for each that was collected */
	u64 sums[COUNTER_ID_COUNT];
	u64 counted_ns;
	u64 windows, wrapped;
};

struct count {
	struct live live;
	VEC(struct totals) gpus;
	u64 elapsed_ns;
};

static int add_set(struct totals *totals, const struct capture *capture,
		   const struct counter_set *set, struct diag *diag)
{
	const struct window *window = &capture->windows.items[set->window];
	enum generation generation = window_device(capture, window)->target->generation;
	struct spm_reader *reader;
	int err = spm_open(capture, vec_index(&capture->counter_sets, set), &reader, diag);

	if (err)
		return diag_contain(diag, err);
	for (u32 i = 0; i < set->series_count; i++) {
		enum counter_id id = counter_by_event(generation, set->series[i].block,
						      set->series[i].event);

		if (id == COUNTER_ID_COUNT)
			continue;
		totals->counters |= BIT(id);
		for (u32 sample = spm_sample_count(reader); sample--;)
			totals->sums[id] += spm_value(reader, i, sample);
	}
	totals->windows++;
	totals->wrapped += spm_wrapped(reader);
	totals->counted_ns += window->end_time - window->begin_time;
	spm_close(reader);
	return 0;
}

/* The recorder's sink. Each window is forgotten once it is summed, so a run may be of any length. */
static int add_windows(void *context, struct capture *capture, struct diag *diag)
{
	struct count *count = context;
	int err = 0;

	if (!count->gpus.count && !vec_extend(&count->gpus, capture->devices.count))
		return diag_no_memory(diag);
	vec_for_each(set, &capture->counter_sets) {
		u32 device = capture->windows.items[set->window].device;

		err = err ?: add_set(&count->gpus.items[device], capture, set, diag);
	}
	capture->counter_sets.count = 0;
	capture->windows.count = 0;
	return err;
}

/* A counter's sum, or a cache's hit rate. */
struct row {
	const struct count *count;
	u32 gpu;
	const char *name;
	bool is_rate;
	u64 sum; /* of the hits, for a rate */
	u64 requests, counted_ns;
};

static const char *value_text(struct view *view, const struct row *row, double rate)
{
	if (!row->is_rate)
		return view_printf(view, "%s", count_text(row->sum).text);
	return row->requests ? view_printf(view, "%.1f%%", rate) : NULL;
}

static void columns(struct view *view, const void *item)
{
	const struct row *row = item;
	double rate = row->requests ? PERCENT * (double)row->sum / (double)row->requests : NAN;
	double seconds = (double)row->counted_ns / NSEC_PER_SEC;

	COLUMN(view, "gpu", COLUMN_NUMBER, row->count->live.gpus.nodes.items[row->gpu].index, NULL);
	COLUMN(view, "device", COLUMN_NAME, row->count->live.capture.devices.items[row->gpu].name,
	       NULL);
	COLUMN(view, "counter", COLUMN_NAME, row->name, NULL, SHOWN("counter"));
	COLUMN(view, NULL, COLUMN_NUMBER, value_text(view, row, rate), NULL, SHOWN("value"));
	COLUMN(view, "value", COLUMN_NUMBER, row->is_rate ? CELL(rate) : CELL(row->sum), NULL);
	COLUMN(view, "unit", COLUMN_NAME,
	       derived_unit_name(row->is_rate ? UNIT_PERCENT : UNIT_ITEMS), NULL);
	COLUMN(view, NULL, COLUMN_COUNT,
	       CELL_IF(!row->is_rate && row->counted_ns, (u64)((double)row->sum / seconds)), NULL,
	       SHOWN("per second"));
	COLUMN(view, "requests", COLUMN_COUNT, CELL_IF(row->is_rate, row->requests), NULL,
	       SHOWN("of requests"));
	COLUMN(view, "counted_ns", COLUMN_NUMBER, row->counted_ns, NULL);
	COLUMN(view, "elapsed_ns", COLUMN_NUMBER, row->count->elapsed_ns, NULL);
}

static int write_table(struct output *output, const struct count *count, u32 first, u32 end)
{
	struct printer printer = { .output = output, .format = chosen_format };

	print_header(&printer, columns, struct row);
	for (u32 gpu = first; gpu < end; gpu++) {
		const struct totals *totals = &count->gpus.items[gpu];
		struct row row = { .count = count, .gpu = gpu, .counted_ns = totals->counted_ns };

		row.is_rate = true;
		for (enum cache_id cache = 0; cache < CACHE_ID_COUNT; cache++) {
			struct cache_use use = cache_use_of(cache, totals->sums);

			row.name = cache_rate_name(cache);
			row.sum = use.hits;
			row.requests = use.requests;
			if (!(cache_counters(cache) & ~totals->counters))
				print_row(&printer, columns, &row);
		}
		row.is_rate = false;
		for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
			row.name = counter_name(id);
			row.sum = totals->sums[id];
			if (totals->counters & BIT(id))
				print_row(&printer, columns, &row);
		}
	}
	return print_end(&printer, 0);
}

static int write_text(struct output *output, const struct count *count)
{
	int err = 0;

	for (u32 gpu = 0; gpu < count->gpus.count && !err; gpu++) {
		const struct totals *totals = &count->gpus.items[gpu];

		output_char(output, '\n');
		output_gpu_title(output, count->live.gpus.nodes.items[gpu].index,
				 &count->live.capture.devices.items[gpu]);
		output_string(output, ", every process\n\n");
		err = write_table(output, count, gpu, gpu + 1);
		output_printf(output,
			      "\nCounted for %s of %s, with the clocks fixed at their peak.\n",
			      duration_text(totals->counted_ns).text,
			      duration_text(count->elapsed_ns).text);
	}
	return err;
}

static void warn_of_doubts(const struct count *count, const struct totals *totals)
{
	u32 gpu = count->live.gpus.nodes.items[vec_index(&count->gpus, totals)].index, zeros = 0;

	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++)
		zeros += (totals->counters & BIT(id)) && !totals->sums[id];
	if (zeros)
		diag_warn(
			&ui_diag,
			"%u counter%s of GPU %u never left 0: it was idle, or does not count that for this kind of work",
			zeros, plural(zeros), gpu);
	if (totals->wrapped)
		diag_warn(
			&ui_diag,
			"the totals of GPU %u are too low, as %s of its %s windows overflowed; raise --spm-interval",
			gpu, count_text(totals->wrapped).text, count_text(totals->windows).text);
}

static int write_totals(const struct count *count)
{
	struct output *output = ui_output_open(false);

	if (!output)
		return -ENOMEM;
	vec_for_each(totals, &count->gpus)
		warn_of_doubts(count, totals);
	if (chosen_format == FORMAT_TEXT)
		return ui_output_close(write_text(output, count));
	return ui_output_close(write_table(output, count, 0, count->gpus.count));
}

static bool has_counted(const struct count *count)
{
	return vec_find(totals, &count->gpus, totals->windows);
}

static int run(int argc, char **argv)
{
	struct count count = {};
	struct recorder_options options = { .events = BIT(EVENT_SPM),
					    .sink = add_windows,
					    .context = &count };
	int launch_error = 0, err, status, command_status;

	if (recording_usage_problem())
		return ui_usage_error("%s", recording_usage_problem());
	if (argc)
		launch_error = launch_check(argv[0], &ui_diag);
	err = launch_error ?: live_start(&count.live, &options, argc);
	if (!err && argc)
		err = launch_error = launch_start(argv, NULL, &ui_diag);
	if (!err && !argc && !recording.duration_ns)
		diag_note(&ui_diag, "counting; press Ctrl-C to stop");
	while (!err && !recording_is_over(count.live.start_time))
		err = recorder_step(count.live.recorder, &ui_diag);
	status = ui_exit_status(live_stop(&count.live, err));
	count.elapsed_ns = monotonic_ns() - count.live.start_time;

	command_status = launch_wait();
	if (!launch_error && has_counted(&count))
		status = ui_exit_status(write_totals(&count)) ?: status;
	vec_free(&count.gpus);
	live_free(&count.live);
	return launch_error ? launch_failure_status(launch_error) : status ?: command_status;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count cache requests and hit rates",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.description =
		"Counts while COMMAND or the processes of -p run, or until Ctrl-C, then prints the "
		"totals and exits with the command's status. The counters see the whole GPU, so a "
		"command or -p only sets how long. Totals leave out the short gaps between windows.\n"
		"It needs the module, root and gfx10 or later. Without the first two, use \"record "
		"--via mesa -e sqtt,spm\", then \"report --by counter\".",
	.examples =
		"sudo sqtrace stat -- ./train --steps 10\n"
		"sudo sqtrace stat -a --duration 5s --counters l2_requests,l2_misses --format csv",
	.runs_program = true,
	.options = { scope_options, counter_options, format_options },
	.run = run,
};
