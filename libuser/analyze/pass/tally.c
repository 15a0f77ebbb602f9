// SPDX-License-Identifier: MIT
#include "analyze/pass/tally.h"

static int tally_rows(struct tally *tally, const struct trace_decoder *decoder,
		      const struct trace_insn *rows, u32 count)
{
	struct site_cost *costs = trace_cover_sites(decoder, &tally->sites);

	if (!costs)
		return -ENOMEM;
	for (const struct trace_insn *row = rows; row < rows + count; row++)
		site_cost_add(&costs[row->site], (struct site_cost){ .stall = row->stall,
								     .latency = row->duration,
								     .idle = row->idle,
								     .exposed = row->exposed });
	return 0;
}

int tally_stream(struct tally *tally, struct trace_decoder *decoder, u32 stream, struct diag *diag)
{
	const struct trace_event *event;
	int result = trace_start(decoder, stream, BIT(TRACE_INSNS), diag);

	if (result)
		return result;
	trace_sum_rows(decoder, &tally->sites);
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
