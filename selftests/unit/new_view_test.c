// SPDX-License-Identifier: MIT
/* A view that no front end has heard of is whole in this file, and each of them can show it. */
#include "unit/frame.h"

#include "export/html/html.h"
#include "ui/print.h"
#include "view/define.h"

struct loop {
	const char *name;
	u64 vaddr;
	double trips;
	struct cost cost;
};

static const struct loop loops[] = {
	{ "tail", 0x80, NAN, { .exposed = 1200 } },
	{ "<main>, \"hot\"", 0x1a0, 31.5, { .exposed = 45000 } },
	{ "setup", 0x10, 2, { .exposed = 3 } },
};

static u32 values_computed;

static int find_rows(struct view *view)
{
	view_add_rows(view, loops, ARRAY_SIZE(loops));
	view_rank(view, struct loop);
	view->footnote = "Made up";
	return 0;
}

static void columns(struct view *view, const void *item)
{
	const struct loop *loop = item;

	COLUMN(view, "vaddr", COLUMN_HEX, loop->vaddr, "Its head", SHOWN("head"));
	COLUMN(view, "exposed", COLUMN_COUNT, loop->cost.exposed, "Its cost", SHOWN("exposed"));
	COLUMN(view, "trips", COLUMN_NUMBER, loop->trips, "Its trips");
	COLUMN(view, NULL, COLUMN_NUMBER, CELL_IF(loop->trips < 10, loop->trips), "If short",
	       SHOWN_UNLESS_EMPTY("short"));
	COLUMN(view, "text", COLUMN_NAME, (values_computed++, "v_nop"), "Its code",
	       .is_code = true);
	COLUMN(view, "name", COLUMN_NAME, view_printf(view, "%s loop", loop->name), "Its name",
	       SHOWN("loop"));
}

static const struct view_spec loop_view = {
	.name = "loop",
	.help = "A row for each loop",
	.item_size = sizeof(struct loop),
	.find_rows = find_rows,
	.columns = columns,
};

static struct diag diag;
static const struct capture capture;
static struct analysis analysis = { .diag = &diag, .profile.capture = &capture };
static const struct view_request request = { .analysis = &analysis, .limit = 2 };

/* With no @printer, as the page's data. */
static const char *shown(struct printer *printer)
{
	struct output output;
	struct page page = { .output = &output, .part_end = UINT64_MAX };

	assert_ok(output_create(&output, scratch_path("out"), OUTPUT_MODE, &diag), &diag);
	if (printer)
		printer->output = &output;
	assert_ok(printer ? print_view(printer, as_table, &loop_view, &request)
			  : html_write_view(&page, NULL, &loop_view, &request),
		  &diag);
	if (!printer)
		page_write_texts(&page);
	page_free(&page);
	assert_ok(output_commit(&output, &diag), &diag);
	return (const char *)read_file(scratch_path("out"), NULL);
}

static void every_front_end_shows_it(void **state __maybe_unused)
{
	assert_string_equal(shown(&(struct printer){ .format = FORMAT_TEXT }),
			    " head  exposed  loop\n"
			    "0x1a0   45,000  <main>, \"hot\" loop\n"
			    " 0x80    1,200  tail loop\n"
			    "and 1 more; -n 0 shows all\n");
	assert_string_equal(shown(&(struct printer){ .format = FORMAT_CSV }),
			    "vaddr,exposed,trips,name\n"
			    "416,45000,31.5000,\"<main>, \"\"hot\"\" loop\"\n"
			    "128,1200,,tail loop\n");
	assert_contains(
		shown(&(struct printer){ .format = FORMAT_JSON, .with_code = true }),
		"\n{\"vaddr\":128,\"exposed\":1200,\"trips\":null,\"text\":\"v_nop\",\"name\":\"tail loop\"}\n]");
	assert_contains(shown(NULL),
			"\"notes\":[\"Made up\"],\"columns\":[[\"head\",1,\"address\"],");
	assert_contains(shown(NULL), ",{\"cells\":[\"0x80\",\"1,200\",5]}],\"leftOut\":1}");
	assert_contains(shown(NULL), "\"texts\":[\"A row for each loop\",\"Its head\",");
	assert_contains(shown(NULL), ",\"tail loop\"]");
}

static void cells_are_typed_and_made_on_demand(void **state __maybe_unused)
{
	struct view view;

	values_computed = 0;
	assert_ok(view_open(&view, &loop_view, &(struct view_request){ .analysis = &analysis }),
		  &diag);
	assert_int_equal(view_cell(&view, 2, view_find(&view, "vaddr")).type, CELL_INTEGER);
	assert_int_equal(view_cell(&view, 2, view_find(&view, "trips")).type, CELL_REAL);
	assert_int_equal(view_cell(&view, 1, view_find(&view, "trips")).type, CELL_NONE);
	assert_string_equal(view_cell(&view, 2, view_find(&view, "name")).text, "setup loop");
	assert_int_equal(view_cell(&view, 0, view_find(&view, "short")).type, CELL_NONE);
	assert_int_equal(view_cell(&view, 3, 0).type, CELL_NONE);
	assert_true(view_shows(&view, view_find(&view, "trips") + 1));
	assert_int_equal(values_computed, 0);
	assert_string_equal(view_cell(&view, 0, view_find(&view, "text")).text, "v_nop");
	assert_int_equal(values_computed, 1);
	assert_ok(view_close(&view, 0), &diag);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_front_end_shows_it),
		cmocka_unit_test(cells_are_typed_and_made_on_demand),
	};

	unsetenv("COLUMNS");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
