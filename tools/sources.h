/* SPDX-License-Identifier: MIT */
/* Where to find source files. */
#ifndef TOOLS_SOURCES_H
#define TOOLS_SOURCES_H

#include "code/listing.h"
#include "options.h"

/* --source, and the files that it leads to. */
extern const struct option_spec source_options[];
extern struct listings source_files;

#endif
