// SPDX-License-Identifier: MIT
/*
 * The one classification of a wave's time: which unit executes each instruction, and what state
 * the wave is in before and during it. Reasons, the top-down and every listing come from this.
 */
#include "analyze/pass/traced/traced.h"
#include "base/bytes.h"

/* A wait for both LDS and memory that ends this soon after an LDS access was waiting for that. */
#define LDS_WAIT_CYCLES 256

#define VECTOR_COUNTERS (BIT(WAIT_LOAD) | BIT(WAIT_STORE) | BIT(WAIT_SAMPLE) | BIT(WAIT_BVH))
#define NEAR_COUNTERS (BIT(WAIT_LDS) | BIT(WAIT_SCALAR))

/* The category of the outcomes that stand for a wave's launch and its ending. */
#define NO_CATEGORY CATEGORY_COUNT

static enum unit unit_of(const struct site_sum *site, enum trace_category category)
{
	const struct insn *insn = &site->insn;

	if (insn->class == INSN_BARRIER || (insn->flags & INSN_BARRIER_WAIT))
		return UNIT_BARRIER;
	if (insn->class == INSN_END)
		return UNIT_END;
	switch (category) {
	case CATEGORY_IMMED:
		return (site->waits.awaits && insn->class != INSN_VALU) ||
				       insn->class == INSN_OPTIONAL || insn->class == INSN_INVALID
			       ? UNIT_WAIT
			       : UNIT_NOP;
	case CATEGORY_CONTEXT:
		return UNIT_NOP;
	case CATEGORY_VALU:
		return insn->class == INSN_MATRIX ? UNIT_MATRIX : UNIT_VALU;
	case CATEGORY_LDS:
		return UNIT_LDS;
	case CATEGORY_VMEM:
	case CATEGORY_FLAT:
	case CATEGORY_BVH:
		return UNIT_VMEM;
	default:
		return UNIT_SCALAR;
	}
}

/* As far as the instruction alone tells. take_wait() knows better for a wait on counters. */
static enum reason reason_of(const struct site_sum *site, const struct outcome *outcome)
{
	static const u8 by_unit[UNIT_COUNT] = {
		[UNIT_MATRIX] = REASON_STALL_MATRIX, [UNIT_VALU] = REASON_STALL_ALU,
		[UNIT_LDS] = REASON_STALL_LDS,	     [UNIT_VMEM] = REASON_STALL_MEMORY,
		[UNIT_SCALAR] = REASON_STALL_ALU,    [UNIT_WAIT] = REASON_WAIT_OTHER,
		[UNIT_NOP] = REASON_WAIT_OTHER,	     [UNIT_BARRIER] = REASON_BARRIER,
		[UNIT_END] = REASON_ENDING,
	};

	if (outcome->gap == BUCKET_BARRIER && (site->insn.flags & INSN_NO_OPERATION))
		return REASON_BARRIER;
	if (outcome->unit == UNIT_WAIT && site->insn.class == INSN_INVALID)
		return REASON_WAIT_UNKNOWN;
	if (outcome->unit == UNIT_SCALAR && outcome->category == CATEGORY_SMEM)
		return REASON_STALL_SCALAR;
	return by_unit[outcome->unit];
}

/* On gfx10 and gfx11 s_barrier marks only the arrival, and the wait shows after it. */
static enum bucket gap_after(const struct worker *worker, const struct site_sum *site,
			     enum trace_category category)
{
	if (site->insn.class == INSN_BARRIER && target_is_rdna(worker->target))
		return BUCKET_BARRIER;
	return category == CATEGORY_JUMP ? BUCKET_BRANCH : BUCKET_DEPENDENCY;
}

/*
 * An instruction that the hardware skipped raises nothing. Neither does RDNA's cache control here,
 * since nobody would call it a load.
 */
static struct raises raised_by(const struct worker *worker, const struct site_sum *site,
			       enum unit unit)
{
	struct raises raises = raises_of(&site->waits);

	if (unit >= PIPE_UNITS)
		raises.counters = 0;
	else if (unit == UNIT_VMEM && !target_is_rdna(worker->target))
		raises.counters |= BIT(WAIT_LOAD);
	else if (unit == UNIT_VMEM && site->waits.kind == ACCESS_OTHER)
		raises.counters &= (u8)~BIT(WAIT_LOAD);
	return raises;
}

static int describe(struct worker *worker, struct outcome *outcome)
{
	const struct site_sum *site = &worker->site_sums.sites.items[outcome->site];
	int is_head = worker->pass->parts & PROFILE_LOOPS ? is_loop_head(&worker->site_sums, site)
							  : 0;

	outcome->selected = site->selected ||
			    worker->site_sums.sites.items[outcome->kernel].selected;
	outcome->state = (u8)reason_bucket(outcome->reason);
	outcome->next_gap = (u8)gap_after(worker, site, outcome->category);
	outcome->matrix_cycles = outcome->unit == UNIT_MATRIX ? site->insn.matrix_cycles : 0;
	outcome->access_bytes = site->insn.access_bytes;
	outcome->raises = raised_by(worker, site, outcome->unit);
	outcome->is_loop_head = is_head > 0;
	outcome->awaits_load = outcome->access != NO_INDEX &&
			       outcome->state == BUCKET_WAIT_MEMORY &&
			       !(site->waits.awaits & BIT(WAIT_STORE));
	outcome->needs_note = outcome->is_loop_head || outcome->awaits_load ||
			      outcome->gap == BUCKET_BARRIER || outcome->state == BUCKET_BARRIER;
	outcome->is_plain = outcome->unit < PIPE_UNITS && !outcome->raises.counters &&
			    !outcome->needs_note && outcome->unit != UNIT_LDS &&
			    outcome->category != CATEGORY_SMEM;
	return min(is_head, 0);
}

/* Number 0 matches no instruction, and is what a new outcome expects to come next. */
static struct outcome *new_outcome(struct outcomes *outcomes)
{
	u32 number = outcomes->count + 1;

	if (number / BLOCK_OUTCOMES == outcomes->blocks.count) {
		struct outcome *block = malloc(BLOCK_OUTCOMES * sizeof(*block));

		if (!block || vec_add(&outcomes->blocks, block)) {
			free(block);
			return NULL;
		}
		outcome_at(outcomes, 0)->decoder_site = NO_INDEX;
	}
	return outcome_at(outcomes, ++outcomes->count);
}

void outcomes_free(struct outcomes *outcomes)
{
	vec_for_each(block, &outcomes->blocks)
		free(*block);
	vec_free(&outcomes->blocks);
	map_free(&outcomes->index);
	outcomes->count = 0;
}

/* With its kernel and site, this tells an outcome from all others. */
static u64 manner_of(const struct outcome *outcome)
{
	const u8 kinds[] = { outcome->category, outcome->unit, outcome->gap, outcome->reason };

	return (u64)outcome->access << 32 | get_le32(kinds);
}

/* The outcome with the kernel, site and manner of @key. NULL without memory. */
static struct outcome *find_outcome(struct worker *worker, const struct outcome *key)
{
	u32 *first = &worker->site_sums.sites.items[key->site].first_outcome;
	struct outcomes *outcomes = &worker->outcomes;
	struct outcome *outcome = *first ? outcome_at(outcomes, *first) : NULL;
	u64 where = (u64)key->kernel << 32 | key->site;
	u32 number;

	if (outcome && outcome->kernel == key->kernel && manner_of(outcome) == manner_of(key))
		return outcome;
	number = map_get(&outcomes->index, where, manner_of(key));
	if (number != NO_INDEX)
		return outcome_at(outcomes, number);

	outcome = new_outcome(outcomes);
	if (!outcome)
		return NULL;
	*outcome = (struct outcome){
		.next = { outcome_at(outcomes, 0), outcome_at(outcomes, 0) },
		.decoder_site = key->decoder_site,
		.category = key->category,
		.unit = key->unit,
		.gap = key->gap,
		.reason = key->reason,
		.kernel = key->kernel,
		.site = key->site,
		.access = key->access,
	};
	if (!*first)
		*first = outcomes->count;
	else if (map_set(&outcomes->index, where, manner_of(key), outcomes->count))
		return NULL;
	return describe(worker, outcome) ? NULL : outcome;
}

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
	const struct site_sum *site;
	struct outcome key;

	if (is_outcome_of(before->next[1], insn))
		return link_next(before, before->next[1]);

	key = (struct outcome){ .decoder_site = insn->site,
				.category = insn->category,
				.gap = before->next_gap,
				.kernel = before->kernel,
				.site = worker_site(worker, insn->site),
				.access = NO_INDEX };
	if (key.site == NO_INDEX)
		return NULL;
	site = &worker->site_sums.sites.items[key.site];
	key.unit = (u8)unit_of(site, insn->category);
	key.reason = (u8)reason_of(site, &key);
	return link_next(before, find_outcome(worker, &key));
}

/* The trace does not say which counter held a wait, and before gfx12 LDS shares one with SMEM. */
static enum reason reason_of_wait(const struct worker *worker, const struct wave_past *past,
				  u32 counters, u64 end)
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

/* @outcome is how this wait went last time. Gives how it goes now, or NULL without memory. */
static struct outcome *take_wait(struct worker *worker, struct wave_past *past,
				 struct outcome *before, struct outcome *outcome,
				 struct insn_note *note)
{
	const struct wait_effect *wait = &worker->site_sums.sites.items[outcome->site].waits;
	const struct issued_access *critical;
	enum reason reason;
	struct outcome key;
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
	key = *outcome;
	key.reason = (u8)reason;
	key.access = access;
	return link_next(before, find_outcome(worker, &key));
}

static void take_access(struct wave_past *past, const struct outcome *outcome, u64 issue)
{
	in_flight_raise(&past->in_flight, &outcome->raises, outcome->site, issue);
	if (outcome->category == CATEGORY_LDS)
		past->lds_issue = issue + 1;
	else if (outcome->category == CATEGORY_SMEM)
		past->smem_issue = issue + 1;
}

/* Unlike vec_extend(), this seldom clears what is about to be filled in. */
static struct wave_insn *extend_history(struct traced_wave *wave, u32 count)
{
	if (wave->history.capacity - wave->history.count < count)
		return vec_extend(&wave->history, count);
	wave->history.count += count;
	return wave->history.items + wave->history.count - count;
}

int classify(struct worker *worker, struct traced_wave *wave, struct wave_past *past,
	     const struct trace_insn *restrict insns, u32 count, struct insn_note *notes)
{
	struct wave_insn *out = extend_history(wave, count);
	struct outcome *before = wave->last;
	struct insn_note *note = notes;
	u32 step = BIT(worker->step_shift);
	u64 first_cycle = worker->first_cycle,
	    cycles = worker->end_cycle - min(first_cycle, worker->end_cycle);
	u64 reached = wave->reached;
	struct cost sum = { 0 };

	if (!out)
		return -ENOMEM;
	for (const struct trace_insn *insn = insns; insn < insns + count; insn++) {
		u64 issue = insn->time + insn->stall, end = issue + step,
		    begin = max(insn->time, reached);
		u32 cost = max(insn->duration - insn->stall, step);
		struct outcome *outcome = before->next[0];

		if (unlikely(!is_outcome_of(outcome, insn)) &&
		    !(outcome = follow(worker, before, insn)))
			return -ENOMEM;
		if (!outcome->is_plain) {
			*note = (struct insn_note){ .index = (u32)(insn - insns),
						    .time = insn->time,
						    .end = insn->time + insn->duration,
						    .before = before,
						    .reached_before = reached };
			if (outcome->unit < PIPE_UNITS) {
				take_access(past, outcome, issue);
			} else {
				end = note->end;
				cost = 0;
			}
			if (outcome->unit == UNIT_WAIT &&
			    !(outcome = take_wait(worker, past, before, outcome, note)))
				return -ENOMEM;
			note += outcome->needs_note;
		}
		reached = max(reached, end);
		*out++ = (struct wave_insn){ issue, reached, (u32)(reached - begin),
					     outcome->matrix_cycles ?: cost, outcome };
		before = outcome;

		if (unlikely(!outcome->selected || insn->time - first_cycle >= cycles))
			continue;
		outcome->hits++;
		outcome->stall += insn->stall;
		outcome->latency += insn->duration;
		outcome->idle += insn->idle;
		sum.hits++;
		sum.stall += insn->stall;
		sum.latency += insn->duration;
		sum.idle += insn->idle;
	}
	cost_add(&dispatch_at(worker, wave->dispatch)->cost, &sum);
	wave->last = before;
	wave->reached = reached;
	wave->last_issue = out[-1].issue;
	return (int)(note - notes);
}

int classify_begin(struct worker *worker, struct traced_wave *wave, struct wave_past *past)
{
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
