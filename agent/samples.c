// SPDX-License-Identifier: MIT
/* PC samples, which ROCr takes with the help of AMD's own driver. */
#include <errno.h>

#include "agent.h"

#define METHOD_HOST_TRAP 0
#define UNIT_MICROSECONDS 0
#define LATENCY_US 1000
/*
 * ROCr 6.3 clears four times as much VRAM as this, having allocated only this much. With the size
 * that AMD's profiler used then, the excess stays within a block of ROCr's own.
 */
#define BUFFER_BYTES KIB(64)

static int fit_interval(const struct hsa_sample_method *method, void *data)
{
	size_t *interval = data;

	if (method->method != METHOD_HOST_TRAP || method->unit != UNIT_MICROSECONDS)
		return 0;
	*interval = min(max((size_t)agent.settings.sample_interval_us, method->least_interval),
			method->most_interval);
	return HSA_STATUS_INFO_BREAK;
}

static void take_samples(void *data, size_t size, size_t lost, hsa_sample_copier *copy,
			 void *source)
{
	struct gpu *gpu = data;
	void *records = malloc(size);
	struct log_samples fields = { .end_time = agent_now(), .lost = lost, .gpu = gpu->index };

	if (!records || copy(source, size, records)) {
		agent_fail("keep the PC samples", ENOMEM);
	} else {
		pthread_mutex_lock(&agent.lock);
		fields.begin_time = gpu->sampled_since;
		log_add(LOG_SAMPLES, &fields, sizeof(fields), records, size);
		pthread_mutex_unlock(&agent.lock);
	}
	free(records);
}

void samples_start(struct gpu *gpu)
{
	size_t interval = 0;
	u64 sampler;
	int status;

	if (!rocr.iterate_sample_methods) {
		agent_report("PC sampling needs ROCm 6.2 or later; -e sqtt works with any");
		return;
	}
	rocr.iterate_sample_methods(gpu->agent, fit_interval, &interval);
	if (!interval) {
		agent_report(
			"the driver offers no PC sampling for its GPU: only AMD's own amdgpu-dkms does, for MI200 and later; -e sqtt works without");
		return;
	}
	gpu->sampled_since = agent_now();
	status = rocr.sampler_create(gpu->agent, METHOD_HOST_TRAP, UNIT_MICROSECONDS, interval,
				     LATENCY_US, BUFFER_BYTES, take_samples, gpu, &sampler);
	if (!status) {
		status = rocr.sampler_start(sampler);
		if (status)
			rocr.sampler_destroy(sampler);
	}
	if (status) {
		agent_report(
			"PC sampling did not start (ROCr's status %#x); another profiler may be sampling that GPU",
			status);
		return;
	}
	gpu->sampler = sampler;
}

/* It stops first, since some runtimes can hang in a flush while they are sampling. */
void samples_stop(void)
{
	for (struct gpu *gpu = agent.gpus; gpu; gpu = gpu->next) {
		if (!gpu->sampler)
			continue;
		rocr.sampler_stop(gpu->sampler);
		rocr.sampler_flush(gpu->sampler);
		rocr.sampler_destroy(gpu->sampler);
	}
}
