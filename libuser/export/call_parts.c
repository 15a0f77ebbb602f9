// SPDX-License-Identifier: MIT
/* Divides the GPU time of each call among the instructions of its kernel, and their reasons. */
#include "base/progress.h"
#include "export/stack.h"

/* Calls times instructions can be many millions. Past this, the smallest parts are gathered. */
#define PARTS_MAX 50000

struct weight {
	u32 site;
	enum reason reason;
	double weight;
};

struct kernel_weights {
	VEC(struct weight) all; /* largest first */
	double sum;
	bool are_samples; /* which cover every launch */
};

struct divider {
	struct kernel_weights *kernels;
	u64 least_ns;
	call_part_consumer *consume;
	void *context;
};

static int largest_first(const void *first, const void *second)
{
	const struct weight *a = first, *b = second;

	return cmp_int(b->weight, a->weight) ?: cmp_int(a->site, b->site) ?: cmp_int(a->reason, b->reason);
}

static int add_site(struct kernel_weights *weights, const struct profile *profile, u32 site,
		    double scale)
{
	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		struct share share = site_share(profile, &profile->sites.items[site], reason);
		u64 whole = weights->are_samples ? share.samples : stack_weight(profile, share);
		struct weight weight = { site, reason, scale * (double)whole };

		if (whole && vec_add(&weights->all, weight))
			return -ENOMEM;
		weights->sum += weight.weight;
	}
	return 0;
}

/* A function that was not inlined has sites of its own. Each kernel that calls it has its charges. */
static int weigh_kernel(struct kernel_weights *weights, const struct profile *profile, u32 index)
{
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	int err = 0;

	weights->are_samples = !kernel->cost.hits;
	for (u32 i = 0; !err && i < kernel->site_count; i++)
		err = add_site(weights, profile, kernel->first_site + i, 1);
	for_each_of_kernel(charge, &profile->charges, index) {
		const struct profile_site *site = &profile->sites.items[charge->site];

		if (!err && !weights->are_samples && site->kernel != index && site->cost.exposed)
			err = add_site(weights, profile, charge->site,
				       (double)charge->cycles / (double)site->cost.exposed);
	}
	vec_sort(&weights->all, largest_first);
	return err;
}

/* Running sums are rounded, so that the parts add up to @ns. */
static int divide(const struct divider *divider, const struct profile_call *call, u64 ns,
		  bool is_estimate)
{
	const struct kernel_weights *weights = &divider->kernels[call->kernel];
	struct call_part part = { .call = call, .is_estimate = is_estimate };
	double sum = 0;
	u64 given = 0;
	int err = 0;

	for (u32 i = 0; !err && given < ns && i < weights->all.count; i++) {
		const struct weight *weight = &weights->all.items[i];
		double reached = (sum += weight->weight) / weights->sum * (double)ns + 0.5;

		part.site = weight->site;
		part.reason = weight->reason;
		part.ns = (reached < (double)ns && i + 1 < weights->all.count ? (u64)reached : ns) -
			  given;
		if (part.ns < divider->least_ns)
			break;
		given += part.ns;
		err = part.ns ? divider->consume(divider->context, &part) : 0;
	}
	part.site = NO_INDEX;
	part.rest = weights->all.count ? "other instructions" : "not traced";
	part.ns = ns - given;
	return err ?: part.ns ? divider->consume(divider->context, &part) : 0;
}

int for_each_call_part(const struct exporter *exporter, call_part_consumer *consume, void *context)
{
	const struct profile *profile = exporter->profile;
	struct divider divider = { .consume = consume, .context = context };
	u64 parts = 0;
	int err = 0;

	divider.kernels = calloc((size_t)profile->kernels.count + 1, sizeof(*divider.kernels));
	if (!divider.kernels)
		return diag_no_memory(exporter->diag);
	for (u32 i = 0; !err && i < profile->kernels.count; i++) {
		if (weigh_kernel(&divider.kernels[i], profile, i))
			err = diag_no_memory(exporter->diag);
	}
	vec_for_each(call, &profile->calls.by_both)
		parts += divider.kernels[call->kernel].all.count;
	divider.least_ns = parts > PARTS_MAX ? DIV_ROUND_UP(profile->calls.ns, PARTS_MAX) : 0;
	progress_begin(PHASE_WRITING, TALLY_STEPS, profile->calls.by_both.count);
	vec_for_each(call, &profile->calls.by_both) {
		const struct kernel_weights *weights = &divider.kernels[call->kernel];
		u64 estimated = weights->are_samples || !weights->all.count
					? 0
					: call->ns - call->traced_ns;

		err = err ?: divide(&divider, call, call->ns - estimated, false)
			  ?: divide(&divider, call, estimated, true);
		progress_count(TALLY_STEPS, 1);
	}
	for (u32 i = 0; i < profile->kernels.count; i++)
		vec_free(&divider.kernels[i].all);
	free(divider.kernels);
	return err;
}
