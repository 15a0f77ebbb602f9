// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "format/att/att.h"
#include "format/copies.h"

struct listed_file {
	const char **slot; /* in the folder's list; it is set to NULL for a copy */
	struct att_name name;
	bool is_original; /* it is named exactly as a profiler names a trace */
	struct source source;
	struct hash hash;
	bool hashed;
};

/* Among those of one size, the likeliest original comes first. */
static int compare_files(const void *left, const void *right)
{
	const struct listed_file *a = left, *b = right;

	return cmp_int(a->source.size, b->source.size) ?: b->is_original - a->is_original ?:
		cmp_int(strlen(a->name.leaf), strlen(b->name.leaf)) ?: strcmp(a->name.leaf, b->name.leaf);
}

/* Idle engines may well write the same bytes. */
static bool names_disagree(const struct att_name *a, const struct att_name *b)
{
	return (a->engine != NO_INDEX && b->engine != NO_INDEX && a->engine != b->engine) ||
	       (a->number && b->number && a->number != b->number);
}

static const struct hash *hash_of(struct listed_file *file)
{
	/* One that cannot be read is left for its reader to complain of. */
	if (!file->hashed && source_hash(&file->source, &file->hash, &(struct diag){ 0 }))
		file->hash = (struct hash){ .low = (uintptr_t)file };
	file->hashed = true;
	return &file->hash;
}

static const struct listed_file *original_of(struct listed_file *file, struct listed_file *first)
{
	for (struct listed_file *other = first; !file->is_original && other < file; other++) {
		if (*other->slot && !names_disagree(&file->name, &other->name) &&
		    hash_equal(*hash_of(file), *hash_of(other)))
			return other;
	}
	return NULL;
}

static struct listed_file describe(const char **slot)
{
	struct listed_file file = { .slot = slot,
				    .name = { .leaf = path_leaf(*slot), .engine = NO_INDEX } };

	if (ends_with(*slot, ATT_SUFFIX)) {
		file.name = att_trace_name(*slot);
		file.is_original = file.name.number &&
				   (!file.name.process_length || att_name_pid(&file.name));
	}
	return file;
}

int copies_drop(struct reading *reading, struct folder *folder,
		bool (*counts)(struct reading *reading, const char *path))
{
	const struct listed_file *copy = NULL, *original = NULL;
	VEC(struct listed_file) files = { 0 };
	u32 first = 0, copies = 0;
	bool any_suspect = false;

	vec_for_each(path, &folder->files) {
		if (!counts(reading, *path))
			continue;
		if (vec_add(&files, describe(path))) {
			vec_free(&files);
			return diag_no_memory(reading->diag);
		}
		any_suspect |= !vec_last(&files)->is_original;
	}
	files.count = any_suspect ? files.count : 0;
	vec_for_each(file, &files) {
		if (reading_look(reading, *file->slot, &file->source, &(struct diag){ 0 }))
			file->source.size = 0;
	}
	vec_sort(&files, compare_files);
	vec_for_each(file, &files) {
		const struct listed_file *found;

		if (file->source.size != files.items[first].source.size)
			first = vec_index(&files, file);
		found = file->source.size ? original_of(file, &files.items[first]) : NULL;
		if (found)
			*file->slot = NULL;
		if (found && !copies++) {
			copy = file;
			original = found;
		}
	}
	if (copy)
		diag_note(reading->diag, "left out %s%s: it is a copy of %s", copy->source.path,
			  copies > 1 ? " and more" : "", original->name.leaf);
	vec_keep(path, &folder->files, *path);
	vec_free(&files);
	return 0;
}
