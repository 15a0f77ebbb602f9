// SPDX-License-Identifier: MIT
/* Pairs the instructions, the source lines and the buckets of two builds of a kernel. */
#include <math.h>
#include <string.h>

#include "analyze/diff/align.h"
#include "analyze/diff/diff.h"
#include "analyze/place.h"
#include "base/text.h"
#include "code/isa/mnemonic.h"

/* A kernel's instructions on one side or, if @lines is set, its lines. */
struct sequence {
	const struct profile *profile;
	const struct profile_lines *lines;
	const struct profile_kernel *kernel;
	struct inspector *inspector; /* set if instructions are told by their text */
	double weight;		     /* of a cycle */
	VEC(struct align_item) items;
};

/* The same bytes are a strong sign, and the same operation a weak one. */
static struct align_item instruction_item(const struct sequence *sequence, u32 index)
{
	const struct profile *profile = sequence->profile;
	const struct profile_site *site = &profile->sites.items[index];
	u64 waves = max(sequence->kernel->waves.traced, (u64)1);
	struct align_item item = { .index = index, .trips = (site->cost.hits + waves / 2) / waves };
	struct wait_effect waits;
	const struct target *target;
	struct insn insn;
	size_t size;
	const u8 *bytes = code_bytes(profile->capture, profile->code, site->address, &size,
				     &target);

	if (sequence->inspector) {
		struct insn_text text =
			inspect_text(sequence->inspector, site->address,
				     code_target(profile->capture, profile->code, site->address));

		item.strong = hash_bytes(text.text, strlen(text.text)).low;
		item.weak = text_operation(text.text);
	} else if (bytes) {
		item.strong = hash_bytes(bytes, min(size, (size_t)site->insn.length)).low;
		item.weak = isa_operation(target, bytes, size);
	}
	/* One opcode serves for waits for memory and for LDS, which are no versions of each other. */
	if (code_insn(profile->capture, profile->code, site->address, &insn, &waits) &&
	    (waits.awaits & BIT(WAIT_LOAD)))
		item.weak = ~item.weak;
	return item;
}

static int list_instructions(struct sequence *sequence)
{
	const struct profile_kernel *kernel = sequence->kernel;

	for (u32 i = 0; i < kernel->site_count; i++) {
		if (vec_add(&sequence->items, instruction_item(sequence, kernel->first_site + i)))
			return -ENOMEM;
	}
	return 0;
}

static int compare_weak(const void *a, const void *b)
{
	return cmp_int(((const struct align_item *)a)->weak, ((const struct align_item *)b)->weak);
}

/*
 * An edit moves the lines below it, so compiling to the same operations is a strong sign and the
 * same number a weak one. Files go by their last name, since builds lie in different folders.
 */
static int list_lines(struct sequence *sequence)
{
	const struct profile_kernel *kernel = sequence->kernel;
	const u32 *line_of_site = sequence->lines->line_of_site + kernel->first_site;

	for (u32 i = 0; i < kernel->site_count; i++) {
		const struct source_frame *source =
			&sequence->lines->lines.items[line_of_site[i]].source;
		const char *name = path_leaf(source->file);
		u64 file = hash_bytes(name, strlen(name)).low << 32;
		u64 operation = instruction_item(sequence, kernel->first_site + i).weak;
		u32 at = line_of_site[i] - line_of_site[0];

		if (at == sequence->items.count &&
		    vec_add(&sequence->items, { .strong = file,
						.weak = file | source->line,
						.index = line_of_site[i] }))
			return -ENOMEM;
		sequence->items.items[at].strong += hash_bytes(&operation, sizeof(operation)).low;
	}
	vec_sort(&sequence->items, compare_weak);
	return 0;
}

static const struct cost *cost_at(const struct sequence *sequence, u32 index)
{
	static const struct cost none;

	if (index == NO_INDEX)
		return &none;
	return sequence->lines ? &sequence->lines->lines.items[index].cost
			       : &sequence->profile->sites.items[index].cost;
}

/* Turns the cycles of the traced SIMDs into those of a dispatch. NAN if none was traced. */
static double cycle_weight(const struct diff *diff, const struct diff_kernel *pair, enum side side)
{
	double cycles = 0, simd_cycles = 0, dispatches = 0;

	if (pair->verdict != DIFF_CALLED)
		return pair->cycles.mean[side] /
		       (double)diff_kernel_on(diff, pair, side)->topdown.cycles;
	/* Any kernel may have called a function. */
	vec_for_each(kernel, &diff->profiles[side]->kernels) {
		cycles += (double)kernel->dispatch_cycles;
		simd_cycles += (double)kernel->topdown.cycles;
		dispatches += kernel->dispatches;
	}
	return cycles / dispatches / simd_cycles;
}

/* With only sums, costs are the cycles of one wave. Each wave ran one last instruction. */
static double wave_weight(const struct sequence *sequence)
{
	const struct profile_site *sites = sequence->profile->sites.items +
					   sequence->kernel->first_site;
	double waves = 0;

	for (u32 i = 0; i < sequence->kernel->site_count; i++)
		waves += sites[i].insn.class == INSN_END ? (double)sites[i].cost.hits : 0;
	return 1 / waves;
}

static int add_item(struct diff_items *items, const struct diff *diff,
		    const struct diff_kernel *pair, struct diff_item item)
{
	item.kernel = vec_index(&diff->kernels, pair);
	item.change_per_work = item.cost[AFTER] / diff_work_ratio(pair) - item.cost[BEFORE];
	return isfinite(item.change_per_work) ? vec_add(&items->items, item) : 0;
}

static int add_code(struct diff_items *items, const struct diff *diff,
		    const struct diff_kernel *pair, const struct sequence sequences[SIDES],
		    u32 before, u32 after)
{
	struct diff_item item = { .index = { before, after }, .noise = NAN };
	double variance = 0;

	for (enum side side = 0; side < SIDES; side++) {
		const struct cost *cost = cost_at(&sequences[side], item.index[side]);
		u64 cycles = diff_has_only_sums(diff, pair) ? cost_cycles(cost) : cost->exposed;
		double runs = diff_runs(diff, side);

		item.cost[side] = pair->by_samples ? (double)cost->samples / runs
						   : (double)cycles * sequences[side].weight;
		variance += item.cost[side] / runs;
	}
	if (pair->by_samples)
		item.noise = Z_95 * sqrt(variance);
	return add_item(items, diff, pair, item);
}

static int pair_items(struct diff_items *items, const struct diff *diff,
		      const struct diff_kernel *pair, struct sequence sequences[SIDES])
{
	if (align_items(sequences[BEFORE].items.items, sequences[BEFORE].items.count,
			sequences[AFTER].items.items, sequences[AFTER].items.count))
		return -ENOMEM;
	vec_for_each(item, &sequences[BEFORE].items) {
		u32 after = item->partner == NO_INDEX
				    ? NO_INDEX
				    : sequences[AFTER].items.items[item->partner].index;

		if (add_code(items, diff, pair, sequences, item->index, after))
			return -ENOMEM;
	}
	vec_for_each(item, &sequences[AFTER].items) {
		if (item->partner == NO_INDEX &&
		    add_code(items, diff, pair, sequences, NO_INDEX, item->index))
			return -ENOMEM;
	}
	return 0;
}

static bool is_transcribed(const struct diff *diff, const struct diff_kernel *pair, enum side side)
{
	const struct profile *profile = diff->profiles[side];
	const struct profile_kernel *kernel = diff_kernel_on(diff, pair, side);

	return kernel->site_count &&
	       code_transcribed(profile->code, profile->sites.items[kernel->first_site].address);
}

static int diff_kernel(struct diff_items *items, const struct diff *diff,
		       const struct diff_kernel *pair, struct inspector *const inspectors[SIDES],
		       const struct profile_lines *lines)
{
	struct sequence sequences[SIDES] = { 0 };
	int err = 0;

	if (pair->kernel[BEFORE] == NO_INDEX || pair->kernel[AFTER] == NO_INDEX)
		return 0;
	for (enum side side = 0; !err && side < SIDES; side++) {
		struct sequence *sequence = &sequences[side];

		sequence->profile = diff->profiles[side];
		sequence->lines = lines ? &lines[side] : NULL;
		sequence->kernel = diff_kernel_on(diff, pair, side);
		sequence->weight = diff_has_only_sums(diff, pair) ? wave_weight(sequence)
								  : cycle_weight(diff, pair, side);
		if (is_transcribed(diff, pair, BEFORE) || is_transcribed(diff, pair, AFTER))
			sequence->inspector = inspectors[side];
		err = lines ? list_lines(sequence) : list_instructions(sequence);
	}
	if (!err)
		err = pair_items(items, diff, pair, sequences);
	vec_free(&sequences[BEFORE].items);
	vec_free(&sequences[AFTER].items);
	return err;
}

static int compare_items(const void *first, const void *second)
{
	const struct diff_item *a = first, *b = second;

	if (a->kernel != b->kernel)
		return cmp_int(a->kernel, b->kernel);
	return cmp_int(fabs(b->change_per_work), fabs(a->change_per_work)) ?:
	       cmp_int(a->index[BEFORE], b->index[BEFORE]) ?: cmp_int(a->index[AFTER], b->index[AFTER]);
}

int diff_items_build(struct diff_items *items, const struct diff *diff,
		     struct inspector *const inspectors[SIDES], const struct profile_lines *lines,
		     struct diag *diag)
{
	*items = (struct diff_items){ 0 };
	vec_for_each(pair, &diff->kernels) {
		if (diff_kernel(items, diff, pair, inspectors, lines))
			return diag_no_memory(diag);
	}
	vec_sort(&items->items, compare_items);
	return 0;
}

static double bucket_cycles(const struct diff *diff, const struct diff_kernel *pair, enum side side,
			    enum bucket bucket)
{
	const struct profile_kernel *kernel = diff_kernel_on(diff, pair, side);

	if (!kernel || !kernel->topdown.cycles)
		return NAN;
	return (double)kernel->topdown.buckets[bucket] * cycle_weight(diff, pair, side);
}

int diff_buckets_build(struct diff_items *items, const struct diff *diff, struct diag *diag)
{
	*items = (struct diff_items){ 0 };
	vec_for_each(pair, &diff->kernels) {
		for (enum bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
			struct diff_item item = {
				.index = { bucket, bucket },
				.cost = { bucket_cycles(diff, pair, BEFORE, bucket),
					  bucket_cycles(diff, pair, AFTER, bucket) },
				.noise = NAN
			};

			if (add_item(items, diff, pair, item))
				return diag_no_memory(diag);
		}
	}
	vec_sort(&items->items, compare_items);
	return 0;
}
