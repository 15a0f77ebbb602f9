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

/* Each counts what is named here. */
enum phase {
	PHASE_SEARCHING,     /* files */
	PHASE_UNPACKING,     /* bytes read */
	PHASE_READING,	     /* bytes read */
	PHASE_LOADING_CODE,  /* bytes read */
	PHASE_CLOCKS,	     /* bytes decoded */
	PHASE_DECODING,	     /* bytes decoded */
	PHASE_SUMMING,	     /* nothing */
	PHASE_DISASSEMBLING, /* kernels */
	PHASE_LINES,	     /* instructions */
	PHASE_CHECKING,	     /* bytes read */
	PHASE_CONVERTING,    /* bytes read */
	PHASE_TIMELINE,	     /* bytes decoded */
	PHASE_WRITING,	     /* rows, or nothing */
	PHASE_COUNT,
};

struct progress {
	_Atomic enum phase phase;
	_Atomic u64 total; /* 0 if it is not known */
	_Atomic u64 done;
	_Atomic u64 bytes_read; /* from any source, which counts by itself */
};

extern struct progress sqtrace_command_progress __attribute__((weak, visibility("hidden")));

/* Ends the phase before. */
static inline void progress_begin(enum phase phase, u64 total)
{
	struct progress *progress = &sqtrace_command_progress;

	if (!progress)
		return;
	progress->done = 0;
	progress->bytes_read = 0;
	progress->total = total;
	progress->phase = phase;
}

static inline void progress_advance(u64 amount)
{
	if (&sqtrace_command_progress)
		sqtrace_command_progress.done += amount;
}

static inline void progress_read(u64 bytes)
{
	if (&sqtrace_command_progress)
		sqtrace_command_progress.bytes_read += bytes;
}

#endif
