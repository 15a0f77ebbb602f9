// SPDX-License-Identifier: MIT
#include "view/by_kernel.h"
#include "view/views.h"

static void add_kernel(struct view *view, u32 kernel)
{
	for_each_of_kernel(loop, &view->profile->loops, kernel)
		view_add_row(view, loop);
}

static int find_rows(struct view *view)
{
	if (view->profile->total.hits)
		view->why_empty = "no traced wave went round a loop whose code is known";
	return add_rows_by_kernel(view, add_kernel);
}

static double per_trip(const struct profile_loop *loop, u64 sum)
{
	return (double)sum / (double)loop->trips;
}

/* "valu 43, vmem 8", the commonest first. */
static const char *mix_text(struct view *view, const struct profile_loop *loop)
{
	for (u32 shown = 0;;) {
		enum unit most = PIPE_UNITS;

		for (enum unit unit = 0; unit < PIPE_UNITS; unit++) {
			if (!(shown & BIT(unit)) &&
			    loop->insns[unit] > (most == PIPE_UNITS ? 0 : loop->insns[most]))
				most = unit;
		}
		if (most == PIPE_UNITS)
			return view_text(view);
		view_printf(view, "%s%s %.4g", shown ? ", " : "", unit_name(most),
			    round(10 * per_trip(loop, loop->insns[most])) / 10);
		shown |= BIT(most);
	}
}

static u64 all_insns(const struct profile_loop *loop)
{
	u64 insns = 0;

	for (enum unit unit = 0; unit < UNIT_COUNT; unit++)
		insns += loop->insns[unit];
	return insns;
}

#define PIPE_COLUMNS(name, unit)                                                          \
	do {                                                                              \
		COLUMN(view, name "_instructions", COLUMN_NUMBER,                         \
		       per_trip(loop, loop->insns[unit]), "Those for the " name " pipe"); \
		COLUMN(view, name "_floor", COLUMN_NUMBER, loop->floors[unit],            \
		       "The least cycles of a trip that this pipe allows");               \
	} while (0)

static void columns(struct view *view, const void *item)
{
	const struct profile_loop *loop = item;
	double ideal = loop->floors[loop->limit], mean = per_trip(loop, loop->cycles);

	LEADS_TO(view, site, loop->head);
	DATA_ONLY(view, kernel_column(view, loop->kernel, false));
	COLUMN(view, "vaddr", COLUMN_HEX, site_vaddr_cell(view, loop->head),
	       "Its head: the target of its backward branch", SHOWN("head"));
	COLUMN(view, NULL, COLUMN_PERCENT,
	       percent_of(loop->cycles, view_kernel(view, loop->kernel)->waves.traced_cycles),
	       SEE("life_percent"), SHOWN("of life"));
	COLUMN(view, "trips", COLUMN_COUNT, loop->trips,
	       "Trips that were timed, from head to head. The last trip of each entry is not",
	       SHOWN("trips"));
	COLUMN(view, "median_cycles", COLUMN_COUNT, loop->median_cycles,
	       "The median length of a trip, to within 1%", SHOWN("median"));
	COLUMN(view, NULL, COLUMN_COUNT, (u64)llround(mean), SEE("mean_cycles"), SHOWN("mean"));
	COLUMN(view, "mean_cycles", COLUMN_NUMBER, mean, "The mean length");
	COLUMN(view, NULL, COLUMN_COUNT, (u64)llround(ideal), SEE("ideal_cycles"), SHOWN("ideal"));
	COLUMN(view, "ideal_cycles", COLUMN_NUMBER, ideal,
	       "The shortest trip that the same instructions allow, with as many waves in the loop");
	COLUMN(view, "limit", COLUMN_NAME, limit_name(loop->limit),
	       "What sets that: a pipe, or 'issue' for the rate at which one wave can issue",
	       SHOWN("limit"));
	COLUMN(view, "ideal_percent", COLUMN_WHOLE_PERCENT, fmin(100 * ideal / mean, 100),
	       "The ideal as a share of the mean. The rest is the most that scheduling alone can gain",
	       SHOWN("of ideal"));
	COLUMN(view, "life_percent", COLUMN_PERCENT,
	       percent_of(loop->cycles, view_kernel(view, loop->kernel)->waves.traced_cycles),
	       "The timed trips' share of the lives of the kernel's traced waves");
	COLUMN(view, "waves_at_once", COLUMN_NUMBER, loop->at_once,
	       "Waves of a SIMD that were in the loop together");
	COLUMN(view, NULL, COLUMN_NAME, mix_text(view, loop), "The instructions of a trip, by pipe",
	       SHOWN("instructions a trip"));
	COLUMN(view, "instructions", COLUMN_NUMBER, per_trip(loop, all_insns(loop)),
	       "Instructions in a trip, waits and barriers included");
	COLUMN(view, "issue_floor", COLUMN_NUMBER, loop->floors[LIMIT_ISSUE],
	       "The cycles that one wave needs to issue them");
	PIPE_COLUMNS("matrix", UNIT_MATRIX);
	PIPE_COLUMNS("valu", UNIT_VALU);
	PIPE_COLUMNS("lds", UNIT_LDS);
	PIPE_COLUMNS("vmem", UNIT_VMEM);
	PIPE_COLUMNS("scalar", UNIT_SCALAR);
	COLUMN(view, "vmem_bytes", COLUMN_NUMBER, per_trip(loop, loop->vmem_bytes),
	       "Bytes of vector memory that one wave accesses in a trip, if all its lanes are active");
	COLUMN(view, "lds_bytes", COLUMN_NUMBER, per_trip(loop, loop->lds_bytes),
	       "The same for LDS");
	COLUMN(view, "latch_vaddr", COLUMN_HEX, site_vaddr_cell(view, loop->latch),
	       "The last branch back to the head");
	site_line_columns(view, loop->head);
	last_kernel_column(view, loop->kernel);
}

const struct view_spec loop_view = {
	.name = "loop",
	.help = "For each kernel, a row for each loop, the most time first. An outer loop includes "
		"those inside it",
	.parts = PROFILE_LOOPS,
	.lists_code = true,
	.item_size = sizeof(struct profile_loop),
	.find_rows = find_rows,
	.columns = columns,
};
