/* SPDX-License-Identifier: MIT */
/* The rows that "sqtrace doctor" finds and shows. */
#ifndef TOOLS_CMD_DOCTOR_DOCTOR_H
#define TOOLS_CMD_DOCTOR_DOCTOR_H

#include "base/pool.h"
#include "record/check.h"
#include "ui/print.h"

#define SELF_TEST_FILE "sqtrace-self-test.txt"

enum doctor_result {
	RESULT_OK = OUTCOME_PASSED,
	RESULT_FAILED = OUTCOME_FAILED,
	RESULT_SKIPPED = OUTCOME_SKIPPED,
	RESULT_MANUAL, /* only a person can do it */
	RESULT_INFO,   /* a raw fact, for whoever has to mend a fault */
	RESULT_TRYING, /* a step begins; not in CSV or JSON */
	RESULT_COUNT,
};

enum doctor_section {
	SECTION_SYSTEM,
	SECTION_MODULE,
	SECTION_RUNTIMES,
	SECTION_ROUTES,
	SECTION_SELF_TEST,
	SECTION_COUNT,
};

struct doctor {
	bool self_test;
	struct gpu_list gpus;
	struct findings findings;
	enum doctor_section section; /* of the rows that are added next */
	u32 gpu;		     /* likewise, or NO_INDEX */
	bool simulated;
	struct pool pool;

	struct printer printer;
	struct output saved; /* SELF_TEST_FILE, or all zeros */
	enum doctor_section shown_section;
	u32 row_count, counts[SECTION_COUNT][RESULT_COUNT];
};

/* Close it even if it fails to open. Closing gives @result, or else any failure to write. */
int doctor_report_open(struct doctor *doctor);
int doctor_report_close(struct doctor *doctor, int result);

/* Shows a row. @fix may be NULL. */
__printf(5, 6) void doctor_add(struct doctor *doctor, const char *check, enum doctor_result result,
			       const char *fix, const char *detail, ...);

/* Adds the rows of every section but the self-test. */
int doctor_examine(struct doctor *doctor);

/* The first finding that stands in the way of recording @events on @gpu, or NULL. */
const struct finding *doctor_obstacle(const struct doctor *doctor, u32 gpu, u32 events);

void doctor_self_test(struct doctor *doctor, bool risky);

/* Adds the versions and settings that a bug report needs. */
void doctor_describe_driver(struct doctor *doctor);
void doctor_describe_gpu(struct doctor *doctor, const struct gpu_node *node);

#endif
