// SPDX-License-Identifier: MIT
#include "cli/analysis.h"
#include "cli/filter.h"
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

static void show_message(void *context __maybe_unused, enum sqtrace_level level, const char *text)
{
	static const enum diag_level levels[] = {
		[SQTRACE_NOTE] = DIAG_NOTE,
		[SQTRACE_WARNING] = DIAG_WARNING,
		[SQTRACE_DAMAGE] = DIAG_DAMAGE,
	};

	diag_notify(&ui_diag, levels[level], "%s", text);
}

int open_analysis(struct inputs *inputs, const char *const *views, struct display display,
		  struct sqtrace_analysis **analysis)
{
	const struct profile_filter *filter = &chosen_filter;
	u64 past_last = filter->last_dispatch + (filter->last_dispatch < UINT64_MAX);
	const struct sqtrace_analysis_options options = {
		.size = sizeof(options),
		.views = views,
		.threads = inputs->threads,
		.name_width = display.label_width,
		.flags = (display.ascii ? SQTRACE_ASCII_PLOTS : 0U) |
			 (display.narrow ? SQTRACE_NARROW_PLOTS : 0U),
		.kernel = filter->kernel,
		.pids = filter->pids,
		.pid_count = filter->pid_count,
		.dispatch_begin = filter->first_dispatch,
		.dispatch_end = filter->by_dispatch ? past_last : 0,
		.begin_ns = filter->begin_ns,
		.end_ns = filter->end_ns,
	};
	struct sqtrace_error error;
	int err;

	inputs->handle = (struct sqtrace_capture){
		.index = &inputs->capture,
		.code = inputs->code,
		.listener = { show_message, NULL, ui_message_count(DIAG_DAMAGE) > 0 },
	};
	err = sqtrace_analysis_open(&inputs->handle, &options, analysis, &error);
	return err ? diag_fail(&ui_diag, -err, "%s", error.message) : 0;
}

int analyze_inputs(struct analysis *analysis, struct inputs *inputs,
		   struct analysis_request request)
{
	int err;

	request.profile.threads = inputs->threads;
	err = analysis_build(analysis, &inputs->capture, inputs->code, &request, &ui_diag);
	analysis->health.damaged |= ui_message_count(DIAG_DAMAGE) > 0;
	return err;
}
