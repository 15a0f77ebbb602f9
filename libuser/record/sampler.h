/* SPDX-License-Identifier: MIT */
/* One GPU's PC samples, on their way from the module's ring into a capture. */
#ifndef RECORD_SAMPLER_H
#define RECORD_SAMPLER_H

#include "record/amdgpu/module.h"
#include "record/process/watch.h"

#define DEFAULT_SAMPLE_RATE 5000

/* Set @module, @watch and @gpu, and zero the rest. */
struct sampler {
	struct module *module;
	struct watch *watch;
	u32 gpu; /* its position in the watch's list */

	amdgpu_context_handle clocks; /* holds a stable pstate, if the sampler had to take one */
	bool started;
	VEC(struct sqtrace_wave_sample) samples;
	u32 admitted; /* how many of them are known to be in scope */
	u64 foreign;  /* samples left out, in all */
	u64 begin_time, end_time;
	struct sampler_totals totals;
	struct sqtrace_sampler_totals reported;
};

/* Ends an APU's power gating until sampler_free(). A tracer on the GPU has done so already. */
int sampler_end_power_gating(struct sampler *sampler, const struct gpu *gpu, struct diag *diag);

/* @rate is in probes a second; 0 stops. */
int sampler_set_rate(struct sampler *sampler, const struct device *device, u32 rate,
		     struct diag *diag);

/* Empties the module's ring. Call watch_refresh() next, and then sampler_sift(). */
int sampler_drain(struct sampler *sampler, struct diag *diag);
/* Drops the samples of processes that are out of scope. */
int sampler_sift(struct sampler *sampler, struct diag *diag);

/* Adds the sifted samples to the capture as one set. Its bytes last until the next drain. */
int sampler_add_set(struct sampler *sampler, struct diag *diag);

/* Warns if so many waves were unreadable that the profile may be biased. */
void sampler_warn_of_bias(const struct sampler *sampler, struct diag *diag);

/* Call it once the module has stopped sampling, and before the GPU is closed. */
void sampler_free(struct sampler *sampler);

#endif
