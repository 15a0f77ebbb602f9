// SPDX-License-Identifier: MIT
/*
 * Nothing here sorts instructions or visits each step. A sweep has three stages:
 *
 *   mark     each wave sets the bits of the steps in which it keeps a pipe busy, and notes where it
 *            turns active or passive
 *   resolve  each busy step goes to one pipe, the idle ones are counted up, and time is cut into
 *            pieces in which a wave's share of an idle step is constant
 *   charge   each state of each wave gets its share of the idle steps between its two ends, and
 *            each instruction takes the busy steps that no older wave has taken
 *
 * The loops over a wave's instructions are compiled twice. Without @clip, an instruction's states
 * lie wholly inside the sweep, as those of nearly all do.
 */
#include <string.h>

#include "analyze/pass/traced/sweep.h"
#include "decode/vector.h"

/* No matrix pipe has a queue this long. Work that is still waiting then was overestimated. */
#define LONGEST_MATRIX_QUEUE 4096

static __always_inline u32 step_of(const struct sweep *sweep, u64 time, bool clip)
{
	if (clip)
		time = min(max(time, sweep->begin), sweep->end);
	return (u32)((time - sweep->begin) >> sweep->shift);
}

static __always_inline u32 count_bits(u64 bits)
{
	return (u32)__builtin_popcountll(bits);
}

static __always_inline u32 next_word(u32 step)
{
	return (step | (WORD_STEPS - 1)) + 1;
}

/* The steps from @from up to @to, as far as they lie in the word of @from. */
static __always_inline u64 bits_of(u32 from, u32 to)
{
	return UINT64_MAX >> (WORD_STEPS - min(to - from, (u32)WORD_STEPS)) % WORD_STEPS
				     << from % WORD_STEPS;
}

static __always_inline void add_charge(struct sweep *sweep, struct traced_wave *wave,
				       const struct wave_insn *insn, u64 charge)
{
	if (likely(insn->outcome->selected))
		sweep->charged += charge;
	if (unlikely(sweep->lists))
		wave->charges.items[insn - wave->history.items] += charge;
}

static void add_change(struct sweep *sweep, u64 time, int active, int passive)
{
	u32 step = step_of(sweep, time, true);

	sweep->changes[step][false] += (u8)active;
	sweep->changes[step][true] += (u8)passive;
	sweep->words[step / WORD_STEPS].changes |= BIT_ULL(step % WORD_STEPS);
}

static void mark_passive(struct sweep *sweep, u64 begin, u64 end)
{
	add_change(sweep, begin, -1, 1);
	add_change(sweep, end, 1, -1);
}

/*
 * Matrix work queues, so an instruction takes the first free steps from its issue on. The steps that
 * end up busy are the same in whatever order that is done. Those before *@full need no look. What
 * does not fit stays in its cost, for the next sweep.
 */
static __always_inline void mark_matrix(struct sweep *sweep, struct traced_wave *wave,
					struct wave_insn *insn, u32 *full)
{
	u32 step = max(step_of(sweep, insn->issue, true), *full);
	u32 wanted = (u32)DIV_ROUND_UP(insn->cost, BIT_ULL(sweep->shift)), left = wanted;

	while (left && step < sweep->steps) {
		u64 *busy = &sweep->words[step / WORD_STEPS].busy[UNIT_MATRIX];
		u64 ahead = *busy >> step % WORD_STEPS;
		u32 room = min(next_word(step), sweep->steps) - step;

		if (ahead & 1) {
			step += ~ahead ? (u32)__builtin_ctzll(~ahead) : WORD_STEPS;
			continue;
		}
		room = min(min(room, left), ahead ? (u32)__builtin_ctzll(ahead) : WORD_STEPS);
		*busy |= bits_of(step, step + room);
		step += room;
		left -= room;
	}
	*full = step;
	if (!left || insn->issue + LONGEST_MATRIX_QUEUE < sweep->end)
		insn->cost = 0;
	else
		insn->cost -= (u32)((u64)(wanted - left) << sweep->shift);
	insn->outcome->busy_charge += (wanted - left) * sweep->step_charge;
	add_charge(sweep, wave, insn, (wanted - left) * sweep->step_charge);
}

/* Most instructions keep their pipe busy for one step. Gives it, or else a step beyond the sweep. */
static __always_inline u64 only_step(const struct sweep *sweep, const struct wave_insn *insn)
{
	return insn->cost == BIT_ULL(sweep->shift) ? (insn->issue - sweep->begin) >> sweep->shift
						   : UINT64_MAX;
}

/* Goes through the words in which an instruction keeps a pipe other than the matrix one busy. */
#define for_each_busy_word(from, to, sweep, insn)                         \
	for (u32 from = step_of(sweep, (insn)->issue, true),              \
		 to = step_of(sweep, (insn)->issue + (insn)->cost, true); \
	     from < to; from = next_word(from))

/* Where a wave's instructions lie: before @inside and at @last they may cross the sweep's ends. */
struct stretch {
	struct wave_insn *first, *inside, *last, *end;
};

static struct stretch find_stretch(const struct sweep *sweep, const struct resident *resident)
{
	const struct traced_wave *wave = resident->wave;
	struct stretch stretch = { .first = wave_insn(wave, resident->number) };
	struct wave_insn *end = wave_insn(wave, wave_count(wave));

	stretch.inside = stretch.first;
	while (stretch.inside < end && state_begin(stretch.inside) <= sweep->begin &&
	       stretch.inside->reached <= sweep->end)
		stretch.inside++;
	/* This one's gap crosses the begin, and what the wave owes may be its. */
	if (stretch.inside < end && stretch.inside->reached <= sweep->end)
		stretch.inside++;

	stretch.last = stretch.inside;
	for (size_t count = (size_t)(end - stretch.last); count;) {
		size_t half = count / 2;

		if (stretch.last[half].reached <= sweep->end) {
			stretch.last += half + 1;
			count -= half + 1;
		} else {
			count = half;
		}
	}
	stretch.end = stretch.last + (stretch.last < end);
	return stretch;
}

static __always_inline void mark_wave(struct sweep *sweep, struct resident *resident)
{
	struct stretch stretch = find_stretch(sweep, resident);
	struct traced_wave *wave = resident->wave;
	u64 end = wave->ended ? wave->wave.end : UINT64_MAX;
	u64 reached = wave->wave.begin;
	u32 full = 0;

	add_change(sweep, wave->wave.begin, 1, 0);
	add_change(sweep, end, -1, 0);
	if (wave->ended || resident->guessed_passive)
		mark_passive(sweep, wave->reached, end);

	for (struct wave_insn *insn = stretch.first; insn < stretch.end; insn++) {
		const struct outcome *outcome = insn->outcome;
		u64 step = only_step(sweep, insn);

		if (unlikely(is_passive(outcome->gap)))
			mark_passive(sweep, reached, state_begin(insn));
		if (unlikely(is_passive(outcome->state)))
			mark_passive(sweep, state_begin(insn), insn->reached);
		reached = insn->reached;

		if (outcome->unit == UNIT_MATRIX) {
			mark_matrix(sweep, wave, insn, &full);
		} else if (likely(step < sweep->steps)) {
			sweep->words[step / WORD_STEPS].busy[outcome->unit] |=
				BIT_ULL(step % WORD_STEPS);
		} else if (insn->cost) {
			for_each_busy_word(from, to, sweep, insn)
				sweep->words[from / WORD_STEPS].busy[outcome->unit] |= bits_of(from,
											       to);
		}
	}
}

static __always_inline u32 idle_before(const struct sweep *sweep, u32 step)
{
	const struct sweep_word *word = &sweep->words[step / WORD_STEPS];

	return (u32)word->idle_before + count_bits(word->idle & (BIT_ULL(step % WORD_STEPS) - 1));
}

static __always_inline void add_piece(const struct sweep *sweep, struct sweep_piece *piece, u32 end,
				      u8 active, u8 passive)
{
	*piece = (struct sweep_piece){ .end = end, .idle_before_end = idle_before(sweep, end) };
	if (active || passive)
		piece->shares[!active] = sweep->step_charge / (active ?: passive);
}

static __always_inline void resolve(struct sweep *sweep)
{
	struct sweep_piece *piece = sweep->pieces;
	u32 busy_steps[PIPE_UNITS] = { 0 }, idle = 0;
	u8 active = 0, passive = 0;

	for (u32 first = 0; first <= sweep->steps; first += WORD_STEPS) {
		struct sweep_word *word = &sweep->words[first / WORD_STEPS];
		u64 taken = 0;

#pragma GCC unroll 5
		for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
			u64 busy = word->busy[pipe];

			busy_steps[pipe] += count_bits(busy);
			word->busy[pipe] = busy & ~taken;
			taken |= busy;
		}
		word->idle = ~taken;
		word->idle_before = idle;
		idle += count_bits(~taken);

		for (u64 changes = word->changes; changes; changes &= changes - 1) {
			u32 step = first + (u32)__builtin_ctzll(changes);

			add_piece(sweep, piece++, step, active, passive);
			active += sweep->changes[step][false];
			passive += sweep->changes[step][true];
			sweep->changes[step][false] = sweep->changes[step][true] = 0;
		}
	}
	add_piece(sweep, piece, sweep->steps, active, passive);
	for (u32 pipe = 0; sweep->counts && pipe < PIPE_UNITS; pipe++)
		sweep->pipes[pipe] += (u64)busy_steps[pipe] << sweep->shift;
}

/* How far one wave has been charged. */
struct position {
	const struct sweep_piece *piece;
	u32 idle; /* steps before it */
};

/* Moves on to @step, and gives the wave's share of the idle steps on the way. */
static __always_inline u64 advance(const struct sweep *sweep, struct position *at, u32 step,
				   enum bucket state)
{
	u32 idle = idle_before(sweep, step);
	bool passive = is_passive(state);
	u64 charge = 0;

	for (; unlikely(step > at->piece->end); at->piece++) {
		charge += (at->piece->idle_before_end - at->idle) * at->piece->shares[passive];
		at->idle = at->piece->idle_before_end;
	}
	charge += (idle - at->idle) * at->piece->shares[passive];
	at->idle = idle;
	return charge;
}

/* The first state that lasts into this sweep is the one that the wave was silent in. */
static u64 repay(const struct sweep *sweep, struct resident *resident, u64 end)
{
	u64 owed = end > sweep->begin ? resident->owed : 0;

	resident->owed -= owed;
	return owed;
}

static __always_inline u64 take_steps(struct sweep *sweep, enum unit unit, u64 step, u64 bits)
{
	u64 taken = sweep->words[step / WORD_STEPS].busy[unit] & bits;

	sweep->words[step / WORD_STEPS].busy[unit] ^= taken;
	return count_bits(taken) * sweep->step_charge;
}

/* Gives whether the instruction keeps its pipe busy beyond the sweep. */
static __always_inline bool charge_insn(struct sweep *sweep, struct resident *resident,
					struct position *at, const struct wave_insn *insn,
					bool clip)
{
	struct outcome *outcome = insn->outcome;
	u64 gap = advance(sweep, at, step_of(sweep, state_begin(insn), clip), outcome->gap);
	u64 step = only_step(sweep, insn), state = 0, busy = 0;
	bool unfinished = false;

	/* With no stall, its state is just the step of its issue, which is not idle. */
	if (clip || !insn->cost || state_begin(insn) != insn->issue)
		state = advance(sweep, at, step_of(sweep, insn->reached, clip), outcome->state);
	if (clip) {
		gap += repay(sweep, resident, state_begin(insn));
		state += repay(sweep, resident, insn->reached);
	}
	if (outcome->unit == UNIT_MATRIX) {
		unfinished = insn->cost;
	} else if (likely(step < sweep->steps)) {
		busy = take_steps(sweep, outcome->unit, step, BIT_ULL(step % WORD_STEPS));
	} else if (insn->cost) {
		for_each_busy_word(from, to, sweep, insn)
			busy += take_steps(sweep, outcome->unit, from, bits_of(from, to));
		unfinished = insn->issue + insn->cost > sweep->end;
	}
	outcome->gap_charge += gap;
	outcome->state_charge += state;
	outcome->busy_charge += busy;
	add_charge(sweep, resident->wave, insn, gap + state + busy);
	return unfinished;
}

/* After its newest instruction, a wave is ending or has fallen behind the deadline. */
static __always_inline void charge_rest(struct sweep *sweep, struct resident *resident,
					struct position *at)
{
	struct traced_wave *wave = resident->wave;
	u64 charge;

	if (!wave->ended) {
		resident->owed += advance(sweep, at, sweep->steps,
					  resident->guessed_passive ? BUCKET_BARRIER
								    : BUCKET_DEPENDENCY);
		return;
	}
	charge = advance(sweep, at, step_of(sweep, wave->wave.end, true), BUCKET_ENDING) +
		 repay(sweep, resident, UINT64_MAX);
	wave->last->state_charge += charge;
	if (wave->last->selected)
		sweep->charged += charge;
	if (wave->charges.count)
		*vec_last(&wave->charges) += charge;
}

static __always_inline void charge_wave(struct sweep *sweep, struct resident *resident,
					struct position at)
{
	struct stretch stretch = find_stretch(sweep, resident);
	const struct wave_insn *insn = stretch.first, *unfinished = stretch.last;

	for (; insn < stretch.inside; insn++) {
		if (charge_insn(sweep, resident, &at, insn, true))
			unfinished = min(unfinished, insn);
	}
	for (; insn < stretch.last; insn++) {
		if (unlikely(charge_insn(sweep, resident, &at, insn, false)))
			unfinished = min(unfinished, insn);
	}
	if (insn < stretch.end)
		charge_insn(sweep, resident, &at, insn, true);
	else
		charge_rest(sweep, resident, &at);
	resident->number += (u64)(unfinished - stretch.first);
}

#define for_each_begun(resident, residents, time)                                                 \
	for (__auto_type resident = (residents); resident && resident->wave->wave.begin < (time); \
	     resident = resident->next)

static __always_inline void run_stages(struct sweep *sweep, struct resident *residents)
{
	struct position begin = { .piece = sweep->pieces };

	for_each_begun(resident, residents, sweep->end)
		mark_wave(sweep, resident);
	resolve(sweep);
	for_each_begun(resident, residents, sweep->end) {
		advance(sweep, &begin, step_of(sweep, resident->wave->wave.begin, true),
			BUCKET_LAUNCH);
		charge_wave(sweep, resident, begin);
	}
}

#ifdef VECTOR_TARGET
/* The same, with the bit-counting instructions that come with the vectors. */
static VECTOR_TARGET void run_stages_quickly(struct sweep *restrict sweep,
					     struct resident *residents)
{
	run_stages(sweep, residents);
}
#endif

void sweep_simd(struct sweep *sweep, struct resident *residents)
{
	sweep->end = sweep->begin + ((u64)sweep->steps << sweep->shift);
	sweep->step_charge = sweep->counts ? PARTS_PER_CYCLE << sweep->shift : 0;
	memset(sweep->words, 0, (sweep->steps / WORD_STEPS + 1) * sizeof(*sweep->words));
#ifdef VECTOR_TARGET
	if (has_vectors()) {
		run_stages_quickly(sweep, residents);
		return;
	}
#endif
	run_stages(sweep, residents);
}

static u64 earliest_after(u64 time, u64 earliest, u64 candidate)
{
	return candidate > time ? min(earliest, candidate) : earliest;
}

u64 sweep_next_change(const struct resident *residents, u64 time)
{
	u64 next = UINT64_MAX;

	for (const struct resident *resident = residents; resident; resident = resident->next) {
		const struct traced_wave *wave = resident->wave;

		if (wave->wave.begin > time)
			return min(next, wave->wave.begin);
		if (wave->ended)
			next = earliest_after(time, next, wave->wave.end);
		for (u64 number = resident->number; number < wave_count(wave); number++) {
			const struct wave_insn *insn = wave_insn(wave, number);

			if (insn->outcome->unit == UNIT_MATRIX && insn->cost && insn->issue <= time)
				return time;
			next = earliest_after(time, next, state_begin(insn));
			next = earliest_after(time, next, insn->reached);
			next = earliest_after(time, next, insn->issue);
			next = earliest_after(time, next, insn->issue + insn->cost);
			if (insn->reached > time)
				break;
		}
	}
	return next;
}
