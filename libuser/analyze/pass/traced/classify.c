// SPDX-License-Identifier: MIT
/*
 * Turns a batch of one wave's instructions into its history, in three short loops:
 *
 *   time_insns()    gives each its times and its outcome. An outcome remembers which came after it,
 *                   so this is mostly a check that the wave went the same way again.
 *   take_notable()  goes through the few that touch wait counters, or that an analysis asked for
 *   sum_insns()     adds each to its outcome and its dispatch
 */
#include "analyze/pass/traced/traced.h"
#include "base/vector.h"

/* A wait for both LDS and memory that ends this soon after an LDS access was waiting for that. */
#define LDS_WAIT_CYCLES 256

#define VECTOR_COUNTERS (BIT(WAIT_LOAD) | BIT(WAIT_STORE) | BIT(WAIT_SAMPLE) | BIT(WAIT_BVH))
#define NEAR_COUNTERS (BIT(WAIT_LDS) | BIT(WAIT_SCALAR))

/* The category of the outcomes that stand for a wave's launch and its ending. */
#define NO_CATEGORY CATEGORY_COUNT

static bool is_outcome_of(const struct outcome *outcome, const struct trace_insn *insn)
{
	return outcome->decoder_site == insn->site && outcome->category == insn->category;
}

static struct outcome *link_next(struct outcome *before, struct outcome *outcome)
{
	if (outcome) {
		before->next[1] = before->next[0];
		before->next[0] = outcome;
	}
	return outcome;
}

/* For when @insn is not what followed @before last time. NULL without memory. */
static __attribute__((noinline)) struct outcome *follow(struct worker *worker,
							struct outcome *before,
							const struct trace_insn *insn)
{
	return link_next(before, is_outcome_of(before->next[1], insn)
					 ? before->next[1]
					 : outcome_after(worker, before, insn));
}

/* The trace does not say which counter held a wait, and before gfx12 LDS shares one with SMEM. */
static __always_inline enum reason reason_of_wait(const struct worker *worker,
						  const struct wave_past *past, u32 counters,
						  u64 end)
{
	/* A wait for everything, such as s_wait_idle, names no counter but those that have work. */
	if ((counters & BIT(WAIT_LOAD)) && (counters & BIT(WAIT_STORE)))
		counters &= in_flight_counters(&past->in_flight);
	if (!(counters & NEAR_COUNTERS))
		return reason_of_counters(counters);
	if (counters & VECTOR_COUNTERS)
		return past->lds_issue && end < past->lds_issue + LDS_WAIT_CYCLES
			       ? REASON_WAIT_LDS
			       : reason_of_counters(counters & VECTOR_COUNTERS);
	if (!(counters & BIT(WAIT_LDS)))
		return REASON_WAIT_SCALAR;
	return worker->target->generation == GFX12 || past->lds_issue > past->smem_issue
		       ? REASON_WAIT_LDS
		       : REASON_WAIT_SCALAR;
}

/* For when a wait did not go as it did last time. NULL without memory. */
static __attribute__((noinline)) struct outcome *follow_wait(struct worker *worker,
							     struct outcome *before,
							     const struct outcome *expected,
							     enum reason reason, u32 access)
{
	struct outcome key = *expected;

	key.reason = (u8)reason;
	key.access = access;
	return link_next(before, find_outcome(worker, &key));
}

/* @outcome is how this wait went last time. Gives how it goes now, or NULL without memory. */
static __always_inline struct outcome *take_wait(struct worker *worker, struct wave_past *past,
						 struct outcome *before, struct outcome *outcome,
						 struct insn_note *note)
{
	const struct wait_effect *wait = &worker->site_sums.sites.items[outcome->site].waits;
	const struct issued_access *critical;
	enum reason reason;
	u32 access = NO_INDEX;

	if (!wait->awaits)
		return outcome;
	reason = reason_of_wait(worker, past, wait->awaits, note->end);
	critical = in_flight_critical(&past->in_flight, wait, reason_bucket(reason));
	in_flight_retire(&past->in_flight, wait);
	if (critical) {
		reason = critical->reason;
		access = critical->site;
		note->load_issue = critical->issue;
	}
	if (likely(outcome->reason == reason && outcome->access == access))
		return outcome;
	return follow_wait(worker, before, outcome, reason, access);
}

static __always_inline void take_access(struct wave_past *past, const struct outcome *outcome,
					u64 issue)
{
	in_flight_raise(&past->in_flight, &outcome->raises, outcome->site, issue);
	if (outcome->category == CATEGORY_LDS)
		past->lds_issue = issue + 1;
	else if (outcome->category == CATEGORY_SMEM)
		past->smem_issue = issue + 1;
}

static __always_inline u64 place_in_word(u64 time, u32 shift)
{
	return (time >> shift) % WORD_STEPS;
}

/* Whether @insn takes a step or more of a pipe with no queue, and is done before the word is. */
static __always_inline bool fits_word(const struct trace_insn *insn, const struct outcome *outcome,
				      u32 shift)
{
	u32 more_steps = ((insn->duration - insn->stall) >> shift) - 1;

	return place_in_word(insn->time + insn->stall, shift) + more_steps < outcome->word_room;
}

/*
 * The state of an instruction with a pipe lasts to the end of the step in which it issues, and that
 * of any other until it completes.
 */
static __always_inline void time_insn(struct wave_insn *out, const struct trace_insn *insn,
				      struct outcome *outcome, u32 shift, bool has_pipe, u32 cost,
				      u64 bits)
{
	u32 held = has_pipe ? insn->stall + BIT(shift) : insn->duration;
	u64 issue = insn->time + insn->stall;
	u64 reached = has_pipe ? issue + BIT(shift) : insn->time + insn->duration;

	out->way = outcome->way;
	out->issue = issue;
	out->reached = reached;
	out->held = held;
	out->cost = cost;
	out->outcome = outcome;
	out->busy_bits = bits;
}

/* For what is rare: it overlaps what the wave has @reached, has an odd cost or crosses a word. */
static __attribute__((noinline)) void time_carefully(struct wave_insn *out,
						     const struct trace_insn *insn,
						     struct outcome *outcome, u64 reached,
						     u32 shift)
{
	bool has_pipe = outcome->unit < PIPE_UNITS;
	u32 cost = has_pipe ? max(insn->duration - insn->stall, BIT(shift)) : 0;

	time_insn(out, insn, outcome, shift, has_pipe, outcome->way.queued ?: cost, 0);
	out->reached = max(out->reached, reached);
	out->held = (u32)(out->reached - max(insn->time, reached));
	out->way.is_plain &= !has_pipe;
	if (outcome->unit == UNIT_MATRIX)
		out->way.queued = (u16)min(out->cost, (u32)UINT16_MAX);
}

/* One call of classify(). */
struct job {
	struct worker *worker;
	const struct traced_wave *wave; /* as it was before the batch, but for its history */
	const struct trace_insn *insns, *end;
	struct wave_insn *out;
	struct wave_insn *notable[BATCH_INSNS], **notable_end;
};

static __always_inline int time_insns(struct job *job, u32 shift)
{
	struct wave_insn *out = job->out, **notable = job->notable;
	struct outcome *outcome = job->wave->last;
	u64 reached = job->wave->reached;

	for (const struct trace_insn *insn = job->insns; insn < job->end; insn++, out++) {
		struct outcome *before = outcome;

		outcome = before->next[0];
		if (unlikely(!is_outcome_of(outcome, insn)) &&
		    !(outcome = follow(job->worker, before, insn)))
			return -ENOMEM;
		/* Always written, so that nothing branches. */
		*notable = out;
		notable += outcome->is_notable;

		if (likely(insn->time >= reached) && likely(fits_word(insn, outcome, shift))) {
			u32 cost = insn->duration - insn->stall;
			u64 bits = (UINT64_C(2) << ((cost >> shift) - 1)) - 1;

			time_insn(out, insn, outcome, shift, true, cost,
				  bits << place_in_word(insn->time + insn->stall, shift));
		} else if (insn->time >= reached && outcome->unit >= PIPE_UNITS) {
			time_insn(out, insn, outcome, shift, false, 0, 0);
		} else if (insn->time >= reached && outcome->way.queued) {
			time_insn(out, insn, outcome, shift, true, outcome->way.queued, 0);
		} else {
			time_carefully(out, insn, outcome, reached, shift);
		}
		reached = out->reached;
	}
	job->notable_end = notable;
	return 0;
}

/* With the length of a step as a constant. */
static VECTOR_COPY int time_insns_quickly(struct job *job)
{
	return job->worker->step_shift ? time_insns(job, GFX9_STEP_SHIFT) : time_insns(job, 0);
}

/* Gives the number of @notes, or -ENOMEM. */
static __attribute__((noinline)) int take_notable(const struct job *job, struct wave_past *past,
						  struct insn_note *notes)
{
	struct insn_note *note = notes;

	for (struct wave_insn *const *notable = job->notable; notable < job->notable_end;
	     notable++) {
		struct wave_insn *out = *notable;
		struct outcome *outcome = out->outcome, *before;
		const struct trace_insn *insn;

		if (outcome->unit < PIPE_UNITS) {
			take_access(past, outcome, out->issue);
			if (likely(!outcome->notes))
				continue;
		}
		note->index = (u32)(out - job->out);
		insn = &job->insns[note->index];
		note->time = insn->time;
		note->end = insn->time + insn->duration;
		note->before = before = note->index ? out[-1].outcome : job->wave->last;
		note->reached_before = note->index ? out[-1].reached : job->wave->reached;
		if (outcome->unit == UNIT_WAIT)
			outcome = take_wait(job->worker, past, before, outcome, note);
		if (!outcome)
			return -ENOMEM;
		out->outcome = outcome;
		note->kinds = outcome->notes;
		note += !!outcome->notes;
	}
	return (int)(note - notes);
}

/* The compiler makes these of whatever vectors the processor has. */
typedef u32 u32x4 __attribute__((vector_size(4 * sizeof(u32)), aligned(sizeof(u32)), may_alias));
typedef u64 u64x4 __attribute__((vector_size(4 * sizeof(u64)), aligned(sizeof(u64)), may_alias));

_Static_assert(offsetof(struct trace_insn, duration) ==
			       offsetof(struct trace_insn, stall) + sizeof(u32) &&
		       offsetof(struct trace_insn, idle) ==
			       offsetof(struct trace_insn, duration) + sizeof(u32),
	       "in the order of struct insn_sums");

static __always_inline void sum_insns(const struct job *job, struct insn_sums *sums, bool filters)
{
	const struct wave_insn *out = job->out;
	const u64x4 cycles = { UINT64_MAX, UINT64_MAX, UINT64_MAX, 0 }, one_hit = { 0, 0, 0, 1 };
	u64x4 total = { 0 };

#pragma GCC unroll 4
	for (const struct trace_insn *insn = job->insns, *end = job->end; insn < end;
	     insn++, out++) {
		u32x4 counts = *(const u32x4 *)&insn->stall;
		u64x4 wide = { counts[0], counts[1], counts[2], counts[3] };

		if (filters &&
		    !(out->outcome->selected && worker_selects_time(job->worker, insn->time)))
			continue;
		wide = (wide & cycles) | one_hit;
		*(u64x4 *)&out->outcome->sums += wide;
		total += wide;
	}
	*(u64x4 *)sums = total;
}

static VECTOR_COPY void sum_all_insns(const struct job *job, struct insn_sums *sums)
{
	sum_insns(job, sums, false);
}

int classify(struct worker *worker, struct traced_wave *wave, const struct trace_insn *insns,
	     u32 count, struct insn_note *notes)
{
	const struct profile_filter *filter = worker->site_sums.filter;
	const struct wave_insn *last;
	struct insn_sums sums;
	struct job job;
	int note_count;

	job.worker = worker;
	job.wave = wave;
	job.insns = insns;
	job.end = insns + count;
	job.out = vec_append(&wave->history, count);
	if (!job.out ||
	    (has_vectors() ? time_insns_quickly(&job) : time_insns(&job, worker->step_shift)))
		return -ENOMEM;
	note_count = take_notable(&job, wave->past, notes);
	if (note_count < 0)
		return note_count;
	if (has_vectors() && !filter->by_time && !filter->kernel)
		sum_all_insns(&job, &sums);
	else
		sum_insns(&job, &sums, true);
	add_insn_sums(&dispatch_at(worker, wave->dispatch)->cost, &sums);

	last = vec_last(&wave->history);
	wave->last = last->outcome;
	wave->reached = last->reached;
	wave->last_issue = last->issue;
	return note_count;
}

int classify_begin(struct worker *worker, struct traced_wave *wave)
{
	struct wave_past *past = wave->past;
	u32 kernel = dispatch_at(worker, wave->dispatch)->entry;

	past->lds_issue = past->smem_issue = 0;
	in_flight_clear(&past->in_flight);
	wave->last = find_outcome(worker, &(struct outcome){ .category = NO_CATEGORY,
							     .unit = UNIT_NOP,
							     .reason = REASON_WAIT_OTHER,
							     .kernel = kernel,
							     .site = kernel,
							     .access = NO_INDEX });
	if (!wave->last)
		return -ENOMEM;
	wave->last->next_gap = BUCKET_LAUNCH;
	return 0;
}

/* No state lasts beyond the wave's end. What is left after the last instruction is its ending. */
int classify_end(struct worker *worker, struct traced_wave *wave)
{
	u64 end = wave->wave.end;

	for (u32 i = wave->history.count; i && wave->history.items[i - 1].reached > end; i--) {
		struct wave_insn *insn = &wave->history.items[i - 1];

		insn->held = (u32)(end - min(state_begin(insn), end));
		insn->reached = end;
		insn->way.is_plain = false;
	}
	wave->reached = min(wave->reached, end);
	wave->last = find_outcome(worker, &(struct outcome){ .category = NO_CATEGORY,
							     .unit = UNIT_END,
							     .reason = REASON_ENDING,
							     .kernel = wave->last->kernel,
							     .site = wave->last->site,
							     .access = NO_INDEX });
	return wave->last ? 0 : -ENOMEM;
}
