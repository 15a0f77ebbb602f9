// SPDX-License-Identifier: MIT
#include "cmd/script/selection.h"

#include <string.h>

#include "analyze/place.h"
#include "code/symbolize/names.h"
#include "ui/ui.h"
#include "view/labels.h"

static int first_pass(struct selection *selection)
{
	struct inputs *inputs = selection->inputs;
	const struct profile_request request = { .parts = PROFILE_WAVES,
						 .filter = selection->filter,
						 .threads = inputs->threads };
	struct diag unheard = { 0 }; /* the listing reports the damage */
	int err = labelled_profile_build(&selection->profile, &inputs->capture, inputs->code,
					 &request, 0, &unheard);

	selection->has_profile = true;
	if (err)
		diag_set(&ui_diag, "%s", unheard.error);
	return err;
}

static struct hash dispatch_key(u32 window, bool numbered, u64 number, struct code_address entry)
{
	const u64 fields[] = { window, numbered, numbered ? number : 0, entry.object, entry.vaddr };

	return hash_bytes(fields, sizeof(fields));
}

int selection_init(struct selection *selection, struct inputs *inputs,
		   const struct profile_filter *filter)
{
	const struct profile *profile = &selection->profile;
	int err;

	*selection = (struct selection){ .inputs = inputs, .filter = *filter };
	if (!profile_filter_is_set(filter))
		return 0;
	err = first_pass(selection);
	if (err)
		return err;
	if (filter->kernel) {
		err = choose_kernels(&selection->entries, profile, filter->kernel);
		selection->filter.kernel_entries = &selection->entries;
	}
	compact_for_each(dispatch, &profile->dispatches) {
		struct code_address entry = profile->kernels.items[dispatch->kernel].entry;
		struct hash key = dispatch_key(dispatch->window, dispatch->numbered,
					       dispatch->number, entry);

		if (dispatch->waves.seen)
			err = err ?: map_set(&selection->dispatches, key.low, key.high, 0);
	}
	return err ? diag_no_memory(&ui_diag) : 0;
}

void selection_free(struct selection *selection)
{
	profile_free(&selection->profile);
	map_free(&selection->entries);
	map_free(&selection->dispatches);
	vec_free(&selection->names);
	map_free(&selection->name_index);
	map_free(&selection->short_names);
	pool_free(&selection->pool);
}

bool selects_waves(const struct selection *selection, u32 stream, u32 dispatch,
		   struct code_address start)
{
	const struct profile *profile = &selection->profile;
	struct hash key;
	u32 window;

	if (!profile_filter_is_set(&selection->filter))
		return true;
	window = profile->capture->streams.items[stream].window;
	key = dispatch_key(window, dispatch != NO_INDEX,
			   profile->clock_map.windows[window].first_dispatch + dispatch,
			   kernel_entry(profile->code, start));
	return map_get(&selection->dispatches, key.low, key.high) != NO_INDEX;
}

bool selects_cycles(const struct selection *selection, u32 stream, u64 first, u64 last)
{
	const struct clock_map *clock_map = &selection->profile.clock_map;
	const struct profile_filter *filter = &selection->filter;

	return !filter->by_time ||
	       (clock_map_ns(clock_map, stream, first) < (double)filter->end_ns &&
		clock_map_ns(clock_map, stream, max(first, last)) >= (double)filter->begin_ns);
}

bool selects_sample(const struct selection *selection, u32 set, const struct sample *sample)
{
	const struct profile *profile = &selection->profile;

	if (!profile_filter_is_set(&selection->filter))
		return true;
	return profile_selects_sample(profile, set, sample) &&
	       (!selection->filter.kernel ||
		is_chosen(&selection->entries, kernel_entry(profile->code, sample->address)));
}

/* A short name stands for the first kernel that has it, so later ones keep their whole names. */
static const char *shorten(struct selection *selection, const char *name)
{
	char *text = name_shorten(name, DEFAULT_LABEL_WIDTH);
	const char *label = text ? pool_strdup(&selection->pool, text) : NULL;
	u32 owner = (u32)hash_bytes(name, strlen(name)).low >> 1, known;

	free(text);
	if (!label)
		return NULL;
	known = map_get_text(&selection->short_names, label);
	if (known != NO_INDEX)
		return known == owner ? label : name;
	return map_set_text(&selection->short_names, label, owner) ? NULL : label;
}

/* NULL without memory. */
static const char *find_name(struct selection *selection, struct code_address entry,
			     const char *symbol)
{
	const char *name;
	u32 kernel;

	if (!selection->has_profile && is_shader_symbol(symbol))
		selection->error = first_pass(selection);
	kernel = selection->has_profile && !selection->error
			 ? profile_find_kernel(&selection->profile, entry)
			 : NO_INDEX;
	if (kernel != NO_INDEX)
		return selection->profile.kernels.items[kernel].label;
	name = code_demangle(selection->inputs->code, symbol);
	return name ? shorten(selection, name) : NULL;
}

const char *selection_kernel_name(struct selection *selection, struct code_address address)
{
	u32 index = map_get(&selection->name_index, address.object, address.vaddr);
	struct code_cache *code = selection->inputs->code;
	const struct code_symbol *symbol;
	const char *name;

	if (index != NO_INDEX)
		return selection->names.items[index];
	symbol = kernel_symbol(code, address);
	name = symbol ? find_name(selection, kernel_entry(code, address), symbol->name) : NULL;
	if ((symbol && !name) || vec_add(&selection->names, name) ||
	    map_set(&selection->name_index, address.object, address.vaddr,
		    selection->names.count - 1))
		selection->error = diag_no_memory(&ui_diag);
	return name;
}
