// SPDX-License-Identifier: MIT
#include "view/caveat.h"
#include "view/define.h"

static int list_columns(struct view *view)
{
	const void *blank = pool_alloc(&view->pool, 1, view->spec->item_size);

	if (!blank || view->failed)
		return diag_no_memory(view->analysis->diag);
	view->wanted = NO_INDEX;
	view->spec->columns(view, blank);
	return 0;
}

const char *view_filter_problem(const struct view_spec *spec, const struct profile_filter *filter)
{
	if (spec->parts == PROFILE_COUNTERS &&
	    (filter->kernel || filter->pid_count || filter->by_dispatch))
		return "counters cover the whole GPU, so only --time can narrow them";
	return NULL;
}

int view_open(struct view *view, const struct view_spec *spec, const struct view_request *request)
{
	int err;

	*view = (struct view){ .spec = spec,
			       .request = *request,
			       .analysis = request->analysis,
			       .profile = &request->analysis->profile,
			       .why_empty = why_no_cost(request->analysis) };
	err = spec->find_rows(view);
	/* Each view would blame the kernel for what statistics cannot show. */
	if (view->analysis->health.trace.summed_insns && !view->analysis->health.trace.rows &&
	    spec->parts != PROFILE_COUNTERS && !view->request.comparison &&
	    !profile_filter_is_set(&view->profile->filter))
		view->why_empty = "the input has no timed instructions";
	view_cut(view);
	return err ?: list_columns(view);
}

int view_open_blank(struct view *view, const struct view_spec *spec, struct diag *diag)
{
	static const struct capture nothing;

	*view = (struct view){ .spec = spec };
	view->analysis = pool_alloc(&view->pool, 1, sizeof(*view->analysis));
	if (!view->analysis)
		return diag_no_memory(diag);
	*view->analysis = (struct analysis){ .diag = diag, .profile.capture = &nothing };
	view->profile = &view->analysis->profile;
	return list_columns(view);
}

int view_close(struct view *view, int result)
{
	if (!result && (view->failed || view->text.failed))
		result = diag_no_memory(view->analysis->diag);
	vec_free(&view->rows);
	vec_free(&view->notes);
	buffer_free(&view->text);
	pool_free(&view->pool);
	return result;
}

/* What a row stands for. That of a dispatch or a marker lasts only until another row is read. */
static const void *view_item(struct view *view, u32 row)
{
	const struct rank *rank = view->rows.items[row];

	if (!view->compact)
		return view->rows.items[row];
	if (view->item_rank != rank)
		compact_copy(view->compact, view->spec->item_size, rank->index, view->item);
	view->item_rank = rank;
	return view->item;
}

static void read_row(struct view *view, u32 row, u32 wanted)
{
	view->wanted = wanted;
	view->next = 0;
	view->text.size = 0;
	view->spec->columns(view, view_item(view, row));
}

struct cell view_cell(struct view *view, u32 row, u32 column)
{
	if (row >= view->rows.count || column >= view->column_count)
		return text_cell(NULL);
	read_row(view, row, column);
	return view->cell;
}

struct view_link view_link(struct view *view, u32 row)
{
	view->link = (struct view_link){ NO_INDEX, NO_INDEX, NO_INDEX };
	if (row < view->rows.count)
		read_row(view, row, VIEW_WANTS_LINK);
	/* All that ran with no address shares one site, which is no place in the code. */
	if (view->link.site != NO_INDEX &&
	    view->profile->sites.items[view->link.site].address.object == NO_INDEX)
		view->link.site = NO_INDEX;
	return view->link;
}

u32 view_find(const struct view *view, const char *name)
{
	for (u32 i = 0; i < view->column_count; i++) {
		if (view->columns[i].name && !strcmp(view->columns[i].name, name))
			return i;
	}
	return NO_INDEX;
}

const char *view_meaning(const struct view *view, u32 column)
{
	if (view->columns[column].same_as)
		column = view_find(view, view->columns[column].same_as);
	return column == NO_INDEX ? NULL : view->columns[column].help;
}

bool view_shows(struct view *view, u32 column)
{
	if (!view->columns[column].heading || view->columns[column].hidden)
		return false;
	for (u32 row = 0; view->columns[column].unless_empty && row < view->rows.count; row++) {
		if (view_cell(view, row, column).type != CELL_NONE)
			return true;
	}
	return !view->columns[column].unless_empty;
}

void view_add_column(struct view *view, struct view_column column)
{
	/* The build lists every view's columns for the manual, so it would stop here. */
	if (view->column_count == VIEW_COLUMNS_MAX) {
		view->failed = true;
		return;
	}
	if (view->data_only)
		column.heading = NULL;
	view->columns[view->column_count++] = column;
}

const char *view_text(const struct view *view)
{
	return view->text.size && !view->text.failed ? (const char *)view->text.bytes : NULL;
}

void view_add_row(struct view *view, const void *item)
{
	view->failed |= !item || vec_add(&view->rows, item);
}

void view_add_rows(struct view *view, const void *items, u32 count)
{
	for (u32 i = 0; i < count; i++)
		view_add_row(view, (const char *)items + i * view->spec->item_size);
}

void view_adopt_rows(struct view *view, void *items, u32 count)
{
	if (items && !pool_adopt(&view->pool, items))
		view->failed = true;
	else
		view_add_rows(view, items, count);
}

void view_copy_row(struct view *view, const void *item)
{
	view_add_row(view, pool_copy(&view->pool, item, view->spec->item_size));
}

void view_note(struct view *view, const char *text)
{
	view->failed |= vec_add(&view->notes, text) != 0;
}

struct order {
	int (*compare)(const void *, const void *);
	size_t offset; /* in an item, of what @compare gets */
};

static int compare_rows(const void *first, const void *second, void *context)
{
	const char *a = *(const char *const *)first, *b = *(const char *const *)second;
	const struct order *order = context;

	return order->compare(a + order->offset, b + order->offset) ?: cmp_int(a, b);
}

static void sort_rows(struct view *view, struct order order)
{
	if (view->rows.count)
		qsort_r(view->rows.items, view->rows.count, sizeof(void *), compare_rows, &order);
}

void view_sort(struct view *view, int (*compare)(const void *, const void *))
{
	sort_rows(view, (struct order){ compare, 0 });
}

static int compare_ranks(const void *first, const void *second)
{
	const struct rank *a = first, *b = second;

	return cmp_int(b->first, a->first) ?: cmp_int(b->second, a->second);
}

void view_add_ranked(struct view *view, const struct compact *items,
		     struct rank (*rank_of)(const void *item))
{
	struct rank *ranks = pool_alloc(&view->pool, items->count, sizeof(*ranks));

	view->compact = items;
	view->item = pool_alloc(&view->pool, 1, view->spec->item_size);
	view->failed |= !ranks || !view->item;
	for (u32 i = 0; !view->failed && i < items->count; i++) {
		compact_copy(items, view->spec->item_size, i, view->item);
		ranks[i] = rank_of(view->item);
		ranks[i].index = i;
		view_add_row(view, &ranks[i]);
	}
	view_sort(view, compare_ranks);
}

static int compare_costs(const void *a, const void *b)
{
	return cost_compare(a, b);
}

void view_rank_at(struct view *view, size_t cost_offset)
{
	sort_rows(view, (struct order){ compare_costs, cost_offset });
}

void view_cut(struct view *view)
{
	u32 kept = min(view->rows.count, view->request.limit ?: UINT32_MAX);

	view->left_out += view->rows.count - kept;
	view->rows.count = kept;
}
