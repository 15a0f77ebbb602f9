/* SPDX-License-Identifier: MIT */
/* The capture that a command reads. */
#ifndef TOOLS_CLI_INPUTS_H
#define TOOLS_CLI_INPUTS_H

#include "base/progress.h"
#include "cli/options.h"
#include "code/cache.h"

/* The first is -i. The second is --input-format, --target and -j, for operands too. */
extern const struct option_spec input_options[];
extern const struct option_spec reading_options[];

/* What is wrong with those options taken together, or NULL. */
const char *inputs_usage_problem(void);

struct inputs {
	struct capture capture;
	struct code_cache *code;
	u32 threads; /* -j; 0 is one for each CPU */
	struct progress progress;
};

/* Call inputs_close() even if these fail. The first opens the paths of -i, or the default. */
int inputs_open(struct inputs *inputs);
int inputs_open_paths(struct inputs *inputs, const char *const *paths, u32 count);

/* Reports the code objects that could not be opened, then frees. */
void inputs_close(struct inputs *inputs);

#endif
