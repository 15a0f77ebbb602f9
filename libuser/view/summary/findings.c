// SPDX-License-Identifier: MIT
/* What the summary concludes about one kernel: its bound, its main loop and its opportunities. */
#include "view/advice/advice.h"
#include "view/views.h"

static u32 kernel_index(const struct view *view, const struct profile_kernel *kernel)
{
	return vec_index(&view->profile->kernels, kernel);
}

static void describe_bound(const struct topdown *topdown, struct buffer *text)
{
	const char *before = "; pipes busy: ";

	if (!topdown->cycles)
		return;
	add_verdict(text, topdown);
	for (enum unit unit = 0; unit < PIPE_UNITS; unit++) {
		double percent = percent_of(topdown->pipes[unit], topdown->cycles);

		if (percent >= NOTABLE_PERCENT) {
			buffer_printf(text, "%s%s %.0f%%", before, unit_name(unit), percent);
			before = ", ";
		}
	}
}

static void describe_loop(struct view *view, const struct profile_kernel *kernel)
{
	const struct profile_loop *loop = main_loop(view->profile, kernel_index(view, kernel));
	u64 mean;

	if (!loop)
		return;
	mean = (u64)llround((double)loop->cycles / (double)loop->trips);
	buffer_printf(&view->text, "%.0f%% of a wave's life,",
		      percent_of(loop->cycles, kernel->waves.traced_cycles));
	add_place(view, loop->head);
	buffer_printf(&view->text, "; %s cycles a trip, ideally %s (%s)", count_text(mean).text,
		      count_text(min((u64)llround(loop->floors[loop->limit]), mean)).text,
		      limit_name(loop->limit));
}

static void describe_opportunity(struct view *view, const struct profile_kernel *kernel, u32 rank)
{
	struct opportunity found[OPPORTUNITIES_MAX];

	if (rank >= find_opportunities(view, kernel_index(view, kernel), found))
		return;
	if (found[rank].kind != OPPORTUNITY_UNTIMED)
		buffer_printf(&view->text, "up to %.0f%%: ", found[rank].percent);
	opportunity_text(view, &found[rank]);
}

static void columns(struct view *view, const void *item)
{
	const struct profile_kernel *kernel = item;

	FACT(view, "verdict", "Bound", describe_bound(&kernel->topdown, &view->text));
	FACT(view, "loop", "Main loop", describe_loop(view, kernel));
	for (u32 rank = 0; rank < OPPORTUNITIES_MAX; rank++)
		FACT(view, NULL, "Try", describe_opportunity(view, kernel, rank));
}

const struct view_spec findings_view = {
	.parts = ADVICE_PARTS,
	.item_size = sizeof(struct profile_kernel),
	.find_rows = find_requested_kernel,
	.columns = columns,
};
