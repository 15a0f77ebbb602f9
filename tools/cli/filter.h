/* SPDX-License-Identifier: MIT */
/* --kernel, --pid, --dispatch and --time, and the filter that they make. */
#ifndef TOOLS_CLI_FILTER_H
#define TOOLS_CLI_FILTER_H

#include "analyze/profile.h"
#include "cli/options.h"

extern const struct option_spec filter_options[];
extern struct profile_filter chosen_filter;

#endif
