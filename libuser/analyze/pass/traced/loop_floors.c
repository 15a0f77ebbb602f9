// SPDX-License-Identifier: MIT
/* Joins the threads' loops, and works out the least time that each unit needs for a trip. */
#include "analyze/pass/traced/loops.h"

int loops_merge(struct loop_table *all, const struct worker *worker, const struct loop *loop)
{
	u32 kernel = joined_kernel(worker, loop->kernel), head = joined_site(worker, loop->head);
	struct loop *sum = map_item(&all->loops, &all->index, kernel, head,
				    { .kernel = kernel, .head = head });

	if (!sum)
		return -ENOMEM;
	sum->latch = max(sum->latch, joined_site(worker, loop->latch));
	sum->cycles += loop->cycles;
	sum->simd_cycles += loop->simd_cycles;
	sum->issue_cycles += loop->issue_cycles;
	add_totals(&sum->totals, &loop->totals, &(struct totals){ 0 }, 1);
	for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
		sum->unmeasured[pipe] += loop->unmeasured[pipe];
		sum->busy[pipe] += loop->busy[pipe];
	}
	return histogram_merge(&sum->lengths, &loop->lengths);
}

static int compare_loops(const void *first, const void *second)
{
	const struct loop *a = first, *b = second;

	return cmp_int(a->kernel, b->kernel) ?: cmp_int(b->cycles, a->cycles) ?: cmp_int(a->head, b->head);
}

static u64 measured_cycles(const struct loop *loop, u32 pipe)
{
	return loop->totals.cycles[pipe] - loop->unmeasured[pipe];
}

/* The union of the measured cycles. */
static u64 busy_cycles(const struct loop *loop, u32 pipe)
{
	return pipe == UNIT_MATRIX ? measured_cycles(loop, pipe) : loop->busy[pipe];
}

/* Trips that were too long to measure are taken to overlap as the kernel's other trips do. */
static int publish_kernel(struct profile *profile, const struct loop *first, const struct loop *end)
{
	double measured[PIPE_UNITS] = { 0 }, busy[PIPE_UNITS] = { 0 };

	for (const struct loop *loop = first; loop < end; loop++) {
		for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
			measured[pipe] += (double)measured_cycles(loop, pipe);
			busy[pipe] += (double)busy_cycles(loop, pipe);
		}
	}
	for (const struct loop *loop = first; loop < end; loop++) {
		struct profile_loop out = {
			.kernel = loop->kernel,
			.head = loop->head,
			.latch = loop->latch,
			.trips = loop->lengths.count,
			.cycles = loop->cycles,
			.median_cycles = histogram_median(&loop->lengths),
			.at_once = loop->simd_cycles
					   ? (double)loop->cycles / (double)loop->simd_cycles
					   : 1,
			.lds_bytes = loop->totals.bytes[UNIT_LDS],
			.vmem_bytes = loop->totals.bytes[UNIT_VMEM],
		};

		for (u32 unit = 0; unit < UNIT_COUNT; unit++)
			out.insns[unit] = loop->totals.insns[unit];
		for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
			double rest = (double)loop->unmeasured[pipe];

			rest *= measured[pipe] > 0 ? busy[pipe] / measured[pipe] : 1;
			out.floors[pipe] = out.at_once * ((double)busy_cycles(loop, pipe) + rest) /
					   (double)out.trips;
		}
		out.floors[LIMIT_ISSUE] = (double)loop->issue_cycles / (double)out.trips;
		for (u32 limit = 0; limit < LIMIT_COUNT; limit++)
			out.limit = out.floors[limit] > out.floors[out.limit] ? limit : out.limit;
		if (vec_add(&profile->loops, out))
			return -ENOMEM;
	}
	return 0;
}

int loops_publish(struct profile *profile, struct loop_table *all)
{
	const struct loop *loops = all->loops.items;
	int err = 0;

	vec_sort(&all->loops, compare_loops);
	for (u32 first = 0, end = 0; !err && first < all->loops.count; first = end) {
		while (end < all->loops.count && loops[end].kernel == loops[first].kernel)
			end++;
		err = publish_kernel(profile, loops + first, loops + end);
	}
	return err;
}
