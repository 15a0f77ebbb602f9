/* SPDX-License-Identifier: MIT */
/* The ROCm test programs do what their arguments say, one step after another: NAME or NAME=VALUE. */
#ifndef ROCM_STEPS_H
#define ROCM_STEPS_H

#include "base/util.h"

struct step {
	const char *name;
	/* @value is empty if there is none. */
	void (*run)(const char *value);
};

/* @steps ends with a NULL name. Those of steps.c, which need no GPU, can be used too. */
void run_steps(const struct step *steps, char *const *words);

/* The words that follow the running step, which will then not be run. */
char *const *take_later_steps(void);

/* These exit on failure. The caller frees a file's bytes. */
u32 step_number(const char *text);
void *read_whole(const char *path, size_t *size);

#endif
