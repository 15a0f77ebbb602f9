// SPDX-License-Identifier: MIT
/* The views of <sqtrace/view.h>: their names, and reading one. */
#include "api/handle.h"
#include "view/views.h"

struct named_view {
	const char *name;
	const struct view_spec *spec;
	u32 more_parts;
	bool of_kernel; /* the costliest */
};

#define WHOLE_SUMMARY (SUMMARY_PARTS | PROFILE_LAUNCHED)
#define NAMED_VIEW(view) { .name = #view, .spec = &view##_view },

/* clang-format off */
static const struct named_view named_views[] = {
	REPORT_VIEWS(NAMED_VIEW)
	{ "code",		  &listing_view,	  PROFILE_WAVES, true },
	{ "summary.capture",	  &capture_facts_view,	  WHOLE_SUMMARY, false },
	{ "summary.processes",	  &top_processes_view,	  WHOLE_SUMMARY, false },
	{ "summary.kernels",	  &top_kernels_view,	  WHOLE_SUMMARY, false },
	{ "summary.causes",	  &top_causes_view,	  WHOLE_SUMMARY, true },
	{ "summary.kernel",	  &kernel_facts_view,	  WHOLE_SUMMARY, true },
	{ "summary.findings",	  &findings_view,	  WHOLE_SUMMARY, true },
	{ "summary.instructions", &top_instructions_view, WHOLE_SUMMARY, true },
};
/* clang-format on */

const char *sqtrace_view_name(size_t index)
{
	return index < ARRAY_SIZE(named_views) ? named_views[index].name : NULL;
}

static const struct named_view *find_view(const char *name)
{
	return name ? array_find(named, named_views, !strcmp(name, named->name)) : NULL;
}

/* Views take the costs for granted, but a request that names only the counters gets none. */
static u32 parts_of(const struct named_view *named)
{
	u32 parts = named->spec->parts | named->more_parts;

	return parts == PROFILE_COUNTERS ? parts : parts | PROFILE_COSTS;
}

int api_add_parts(const char *name, u32 *parts, struct diag *diag)
{
	if (name && !find_view(name))
		return diag_fail(diag, ENOENT, "there is no view '%s'", name);
	for (size_t i = 0; i < ARRAY_SIZE(named_views); i++) {
		if (!name || !strcmp(name, named_views[i].name))
			*parts |= parts_of(&named_views[i]);
	}
	return 0;
}

static int find_costliest(struct view_request *request)
{
	struct view kernels;
	int err = view_open(&kernels, &kernel_view,
			    &(struct view_request){ .analysis = request->analysis });

	vec_for_each(row, &kernels.rows) {
		if (!request->kernel && kernel_was_seen(*row))
			request->kernel = *row;
	}
	if (!err && !request->kernel)
		err = diag_fail(request->analysis->diag, ENODATA, "%s", kernels.why_empty);
	return view_close(&kernels, err);
}

static int open_named(struct view *view, const char *name, struct view_request request)
{
	const struct profile_request *built = &request.analysis->request.profile;
	const struct named_view *named = find_view(name);
	struct diag *diag = request.analysis->diag;
	const char *problem;

	if (!named)
		return diag_fail(diag, ENOENT, "there is no view '%s'", name ?: "");
	if (parts_of(named) & ~built->parts)
		return diag_fail(diag, EINVAL, "the analysis was not opened for the view '%s'",
				 name);
	problem = view_filter_problem(named->spec, &built->filter);
	if (problem)
		return diag_fail(diag, EINVAL, "%s", problem);
	return (named->of_kernel ? find_costliest(&request) : 0)
		       ?: view_open(view, named->spec, &request);
}

int sqtrace_view_open(struct sqtrace_analysis *analysis, const char *name, size_t limit,
		      struct sqtrace_view **view, struct sqtrace_error *error)
{
	struct view_request request = { .analysis = &analysis->analysis,
					.limit = (u32)min(limit, (size_t)UINT32_MAX) };
	int err;

	*view = calloc(1, sizeof(**view));
	err = *view ? open_named(&(*view)->view, name, request) : diag_no_memory(&analysis->diag);
	if (err) {
		sqtrace_view_close(*view);
		*view = NULL;
	}
	return api_result(err, &analysis->diag, error);
}

void sqtrace_view_close(struct sqtrace_view *view)
{
	if (view)
		view_close(&view->view, 0);
	free(view);
}

/* Ends a call that fills the caller's structure. */
static int give(const struct view *view, int result, void *theirs, const void *ours, size_t size,
		struct sqtrace_error *error)
{
	struct diag *diag = view->analysis->diag;

	return api_result(result ?: api_copy_out(theirs, ours, size, diag), diag, error);
}

int sqtrace_view_info(const struct sqtrace_view *handle, struct sqtrace_view_info *info,
		      struct sqtrace_error *error)
{
	const struct view *view = &handle->view;
	const struct sqtrace_view_info ours = {
		.rows = view->rows.count,
		.columns = view->column_count,
		.left_out = view->left_out,
		.why_empty = view->rows.count ? NULL : view->why_empty,
		.warning = view->warning,
		.notes = view->notes.items,
		.note_count = view->notes.count,
		.title = view->title,
		.subject = view->subject,
		.footnote = view->footnote,
	};

	return give(view, 0, info, &ours, sizeof(ours), error);
}

static int check_column(const struct view *view, size_t column)
{
	if (column < view->column_count)
		return 0;
	return diag_fail(view->analysis->diag, ERANGE, "no such column; the view has %u",
			 view->column_count);
}

int sqtrace_view_column(const struct sqtrace_view *handle, size_t index,
			struct sqtrace_column *column, struct sqtrace_error *error)
{
	const struct view *view = &handle->view;
	int err = check_column(view, index);
	const struct view_column *stated = &view->columns[err ? 0 : index];
	const struct sqtrace_column ours = {
		.name = stated->name,
		.heading = stated->heading,
		.meaning = err ? NULL : view_meaning(view, (u32)index),
		.flags = (stated->style == COLUMN_NAME ? SQTRACE_COLUMN_WORDS : 0U) |
			 (stated->is_code ? SQTRACE_COLUMN_CODE : 0U),
	};

	return give(view, err, column, &ours, sizeof(ours), error);
}

size_t sqtrace_view_find(const struct sqtrace_view *handle, const char *name)
{
	u32 column = name ? view_find(&handle->view, name) : NO_INDEX;

	return column == NO_INDEX ? SIZE_MAX : column;
}

int sqtrace_view_shows(struct sqtrace_view *handle, size_t column)
{
	return column < handle->view.column_count && view_shows(&handle->view, (u32)column);
}

static int read_cell(struct view *view, size_t row, size_t column, struct cell *cell)
{
	if (row >= view->rows.count)
		return diag_fail(view->analysis->diag, ERANGE, "no row %zu; the view has %u", row,
				 view->rows.count);
	if (check_column(view, column))
		return -ERANGE;
	*cell = view_cell(view, (u32)row, (u32)column);
	return view->failed || view->text.failed ? diag_no_memory(view->analysis->diag) : 0;
}

int sqtrace_view_cell(struct sqtrace_view *handle, size_t row, size_t column,
		      struct sqtrace_cell *cell, struct sqtrace_error *error)
{
	static const enum sqtrace_cell_type types[] = {
		[CELL_NONE] = SQTRACE_CELL_NONE,
		[CELL_INTEGER] = SQTRACE_CELL_INTEGER,
		[CELL_REAL] = SQTRACE_CELL_REAL,
		[CELL_TEXT] = SQTRACE_CELL_TEXT,
	};
	struct cell value = { 0 };
	int err = read_cell(&handle->view, row, column, &value);
	const struct sqtrace_cell ours = {
		.type = types[value.type],
		.integer = value.type == CELL_INTEGER ? value.integer : 0,
		.real = value.type == CELL_REAL ? value.real : 0,
		.text = value.type == CELL_TEXT ? value.text : NULL,
	};

	return give(&handle->view, err, cell, &ours, sizeof(ours), error);
}

const char *sqtrace_view_text(struct sqtrace_view *handle, size_t row, size_t column)
{
	struct view *view = &handle->view;
	struct cell cell;

	if (read_cell(view, row, column, &cell))
		return NULL;
	return cell_format(cell, view->columns[column].style, &view->number);
}
