/* SPDX-License-Identifier: MIT */
/* Runs PM4 far enough to list what it does. It shares no definition with the library. */
#ifndef UNIT_RECORD_PM4_MACHINE_H
#define UNIT_RECORD_PM4_MACHINE_H

#include "base/bytes.h"
#include "base/vec.h"

#define BANK_ALL 0xe0000000

enum step_kind {
	STEP_WRITE, /* @value to @reg */
	STEP_READ,  /* @reg to memory */
	STEP_WAIT,  /* until the bits of @mask in @reg are clear (@value 0) or not (1) */
	STEP_EVENT, /* @value is its type */
	STEP_FLUSH, /* @value names the caches */
	STEP_STORE, /* to memory: @value, or a timestamp */
	STEP_OTHER, /* @value is the opcode */
};

struct step {
	enum step_kind kind;
	u32 bank; /* GRBM_GFX_INDEX at the time, whose own writes are not listed */
	u32 reg, value, mask;
	bool privileged;    /* written by COPY_DATA */
	bool resets_filter; /* bit 2 of the header */
};

struct steps {
	VEC(struct step) list;
};

/* Fails the test on a malformed stream, or one that leaves a bank selected. */
void pm4_run(const struct buffer *packets, struct steps *steps);

void step_describe(const struct step *step, struct buffer *text);

#endif
