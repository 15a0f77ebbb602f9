/* SPDX-License-Identifier: MIT */
/* Which runtimes this machine has, and what each lacks for tracing. Nothing here runs one. */
#ifndef RECORD_VIA_NEEDS_H
#define RECORD_VIA_NEEDS_H

#include <limits.h>

#include "record/via/via.h"

#define MESA_ANNOUNCEMENT "RGP capture saved to"
#define MESA_PER_SUBMIT "MESA_VK_TRACE_PER_SUBMIT"

#define ROCPROFV3_MISSING "rocprofv3 is in neither PATH, $ROCM_PATH/bin nor /opt/rocm/bin"
#define ROCPROFV3_FIX "install ROCm's rocprofiler-sdk package"

#define RUNTIME_NEEDS_MAX 2

struct need {
	const char *name;
	enum outcome outcome;
	char detail[DIAG_TEXT_MAX]; /* what was found, or what is wrong */
	const char *fix;	    /* if it failed */
};

/* Checks what @runtime needs, and gives the number of @needs. */
u32 runtime_needs(enum runtime_id runtime, struct need needs[RUNTIME_NEEDS_MAX]);

/* The first need that failed, or NULL. */
const struct need *first_unmet(const struct need *needs, u32 count);

/* Whether the agent is installed; if so, the detail is its path. */
void rocm_agent_need(struct need *need);

/* Finds the HIP library that is installed, though a program may bring its own. */
bool rocm_find_hip(char path[PATH_MAX]);

bool mesa_traces_submissions(void);
bool rocprofv3_find(char path[PATH_MAX]);

/* The folder that the environment names for rocprofv3's decoder. False if it names none. */
bool rocprofv3_chosen_decoder(char folder[PATH_MAX]);

/* The runtime that most likely serves @program. */
enum runtime_id runtime_for_program(const char *program);

#endif
