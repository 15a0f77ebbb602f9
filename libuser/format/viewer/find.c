// SPDX-License-Identifier: MIT
#include "format/viewer/find.h"

#include <ctype.h>

#include "base/text.h"
#include "format/att/att.h"
#include "format/viewer/dispatch.h"

#define STATS_PREFIX "stats_"
#define AGENT_PREFIX VIEWER_FOLDER_PREFIX "agent_"
#define DISPATCH_INFIX "_dispatch_"

/* A window whose traces have rocprofv3's names. */
struct traced_dispatch {
	u64 agent, number;
	const char *path;
	u32 window;
	bool is_paired;
};

struct traced_list {
	VEC(struct traced_dispatch) dispatches;
};

size_t path_parent_length(const char *path)
{
	size_t length = strlen(path);

	while (length && path[length - 1] == '/')
		length--;
	while (length && path[length - 1] != '/')
		length--;
	return length;
}

/* A folder that was renamed is known by its files. */
bool is_viewer_folder(const struct folder *folder)
{
	return starts_with(folder->path + path_parent_length(folder->path), VIEWER_FOLDER_PREFIX) ||
	       (viewer_file(folder, CODE_FILE) &&
		(viewer_file(folder, INDEX_FILE) || viewer_file(folder, OCCUPANCY_FILE)));
}

static bool is_named_as_stats(const char *path)
{
	const char *leaf = path_leaf(path);

	return (starts_with(leaf, STATS_PREFIX) && ends_with(leaf, ".csv")) ||
	       !strcmp(leaf, OLD_STATS_FILE);
}

/* With rocprofv3's whole name it is one however damaged. Otherwise its header decides. */
static bool is_stats_file(struct reading *reading, const char *path)
{
	struct source source;

	if (!is_named_as_stats(path))
		return false;
	return strstr(path, VIEWER_FOLDER_PREFIX) ||
	       (!reading_look(reading, path, &source, &(struct diag){ 0 }) &&
		viewer_is_stats(&source));
}

bool viewer_found(const struct folder_tree *tree)
{
	vec_for_each(folder, &tree->folders) {
		if (is_viewer_folder(folder) ||
		    vec_find(path, &folder->files, is_named_as_stats(*path)))
			return true;
	}
	return false;
}

static int add_files(struct viewer_list *list, const struct folder *folder, const char *stats)
{
	struct viewer_files files = { folder, stats, folder ? folder->path : stats,
				      .window = NO_INDEX, .run_window = NO_INDEX };
	const char *name;
	char *end;

	files.parent_length = path_parent_length(files.path);
	/* ROCm 6.4 has the statistics inside the folder, whose name is then theirs. */
	name = strstr(files.path + files.parent_length, AGENT_PREFIX);
	if (!name && !folder && files.parent_length)
		name = strstr(files.path, AGENT_PREFIX);
	if (name) {
		files.agent = strtoull(name + strlen(AGENT_PREFIX), &end, 10);
		files.is_named = starts_with(end, DISPATCH_INFIX);
		files.number = files.is_named ? strtoull(end + strlen(DISPATCH_INFIX), NULL, 10)
					      : 0;
	}
	for (u32 i = 0, engine; folder && !files.has_waves && i < folder->files.count; i++)
		files.has_waves = parse_wave_file(folder->files.items[i], &engine,
						  &(struct wave_file){ 0 });
	return vec_add(&list->dispatches, files);
}

static int add_folder(struct viewer_list *list, struct reading *reading,
		      const struct folder *folder)
{
	const char *own_stats = NULL;
	bool is_viewer = is_viewer_folder(folder);

	vec_for_each(path, &folder->files) {
		if (!is_stats_file(reading, *path))
			continue;
		if (is_viewer && !own_stats)
			own_stats = *path;
		else if (add_files(list, NULL, *path))
			return -ENOMEM;
	}
	return is_viewer ? add_files(list, folder, own_stats) : 0;
}

static int compare_parents(const struct viewer_files *a, const struct viewer_files *b)
{
	return cmp_int(a->parent_length, b->parent_length)
		       ?: memcmp(a->path, b->path, a->parent_length);
}

bool same_parent(const struct viewer_files *a, const struct viewer_files *b)
{
	return !compare_parents(a, b);
}

static int compare_runs(const struct viewer_files *a, const struct viewer_files *b)
{
	return compare_parents(a, b) ?:
		       cmp_int(b->is_named, a->is_named) ?: cmp_int(a->agent, b->agent);
}

bool same_run(const struct viewer_files *a, const struct viewer_files *b)
{
	return a->is_named && !compare_runs(a, b);
}

/* Of those for one dispatch, folders come first, and the shortest name is the original's. */
static int compare_files(const void *left, const void *right)
{
	const struct viewer_files *a = left, *b = right;

	return compare_runs(a, b) ?: cmp_int(a->number, b->number) ?: cmp_int(!a->folder, !b->folder) ?:
		       cmp_int(strlen(a->path), strlen(b->path)) ?: strcmp(a->path, b->path);
}

static void join_dispatches(struct viewer_list *list, struct diag *diag)
{
	struct viewer_files *last = NULL;
	u32 count = 0;

	vec_sort(&list->dispatches, compare_files);
	vec_for_each(files, &list->dispatches) {
		if (!last || !same_run(last, files) || last->number != files->number) {
			last = &list->dispatches.items[count++];
			*last = *files;
		} else if (!last->stats && !files->folder) {
			last->stats = files->stats;
		} else {
			diag_note(diag, "left out %s, which names the same dispatch as %s",
				  files->path, last->path);
		}
	}
	list->dispatches.count = count;
}

static int list_traces(struct traced_list *traced, const struct capture *capture)
{
	vec_for_each(stream, &capture->streams) {
		const char *agent = strstr(stream->name, ENGINE_INFIX);
		struct traced_dispatch dispatch = { .number = att_trace_name(stream->name).number,
						    .path = stream->source.path,
						    .window = stream->window };

		if (!agent || (traced->dispatches.count &&
			       vec_last(&traced->dispatches)->window == stream->window))
			continue;
		while (agent > stream->name && isdigit((u8)agent[-1]))
			agent--;
		dispatch.agent = strtoull(agent, NULL, 10);
		if (vec_add(&traced->dispatches, dispatch))
			return -ENOMEM;
	}
	return 0;
}

/* rocprofv3 puts traces in the folder of the run, or below it. A user may have moved them. */
static void pair(struct viewer_files *files, struct traced_list *traced, bool anywhere)
{
	vec_for_each(trace, &traced->dispatches) {
		if (!files->is_named || files->window != NO_INDEX)
			return;
		if (trace->agent != files->agent ||
		    (anywhere ? trace->is_paired
			      : !!strncmp(trace->path, files->path, files->parent_length)))
			continue;
		files->run_window = trace->window;
		if (trace->number == files->number && !trace->is_paired) {
			files->window = trace->window;
			trace->is_paired = true;
		}
	}
}

int viewer_list(struct viewer_list *list, struct reading *reading, const struct folder_tree *tree,
		const char *stats)
{
	const struct capture *capture = reading->capture;
	struct traced_list traced = { 0 };
	int err = list_traces(&traced, capture) ?: stats ? add_files(list, NULL, stats) : 0;

	for (u32 i = 0; !err && tree && i < tree->folders.count; i++)
		err = add_folder(list, reading, &tree->folders.items[i]);
	join_dispatches(list, reading->diag);
	vec_for_each(files, &list->dispatches)
		pair(files, &traced, false);
	vec_for_each(files, &list->dispatches)
		pair(files, &traced, true);
	vec_free(&traced.dispatches);
	return err ? diag_no_memory(reading->diag) : 0;
}
