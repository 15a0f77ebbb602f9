// SPDX-License-Identifier: MIT
#include <linux/sqtrace.h>

#include "record/pm4/program.h"

static void set_phase(struct pm4 *pm4, const struct program *program, u32 phase)
{
	pm4_store(pm4, status_address(program->status_page, phase),
		  SQTRACE_PHASE(program->window, phase));
}

static void settle(struct pm4 *pm4, const struct program *program)
{
	pm4_idle(pm4, status_address(program->status_page, scratch), program->settle_packets);
}

void program_emit_start(struct pm4 *pm4, const struct program *program)
{
	pm4_preamble(pm4);
	set_phase(pm4, program, SQTRACE_PHASE_STARTING);
	settle(pm4, program);
	pm4_drain(pm4);

	sqtt_emit_wake(pm4, program->sqtt);
	if (program->spm)
		spm_emit_setup(pm4, program->spm);
	if (program->sqtt)
		sqtt_emit_start(pm4, program->sqtt);
	if (program->spm)
		spm_emit_start(pm4);

	set_phase(pm4, program, SQTRACE_PHASE_RUNNING);
	pm4_store_timestamp(pm4, status_address(program->status_page, begin_timestamp));
	pm4_pad(pm4);
}

void program_emit_stop(struct pm4 *pm4, const struct program *program)
{
	pm4_drain(pm4);
	set_phase(pm4, program, SQTRACE_PHASE_STOPPING);
	settle(pm4, program);
	pm4_store_timestamp(pm4, status_address(program->status_page, end_timestamp));

	if (program->spm)
		spm_emit_stop(pm4);
	if (program->sqtt)
		sqtt_emit_stop(pm4, program->sqtt, status_address(program->status_page, engines));
	if (program->spm) {
		spm_emit_reset(pm4);
		/* The RLC, which writes the counter ring, goes on for a while after the reset. */
		settle(pm4, program);
	}
	sqtt_emit_sleep(pm4, program->sqtt);

	pm4_drain(pm4);
	set_phase(pm4, program, SQTRACE_PHASE_IDLE);
	pm4_pad(pm4);
}
