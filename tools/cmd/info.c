// SPDX-License-Identifier: MIT
#include <time.h>

#include "analyze/health.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "command.h"
#include "format/rgp/check.h"
#include "ui/row.h"
#include "view/caveat.h"
#include "view/provenance.h"

#define LABEL_WIDTH 14
#define ITEMS_LISTED_MAX 8
#define LINE_WIDTH_MAX 200

static bool check;

static const struct option_spec options[] = {
	{ .name = "check",
	  .kind = OPTION_FLAG,
	  .variable = &check,
	  .help = "Exit with 3 if the capture is damaged, incomplete or empty, or has no traced wave; say why RGP would refuse it" },
	{ 0 },
};

struct info {
	const struct capture *capture;
	struct health health;
	struct gpus gpus;
	const char *problem;	/* NULL if there is none */
	struct rgp_verdict rgp; /* with --check */
	struct output *output;
	struct buffer line;
};

/* Writes the text gathered in info->line, which may hold names from the capture. */
static void end_line(struct info *info, const char *label)
{
	ui_style(info->output, STYLE_BOLD);
	output_printf(info->output, "%-*s", LABEL_WIDTH, label);
	ui_style(info->output, STYLE_PLAIN);
	if (info->line.failed)
		info->output->error = ENOMEM;
	else
		output_text_cut(info->output, (const char *)info->line.bytes, LINE_WIDTH_MAX);
	output_char(info->output, '\n');
	info->line.size = 0;
}

static void add_count(struct info *info, const char *before, u64 count, const char *noun)
{
	buffer_printf(&info->line, "%s%s %s%s", before, count_text(count).text, noun,
		      plural(count));
}

static void add_if_any(struct info *info, u64 count, const char *what)
{
	if (count)
		buffer_printf(&info->line, ", %s %s", count_text(count).text, what);
}

static void describe_origin(struct info *info, u32 index)
{
	const struct origin *origin = &info->capture->origins.items[index];
	time_t seconds = (time_t)origin->date;
	char date[64];
	struct tm parts;

	buffer_printf(&info->line, "%s (%s", origin->path, origin->format);
	if (origin->job.rank_plus_one)
		buffer_printf(&info->line, ", rank %u", origin->job.rank_plus_one - 1);
	if (seconds && localtime_r(&seconds, &parts) &&
	    strftime(date, sizeof(date), "%F %T", &parts))
		buffer_printf(&info->line, ", %s", date);
	buffer_printf(&info->line, ")%s%s", *origin->command ? " of: " : "", origin->command);
}

static void describe_device(struct info *info, u32 index)
{
	const struct device *device =
		&info->capture->devices.items[info->gpus.devices.items[index]];

	if (device->facts_are_typical) {
		buffer_printf(&info->line, "%s (the input does not describe the device)",
			      device_target_text(device));
		return;
	}
	buffer_printf(&info->line, "%s, %s", device->name, device_target_text(device));
	if (device_cu_count(device))
		add_count(info, ", ", device_cu_count(device), "compute unit");
	if (*device->pci_address)
		buffer_printf(&info->line, ", at %s", device->pci_address);
	if (*device->host)
		buffer_printf(&info->line, " on %s", device->host);
}

static void describe_process(struct info *info, u32 index)
{
	const struct process *process = &info->capture->processes.items[index];

	if (process->pid)
		buffer_printf(&info->line, "%u %s", process->pid, process->command);
}

static void describe_object(struct info *info, u32 index)
{
	const struct code_object *object = &info->capture->objects.items[index];

	buffer_printf(&info->line, "%" PRIu64 ": %s, %s", object->number, object->name,
		      size_text(object->source.size).text);
}

static void write_list(struct info *info, const char *label, u32 count,
		       void (*describe)(struct info *info, u32 index))
{
	u32 listed = 0, index;

	for (index = 0; index < count && listed < ITEMS_LISTED_MAX; index++) {
		describe(info, index);
		if (info->line.size)
			end_line(info, listed++ ? "" : label);
	}
	if (index < count) {
		buffer_printf(&info->line, "and %s more", count_text(count - index).text);
		end_line(info, "");
	}
}

static void write_windows(struct info *info)
{
	const struct health *health = &info->health;

	if (!info->capture->windows.count)
		return;
	buffer_printf(&info->line, "%s", count_text(info->capture->windows.count).text);
	if (health->covered_ns)
		buffer_printf(&info->line, ", covering %s", duration_text(health->covered_ns).text);
	if (health->uncovered_ns)
		buffer_printf(&info->line, ", with gaps of %s in all",
			      duration_text(health->uncovered_ns).text);
	if (has_forced_clocks(info->capture))
		buffer_printf(&info->line, "; clocks were forced");
	end_line(info, "Windows");
}

static void write_trace(struct info *info)
{
	const struct trace_summary *trace = &info->health.trace;

	if (!info->capture->streams.count) {
		buffer_printf(&info->line, "none");
		end_line(info, "Thread trace");
		return;
	}
	add_count(info, "", info->capture->streams.count, "stream");
	buffer_printf(&info->line, ", %s", size_text(info->health.trace_bytes).text);
	for (u32 verdict = VERDICT_COMPLETE; verdict < VERDICT_COUNT; verdict++)
		add_if_any(info, info->health.verdicts[verdict], stream_verdict_name(verdict));
	end_line(info, "Thread trace");

	add_count(info, "", trace->waves, "wave");
	buffer_printf(&info->line, ", %s traced by instruction",
		      count_text(trace->traced_waves).text);
	add_if_any(info, trace->incomplete_waves, "seen only in part");
	end_line(info, "");

	add_count(info, "", trace->rows, "instruction");
	add_if_any(info, trace->unresolved_rows, "with no address");
	add_if_any(info, trace->summed_insns, "more as totals only");
	end_line(info, "");
}

static void write_samples(struct info *info)
{
	const struct health *health = &info->health;

	if (info->capture->sample_sets.count)
		buffer_printf(&info->line, "%s valid", count_text(health->valid_samples).text);
	else
		buffer_printf(&info->line, "none");
	add_if_any(info, health->unplaced_samples, "of them with no code");
	add_if_any(info, health->invalid_samples, "invalid");
	add_if_any(info, health->rejected_samples, "rejected");
	add_if_any(info, health->dropped_samples, "lost");
	add_if_any(info, health->empty_probes, "empty probes");
	end_line(info, "PC samples");
}

static u32 counter_series_count(const struct capture *capture)
{
	u32 most = 0;

	vec_for_each(set, &capture->counter_sets)
		most = max(most, set->series_count);
	vec_for_each(set, &capture->derived_sets)
		most = max(most, set->counts[DERIVED_COUNTER]);
	return most;
}

static void write_counters(struct info *info)
{
	if (info->capture->counter_sets.count || info->capture->derived_sets.count) {
		add_count(info, "", info->health.counter_samples, "sample");
		add_count(info, " of ", counter_series_count(info->capture), "counter");
		add_if_any(info, info->health.wrapped_rings, "wrapped");
	} else {
		buffer_printf(&info->line, "none");
	}
	end_line(info, "Counters");
}

static void write_rgp_verdict(struct info *info)
{
	const struct rgp_verdict *verdict = &info->rgp;

	if (!verdict->count && !verdict->has_rgp_file)
		return;
	buffer_printf(&info->line,
		      verdict->count ? "would refuse it:" : "no known reason to refuse it");
	end_line(info, "RGP");
	for (u32 i = 0; i < verdict->count; i++) {
		const struct rgp_refusal *refusal = &verdict->refusals[i];

		buffer_printf(&info->line, "%s", refusal->reason);
		if (info->capture->origins.count > 1) {
			buffer_printf(&info->line, " (%s", path_leaf(refusal->path));
			add_if_any(info, refusal->inputs - 1, "more");
			buffer_printf(&info->line, ")");
		}
		end_line(info, "");
	}
}

static void write_text(struct info *info)
{
	const struct capture *capture = info->capture;

	write_list(info, "Input", capture->origins.count, describe_origin);
	write_list(info, "Device", info->gpus.devices.count, describe_device);
	write_list(info, "Process", capture->processes.count, describe_process);
	write_list(info, "Code", capture->objects.count, describe_object);
	if (!capture->objects.count) {
		buffer_printf(&info->line, "none, so instructions and samples have no names");
		end_line(info, "Code");
	}
	write_windows(info);
	write_trace(info);
	write_samples(info);
	write_counters(info);
	buffer_printf(&info->line, "%s%s", info->problem ? "not whole: " : "ok",
		      info->problem ?: "");
	end_line(info, "Health");
	write_rgp_verdict(info);
}

static const char *list_refusals(struct view *view, const struct rgp_verdict *verdict)
{
	for (u32 i = 0; i < verdict->count; i++)
		buffer_printf(&view->text, "%s%s", i ? ". " : "", verdict->refusals[i].reason);
	return view_text(view);
}

/* CSV and JSON have one row. Its device is the first. */
static void columns(struct view *view, const void *item)
{
	const struct info *info = item;
	const struct capture *capture = info->capture;
	const struct health *health = &info->health;
	const struct device *device = info->gpus.devices.count ? capture->devices.items : NULL;

	COLUMN(view, "health", COLUMN_NAME, info->problem ? "not_whole" : "ok", NULL);
	COLUMN(view, "problem", COLUMN_NAME, info->problem, NULL);
	COLUMN(view, "device", COLUMN_NAME, CELL_IF(device, device->name), NULL);
	COLUMN(view, "target", COLUMN_NAME,
	       CELL_IF(device && !device->target_is_guess, device->target->name), NULL);
	COLUMN(view, "devices", COLUMN_NUMBER, info->gpus.devices.count, NULL);
	COLUMN(view, "code_objects", COLUMN_NUMBER, capture->objects.count, NULL);
	COLUMN(view, "windows", COLUMN_NUMBER, capture->windows.count, NULL);
	COLUMN(view, "covered_ns", COLUMN_NUMBER, health->covered_ns, NULL);
	COLUMN(view, "uncovered_ns", COLUMN_NUMBER, health->uncovered_ns, NULL);
	COLUMN(view, "streams", COLUMN_NUMBER, capture->streams.count, NULL);
	COLUMN(view, "trace_bytes", COLUMN_NUMBER, health->trace_bytes, NULL);
	COLUMN(view, "waves", COLUMN_NUMBER, health->trace.waves, NULL);
	COLUMN(view, "traced_waves", COLUMN_NUMBER, health->trace.traced_waves, NULL);
	COLUMN(view, "incomplete_waves", COLUMN_NUMBER, health->trace.incomplete_waves, NULL);
	COLUMN(view, "instructions", COLUMN_NUMBER, health->trace.rows, NULL);
	COLUMN(view, "unresolved_instructions", COLUMN_NUMBER, health->trace.unresolved_rows, NULL);
	COLUMN(view, "samples", COLUMN_NUMBER, health->valid_samples, NULL);
	COLUMN(view, "unresolved_samples", COLUMN_NUMBER, health->unplaced_samples, NULL);
	COLUMN(view, "invalid_samples", COLUMN_NUMBER, health->invalid_samples, NULL);
	COLUMN(view, "rejected_samples", COLUMN_NUMBER, health->rejected_samples, NULL);
	COLUMN(view, "lost_samples", COLUMN_NUMBER, health->dropped_samples, NULL);
	COLUMN(view, "probes", COLUMN_NUMBER, health->probes, NULL);
	COLUMN(view, "empty_probes", COLUMN_NUMBER, health->empty_probes, NULL);
	COLUMN(view, "counters", COLUMN_NUMBER, counter_series_count(capture), NULL);
	COLUMN(view, "counter_samples", COLUMN_NUMBER, health->counter_samples, NULL);
	COLUMN(view, "rgp_refusal", COLUMN_NAME, list_refusals(view, &info->rgp), NULL);
}

static int examine(struct info *info, struct inputs *inputs)
{
	struct printer printer = { .format = chosen_format };
	int err;

	err = health_scan(&info->health, &inputs->capture, inputs->code, inputs->threads, &ui_diag);
	progress_begin(PHASE_CHECKING, TALLY_READ, 0);
	if (!err && check)
		err = capture_verify(&inputs->capture, &ui_diag)
			      ?: rgp_check(&info->rgp, &inputs->capture, &ui_diag);
	if (err)
		return err;
	/* Code that never ran is otherwise not opened. */
	for (u32 object = 0; check && object < inputs->capture.objects.count; object++)
		code_cache_image(inputs->code, object);
	code_cache_report(inputs->code, &ui_diag);

	info->capture = &inputs->capture;
	info->health.damaged = ui_message_count(DIAG_DAMAGE);
	info->problem = health_problem(&info->health) ?: why_no_instructions(&info->health);
	if (gpus_find(&info->gpus, info->capture))
		return diag_no_memory(&ui_diag);

	info->output = ui_output_open(false);
	if (!info->output)
		return -ENOMEM;
	printer.output = info->output;
	if (chosen_format == FORMAT_TEXT)
		write_text(info);
	else
		print_row(&printer, columns, info);
	return ui_output_close(print_end(&printer, 0));
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	struct info info = { 0 };
	struct inputs inputs;
	int err = inputs_open(&inputs) ?: examine(&info, &inputs);
	int status = ui_exit_status(err);

	buffer_free(&info.line);
	gpus_free(&info.gpus);
	inputs_close(&inputs);
	/* A capture too damaged to open has failed the check as well. */
	return check && (err ? err == -EBADMSG : info.problem != NULL) ? EXIT_CHECK_FAILED : status;
}

const struct command info_command = {
	.name = "info",
	.summary = "Say what a capture holds, and whether it is whole",
	.operands = PATH_OPERANDS,
	.operands_are_files = true,
	.description =
		"Reads all of a capture and says what it holds: devices, code, thread trace, PC "
		"samples and counters. Each damaged part is named on standard error, with its "
		"file, offset and cause.\n"
		"With --check it also lists why AMD's Radeon GPU Profiler would refuse an RGP file. "
		"That does not change the exit status, since sqtrace reads such a file all the same.",
	.examples = "sqtrace info -i frame.rgp\n"
		    "# In CI, before trusting a measurement\n"
		    "sqtrace info --check",
	.options = { options, input_options, format_options, reading_options },
	.run = run,
};
