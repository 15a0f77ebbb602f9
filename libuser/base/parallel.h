/* SPDX-License-Identifier: MIT */
/* Sharing numbered tasks among threads. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include "base/diag.h"

#define THREADS_MAX 1024

/* Runs task @index. No two calls at once share a @worker, so that can index per-thread state. */
typedef int parallel_task(void *context, u32 worker, u32 index, struct diag *diag);

/* How many workers to use for @tasks, given the user's choice (0: one for each usable CPU). */
u32 parallel_workers(u32 wanted, u32 tasks);

/*
 * Runs tasks 0 to @tasks - 1, starting them in that order, and starts no more after a failure.
 * Messages reach @diag in task order and the failure returned is that of the lowest task, so
 * neither depends on the number of workers. The caller's thread is worker 0.
 */
int parallel_run(u32 workers, u32 tasks, parallel_task *task, void *context, struct diag *diag);

#endif
