/* SPDX-License-Identifier: MIT */
/*
 * How far long work has come. The command has one account, which any thread may count in, so that
 * nothing has to be passed down. Only its progress bar reads it. Other programs define none, so
 * there the library counts nothing, and keeps no global state.
 */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdatomic.h>

#include "base/util.h"

enum phase {
	PHASE_SEARCHING,
	PHASE_UNPACKING,
	PHASE_READING,
	PHASE_LOADING_CODE,
	PHASE_CLOCKS,
	PHASE_DECODING,
	PHASE_SUMMING,
	PHASE_DISASSEMBLING,
	PHASE_LINES,
	PHASE_CHECKING,
	PHASE_CONVERTING,
	PHASE_TIMELINE,
	PHASE_WRITING,
	PHASE_COUNT,
};

/* Work is counted wherever it is done, and a phase goes by one of the counts. */
enum tally {
	TALLY_FILES,
	TALLY_READ,    /* bytes, from any source */
	TALLY_DECODED, /* bytes */
	TALLY_KERNELS,
	TALLY_INSNS,
	TALLY_ROWS,
	TALLY_STEPS, /* of work that has no better measure */
	TALLY_COUNT,
};

struct progress_goal {
	enum phase phase;
	enum tally tally;
	u64 start; /* the tally when the phase began */
	u64 total; /* 0 if it is not known */
};

struct progress {
	_Atomic enum phase phase;
	_Atomic enum tally tally;
	_Atomic u64 start, total;
	_Atomic u64 tallies[TALLY_COUNT];
};

extern struct progress sqtrace_command_progress __attribute__((weak, visibility("hidden")));

static inline struct progress_goal progress_goal(const struct progress *progress)
{
	return (struct progress_goal){ progress->phase, progress->tally, progress->start,
				       progress->total };
}

/* Goes back to a phase that another has interrupted. */
static inline void progress_resume(struct progress_goal goal)
{
	struct progress *progress = &sqtrace_command_progress;

	if (!progress)
		return;
	progress->phase = goal.phase;
	progress->tally = goal.tally;
	progress->start = goal.start;
	progress->total = goal.total;
}

/* Gives the phase before, for progress_resume(). */
static inline struct progress_goal progress_begin(enum phase phase, enum tally tally, u64 total)
{
	struct progress *progress = &sqtrace_command_progress;
	struct progress_goal before = { 0 };

	if (progress) {
		before = progress_goal(progress);
		progress_resume(
			(struct progress_goal){ phase, tally, progress->tallies[tally], total });
	}
	return before;
}

static inline void progress_count(enum tally tally, u64 amount)
{
	if (&sqtrace_command_progress)
		sqtrace_command_progress.tallies[tally] += amount;
}

#endif
