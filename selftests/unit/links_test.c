// SPDX-License-Identifier: MIT
/* Where the rows of views lead, and what their columns refer to. */
#include "unit/frame.h"

#include "view/views.h"

static const struct view_spec *const specs[] = { REPORT_VIEWS(VIEW_ADDRESS) };
static struct diag diag;
static struct capture capture;
static struct code_cache *code;
static struct analysis analysis;
static const struct profile *const profile = &analysis.profile;

static int set_up(void **state __maybe_unused)
{
	struct analysis_request request = { .profile.parts = SUMMARY_PARTS };

	read_capture(&capture, build_path("tapes/navi31"));
	code = code_cache_new(&capture);
	return analysis_build(&analysis, &capture, code, &request, &diag);
}

static int tear_down(void **state __maybe_unused)
{
	analysis_free(&analysis);
	code_cache_free(code);
	capture_free(&capture);
	return 0;
}

static void open_view(struct view *view, const struct view_spec *spec)
{
	assert_ok(view_open(view, spec, &(struct view_request){ .analysis = &analysis }), &diag);
}

/* So a new view that shows an instruction's address, and does not lead there, fails. */
static void a_row_leads_to_what_it_names(void **state __maybe_unused)
{
	u32 sites = 0;

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		struct view view;

		open_view(&view, specs[i]);
		for (u32 row = 0; row < view.rows.count; row++) {
			struct view_link link = view_link(&view, row);
			struct cell vaddr = view_cell(&view, row, view_find(&view, "vaddr"));
			struct cell kernel = view_cell(&view, row, view_find(&view, "kernel"));

			assert_int_equal(link.kernel != NO_INDEX, kernel.type != CELL_NONE);
			if (link.kernel != NO_INDEX)
				assert_string_equal(profile->kernels.items[link.kernel].label,
						    kernel.text);
			if (vaddr.type == CELL_NONE || view_find(&view, "symbol") != NO_INDEX)
				continue;
			assert_in_range(link.site, 0, profile->sites.count - 1);
			assert_int_equal(profile->sites.items[link.site].address.vaddr,
					 vaddr.integer);
			sites++;
		}
		assert_int_equal(view_link(&view, view.rows.count).kernel, NO_INDEX);
		assert_ok(view_close(&view, 0), &diag);
	}
	assert_true(sites > profile->sites.count);
}

static void a_line_leads_to_its_costliest_instruction(void **state __maybe_unused)
{
	struct view lines, instructions;
	u32 costliest, found = 0;

	open_view(&lines, &line_view);
	open_view(&instructions, &instruction_view);
	costliest = view_link(&instructions, 0).site;
	for (u32 row = 0; row < lines.rows.count; row++)
		found += view_link(&lines, row).site == costliest;
	assert_int_equal(found, 1);
	assert_ok(view_close(&lines, view_close(&instructions, 0)), &diag);
}

static void every_column_has_a_meaning(void **state __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		struct view view;

		open_view(&view, specs[i]);
		for (u32 column = 0; column < view.column_count; column++) {
			if (view.columns[column].heading && !view_meaning(&view, column))
				fail_msg("'%s' of %s", view.columns[column].heading,
					 specs[i]->name);
		}
		assert_ok(view_close(&view, 0), &diag);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_row_leads_to_what_it_names),
		cmocka_unit_test(a_line_leads_to_its_costliest_instruction),
		cmocka_unit_test(every_column_has_a_meaning),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
