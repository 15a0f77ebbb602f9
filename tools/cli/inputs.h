/* SPDX-License-Identifier: MIT */
/* The capture that a command reads. */
#ifndef TOOLS_CLI_INPUTS_H
#define TOOLS_CLI_INPUTS_H

#include "api/handle.h"
#include "cli/options.h"
#include "code/cache.h"

/* The first is -i. The second is --input-format, --target and -j, for operands too. */
extern const struct option_spec input_options[];
extern const struct option_spec reading_options[];

/* For a command's .operands: each is taken as if -i came before it, so the command gets none. */
#define PATH_OPERANDS "[PATH...]"

/* As -i. Fails only with -ENOMEM. */
int inputs_add_path(const char *path);

/*
 * Whether a word that might be something else stands for a capture: no -i is given, and it names a
 * file. A plain name does so only if there is no default capture.
 */
bool inputs_is_path(const char *word);

/* What is wrong with those options taken together, or NULL. */
const char *inputs_usage_problem(void);

struct inputs {
	struct capture capture;
	struct code_cache *code;
	u32 threads;		       /* -j; 0 is one for each CPU */
	struct sqtrace_capture handle; /* on the above, once open_analysis() has made it */
};

/*
 * Call inputs_close() even if these fail. The first opens the paths of -i, or the default.
 * They start the progress bar, which lasts until then, or until the first output.
 */
int inputs_open(struct inputs *inputs);
int inputs_open_paths(struct inputs *inputs, const char *const *paths, u32 count);

/* Reports the code objects that could not be opened, then frees. */
void inputs_close(struct inputs *inputs);

#endif
