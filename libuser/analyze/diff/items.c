// SPDX-License-Identifier: MIT
/* Pairs the instructions and the source lines of two builds of a kernel. */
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
	VEC(struct align_item) items;
};

/* The same bytes are a strong sign, and the same operation a weak one. */
static struct align_item instruction_item(const struct sequence *sequence, u32 index)
{
	const struct profile *profile = sequence->profile;
	const struct profile_site *site = &profile->sites.items[index];
	u64 waves = max(sequence->kernel->waves.traced, (u64)1);
	struct align_item item = { .index = index, .trips = (site->cost.hits + waves / 2) / waves };
	const struct target *target;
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

		if (at == sequence->items.count) {
			if (!vec_push(&sequence->items))
				return -ENOMEM;
			*vec_last(&sequence->items) =
				(struct align_item){ .strong = file,
						     .weak = file | source->line,
						     .index = line_of_site[i] };
		}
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

/* What one cycle of a side counts for; NAN if no wave was traced there. */
static double cycle_weight(const struct diff *diff, const struct diff_kernel *pair,
			   const struct sequence *sequence, enum side side)
{
	if (pair->verdict == DIFF_CALLED)
		return 1 / (double)sequence->profile->waves.traced;
	if (!sequence->kernel->waves.traced)
		return NAN;
	return pair->waves[side] / diff->engines[side] /
	       (pair->waves[BEFORE] / diff->engines[BEFORE]) /
	       (double)sequence->kernel->waves.traced;
}

static int add_item(struct diff_items *items, const struct diff *diff,
		    const struct diff_kernel *pair, const struct sequence sequences[SIDES],
		    u32 before, u32 after)
{
	struct diff_item item = { .kernel = vec_index(&diff->kernels, pair),
				  .index = { before, after },
				  .noise = NAN };
	double variance = 0;

	for (enum side side = 0; side < SIDES; side++) {
		const struct cost *cost = cost_at(&sequences[side], item.index[side]);
		double inputs = sequences[side].profile->capture->origins.count;

		item.cost[side] = pair->by_samples ? (double)cost->samples / inputs
						   : (double)cost_cycles(cost) *
							     cycle_weight(diff, pair,
									  &sequences[side], side);
		variance += item.cost[side] / inputs;
	}
	if (pair->by_samples)
		item.noise = Z_95 * sqrt(variance);
	if (!isfinite(item.cost[AFTER] - item.cost[BEFORE]))
		return 0;
	if (!vec_push(&items->items))
		return -ENOMEM;
	*vec_last(&items->items) = item;
	return 0;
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

		if (add_item(items, diff, pair, sequences, item->index, after))
			return -ENOMEM;
	}
	vec_for_each(item, &sequences[AFTER].items) {
		if (item->partner == NO_INDEX &&
		    add_item(items, diff, pair, sequences, NO_INDEX, item->index))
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
	return cmp_int(fabs(b->cost[AFTER] - b->cost[BEFORE]),
		       fabs(a->cost[AFTER] - a->cost[BEFORE])) ?:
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
