// SPDX-License-Identifier: MIT
/*
 * Joins the runtime's launch records to the dispatches that traces and samples show. A launch
 * belongs to the dispatch with its process and number. Its kernel is the one that such a dispatch
 * ran, or else the one with its name.
 */
#include <string.h>

#include "analyze/pass/pass.h"
#include "capture/launches.h"

/* The launches of one name in one process. */
struct launch_group {
	const char *symbol;
	u32 kernel;  /* or NO_INDEX */
	u32 ordinal; /* of its name; the same under any filter */
	bool left_out;
};

struct launch_joiner {
	struct pass *pass;
	struct profile *profile;
	struct serial_map dispatches; /* by process and number */
	struct map kernels;	      /* by the hash of a symbol or name */
	struct map ordinals;	      /* by the hash of a name */
	VEC(struct launch_group) groups;
	struct map group_index;
	/* For each kernel with no symbol: the name of all its launches, or SEVERAL. */
	const char **only_names;
	u64 total_ns;
};

static const char SEVERAL[] = "";

/* The first index for a text stays. */
static int add_text(struct map *map, const char *text, u32 index)
{
	return map_get_text(map, text) == NO_INDEX ? map_set_text(map, text, index) : 0;
}

static int index_kernel(struct launch_joiner *joiner, const struct profile_kernel *kernel)
{
	u32 index = vec_index(&joiner->profile->kernels, kernel);

	return add_text(&joiner->kernels, kernel->symbol, index)
		       ?: add_text(&joiner->kernels, kernel->name, index);
}

/* NULL without memory. */
static struct launch_group *group_of(struct launch_joiner *joiner,
				     const struct launch_record *launch)
{
	struct launch_group *group = map_item(&joiner->groups, &joiner->group_index,
					      launch->process, (uintptr_t)launch->kernel,
					      { .kernel = NO_INDEX });

	if (!group || group->symbol)
		return group;
	if (add_text(&joiner->ordinals, launch->kernel, (u32)joiner->ordinals.count))
		return NULL;
	group->symbol = launch->kernel;
	group->ordinal = map_get_text(&joiner->ordinals, launch->kernel);
	return group;
}

static struct profile_dispatch *dispatch_of(struct launch_joiner *joiner,
					    const struct launch_record *launch)
{
	u32 index = serial_map_get(&joiner->dispatches,
				   (struct serial_key){ launch->process, launch->number, 0 });

	return launch->number && index != NO_INDEX ? compact_at(&joiner->profile->dispatches, index)
						   : NULL;
}

/* Samples may lie in a function or in the launch before, so only a trace says which code ran. */
static int learn_kernel(void *context, const struct launch_record *launch)
{
	struct launch_joiner *joiner = context;
	struct launch_group *group = group_of(joiner, launch);
	const struct profile_dispatch *dispatch = dispatch_of(joiner, launch);
	const char **name;

	if (!group || !dispatch || dispatch->window == NO_INDEX)
		return group ? 0 : -ENOMEM;
	name = &joiner->only_names[dispatch->kernel];
	if (!joiner->profile->kernels.items[dispatch->kernel].symbol)
		*name = !*name || !strcmp(*name, launch->kernel) ? launch->kernel : SEVERAL;
	else if (group->kernel == NO_INDEX)
		group->kernel = dispatch->kernel;
	return 0;
}

static void set_name(struct profile *profile, struct profile_kernel *kernel, const char *symbol)
{
	kernel->symbol = symbol;
	kernel->label = kernel->name = *symbol ? code_demangle(profile->code, symbol) : "[unnamed]";
	kernel->variant = 1;
}

static bool is_selected(const struct profile_filter *filter, const struct profile_kernel *kernel)
{
	if (filter->kernel_entries)
		return map_get(filter->kernel_entries, kernel->entry.object, kernel->entry.vaddr) !=
		       NO_INDEX;
	return !filter->kernel_pattern ||
	       !regexec(filter->kernel_pattern, kernel->symbol, 0, NULL, 0) ||
	       !regexec(filter->kernel_pattern, kernel->name, 0, NULL, 0);
}

/* A kernel that neither a trace nor a sample shows is added, if it is wanted. */
static int find_kernel(struct launch_joiner *joiner, struct launch_group *group)
{
	struct profile *profile = joiner->profile;
	struct profile_kernel new = { .entry = { NO_INDEX, group->ordinal },
				      .longest_dispatch = NO_INDEX };

	group->kernel = map_get_text(&joiner->kernels, group->symbol);
	if (group->kernel != NO_INDEX)
		return 0;
	set_name(profile, &new, group->symbol);
	if (!new.name)
		return -ENOMEM;
	group->kernel = map_get_text(&joiner->kernels, new.name);
	if (group->kernel != NO_INDEX)
		return 0;
	group->left_out = !is_selected(&profile->filter, &new);
	if (group->left_out || !(joiner->pass->parts & PROFILE_LAUNCHED))
		return 0;
	group->kernel = profile->kernels.count;
	if (vec_add(&profile->kernels, new))
		return -ENOMEM;
	profile->launched_only++;
	return index_kernel(joiner, vec_last(&profile->kernels));
}

static int find_kernels(struct launch_joiner *joiner)
{
	struct profile *profile = joiner->profile;
	int err = 0;

	vec_for_each(kernel, &profile->kernels) {
		const char *name = joiner->only_names[vec_index(&profile->kernels, kernel)];

		if (name && *name)
			set_name(profile, kernel, name);
		if (!err && kernel->symbol)
			err = kernel->name ? index_kernel(joiner, kernel) : -ENOMEM;
	}
	vec_for_each(group, &joiner->groups) {
		if (!err && group->kernel == NO_INDEX)
			err = find_kernel(joiner, group);
	}
	return err;
}

static void describe_dispatch(struct profile_dispatch *dispatch, const struct launch_record *launch,
			      u64 begin_ns)
{
	dispatch->is_recorded = true;
	dispatch->launch_ns = launch_is_timed(launch) ? launch->end_time - launch->begin_time : 0;
	dispatch->work_items = launch->grid[0] * launch->grid[1] * launch->grid[2];
	for (u32 i = 0; launch->group[0] && i < ARRAY_SIZE(launch->group); i++)
		dispatch->group_size[i] = (u32)launch->group[i];
	if (dispatch->window == NO_INDEX && dispatch->launch_ns) {
		dispatch->begin_ns = begin_ns;
		dispatch->duration_ns = dispatch->launch_ns;
	}
}

static bool passes_filter(const struct pass *pass, const struct launch_record *launch, u64 zero)
{
	const struct profile_filter *filter = &pass->request->filter;

	if (filter->by_time &&
	    (!launch_is_timed(launch) || launch->begin_time - zero >= filter->end_ns ||
	     launch->end_time - zero < filter->begin_ns))
		return false;
	return profile_selects_process(pass->profile, launch->process) &&
	       profile_selects_dispatch(pass->profile, launch->number, launch->number);
}

static int add_call(const struct pass *pass, const struct launch_record *launch, u32 kernel,
		    const struct profile_dispatch *dispatch)
{
	if (!(pass->parts & PROFILE_CALLS))
		return 0;
	return calls_add(&pass->profile->calls, pass->profile->capture, launch, kernel,
			 dispatch->launch_ns ?: dispatch->duration_ns, dispatch->waves.traced);
}

static int add_launch(void *context, const struct launch_record *launch)
{
	struct launch_joiner *joiner = context;
	struct profile *profile = joiner->profile;
	const struct launch_group *group = group_of(joiner, launch);
	struct profile_dispatch *seen = dispatch_of(joiner, launch), *dispatch;
	u32 origin = profile->capture->processes.items[launch->process].origin, kernel;
	u64 zero = min(profile->sample_zeros[origin], launch->begin_time);
	struct profile_dispatch untraced = { .numbered = launch->number,
					     .number = launch->number,
					     .origin = origin,
					     .device = launch->device,
					     .window = NO_INDEX,
					     .process = launch->process };

	if (!group)
		return -ENOMEM;
	if (seen && seen->is_recorded)
		seen = NULL;
	if (!seen && (group->left_out || !passes_filter(joiner->pass, launch, zero)))
		return 0;
	untraced.kernel = kernel = group->kernel;
	if (seen && seen->window != NO_INDEX && profile->kernels.items[seen->kernel].symbol)
		kernel = seen->kernel;
	dispatch = seen ?: &untraced;
	describe_dispatch(dispatch, launch, launch->begin_time - zero);
	dispatch->launched_kernel = kernel;
	joiner->total_ns += dispatch->launch_ns ?: dispatch->duration_ns;
	profile->launches++;
	if (kernel == NO_INDEX)
		return 0;
	profile->kernels.items[kernel].launches++;
	profile->kernels.items[kernel].launch_ns += dispatch->launch_ns ?: dispatch->duration_ns;
	if (add_call(joiner->pass, launch, kernel, dispatch))
		return -ENOMEM;
	if (seen || !(joiner->pass->parts & PROFILE_UNTRACED))
		return 0;
	return compact_add(&profile->dispatches, untraced);
}

/* Traced dispatches that no launch record tells of count with the time that their waves took. */
static int share_out_time(struct launch_joiner *joiner)
{
	struct profile *profile = joiner->profile;

	compact_for_each(dispatch, &profile->dispatches) {
		struct profile_kernel *kernel = &profile->kernels.items[dispatch->kernel];

		if (dispatch->is_recorded || !dispatch->waves.seen)
			continue;
		kernel->launches++;
		kernel->launch_ns += dispatch->duration_ns;
		joiner->total_ns += dispatch->duration_ns;
		if (add_call(joiner->pass, &(struct launch_record){ 0 }, dispatch->kernel,
			     dispatch))
			return -ENOMEM;
	}
	vec_for_each(kernel, &profile->kernels) {
		if (profile->launches)
			kernel->time_percent = percent_of(kernel->launch_ns, joiner->total_ns ?: 1);
	}
	return 0;
}

static int join_records(struct launch_joiner *joiner)
{
	struct profile *profile = joiner->profile;
	int err = 0;

	/* A trace's dispatches come first, and win over those of samples with the same number. */
	for (u32 i = 0; !err && i < profile->dispatches.count; i++) {
		const struct profile_dispatch *dispatch = compact_peek(&profile->dispatches, i);
		struct serial_key key = { dispatch->process, dispatch->number, 0 };

		if (dispatch->numbered && serial_map_add(&joiner->dispatches, key, i) == NO_INDEX)
			err = -ENOMEM;
	}
	joiner->only_names = calloc((size_t)profile->kernels.count + 1,
				    sizeof(*joiner->only_names));
	if (err || !joiner->only_names)
		return -ENOMEM;
	return launch_for_each(profile->capture, learn_kernel, joiner, &(struct diag){ 0 })
		       ?: find_kernels(joiner)
		       ?: launch_for_each(profile->capture, add_launch, joiner, joiner->pass->diag);
}

static int join(struct pass *pass, void *states __maybe_unused)
{
	struct launch_joiner joiner = { .pass = pass, .profile = pass->profile };
	int err = pass->profile->capture->launch_sets.count ? join_records(&joiner) : 0;

	err = err ?: compact_status(&joiner.dispatches.entries) ?: compact_seal(&pass->profile->dispatches) ?: share_out_time(&joiner);
	serial_map_free(&joiner.dispatches);
	map_free(&joiner.kernels);
	map_free(&joiner.ordinals);
	vec_free(&joiner.groups);
	map_free(&joiner.group_index);
	free(joiner.only_names);
	return err;
}

const struct pass_analysis launch_record_analysis = {
	.parts = PROFILE_WAVES,
	.join = join,
};
