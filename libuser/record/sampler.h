/* SPDX-License-Identifier: MIT */
/* One GPU's PC samples, on their way from the module's ring into a capture. */
#ifndef RECORD_SAMPLER_H
#define RECORD_SAMPLER_H

#include "record/amdgpu/module.h"
#include "record/process/watch.h"

#define DEFAULT_SAMPLE_RATE 5000

/* Start with only the first three set. */
struct sampler {
	struct module *module;
	struct watch *watch;
	u32 gpu; /* its position in the watch's list */

	bool started;
	VEC(struct sqtrace_wave_sample) samples;
	u32 admitted; /* how many of them are known to be in scope */
	u64 foreign;  /* samples left out, in all */
	u64 begin_time, end_time;
	struct sqtrace_sampler_totals totals, reported;
};

/* @rate is in probes a second; 0 stops. */
int sampler_set_rate(struct sampler *sampler, const struct device *device, u32 rate,
		     struct diag *diag);

/* Empties the ring. Refresh the watch next, and then sift. */
int sampler_drain(struct sampler *sampler, struct diag *diag);
int sampler_sift(struct sampler *sampler, struct diag *diag);

/* Appends what was sifted since the last time. Its source lasts until the next drain. */
int sampler_add_set(struct sampler *sampler, struct diag *diag);

void sampler_free(struct sampler *sampler);

#endif
