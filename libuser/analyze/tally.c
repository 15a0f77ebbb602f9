// SPDX-License-Identifier: MIT
#include "analyze/tally.h"

typedef u32 row_cycles __attribute__((vector_size(4 * sizeof(u32))));
typedef u64 cost_cycles
	__attribute__((vector_size(4 * sizeof(u64)), aligned(sizeof(u64)), may_alias));

static inline void add_sums(struct site_cost *cost, const struct trace_row *row)
{
	row_cycles cycles = { row->stall, row->duration, row->idle, row->exposed };

	*(cost_cycles *)cost += __builtin_convertvector(cycles, cost_cycles);
}

int tally_rows(struct tally *tally, const struct trace_decoder *decoder,
	       const struct trace_row *rows, u32 count)
{
	u32 new_sites = trace_site_count(decoder) - tally->sites.count;
	struct site_cost *costs;

	if (new_sites && !vec_extend(&tally->sites, new_sites))
		return -ENOMEM;

	costs = tally->sites.items;
	for (const struct trace_row *row = rows; row < rows + count; row++) {
		struct site_cost *cost = &costs[row->site];

		cost->hits++;
		add_sums(cost, row);
	}
	return 0;
}

int tally_stream(struct tally *tally, struct trace_decoder *decoder, u32 stream, struct diag *diag)
{
	const struct trace_event *event;
	int result = trace_start(decoder, stream, BIT(TRACE_ROWS), diag);

	if (result)
		return result;
	while ((result = trace_next(decoder, &event)) > 0) {
		if (tally_rows(tally, decoder, event->rows.items, event->rows.count))
			return diag_no_memory(diag);
	}
	return result;
}

void tally_free(struct tally *tally)
{
	vec_free(&tally->sites);
}
