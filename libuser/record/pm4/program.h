/* SPDX-License-Identifier: MIT */
/* The packets before and after a window's work, and the page to which they write their status. */
#ifndef RECORD_PM4_PROGRAM_H
#define RECORD_PM4_PROGRAM_H

#include "record/pm4/spm.h"

struct status_page {
	u32 phase;	 /* SQTRACE_PHASE() */
	u32 keep_idling; /* the host clears it to end a timed window early */
	u64 begin_timestamp, end_timestamp;
	struct trace_status engines[MAX_ENGINES];
	_Alignas(64) u8 scratch[PM4_IDLE_SCRATCH_BYTES];
};

#define status_address(page, field) ((page) + offsetof(struct status_page, field))

struct program {
	const struct sqtt_plan *sqtt; /* either may be NULL */
	const struct spm_plan *spm;
	u64 status_page;
	u32 window;
	u32 settle_packets; /* idle packets that outlast a register read by the module */
};

void program_emit_start(struct pm4 *pm4, const struct program *program);
void program_emit_stop(struct pm4 *pm4, const struct program *program);

#endif
