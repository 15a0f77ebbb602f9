// SPDX-License-Identifier: MIT
/* An opportunity in words: the evidence, and then only those remedies that it does not rule out. */
#include "base/text.h"
#include "view/advice/advice.h"
#include "view/resources.h"

/* Of the waves' lives. With less, barriers are not worth a sentence in another group's advice. */
#define NOTABLE_BARRIER_PERCENT 10
/* No result of an ALU takes this long. */
#define FETCH_MISS_CYCLES 100

struct advisor {
	struct view *view;
	const struct profile *profile;
	const struct opportunity *found;
	const struct profile_kernel *kernel;
	const struct profile_dispatch *launch; /* its longest; NULL without a trace */
	const struct cost *charged;
	struct occupancy occupancy;
};

#define say(advisor, ...) buffer_printf(&(advisor)->view->text, __VA_ARGS__)

static struct short_text mean_text(u64 sum, u64 count)
{
	return count_text(count ? (sum + count / 2) / count : 0);
}

void add_place(struct view *view, u32 site)
{
	struct source_frame source;
	struct cell vaddr = site_vaddr_cell(view, site);

	if (site == NO_INDEX)
		return;
	source = source_of(view->analysis->inspector, view_site(view, site)->address);
	if (source.line) {
		buffer_printf(&view->text, " at ");
		source_text(view, source);
	} else if (vaddr.type != CELL_NONE) {
		buffer_printf(&view->text, " at %#" PRIx64, vaddr.integer);
	}
}

static void say_at(const struct advisor *advisor, const char *words, u32 site)
{
	say(advisor, "%s", words);
	add_place(advisor->view, site);
}

/* "the load at gemm.py:98" */
static void say_access(const struct advisor *advisor)
{
	static const char *const names[ACCESS_KIND_COUNT] = { [ACCESS_OTHER] = "access",
							      [ACCESS_LOAD] = "load",
							      [ACCESS_STORE] = "store",
							      [ACCESS_ATOMIC] = "atomic" };

	say(advisor, "the %s", advisor->found->group == BOUND_LDS ? "LDS " : "");
	say_at(advisor, names[effect_at(advisor->profile, advisor->found->site).kind],
	       advisor->found->site);
}

static void offer_wider(const struct advisor *advisor)
{
	const struct profile_site *site = view_site(advisor->view, advisor->found->site);
	enum access_kind kind = effect_at(advisor->profile, advisor->found->site).kind;
	struct insn_text code = instruction_at(advisor->view->analysis, site->address);
	u32 bytes = site->insn.access_bytes;

	if (advisor->found->group != BOUND_MEMORY && advisor->found->group != BOUND_LDS)
		return;
	if (starts_with(code.text, "scratch_")) {
		say(advisor, ", or keep its data in registers: it goes to scratch memory");
		return;
	}
	/* Transposing reads and loads straight into LDS have widths of their own. */
	if ((kind == ACCESS_LOAD || kind == ACCESS_STORE) && bytes && bytes < WIDEST_ACCESS_BYTES &&
	    !strstr(code.text, "_tr") && !strstr(code.text, "lds"))
		say(advisor, ", or widen it from %u byte%s a lane", bytes, plural(bytes));
}

/* How many times over the launch fills the SIMDs that it used. */
static double rounds(const struct advisor *advisor)
{
	return (double)advisor->launch->waves.seen /
	       ((double)advisor->launch->simds * advisor->kernel->peak_waves);
}

static bool has_every_slot(const struct advisor *advisor)
{
	const struct target *target = advisor->occupancy.target;

	return target && advisor->kernel->peak_waves >= target->waves_per_simd;
}

/* Lifting a limit helps only if waves were kept out, and launching more only if there is room. */
static void offer_more_waves(const struct advisor *advisor)
{
	const struct occupancy *occupancy = &advisor->occupancy;
	u32 limit = occupancy->limits[occupancy->limiter], peak = advisor->kernel->peak_waves;

	if (!occupancy->known || !advisor->launch)
		return;
	if (peak < limit && rounds(advisor) <= 1) {
		say(advisor, ", or launch more waves: a SIMD held %u of %u", peak, limit);
	} else if (peak == limit && rounds(advisor) > 1 && occupancy->next.waves) {
		say(advisor, ", or fit %u waves a SIMD, with ", occupancy->next.waves);
		add_next_needs(&advisor->view->text, occupancy);
	}
}

static void advise_memory_wait(const struct advisor *advisor)
{
	const struct profile_wait *wait = wait_at(advisor->profile, advisor->found->charged);
	bool is_load = effect_at(advisor->profile, advisor->found->site).kind == ACCESS_LOAD;
	bool repeats = advisor->charged->hits > advisor->kernel->waves.traced;
	u64 late = wait ? wait->latency_p50 - min(wait->lead, wait->latency_p50) : 0;

	if (wait && wait->blocked) {
		say_access(advisor);
		say(advisor, " is issued %s cycle%s before its wait, and takes %s",
		    count_text(wait->lead).text, plural(wait->lead),
		    count_text(wait->latency_p50).text);
		if (2 * wait->blocked < wait->waits)
			say(advisor, " in the %.0f%% of cases that block",
			    percent_of(wait->blocked, wait->waits));
	} else {
		say_at(advisor, "the wait", advisor->found->charged);
		say(advisor, " holds a wave for %s cycles",
		    mean_text(advisor->charged->latency, advisor->charged->hits).text);
	}

	if (advisor->found->site == advisor->found->charged)
		say(advisor, ". Issue what it waits for earlier");
	else if (!is_load)
		say(advisor, ". Wait for it later, or less often");
	else if (has_every_slot(advisor))
		say(advisor, ". Every wave slot is in use, so load less, by reusing data");
	else if (repeats && late)
		say(advisor, ". Issue it %s cycles earlier", count_text(late).text);
	else
		say(advisor, ". Issue it earlier, with other work before the wait");
	offer_wider(advisor);
	offer_more_waves(advisor);
}

static void advise_access_stall(const struct advisor *advisor)
{
	const struct cost *cost = advisor->charged;
	bool is_lds = advisor->found->group == BOUND_LDS;

	if (advisor->found->bucket < PIPE_UNITS) {
		say_at(advisor, "issuing the accesses takes the time, most of all",
		       advisor->found->site);
		say(advisor, ". Make fewer of them");
	} else {
		say_access(advisor);
		say(advisor, " waits %s cycles to issue, behind earlier accesses. %s",
		    mean_text(cost->stall, cost->hits).text,
		    is_lds ? "Look for bank conflicts, or make fewer accesses"
			   : "Make fewer, coalesce them, or spread them out");
	}
	offer_wider(advisor);
}

static void advise_lds_wait(const struct advisor *advisor)
{
	const struct opportunity *found = advisor->found;

	if (found->site != found->charged) {
		say_access(advisor);
		say(advisor, " is waited for");
	} else {
		say_at(advisor, "LDS is waited for", found->site);
	}
	say(advisor, ", %s cycles each time. Issue it earlier, or look for bank conflicts",
	    mean_text(advisor->charged->latency, advisor->charged->hits).text);
	offer_wider(advisor);
	offer_more_waves(advisor);
}

/* Whether the loop is mostly multiply-adds, on a GPU whose matrix pipe it leaves unused. */
static bool could_use_matrix_pipe(const struct advisor *advisor, const struct profile_loop *loop)
{
	const struct target *target = advisor->occupancy.target;
	u64 all = 0, products = 0;

	if (!target || (!target->cdna && target->generation < GFX11) ||
	    advisor->kernel->matrix_cycles)
		return false;
	for (u32 i = loop->head; i <= loop->latch; i++) {
		const struct profile_site *site = view_site(advisor->view, i);
		struct insn_text code;

		if (site->insn.class != INSN_VALU)
			continue;
		code = instruction_at(advisor->view->analysis, site->address);
		all += site->cost.hits;
		products += strstr(code.text, "_fma") || strstr(code.text, "_dot") ? site->cost.hits
										   : 0;
	}
	return 2 * products > all;
}

static void advise_busy_pipe(const struct advisor *advisor)
{
	static const char *const remedies[PIPE_UNITS] = {
		[UNIT_MATRIX] = "Only less matrix work, or a narrower type, shortens that",
		[UNIT_VALU] =
			"Run fewer: hoist what does not change, pack pairs, or use cheaper math",
		[UNIT_SCALAR] = "Run fewer: simplify index arithmetic and branches, or unroll",
	};
	const struct topdown *topdown = &advisor->kernel->topdown;
	const struct profile_loop *loop = advisor->found->loop;
	enum unit unit = (enum unit)advisor->found->bucket;

	say(advisor, "the %s pipe is %.0f%% busy", unit_name(unit),
	    percent_of(topdown->pipes[unit], topdown->cycles));
	if (loop) {
		say(advisor, ", with %s instructions",
		    mean_text(loop->insns[unit], loop->trips).text);
		say_at(advisor, " in a trip of the loop", loop->head);
	} else {
		say(advisor, ", and a wave runs %s instructions in all",
		    mean_text(advisor->kernel->cost.hits, advisor->kernel->waves.traced).text);
	}
	if (unit == UNIT_VALU && loop && could_use_matrix_pipe(advisor, loop))
		say(advisor, ". Most are multiply-adds: for a matrix product, use %s",
		    advisor->occupancy.target->cdna ? "MFMA" : "WMMA");
	else
		say(advisor, ". %s", remedies[unit]);
	if (unit == UNIT_VALU && has_idle_lanes(&advisor->occupancy))
		say(advisor, ", and fill the waves: workgroups of %u leave lanes idle",
		    advisor->occupancy.resources.workgroup_size);
}

static void advise_issue(const struct advisor *advisor)
{
	const struct cost *cost = advisor->charged;
	enum bucket bucket = advisor->found->bucket;
	u64 lost = bucket == BUCKET_STALL_ALU ? cost->stall : cost->idle;

	say_at(advisor,
	       bucket == BUCKET_BRANCH ? "all pipes idle after branches, most of all"
				       : "all pipes idle between instructions, most of all",
	       advisor->found->site);
	say(advisor, ", where a wave loses %s cycles. ", mean_text(lost, cost->hits).text);
	if (bucket != BUCKET_STALL_ALU && lost >= FETCH_MISS_CYCLES * cost->hits)
		say(advisor, "That suggests instruction cache misses: make the code smaller");
	else if (bucket == BUCKET_BRANCH)
		say(advisor, "Unroll, or branch less");
	else
		say(advisor, "Interleave independent instructions");
	offer_more_waves(advisor);
}

static void advise_startup(const struct advisor *advisor)
{
	const struct profile_kernel *kernel = advisor->kernel;
	const struct opportunity *found = advisor->found;
	const struct cost *cost = advisor->charged;

	if (found->bucket == BUCKET_WAIT_SCALAR) {
		say(advisor, "a wave waits %s cycles", mean_text(cost->latency, cost->hits).text);
		say_at(advisor, " for the scalar load", found->site);
		if (cost->hits >= 2 * kernel->waves.traced) {
			say(advisor, ", %s times over. Load it earlier, or outside the loop",
			    mean_text(cost->hits, kernel->waves.traced).text);
			return;
		}
	} else if (found->bucket == BUCKET_LAUNCH) {
		say(advisor, "a wave takes %s cycles to reach its first instruction",
		    mean_text(cost->idle, cost->hits).text);
	} else {
		say(advisor, "a wave lingers at its end until its stores are done");
	}
	say(advisor, ", in a life of %s cycles. ",
	    mean_text(kernel->waves.traced_cycles, kernel->waves.traced).text);
	/* In a launch of one round, fewer waves would only leave more of the GPU idle. */
	if (advisor->launch && rounds(advisor) <= 1)
		say(advisor, "Fuse so short a launch with another, or batch it");
	else
		say(advisor, "Give each wave more work");
}

static const struct profile_barrier *worst_stretch(const struct advisor *advisor, u32 site)
{
	for_each_of_kernel(stretch, &advisor->profile->barriers, advisor->found->kernel) {
		if (site == NO_INDEX || stretch->site == site)
			return stretch;
	}
	return NULL;
}

static void advise_barrier(const struct advisor *advisor)
{
	const struct profile_barrier *stretch = worst_stretch(advisor, advisor->found->site);
	const struct barrier_sums *sums = &advisor->kernel->barriers;
	enum bucket late = stretch ? barrier_late_state(stretch) : BUCKET_COUNT;

	say(advisor, "waves spend %.0f%% of their lives",
	    percent_of(sums->cycles, advisor->kernel->waves.traced_cycles));
	say_at(advisor, " at barriers, most of all", advisor->found->site);
	if (late == BUCKET_COUNT || 2 * sums->own_cycles > sums->cycles)
		say(advisor, ". Use fewer barriers, or even out the work before them");
	else
		say(advisor,
		    ", where the late wave was %s. Share that work evenly, or use fewer barriers",
		    late == BUCKET_STALL_ALU ? "computing" : bucket_info(late)->description);
}

/* The top-down charges the time at a barrier to what the late wave does, so say where it shows. */
static void mention_barrier(const struct advisor *advisor)
{
	const struct profile_barrier *stretch = worst_stretch(advisor, NO_INDEX);
	double percent = stretch ? percent_of(stretch->cycles, advisor->kernel->waves.traced_cycles)
				 : 0;

	if (!stretch || percent < NOTABLE_BARRIER_PERCENT ||
	    barrier_late_state(stretch) != advisor->found->bucket ||
	    advisor->found->bucket == BUCKET_STALL_ALU)
		return;
	say_at(advisor, ". This also makes waves late for the barrier", stretch->site);
	say(advisor, ", where others wait %.0f%% of their lives", percent);
}

static void advise_bucket(const struct advisor *advisor)
{
	u32 spilled = advisor->occupancy.resources.spilled_vgprs;

	switch (advisor->found->group) {
	case BOUND_MEMORY:
		if (advisor->found->bucket == BUCKET_WAIT_MEMORY)
			advise_memory_wait(advisor);
		else
			advise_access_stall(advisor);
		if (spilled)
			say(advisor, ". %u spilled VGPR%s add to the traffic", spilled,
			    plural(spilled));
		break;
	case BOUND_LDS:
		if (advisor->found->bucket == BUCKET_WAIT_LDS)
			advise_lds_wait(advisor);
		else
			advise_access_stall(advisor);
		break;
	case BOUND_STARTUP:
		advise_startup(advisor);
		break;
	case BOUND_BARRIER:
		advise_barrier(advisor);
		return;
	default:
		if (advisor->found->bucket < PIPE_UNITS)
			advise_busy_pipe(advisor);
		else
			advise_issue(advisor);
	}
	mention_barrier(advisor);
}

static void advise_few_simds(const struct advisor *advisor)
{
	const struct kernel_resources *uses = &advisor->occupancy.resources;
	const struct profile_dispatch *launch = advisor->launch;
	u64 groups = uses->workgroup_size && advisor->occupancy.known
			     ? launch->waves.seen /
				       DIV_ROUND_UP(uses->workgroup_size, uses->wave_size)
			     : 0;

	say(advisor, "it ran on ");
	add_simds(&advisor->view->text, advisor->profile, advisor->kernel);
	if (groups)
		say(advisor, ", as %s workgroup%s", count_text(groups).text, plural(groups));
	/* The dispatcher deals workgroups out to all compute units before it doubles up. */
	if (groups > launch->simds)
		say(advisor,
		    ". They were not spread out, so look for a CU mask; a profiler may have set it");
	else
		say(advisor, ". Split the work into more workgroups");
}

static void advise_tail(const struct advisor *advisor)
{
	const struct profile_dispatch *launch = advisor->launch;
	double filled = rounds(advisor), last_unfilled = 100 * (1 - filled / ceil(filled));

	say(advisor, "the average SIMD is idle for the last %.0f%% of the launch",
	    advisor->found->percent);
	if (filled > 1 && 2 * last_unfilled >= advisor->found->percent)
		say(advisor,
		    ": %s waves, %u at a time on %u SIMDs, make %.2f rounds. Size the tiles or the grid for whole rounds",
		    count_text(launch->waves.seen).text, advisor->kernel->peak_waves, launch->simds,
		    filled);
	else
		say(advisor, ". Even out the work of the workgroups, or split it more finely");
}

static void advise_untimed(const struct advisor *advisor)
{
	static const char *const topics[BOUND_COUNT][2] = {
		[BOUND_MATRIX] = { "matrix instructions", "Do less matrix work" },
		[BOUND_VALU] = { "vector ALU instructions", "Run fewer of them" },
		[BOUND_MEMORY] = { "vector memory", "Make fewer accesses, or wait for them later" },
		[BOUND_LDS] = { "LDS", "Make fewer accesses, or look for bank conflicts" },
		[BOUND_ISSUE] = { "scalar instructions", "Run fewer of them" },
		[BOUND_STARTUP] = { "scalar loads", "Load earlier, or give each wave more work" },
		[BOUND_BARRIER] = { "barriers", "Use fewer, or even out the work before them" },
	};
	const struct opportunity *found = advisor->found;
	const struct cost *all = &advisor->kernel->cost;

	say(advisor, "%.0f%% of ", found->percent);
	if (cost_cycles(all))
		say(advisor, "its waves' cycles");
	else
		say(advisor, "its %s samples", count_text(all->samples).text);
	say(advisor, " go to %s, and %.1f%% to the costliest such instruction",
	    topics[found->group][0], time_percent(share_of(advisor->charged), all));
	add_place(advisor->view, found->charged);
	if (found->site != found->charged) {
		say(advisor, ", which waits for ");
		say_access(advisor);
	}
	say(advisor, ". %s", topics[found->group][1]);
	offer_wider(advisor);
}

const char *opportunity_text(struct view *view, const struct opportunity *opportunity)
{
	static void (*const advise[])(const struct advisor *advisor) = {
		[OPPORTUNITY_BUCKET] = advise_bucket,
		[OPPORTUNITY_FEW_SIMDS] = advise_few_simds,
		[OPPORTUNITY_TAIL] = advise_tail,
		[OPPORTUNITY_UNTIMED] = advise_untimed,
	};
	const struct profile_kernel *kernel = view_kernel(view, opportunity->kernel);
	const struct profile_dispatch longest = profile_longest_dispatch(view->profile, kernel);
	struct advisor advisor = {
		.view = view,
		.profile = view->profile,
		.found = opportunity,
		.kernel = kernel,
		.launch = kernel->longest_dispatch == NO_INDEX ? NULL : &longest,
		.charged = &view_site(view, opportunity->charged)->cost,
		.occupancy = occupancy_of(view, kernel),
	};

	advise[opportunity->kind](&advisor);
	return view_printf(view, ".");
}
