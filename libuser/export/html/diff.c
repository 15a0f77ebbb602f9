// SPDX-License-Identifier: MIT
/* What changed between the page's two captures: the views of "sqtrace diff". */
#include "export/html/html.h"
#include "view/diff/comparison.h"
#include "view/views.h"

#define PAIRS_MAX 300
#define SUMMARY_ROWS 12

static int write_pair(struct page *page, struct view_request request)
{
	const struct diff_kernel *pair = request.pair;
	struct output *output = page->output;
	int err = 0;

	output_char(output, '{');
	page_text_member(page, "label", pair_label(&request.comparison->diff, pair));
	output_char(json_key(output, "ids"), '[');
	for (enum side side = 0; side < SIDES; side++)
		json_u64(output, pair->kernel[side]);
	json_close(output, ']');
	if (pair_changed(pair)) {
		request.limit = SUMMARY_ROWS;
		err = html_write_view(page, "facts", &diff_facts_view, &request);
		output_char(json_key(output, "changes"), '[');
		err = err ?: html_write_view(page, NULL, &diff_topdown_view, &request);
		err = err ?: html_write_view(page, NULL, &diff_line_view, &request);
		err = err ?: html_write_view(page, NULL, &diff_instruction_view, &request);
		json_close(output, ']');
	}
	json_close(output, '}');
	return err;
}

int html_write_comparison(struct page *page, struct comparison *comparison)
{
	struct view_request request = { .analysis = &comparison->sides[AFTER],
					.limit = PAIRS_MAX,
					.comparison = comparison };
	const struct diff *diff = &comparison->diff;
	struct output *output = page->output;
	int err;

	output_char(json_key(output, "diff"), '{');
	err = html_write_view(page, "kernels", &diff_kernel_view, &request);
	output_char(json_key(output, "pairs"), '[');
	for (u32 i = 0; !err && i < diff->kernels.count && i < PAIRS_MAX && page_room(page); i++) {
		request.pair = &diff->kernels.items[i];
		err = write_pair(page, request);
	}
	json_close(output, ']');
	json_close(output, '}');
	return err;
}
