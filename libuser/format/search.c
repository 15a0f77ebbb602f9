// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "format/att/att.h"
#include "format/copies.h"
#include "format/data/data.h"
#include "format/data/job.h"
#include "format/packed/archive.h"
#include "format/rgp/rgp.h"
#include "format/rocprof/results.h"
#include "format/search.h"
#include "format/viewer/viewer.h"

#define STANDARD_INPUT "standard input"

/* For a file whose content says nothing. Passing over one of these would give a wrong total. */
static enum rank rank_by_name(const char *path, bool unreadable)
{
	if (ends_with(path, RGP_SUFFIX))
		return RANK_RGP;
	if (unreadable && ends_with(path, DATA_SUFFIX))
		return RANK_DATA;
	return unreadable && ends_with(path, ROCPROF_JSON_SUFFIX) ? RANK_SAMPLES : RANK_NONE;
}

/* A folder can hold tens of thousands of files, so names spare most of them a look. */
static enum rank rank_in_folder(struct reading *reading, const char *path)
{
	if (ends_with(path, ATT_SUFFIX))
		return RANK_ATT;
	if (ends_with(path, DATA_OLD_SUFFIX) || job_of_part(path) || ends_with(path, ".out") ||
	    starts_with(path_leaf(path), "stats_" VIEWER_FOLDER_PREFIX))
		return RANK_NONE;
	if (ends_with(path, ".csv"))
		return side_kind_of(reading, path) == SIDE_NONE ? RANK_NONE : RANK_SIDE;
	return rank_of_file(reading, path);
}

/* A list of GPUs is none, and each process of a machine writes the same. */
static bool is_capture(struct reading *reading, const char *path)
{
	enum rank rank = rank_in_folder(reading, path);

	return rank == RANK_SIDE ? side_kind_of(reading, path) != SIDE_AGENTS : rank < RANK_NONE;
}

/* By stem, so that x.rgp comes before x.2.rgp. */
static int compare_found(const void *left, const void *right)
{
	const struct found_file *a = left, *b = right;

	return strverscmp(a->stem, b->stem) ?: strcmp(a->path, b->path);
}

/* The files that may hold a capture and are not read, by the reason. */
enum omission {
	OMITTED_ARCHIVE,
	OMITTED_TRACE,
	OMITTED_LINK,
	OMISSION_COUNT
};

struct omitted {
	const char *first[OMISSION_COUNT];
	u32 counts[OMISSION_COUNT];
};

static void omit(struct omitted *omitted, enum omission reason, const char *path)
{
	if (!omitted->counts[reason]++)
		omitted->first[reason] = path;
}

static void tell_omitted(const struct omitted *omitted, struct diag *diag)
{
	static const char *const reasons[OMISSION_COUNT] = {
		[OMITTED_ARCHIVE] =
			"an archive beside other captures is usually a copy; -i reads it",
		[OMITTED_TRACE] = "it starts like a trace, but does not end in " ATT_SUFFIX
				  "; -i reads it",
		[OMITTED_LINK] = "it is a link that leads nowhere",
	};

	for (u32 i = 0; i < OMISSION_COUNT; i++) {
		if (omitted->counts[i])
			diag_notify(diag, i == OMITTED_ARCHIVE ? DIAG_NOTE : DIAG_WARNING,
				    "left out %s%s: %s", omitted->first[i],
				    omitted->counts[i] > 1 ? " and more" : "", reasons[i]);
	}
}

static int add_side_file(struct reading *reading, struct findings *found, const char *path)
{
	struct side_file file = { path, side_kind_of(reading, path) };

	if (file.kind != SIDE_AGENTS)
		found->best = min(found->best, (enum rank)RANK_SIDE);
	return vec_add(&found->side_files, file) ? diag_no_memory(reading->diag) : 0;
}

static int rank_file(struct reading *reading, struct findings *found, u32 folder, const char *path,
		     struct omitted *omitted)
{
	enum rank rank = rank_in_folder(reading, path);
	struct found_file file = { .path = path, .rank = rank, .folder = folder };

	if (rank == RANK_SIDE)
		return add_side_file(reading, found, path);
	file.by_name = rank == RANK_ATT ? !ends_with(path, ATT_SUFFIX) : rank >= RANK_NONE;
	if (file.by_name)
		file.rank = rank_by_name(path, rank == RANK_UNREADABLE);
	else if (rank != RANK_SAMPLES)
		found->best = min(found->best, rank);

	if (file.rank == RANK_NONE && rank == RANK_ATT)
		omit(omitted, OMITTED_TRACE, path);
	else if (file.rank == RANK_NONE && is_named_as_archive(path))
		omit(omitted, OMITTED_ARCHIVE, path);
	else if (file.rank == RANK_NONE && rank == RANK_UNREADABLE &&
		 !unpacked_has(reading->unpacked, path) && access(path, F_OK))
		omit(omitted, OMITTED_LINK, path);
	if (file.rank == RANK_ATT || file.rank == RANK_NONE)
		return 0;
	file.stem = pool_strndup(&found->tree.pool, path, path_stem_length(path));
	return !file.stem || vec_add(&found->files, file) ? diag_no_memory(reading->diag) : 0;
}

bool holds_traces(const struct folder *folder)
{
	return vec_find(file, &folder->files, ends_with(*file, ATT_SUFFIX));
}

/* A trace inside a run's viewer folder is a copy of one of the run's. */
static void drop_traces(struct folder *folder)
{
	vec_keep(path, &folder->files, !ends_with(*path, ATT_SUFFIX));
}

/* Takes in the folders from @first on. */
static int rank_folders(struct reading *reading, struct findings *found, u32 first,
			struct omitted *omitted)
{
	int err = 0;

	for (u32 i = first; !err && i < found->tree.folders.count; i++) {
		struct folder *folder = &found->tree.folders.items[i];

		err = unpacked_add_folder(reading->unpacked, folder, reading->diag);
		if (i && starts_with(path_leaf(folder->path), VIEWER_FOLDER_PREFIX))
			drop_traces(folder);
		if (err || (is_viewer_folder(folder) && !holds_traces(folder)))
			continue;
		err = copies_drop(reading, folder, is_capture);
		vec_for_each(path, &folder->files)
			err = err ?: rank_file(reading, found, i, *path, omitted);
	}
	if (viewer_found(&found->tree))
		found->best = min(found->best, (enum rank)RANK_VIEWER);
	return err;
}

/* Unpacks the archives of the folders from @first on. */
static int open_archives(struct reading *reading, struct findings *found, u32 first,
			 struct omitted *omitted)
{
	u32 end = found->tree.folders.count;
	int err = 0;

	omitted->counts[OMITTED_ARCHIVE] = 0;
	for (u32 i = first; i < end; i++) {
		for (u32 k = 0; !err && k < found->tree.folders.items[i].files.count; k++) {
			const char *path = found->tree.folders.items[i].files.items[k];
			u32 folders = found->tree.folders.count;
			struct source source;

			if (!is_named_as_archive(path))
				continue;
			err = reading_open(reading, path, &source)
				      ?: unpacked_add_archive(reading->unpacked, path, &found->tree,
							      reading->diag);
			if (!err && folders == found->tree.folders.count &&
			    is_capture(reading, path))
				err = rank_file(reading, found, i, path, omitted);
			else if (err == -EBADMSG)
				err = diag_contain(reading->diag, err);
		}
	}
	return err;
}

static int search_tree(struct reading *reading, struct findings *found)
{
	struct omitted omitted = { 0 };
	int err = rank_folders(reading, found, 0, &omitted);

	for (u32 depth = 1, first = 0;
	     !err && depth < ARCHIVE_NESTING_MAX && found_no_capture(found); depth++) {
		u32 end = found->tree.folders.count;

		err = open_archives(reading, found, first, &omitted)
			      ?: rank_folders(reading, found, end, &omitted);
		first = end;
	}
	if (found->tree.too_deep)
		diag_warn(reading->diag, "%s was not searched: it is more than %u folders deep",
			  found->tree.too_deep, FOLDER_DEPTH_MAX);
	if (found_no_capture(found))
		omitted.counts[OMITTED_ARCHIVE] = 0;
	tell_omitted(&omitted, reading->diag);
	vec_sort(&found->files, compare_found);
	return err;
}

static int read_pipe(struct reading *reading, const char *path, struct findings *found)
{
	bool is_standard = !strcmp(path, "-");
	int fd = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), err;

	found->path = pool_strdup(&reading->capture->pool, is_standard ? STANDARD_INPUT : path);
	if (fd < 0)
		return diag_errno(reading->diag, "%s", path);
	if (!found->path || (is_standard && reading_add(reading, files, "/dev/stdin")))
		err = diag_no_memory(reading->diag);
	else if (isatty(fd))
		err = diag_fail(reading->diag, EINVAL, "%s is a terminal; pipe a capture into it",
				found->path);
	else
		err = unpacked_add_pipe(reading->unpacked, found->path, fd, reading->diag);
	if (!is_standard)
		close(fd);
	return err;
}

/* A single trace finds its code in its folder. One from a pipe has no folder. */
static int list_siblings(struct reading *reading, struct findings *found, bool is_pipe)
{
	const char *path = found->path;
	const char *folder = pool_strndup(&found->tree.pool, path,
					  (size_t)(path_leaf(path) - path));

	if (!folder || (is_pipe && folder_tree_add(&found->tree, path, NULL, 0)))
		return diag_no_memory(reading->diag);
	if (is_pipe)
		return 0;
	return folder_tree_list(&found->tree, folder, 0, reading->diag)
		       ?: unpacked_add_folder(reading->unpacked, found->tree.folders.items,
					      reading->diag);
}

static int search_file(struct reading *reading, struct findings *found, bool is_pipe)
{
	struct source source;
	int err = unpacked_add_compressed(reading->unpacked, &found->path, reading->diag);

	for (u32 depth = 0; !err && !found->is_tree && depth < ARCHIVE_NESTING_MAX; depth++) {
		err = reading_look(reading, found->path, &source, reading->diag);
		if (err || reading->hints->bare_samples || !is_packed(&source))
			break;
		err = reading_open(reading, found->path, &source)
			      ?: unpacked_add_archive(reading->unpacked, found->path, &found->tree,
						      reading->diag);
		found->is_tree = found->tree.folders.count;
	}
	if (err || found->is_tree)
		return err ?: search_tree(reading, found);
	found->best = reading->hints->bare_samples ? RANK_SAMPLES
						   : rank_of_file(reading, found->path);
	return found->best == RANK_ATT ? list_siblings(reading, found, is_pipe) : 0;
}

int search_input(struct reading *reading, const char *path, struct findings *found)
{
	bool is_pipe = !strcmp(path, "-");
	struct stat status = { 0 };

	found->path = path;
	found->best = RANK_NONE;
	if (!is_pipe && stat(path, &status))
		return diag_errno(reading->diag, "%s", path);
	/* A shell's <(command) has a writer already. Opening a named pipe could wait for ever. */
	is_pipe |= S_ISFIFO(status.st_mode) &&
		   (starts_with(path, "/dev/") || starts_with(path, "/proc/self/fd/"));
	if (is_pipe)
		return read_pipe(reading, path, found) ?: search_file(reading, found, true);
	if (!S_ISDIR(status.st_mode) || reading->hints->bare_samples)
		return search_file(reading, found, false);
	found->is_tree = true;
	found->tree.follows_links = true;
	return folder_tree_list(&found->tree, path, FOLDER_DEPTH_MAX, reading->diag)
		       ?: search_tree(reading, found);
}

/* By rocprofv3's names. RANK_NONE for anything else. */
static enum rank rank_as_run_part(const char *path)
{
	const char *leaf = path + path_parent_length(path);
	struct stat status;
	bool is_trace = strstr(leaf, ENGINE_INFIX) && ends_with(leaf, ATT_SUFFIX);
	bool is_stats = starts_with(leaf, "stats_" VIEWER_FOLDER_PREFIX) && ends_with(leaf, ".csv");

	if (stat(path, &status))
		return RANK_NONE;
	if (S_ISDIR(status.st_mode))
		return starts_with(leaf, VIEWER_FOLDER_PREFIX) ? RANK_VIEWER : RANK_NONE;
	return is_trace ? RANK_ATT : is_stats ? RANK_VIEWER : RANK_NONE;
}

static bool is_named(const struct map *named, const char *path)
{
	return map_get_text(named, path) != NO_INDEX;
}

/* Marks the parts beside the first input, and lists them all in @named. */
static int mark_run_parts(const char *const *paths, struct findings *inputs, size_t count,
			  struct map *named)
{
	size_t length = path_parent_length(paths[0]);

	for (size_t i = 0; i < count; i++) {
		if (inputs[i].is_gathered || path_parent_length(paths[i]) != length ||
		    strncmp(paths[i], paths[0], length) != 0 || is_named(named, paths[i]) ||
		    rank_as_run_part(paths[i]) == RANK_NONE)
			continue;
		inputs[i].is_gathered = i;
		inputs->is_tree |= inputs[i].is_gathered;
		if (map_set_text(named, paths[i], 0))
			return -ENOMEM;
	}
	return 0;
}

/* Lists the run's folder without the traces and tables that were not named. Its code stays. */
static int list_run(struct reading *reading, struct findings *found, const char *part,
		    const struct map *named)
{
	size_t length = path_parent_length(part);
	const char *parent = pool_strndup(&found->tree.pool, part, length);
	struct folder *folder;
	int err;

	found->path = length > 1 ? pool_strndup(&found->tree.pool, part, length - 1)
		      : length	 ? parent
				 : ".";
	if (!parent || !found->path)
		return diag_no_memory(reading->diag);
	err = folder_tree_list(&found->tree, parent, 0, reading->diag)
		      ?: unpacked_add_folder(reading->unpacked, found->tree.folders.items,
					     reading->diag);
	if (err)
		return err;
	folder = found->tree.folders.items;
	folder->path = found->path;
	vec_keep(path, &folder->files,
		 is_named(named, *path) ||
			 (!ends_with(*path, ATT_SUFFIX) && !ends_with(*path, ".csv")));
	found->best = holds_traces(folder) ? RANK_ATT : RANK_VIEWER;
	return 0;
}

static int list_if_folder(struct reading *reading, struct findings *found, const char *path)
{
	u32 index = found->tree.folders.count;
	struct folder *folder;
	struct stat status;
	int err;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return 0;
	err = folder_tree_list(&found->tree, path, 0, reading->diag);
	if (err || index == found->tree.folders.count)
		return err;
	folder = &found->tree.folders.items[index];
	err = unpacked_add_folder(reading->unpacked, folder, reading->diag);
	if (holds_traces(found->tree.folders.items))
		drop_traces(folder);
	else if (holds_traces(folder))
		found->best = RANK_ATT;
	return err;
}

int search_run_parts(struct reading *reading, const char *const *paths, struct findings *inputs,
		     size_t count)
{
	struct map named = { 0 };
	int err = 0;

	if (reading->hints->bare_samples || rank_as_run_part(paths[0]) == RANK_NONE)
		return 0;
	if (mark_run_parts(paths, inputs, count, &named))
		err = diag_no_memory(reading->diag);
	else if (inputs->is_tree)
		err = list_run(reading, inputs, paths[0], &named);
	for (size_t i = 0; !err && inputs->is_tree && i < count; i++) {
		if (is_named(&named, paths[i]))
			err = list_if_folder(reading, inputs, paths[i]);
	}
	map_free(&named);
	return err;
}

void findings_free(struct findings *found)
{
	folder_tree_free(&found->tree);
	vec_free(&found->files);
	vec_free(&found->side_files);
}
