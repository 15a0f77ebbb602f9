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
static const u16 usual_latency[REASON_COUNT] = {
	[REASON_WAIT_LOAD] = 512, [REASON_WAIT_STORE] = 512, [REASON_WAIT_SCALAR] = 128,
	[REASON_WAIT_LDS] = 64,	  [REASON_WAIT_EXPORT] = 32, [REASON_WAIT_OTHER] = 32,
};

/* In order of precedence, for a wait whose accesses are not known. */
static const struct {
	enum wait_counter counter;
	enum reason reason;
} counter_reasons[] = {
	{ WAIT_LOAD, REASON_WAIT_LOAD },     { WAIT_SAMPLE, REASON_WAIT_LOAD },
	{ WAIT_BVH, REASON_WAIT_LOAD },	     { WAIT_STORE, REASON_WAIT_STORE },
	{ WAIT_SCALAR, REASON_WAIT_SCALAR }, { WAIT_LDS, REASON_WAIT_LDS },
	{ WAIT_EXPORT, REASON_WAIT_EXPORT },
};

static enum reason reason_of_counters(u32 counters)
{
	for (size_t i = 0; i < ARRAY_SIZE(counter_reasons); i++) {
		if (counters & BIT(counter_reasons[i].counter))
			return counter_reasons[i].reason;
	}
	return REASON_WAIT_OTHER;
}

static enum reason reason_of_access(const struct wait_effect *access, enum wait_counter counter)
{
	switch (access->space) {
	case SPACE_SCALAR:
		return REASON_WAIT_SCALAR;
	case SPACE_MESSAGE:
		return REASON_WAIT_OTHER;
	case SPACE_LDS:
		return REASON_WAIT_LDS;
	default:
		if (counter == WAIT_LOAD && access->kind == ACCESS_STORE)
			return REASON_WAIT_STORE;
		return reason_of_counters(BIT(counter));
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
			(struct access){ site, issued, (u8)reason_of_access(effect, counter) };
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
static enum reason likeliest_reason(const struct finished *finished, u32 end)
{
	enum reason best = REASON_COUNT;
	u64 best_age = 0;

	for (u32 i = 0; i < finished->count; i++) {
		enum reason reason = finished->accesses[i].reason;
		u64 age = end - finished->accesses[i].issued;

		if (best == REASON_COUNT ||
		    age * usual_latency[best] <= best_age * usual_latency[reason]) {
			best = reason;
			best_age = age;
		}
	}
	return best;
}

/* Divides @share evenly among the accesses of @reason; the later ones get what is left over. */
static int blame_accesses(struct site_sums *site_sums, u32 wait, const struct finished *finished,
			  enum reason reason, struct share share)
{
	u32 left = 0;

	for (u32 i = 0; i < finished->count; i++)
		left += finished->accesses[i].reason == reason;
	for (u32 i = 0; left; i++) {
		struct share part;

		if (finished->accesses[i].reason != reason)
			continue;
		part = (struct share){ share.cycles / left, share.exposed / left,
				       share.samples / left };
		share = (struct share){ share.cycles - part.cycles, share.exposed - part.exposed,
					share.samples - part.samples };
		left--;
		if ((part.cycles || part.samples) &&
		    site_sums_blame(site_sums, wait, finished->accesses[i].site, &part))
			return -ENOMEM;
	}
	return 0;
}

static enum reason stall_reason(enum insn_class class)
{
	switch (class) {
	case INSN_MATRIX:
		return REASON_STALL_MATRIX;
	case INSN_FLAT:
	case INSN_VMEM:
		return REASON_STALL_MEMORY;
	case INSN_LDS:
		return REASON_STALL_LDS;
	case INSN_SMEM:
		return REASON_STALL_SCALAR;
	case INSN_EXPORT:
		return REASON_WAIT_EXPORT;
	case INSN_WAIT:
	case INSN_OPTIONAL:
	case INSN_CONTROL:
		return REASON_WAIT_OTHER;
	default:
		return REASON_STALL_ALU;
	}
}

/* Without the code, the hardware's category has to do. */
static enum reason reason_of_category(enum trace_category category)
{
	switch (category) {
	case CATEGORY_SMEM:
		return REASON_STALL_SCALAR;
	case CATEGORY_VMEM:
	case CATEGORY_FLAT:
	case CATEGORY_BVH:
		return REASON_STALL_MEMORY;
	case CATEGORY_LDS:
		return REASON_STALL_LDS;
	case CATEGORY_IMMED:
	case CATEGORY_CONTEXT:
	case CATEGORY_MESSAGE:
		return REASON_WAIT_UNKNOWN;
	default:
		return REASON_STALL_ALU;
	}
}

static bool is_barrier(const struct insn *insn)
{
	return insn->class == INSN_BARRIER || (insn->flags & INSN_BARRIER_WAIT);
}

/* The reason that takes all of an instruction's time, or REASON_COUNT. */
static enum reason sole_reason(const struct insn *insn)
{
	if (is_barrier(insn))
		return REASON_BARRIER;
	return insn->class == INSN_END ? REASON_ENDING : REASON_COUNT;
}

static enum reason reason_of_stall(const struct site_sum *site, const struct trace_insn *insn,
				   const struct finished *finished, bool after_barrier)
{
	bool is_sleep = site->insn.class == INSN_WAIT && !site->waits.awaits;

	if (finished->count)
		return likeliest_reason(finished, (u32)insn->time + insn->duration);
	if (after_barrier && insn->category == CATEGORY_IMMED && !is_sleep)
		return REASON_BARRIER;
	if (site->insn.class != INSN_INVALID)
		return stall_reason(site->insn.class);
	return reason_of_category(insn->category);
}

/*
 * On gfx10 and gfx11 s_barrier itself is short, and the wait shows as the next instruction's idle
 * time, or as its stall if it is a wait too.
 */
static int enter_insn(struct site_sums *site_sums, u32 index, const struct trace_insn *insn,
		      const struct finished *finished, bool after_barrier)
{
	const struct site_sum *site = &site_sums->sites.items[index];
	struct breakdown *reasons = site->reasons ?: site_sums_reasons(site_sums, index);
	enum reason reason = sole_reason(&site->insn);
	struct share held = { .cycles = insn->duration, .exposed = insn->exposed };

	if (unlikely(!reasons))
		return -ENOMEM;
	reasons->of[after_barrier ? REASON_BARRIER : REASON_IDLE].cycles += insn->idle;
	if (reason == REASON_COUNT && insn->stall < insn->duration) {
		held.cycles = insn->stall;
		held.exposed = insn->stall ? (u64)insn->exposed * insn->stall / insn->duration : 0;
		reasons->of[REASON_EXECUTING].cycles += insn->duration - held.cycles;
		reasons->of[REASON_EXECUTING].exposed += insn->exposed - held.exposed;
	}
	if (!held.cycles)
		return 0;

	if (reason == REASON_COUNT)
		reason = reason_of_stall(site, insn, finished, after_barrier);
	share_add(&reasons->of[reason], &held);
	return blame_accesses(site_sums, index, finished, reason, held);
}

int explain_insn(struct site_sums *site_sums, struct wave_history *history, u32 index,
		 const struct trace_insn *insn, bool counts)
{
	struct site_sum *site = &site_sums->sites.items[index];
	bool after_barrier = history->after_barrier;
	struct finished finished;

	await_counters(history, &site->waits, &finished);
	raise_counters(history, &site->waits, index, (u32)insn->time + insn->stall);
	history->after_barrier = site->insn.class == INSN_BARRIER;
	if (!counts)
		return 0;
	site->taken += insn->category == CATEGORY_JUMP;
	return enter_insn(site_sums, index, insn, &finished, after_barrier);
}

/* REASON_COUNT for a wave that waits on its counters. */
static enum reason reason_of_sample(const struct site_sum *site, const struct sample *sample)
{
	static const u8 reasons[NOT_ISSUED_COUNT] = {
		[NOT_ISSUED_NONE] = REASON_UNKNOWN,
		[NOT_ISSUED_NO_INSTRUCTION_AVAILABLE] = REASON_FETCH,
		[NOT_ISSUED_ALU_DEPENDENCY] = REASON_DEPENDENCY,
		[NOT_ISSUED_WAITCNT] = REASON_COUNT,
		[NOT_ISSUED_INTERNAL_INSTRUCTION] = REASON_INTERNAL,
		[NOT_ISSUED_BARRIER_WAIT] = REASON_BARRIER,
		[NOT_ISSUED_ARBITER_NOT_WIN] = REASON_ARBITRATION,
		[NOT_ISSUED_OTHER_WAIT] = REASON_WAIT_OTHER,
		[NOT_ISSUED_SLEEP_WAIT] = REASON_SLEEP,
	};

	/* With only a PC, the instruction there is all that tells. */
	if (!(sample->fields & SAMPLE_HAS_ISSUE)) {
		if (sole_reason(&site->insn) != REASON_COUNT)
			return sole_reason(&site->insn);
		return site->waits.awaits && site->insn.class != INSN_VALU ? REASON_COUNT
									   : REASON_UNKNOWN;
	}
	if (sample->issued)
		return REASON_EXECUTING;
	if (sample->reason == NOT_ISSUED_ARBITER_WIN_EX_STALL)
		return site->insn.class ? stall_reason(site->insn.class) : REASON_STALL_PIPE;
	return sample->reason < NOT_ISSUED_COUNT ? reasons[sample->reason] : REASON_UNKNOWN;
}

int explain_sample(struct site_sums *site_sums, u32 index, const struct sample *sample)
{
	struct site_sum *site = &site_sums->sites.items[index];
	struct breakdown *reasons = site_sums_reasons(site_sums, index);
	enum reason reason = reason_of_sample(site, sample);

	if (!reasons)
		return -ENOMEM;
	if (reason == REASON_COUNT)
		site->waiting_samples++;
	else
		reasons->of[reason].samples++;
	return 0;
}

static int charge_samples(struct site_sums *site_sums, u32 index, const struct finished *finished)
{
	struct site_sum *site = &site_sums->sites.items[index];
	struct share share = { .samples = site->waiting_samples };
	enum reason reason = site->waits.awaits ? reason_of_counters(site->waits.awaits)
						: REASON_WAIT_COUNTER;

	if (!share.samples)
		return 0;
	/* Nothing here has a time, so all are taken to be one cycle old, and the slowest wins. */
	if (finished->count)
		reason = likeliest_reason(finished, 1);
	site->reasons->of[reason].samples += share.samples;
	site->waiting_samples = 0;
	return blame_accesses(site_sums, index, finished, reason, share);
}

/* The accesses in @finished are named by their offsets from @entry, until this enters them. */
static int charge_walked(struct site_sums *site_sums, struct code_address entry,
			 struct code_address wait, struct finished *finished)
{
	u32 index = site_sums_find(site_sums, wait);

	if (index == NO_INDEX || !site_sums->sites.items[index].waiting_samples)
		return 0;
	for (struct access *access = finished->accesses;
	     access < finished->accesses + finished->count; access++) {
		access->site = site_sums_add(site_sums,
					     (struct code_address){ entry.object,
								    entry.vaddr + access->site });
		if (access->site == NO_INDEX)
			return -ENOMEM;
	}
	if (site_sums_examine(site_sums, wait) == NO_INDEX)
		return -ENOMEM;
	return charge_samples(site_sums, index, finished);
}

/* Only what is waited for is summed, so one sample far into a kernel takes little memory. */
static int walk_kernel(struct site_sums *site_sums, struct code_address entry, u64 last)
{
	struct code_address address = entry;
	struct wave_history history;
	struct finished finished;

	wave_history_reset(&history);
	while (address.vaddr <= last) {
		struct wait_effect waits;
		struct insn insn;

		if (!code_insn(site_sums->capture, site_sums->code, address, &insn, &waits) ||
		    insn.class == INSN_INVALID)
			break;
		await_counters(&history, &waits, &finished);
		raise_counters(&history, &waits, (u32)(address.vaddr - entry.vaddr), 0);
		if (charge_walked(site_sums, entry, address, &finished))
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
static int charge_waits(struct site_sums *site_sums, const struct code_address *waits, u32 count)
{
	struct code_address walked = { .object = NO_INDEX };
	struct finished nothing;

	nothing.count = 0;
	for (u32 i = 0; i < count; i++) {
		u32 index = site_sums_examine(site_sums, waits[i]);
		struct code_address kernel;

		if (index == NO_INDEX)
			return -ENOMEM;
		kernel = site_sums->sites.items[index].kernel;
		if (kernel.object != NO_INDEX && address_compare(kernel, walked) &&
		    kernel.vaddr != NO_SYMBOL_VADDR &&
		    waits[i].vaddr - kernel.vaddr < LONGEST_WALK) {
			walked = kernel;
			if (walk_kernel(site_sums, kernel, waits[i].vaddr))
				return -ENOMEM;
		}
		if (charge_samples(site_sums, index, &nothing))
			return -ENOMEM;
	}
	return 0;
}

int explain_waiting_samples(struct site_sums *site_sums)
{
	VEC(struct code_address) waits = { 0 };
	int result = 0;

	vec_for_each(site, &site_sums->sites) {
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
		result = charge_waits(site_sums, waits.items, waits.count);
	vec_free(&waits);
	return result;
}
