// SPDX-License-Identifier: MIT
/*
 * A token marks an instruction's issue. What came before it makes the rest of the row: a wait has
 * been waiting since the wave's last instruction was done, and anything else has been stalled
 * since the wave's READY, if there was one.
 */
#include "decode/rdna.h"

/* The hot loop does not check that counts of cycles fit, so it sees no gaps longer than this. */
#define QUICK_CYCLES BIT_ULL(31)

/* An instruction's cycles from its issue on, as far as they are exposed. */
struct issue_exposure {
	u64 cycles;
	bool first; /* the issue cycle itself is among them */
};

void rdna_load_steps(struct rdna *rdna)
{
	for (u32 i = 0; i < RDNA_OP_COUNT; i++) {
		struct rdna_op op = rdna->scan.format.ops[i];

		rdna->steps[i] = (struct rdna_step){
			.cells = op.cycles ? first_cells(min(op.cycles, (u32)CELL_SPAN)) : 0,
			.cycles = op.cycles,
			.quick_fit = op.cycles <= CELL_SPAN ? op.fit : 0,
			.start = op.category == CATEGORY_IMMED ? WHEN_DONE : WHEN_STALLED,
			.exit = op.fit == FIT_TAKEN ? EXIT_TAKEN : EXIT_NEXT,
			.category = op.category,
		};
	}
}

void rdna_start_timing(struct rdna *rdna, u32 slot, u64 time, u32 site)
{
	rdna->timing[slot] = (struct rdna_timing){
		.starts = { NEVER, NEVER },
		.latest_end = time,
		.foreign = foreign_bits(slot),
		.site = site,
	};
}

static inline u64 cycles_between(u64 from, u64 until)
{
	return until - min(from, until);
}

/* Fills all of @row but its site and track. @quiet is the SIMD's count at @issue. */
static __always_inline void time_row(struct trace_row *restrict row,
				     struct rdna_timing *restrict wave,
				     const struct rdna_step *restrict step, u64 issue, u64 quiet,
				     struct issue_exposure exposure, bool may_overflow)
{
	u64 time = min(wave->starts[step->start], issue), done = issue + step->cycles;
	u64 stall = issue - time, idle = cycles_between(wave->latest_end, time);

	if (may_overflow) {
		stall = min(stall, (u64)(UINT32_MAX - step->cycles));
		idle = saturate_u32(idle);
	}
	row->time = time;
	row->stall = (u32)stall;
	row->duration = (u32)stall + step->cycles;
	row->idle = (u32)idle;
	row->exposed = (u32)(min(quiet - wave->quiet[step->start], stall) + exposure.cycles);
	row->category = step->category;

	wave->starts[WHEN_STALLED] = NEVER;
	wave->starts[WHEN_DONE] = done;
	wave->quiet[WHEN_DONE] = quiet + exposure.cycles - exposure.first;
	wave->ends[step->start] = done;
	wave->latest_end = max(wave->latest_end, done);
}

static __always_inline struct issue_exposure expose_short(const struct rdna *rdna,
							  const struct rdna_token *token,
							  const struct rdna_timing *wave, u64 cells,
							  u64 matrix_until)
{
	u64 exposed = unshared_cells(&rdna->cells[token->cell], cells, wave->foreign);

	if (unlikely(matrix_until > token->time))
		exposed &= ~first_cells((u32)min(matrix_until - token->time, (u64)CELL_SPAN));
	return (struct issue_exposure){ (u64)__builtin_popcountll(exposed), exposed & CELL_FLAG };
}

static struct issue_exposure expose(const struct rdna *rdna, const struct rdna_token *token,
				    const struct rdna_step *step)
{
	u64 matrix_until = rdna->simd.matrix_until;
	struct issue_exposure exposure = expose_short(rdna, token, &rdna->timing[token->slot],
						      step->cells, matrix_until);

	if (step->cycles > CELL_SPAN)
		exposure.cycles = rdna_unshared_cycles(&rdna->scan, token, token->slot,
						       max(token->time, matrix_until),
						       token->time + step->cycles);
	return exposure;
}

/* Matrix work queues behind earlier work, and hides cycles that other waves had counted on. */
static void queue_matrix_work(struct rdna *rdna, const struct rdna_token *token, u32 cycles)
{
	struct simd_activity *simd = &rdna->simd;

	simd->matrix_until = max(simd->matrix_until, token->time) + cycles;
	simd->busy_until = max(simd->busy_until, simd->matrix_until);
	for (u32 slot = 0; slot < RDNA_SLOTS; slot++) {
		struct rdna_timing *wave = &rdna->timing[slot];
		u64 done = wave->starts[WHEN_DONE];

		if (done > token->time && done != NEVER)
			wave->quiet[WHEN_DONE] = simd->quiet_cycles +
						 rdna_unshared_cycles(&rdna->scan, token, slot,
								      simd->matrix_until, done);
	}
}

/* Notes what lies between the wave's last row and one that starts at @time, for a barrier. */
static struct held_row prepare_row(const struct rdna_timing *wave, const struct rdna_token *token,
				   u32 slot, u64 time, u64 quiet)
{
	u64 gap = cycles_between(wave->starts[WHEN_DONE], time);

	return (struct held_row){ .row.track = (u8)slot,
				  .offset = token_offset(token),
				  .previous_end = wave->starts[WHEN_DONE],
				  .gap_exposed =
					  saturate_u32(min(quiet - wave->quiet[WHEN_DONE], gap)) };
}

/* Any instruction token, in any wave. */
static void take_row(struct rdna *rdna, const struct rdna_token *token)
{
	const struct rdna_step *step = &rdna->steps[token->op];
	struct rdna_timing *wave = &rdna->timing[token->slot];
	u64 issue = token->time, quiet = note_issue(&rdna->simd, issue);
	u64 time = min(wave->starts[step->start], issue);
	u32 slot = token->slot, matrix_cycles = 0;
	struct held_row held;

	if (rdna->tracks[slot].phase != TRACK_RUNNING)
		return;

	held = prepare_row(wave, token, slot, time,
			   time < issue ? wave->quiet[step->start] : quiet);
	held.fit = rdna->scan.format.ops[token->op].fit;
	if (held.fit == FIT_VALU) {
		u32 site = rdna_coming_site(rdna, slot);

		matrix_cycles = rdna->decoder->sites.links.items[site].matrix_cycles;
	}
	if (matrix_cycles)
		queue_matrix_work(rdna, token, matrix_cycles);
	time_row(&held.row, wave, step, issue, quiet, expose(rdna, token, step), true);
	rdna_place_row(rdna, slot, &held);

	if (step->category == CATEGORY_IMMED)
		rdna_enter_state(rdna, slot, STATE_WAITING, time);
	rdna_enter_state(rdna, slot, STATE_EXECUTING, issue + (step->category == CATEGORY_IMMED));
}

/* s_endpgm has no token of its own. It lasts from the instruction before it to the wave's END. */
void rdna_end_row(struct rdna *rdna, u32 slot, const struct rdna_token *token)
{
	const struct rdna_timing *wave = &rdna->timing[slot];
	u64 quiet = quiet_before(&rdna->simd, token->time) - wave->quiet[WHEN_DONE];
	u64 time = wave->starts[WHEN_DONE];
	struct held_row held;

	if (time >= token->time)
		return;
	held = prepare_row(wave, token, slot, time, wave->quiet[WHEN_DONE]);
	held.fit = FIT_END;
	held.row.time = time;
	held.row.duration = saturate_u32(token->time - time);
	held.row.exposed = (u32)min(quiet, (u64)held.row.duration);
	held.row.category = CATEGORY_MESSAGE;
	rdna_place_row(rdna, slot, &held);
}

static inline u32 ready_slots(const struct rdna_token *token)
{
	return (u32)FIELD_GET(RDNA_SLOT_MASK, token->word);
}

/* These waves have an instruction that is ready to issue, and has not. */
static __always_inline void take_ready(struct rdna *rdna, const struct simd_activity *simd,
				       const struct rdna_token *token)
{
	u64 time = token->time, quiet = quiet_before(simd, time);

	for (u32 slots = ready_slots(token); slots; slots &= slots - 1) {
		u32 slot = (u32)__builtin_ctz(slots);
		struct rdna_timing *wave = &rdna->timing[slot];
		u64 wait_end = wave->ends[WHEN_DONE];
		bool issued_alone = (rdna->cells[token->cell] == slot_codes[slot]) &
				    (max(wait_end, simd->matrix_until) <= time);

		wave->starts[WHEN_STALLED] = max(wait_end, time);
		wave->quiet[WHEN_STALLED] = quiet - issued_alone;
	}
}

/*
 * The hot loop. It takes READY tokens, and rows of a kind that their site has taken before with no
 * more than a step through the code: the site's note lists those. Gives the first other token.
 */
static __always_inline const struct rdna_token *run_quickly(struct rdna *rdna,
							    const struct rdna_token *token,
							    const struct rdna_token *end)
{
	struct trace_row *row = decoder_reserve_rows(rdna->decoder, (u32)(end - token));
	const struct site_link *links = rdna->decoder->sites.links.items;
	struct simd_activity simd = rdna->simd;
	u64 unresolved = 0;

	for (; token < end; token++) {
		const struct rdna_step *step = &rdna->steps[token->op];
		struct rdna_timing *wave = &rdna->timing[token->slot];
		u32 site = wave->site;

		if (likely(step->quick_fit & wave->quick & links[site].note)) {
			struct issue_exposure exposure =
				expose_short(rdna, token, wave, step->cells, simd.matrix_until);

			row->site = site;
			row->track = token->slot;
			unresolved += site == NO_SITE;
			wave->site = links[site].exits[step->exit];
			time_row(row++, wave, step, token->time, note_issue(&simd, token->time),
				 exposure, false);
		} else if (token->op == RDNA_KIND_OP(RDNA_READY)) {
			take_ready(rdna, &simd, token);
		} else {
			break;
		}
	}
	rdna->simd = simd;
	decoder_commit_rows(rdna->decoder, row, unresolved);
	return token;
}

#ifdef RDNA_VECTOR_TARGET
/* The same loop, with the bit-counting instructions that come with the vectors. */
static RDNA_VECTOR_TARGET const struct rdna_token *run_with_bit_counts(
	struct rdna *rdna, const struct rdna_token *token, const struct rdna_token *end)
{
	return run_quickly(rdna, token, end);
}
#endif

static const struct rdna_token *run_hot_loop(struct rdna *rdna, const struct rdna_token *token,
					     const struct rdna_token *end)
{
	end = token + min(end - token, DECODER_MAX_ROWS);
#ifdef RDNA_VECTOR_TARGET
	if (rdna->scan.use_vectors)
		return run_with_bit_counts(rdna, token, end);
#endif
	return run_quickly(rdna, token, end);
}

static void take_token(struct rdna *rdna, const struct rdna_token *token)
{
	if (rdna->scan.issues[token->op]) {
		take_row(rdna, token);
	} else if (token->op == RDNA_KIND_OP(RDNA_READY)) {
		take_ready(rdna, &rdna->simd, token);
		for (u32 slots = ready_slots(token); slots; slots &= slots - 1)
			rdna_enter_state(rdna, (u32)__builtin_ctz(slots), STATE_STALLED,
					 token->time);
	} else {
		rdna_take_other(rdna, token);
	}
}

const struct rdna_token *rdna_run_tokens(struct rdna *rdna, const struct rdna_token *token,
					 const struct rdna_token *end, u64 known)
{
	bool too_long = end[-1].time - rdna->quick_since >= QUICK_CYCLES;
	bool quickly = !too_long && !decoder_wants(rdna->decoder, TRACE_STATE);

	while (end > token && end[-1].time + CELL_SPAN > known)
		end--;
	for (; token < end; token++) {
		if (quickly)
			token = run_hot_loop(rdna, token, end);
		if (token == end || token->time + rdna->steps[token->op].cycles > known)
			break;
		take_token(rdna, token);
	}
	if (too_long && token > rdna->scan.tokens) {
		rdna->quick_since = token[-1].time;
		for (u32 slot = 0; slot < RDNA_SLOTS; slot++)
			rdna->timing[slot].quick = 0;
	}
	return token;
}
