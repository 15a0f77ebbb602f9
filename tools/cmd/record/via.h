/* SPDX-License-Identifier: MIT */
/* "sqtrace record" through the command's own runtime. */
#ifndef TOOLS_CMD_RECORD_VIA_H
#define TOOLS_CMD_RECORD_VIA_H

#include "cli/options.h"
#include "cmd/record/output.h"
#include "record/via/via.h"

extern const struct option_spec via_options[];

/* Whether --via, or an option that only a runtime serves, was given. */
bool via_is_asked_for(void);

/* The caller fills the command, its line, the events and the size cap of each @request. */

/* Chooses ROCm for -e pc, and says why, if the module cannot sample and ROCm may. */
bool via_stands_in(struct via_request *request);

/* Gives the exit status. */
int record_via(struct via_request *request, struct record_output *output);

#endif
