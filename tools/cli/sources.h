/* SPDX-License-Identifier: MIT */
/* Where to find source files. */
#ifndef TOOLS_CLI_SOURCES_H
#define TOOLS_CLI_SOURCES_H

#include "cli/options.h"
#include "code/symbolize/listing.h"

/* --source, and the files that it leads to. */
extern const struct option_spec source_options[];
extern struct listings source_files;

#endif
