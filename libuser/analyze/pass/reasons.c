// SPDX-License-Identifier: MIT
#include <string.h>

#include "analyze/pass/reasons.h"

/* Reading straight on is for kernels, not for a file that claims a gigabyte of code. */
#define LONGEST_WALK MIB(16)

/* What a wait instruction saw finish. */
struct finished {
	struct access accesses[WAIT_COUNTER_COUNT * MOST_IN_FLIGHT];
	u32 count;
};

/* Rough latencies, in cycles. Only their ratios matter. */
static const u16 usual_latency[CAUSE_COUNT] = {
	[CAUSE_WAIT_LOAD] = 512, [CAUSE_WAIT_STORE] = 512, [CAUSE_WAIT_SCALAR] = 128,
	[CAUSE_WAIT_LDS] = 64,	 [CAUSE_WAIT_EXPORT] = 32, [CAUSE_WAIT_OTHER] = 32,
};

/* In order of precedence, for a wait whose accesses are not known. */
static const struct {
	enum wait_counter counter;
	enum cause cause;
} counter_causes[] = {
	{ WAIT_LOAD, CAUSE_WAIT_LOAD },	    { WAIT_SAMPLE, CAUSE_WAIT_LOAD },
	{ WAIT_BVH, CAUSE_WAIT_LOAD },	    { WAIT_STORE, CAUSE_WAIT_STORE },
	{ WAIT_SCALAR, CAUSE_WAIT_SCALAR }, { WAIT_LDS, CAUSE_WAIT_LDS },
	{ WAIT_EXPORT, CAUSE_WAIT_EXPORT },
};

static enum cause cause_of_counters(u32 counters)
{
	for (size_t i = 0; i < ARRAY_SIZE(counter_causes); i++) {
		if (counters & BIT(counter_causes[i].counter))
			return counter_causes[i].cause;
	}
	return CAUSE_WAIT_OTHER;
}

static enum cause cause_of_access(const struct wait_effect *access, enum wait_counter counter)
{
	switch (access->space) {
	case SPACE_SCALAR:
		return CAUSE_WAIT_SCALAR;
	case SPACE_MESSAGE:
		return CAUSE_WAIT_OTHER;
	case SPACE_LDS:
		return CAUSE_WAIT_LDS;
	default:
		if (counter == WAIT_LOAD && access->kind == ACCESS_STORE)
			return CAUSE_WAIT_STORE;
		return cause_of_counters(BIT(counter));
	}
}

void wave_history_reset(struct wave_history *history)
{
	memset(history->oldest, 0, sizeof(history->oldest));
	memset(history->count, 0, sizeof(history->count));
	history->after_barrier = false;
}

static struct access take_oldest(struct wave_history *history, enum wait_counter counter)
{
	u8 oldest = history->oldest[counter];

	history->oldest[counter] = (u8)((oldest + 1) % MOST_IN_FLIGHT);
	history->count[counter]--;
	return history->in_flight[counter][oldest];
}

static void raise_counters(struct wave_history *history, const struct wait_effect *effect, u32 site,
			   u32 issued)
{
	for (u32 counters = effect->raises; counters; counters &= counters - 1) {
		enum wait_counter counter = (enum wait_counter)__builtin_ctz(counters);

		if (history->count[counter] == MOST_IN_FLIGHT)
			take_oldest(history, counter);
		history->in_flight[counter][(history->oldest[counter] + history->count[counter]++) %
					    MOST_IN_FLIGHT] =
			(struct access){ site, issued, (u8)cause_of_access(effect, counter) };
	}
}

static void await_counters(struct wave_history *history, const struct wait_effect *wait,
			   struct finished *finished)
{
	finished->count = 0;
	for (u32 counters = wait->awaits; counters; counters &= counters - 1) {
		enum wait_counter counter = (enum wait_counter)__builtin_ctz(counters);

		while (history->count[counter] > wait->thresholds[counter])
			finished->accesses[finished->count++] = take_oldest(history, counter);
	}
}

/*
 * A trace does not say which access ended a wait. The likeliest is the one that had been in flight
 * for the least part of its usual latency.
 */
static enum cause likeliest_cause(const struct finished *finished, u32 end)
{
	enum cause best = CAUSE_COUNT;
	u64 best_age = 0;

	for (u32 i = 0; i < finished->count; i++) {
		enum cause cause = finished->accesses[i].cause;
		u64 age = end - finished->accesses[i].issued;

		if (best == CAUSE_COUNT ||
		    age * usual_latency[best] <= best_age * usual_latency[cause]) {
			best = cause;
			best_age = age;
		}
	}
	return best;
}

/* Divides @share evenly among the accesses of @cause; the later ones get what is left over. */
static int blame_accesses(struct ledger *ledger, u32 wait, const struct finished *finished,
			  enum cause cause, struct share share)
{
	u32 left = 0;

	for (u32 i = 0; i < finished->count; i++)
		left += finished->accesses[i].cause == cause;
	for (u32 i = 0; left; i++) {
		struct share part;

		if (finished->accesses[i].cause != cause)
			continue;
		part = (struct share){ share.cycles / left, share.exposed / left,
				       share.samples / left };
		share = (struct share){ share.cycles - part.cycles, share.exposed - part.exposed,
					share.samples - part.samples };
		left--;
		if ((part.cycles || part.samples) &&
		    ledger_blame(ledger, wait, finished->accesses[i].site, &part))
			return -ENOMEM;
	}
	return 0;
}

static enum cause stall_cause(enum insn_class class)
{
	switch (class) {
	case INSN_MATRIX:
		return CAUSE_STALL_MATRIX;
	case INSN_FLAT:
	case INSN_VMEM:
		return CAUSE_STALL_MEMORY;
	case INSN_LDS:
		return CAUSE_STALL_LDS;
	case INSN_SMEM:
		return CAUSE_STALL_SCALAR;
	case INSN_EXPORT:
		return CAUSE_WAIT_EXPORT;
	case INSN_WAIT:
	case INSN_OPTIONAL:
	case INSN_CONTROL:
		return CAUSE_WAIT_OTHER;
	default:
		return CAUSE_STALL_ALU;
	}
}

/* Without the code, the hardware's category has to do. */
static enum cause cause_of_category(enum trace_category category)
{
	switch (category) {
	case CATEGORY_SMEM:
		return CAUSE_STALL_SCALAR;
	case CATEGORY_VMEM:
	case CATEGORY_FLAT:
	case CATEGORY_BVH:
		return CAUSE_STALL_MEMORY;
	case CATEGORY_LDS:
		return CAUSE_STALL_LDS;
	case CATEGORY_IMMED:
	case CATEGORY_CONTEXT:
	case CATEGORY_MESSAGE:
		return CAUSE_WAIT_UNKNOWN;
	default:
		return CAUSE_STALL_ALU;
	}
}

static bool is_barrier(const struct insn *insn)
{
	return insn->class == INSN_BARRIER || (insn->flags & INSN_BARRIER_WAIT);
}

/* The cause that takes all of an instruction's time, or CAUSE_COUNT. */
static enum cause sole_cause(const struct insn *insn)
{
	if (is_barrier(insn))
		return CAUSE_BARRIER;
	return insn->class == INSN_END ? CAUSE_ENDING : CAUSE_COUNT;
}

static enum cause cause_of_stall(const struct ledger_site *site, const struct trace_row *row,
				 const struct finished *finished, bool after_barrier)
{
	bool is_sleep = site->insn.class == INSN_WAIT && !site->waits.awaits;

	if (finished->count)
		return likeliest_cause(finished, (u32)row->time + row->duration);
	if (after_barrier && row->category == CATEGORY_IMMED && !is_sleep)
		return CAUSE_BARRIER;
	if (site->insn.class != INSN_INVALID)
		return stall_cause(site->insn.class);
	return cause_of_category(row->category);
}

/*
 * On gfx10 and gfx11 a barrier's own row is short, and the wait shows as the next instruction's
 * idle time, or as its stall if it is a wait too.
 */
static int enter_row(struct ledger *ledger, u32 index, const struct trace_row *row,
		     const struct finished *finished, bool after_barrier)
{
	const struct ledger_site *site = &ledger->sites.items[index];
	struct breakdown *causes = site->causes ?: ledger_causes(ledger, index);
	enum cause cause = sole_cause(&site->insn);
	struct share held = { .cycles = row->duration, .exposed = row->exposed };

	if (unlikely(!causes))
		return -ENOMEM;
	causes->of[after_barrier ? CAUSE_BARRIER : CAUSE_IDLE].cycles += row->idle;
	if (cause == CAUSE_COUNT && row->stall < row->duration) {
		held.cycles = row->stall;
		held.exposed = row->stall ? (u64)row->exposed * row->stall / row->duration : 0;
		causes->of[CAUSE_EXECUTING].cycles += row->duration - held.cycles;
		causes->of[CAUSE_EXECUTING].exposed += row->exposed - held.exposed;
	}
	if (!held.cycles)
		return 0;

	if (cause == CAUSE_COUNT)
		cause = cause_of_stall(site, row, finished, after_barrier);
	share_add(&causes->of[cause], &held);
	return blame_accesses(ledger, index, finished, cause, held);
}

int explain_row(struct ledger *ledger, struct wave_history *history, u32 index,
		const struct trace_row *row, bool counts)
{
	struct ledger_site *site = &ledger->sites.items[index];
	bool after_barrier = history->after_barrier;
	struct finished finished;

	await_counters(history, &site->waits, &finished);
	raise_counters(history, &site->waits, index, (u32)row->time + row->stall);
	history->after_barrier = site->insn.class == INSN_BARRIER;
	if (!counts)
		return 0;
	site->taken += row->category == CATEGORY_JUMP;
	return enter_row(ledger, index, row, &finished, after_barrier);
}

/* CAUSE_COUNT for a wave that waits on its counters. */
static enum cause cause_of_sample(const struct ledger_site *site, const struct sample *sample)
{
	static const u8 causes[REASON_COUNT] = {
		[REASON_NONE] = CAUSE_UNKNOWN,
		[REASON_NO_INSTRUCTION_AVAILABLE] = CAUSE_FETCH,
		[REASON_ALU_DEPENDENCY] = CAUSE_DEPENDENCY,
		[REASON_WAITCNT] = CAUSE_COUNT,
		[REASON_INTERNAL_INSTRUCTION] = CAUSE_INTERNAL,
		[REASON_BARRIER_WAIT] = CAUSE_BARRIER,
		[REASON_ARBITER_NOT_WIN] = CAUSE_ARBITRATION,
		[REASON_OTHER_WAIT] = CAUSE_WAIT_OTHER,
		[REASON_SLEEP_WAIT] = CAUSE_SLEEP,
	};

	/* With only a PC, the instruction there is all that tells. */
	if (!(sample->fields & SAMPLE_HAS_ISSUE)) {
		if (sole_cause(&site->insn) != CAUSE_COUNT)
			return sole_cause(&site->insn);
		return site->waits.awaits && site->insn.class != INSN_VALU ? CAUSE_COUNT
									   : CAUSE_UNKNOWN;
	}
	if (sample->issued)
		return CAUSE_EXECUTING;
	if (sample->reason == REASON_ARBITER_WIN_EX_STALL)
		return site->insn.class ? stall_cause(site->insn.class) : CAUSE_STALL_PIPE;
	return sample->reason < REASON_COUNT ? causes[sample->reason] : CAUSE_UNKNOWN;
}

int explain_sample(struct ledger *ledger, u32 index, const struct sample *sample)
{
	struct ledger_site *site = &ledger->sites.items[index];
	struct breakdown *causes = ledger_causes(ledger, index);
	enum cause cause = cause_of_sample(site, sample);

	if (!causes)
		return -ENOMEM;
	if (cause == CAUSE_COUNT)
		site->waiting_samples++;
	else
		causes->of[cause].samples++;
	return 0;
}

static int charge_samples(struct ledger *ledger, u32 index, const struct finished *finished)
{
	struct ledger_site *site = &ledger->sites.items[index];
	struct share share = { .samples = site->waiting_samples };
	enum cause cause = site->waits.awaits ? cause_of_counters(site->waits.awaits)
					      : CAUSE_WAIT_COUNTER;

	if (!share.samples)
		return 0;
	/* Nothing here has a time, so all are taken to be one cycle old, and the slowest wins. */
	if (finished->count)
		cause = likeliest_cause(finished, 1);
	site->causes->of[cause].samples += share.samples;
	site->waiting_samples = 0;
	return blame_accesses(ledger, index, finished, cause, share);
}

/* The accesses in @finished are named by their offsets from @entry, until this enters them. */
static int charge_walked(struct ledger *ledger, struct code_address entry, struct code_address wait,
			 struct finished *finished)
{
	u32 index = ledger_find_site(ledger, wait);

	if (index == NO_INDEX || !ledger->sites.items[index].waiting_samples)
		return 0;
	for (struct access *access = finished->accesses;
	     access < finished->accesses + finished->count; access++) {
		access->site = ledger_site(
			ledger, (struct code_address){ entry.object, entry.vaddr + access->site });
		if (access->site == NO_INDEX)
			return -ENOMEM;
	}
	if (ledger_examined_site(ledger, wait) == NO_INDEX)
		return -ENOMEM;
	return charge_samples(ledger, index, finished);
}

/* Only what is waited for enters the ledger, so one sample far into a kernel takes little memory. */
static int walk_kernel(struct ledger *ledger, struct code_address entry, u64 last)
{
	struct code_address address = entry;
	struct wave_history history;
	struct finished finished;

	wave_history_reset(&history);
	while (address.vaddr <= last) {
		const struct target *target;
		size_t size;
		const u8 *bytes = code_bytes(ledger->capture, ledger->code, address, &size,
					     &target);
		struct insn insn = bytes ? isa_decode(target, bytes, size)
					 : (struct insn){ .class = INSN_INVALID };
		struct wait_effect waits;

		if (insn.class == INSN_INVALID)
			break;
		waits = isa_wait_effect(target, bytes, size);
		await_counters(&history, &waits, &finished);
		raise_counters(&history, &waits, (u32)(address.vaddr - entry.vaddr), 0);
		if (charge_walked(ledger, entry, address, &finished))
			return -ENOMEM;
		address.vaddr += insn.length;
	}
	return 0;
}

static int compare_descending(const void *a, const void *b)
{
	return address_compare(*(const struct code_address *)b, *(const struct code_address *)a);
}

/* The last wait of a kernel comes first, so that one walk settles them all. */
static int charge_waits(struct ledger *ledger, const struct code_address *waits, u32 count)
{
	struct code_address walked = { .object = NO_INDEX };
	struct finished nothing;

	nothing.count = 0;
	for (u32 i = 0; i < count; i++) {
		u32 index = ledger_examined_site(ledger, waits[i]);
		struct code_address kernel;

		if (index == NO_INDEX)
			return -ENOMEM;
		kernel = ledger->sites.items[index].kernel;
		if (kernel.object != NO_INDEX && address_compare(kernel, walked) &&
		    kernel.vaddr != NO_SYMBOL_VADDR &&
		    waits[i].vaddr - kernel.vaddr < LONGEST_WALK) {
			walked = kernel;
			if (walk_kernel(ledger, kernel, waits[i].vaddr))
				return -ENOMEM;
		}
		if (charge_samples(ledger, index, &nothing))
			return -ENOMEM;
	}
	return 0;
}

int explain_waiting_samples(struct ledger *ledger)
{
	VEC(struct code_address) waits = { 0 };
	int result = 0;

	vec_for_each(site, &ledger->sites) {
		if (!site->waiting_samples)
			continue;
		if (!vec_push(&waits)) {
			result = -ENOMEM;
			break;
		}
		*vec_last(&waits) = site->address;
	}
	vec_sort(&waits, compare_descending);
	if (!result)
		result = charge_waits(ledger, waits.items, waits.count);
	vec_free(&waits);
	return result;
}
