// SPDX-License-Identifier: MIT
/* Why a sampled wave was not issuing, and for one that was waiting, which access it waited for. */
#include "analyze/pass/in_flight.h"
#include "analyze/pass/pass.h"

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

/* The reason that takes all of an instruction's time, or REASON_COUNT. */
static enum reason sole_reason(const struct insn *insn)
{
	if (insn->class == INSN_BARRIER || (insn->flags & INSN_BARRIER_WAIT))
		return REASON_BARRIER;
	return insn->class == INSN_END ? REASON_ENDING : REASON_COUNT;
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
	enum reason reason = reason_of_sample(site, sample);

	if (reason != REASON_COUNT)
		return site_sums_explain(site_sums, index, reason, &(struct share){ .samples = 1 });
	site->waiting_samples++;
	return 0;
}

/* @critical names its access by the offset from @entry, and may be NULL. */
static int charge_samples(struct site_sums *site_sums, u32 index, struct code_address entry,
			  const struct issued_access *critical)
{
	struct site_sum *site = &site_sums->sites.items[index];
	struct share share = { .samples = site->waiting_samples };
	enum reason reason = site->waits.awaits ? reason_of_counters(site->waits.awaits)
						: REASON_WAIT_COUNTER;
	u32 access;

	if (!share.samples)
		return 0;
	if (site_sums_explain(site_sums, index, critical ? critical->reason : reason, &share))
		return -ENOMEM;
	site->waiting_samples = 0;
	if (!critical)
		return 0;
	entry.vaddr += critical->site;
	access = site_sums_add(site_sums, entry);
	return access == NO_INDEX ? -ENOMEM : site_sums_blame(site_sums, index, access, &share);
}

/* Samples have no order in time, so of the accesses that a wait retires the slowest kind is blamed. */
static const struct issued_access *slowest_access(const struct in_flight *in_flight,
						  const struct wait_effect *wait)
{
	static const u8 states[] = { BUCKET_WAIT_MEMORY, BUCKET_WAIT_SCALAR, BUCKET_WAIT_LDS,
				     BUCKET_NOP };
	const struct issued_access *critical = NULL;

	for (size_t i = 0; !critical && i < ARRAY_SIZE(states); i++)
		critical = in_flight_critical(in_flight, wait, states[i]);
	return critical;
}

/* Reads a kernel straight on, up to the wait at @last. Only what is waited for becomes a site. */
static int walk_kernel(struct site_sums *site_sums, struct code_address entry, u64 last)
{
	struct in_flight in_flight = { 0 };
	struct insn insn;

	for (struct code_address address = entry; address.vaddr <= last;
	     address.vaddr += insn.length) {
		u32 index = site_sums_find(site_sums, address),
		    offset = (u32)(address.vaddr - entry.vaddr);
		struct wait_effect waits;
		struct raises raises;

		if (!code_insn(site_sums->capture, site_sums->code, address, &insn, &waits) ||
		    insn.class == INSN_INVALID)
			break;
		if (index != NO_INDEX &&
		    (site_sums_examine(site_sums, address) == NO_INDEX ||
		     charge_samples(site_sums, index, entry, slowest_access(&in_flight, &waits))))
			return -ENOMEM;
		raises = raises_of(&waits);
		in_flight_retire(&in_flight, &waits);
		in_flight_raise(&in_flight, &raises, offset, offset);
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
		if (charge_samples(site_sums, index, kernel, NULL))
			return -ENOMEM;
	}
	return 0;
}

int explain_waiting_samples(struct site_sums *site_sums)
{
	VEC(struct code_address) waits = { 0 };
	int result = 0;

	vec_for_each(site, &site_sums->sites) {
		if (!result && site->waiting_samples)
			result = vec_add(&waits, site->address);
	}
	vec_sort(&waits, compare_descending);
	if (!result)
		result = charge_waits(site_sums, waits.items, waits.count);
	vec_free(&waits);
	return result;
}
