// SPDX-License-Identifier: MIT
/* Merges the files that a runtime wrote into one capture. */
#include "base/map.h"
#include "base/text.h"
#include "format/input.h"
#include "record/via/runtime.h"

/* Drops the objects from @first on that are duplicates. @places gets each one's new index. */
static int drop_copies(struct capture *capture, u32 first, struct map *by_content, u32 *places)
{
	u32 kept = first;

	for (u32 i = first; i < capture->objects.count; i++) {
		struct code_object object = capture->objects.items[i];
		struct diag ignored = {};
		struct hash hash;
		/* One that cannot be read is kept, and reported when it is copied. */
		bool known = !source_hash(&object.source, &hash, &ignored);
		u32 *place = &places[i - first];

		*place = known ? map_get(by_content, hash.low, hash.high) : NO_INDEX;
		if (*place != NO_INDEX)
			continue;
		if (known && map_set(by_content, hash.low, hash.high, kept))
			return -ENOMEM;
		*place = kept;
		object.process = NO_INDEX;
		object.number = kept + 1;
		capture->objects.items[kept++] = object;
	}
	capture->objects.count = kept;
	return 0;
}

static int fold_objects(struct capture *capture, const struct capture *before,
			struct map *by_content)
{
	u32 first = before->objects.count;
	u32 *places = calloc(capture->objects.count - first + 1, sizeof(*places));
	int err = places ? drop_copies(capture, first, by_content, places) : -ENOMEM;

	for (u32 i = before->loads.count; !err && i < capture->loads.count; i++)
		capture->loads.items[i].object = places[capture->loads.items[i].object - first];
	for (u32 i = before->pipelines.count; !err && i < capture->pipelines.count; i++) {
		struct pipeline *pipeline = &capture->pipelines.items[i];

		if (pipeline->object != NO_INDEX)
			pipeline->object = places[pipeline->object - first];
	}
	free(places);
	return err;
}

static bool same_model(const struct device *a, const struct device *b)
{
	return a->target == b->target && a->pci_id == b->pci_id &&
	       a->pci_revision == b->pci_revision && !strcmp(a->name, b->name) &&
	       !memcmp(a->cu_mask, b->cu_mask, sizeof(a->cu_mask));
}

/* Makes the input that was just read the next window of one recording. */
static int fold_input(struct capture *capture, const struct capture *before, struct map *by_content)
{
	struct window *window;

	if (capture->windows.count != before->windows.count + 1 ||
	    capture->sample_sets.count != before->sample_sets.count)
		return 0;
	window = vec_last(&capture->windows);
	window->number = capture->windows.count;
	for (u32 i = 0; i < before->devices.count; i++) {
		if (same_model(&capture->devices.items[i], window_device(capture, window))) {
			window->device = i;
			capture->devices.count = before->devices.count;
			break;
		}
	}
	return fold_objects(capture, before, by_content);
}

/* Names the origins after the recording, since the runtime's own files are about to be deleted. */
static int label(struct capture *capture, const struct via_request *request)
{
	const char *line = pool_strdup(&capture->pool, request->command_line);
	const char *program = pool_strdup(&capture->pool, path_leaf(request->command[0]));
	const char *path = pool_strdup(&capture->pool, request->data_path);

	if (!line || !program || !path)
		return -ENOMEM;
	vec_for_each(origin, &capture->origins) {
		origin->path = path;
		origin->command = line;
	}
	vec_for_each(process, &capture->processes) {
		if (!*process->command)
			process->command = program;
	}
	return 0;
}

int via_merge(const struct via *via, const struct runtime *runtime, struct capture *capture,
	      struct diag *diag)
{
	struct map by_content = {};
	bool damaged = false;
	int err = 0;

	for (u32 i = 0; i < via->inputs.count && !err; i++) {
		struct capture before = *capture;

		err = capture_read(capture, via->inputs.items[i], &(struct input_hints){}, diag);
		if (!err && runtime->repeats_code && fold_input(capture, &before, &by_content))
			err = diag_no_memory(diag);
		if (err == -ENODATA)
			err = 0;
		if (!err)
			continue;
		damaged = true;
		err = losses_add(&capture->losses, diag->error) ? diag_no_memory(diag)
								: diag_contain(diag, err);
	}
	map_free(&by_content);
	if (err)
		return err;
	if (capture->streams.count || capture->sample_sets.count)
		return label(capture, via->request) ? diag_no_memory(diag) : 0;
	if (damaged)
		return diag_fail(diag, EBADMSG, "none of the runtime's files could be read");
	return diag_fail(diag, ENODATA, "%s", runtime->when_empty);
}
