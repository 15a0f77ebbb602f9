// SPDX-License-Identifier: MIT
/*
 * A token marks an instruction's issue, and earlier tokens say when it was first tried: a wait has
 * been waiting since the wave's last instruction was done, and anything else has been stalled since
 * the wave's READY, if there was one.
 */
#include "decode/rdna/backend.h"

/* The hot loop does not check that counts of cycles fit, so it sees no gaps longer than this. */
#define QUICK_CYCLES BIT_ULL(31)

void rdna_load_steps(struct rdna *rdna)
{
	for (u32 i = 0; i < RDNA_OP_COUNT; i++) {
		struct rdna_op op = rdna->scan.format.ops[i];

		rdna->steps[i] = (struct rdna_step){
			.cycles = op.cycles,
			.fit = op.fit,
			.start = op.category == CATEGORY_IMMED ? WHEN_DONE : WHEN_STALLED,
			.exit = op.fit == FIT_TAKEN ? EXIT_TAKEN : EXIT_NEXT,
			.category = op.category,
		};
	}
}

void rdna_start_timing(struct rdna *rdna, u32 slot, u64 time, u32 site)
{
	rdna->timing[slot] = (struct rdna_timing){ .starts = { NEVER, NEVER },
						   .latest_end = time,
						   .site = site,
						   .lane = decoder_lane(rdna->decoder, slot) };
}

/* Times the instruction that issues at @token. Unless @careful, its counts are taken to fit. */
static __always_inline void time_insn(struct trace_insn *insn, struct rdna_timing *wave,
				      const struct rdna_step *step, const struct rdna_token *token,
				      bool careful)
{
	u64 issue = token->time, time = min(wave->starts[step->start], issue);
	u64 done = issue + step->cycles, idle = time - min(wave->latest_end, time);

	insn->time = time;
	insn->duration = careful ? saturate_u32(done - time) : (u32)(done - time);
	insn->stall = insn->duration - step->cycles;
	insn->idle = careful ? saturate_u32(idle) : (u32)idle;
	insn->track = token->slot;
	insn->category = step->category;

	wave->last_ends[step->start] = done;
	wave->latest_end = max(wave->latest_end, done);
	wave->starts[WHEN_STALLED] = NEVER;
	wave->starts[WHEN_DONE] = done;
}

/* Any instruction token, in any wave. */
static void take_insn(struct rdna *rdna, const struct rdna_token *token)
{
	const struct rdna_step *step = &rdna->steps[token->op];
	struct rdna_timing *wave = &rdna->timing[token->slot];
	struct held_insn held = { .offset = token_offset(token),
				  .previous_end = wave->starts[WHEN_DONE],
				  .fit = step->fit };
	bool is_wait = step->category == CATEGORY_IMMED;

	if (rdna->tracks[token->slot].phase != TRACK_RUNNING)
		return;
	time_insn(&held.insn, wave, step, token, true);
	rdna_place_insn(rdna, token->slot, &held);

	if (is_wait)
		rdna_enter_state(rdna, token->slot, STATE_WAITING, held.insn.time);
	rdna_enter_state(rdna, token->slot, STATE_EXECUTING, token->time + is_wait);
}

/* s_endpgm has no token of its own. It lasts from the instruction before it to the wave's END. */
void rdna_end_insn(struct rdna *rdna, u32 slot, const struct rdna_token *token)
{
	u64 time = rdna->timing[slot].starts[WHEN_DONE];
	struct held_insn held = {
		.insn = { .time = time,
			  .duration = saturate_u32(token->time - time),
			  .track = (u8)slot,
			  .category = CATEGORY_MESSAGE },
		.offset = token_offset(token),
		.previous_end = time,
		.fit = FIT_END,
	};

	if (time < token->time)
		rdna_place_insn(rdna, slot, &held);
}

/* These waves have an instruction that is ready to issue. Its stall starts after their last wait. */
static __always_inline void take_ready(struct rdna *rdna, const struct rdna_token *token)
{
	for (u32 slots = ready_slots(token->word); slots; slots &= slots - 1) {
		struct rdna_timing *wave = &rdna->timing[__builtin_ctz(slots)];

		wave->starts[WHEN_STALLED] = max(wave->last_ends[WHEN_DONE], token->time);
	}
}

/*
 * The hot loop. It takes READY tokens, and instruction tokens of a kind that their site has seen
 * before, which the site's note lists. Gives the first other token.
 */
static __attribute__((noinline)) const struct rdna_token *run_quickly(
	struct rdna *rdna, const struct rdna_token *token, const struct rdna_token *end)
{
	const struct site_link *links = rdna->decoder->sites.links.items;
	const struct rdna_step *steps = opaque(&rdna->steps[0]);

	for (; token < end; token++) {
		const struct rdna_step *step;
		struct rdna_timing *wave;
		struct trace_insn *insn;
		size_t site;

		if (unlikely(token->op == RDNA_KIND_OP(RDNA_READY))) {
			take_ready(rdna, token);
			continue;
		}
		step = opaque(steps + token->op);
		wave = opaque(&rdna->timing[token->slot]);
		site = wave->site;
		if (unlikely(!(step->fit & wave->quick & links[site].note)))
			break;
		wave->site = links[site].exits[step->exit];
		insn = lane_append(rdna->decoder, wave->lane);
		insn->site = (u32)site;
		time_insn(insn, wave, step, token, false);
	}
	return token;
}

static void take_token(struct rdna *rdna, const struct rdna_token *token)
{
	if (rdna->scan.format.ops[token->op].action == ACTION_INSN) {
		take_insn(rdna, token);
	} else if (token->op == RDNA_KIND_OP(RDNA_READY)) {
		take_ready(rdna, token);
		for (u32 slots = ready_slots(token->word); slots; slots &= slots - 1)
			rdna_enter_state(rdna, (u32)__builtin_ctz(slots), STATE_STALLED,
					 token->time);
	} else {
		rdna_take_other(rdna, token);
	}
}

void rdna_run_tokens(struct rdna *rdna, const struct rdna_token *token,
		     const struct rdna_token *end)
{
	bool too_long = end[-1].time - rdna->quick_since >= QUICK_CYCLES;
	bool quickly = !too_long && !decoder_wants(rdna->decoder, TRACE_STATE);

	while (token < end) {
		if (quickly && rdna->steps[token->op].fit)
			token = run_quickly(rdna, token, end);
		if (token < end)
			take_token(rdna, token++);
	}
	if (too_long) {
		rdna->quick_since = end[-1].time;
		for (u32 slot = 0; slot < RDNA_SLOTS; slot++)
			rdna->timing[slot].quick = 0;
	}
}
