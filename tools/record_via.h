/* SPDX-License-Identifier: MIT */
/* "sqtrace record" through the command's own runtime. */
#ifndef TOOLS_RECORD_VIA_H
#define TOOLS_RECORD_VIA_H

#include "options.h"
#include "record/via.h"
#include "record_output.h"

extern const struct option_spec via_options[];

/* Whether --via, or an option that only a runtime serves, was given. */
bool via_is_asked_for(void);

/* The caller fills the command, its line, the events and the size cap of each @request. */

/* Chooses a runtime, and says why, if the module cannot record and that runtime can. */
bool via_stands_in(struct via_request *request);

/* Gives the exit status. */
int record_via(struct via_request *request, struct record_output *output);

#endif
