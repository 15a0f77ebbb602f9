/* SPDX-License-Identifier: MIT */
/* What recording needs, as separate checks. Each failure says what is wrong and what to do. */
#ifndef RECORD_CHECK_H
#define RECORD_CHECK_H

#include "record/amdgpu/module.h"

enum check {
	/* Of the machine. */
	CHECK_GPU,
	CHECK_MODULE,
	CHECK_PRIVILEGE,
	/* Of each GPU. */
	CHECK_ACCESS,
	CHECK_CHIP,
	CHECK_DEBUGFS,
	CHECK_LOCKDOWN,
	CHECK_QUARANTINE,
	CHECK_TRACEABLE,
	CHECK_RINGS,
	CHECK_ISOLATION,
	CHECK_OTHER_TRACER,
	CHECK_POWER_STATE, /* fixes the clocks for a moment */
	CHECK_COUNT,
};

#define ALL_CHECKS (BIT(CHECK_COUNT) - 1)

enum outcome {
	OUTCOME_PASSED,
	OUTCOME_FAILED,
	OUTCOME_SKIPPED, /* it needs something that is missing */
};

struct finding {
	enum check check;
	u32 gpu; /* its index, or NO_INDEX for the machine */
	enum outcome outcome;
	char problem[DIAG_TEXT_MAX]; /* both are empty unless it failed */
	char fix[DIAG_TEXT_MAX];
};

struct findings {
	VEC(struct finding) list;
};

/* Such as "other_tracer". */
const char *check_name(enum check check);

/* Appends a finding for each bit of @checks: the machine's, then each GPU's. */
int checks_run(u32 checks, const struct gpu_list *gpus, struct findings *findings,
	       struct diag *diag);

/* Whether @gpu may be used: none of its own checks failed, and none of the machine's. */
bool checks_allow(const struct findings *findings, u32 gpu);

/* -EBUSY, with that as the reason, if the attached GPU is tracing or counting; 0 if it is not. */
int find_other_tracer(struct module *module, const struct gpu *gpu, struct diag *diag);

#endif
