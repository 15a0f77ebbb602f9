// SPDX-License-Identifier: MIT
/*
 * The top-down. Each dispatch has an account of each of its traced SIMDs, in which the waves of
 * other dispatches do not show. An account is swept as far as the instructions of all its waves are
 * known. The charges go to the outcomes, and "empty" is what they leave of the dispatch's span.
 */
#include <string.h>

#include "analyze/pass/traced/sweep.h"

/* A stretch in which nothing happens is swept as a single step, if it has at least this many. */
#define LEAST_SKIPPED_STEPS 1024U

struct account {
	u32 dispatch;
	u32 simd;
	u64 swept; /* up to this time */
	struct resident *first, *last;
};

struct kernel_pipes {
	u32 kernel; /* its entry in the worker's site_sums */
	u64 cycles[PIPE_UNITS];
};

struct topdown_state {
	VEC(struct account) accounts;
	struct map kernel_index;
	VEC(struct kernel_pipes) kernels;
	struct sweep sweep;
};

static struct account *find_account(struct topdown_state *state, const struct traced_wave *wave)
{
	struct account new = { wave->dispatch, wave->wave.simd % SIMDS_PER_CU, wave->wave.begin,
			       NULL, NULL };

	for (u32 i = state->accounts.count; i--;) {
		if (state->accounts.items[i].dispatch == new.dispatch &&
		    state->accounts.items[i].simd == new.simd)
			return &state->accounts.items[i];
	}
	return vec_add(&state->accounts, new) ? NULL : vec_last(&state->accounts);
}

static int begin_wave(struct worker *worker, void *state, const struct trace_event *event)
{
	struct traced_wave *wave = worker_wave(worker, &event->wave);
	struct resident *resident;
	struct account *account;

	if (!wave)
		return 0;
	account = find_account(state, wave);
	resident = account ? calloc(1, sizeof(*resident)) : NULL;
	if (!resident)
		return -ENOMEM;
	resident->wave = wave;
	*(account->first ? &account->last->next : &account->first) = resident;
	account->last = resident;
	return 0;
}

/* A wave that never showed an instruction is not traced, and takes no share. */
static bool is_finished(const struct resident *resident, u64 swept)
{
	const struct traced_wave *wave = resident->wave;

	return wave->ended && resident->number == wave_count(wave) &&
	       (!wave_count(wave) || (wave->wave.end <= swept && !resident->owed));
}

/* Looks only at the waves that began by @time. With @all, it does not ask whether they are done. */
static void drop_residents(struct account *account, u64 time, bool all)
{
	struct resident **link = &account->first, *kept = NULL;

	while (*link && (*link)->wave->wave.begin <= time) {
		struct resident *resident = *link;

		if (!all && !is_finished(resident, account->swept)) {
			kept = resident;
			link = &resident->next;
			continue;
		}
		resident->wave->charged = wave_count(resident->wave);
		*link = resident->next;
		free(resident);
	}
	if (!*link)
		account->last = kept;
}

/* Whether a wave that has fallen silent is at a barrier, as far as its code tells. */
static bool seems_passive(struct worker *worker, const struct traced_wave *wave)
{
	struct site_sums *site_sums = &worker->site_sums;
	const struct site_sum *site = &site_sums->sites.items[wave->last->site];
	struct code_address next = { site->address.object,
				     site->address.vaddr + site->insn.length };
	struct wait_effect waits;
	struct insn insn;

	if (wave->last->next_gap != BUCKET_DEPENDENCY)
		return is_passive(wave->last->next_gap);
	return code_insn(site_sums->capture, site_sums->code, next, &insn, &waits) &&
	       (insn.class == INSN_BARRIER || (insn.flags & INSN_BARRIER_WAIT));
}

/*
 * How far an account can be swept. A wave's next instruction issues after its last one, but for one
 * step: a scaled MFMA is moved back by that. With no wave alive, the span still runs to the end of
 * the dispatch, and queued matrix work with it.
 */
static u64 find_horizon(struct worker *worker, const struct account *account,
			const struct round *round)
{
	const struct stream_dispatch *dispatch = dispatch_at(worker, account->dispatch);
	u64 horizon = UINT64_MAX;

	for (struct resident *resident = account->first; resident; resident = resident->next) {
		const struct traced_wave *wave = resident->wave;

		if (wave->ended)
			continue;
		horizon = min(horizon, wave->last_issue -
					       min(wave->last_issue, BIT_ULL(worker->step_shift)));
		resident->guessed_passive = wave->reached < round->deadline &&
					    seems_passive(worker, wave);
	}
	if (horizon == UINT64_MAX)
		horizon = dispatch->end;
	return dispatch->waves_alive ? max(horizon, round->deadline) : horizon;
}

/* Plans the next sweep, which does not cross an edge of the time that the filter lets through. */
static void plan_sweep(const struct worker *worker, const struct account *account, u64 horizon,
		       struct sweep *sweep)
{
	u64 begin = account->swept, quiet;

	if (begin < worker->end_cycle)
		horizon = min(horizon, max(begin < worker->first_cycle ? worker->first_cycle
								       : worker->end_cycle,
					   begin + BIT(worker->step_shift)));
	quiet = min(sweep_next_change(account->first, begin), horizon) - begin;

	sweep->begin = begin;
	sweep->counts = worker_selects_time(worker, begin);
	sweep->shift = worker->step_shift;
	sweep->steps = (u32)min((horizon - begin) >> sweep->shift, (u64)SWEEP_STEPS);
	if (quiet >> sweep->shift >= LEAST_SKIPPED_STEPS) {
		sweep->shift = (u32)(63 - __builtin_clzll(quiet));
		sweep->steps = 1;
	}
}

static int sweep_account(struct worker *worker, struct topdown_state *state,
			 struct account *account, u64 horizon)
{
	struct stream_dispatch *dispatch = dispatch_at(worker, account->dispatch);
	struct kernel_pipes *pipes = map_item(&state->kernels, &state->kernel_index,
					      dispatch->entry, 0, { .kernel = dispatch->entry });
	struct sweep *sweep = &state->sweep;

	if (!pipes)
		return -ENOMEM;
	sweep->lists = worker->pass->request->list;
	sweep->charged = 0;
	memset(sweep->pipes, 0, sizeof(sweep->pipes));

	drop_residents(account, UINT64_MAX, false);
	while (account->first && horizon > account->swept &&
	       (horizon - account->swept) >> worker->step_shift) {
		plan_sweep(worker, account, horizon, sweep);
		sweep_simd(sweep, account->first);
		account->swept = sweep->end;
		drop_residents(account, account->swept, false);
	}
	dispatch->charged += sweep->charged;
	for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++)
		pipes->cycles[pipe] += sweep->pipes[pipe];
	return 0;
}

static int settle(struct worker *worker, void *context, const struct round *round)
{
	struct topdown_state *state = context;

	for (u32 i = state->accounts.count; i--;) {
		struct account *account = &state->accounts.items[i];

		if (sweep_account(worker, state, account, find_horizon(worker, account, round)))
			return -ENOMEM;
		if (round->is_last || !dispatch_at(worker, account->dispatch)->waves_alive)
			drop_residents(account, UINT64_MAX, true);

		/* The last instruction is charged for the wave's ending too. */
		for (struct resident *resident = account->first; resident;
		     resident = resident->next) {
			struct traced_wave *wave = resident->wave;

			wave->charged = resident->number -
					(wave->ended && resident->number == wave_count(wave));
			wave_keep(wave, wave->charged);
		}
		if (!account->first)
			*account = state->accounts.items[--state->accounts.count];
	}
	return 0;
}

static int join(struct pass *pass, void *states)
{
	struct profile *profile = pass->profile;

	for (u32 i = 0; i < pass->worker_count; i++) {
		vec_for_each(pipes, &((struct topdown_state *)states)[i].kernels) {
			u32 kernel = joined_kernel(&pass->workers[i], pipes->kernel);

			for (u32 pipe = 0; kernel != NO_INDEX && pipe < PIPE_UNITS; pipe++)
				profile->kernels.items[kernel].topdown.pipes[pipe] +=
					pipes->cycles[pipe];
		}
	}
	vec_for_each(charge, &profile->charges) {
		if (charge->kernel != NO_INDEX)
			profile->kernels.items[charge->kernel].topdown.buckets[charge->bucket] +=
				charge->cycles;
	}
	vec_for_each(kernel, &profile->kernels) {
		struct topdown *topdown = &kernel->topdown;
		u64 charged = 0;

		for (enum bucket bucket = 0; bucket < BUCKET_EMPTY; bucket++)
			charged += topdown->buckets[bucket];
		/* Only a damaged trace has instructions outside the span of their dispatch. */
		if (topdown->cycles)
			topdown->cycles = max(topdown->cycles, charged);
		else
			*topdown = (struct topdown){ 0 };
		topdown->buckets[BUCKET_EMPTY] = topdown->cycles - min(charged, topdown->cycles);
	}
	return 0;
}

static void free_state(void *context)
{
	struct topdown_state *state = context;

	vec_for_each(account, &state->accounts) {
		for (struct resident *resident = account->first, *next; resident; resident = next) {
			next = resident->next;
			free(resident);
		}
	}
	vec_free(&state->accounts);
	vec_free(&state->kernels);
	map_free(&state->kernel_index);
}

const struct pass_analysis topdown_analysis = {
	.parts = PROFILE_COSTS,
	.events = BIT(TRACE_WAVE_BEGIN),
	.state_size = sizeof(struct topdown_state),
	.take_event = begin_wave,
	.settle = settle,
	.join = join,
	.free = free_state,
};
