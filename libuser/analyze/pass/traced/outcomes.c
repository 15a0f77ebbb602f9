// SPDX-License-Identifier: MIT
/*
 * What is worked out once for each way in which an instruction runs: which unit executes it, and
 * what state the wave is in before and during it. Reasons, the top-down and every listing come
 * from this.
 */
#include "analyze/pass/traced/traced.h"
#include "base/bytes.h"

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

/* As far as the instruction alone tells. classify.c knows better for a wait on counters. */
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
	outcome->access_bytes = site->insn.access_bytes;
	outcome->raises = raised_by(worker, site, outcome->unit);
	outcome->notes = is_head > 0 ? NOTE_LOOP_HEAD : 0;
	if (outcome->access != NO_INDEX && outcome->state == BUCKET_WAIT_MEMORY &&
	    !(site->waits.awaits & BIT(WAIT_STORE)))
		outcome->notes |= NOTE_LOAD_WAIT;
	if (outcome->gap == BUCKET_BARRIER || outcome->state == BUCKET_BARRIER)
		outcome->notes |= NOTE_BARRIER;
	if (outcome->access != NO_INDEX && (worker->pass->parts & PROFILE_INDEX))
		outcome->notes |= NOTE_ANY_WAIT;
	outcome->is_notable = outcome->notes || outcome->raises.counters ||
			      (outcome->unit == UNIT_WAIT && site->waits.awaits) ||
			      outcome->category == CATEGORY_LDS ||
			      outcome->category == CATEGORY_SMEM;
	outcome->word_room = outcome->unit != UNIT_MATRIX && outcome->unit < PIPE_UNITS
				     ? WORD_STEPS - 1
				     : 0;
	outcome->way = (struct insn_way){
		.queued = outcome->unit == UNIT_MATRIX ? site->insn.matrix_cycles : 0,
		.pipe = outcome->unit < PIPE_UNITS ? outcome->unit : UNIT_MATRIX,
		.is_plain = outcome->selected && !is_passive(outcome->gap) &&
			    !is_passive(outcome->state),
	};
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

static void forget_outcomes(struct outcomes *outcomes)
{
	vec_for_each(block, &outcomes->blocks)
		free(*block);
	vec_free(&outcomes->blocks);
	map_free(&outcomes->index);
	outcomes->count = 0;
}

int outcomes_retire(struct worker *worker)
{
	struct outcomes *outcomes = &worker->outcomes;

	for (u32 i = 1; i <= outcomes->count; i++) {
		struct outcome *outcome = outcome_at(outcomes, i);

		worker->site_sums.sites.items[outcome->site].first_outcome = 0;
		/* What is the same in all takes no room. */
		outcome->next[0] = outcome->next[1] = NULL;
		outcome->decoder_site = 0;
		if (compact_add(&outcomes->retired, *outcome))
			return -ENOMEM;
	}
	forget_outcomes(outcomes);
	return compact_status(&outcomes->retired);
}

void outcomes_free(struct outcomes *outcomes)
{
	forget_outcomes(outcomes);
	compact_free(&outcomes->retired);
}

/* With its kernel and site, this tells an outcome from all others. */
static u64 manner_of(const struct outcome *outcome)
{
	const u8 kinds[] = { outcome->category, outcome->unit, outcome->gap, outcome->reason };

	return (u64)outcome->access << 32 | get_le32(kinds);
}

struct outcome *find_outcome(struct worker *worker, const struct outcome *key)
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

struct outcome *outcome_after(struct worker *worker, const struct outcome *before,
			      const struct trace_insn *insn)
{
	struct outcome key = { .decoder_site = insn->site,
			       .category = insn->category,
			       .gap = before->next_gap,
			       .kernel = before->kernel,
			       .site = worker_site(worker, insn->site),
			       .access = NO_INDEX };
	const struct site_sum *site;

	if (key.site == NO_INDEX)
		return NULL;
	site = &worker->site_sums.sites.items[key.site];
	key.unit = (u8)unit_of(site, insn->category);
	key.reason = (u8)reason_of(site, &key);
	return find_outcome(worker, &key);
}
