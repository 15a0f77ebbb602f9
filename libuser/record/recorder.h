/* SPDX-License-Identifier: MIT */
/*
 * Records from GPUs into a growing capture, through the module. It has no thread of its own:
 *
 *	recorder_open(), recorder_start(), recorder_step() for as long as wanted, recorder_stop()
 *
 * and recorder_close() whatever happened. All belong to one thread.
 */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "record/amdgpu/timer.h"
#include "record/check.h"
#include "record/process/clients.h"

#define DEFAULT_WINDOW_NS (100 * NSEC_PER_MSEC)

enum recorder_event {
	EVENT_PC,
	EVENT_SPM,
	EVENT_SQTT,
};

#define WINDOW_EVENTS (BIT(EVENT_SPM) | BIT(EVENT_SQTT))

/*
 * Called whenever the capture has grown; a failure ends the recording. The bytes of the new items
 * last only until it returns. It may remove windows and sample sets, with what refers to them.
 */
typedef int recorder_sink(void *context, struct capture *capture, struct diag *diag);

struct recorder_options {
	u32 events; /* a bit for each recorder_event */
	/* The user accepts that EVENT_SQTT may disturb or corrupt other programs. */
	bool experimental;
	/*
	 * Its @sqtt, @spm and @all_processes are set by the recorder. Its @window_ns, 100 ms by
	 * default, is also how often samples are delivered.
	 */
	struct trace_options trace;
	u32 sample_rate;	    /* probes a second, or 0 for the default */
	struct process_scope scope; /* whose samples and code to keep; must outlive the recorder */
	bool keep_code;		    /* code objects' bytes last as long as the capture */
	const char *path, *command; /* for the capture's origin */
	recorder_sink *sink;
	void *context;
};

/* The checks that must pass for @events. */
u32 recorder_checks(u32 events);

struct recorder;

/* Opens the GPUs, allocates buffers, and adds the origin and devices. @gpus must outlive it. */
int recorder_open(const struct gpu_list *gpus, const struct recorder_options *options,
		  struct capture *capture, struct recorder **opened, struct diag *diag);

int recorder_start(struct recorder *recorder, struct diag *diag);

/* Waits for some 20 ms at most, and does what is due. After a failure, call recorder_stop(). */
int recorder_step(struct recorder *recorder, struct diag *diag);

/* Waits for running windows to end, and delivers the intact data that is left. */
int recorder_stop(struct recorder *recorder, struct diag *diag);

/* Samples of processes outside the scope, which were left out. */
u64 recorder_foreign_samples(const struct recorder *recorder);

/* Restores the GPUs, and warns through @diag if one will not stop. Accepts NULL. */
void recorder_close(struct recorder *recorder, struct diag *diag);

#endif
