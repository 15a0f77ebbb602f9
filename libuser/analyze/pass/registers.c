// SPDX-License-Identifier: MIT
/*
 * Live vector registers along the path of each kernel's longest traced wave.
 *
 * Liveness is found backwards, but a trace is read forwards. So a wave's path is kept in pieces of
 * a fixed size, and a full piece is walked backwards and dropped. That leaves, for each step, the
 * registers known to be live, and some whose next use is yet to come. Steps at one instruction
 * that wait for the same registers will gain the same, so only the highest of them is kept. These
 * sets nest, which bounds the steps kept by the code, whatever the length of the path.
 */
#include <ctype.h>
#include <string.h>

#include "analyze/pass/pass.h"
#include "base/progress.h"
#include "code/isa/operands.h"
#include "code/symbolize/inspect.h"

#define PIECE_RUNS 4096

/* Steps at consecutive sites of the worker's site_sums, as those of straight code mostly are. */
struct run {
	u32 first_site, count;
};

/* A step that may turn out to have the most live registers of any at its site. */
struct candidate {
	u64 step;
	u32 site;
	u16 live;    /* before it, as far as is known */
	u16 settled; /* indexes the registers that it and the steps after it touched */
};

/* What the pieces that were dropped have left. Both lists go backwards in time. */
struct walked {
	VEC(struct candidate) candidates;
	VEC(struct register_set) settled;
};

struct path {
	struct code_address kernel;
	u32 stream;
	u64 steps;
	VEC(struct run) piece;
	struct walked walked;
};

struct site_operands {
	struct operands operands;
	u32 site;
	bool has_text; /* LLVM could disassemble it */
	u32 candidate; /* where the walk under way may have put its latest one */
};

struct registers {
	struct path paths[TRACE_TRACKS];
	VEC(struct path) longest; /* for each kernel */
	struct map longest_index;
	VEC(struct site_operands) operands;
	VEC(u32) numbers; /* for each site, its place in @operands plus 1, or 0 */
	struct inspector *inspector;
	struct diag unheard; /* the views disassemble the same code, and report what fails */
};

static u16 count_registers(const struct register_set *set)
{
	int count = 0;

	for (u32 i = 0; i < REGISTER_SET_WORDS; i++)
		count += set->words[i] ? __builtin_popcountll(set->words[i]) : 0;
	return (u16)count;
}

static void walked_free(struct walked *walked)
{
	vec_free(&walked->candidates);
	vec_free(&walked->settled);
}

static void path_free(struct path *path)
{
	vec_free(&path->piece);
	walked_free(&path->walked);
	path->steps = 0;
}

static int learn_operands(struct worker *worker, struct registers *state, u32 site)
{
	const struct profile *profile = worker->pass->profile;
	struct code_address address = site_sums_address(&worker->site_sums, site);
	struct site_operands learnt = { .site = site };
	struct insn_text code;

	state->inspector = state->inspector ?: inspector_new(profile->code, &state->unheard);
	if (!state->inspector || (site >= state->numbers.count &&
				  !vec_extend(&state->numbers, site + 1 - state->numbers.count)))
		return -ENOMEM;
	if (address.object != NO_INDEX) {
		code = inspect_text(state->inspector, address,
				    code_target(profile->capture, profile->code, address));
		learnt.has_text = isalpha((u8)*code.text);
		if (learnt.has_text)
			learnt.operands = operands_of_text(code.text);
	}
	if (vec_add(&state->operands, learnt))
		return -ENOMEM;
	state->numbers.items[site] = state->operands.count;
	return 0;
}

/* NULL without memory. */
static struct site_operands *operands_at(struct worker *worker, struct registers *state, u32 site)
{
	if ((site >= state->numbers.count || !state->numbers.items[site]) &&
	    learn_operands(worker, state, site))
		return NULL;
	return &state->operands.items[state->numbers.items[site] - 1];
}

static void forget_operands(struct registers *state)
{
	vec_for_each(known, &state->operands)
		state->numbers.items[known->site] = 0;
	state->operands.count = 0;
}

/* Takes a step that came before all those in @walked, and that @settled is for. */
static int add_candidate(struct site_operands *at, struct walked *walked, struct candidate new,
			 const struct register_set *settled)
{
	u32 *latest = &at->candidate;
	struct candidate *rival = *latest < walked->candidates.count
					  ? &walked->candidates.items[*latest]
					  : NULL;

	if ((!walked->settled.count ||
	     memcmp(vec_last(&walked->settled), settled, sizeof(*settled)) != 0) &&
	    vec_add(&walked->settled, *settled))
		return -ENOMEM;
	new.settled = (u16)(walked->settled.count - 1);
	if (!rival || rival->site != new.site || rival->settled != new.settled) {
		*latest = walked->candidates.count;
		return vec_add(&walked->candidates, new);
	}
	if (new.live > rival->live || (new.live == rival->live &&new.step < rival->step))
		*rival = new;
	return 0;
}

/* A backward walk, at the start of a step. */
struct walk {
	struct walked walked;
	struct register_set live, touched;
	u64 step;
};

static int step_back(struct worker *worker, struct registers *state, struct walk *walk, u32 site)
{
	struct site_operands *at = operands_at(worker, state, site);

	if (!at)
		return -ENOMEM;
	for (u32 i = 0; i < REGISTER_SET_WORDS; i++) {
		u64 written = at->operands.written.words[i], read = at->operands.read.words[i];

		walk->live.words[i] = (walk->live.words[i] & ~written) | read;
		walk->touched.words[i] |= written | read;
	}
	return add_candidate(at, &walk->walked,
			     (struct candidate){ .step = --walk->step,
						 .site = site,
						 .live = count_registers(&walk->live) },
			     &walk->touched);
}

/* A register that was not settled at a step was live there if it is live where @walk has ended. */
static int carry_over(struct worker *worker, struct registers *state, struct walk *walk,
		      const struct walked *earlier, struct candidate candidate)
{
	struct site_operands *at = operands_at(worker, state, candidate.site);
	struct register_set settled = earlier->settled.items[candidate.settled], gained;

	if (!at)
		return -ENOMEM;
	for (u32 i = 0; i < REGISTER_SET_WORDS; i++) {
		gained.words[i] = walk->live.words[i] & ~settled.words[i];
		settled.words[i] |= walk->touched.words[i];
	}
	candidate.live = (u16)(candidate.live + count_registers(&gained));
	return add_candidate(at, &walk->walked, candidate, &settled);
}

static int walk_piece(struct worker *worker, struct registers *state, struct path *path)
{
	struct walk walk = { .step = path->steps };
	int err = 0;

	for (; !err && path->piece.count; path->piece.count--) {
		const struct run *run = vec_last(&path->piece);

		for (u32 i = run->count; !err && i--;)
			err = step_back(worker, state, &walk, run->first_site + i);
	}
	vec_for_each(candidate, &path->walked.candidates)
		err = err ?: carry_over(worker, state, &walk, &path->walked, *candidate);
	walked_free(&path->walked);
	path->walked = walk.walked;
	return err;
}

static int add_step(struct worker *worker, struct registers *state, const struct trace_insn *insn)
{
	struct path *path = &state->paths[insn->track];
	struct run *run = path->piece.count ? vec_last(&path->piece) : NULL;
	u32 site = worker_site(worker, insn->site);

	if (likely(run && site == run->first_site + run->count))
		run->count++;
	else if (site == NO_INDEX ||
		 (path->piece.count == PIECE_RUNS && walk_piece(worker, state, path)) ||
		 vec_add(&path->piece, (struct run){ site, 1 }))
		return -ENOMEM;
	path->steps++;
	return 0;
}

/* Of two that are as long, the first to end wins. */
static bool is_longer(const struct path *a, const struct path *b)
{
	return a->steps != b->steps ? a->steps > b->steps : a->stream < b->stream;
}

static struct path *longest_of(const struct registers *state, struct code_address kernel)
{
	u32 index = map_get(&state->longest_index, kernel.object, kernel.vaddr);

	return index == NO_INDEX ? NULL : &state->longest.items[index];
}

static int end_wave(struct worker *worker, struct registers *state, const struct trace_wave *wave)
{
	const struct stream_dispatch *dispatch = wave_dispatch(worker);
	struct path *path = &state->paths[wave->track];
	struct path *longest;

	if (!wave_is_selected(worker, wave) || !dispatch->kernel_selected)
		return 0;
	path->kernel = dispatch->kernel;
	path->stream = worker->stream;
	longest = map_item(&state->longest, &state->longest_index, path->kernel.object,
			   path->kernel.vaddr, { 0 });
	if (!longest)
		return -ENOMEM;
	if (is_longer(path, longest))
		swap(*path, *longest);
	return 0;
}

static int take_event(struct worker *worker, void *context, const struct trace_event *event)
{
	struct registers *state = context;

	if (event->kind == TRACE_INSNS) {
		for (u32 i = 0; i < event->insns.count; i++) {
			if (add_step(worker, state, &event->insns.items[i]))
				return -ENOMEM;
		}
		return 0;
	}
	if (event->wave.track == NO_TRACK)
		return 0;
	if (event->kind == TRACE_WAVE_END)
		return end_wave(worker, state, &event->wave);
	path_free(&state->paths[event->wave.track]);
	return 0;
}

/* What no later step reads is dead, so the figures are final once the last piece is walked. */
static int finish_path(struct worker *worker, struct registers *state, struct path *path,
		       struct profile_kernel *kernel)
{
	struct profile *profile = worker->pass->profile;
	const struct candidate *peak = NULL;
	bool has_text = false;

	/* A JIT's kernels are many, and share no code. */
	forget_operands(state);
	if (walk_piece(worker, state, path))
		return -ENOMEM;
	/* Without LLVM no operand is known, and every figure would be 0. */
	vec_for_each(known, &state->operands)
		has_text |= known->has_text;
	vec_for_each(candidate, &path->walked.candidates) {
		struct code_address address = site_sums_address(&worker->site_sums,
								candidate->site);
		u32 index = profile_find_site(profile, address);

		if (!has_text || address.object == NO_INDEX)
			continue;
		if (!peak || candidate->live > peak->live ||
		    (candidate->live == peak->live && candidate->step < peak->step)) {
			peak = candidate;
			kernel->registers = (struct register_pressure){
				.known = true,
				.peak = peak->live,
				.touched = count_registers(vec_last(&path->walked.settled)),
				.peak_address = address,
			};
		}
		if (index != NO_INDEX) {
			struct profile_site *site = &profile->sites.items[index];

			site->live_registers = (u16)max(site->live_registers, candidate->live);
			site->has_live_registers = true;
		}
	}
	return 0;
}

static int join(struct pass *pass, void *context)
{
	struct registers *states = context;
	struct progress_goal outer = progress_begin(PHASE_DISASSEMBLING, TALLY_KERNELS,
						    pass->profile->kernels.count);

	vec_for_each(kernel, &pass->profile->kernels) {
		struct path *longest = NULL;
		u32 owner = 0;

		for (u32 i = 0; i < pass->worker_count; i++) {
			struct path *path = longest_of(&states[i], kernel->entry);

			if (path && (!longest || is_longer(path, longest))) {
				longest = path;
				owner = i;
			}
		}
		if (longest && finish_path(&pass->workers[owner], &states[owner], longest, kernel))
			return -ENOMEM;
		progress_count(TALLY_KERNELS, 1);
	}
	progress_resume(outer);
	return 0;
}

static void free_state(void *context)
{
	struct registers *state = context;

	for (u32 track = 0; track < TRACE_TRACKS; track++)
		path_free(&state->paths[track]);
	vec_for_each(path, &state->longest)
		path_free(path);
	vec_free(&state->longest);
	map_free(&state->longest_index);
	vec_free(&state->operands);
	vec_free(&state->numbers);
	inspector_free(state->inspector);
}

const struct pass_analysis register_analysis = {
	.parts = PROFILE_REGISTERS,
	.events = BIT(TRACE_INSNS) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END),
	.state_size = sizeof(struct registers),
	.take_event = take_event,
	.join = join,
	.free = free_state,
};
