// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "analyze/lines.h"
#include "analyze/place.h"
#include "cli/filter.h"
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
static bool with_asm;

static const struct option_spec options[] = {
	{ .name = "show",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_view,
	  .argument = "TABLE",
	  .help = "What to list [waves, or instructions with --asm; else samples, else counters]",
	  .choices = view_names },
	{ .name = "asm",
	  .kind = OPTION_FLAG,
	  .variable = &with_asm,
	  .help = "Add disassembly and source lines to instructions and samples" },
	{ 0 },
};

void address_cells(struct table *table, const struct capture *capture, struct code_address address)
{
	bool known = address.object != NO_INDEX;

	table_u64_if(table, known, known ? capture->objects.items[address.object].number : 0);
	table_u64_if(table, known, address.vaddr);
}

void code_cells(struct script *script, struct code_address address)
{
	struct inputs *inputs = &script->inputs;
	struct source_frame source;
	struct insn_text text;

	if (!script->inspector)
		return;
	text = inspect_text(script->inspector, address,
			    code_target(&inputs->capture, inputs->code, address));
	source = source_of(script->inspector, address);
	table_text(script->table, *text.text ? text.text : NULL);
	table_text(script->table, *source.file ? source.file : NULL);
	table_u64_if(script->table, source.line, source.line);
}

static const struct script_view *pick_view(const struct capture *capture)
{
	if (chosen_view != NO_INDEX)
		return views[chosen_view];
	if (capture->streams.count)
		return with_asm ? &instructions_view : &waves_view;
	return capture->sample_sets.count ? &samples_view : &counters_view;
}

static int list(struct script *script, const struct script_view *view)
{
	u64 rows;
	int err;

	script->output = ui_output_open(chosen_format == FORMAT_TEXT);
	if (!script->output)
		return -ENOMEM;
	script->table =
		table_begin(script->output, chosen_format, view->columns,
			    view->column_count - (view->has_code && !with_asm ? CODE_COLUMNS : 0));
	if (!script->table)
		return ui_output_close(diag_no_memory(&ui_diag));
	/* These name kernels, which leaves too little of a terminal to tell streams apart. */
	if (view->takes_filter)
		table_widen(script->table);

	/* Rows can go into a pipe for minutes, so only a terminal ends the progress bar. */
	if (!isatty(STDOUT_FILENO))
		script->output->before_write = NULL;
	err = view->fill(script, view) ?: script->selection.error;
	ui_progress_stop();

	rows = table_row_count(script->table);
	err = ui_output_close(table_end(script->table, err, &ui_diag));
	if (!err && !rows)
		diag_note(&ui_diag, "no rows: %s",
			  profile_filter_is_set(&chosen_filter) ? "nothing passes the filter"
			  : view->needs_trace && !script->inputs.capture.streams.count
				  ? "the capture holds no thread trace"
				  : view->when_empty);
	return err;
}

/* Gives the exit status. */
static int show(struct script *script, const struct script_view *view)
{
	int err;

	if (profile_filter_is_set(&chosen_filter) && !view->takes_filter)
		return ui_usage_error(
			"only waves, instructions, states, dispatches and samples can be filtered");
	if (with_asm && !view->has_code)
		return ui_usage_error("--asm applies only to instructions and samples");
	if (with_asm) {
		script->inspector = inspector_new(script->inputs.code, &ui_diag);
		if (!script->inspector)
			return ui_exit_status(diag_no_memory(&ui_diag));
	}
	err = selection_init(&script->selection, &script->inputs, &chosen_filter)
		      ?: list(script, view);
	selection_free(&script->selection);
	inspector_free(script->inspector);
	return ui_exit_status(err);
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	struct script *script = calloc(1, sizeof(*script));
	int status;

	if (!script)
		return ui_exit_status(diag_no_memory(&ui_diag));
	status = ui_exit_status(inputs_open(&script->inputs))
			 ?: show(script, pick_view(&script->inputs.capture));
	inputs_close(&script->inputs);
	free(script);
	return status;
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
		"none. Its 'unit' executes it, and its 'state' is the bucket of 'report --by topdown' that its wave is in while it is held there. On gfx9, 'workgroup' counts those of its dispatch on the traced compute unit.\nCounters are raw values; 'report --by counter' has rates.",
	.examples = "sqtrace script --show waves\n"
		    "sqtrace script --show instructions --format csv -i frame.rgp\n"
		    "sqtrace script --show instructions --asm -k gemm --time 10us,12us",
	.options = { options, input_options, filter_options, format_options, reading_options },
	.run = run,
};
