// SPDX-License-Identifier: MIT
#include "cli/analysis.h"
#include "ui/ui.h"

#define TEXT_ROWS 30
#define WIDE_TERMINAL 100

static bool with_asm;
static u64 limit = UINT64_MAX;

const struct option_spec view_options[] = {
	{ .letter = 'n',
	  .name = "limit",
	  .kind = OPTION_NUMBER,
	  .variable = &limit,
	  .help = "The most rows of a table; 0 for all [30 in text, else all]",
	  .most = UINT32_MAX },

	{ .name = "asm",
	  .kind = OPTION_FLAG,
	  .variable = &with_asm,
	  .help = "Put disassembly and source lines in CSV and JSON too" },
	{ 0 },
};

struct printer chosen_printer(void)
{
	return (struct printer){ .format = chosen_format, .with_code = with_asm };
}

u32 chosen_limit(void)
{
	if (limit != UINT64_MAX)
		return (u32)limit;
	return chosen_format == FORMAT_TEXT ? TEXT_ROWS : 0;
}

struct display display_for(enum table_format format, size_t label_width)
{
	return (struct display){ .label_width = format == FORMAT_TEXT ? label_width : 0,
				 .narrow = ui_width() < WIDE_TERMINAL,
				 .ascii = !can_draw() };
}

int analyze_inputs(struct analysis *analysis, struct inputs *inputs,
		   struct analysis_request request)
{
	int err;

	request.profile.threads = inputs->threads;
	request.profile.progress = &inputs->progress;
	ui_progress_start(&inputs->progress, "Decoding");
	err = analysis_build(analysis, &inputs->capture, inputs->code, &request, &ui_diag);
	ui_progress_stop();
	analysis->health.damaged |= ui_message_count(DIAG_DAMAGE) > 0;
	return err;
}
