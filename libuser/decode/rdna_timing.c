// SPDX-License-Identifier: MIT
/*
 * A token marks an instruction's issue. What came before it makes the rest of the row: a wait has
 * been waiting since the wave's last instruction was done, and anything else has been stalled
 * since the wave's READY, if there was one.
 */
#include "decode/rdna.h"

/* An instruction's cycles from its issue on, as far as they are exposed. */
struct issue_exposure {
	u32 cycles;
	u32 first; /* 1 if the issue cycle itself is among them */
};

void rdna_start_timing(struct rdna *rdna, u32 slot, u64 time, u32 site)
{
	rdna->timing[slot] = (struct rdna_timing){
		.stalled.time = NEVER,
		.done.time = NEVER,
		.since = time,
		.latest_end = time,
		.foreign = foreign_bits(slot),
		.site = site,
	};
}

static inline u64 cycles_between(u64 from, u64 until)
{
	return until - min(from, until);
}

static inline const struct rdna_mark *row_start(const struct rdna_timing *wave, struct rdna_op op)
{
	return op.category == CATEGORY_IMMED ? &wave->done : &wave->stalled;
}

/* Fills all of @row but its site and track. @quiet is the SIMD's count at @issue. */
static inline void time_row(struct trace_row *row, struct rdna_timing *wave, struct rdna_op op,
			    u64 issue, u64 quiet, struct issue_exposure exposure)
{
	const struct rdna_mark *start = row_start(wave, op);
	u64 time = min(start->time, issue), done = issue + op.cycles;
	u64 stall = issue - time, idle = cycles_between(wave->latest_end, time);

	if (unlikely((stall | idle) > INT32_MAX)) {
		stall = min(stall, (u64)(UINT32_MAX - op.cycles));
		idle = saturate_u32(idle);
	}
	row->time = time;
	row->stall = (u32)stall;
	row->duration = (u32)stall + op.cycles;
	row->idle = (u32)idle;
	row->exposed = (u32)min(quiet - start->quiet, stall) + exposure.cycles;
	row->category = op.category;

	wave->stalled.time = NEVER;
	wave->done = (struct rdna_mark){ done, quiet + exposure.cycles - exposure.first };
	wave->since = max(wave->since, issue + (op.category == CATEGORY_IMMED));
	wave->latest_end = max(wave->latest_end, done);
}

static inline struct issue_exposure expose_short(const u8 *cell, u64 foreign, u32 cycles,
						 u64 matrix_busy)
{
	u64 exposed = unshared_cells(cell, foreign) & first_cells(cycles);

	if (unlikely(matrix_busy))
		exposed &= ~first_cells((u32)min(matrix_busy, (u64)CELL_SPAN));
	return (struct issue_exposure){ count_cells(exposed), exposed & 1 };
}

static struct issue_exposure expose(const struct rdna *rdna, const struct rdna_token *token,
				    u32 cycles)
{
	u64 matrix_busy = cycles_between(token->time, rdna->simd.matrix_until);
	struct issue_exposure exposure = expose_short(&rdna->cells[token->cell],
						      rdna->timing[token->slot].foreign,
						      min(cycles, (u32)CELL_SPAN), matrix_busy);

	if (cycles > CELL_SPAN)
		exposure.cycles = (u32)rdna_unshared_cycles(&rdna->scan, token, token->slot,
							    token->time + matrix_busy,
							    token->time + cycles);
	return exposure;
}

/* Matrix work queues behind earlier work, and hides cycles that other waves had counted on. */
static void queue_matrix_work(struct rdna *rdna, const struct rdna_token *token, u32 cycles)
{
	struct simd_activity *simd = &rdna->simd;

	simd->matrix_until = max(simd->matrix_until, token->time) + cycles;
	note_busy(simd, token->time, simd->matrix_until);
	for (u32 slot = 0; slot < RDNA_SLOTS; slot++) {
		struct rdna_mark *done = &rdna->timing[slot].done;

		if (done->time > token->time && done->time != NEVER)
			done->quiet = quiet_before(simd, token->time) +
				      rdna_unshared_cycles(&rdna->scan, token, slot,
							   simd->matrix_until, done->time);
	}
}

/* Notes what lies between the wave's last row and one that starts at @start, for a barrier. */
static struct held_row prepare_row(const struct rdna_timing *wave, const struct rdna_token *token,
				   u32 slot, struct rdna_mark start, u16 fit)
{
	u64 gap = cycles_between(wave->done.time, start.time);

	return (struct held_row){ .row.track = (u8)slot,
				  .offset = token_offset(token),
				  .previous_end = wave->done.time,
				  .gap_exposed =
					  saturate_u32(min(start.quiet - wave->done.quiet, gap)),
				  .fit = fit };
}

/* Any instruction token, in any wave. */
static void take_row(struct rdna *rdna, const struct rdna_token *token, struct rdna_op op)
{
	struct rdna_timing *wave = &rdna->timing[token->slot];
	struct rdna_mark issue = { token->time, quiet_before(&rdna->simd, token->time) };
	const struct rdna_mark *start = row_start(wave, op);
	u32 slot = token->slot, matrix_cycles = 0;
	struct held_row held;

	note_busy(&rdna->simd, issue.time, issue.time + 1);
	if (rdna->tracks[slot].phase != TRACK_RUNNING)
		return;

	held = prepare_row(wave, token, slot, start->time < issue.time ? *start : issue, op.fit);
	if (op.fit == FIT_VALU) {
		u32 site = rdna_coming_site(rdna, slot);

		matrix_cycles = rdna->decoder->sites.links.items[site].matrix_cycles;
	}
	if (matrix_cycles)
		queue_matrix_work(rdna, token, matrix_cycles);
	time_row(&held.row, wave, op, issue.time, issue.quiet, expose(rdna, token, op.cycles));
	rdna_place_row(rdna, slot, &held);

	if (op.category == CATEGORY_IMMED)
		rdna_enter_state(rdna, slot, STATE_WAITING, held.row.time);
	rdna_enter_state(rdna, slot, STATE_EXECUTING, issue.time + (op.category == CATEGORY_IMMED));
}

/* s_endpgm has no token of its own. It lasts from the instruction before it to the wave's END. */
void rdna_end_row(struct rdna *rdna, u32 slot, const struct rdna_token *token)
{
	const struct rdna_timing *wave = &rdna->timing[slot];
	u64 quiet = quiet_before(&rdna->simd, token->time) - wave->done.quiet;
	struct held_row held;

	if (wave->done.time >= token->time)
		return;
	held = prepare_row(wave, token, slot, wave->done, FIT_END);
	held.row.time = wave->done.time;
	held.row.duration = saturate_u32(token->time - wave->done.time);
	held.row.exposed = (u32)min(quiet, (u64)held.row.duration);
	held.row.category = CATEGORY_MESSAGE;
	rdna_place_row(rdna, slot, &held);
}

/* These waves have an instruction that could issue, and it has not. */
static inline void take_ready(struct rdna *rdna, const struct simd_activity *simd,
			      const struct rdna_token *token)
{
	u64 quiet = quiet_before(simd, token->time);

	for (u32 slots = rdna_field_of(rdna, token, READY_SLOTS); slots; slots &= slots - 1) {
		u32 slot = (u32)__builtin_ctz(slots);
		struct rdna_timing *wave = &rdna->timing[slot];
		bool issued_alone = (rdna->cells[token->cell] == slot_codes[slot]) &
				    (wave->since <= token->time) &
				    (simd->matrix_until <= token->time);

		wave->since = max(wave->since, token->time);
		wave->stalled = (struct rdna_mark){ wave->since, quiet - issued_alone };
		if (unlikely(!wave->quick))
			rdna_enter_state(rdna, slot, STATE_STALLED, token->time);
	}
}

/*
 * The hot loop. It takes READY tokens, and rows of a kind that their site has taken before with no
 * more than a step through the code: the site's note lists those. Gives the first other token.
 */
static const struct rdna_token *run_quickly(struct rdna *rdna, const struct rdna_token *token,
					    const struct rdna_token *end)
{
	struct trace_row *row = decoder_reserve_rows(rdna->decoder, (u32)(end - token));
	const struct site_link *links = rdna->decoder->sites.links.items;
	struct simd_activity simd = rdna->simd;
	u64 unresolved = 0;

	for (; token < end; token++) {
		struct rdna_op op = rdna->scan.format.ops[token->op];
		struct rdna_timing *wave = &rdna->timing[token->slot];
		u64 issue = token->time, quiet;
		u32 site = wave->site;

		if (unlikely(!(op.fit & wave->quick & links[site].note) || op.cycles > CELL_SPAN)) {
			if (token->op != RDNA_KIND_OP(RDNA_READY) ||
			    decoder_wants(rdna->decoder, TRACE_STATE))
				break;
			take_ready(rdna, &simd, token);
			continue;
		}
		quiet = quiet_before(&simd, issue);
		note_busy(&simd, issue, issue + 1);
		time_row(row, wave, op, issue, quiet,
			 expose_short(&rdna->cells[token->cell], wave->foreign, op.cycles,
				      cycles_between(issue, simd.matrix_until)));
		row->site = site;
		row->track = token->slot;
		row++;
		unresolved += site == NO_SITE;
		wave->site = links[site].exits[op.fit == FIT_TAKEN ? EXIT_TAKEN : EXIT_NEXT];
	}
	rdna->simd = simd;
	decoder_commit_rows(rdna->decoder, row, unresolved);
	return token;
}

void rdna_run_tokens(struct rdna *rdna, const struct rdna_token *token,
		     const struct rdna_token *end)
{
	while (token < end) {
		struct rdna_op op;

		token = run_quickly(rdna, token, token + min(end - token, DECODER_MAX_ROWS));
		if (token == end)
			break;
		op = rdna->scan.format.ops[token->op];
		if (op.action == ACTION_ROW)
			take_row(rdna, token, op);
		else if (token->op == RDNA_KIND_OP(RDNA_READY))
			take_ready(rdna, &rdna->simd, token);
		else
			rdna_take_other(rdna, token);
		token++;
	}
}
