// SPDX-License-Identifier: MIT
#include "view/columns.h"
#include "view/views.h"

static int find_rows(struct view *view)
{
	struct profile_lines lines;
	int err = profile_lines_build(&lines, view->profile, view->analysis->inspector,
				      view->analysis->diag);

	free(lines.line_of_site);
	view_adopt_rows(view, lines.lines.items, lines.lines.count);
	view_rank(view, struct profile_line);
	if (view->rows.count && !has_lines(&lines))
		view_note(view, "the code that ran has no line tables; compile it with -g");
	return err;
}

static void columns(struct view *view, const void *item)
{
	const struct profile_line *line = item;
	const struct source_frame *source = &line->source;

	LEADS_TO(view, site, line->main_site);
	cost_columns(view, &line->cost, COST_BRIEF);
	blamed_columns(view, line->blamed);
	main_reason_column(view, line->main_reason);
	COLUMN(view, "line", COLUMN_NUMBER, line_cell(*source),
	       "Its number. Text shows the file's name with it");
	COLUMN(view, NULL, COLUMN_NAME, source_text(view, *source) ?: "[no line]", SEE("line"),
	       SHOWN("line"));
	COLUMN(view, "file", COLUMN_NAME, file_cell(*source),
	       "The source file's path, as it was compiled");
	COLUMN(view, "function", COLUMN_NAME,
	       CELL_IF(*source->function, code_demangle(view->profile->code, source->function)),
	       "The function that it was written in", SHOWN_UNLESS_EMPTY("function"));
	kernel_column(view, line->kernel, view->profile->kernels.count > 1);
	COLUMN(view, "call_file", COLUMN_NAME, source->call_file,
	       "If it was inlined, the file of the outermost call that is in no system header");
	COLUMN(view, "call_line", COLUMN_NUMBER, call_line_cell(*source), "That call's line");
}

const struct view_spec line_view = {
	.name = "line",
	.help = "A row for each source line of each kernel, costliest first. Inlined code counts "
		"for its own line, and code with line 0 for the line before it",
	.parts = PROFILE_REASONS,
	.lists_code = true,
	.item_size = sizeof(struct profile_line),
	.find_rows = find_rows,
	.columns = columns,
};
