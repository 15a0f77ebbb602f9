// SPDX-License-Identifier: MIT
/* The copies of source files in a viewer folder. snapshots.json is the tree of their first paths. */
#include <sys/stat.h>

#include "base/text.h"
#include "format/viewer/dispatch.h"

#define COPY_PREFIX "source_"

struct copy_reader {
	struct reading *reading;
	const struct folder *folder;
	struct map *seen;
	struct buffer path;
};

/* A copy goes into whatever is made from the capture, so a link to another file is not one. */
static int add_copy(struct copy_reader *reader, const char *leaf)
{
	const char *file = starts_with(leaf, COPY_PREFIX) ? viewer_file(reader->folder, leaf)
							  : NULL;
	struct reading *reading = reader->reading;
	struct source_copy copy = { .origin = reading->origin };
	u64 name = hash_bytes(reader->path.bytes, reader->path.size).low;
	struct stat status;
	struct hash content;
	int err;

	if (!file || (!unpacked_has(reading->unpacked, file) &&
		      (lstat(file, &status) || !S_ISREG(status.st_mode))))
		return 0;
	err = reading_open(reading, file, &copy.source)
		      ?: source_hash(&copy.source, &content, reading->diag);
	if (err || map_get(reader->seen, name, content.low) != NO_INDEX)
		return diag_contain(reading->diag, err);
	copy.path = pool_strdup(&reading->capture->pool, (char *)reader->path.bytes);
	if (!copy.path || map_set(reader->seen, name, content.low, 0))
		return diag_no_memory(reading->diag);
	return reading_add(reading, source_copies, copy);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth */
static int add_tree(struct copy_reader *reader, struct json_object *tree)
{
	size_t length = reader->path.size;
	const char *slash = length && reader->path.bytes[length - 1] != '/' ? "/" : "";
	struct json_object_iter member;
	int err = 0;

	if (length && json_object_is_type(tree, json_type_string))
		return add_copy(reader, json_object_get_string(tree));
	if (!json_object_is_type(tree, json_type_object))
		return 0;
	json_object_object_foreachC(tree, member)
	{
		reader->path.size = length;
		buffer_printf(&reader->path, "%s%s", slash, member.key);
		err = err
			      ?: reader->path.failed ? diag_no_memory(reader->reading->diag)
						     : add_tree(reader, member.val);
	}
	return err;
}

int viewer_add_sources(struct reading *reading, const struct folder *folder, struct map *seen)
{
	struct copy_reader reader = { reading, folder, seen, { 0 } };
	const char *path = viewer_file(folder, "snapshots.json");
	struct json_object *tree = NULL;
	struct source source;
	int err;

	if (!path)
		return 0;
	err = reading_open(reading, path, &source) ?: json_load(&source, &tree, reading->diag);
	err = err ?: add_tree(&reader, tree);
	json_object_put(tree);
	buffer_free(&reader.path);
	return diag_contain(reading->diag, err);
}
