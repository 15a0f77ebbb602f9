// SPDX-License-Identifier: MIT
#include "view/provenance.h"

#include <string.h>

#include "base/map.h"
#include "format/att/att.h"

static bool texts_differ(const char *a, const char *b)
{
	return *a && *b && strcmp(a, b) != 0;
}

static bool devices_differ(const struct device *a, const struct device *b)
{
	bool guessed = a->target_is_guess || b->target_is_guess;

	if (guessed ? !same_trace_format(a->target, b->target) : a->target != b->target)
		return true;
	return texts_differ(a->host, b->host) || texts_differ(a->pci_address, b->pci_address) ||
	       (!a->facts_are_typical && !b->facts_are_typical &&
		(a->pci_id != b->pci_id || texts_differ(a->name, b->name)));
}

/* rocprofv3 numbers its agents afresh in each process, so this only leads to the files. */
static int name_agents(struct gpus *gpus, const struct capture *capture)
{
	vec_for_each(stream, &capture->streams) {
		const char **name = &gpus->names[stream_window(capture, stream)->device];
		struct att_name file = att_trace_name(stream->name);

		if (*name || !file.process_length)
			continue;
		*name = pool_strndup(&gpus->pool, file.leaf + file.process_length,
				     file.stem_length - file.process_length - 1);
		if (!*name)
			return -ENOMEM;
	}
	return 0;
}

/* Gives the GPU of a device record. @used has those that each input has shown so far. */
static u32 find_gpu(const struct gpus *gpus, const struct capture *capture, const struct map *used,
		    const struct device *device, u32 origin)
{
	u32 gpu = 0;

	while (gpu < gpus->devices.count &&
	       (map_get(used, origin, gpu) != NO_INDEX ||
		devices_differ(device, &capture->devices.items[gpus->devices.items[gpu]])))
		gpu++;
	return gpu;
}

static const char *name_gpu(struct gpus *gpus, const struct capture *capture, u32 index, u32 gpu)
{
	const struct device *device = &capture->devices.items[index];

	if (!*device->pci_address)
		return gpus->names[index] ?: pool_printf(&gpus->pool, "%u", gpu);
	if (vec_find(other, &capture->devices, texts_differ(device->host, other->host)))
		return pool_printf(&gpus->pool, "%s/%s", device->host, device->pci_address);
	return device->pci_address;
}

int gpus_find(struct gpus *gpus, const struct capture *capture)
{
	u32 count = capture->devices.count, *origins;
	struct map used = { 0 };
	int err;

	*gpus = (struct gpus){ 0 };
	gpus->names = pool_alloc(&gpus->pool, count + 1, sizeof(*gpus->names));
	origins = pool_alloc(&gpus->pool, count + 1, sizeof(*origins));
	if (!gpus->names || !origins)
		return -ENOMEM;
	vec_for_each(window, &capture->windows)
		origins[window->device] = window->origin;
	vec_for_each(set, &capture->sample_sets)
		origins[set->device] = set->origin;
	vec_for_each(set, &capture->launch_sets)
		origins[set->device] = capture->processes.items[set->process].origin;

	err = name_agents(gpus, capture);
	for (u32 i = 0; !err && i < count; i++) {
		u32 gpu = find_gpu(gpus, capture, &used, &capture->devices.items[i], origins[i]);

		gpus->names[i] = name_gpu(gpus, capture, i, gpu);
		if (!gpus->names[i] || map_set(&used, origins[i], gpu, i) ||
		    (gpu == gpus->devices.count && vec_add(&gpus->devices, i)))
			err = -ENOMEM;
	}
	map_free(&used);
	return err;
}

void gpus_free(struct gpus *gpus)
{
	vec_free(&gpus->devices);
	pool_free(&gpus->pool);
}

struct provenance window_provenance(const struct provenances *provenances,
				    const struct capture *capture, u32 window)
{
	const struct window *windows = capture->windows.items;

	return (struct provenance){ windows[window].origin,
				    provenances->gpus.names[windows[window].device] };
}

struct provenance dispatch_provenance(const struct provenances *provenances,
				      const struct profile_dispatch *dispatch)
{
	return (struct provenance){ dispatch->origin, provenances->gpus.names[dispatch->device] };
}

static size_t shared_folder_length(const struct capture *capture)
{
	const char *first = capture->origins.count ? capture->origins.items->path : "";
	size_t shared = strlen(first);

	vec_for_each(origin, &capture->origins) {
		while (shared && (first[shared - 1] != '/' ||
				  strncmp(first, origin->path, shared) || !origin->path[shared]))
			shared--;
	}
	return shared;
}

/* Keeps of @sum what @part has in common with it. */
static void add_provenance(struct provenance *sum, struct provenance part, bool is_first)
{
	if (is_first)
		*sum = part;
	if (sum->origin != part.origin)
		sum->origin = NO_INDEX;
	if (sum->gpu && strcmp(sum->gpu, part.gpu) != 0)
		sum->gpu = NULL;
}

int provenances_find(struct provenances *provenances, const struct profile *profile)
{
	u32 kernels = profile->kernels.count, processes = profile->capture->processes.count;
	struct provenance *all;
	bool *seen;

	if (gpus_find(&provenances->gpus, profile->capture))
		return -ENOMEM;
	all = pool_alloc(&provenances->gpus.pool, (size_t)kernels + processes + 1, sizeof(*all));
	seen = pool_alloc(&provenances->gpus.pool, (size_t)kernels + processes + 1, sizeof(*seen));
	if (!all || !seen)
		return -ENOMEM;
	provenances->of_kernel = all;
	provenances->of_process = all + kernels;
	provenances->shared_folder = shared_folder_length(profile->capture);

	for (u32 i = 0; i < kernels + processes; i++)
		all[i].origin = NO_INDEX;
	compact_for_each(dispatch, &profile->dispatches) {
		struct provenance part = dispatch_provenance(provenances, dispatch);

		add_provenance(&all[dispatch->kernel], part, !seen[dispatch->kernel]);
		seen[dispatch->kernel] = true;
		if (dispatch->process == NO_INDEX)
			continue;
		add_provenance(&all[kernels + dispatch->process], part,
			       !seen[kernels + dispatch->process]);
		seen[kernels + dispatch->process] = true;
	}
	return 0;
}
