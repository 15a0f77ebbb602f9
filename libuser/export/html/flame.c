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
	const char *kind; /* as page.css knows them */
	u64 weight;	  /* its own, until sum_weights() adds its children's */
	u32 parent;
	u32 first_child, next; /* 0 for none, since the root is no child */
	u32 site;	       /* that it leads to, or NO_INDEX */
};

struct flame {
	struct page *page;
	struct exporter exporter;
	struct stack_maker maker;
	VEC(struct box) boxes;
	struct map by_name;
	struct pool pool;
	u32 at;				 /* the last box of the stack that is being added */
	const struct profile_call *call; /* the latest, which ends in @call_box */
	u32 call_box;
	double least; /* weight that is written */
	bool failed;  /* for lack of memory */
};

/* Goes down to a child, which is made if it is new. Two instructions may have one name. */
static void enter(struct flame *flame, const char *kind, const char *name, u32 site)
{
	u64 key = hash_bytes(name, strlen(name)).low + site;
	u32 parent = flame->at, index = map_get(&flame->by_name, parent, key);

	if (index == NO_INDEX) {
		struct box box = { pool_strdup(&flame->pool, name), kind, .parent = parent,
				   .next = flame->boxes.items[parent].first_child, .site = site };

		index = flame->boxes.count;
		flame->failed |= !box.name || vec_add(&flame->boxes, box) ||
				 map_set(&flame->by_name, parent, key, index);
		if (flame->failed)
			return;
		flame->boxes.items[parent].first_child = index;
	}
	flame->at = index;
}

static void add_leaf(struct flame *flame, const char *kind, const char *name, u64 weight)
{
	u32 parent = flame->at;

	enter(flame, kind, name, flame->boxes.items[parent].site);
	flame->boxes.items[flame->at].weight += weight;
	flame->at = parent;
}

/* @above is the kernel whose box has been entered already, if any. A thin site ends at its line. */
static int enter_site(struct flame *flame, u32 site, const struct profile_kernel *above,
		      bool is_thin)
{
	struct stack stack;
	int err = stack_of_site(&flame->maker, &flame->exporter, site, &stack);

	if (err)
		return err;
	if (stack.kernel != above)
		enter(flame, "kernel", stack.kernel->label, NO_INDEX);
	for (u32 i = 0; i < stack.frame_count; i++) {
		char name[DIAG_TEXT_MAX];

		snprintf(name, sizeof(name), "%s:%u %s", path_leaf(stack.frames[i].file),
			 stack.frames[i].line, stack.frames[i].function);
		enter(flame, "line", name, NO_INDEX);
	}
	if (stack.site->address.object != NO_INDEX && !is_thin)
		enter(flame, "instruction", stack.instruction.text, site);
	return 0;
}

static int add_sites(struct flame *flame)
{
	const struct profile *profile = flame->exporter.profile;
	double least = (double)stack_weight(profile, share_of(&profile->total)) * LEAST_PERCENT /
		       100;
	int err = 0;

	vec_for_each(site, &profile->sites) {
		const struct cost *kernel_cost = &profile->kernels.items[site->kernel].cost;
		u64 weight = stack_weight(profile, share_of(&site->cost));
		bool is_thin = (double)weight < least;

		flame->at = 0;
		/* A kernel that is too thin to see need not be disassembled. */
		if (err || !weight ||
		    (double)stack_weight(profile, share_of(kernel_cost)) < least) {
			flame->boxes.items->weight += weight;
			continue;
		}
		err = enter_site(flame, vec_index(&profile->sites, site), NULL, is_thin);
		for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
			weight = stack_weight(profile, site_share(profile, site, reason));
			if (is_thin)
				flame->boxes.items[flame->at].weight += weight;
			else if (weight)
				add_leaf(flame, "state", reason_info(reason)->name, weight);
		}
	}
	return err;
}

static int enter_call(struct flame *flame, const struct profile_call *call)
{
	struct host_stack host;
	int err = stack_of_call(&flame->maker, &flame->exporter, call, &host);

	flame->at = 0;
	for (u32 i = 0; !err && i < host.frame_count; i++)
		enter(flame, i < host.first_range ? "function" : "range", host.frames[i].function,
		      NO_INDEX);
	enter(flame, "kernel", flame->exporter.profile->kernels.items[call->kernel].label,
	      NO_INDEX);
	flame->call = call;
	flame->call_box = flame->at;
	return err;
}

static int add_call_part(void *context, const struct call_part *part)
{
	struct flame *flame = context;
	int err = part->call == flame->call ? 0 : enter_call(flame, part->call);

	flame->at = flame->call_box;
	if (part->is_estimate)
		enter(flame, "remark", ESTIMATE_NAME, NO_INDEX);
	if (part->site == NO_INDEX) {
		add_leaf(flame, "remark", part->rest, part->ns);
		return err;
	}
	err = err
		      ?: enter_site(flame, part->site,
				    &flame->exporter.profile->kernels.items[part->call->kernel],
				    false);
	add_leaf(flame, "state", reason_info(part->reason)->name, part->ns);
	return err;
}

/* A child comes after its parent. */
static void sum_weights(struct flame *flame)
{
	for (u32 i = flame->boxes.count - 1; i; i--)
		flame->boxes.items[flame->boxes.items[i].parent].weight +=
			flame->boxes.items[i].weight;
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
	}
	json_close(output, ']');
}

static const char *unit_of(const struct profile *profile)
{
	if (stacks_are_timed(profile))
		return "GPU time";
	return profile->total.exposed ? "exposed cycles"
	       : profile->total.hits  ? "cycles"
				      : "samples";
}

static void write_flame(struct flame *flame)
{
	const struct box *root = flame->boxes.items;
	struct output *output = flame->page->output;

	sum_weights(flame);
	if (!root->weight)
		return;
	flame->least = (double)root->weight * LEAST_PERCENT / 100;
	while (count_boxes(flame, root) > page_room(flame->page) / BOX_BYTES + 1)
		flame->least *= 2;
	output_char(json_key(output, "flame"), '{');
	json_text(json_key(output, "unit"), unit_of(flame->exporter.profile));
	json_real(json_key(output, "leastPercent"), 100 * flame->least / (double)root->weight);
	json_key(output, "root");
	write_box(flame, root);
	json_close(output, '}');
}

int html_write_flame(struct page *page, struct analysis *analysis)
{
	struct flame flame = { .page = page, .exporter = *page->exporter };
	int err = 0;

	flame.exporter.analysis = analysis;
	flame.exporter.profile = &analysis->profile;
	flame.failed = vec_add(&flame.boxes, { "all", "all", .site = NO_INDEX });
	if (!flame.failed)
		err = stacks_are_timed(&analysis->profile)
			      ? for_each_call_part(&flame.exporter, add_call_part, &flame)
			      : add_sites(&flame);
	if (flame.failed)
		err = diag_no_memory(analysis->diag);
	if (!err)
		write_flame(&flame);
	vec_free(&flame.boxes);
	map_free(&flame.by_name);
	pool_free(&flame.pool);
	stack_maker_free(&flame.maker);
	return err;
}
