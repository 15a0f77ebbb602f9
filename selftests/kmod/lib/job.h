/* SPDX-License-Identifier: MIT */
/* The least PM4 that starts and stops the trace units, and what it leaves in their registers. */
#ifndef KMOD_JOB_H
#define KMOD_JOB_H

#include "client.h"

#define SPM_STATE_MASK 0xf0
#define SPM_STATE_COUNTING 0x10

/* Byte offsets, kept apart from the module's so that a wrong one there is caught. */
struct sqtt_layout {
	uint32_t gc_major;
	uint32_t base, base_high, size, mask, write_pointer, counter, control, status;
	uint32_t size_shift;
	bool keeps_write_pointer;
	uint32_t control_on, control_mode, status_busy;
	uint32_t events, events_on, events_off;
	uint32_t clock_inhibit;
};

const struct sqtt_layout *job_layout(const struct client *client);
/* These differ from engine to engine, so that a read of the wrong bank shows. */
uint32_t job_size_value(const struct client *client, uint32_t engine);
uint32_t job_mask_value(const struct client *client, uint32_t engine);

/* Fills the client's command buffer, and returns the length in bytes. */
uint32_t job_write(const struct client *client, enum job_kind kind, uint32_t units);

#endif
