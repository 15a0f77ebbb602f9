/* SPDX-License-Identifier: MIT */
/* The client of sqtrace.ko. Each failure's reason says what it means for the user. */
#ifndef RECORD_AMDGPU_MODULE_H
#define RECORD_AMDGPU_MODULE_H

#include <linux/sqtrace.h>

#include "capture/capture.h"
#include "record/amdgpu/buffer.h"

#define MODULE_PATH "/dev/sqtrace"

/* All zeros means not open. */
struct module {
	bool open;
	int fd;
	struct sqtrace_info info; /* read once, by module_open() */
	u32 capabilities;	  /* once attached; only SQTRACE_CAP_PIN without debugfs */
	u32 gpu_index;
	u32 xccs, engines_per_xcc; /* a GPU without XCCs counts as one */
};

int module_open(struct module *module, struct diag *diag);

/* Undoes everything, or leaves it in quarantine if the hardware will not stop. */
void module_close(struct module *module);

/* Opens one of amdgpu's debugfs files. Like open(), it gives a descriptor, or -1 and errno. */
int module_open_debugfs(const struct gpu_node *node, const char *name, int flags);

/* @flags: SQTRACE_ATTACH_*. Corrects @gpu's record of which CUs each XCC has. */
int module_attach(struct module *module, struct gpu *gpu, u32 flags, struct diag *diag);

/* @phase_offset is NO_INDEX, except for the buffer that holds the phase word. */
int module_pin(struct module *module, const struct gpu_buffer *buffer, u32 phase_offset,
	       struct diag *diag);

int module_arm(struct module *module, u32 flags, u32 deadline_ms, struct diag *diag);
int module_disarm(struct module *module, struct sqtrace_disarm *result, struct diag *diag);

/* Of all XCCs, whose engines are numbered in one run. */
struct module_snapshot {
	u64 time;
	u32 phase;
	bool spm_running;
	bool counters_running; /* plain ones, as of rocprofv3 --pmc */
	u32 count;
	struct sqtrace_engine_status engines[DEVICE_MAX_ENGINES];
};

int module_snapshot(struct module *module, struct module_snapshot *snapshot, struct diag *diag);
struct trace_status module_trace_status(const struct sqtrace_engine_status *engine);

/* *@rate is in probes a second, and becomes the rate granted. 0 stops the sampler. */
int module_set_sampler(struct module *module, const struct device *device, u32 *rate,
		       struct diag *diag);

struct sampler_totals {
	struct sqtrace_sampler_totals probes;
	u64 unreadable; /* waves that were found, but never read soundly */
};

/* Takes the samples that are in the ring, without waiting. Gives their number. */
int module_read_samples(struct module *module, struct sqtrace_wave_sample *samples, u32 capacity,
			struct sampler_totals *totals, struct diag *diag);

/* Needs no GPU attached. @result is filled after a failure too. */
int module_recover(struct module *module, struct sqtrace_recover *result, struct diag *diag);

#endif
