/* SPDX-License-Identifier: MIT */
/*
 * The streaming performance monitor: which counter lands in which word of a sample, and the
 * packets that set that up. A sample is a global segment, then one for each shader engine.
 */
#ifndef RECORD_PM4_SPM_H
#define RECORD_PM4_SPM_H

#include "capture/counter.h"
#include "record/pm4/sqtt.h"

#define SPM_MIN_INTERVAL 32
#define SPM_MAX_INTERVAL 65535

#define SPM_LINE_WORDS 16
#define SPM_MAX_SEGMENT_LINES 32
#define SPM_GLOBAL_SEGMENT MAX_ENGINES

struct spm_segment {
	u32 even_words, odd_words; /* in use, on the even and on the odd lines */
	u32 lines;
	u16 selects[SPM_MAX_SEGMENT_LINES][SPM_LINE_WORDS]; /* little-endian */
};

struct spm_write {
	u32 reg, value;
};

struct spm_plan {
	u32 interval;
	u64 address, ring_size;
	u32 wgps_per_side; /* see chip_wgps_per_side() */

	struct spm_segment segments[MAX_ENGINES + 1];
	u32 sample_lines;
	VEC(struct spm_write) writes;	   /* register writes that select each instance's events */
	VEC(struct counter_series) series; /* offsets are from the start of the ring */
};

/* The named counters that @generation has, a bit for each counter_id; none on gfx9. */
u32 spm_counters_of(enum generation generation);

/* Lays out every instance of @counters in @plan. The caller sets its first four fields. */
int spm_plan_counters(struct spm_plan *plan, const struct device *device, u32 counters,
		      struct diag *diag);
void spm_plan_free(struct spm_plan *plan);

u64 spm_ring_size(const struct spm_plan *plan, u64 samples);

/* Call it before each window, so that samples written and a wrap can be recognised. */
void spm_clear_ring(const struct spm_plan *plan, u8 *ring);

/* After a window, fills @set except its window and series. Its bytes are the used part of @ring. */
void spm_describe_ring(const struct spm_plan *plan, const u8 *ring, struct counter_set *set);

/* In this order, around the thread trace's start and stop. */
void spm_emit_setup(struct pm4 *pm4, const struct spm_plan *plan);
void spm_emit_start(struct pm4 *pm4);
void spm_emit_stop(struct pm4 *pm4);
void spm_emit_reset(struct pm4 *pm4);

#endif
