/* SPDX-License-Identifier: MIT */
/*
 * A wave counts its outstanding memory operations, and a wait instruction holds it until a counter
 * has fallen to a threshold. This says what an instruction does to those counters.
 */
#ifndef CODE_ISA_WAIT_H
#define CODE_ISA_WAIT_H

#include "capture/target.h"

enum wait_counter {
	WAIT_LOAD,   /* vmcnt, which on gfx9 counts stores too; loadcnt on gfx12 */
	WAIT_STORE,  /* vscnt from gfx10; storecnt on gfx12 */
	WAIT_LDS,    /* lgkmcnt, which counts scalar accesses and messages too; dscnt on gfx12 */
	WAIT_EXPORT, /* expcnt */
	WAIT_SCALAR, /* gfx12's kmcnt */
	WAIT_SAMPLE, /* gfx12's samplecnt */
	WAIT_BVH,    /* gfx12's bvhcnt */
	WAIT_COUNTER_COUNT,
};

enum access_space {
	SPACE_NONE,
	SPACE_GLOBAL,
	SPACE_SCRATCH,
	SPACE_FLAT, /* global, scratch or LDS: only the address tells */
	SPACE_BUFFER,
	SPACE_IMAGE,
	SPACE_LDS,
	SPACE_SCALAR,
	SPACE_MESSAGE,
	SPACE_EXPORT,
	SPACE_COUNT,
};

enum access_kind {
	ACCESS_OTHER, /* cache control, lane shuffles, messages, clocks */
	ACCESS_LOAD,
	ACCESS_STORE,
	ACCESS_ATOMIC,
	ACCESS_KIND_COUNT,
};

/* @raises and @awaits are masks, with a bit for each enum wait_counter. */
struct wait_effect {
	u8 space;  /* enum access_space */
	u8 kind;   /* enum access_kind */
	u8 raises; /* the counters that it adds one to */
	u8 awaits;
	u8 thresholds[WAIT_COUNTER_COUNT]; /* for each of @awaits, how many may stay outstanding */
};

/* A wait that adds a register to its threshold is taken at its immediate, the strictest case. */
struct wait_effect isa_wait_effect(const struct target *target, const u8 *bytes, size_t size);

#endif
