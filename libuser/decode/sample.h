/* SPDX-License-Identifier: MIT */
/* PC samples of every layout, as one structure, each traced to its process and code. */
#ifndef DECODE_SAMPLE_H
#define DECODE_SAMPLE_H

#include "code/cache.h"

/* Why a wave did not issue, in rocprofiler's order. */
enum stall_reason {
	REASON_NONE,
	REASON_NO_INSTRUCTION_AVAILABLE,
	REASON_ALU_DEPENDENCY,
	REASON_WAITCNT,
	REASON_INTERNAL_INSTRUCTION,
	REASON_BARRIER_WAIT,
	REASON_ARBITER_NOT_WIN,
	REASON_ARBITER_WIN_EX_STALL,
	REASON_OTHER_WAIT,
	REASON_SLEEP_WAIT,
	REASON_COUNT,
};

/* The groups of fields that a sample's source provides. */
enum sample_field {
	SAMPLE_HAS_PLACE = BIT(0), /* engine to slot */
	SAMPLE_HAS_ISSUE = BIT(1), /* issued, reason */
	SAMPLE_HAS_WAVE_COUNT = BIT(2),
};

struct sample {
	u32 fields;    /* enum sample_field */
	bool valid;    /* one that is not must be counted, and nothing else */
	u64 timestamp; /* on its source's clock */
	u64 pc;
	u64 exec_mask;
	u32 process; /* or NO_INDEX */
	struct code_address address;
	u8 engine, array, cu, simd, slot;
	bool issued;
	enum stall_reason reason;
	u8 wave_count;
};

typedef int sample_consumer(void *context, const struct sample *sample);

/* Stops if @consume gives anything but 0, and passes that on. */
int sample_for_each(const struct capture *capture, struct code_cache *code, u32 sample_set,
		    sample_consumer *consume, void *context, struct diag *diag);

const char *stall_reason_name(enum stall_reason reason);

#endif
