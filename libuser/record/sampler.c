// SPDX-License-Identifier: MIT
#include "record/sampler.h"

#include "record/system.h"

#define SAMPLES_PER_READ 256

int sampler_set_rate(struct sampler *sampler, const struct device *device, u32 rate,
		     struct diag *diag)
{
	u64 now = monotonic_ns();
	u32 granted = rate;
	int err = module_set_sampler(sampler->module, device, &granted, diag);

	if (err || !rate)
		return err;
	if (granted < rate)
		diag_note(diag, "the module grants %u probes a second, not %u", granted, rate);
	sampler->started = true;
	sampler->begin_time = sampler->end_time = now;
	return 0;
}

int sampler_drain(struct sampler *sampler, struct diag *diag)
{
	int count = SAMPLES_PER_READ;

	while (sampler->started && count == SAMPLES_PER_READ) {
		struct sqtrace_wave_sample *room = vec_extend(&sampler->samples, SAMPLES_PER_READ);

		if (!room)
			return diag_no_memory(diag);
		count = module_read_samples(sampler->module, room, SAMPLES_PER_READ,
					    &sampler->totals, diag);
		sampler->samples.count -= SAMPLES_PER_READ - (u32)max(count, 0);
		sampler->end_time = monotonic_ns();
		for (int i = 0; i < count; i++) {
			if (watch_notice(sampler->watch, sampler->gpu, room[i].pasid, diag))
				return -ENOMEM;
		}
	}
	return min(count, 0);
}

int sampler_sift(struct sampler *sampler, struct diag *diag)
{
	struct sqtrace_wave_sample *samples = sampler->samples.items;

	for (u32 i = sampler->admitted; i < sampler->samples.count; i++) {
		int admit = watch_admit(sampler->watch, sampler->gpu, samples[i].pasid,
					samples[i].timestamp_ns, diag);

		if (admit < 0)
			return admit;
		if (admit)
			samples[sampler->admitted++] = samples[i];
		else
			sampler->foreign++;
	}
	sampler->samples.count = sampler->admitted;
	return 0;
}

int sampler_add_set(struct sampler *sampler, struct diag *diag)
{
	const struct sqtrace_sampler_totals *now = &sampler->totals, *before = &sampler->reported;
	struct capture *capture = sampler->watch->code.capture;

	if (now->probes == before->probes && !sampler->admitted)
		return 0;
	if (!vec_push(&capture->sample_sets))
		return diag_no_memory(diag);
	*vec_last(&capture->sample_sets) = (struct sample_set){
		.origin = capture->origins.count - 1,
		.device = sampler->watch->first_device + sampler->gpu,
		.process = NO_INDEX,
		.format = SAMPLES_MODULE,
		.source = source_from_memory("sample ring", sampler->samples.items,
					     sampler->admitted * sizeof(*sampler->samples.items)),
		.begin_time = sampler->begin_time,
		.end_time = sampler->end_time,
		.probes = now->probes - before->probes,
		.empty = now->empty - before->empty,
		.rejected = now->rejected + now->overlapped - before->rejected - before->overlapped,
		.dropped = now->dropped - before->dropped,
	};
	sampler->reported = sampler->totals;
	sampler->begin_time = sampler->end_time;
	sampler->samples.count = sampler->admitted = 0;
	return 0;
}

void sampler_free(struct sampler *sampler)
{
	vec_free(&sampler->samples);
}
