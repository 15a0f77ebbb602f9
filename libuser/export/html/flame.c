// SPDX-License-Identifier: MIT
/* The flame graph: the stacks of export/stack.h as a tree, without the boxes too thin to see. */
#include <stdio.h>

#include "base/text.h"
#include "export/html/html.h"
#include "export/stack.h"

#define LEAST_PERCENT 0.025
#define BOX_BYTES 64 /* with its name */

struct box {
	const char *name;
	const char *kind; /* as script/flame.js knows them */
	u64 weight;
	u32 first_child, next; /* 0 for none, since the root is no child */
	u32 kernel, site;      /* what it leads to, or NO_INDEX */
};

struct flame {
	struct page *page;
	struct exporter exporter;
	struct stack_maker maker;
	VEC(struct box) boxes;
	struct map by_key;
	struct pool pool;
	double least; /* weight that is written */
	bool failed;  /* for lack of memory */
};

/* Adds @box's weight to the child of @parent that has @key, which is made if it is new. */
static u32 add_box(struct flame *flame, u32 parent, u64 key, struct box box)
{
	u32 index = map_get(&flame->by_key, parent, key);

	if (index != NO_INDEX) {
		flame->boxes.items[index].weight += box.weight;
		return index;
	}
	index = flame->boxes.count;
	box.name = pool_strdup(&flame->pool, box.name);
	box.next = flame->boxes.items[parent].first_child;
	if (!box.name || vec_add(&flame->boxes, box) ||
	    map_set(&flame->by_key, parent, key, index)) {
		flame->failed = true;
		return parent;
	}
	flame->boxes.items[parent].first_child = index;
	return index;
}

static u32 add_frame(struct flame *flame, u32 parent, const struct source_frame *frame,
		     const char *kind, u64 weight)
{
	char name[DIAG_TEXT_MAX];

	if (frame->line)
		snprintf(name, sizeof(name), "%s:%u %s", path_leaf(frame->file), frame->line,
			 frame->function);
	else
		snprintf(name, sizeof(name), "%s", frame->function);
	return add_box(flame, parent, hash_bytes(name, strlen(name)).low,
		       (struct box){ name, kind, weight, .kernel = NO_INDEX, .site = NO_INDEX });
}

static int add_site(struct flame *flame, u32 parent, u32 site)
{
	const struct profile *profile = flame->exporter.profile;
	struct box box = { .kernel = NO_INDEX, .site = site };
	struct stack stack;
	int err;

	box.weight = stack_weight(profile, share_of(&profile->sites.items[site].cost));
	err = box.weight ? stack_of_site(&flame->maker, &flame->exporter, site, &stack) : 0;
	if (err || !box.weight)
		return err;
	for (u32 i = 0; i < stack.frame_count; i++)
		parent = add_frame(flame, parent, &stack.frames[i], "line", box.weight);
	if (stack.site->address.object == NO_INDEX) {
		box.site = NO_INDEX;
	} else {
		box.name = stack.instruction.text;
		box.kind = "instruction";
		parent = add_box(flame, parent, site, box);
	}
	for (enum reason reason = 0; stack.site->reasons && reason < REASON_COUNT; reason++) {
		box.name = reason_info(reason)->name;
		box.kind = "state";
		box.weight = stack_weight(profile, stack.site->reasons->of[reason]);
		if (box.weight)
			add_box(flame, parent, (uintptr_t)box.name, box);
	}
	return 0;
}

static int add_kernel(struct flame *flame, u32 parent, u32 index)
{
	const struct profile *profile = flame->exporter.profile;
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	u64 weight = stack_weight(profile, share_of(&kernel->cost));
	u32 box = add_box(flame, parent, index,
			  (struct box){ kernel->label, "kernel", weight, .kernel = index,
					.site = NO_INDEX });
	int err = 0;

	for (u32 i = 0; !err && i < kernel->site_count; i++)
		err = add_site(flame, box, kernel->first_site + i);
	return err;
}

#define for_each_child(child, flame, box)                                         \
	for (const struct box *child = &(flame)->boxes.items[(box)->first_child]; \
	     child != (flame)->boxes.items; child = &(flame)->boxes.items[child->next])

static u64 count_boxes(const struct flame *flame, const struct box *box)
{
	u64 count = 1;

	if ((double)box->weight < flame->least)
		return 0;
	for_each_child(child, flame, box) count += count_boxes(flame, child);
	return count;
}

static void write_box(struct flame *flame, const struct box *box)
{
	const struct profile *profile = flame->exporter.profile;
	struct output *output = flame->page->output;

	output_char(output, '[');
	page_text(flame->page, box->name);
	page_text(flame->page, box->kind);
	json_u64(output, box->weight);
	output_char(output, '[');
	for_each_child(child, flame, box)
	{
		if ((double)child->weight >= flame->least && page_room(flame->page))
			write_box(flame, child);
	}
	json_close(output, ']');
	if (box->site != NO_INDEX) {
		json_u64(output, profile->sites.items[box->site].kernel);
		json_u64(output, profile->sites.items[box->site].address.vaddr);
	} else if (box->kernel != NO_INDEX) {
		json_u64(output, box->kernel);
	}
	json_close(output, ']');
}

static void write_flame(struct flame *flame)
{
	const struct profile *profile = flame->exporter.profile;
	const struct box *root = flame->boxes.items;
	struct output *output = flame->page->output;

	while (count_boxes(flame, root) > page_room(flame->page) / BOX_BYTES + 1)
		flame->least *= 2;
	output_char(json_key(output, "flame"), '{');
	json_text(json_key(output, "unit"), profile->total.exposed ? "exposed cycles"
					    : profile->total.hits  ? "cycles"
								   : "samples");
	json_real(json_key(output, "leastPercent"), 100 * flame->least / (double)root->weight);
	json_key(output, "root");
	write_box(flame, root);
	json_close(output, '}');
}

int html_write_flame(struct page *page, struct analysis *analysis)
{
	const struct profile *profile = &analysis->profile;
	struct flame flame = { .page = page, .exporter = *page->exporter };
	struct box root = { "all", "all", stack_weight(profile, share_of(&profile->total)),
			    .kernel = NO_INDEX, .site = NO_INDEX };
	int err = 0;

	if (!root.weight)
		return 0;
	flame.exporter.analysis = analysis;
	flame.exporter.profile = profile;
	flame.least = (double)root.weight * LEAST_PERCENT / 100;
	flame.failed = vec_add(&flame.boxes, root);
	for (u32 i = 0; !err && !flame.failed && i < profile->kernels.count; i++) {
		if ((double)stack_weight(profile, share_of(&profile->kernels.items[i].cost)) >=
		    flame.least)
			err = add_kernel(&flame, 0, i);
	}
	if (flame.failed)
		err = diag_no_memory(analysis->diag);
	if (!err)
		write_flame(&flame);
	vec_free(&flame.boxes);
	map_free(&flame.by_key);
	pool_free(&flame.pool);
	stack_maker_free(&flame.maker);
	return err;
}
