/* SPDX-License-Identifier: MIT */
/* The rows that "sqtrace doctor" gathers, and then shows. */
#ifndef TOOLS_CMD_DOCTOR_DOCTOR_H
#define TOOLS_CMD_DOCTOR_DOCTOR_H

#include "base/pool.h"
#include "record/check.h"

enum doctor_result {
	RESULT_OK = OUTCOME_PASSED,
	RESULT_FAILED = OUTCOME_FAILED,
	RESULT_SKIPPED = OUTCOME_SKIPPED,
	RESULT_MANUAL, /* only a person can do it */
};

enum doctor_section {
	SECTION_SYSTEM,
	SECTION_MODULE,
	SECTION_RUNTIMES,
	SECTION_ROUTES,
	SECTION_SELF_TEST,
	SECTION_COUNT,
};

struct doctor_row {
	enum doctor_section section;
	const char *check;
	u32 gpu; /* or NO_INDEX */
	enum doctor_result result;
	const char *detail, *fix;
};

struct doctor {
	struct gpu_list gpus;
	struct findings findings;
	enum doctor_section section; /* of the rows that are added next */
	u32 gpu;
	VEC(struct doctor_row) rows;
	bool simulated;
	struct pool pool;
	bool out_of_memory;
};

/* Copies @fix, which may be NULL. */
__printf(5, 6) void doctor_add(struct doctor *doctor, const char *check, enum doctor_result result,
			       const char *fix, const char *detail, ...);

/* Adds the rows of every section but the self-test. */
int doctor_examine(struct doctor *doctor);

/* The first finding that stands in the way of recording @events on @gpu, or NULL. */
const struct finding *doctor_obstacle(const struct doctor *doctor, u32 gpu, u32 events);

void doctor_self_test(struct doctor *doctor, bool risky);

/* Adds the step that traces a HIP kernel through the agent, which needs neither root nor the module. */
void doctor_test_rocm(struct doctor *doctor, const struct gpu_node *node);

#endif
