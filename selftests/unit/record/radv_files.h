/* SPDX-License-Identifier: MIT */
/* What RADV was told about a chip and what it then submitted, from the reference folder. */
#ifndef UNIT_RECORD_RADV_FILES_H
#define UNIT_RECORD_RADV_FILES_H

#include "record/amdgpu/tracer.h"
#include "unit/record/pm4_machine.h"

struct radv_run {
	const char *folder; /* under mesa/ */
	const char *chip;
	u32 release; /* Mesa's major version */
};

#define RADV_RUN_COUNT 11
extern const struct radv_run radv_runs[RADV_RUN_COUNT];

/* One window as RADV ran it, and as we would with the same device, buffers and settings. */
struct radv_pair {
	const struct radv_run *run;
	enum queue_type queue;
	struct device device;
	struct tracer tracer;
	struct steps theirs[2], ours[2]; /* the start, then the stop */
};

void radv_pair_load(struct radv_pair *pair, const struct radv_run *run, enum queue_type queue);
void radv_pair_free(struct radv_pair *pair);

/* @ending follows the chip's name and a dot. */
const char *radv_text(const struct radv_run *run, const char *ending);

#endif
