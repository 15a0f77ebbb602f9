// SPDX-License-Identifier: MIT
#include "record/sampler.h"

#include "base/number.h"
#include "record/system.h"

#define SAMPLES_PER_READ 256
#define TOLERABLE_UNREADABLE_PERCENT 5

/*
 * umr's manual warns against reading waves often while the graphics core gates its power, as an
 * APU's does. The module's GFXOFF veto leaves that on, and a stable pstate turns it off. MI300A has
 * neither power gating nor such a pstate.
 */
int sampler_end_power_gating(struct sampler *sampler, const struct gpu *gpu, struct diag *diag)
{
	int err;

	if (!gpu->device.integrated || gpu->discovery.xcc_count)
		return 0;
	err = amdgpu_cs_ctx_create(gpu->handle, &sampler->clocks);
	if (err)
		return diag_fail(diag, abs(err), "cannot create a context on GPU %u: %s",
				 gpu->node.index, strerror(abs(err)));
	err = gpu_fix_clocks(gpu, sampler->clocks, diag);
	if (err)
		diag_prefix(diag, "an APU can be sampled safely only with its clocks fixed");
	else
		diag_note(diag, "GPU %u is an APU, so its clocks are fixed while it is sampled",
			  gpu->node.index);
	return err;
}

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
	const struct sqtrace_sampler_totals *now = &sampler->totals.probes;
	const struct sqtrace_sampler_totals *before = &sampler->reported;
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
	sampler->reported = *now;
	sampler->begin_time = sampler->end_time;
	sampler->samples.count = sampler->admitted = 0;
	return 0;
}

void sampler_warn_of_bias(const struct sampler *sampler, struct diag *diag)
{
	u64 lost = sampler->totals.unreadable, found = lost + sampler->totals.probes.produced;

	if (lost * 100 > found * TOLERABLE_UNREADABLE_PERCENT)
		diag_warn(
			diag,
			"%s of the %s waves found on GPU %u could not be read, which may bias the profile",
			count_text(lost).text, count_text(found).text, sampler->module->gpu_index);
}

void sampler_free(struct sampler *sampler)
{
	if (sampler->clocks)
		amdgpu_cs_ctx_free(sampler->clocks);
	vec_free(&sampler->samples);
}
