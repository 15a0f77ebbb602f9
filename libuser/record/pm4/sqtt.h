/* SPDX-License-Identifier: MIT */
/* The packets that start and stop thread tracing. */
#ifndef RECORD_PM4_SQTT_H
#define RECORD_PM4_SQTT_H

#include "record/pm4/pm4.h"

/* The most shader engines that the module can watch. */
#define MAX_ENGINES 8

#define for_each_engine(engine, mask)                            \
	for (u32 engine = 0; (engine) < MAX_ENGINES; (engine)++) \
		if ((mask)&BIT(engine))

/* The tokens that can be turned off. Waves' starts and ends are always traced. */
enum token_class {
	TOKENS_INSTRUCTIONS,
	TOKENS_EXECUTION, /* when the ALUs and memory units executed instructions */
	TOKENS_READINESS,
	TOKENS_REGISTERS, /* shader addresses and markers */
	TOKENS_EVENTS,
	TOKEN_CLASS_COUNT,
};

#define ALL_TOKEN_CLASSES (BIT(TOKEN_CLASS_COUNT) - 1)
#define DETAIL_TOKEN_CLASSES (BIT(TOKENS_INSTRUCTIONS) | BIT(TOKENS_EXECUTION))

#define SQTT_PAGE_SIZE KIB(4)
#define SQTT_MAX_BUFFER_SIZE GIB(2)

struct sqtt_engine {
	u64 address;
	u32 tokens; /* a bit for each token_class */
	u32 array;
	u32 cu; /* a workgroup processor on RDNA */
};

struct sqtt_plan {
	u32 engine_mask;
	struct sqtt_engine engines[MAX_ENGINES];
	u64 buffer_size;
	u32 simd; /* on RDNA; gfx9 traces all four */
	bool all_processes;
	bool compute_only; /* the GPU has no graphics pipeline */
	bool bad_finish;   /* see sqtt_has_bad_finish() */
};

/* Whether the FINISH bits of the chip's status may never change, so that nothing may wait on them. */
bool sqtt_has_bad_finish(const struct target *target);

/* Picks the CU to trace in detail: @wanted, or the usual one for NO_INDEX. False if fused off. */
bool sqtt_choose_cu(struct sqtt_engine *plan, const struct device *device, u32 engine, u32 wanted);

/* Keeps the clocks ungated and wave events flowing. The counters need this too, with no @plan. */
void sqtt_emit_wake(struct pm4 *pm4, const struct sqtt_plan *plan);
void sqtt_emit_sleep(struct pm4 *pm4, const struct sqtt_plan *plan);

void sqtt_emit_start(struct pm4 *pm4, const struct sqtt_plan *plan);

/* Leaves each engine's registers in the struct trace_status[MAX_ENGINES] at @statuses. */
void sqtt_emit_stop(struct pm4 *pm4, const struct sqtt_plan *plan, u64 statuses);

#endif
