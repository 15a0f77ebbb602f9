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
 * A plain instruction that lies wholly inside the sweep, as nearly all do, needs no clipping and
 * has its busy steps ready as bits. The hot loops take those without a branch on what they are.
 */
#include <string.h>

#include "analyze/pass/traced/sweep.h"
#include "base/vector.h"

/* No matrix pipe has a queue this long. Work that is still waiting then was overestimated. */
#define LONGEST_MATRIX_QUEUE 4096

/* What the hot loops need of a sweep, where the compiler can see that it does not change. */
struct frame {
	struct sweep_word *words;
	u64 origin;
	u32 shift;
};

static __always_inline u32 step_of(const struct sweep *sweep, u64 time)
{
	return (u32)((min(max(time, sweep->begin), sweep->end) - sweep->origin) >> sweep->shift);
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
	u32 step = step_of(sweep, time);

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
 * Matrix work queues, so an instruction takes the first free steps from its issue at @step on. The
 * steps that end up busy are the same in whatever order that is done. Those before *@full need no
 * look. False if some does not fit, and stays queued for the next sweep.
 */
static __always_inline bool mark_matrix(struct sweep *sweep, struct frame frame,
					struct traced_wave *wave, struct wave_insn *insn, u64 step,
					u64 *full)
{
	u64 wanted = (insn->way.queued + BIT_ULL(frame.shift) - 1) >> frame.shift, left = wanted;

	for (step = max(step, *full); left && step < sweep->end_step;) {
		u64 *busy = &frame.words[step / WORD_STEPS].busy[UNIT_MATRIX];
		u64 ahead = *busy >> step % WORD_STEPS;
		u64 room = min(next_word((u32)step), sweep->end_step) - step;

		if (ahead & 1) {
			step += ~ahead ? (u32)__builtin_ctzll(~ahead) : WORD_STEPS;
			continue;
		}
		room = min(min(room, left), ahead ? (u32)__builtin_ctzll(ahead) : WORD_STEPS);
		*busy |= UINT64_MAX >> (WORD_STEPS - room) << step % WORD_STEPS;
		step += room;
		left -= room;
	}
	*full = step;
	insn->outcome->busy_charge += (wanted - left) * sweep->step_charge;
	add_charge(sweep, wave, insn, (wanted - left) * sweep->step_charge);
	if (!left || insn->issue + LONGEST_MATRIX_QUEUE < sweep->end)
		insn->way.queued = 0;
	else
		insn->way.queued -= (u16)((wanted - left) << frame.shift);
	return !insn->way.queued;
}

/* Goes through the words in which an instruction keeps a pipe other than the matrix one busy. */
#define for_each_busy_word(from, to, sweep, insn)                   \
	for (u32 from = step_of(sweep, (insn)->issue),              \
		 to = step_of(sweep, (insn)->issue + (insn)->cost); \
	     from < to; from = next_word(from))

/* Of a time inside the sweep. */
static __always_inline u64 step_in(struct frame frame, u64 time)
{
	return (time - frame.origin) >> frame.shift;
}

/* The word of a plain instruction's busy bits. */
static __always_inline u64 *busy_word(struct frame frame, const struct wave_insn *insn)
{
	return &frame.words[step_in(frame, insn->reached) / WORD_STEPS].busy[insn->way.pipe];
}

/* The first of a wave's instructions may have begun before the sweep, and so need clipping. */
static __always_inline bool begins_inside(const struct sweep *sweep, const struct wave_insn *insn)
{
	return state_begin(insn) > sweep->begin;
}

/* Any instruction, after those that have @reached some time. Gives whether its pipe is done with it. */
static __always_inline bool mark_insn(struct sweep *sweep, struct frame frame,
				      struct traced_wave *wave, struct wave_insn *insn, u64 reached,
				      u64 *full)
{
	const struct outcome *outcome = insn->outcome;

	if (unlikely(is_passive(outcome->gap)))
		mark_passive(sweep, reached, state_begin(insn));
	if (unlikely(is_passive(outcome->state)))
		mark_passive(sweep, state_begin(insn), insn->reached);
	if (outcome->unit == UNIT_MATRIX)
		return mark_matrix(sweep, frame, wave, insn, step_of(sweep, insn->issue), full);
	for_each_busy_word(from, to, sweep, insn)
		sweep->words[from / WORD_STEPS].busy[insn->way.pipe] |= bits_of(from, to);
	return !insn->cost || insn->issue + insn->cost <= sweep->end;
}

/* Gives the first instruction that does not take the short way, or is left with work in the queue. */
static __always_inline struct wave_insn *mark_plain(struct sweep *sweep, struct frame frame,
						    struct traced_wave *wave,
						    struct wave_insn *insn,
						    const struct wave_insn *end, u64 *full)
{
	for (u64 limit = sweep->plain_end;
	     insn < end && insn->way.is_plain && insn->reached <= limit; insn++) {
		if (likely(!insn->way.queued))
			*busy_word(frame, insn) |= insn->busy_bits;
		else if (!mark_matrix(sweep, frame, wave, insn, step_in(frame, insn->issue), full))
			break;
	}
	return insn;
}

static __always_inline void mark_wave(struct sweep *sweep, struct frame frame,
				      struct resident *resident)
{
	struct traced_wave *wave = resident->wave;
	struct wave_insn *first = wave_insn(wave, resident->number),
			 *end = wave_insn(wave, wave_count(wave));
	struct wave_insn *unfinished = end;
	u64 wave_end = wave->ended ? wave->wave.end : UINT64_MAX;
	u64 full = 0;

	add_change(sweep, wave->wave.begin, 1, 0);
	add_change(sweep, wave_end, -1, 0);
	if (wave->ended || resident->guessed_passive)
		mark_passive(sweep, wave->reached, wave_end);

	for (struct wave_insn *insn = first; insn < end; insn++) {
		if (begins_inside(sweep, insn) &&
		    (insn = mark_plain(sweep, frame, wave, insn, end, &full)) == end)
			break;
		if (!mark_insn(sweep, frame, wave, insn,
			       insn == first ? wave->wave.begin : insn[-1].reached, &full) ||
		    insn->reached > sweep->end)
			unfinished = min(unfinished, insn);
		if (insn->reached > sweep->end)
			break;
	}
	resident->unfinished = resident->number + (u64)(unfinished - first);
}

static __always_inline u64 idle_before(const struct sweep_word *words, u64 step)
{
	const struct sweep_word *word = &words[step / WORD_STEPS];

	return opaque(word->idle_before_next - count_bits(word->idle >> step % WORD_STEPS));
}

static __always_inline void add_piece(const struct sweep *sweep, struct sweep_piece *piece, u32 end,
				      u8 active, u8 passive)
{
	*piece = (struct sweep_piece){ .end = end,
				       .idle_before_end = (u32)idle_before(sweep->words, end) };
	if (active || passive)
		piece->shares[!active] = sweep->step_charge / (active ?: passive);
}

static __always_inline void resolve(struct sweep *sweep)
{
	struct sweep_piece *piece = sweep->pieces;
	u32 busy_steps[PIPE_UNITS] = { 0 }, idle = 0;
	u8 active = 0, passive = 0;

	for (u32 first = 0; first <= sweep->end_step; first += WORD_STEPS) {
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
		idle += count_bits(~taken);
		word->idle_before_next = idle;

		for (u64 changes = word->changes; changes; changes &= changes - 1) {
			u32 step = first + (u32)__builtin_ctzll(changes);

			add_piece(sweep, piece++, step, active, passive);
			active += sweep->changes[step][false];
			passive += sweep->changes[step][true];
			sweep->changes[step][false] = sweep->changes[step][true] = 0;
		}
	}
	add_piece(sweep, piece, sweep->end_step, active, passive);
	for (u32 pipe = 0; sweep->counts && pipe < PIPE_UNITS; pipe++)
		sweep->pipes[pipe] += (u64)busy_steps[pipe] << sweep->shift;
}

/* How far one wave has been charged. */
struct position {
	const struct sweep_piece *piece;
	u64 idle; /* steps before it */
};

/* Moves on to @step, and gives the wave's share of the idle steps on the way. */
static __always_inline u64 advance(const struct sweep *sweep, struct position *at, u32 step,
				   enum bucket state)
{
	u64 idle = idle_before(sweep->words, step);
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

/* Takes those of @bits that no older wave has taken, and gives their number. */
static __always_inline u64 take_steps(u64 *busy, u64 bits)
{
	u64 taken = *busy & bits;

	*busy ^= taken;
	return count_bits(taken);
}

static __always_inline void charge_insn(struct sweep *sweep, struct resident *resident,
					struct position *at, const struct wave_insn *insn)
{
	struct outcome *outcome = insn->outcome;
	u64 gap = advance(sweep, at, step_of(sweep, state_begin(insn)), outcome->gap);
	u64 state = advance(sweep, at, step_of(sweep, insn->reached), outcome->state), busy = 0;

	gap += repay(sweep, resident, state_begin(insn));
	state += repay(sweep, resident, insn->reached);
	if (insn->way.pipe != UNIT_MATRIX) {
		for_each_busy_word(from, to, sweep, insn)
			busy += take_steps(&sweep->words[from / WORD_STEPS].busy[insn->way.pipe],
					   bits_of(from, to)) *
				sweep->step_charge;
	}
	outcome->gap_charge += gap;
	outcome->state_charge += state;
	outcome->busy_charge += busy;
	add_charge(sweep, resident->wave, insn, gap + state + busy);
}

/* The same for plain instructions, as long as they stay in one piece. Gives the first other one. */
static __always_inline const struct wave_insn *charge_plain(struct sweep *sweep, struct frame frame,
							    struct position *at,
							    const struct wave_insn *insn,
							    const struct wave_insn *end)
{
	u64 limit = min(sweep->plain_end, frame.origin + ((u64)at->piece->end << frame.shift));
	u64 share = at->piece->shares[false], step_charge = sweep->step_charge;
	u64 idle = at->idle, busy = 0;

	for (; insn < end && insn->way.is_plain && insn->reached <= limit; insn++) {
		struct outcome *outcome = insn->outcome;
		u64 at_begin = idle_before(frame.words, step_in(frame, state_begin(insn)));
		u64 at_end = idle_before(frame.words, step_in(frame, insn->reached));
		u64 taken = take_steps(busy_word(frame, insn), insn->busy_bits);

		outcome->gap_charge += (at_begin - idle) * share;
		outcome->state_charge += (at_end - at_begin) * share;
		outcome->busy_charge += taken * step_charge;
		busy += taken;
		idle = at_end;
	}
	sweep->charged += (idle - at->idle) * share + busy * step_charge;
	at->idle = idle;
	return insn;
}

/* After its newest instruction, a wave is ending or has fallen behind the deadline. */
static __always_inline void charge_rest(struct sweep *sweep, struct resident *resident,
					struct position *at)
{
	struct traced_wave *wave = resident->wave;
	u64 charge;

	if (!wave->ended) {
		resident->owed += advance(sweep, at, sweep->end_step,
					  resident->guessed_passive ? BUCKET_BARRIER
								    : BUCKET_DEPENDENCY);
		return;
	}
	charge = advance(sweep, at, step_of(sweep, wave->wave.end), BUCKET_ENDING) +
		 repay(sweep, resident, UINT64_MAX);
	wave->last->state_charge += charge;
	if (wave->last->selected)
		sweep->charged += charge;
	if (wave->charges.count)
		*vec_last(&wave->charges) += charge;
}

static __always_inline void charge_wave(struct sweep *sweep, struct frame frame,
					struct resident *resident, struct position at)
{
	const struct traced_wave *wave = resident->wave;
	const struct wave_insn *insn = wave_insn(wave, resident->number),
			       *end = wave_insn(wave, wave_count(wave));

	resident->number = resident->unfinished;
	for (; insn < end; insn++) {
		if (begins_inside(sweep, insn) && !resident->owed &&
		    (insn = charge_plain(sweep, frame, &at, insn, end)) == end)
			break;
		charge_insn(sweep, resident, &at, insn);
		if (insn->reached > sweep->end)
			return;
	}
	charge_rest(sweep, resident, &at);
}

#define for_each_begun(resident, residents, time)                                                 \
	for (__auto_type resident = (residents); resident && resident->wave->wave.begin < (time); \
	     resident = resident->next)

static __always_inline void run_stages(struct sweep *sweep, struct resident *residents, u32 shift)
{
	struct frame frame = { sweep->words, sweep->origin, shift };
	struct position begin = { .piece = sweep->pieces };

	for_each_begun(resident, residents, sweep->end)
		mark_wave(sweep, frame, resident);
	resolve(sweep);
	for_each_begun(resident, residents, sweep->end) {
		advance(sweep, &begin, step_of(sweep, resident->wave->wave.begin), BUCKET_LAUNCH);
		charge_wave(sweep, frame, resident, begin);
	}
}

/* RDNA's step is one cycle, which spares the hot loops their shifts. */
static VECTOR_COPY void run_stages_quickly(struct sweep *sweep, struct resident *residents)
{
	if (sweep->shift)
		run_stages(sweep, residents, sweep->shift);
	else
		run_stages(sweep, residents, 0);
}

void sweep_simd(struct sweep *sweep, struct resident *residents)
{
	u64 word_cycles = (u64)WORD_STEPS << sweep->shift;
	/* Busy bits do not fit a step that was made longer, or steps that begin at odd times. */
	bool takes_plain = !sweep->lists && sweep->steps > 1 &&
			   !(sweep->begin & (BIT_ULL(sweep->shift) - 1));

	sweep->end = sweep->begin + ((u64)sweep->steps << sweep->shift);
	sweep->origin = takes_plain ? sweep->begin & -word_cycles : sweep->begin;
	sweep->plain_end = takes_plain ? sweep->end & -word_cycles : 0;
	sweep->end_step = step_of(sweep, sweep->end);
	sweep->step_charge = sweep->counts ? PARTS_PER_CYCLE << sweep->shift : 0;
	memset(sweep->words, 0, (sweep->end_step / WORD_STEPS + 1) * sizeof(*sweep->words));
	if (has_vectors())
		run_stages_quickly(sweep, residents);
	else
		run_stages(sweep, residents, sweep->shift);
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

			if (insn->way.queued && insn->issue <= time)
				return time;
			next = earliest_after(time, next, state_begin(insn));
			next = earliest_after(time, next, insn->reached);
			next = earliest_after(time, next, insn->issue);
			if (insn->way.pipe != UNIT_MATRIX)
				next = earliest_after(time, next, insn->issue + insn->cost);
			if (insn->reached > time)
				break;
		}
	}
	return next;
}
