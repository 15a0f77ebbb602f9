// SPDX-License-Identifier: MIT
#include "analyze/flow.h"
#include "analyze/place.h"

static int add_step(struct flow *flow, struct code_address address, struct insn insn, u32 site)
{
	return vec_add(&flow->steps, (struct flow_step){ .address = address,
							 .insn = insn,
							 .site = site,
							 .target = NO_INDEX });
}

/* A site is known to start an instruction, so reading picks up there after data in the code. */
static int read_steps(struct flow *flow, const struct profile *profile,
		      const struct profile_kernel *kernel)
{
	const struct code_symbol *symbol = kernel_symbol(profile->code, kernel->entry);
	u32 site = kernel->first_site, end_site = site + kernel->site_count;
	struct code_address at = kernel->entry;

	for (;;) {
		const struct profile_site *next = site < end_site ? &profile->sites.items[site]
								  : NULL;
		struct insn insn;
		bool has_code = symbol && at.vaddr - symbol->vaddr < symbol->size &&
				code_insn(profile->capture, profile->code, at, &insn, NULL);
		int err;

		flow->cut = flow->steps.count >= FLOW_MAX_STEPS;
		if (next && (flow->cut || !has_code || next->address.vaddr <= at.vaddr))
			err = add_step(flow, next->address, next->insn, site++);
		else if (has_code && !flow->cut)
			err = add_step(flow, at, insn, NO_INDEX);
		else
			return 0;
		if (err)
			return err;
		at.vaddr = vec_last(&flow->steps)->address.vaddr +
			   vec_last(&flow->steps)->insn.length;
	}
}

/* Linkers pad with no-ops as well as with s_code_end. */
static void drop_padding(struct flow *flow)
{
	while (flow->steps.count && vec_last(&flow->steps)->site == NO_INDEX &&
	       (vec_last(&flow->steps)->insn.class == INSN_INVALID ||
		vec_last(&flow->steps)->insn.class == INSN_WAIT))
		flow->steps.count--;
}

const struct flow_step *flow_step_at(const struct flow *flow, u64 vaddr)
{
	vec_for_each_with(step, &flow->steps, address.vaddr, vaddr)
		return step;
	return NULL;
}

static void link_branches(struct flow *flow)
{
	vec_for_each(step, &flow->steps) {
		const struct flow_step *target = step->insn.class == INSN_BRANCH
							 ? flow_step_at(flow, branch_vaddr(step))
							 : NULL;

		if (target)
			step->target = vec_index(&flow->steps, target);
	}
}

static bool leaves_no_token(const struct flow_step *step)
{
	return step->insn.class == INSN_SILENT || step->insn.class == INSN_OPTIONAL;
}

static int count_trips(struct flow *flow, const struct profile *profile)
{
	struct {
		u64 returns;
		u32 last_branch;
	} *heads = calloc(flow->steps.count + 1, sizeof(*heads));
	u64 hits = 0;

	if (!heads)
		return -ENOMEM;
	for (u32 i = 0; i < flow->steps.count; i++) {
		const struct flow_step *step = &flow->steps.items[i];

		if (step->target > i || step->site == NO_INDEX)
			continue;
		heads[step->target].returns += profile->sites.items[step->site].taken;
		heads[step->target].last_branch = i;
	}
	/* Backwards, since a head that leaves no token has the hits of the next step that does. */
	for (u32 i = flow->steps.count; i--;) {
		const struct flow_step *step = &flow->steps.items[i];

		if (step->site != NO_INDEX)
			hits = profile->sites.items[step->site].cost.hits;
		else if (!leaves_no_token(step))
			hits = 0;
		if (heads[i].returns && hits > heads[i].returns)
			flow->steps.items[heads[i].last_branch].trips =
				(double)hits / (double)(hits - heads[i].returns);
	}
	free(heads);
	return 0;
}

int flow_build(struct flow *flow, const struct profile *profile, u32 kernel, struct diag *diag)
{
	*flow = (struct flow){ 0 };
	if (read_steps(flow, profile, &profile->kernels.items[kernel]))
		return diag_no_memory(diag);
	drop_padding(flow);
	link_branches(flow);
	return count_trips(flow, profile) ? diag_no_memory(diag) : 0;
}

void flow_free(struct flow *flow)
{
	vec_free(&flow->steps);
}
