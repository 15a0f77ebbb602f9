/* SPDX-License-Identifier: MIT */
/*
 * Windows of a set length, for tracing other processes' work. Between the start and stop packets
 * the job runs a counted number of idle packets, which use no shader and wait for no condition. It
 * runs on a compute ring, where it holds up no display.
 *
 * amdgpu resets a job that outlasts its time-out, and packets can slow down after they were
 * counted. So a window is short enough to bear a tenfold slowdown unattended, and the host can have
 * the GPU skip the packets that are left.
 */
#ifndef RECORD_AMDGPU_TIMER_H
#define RECORD_AMDGPU_TIMER_H

#include "record/amdgpu/tracer.h"

#define MIN_WINDOW_NS NSEC_PER_MSEC
#define MAX_WINDOW_NS NSEC_PER_SEC

struct window_timer {
	struct tracer *tracer;
	struct gpu_buffer idle; /* the packets, which a job may run many times over */
	double packet_ns;	/* as last measured */
	u64 packets;		/* between the timestamps of the last job */
};

/* Into how many equal windows one of @window_ns must be split, for amdgpu's time-out. */
u32 window_parts(u64 window_ns);

/* Measures how long an idle packet takes. Call window_timer_close() even if this fails. */
int window_timer_open(struct window_timer *timer, struct tracer *tracer, struct diag *diag);

/* Call it before tracer_close(). Safe on a timer that is all zeros. */
void window_timer_close(struct window_timer *timer);

/* Begins a window and submits its job. */
int window_timer_start(struct window_timer *timer, struct diag *diag);

/* Cuts the running window short if it is well over its length. Call it every 20 ms or so. */
void window_timer_tend(struct window_timer *timer);

/* Submits only the start packets, to prove that the module can stop a trace by itself. */
int window_timer_start_unstopped(struct window_timer *timer, struct diag *diag);

/* Ends the window, and uses its real length to correct the packet count of the next. */
int window_timer_finish(struct window_timer *timer, struct window_result *result,
			struct diag *diag);

#endif
