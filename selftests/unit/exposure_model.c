// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include "unit/exposure_model.h"

/* Room for the last row's own cycles, and for matrix work that is still queued. */
#define CYCLES_PAST_END 65536

struct cycle {
	u32 issuers; /* a bit for each track */
	bool matrix_busy;
};

static bool has_token(const struct decoded_row *row)
{
	const struct insn *insn = &row->site.insn;

	return insn->class != INSN_END &&
	       !((insn->flags & INSN_BARRIER_WAIT) && insn->immediate == -1);
}

static u64 issue_of(const struct decoded_row *row)
{
	return row->row.time + row->row.stall;
}

static u64 made_at(const struct decoded_row *row)
{
	return has_token(row) ? issue_of(row) : row->row.time + row->row.duration;
}

static u64 queue_matrix_work(u64 until, const struct decoded_row *row)
{
	if (!row->site.insn.matrix_cycles || row->row.category != CATEGORY_VALU)
		return until;
	return max(until, issue_of(row)) + row->site.insn.matrix_cycles;
}

/* Rows that waited for an address come late. This puts them back in the order of their tokens. */
static void restore_stream_order(struct decoded *decoded)
{
	for (u32 i = 1; i < decoded->rows.count; i++) {
		struct decoded_row *row = &decoded->rows.items[i];

		for (; row > decoded->rows.items && made_at(row - 1) > made_at(row); row--)
			swap(row[-1], row[0]);
	}
}

void assert_exposure_by_definition(struct decoded *decoded)
{
	struct cycle *cycles = calloc(decoded->summary.cycles + CYCLES_PAST_END, sizeof(*cycles));
	u64 matrix_until = 0;

	assert_non_null(cycles);
	restore_stream_order(decoded);
	vec_for_each(row, &decoded->rows) {
		u64 until = queue_matrix_work(matrix_until, row);

		if (has_token(row))
			cycles[issue_of(row)].issuers |= BIT(row->row.track);
		for (u64 cycle = max(matrix_until, issue_of(row)); cycle < until; cycle++)
			cycles[cycle].matrix_busy = true;
		matrix_until = until;
	}

	matrix_until = 0;
	vec_for_each(row, &decoded->rows) {
		u32 exposed = 0;

		matrix_until = queue_matrix_work(matrix_until, row);
		for (u64 cycle = row->row.time; cycle < row->row.time + row->row.duration; cycle++)
			exposed += !(cycles[cycle].issuers & ~BIT(row->row.track)) &&
				   !(cycles[cycle].matrix_busy && cycle < matrix_until);
		if (exposed != row->row.exposed)
			fail_msg("track %u at %" PRIu64
				 ", stall %u, duration %u: %u exposed, not %u",
				 row->row.track, row->row.time, row->row.stall, row->row.duration,
				 row->row.exposed, exposed);
	}
	free(cycles);
}
