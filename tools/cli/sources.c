// SPDX-License-Identifier: MIT
#include "cli/sources.h"

struct listings source_files;

static int add_rule(const char *text, void *listings, struct diag *diag)
{
	return listings_remap(listings, text, diag);
}

const struct option_spec source_options[] = {
	{ .name = "source",
	  .kind = OPTION_CUSTOM,
	  .variable = &source_files,
	  .argument = "DIR",
	  .help = "Look for source files here, and let a page quote them; or OLD=NEW, for files compiled under OLD",
	  .parse = add_rule },
	{ 0 },
};
