/* SPDX-License-Identifier: MIT */
/* The options of the commands that record, and the choice of GPUs that can. */
#ifndef TOOLS_CLI_RECORD_OPTIONS_H
#define TOOLS_CLI_RECORD_OPTIONS_H

#include "cli/options.h"
#include "record/recorder.h"

struct recording_settings {
	bool all;
	VEC(u32) pids;
	u64 duration_ns; /* or 0 */
	struct trace_options trace;
	u64 sample_rate;
};

extern struct recording_settings recording;

extern const struct option_spec scope_options[];    /* -a, -p, --gpu, --duration, --window */
extern const struct option_spec sampling_options[]; /* --rate */
extern const struct option_spec counter_options[];  /* --counters, --spm-interval */
extern const struct option_spec tracing_options[];

/* What is wrong with those options taken together, or NULL. */
const char *recording_usage_problem(void);

/* Applies those options. Without -a or -p, the scope is the command and its descendants. */
void recording_apply(struct recorder_options *options, bool has_command);

/* Whether enough GPUs passed: all that --gpu named, or without it at least one. */
bool recording_is_possible(const struct gpu_list *gpus, const struct findings *findings);

/*
 * Lists the chosen GPUs that pass @checks, and prints each failure with its fix. Fails if too few
 * are left, or if a process of -p does not exist.
 */
int recording_choose(u32 checks, struct gpu_list *gpus);

/* Whether a signal, --duration, or the end of the command or of -p's processes says to stop. */
bool recording_is_over(u64 start_time);

#endif
