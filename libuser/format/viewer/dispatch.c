// SPDX-License-Identifier: MIT
/* The list of a viewer folder's files, by their names and by filenames.json. */
#include "format/viewer/dispatch.h"

#include "base/text.h"

struct index_reader {
	struct viewer_dispatch *dispatch;
	u32 gfxip;
	u32 engine, ignored;
	struct buffer counter_names;
};

static int compare_leaf(const void *leaf, const void *path)
{
	return strverscmp(leaf, path_leaf(*(const char *const *)path));
}

const char *viewer_file(const struct folder *folder, const char *leaf)
{
	const char **found = folder && folder->files.count
				     ? bsearch(leaf, folder->files.items, folder->files.count,
					       sizeof(*found), compare_leaf)
				     : NULL;

	return found ? *found : NULL;
}

int viewer_read_json(struct viewer_dispatch *dispatch, const char *leaf,
		     const struct json_key *members, void *context)
{
	const char *path = viewer_file(dispatch->folder, leaf);
	struct reading *reading = dispatch->reading;
	struct source source;

	if (!path)
		return 0;
	return diag_contain(reading->diag,
			    reading_open(reading, path, &source)
				    ?: json_read(&source, members, context, reading->diag));
}

/* Steps over @prefix and a number below @limit. NULL if they are not there. */
static const char *take_number(const char *text, const char *prefix, u32 limit, u32 *number)
{
	char *end;
	u64 value;

	if (!text || !starts_with(text, prefix))
		return NULL;
	text += strlen(prefix);
	value = strtoull(text, &end, 10);
	*number = (u32)value;
	return strspn(text, "0123456789") && value < limit ? end : NULL;
}

bool parse_wave_file(const char *path, u32 *engine, struct wave_file *file)
{
	const char *rest = take_number(path_leaf(path), "se", STREAM_ENGINE_LIMIT, engine);

	file->path = path;
	rest = take_number(rest, "_sm", FIELD_GET(REPLAY_PLACE_SIMD, UINT32_MAX) + 1, &file->simd);
	rest = take_number(rest, "_sl", FIELD_GET(REPLAY_PLACE_SLOT, UINT32_MAX) + 1, &file->slot);
	rest = take_number(rest, "_wv", UINT32_MAX, &file->number);
	return rest && !strcmp(rest, ".json");
}

static int compare_wave_files(const void *left, const void *right)
{
	const struct wave_file *a = left, *b = right;

	return cmp_int(a->simd, b->simd) ?: cmp_int(a->slot, b->slot) ?: cmp_int(a->number, b->number);
}

static int list_engine_files(struct viewer_dispatch *dispatch)
{
	vec_for_each(path, &dispatch->folder->files) {
		struct wave_file file;
		u32 engine;
		const char *rest = take_number(path_leaf(*path), "se", STREAM_ENGINE_LIMIT,
					       &engine);

		if (rest && !strcmp(rest, "_perfcounter.json"))
			dispatch->engines[engine].counters = *path;
		else if (parse_wave_file(*path, &engine, &file) &&
			 vec_add(&dispatch->engines[engine].waves, file))
			return diag_no_memory(dispatch->reading->diag);
	}
	for (u32 i = 0; i < STREAM_ENGINE_LIMIT; i++)
		vec_sort(&dispatch->engines[i].waves, compare_wave_files);
	return 0;
}

/* A wave's entry is its file's name, its begin and its end. */
static int on_wave_entry(void *context, const struct json_key *key __maybe_unused,
			 struct json_object *value)
{
	const struct index_reader *reader = context;
	struct viewer_dispatch *dispatch = reader->dispatch;

	if (json_object_is_type(value, json_type_string) && reader->engine < STREAM_ENGINE_LIMIT &&
	    !dispatch->engines[reader->engine].has_trace &&
	    !viewer_file(dispatch->folder, json_object_get_string(value)))
		dispatch->missing_waves++;
	return 0;
}

static int on_counter_name(void *context, const struct json_key *key __maybe_unused,
			   struct json_object *value)
{
	struct index_reader *reader = context;

	buffer_printf(&reader->counter_names, "%s\n", json_object_get_string(value));
	return 0;
}

int viewer_read_index(struct viewer_dispatch *dispatch)
{
	/* clang-format off */
#define BY(member) JSON_NUMBERED("", struct index_reader, member)
	static const struct json_key waves[] = { { BY(ignored), .handle = on_wave_entry }, {} };
	static const struct json_key slots[] = { { BY(ignored), .members = waves }, {} };
	static const struct json_key simds[] = { { BY(ignored), .members = slots }, {} };
	static const struct json_key engines[] = { { BY(engine), .members = simds }, {} };
	static const struct json_key keys[] = {
		JSON_INTEGER("gfxip", struct index_reader, gfxip),
		{ "counter_names", .handle = on_counter_name },
		{ "wave_filenames", .members = engines },
		{},
	};
	/* clang-format on */
	struct reading *reading = dispatch->reading;
	struct index_reader reader = { .dispatch = dispatch };
	int err;

	if (!dispatch->folder)
		return 0;
	err = list_engine_files(dispatch) ?: viewer_read_json(dispatch, INDEX_FILE, keys, &reader);
	dispatch->gfxip = reader.gfxip;
	dispatch->counter_names = pool_strdup(&reading->capture->pool,
					      (char *)reader.counter_names.bytes ?: "");
	if (!err && (!dispatch->counter_names || reader.counter_names.failed))
		err = diag_no_memory(reading->diag);
	buffer_free(&reader.counter_names);
	return err;
}

void viewer_dispatch_free(struct viewer_dispatch *dispatch)
{
	for (u32 i = 0; dispatch->engines && i < STREAM_ENGINE_LIMIT; i++) {
		vec_free(&dispatch->engines[i].edges);
		vec_free(&dispatch->engines[i].waves);
		vec_free(&dispatch->engines[i].stamps);
	}
	free(dispatch->engines);
	vec_free(&dispatch->lines);
	vec_free(&dispatch->samples);
	vec_free(&dispatch->kernels);
	vec_free(&dispatch->launches);
	map_free(&dispatch->by_line_number);
	map_free(&dispatch->kernels_by_name);
	map_free(&dispatch->kernels_by_number);
	map_free(&dispatch->launches_by_entry);
}
