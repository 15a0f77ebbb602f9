// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "cmd/script/script.h"
#include "command.h"
#include "ui/ui.h"

#define VIEWS(VIEW)                                 \
	VIEW("waves", waves_view)                   \
	VIEW("instructions", instructions_view)     \
	VIEW("states", states_view)                 \
	VIEW("dispatches", dispatches_view)         \
	VIEW("markers", markers_view)               \
	VIEW("realtime", realtime_view)             \
	VIEW("other-simd", other_simd_view)         \
	VIEW("shader-data", shader_data_view)       \
	VIEW("trace-counters", trace_counters_view) \
	VIEW("gaps", gaps_view)                     \
	VIEW("tokens", tokens_view)                 \
	VIEW("samples", samples_view)               \
	VIEW("counters", counters_view)             \
	VIEW("status", status_view)
#define VIEW_NAME(name, view) name,
#define VIEW_ADDRESS(name, view) &(view),

static const char *const view_names[] = { VIEWS(VIEW_NAME) NULL };
static const struct script_view *const views[] = { VIEWS(VIEW_ADDRESS) };

static u32 chosen_view = NO_INDEX;

static const struct option_spec options[] = {
	{ .name = "show",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_view,
	  .argument = "TABLE",
	  .help = "What to list [waves, else samples, else counters]",
	  .choices = view_names },
	{ 0 },
};

void address_cells(struct table *table, const struct capture *capture, struct code_address address)
{
	bool known = address.object != NO_INDEX;

	table_u64_if(table, known, known ? capture->objects.items[address.object].number : 0);
	table_u64_if(table, known, address.vaddr);
}

static const struct script_view *pick_view(const struct capture *capture)
{
	if (chosen_view != NO_INDEX)
		return views[chosen_view];
	if (capture->streams.count)
		return &waves_view;
	return capture->sample_sets.count ? &samples_view : &counters_view;
}

static int list(struct script *script, const struct script_view *view)
{
	u64 rows;
	int err;

	script->output = ui_output_open(chosen_format == FORMAT_TEXT);
	if (!script->output)
		return -ENOMEM;
	script->table = table_begin(script->output, chosen_format, view->columns,
				    view->column_count);
	if (!script->table)
		return ui_output_close(diag_no_memory(&ui_diag));

	/* On a terminal the rows themselves show progress. */
	if (!isatty(STDOUT_FILENO))
		ui_progress_start(&script->inputs.progress, "Decoding");
	err = view->fill(script, view);
	ui_progress_stop();

	rows = table_row_count(script->table);
	err = ui_output_close(table_end(script->table, err, &ui_diag));
	if (!err && !rows)
		diag_note(&ui_diag, "no rows: %s",
			  view->needs_trace && !script->inputs.capture.streams.count
				  ? "the capture holds no thread trace"
				  : view->when_empty);
	return err;
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	struct script *script = calloc(1, sizeof(*script));
	int err;

	if (!script)
		return ui_exit_status(diag_no_memory(&ui_diag));
	err = inputs_open(&script->inputs) ?: list(script, pick_view(&script->inputs.capture));
	inputs_close(&script->inputs);
	free(script);
	return ui_exit_status(err);
}

const struct command script_command = {
	.name = "script",
	.summary = "List every event, a row each",
	.operands = PATH_OPERANDS,
	.operands_are_files = true,
	.description =
		"Lists the events of a capture, for your own scripts. Times in a thread trace are "
		"shader cycles from the start of its stream. The rows of one wave are in order; "
		"those of different waves interleave.\n"
		"An instruction is first attempted at 'time', issues 'stall' cycles later and is "
		"complete 'duration' cycles after 'time'. One whose address is not certain has "
		"none. Counters are raw values; 'report --by counter' has rates.",
	.examples = "sqtrace script --show waves\n"
		    "sqtrace script --show instructions --format csv -i frame.rgp",
	.options = { options, input_options, format_options, reading_options },
	.run = run,
};
