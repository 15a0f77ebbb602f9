// SPDX-License-Identifier: MIT
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "format/data/job.h"
#include "format/data/layout.h"

#define PART_INFIX ".job-"
#define ID_DIGITS 8

const char *job_part_name(struct pool *pool, const char *first, u32 id, const char *label)
{
	const char *leaf = path_leaf(first);

	/* Hidden files are not listed. */
	return pool_printf(pool, "%.*s%s" PART_INFIX "%0*x.%s", (int)(leaf - first), first,
			   leaf + strspn(leaf, "."), ID_DIGITS, id, label);
}

u32 job_of_part(const char *path)
{
	size_t stem = path_stem_length(path);
	const char *digits;

	if (!path[stem] || stem < strlen(PART_INFIX) + ID_DIGITS)
		return 0;
	digits = path + stem - ID_DIGITS;
	if (!starts_with(digits - strlen(PART_INFIX), PART_INFIX) ||
	    strspn(digits, "0123456789abcdef") != ID_DIGITS)
		return 0;
	return (u32)strtoul(digits, NULL, 16);
}

struct job_mark job_mark_of_file(const char *path)
{
	struct capture capture = { 0 };
	struct diag ignored = { 0 };
	struct reading reading = { .capture = &capture, .diag = &ignored };
	u8 head[DATA_HEADER_SIZE + RECORD_HEADER_SIZE];
	struct record_header header;
	struct job_mark mark = { 0 };
	struct source file;

	if (source_from_file(&file, path, &ignored) ||
	    source_peek(&file, 0, head, sizeof(head), &ignored) ||
	    !record_header_get(head + DATA_HEADER_SIZE, &header, DATA_HEADER_SIZE))
		return mark;
	file = source_slice(&file, 0, sizeof(head) + header.fields_size);
	if (!data_read(&reading, &file) && capture.origins.count)
		mark = capture.origins.items[0].job;
	capture_free(&capture);
	return mark;
}

int job_list_folder(struct folder_tree *tree, const char *first, struct diag *diag)
{
	char target[PATH_MAX];
	const char *folder;
	struct stat status;

	if (!lstat(first, &status) && S_ISLNK(status.st_mode) && realpath(first, target))
		first = target;
	folder = pool_strndup(&tree->pool, first, (size_t)(path_leaf(first) - first));
	return folder ? folder_tree_list(tree, folder, 0, diag) : diag_no_memory(diag);
}

static bool parts_are_orphans(const struct folder *folder, u32 id)
{
	return vec_find(path, &folder->files, job_of_part(*path) == id) &&
	       !vec_find(path, &folder->files,
			 !job_of_part(*path) && job_mark_of_file(*path).id == id);
}

void job_remove_parts(const char *first, u32 id)
{
	struct folder_tree tree = { 0 };
	struct diag ignored = { 0 };

	if (id && !job_list_folder(&tree, first, &ignored) &&
	    parts_are_orphans(tree.folders.items, id)) {
		vec_for_each(path, &tree.folders.items->files) {
			if (job_of_part(*path) == id)
				unlink(*path);
		}
	}
	folder_tree_free(&tree);
}
