// SPDX-License-Identifier: MIT
/*
 * A token marks an instruction's issue, and earlier tokens say when it was first tried: a wait has
 * been waiting since the wave's last instruction was done, and anything else has been stalled since
 * the wave's READY, if there was one.
 */
#include "decode/rdna/backend.h"

/* The hot loop does not check that counts of cycles fit, so it sees no gaps longer than this. */
#define QUICK_CYCLES BIT_ULL(31)

/* An instruction's cycles from its issue on, as far as they are exposed. */
struct issue_exposure {
	u64 cycles;
	u64 first; /* 1 if the issue cycle itself is among them */
};

/* As in struct trace_insn, before they are cut to fit it. */
struct site_cost {
	u64 stall, latency, idle, exposed;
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
		.marks = { { .time = NEVER }, { .time = NEVER } },
		.latest_end = time,
		.site = site,
	};
}

static inline u64 cycles_between(u64 from, u64 until)
{
	return until - min(from, until);
}

/* One execution, from @time to its issue and on. @quiet is the SIMD's count at @issue. */
static __always_inline struct site_cost time_insn(struct rdna_timing *wave,
						  const struct rdna_step *step, u64 time, u64 issue,
						  u64 quiet, struct issue_exposure exposure)
{
	struct rdna_mark *start = &wave->marks[step->start];
	u64 done = issue + step->cycles;
	struct site_cost cost = {
		.stall = issue - time,
		.latency = done - time,
		.idle = cycles_between(wave->latest_end, time),
		.exposed = min(quiet - start->quiet, issue - time) + exposure.cycles,
	};

	start->last_end = done;
	wave->latest_end = max(wave->latest_end, done);
	wave->marks[WHEN_STALLED].time = NEVER;
	wave->marks[WHEN_DONE].time = done;
	wave->marks[WHEN_DONE].quiet = quiet + exposure.cycles - exposure.first;
	return cost;
}

static inline struct trace_insn insn_of(struct site_cost cost, u64 time, u8 slot, u8 category)
{
	return (struct trace_insn){ .time = time,
				    .stall = (u32)cost.stall,
				    .duration = (u32)cost.latency,
				    .idle = (u32)cost.idle,
				    .exposed = (u32)cost.exposed,
				    .track = slot,
				    .category = category };
}

static struct site_cost saturate(struct site_cost cost)
{
	u64 excess = cost.latency - saturate_u32(cost.latency);

	return (struct site_cost){ .stall = cycles_between(excess, cost.stall),
				   .latency = cost.latency - excess,
				   .idle = saturate_u32(cost.idle),
				   .exposed = saturate_u32(cost.exposed) };
}

static __always_inline struct issue_exposure expose_short(const struct rdna *rdna,
							  const struct rdna_token *token, u64 cells,
							  u64 matrix_until)
{
	u64 exposed = unshared_cells(&rdna->scan.cells[token->cell], cells, token->slot);

	if (matrix_until > token->time)
		exposed &= ~first_cells((u32)min(matrix_until - token->time, (u64)CELL_SPAN));
	return (struct issue_exposure){ (u64)__builtin_popcountll(exposed), exposed & 1 };
}

static struct issue_exposure expose(const struct rdna *rdna, const struct rdna_token *token,
				    const struct rdna_step *step)
{
	u64 matrix_until = rdna->simd.matrix_until;
	struct issue_exposure exposure = expose_short(rdna, token, step->cells, matrix_until);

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
	for (u32 slots = rdna->live_slots; slots; slots &= slots - 1) {
		u32 slot = (u32)__builtin_ctz(slots);
		struct rdna_timing *wave = &rdna->timing[slot];
		u64 done = wave->marks[WHEN_DONE].time;

		if (done > token->time && done != NEVER)
			wave->marks[WHEN_DONE].quiet =
				simd->quiet_cycles + rdna_unshared_cycles(&rdna->scan, token, slot,
									  simd->matrix_until, done);
	}
}

/* Notes what lies between the wave's last instruction and one that starts at @time, for a barrier. */
static struct held_insn prepare_insn(const struct rdna_timing *wave, const struct rdna_token *token,
				     u32 slot, u64 time, u64 quiet)
{
	u64 gap = cycles_between(wave->marks[WHEN_DONE].time, time);

	return (struct held_insn){ .insn.track = (u8)slot,
				   .offset = token_offset(token),
				   .previous_end = wave->marks[WHEN_DONE].time,
				   .gap_exposed = saturate_u32(
					   min(quiet - wave->marks[WHEN_DONE].quiet, gap)) };
}

/* Any instruction token, in any wave. */
static void take_insn(struct rdna *rdna, const struct rdna_token *token)
{
	const struct rdna_step *step = &rdna->steps[token->op];
	struct rdna_timing *wave = &rdna->timing[token->slot];
	u64 issue = token->time, quiet = note_issue(&rdna->simd, issue);
	u64 time = min(wave->marks[step->start].time, issue);
	u32 slot = token->slot, matrix_cycles = 0;
	struct site_cost cost;
	struct held_insn held;

	if (rdna->tracks[slot].phase != TRACK_RUNNING)
		return;

	held = prepare_insn(wave, token, slot, time,
			    time < issue ? wave->marks[step->start].quiet : quiet);
	held.fit = rdna->scan.format.ops[token->op].fit;
	if (held.fit == FIT_VALU) {
		u32 site = rdna_coming_site(rdna, slot);

		matrix_cycles = rdna->decoder->sites.links.items[site].matrix_cycles;
	}
	if (matrix_cycles)
		queue_matrix_work(rdna, token, matrix_cycles);
	cost = time_insn(wave, step, time, issue, quiet, expose(rdna, token, step));
	held.insn = insn_of(saturate(cost), time, token->slot, step->category);
	rdna_place_insn(rdna, slot, &held);

	if (step->category == CATEGORY_IMMED)
		rdna_enter_state(rdna, slot, STATE_WAITING, time);
	rdna_enter_state(rdna, slot, STATE_EXECUTING, issue + (step->category == CATEGORY_IMMED));
}

/* s_endpgm has no token of its own. It lasts from the instruction before it to the wave's END. */
void rdna_end_insn(struct rdna *rdna, u32 slot, const struct rdna_token *token)
{
	const struct rdna_timing *wave = &rdna->timing[slot];
	u64 quiet = quiet_before(&rdna->simd, token->time) - wave->marks[WHEN_DONE].quiet;
	u64 time = wave->marks[WHEN_DONE].time;
	struct held_insn held;

	if (time >= token->time)
		return;
	held = prepare_insn(wave, token, slot, time, wave->marks[WHEN_DONE].quiet);
	held.fit = FIT_END;
	held.insn.time = time;
	held.insn.duration = saturate_u32(token->time - time);
	held.insn.exposed = (u32)min(quiet, (u64)held.insn.duration);
	held.insn.category = CATEGORY_MESSAGE;
	rdna_place_insn(rdna, slot, &held);
}

/* These waves have an instruction that is ready to issue, and has not. */
static __always_inline void take_ready(struct rdna *rdna, const struct simd_activity *simd,
				       const struct rdna_token *token)
{
	u64 time = token->time, quiet = quiet_before(simd, time);

	for (u32 slots = ready_slots(token->word); slots; slots &= slots - 1) {
		u32 slot = (u32)__builtin_ctz(slots);
		struct rdna_timing *wave = &rdna->timing[slot];
		u64 wait_end = wave->marks[WHEN_DONE].last_end;
		bool issued_alone = (rdna->scan.cells[token->cell] == (u8)slot_codes[slot]) &
				    (max(wait_end, simd->matrix_until) <= time);

		wave->marks[WHEN_STALLED].time = max(wait_end, time);
		wave->marks[WHEN_STALLED].quiet = quiet - issued_alone;
	}
}

/*
 * The hot loop. It takes READY tokens, and instruction tokens of a kind that their site has seen
 * before, which the site's note lists. Gives the first other token.
 */
static __always_inline const struct rdna_token *run_insns(struct rdna *rdna,
							  struct simd_activity *simd,
							  const struct rdna_token *token,
							  const struct rdna_token *end,
							  struct trace_insn **next)
{
	const struct site_link *links = rdna->decoder->sites.links.items;
	const struct rdna_step *steps = opaque(&rdna->steps[0]);

	for (; token < end; token++) {
		const struct rdna_step *step;
		struct issue_exposure exposure;
		struct rdna_timing *wave;
		struct site_cost cost;
		u64 issue = token->time, time;
		size_t site;

		if (unlikely(token->op == RDNA_KIND_OP(RDNA_READY))) {
			take_ready(rdna, simd, token);
			continue;
		}
		step = opaque(steps + token->op);
		wave = opaque(&rdna->timing[token->slot]);
		site = wave->site;
		if (unlikely(!(step->quick_fit & wave->quick & links[site].note)))
			break;
		wave->site = links[site].exits[step->exit];

		time = min(wave->marks[step->start].time, issue);
		exposure = expose_short(rdna, token, step->cells, simd->matrix_until);
		cost = time_insn(wave, step, time, issue, note_issue(simd, issue), exposure);
		**next = insn_of(cost, time, token->slot, step->category);
		(*next)++->site = (u32)site;
	}
	return token;
}

static __always_inline const struct rdna_token *deliver_insns(struct rdna *rdna,
							      const struct rdna_token *first,
							      const struct rdna_token *end)
{
	struct trace_insn *insns = decoder_reserve_insns(rdna->decoder, (u32)(end - first));
	struct trace_insn *next = insns;
	struct simd_activity simd = rdna->simd;
	u64 unresolved = 0;

	end = run_insns(rdna, &simd, first, end, &next);
	rdna->simd = simd;
	for (; insns < next; insns++)
		unresolved += insns->site == NO_SITE;
	decoder_commit_insns(rdna->decoder, next, unresolved);
	return end;
}

#ifdef VECTOR_TARGET
/* The same loop, with the bit-counting instructions that come with the vectors. */
static VECTOR_TARGET const struct rdna_token *run_with_bit_counts(struct rdna *rdna,
								  const struct rdna_token *token,
								  const struct rdna_token *end)
{
	return deliver_insns(rdna, token, end);
}
#endif

static const struct rdna_token *run_hot_loop(struct rdna *rdna, const struct rdna_token *token,
					     const struct rdna_token *end)
{
	end = token + min(end - token, DECODER_MAX_INSNS);
#ifdef VECTOR_TARGET
	if (rdna->scan.use_vectors)
		return run_with_bit_counts(rdna, token, end);
#endif
	return deliver_insns(rdna, token, end);
}

static void take_token(struct rdna *rdna, const struct rdna_token *token)
{
	if (rdna->scan.issues[token->op]) {
		take_insn(rdna, token);
	} else if (token->op == RDNA_KIND_OP(RDNA_READY)) {
		take_ready(rdna, &rdna->simd, token);
		for (u32 slots = ready_slots(token->word); slots; slots &= slots - 1)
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
