/* SPDX-License-Identifier: MIT */
/*
 * How far long work has come. The process has one account, which any thread may count in, so that
 * nothing has to be passed down. Only a progress bar reads it; no result depends on it.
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

extern struct progress process_progress;

/* Ends the phase before. */
void progress_begin(enum phase phase, u64 total);

static inline void progress_advance(u64 amount)
{
	atomic_fetch_add_explicit(&process_progress.done, amount, memory_order_relaxed);
}

static inline void progress_read(u64 bytes)
{
	atomic_fetch_add_explicit(&process_progress.bytes_read, bytes, memory_order_relaxed);
}

#endif
