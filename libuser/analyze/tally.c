// SPDX-License-Identifier: MIT
#include "analyze/tally.h"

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
		cost->latency += row->duration;
		cost->stall += row->stall;
		cost->idle += row->idle;
		cost->exposed += row->exposed;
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
