// SPDX-License-Identifier: MIT
#include <sys/stat.h>

#include "base/text.h"
#include "format/att/att.h"
#include "format/data/data.h"
#include "format/data/job.h"
#include "format/data/layout.h"
#include "format/losses.h"
#include "format/rgp/import.h"
#include "format/rgp/rgp.h"
#include "format/rgp/series.h"
#include "format/rocprof/results.h"
#include "format/viewer/viewer.h"

#define HEAD_SIZE 256
#define CSV_ADVICE "rocprofv3's CSV, which holds no addresses; run it with --output-format json"

/* Of the kinds of capture in one folder only the first is read: the others are made from it. */
enum rank {
	RANK_SAMPLES, /* these go with any */
	RANK_ATT,
	RANK_DATA,
	RANK_RGP,
	RANK_VIEWER,
	RANK_NONE,
	RANK_UNREADABLE, /* too short to tell, or closed to this user */
};

struct head {
	u8 bytes[HEAD_SIZE];
	size_t size;
};

static const struct file_format {
	bool (*detect)(const u8 *head, size_t size);
	int (*read)(struct reading *reading, const struct source *source);
	enum rank rank;
} formats[] = {
	{ data_detect, data_read, RANK_DATA },
	{ rgp_detect, rgp_read, RANK_RGP },
	{ rdf_detect, rdf_read, RANK_RGP },
	{ rocprof_json_detect, rocprof_json_read, RANK_SAMPLES },
};

/* What people try that is no capture, by how it starts. */
static const struct {
	const char *start;
	const char *advice;
} mistakes[] = {
	{ "\177ELF", "a program or code object; name the folder that holds its traces" },
	{ "\x1f\x8b", "compressed with gzip; unpack it first" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first" },
	{ "PK\x03\x04", "a zip archive; unpack it first" },
	{ "PERFILE2", "perf's file, which holds no GPU capture" },
	{ "\"Sample_Timestamp\"", CSV_ADVICE },
	{ "{\"code\":", "part of a viewer folder; name the folder" },
	{ "SQLite format", "a database; run rocprofv3 with --att or --output-format json" },
};

static int read_head(const struct source *source, struct head *head, struct diag *diag)
{
	*head = (struct head){ .size = min(source->size, sizeof(head->bytes)) };
	return source_peek(source, 0, head->bytes, head->size, diag);
}

static const struct file_format *format_of(const struct head *head)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (formats[i].detect(head->bytes, head->size))
			return &formats[i];
	}
	return NULL;
}

static int not_a_capture(const struct source *source, const struct head *head, struct diag *diag)
{
	if (!head->size)
		return bad_data(diag, source, 0, "the file is empty");
	if (!strcasecmp(path_leaf(source->path), ATT_LOAD_LIST))
		return bad_data(diag, source, 0,
				"this only lists code; name the folder that holds it");
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		if (!memcmp(head->bytes, mistakes[i].start, strlen(mistakes[i].start)))
			return bad_data(diag, source, 0, "this is %s", mistakes[i].advice);
	}
	return bad_data(diag, source, 0,
			"not the start of sqtrace.data, RGP, a thread trace or rocprofv3's JSON; "
			"bare PC samples need --input-format");
}

static int read_bare_samples(struct reading *reading, const struct source *source)
{
	u64 whole = source->size - source->size % SAMPLE_RECORD_SIZE;
	struct sample_set set = {
		.device = reading_next(reading, devices),
		.format = reading->hints->sample_format,
		.source = source_slice(source, 0, whole),
	};
	struct device device;
	int err;

	if (!reading->hints->target)
		return diag_fail(reading->diag, EINVAL,
				 "%s: bare PC samples do not name their GPU; give its target",
				 source->path);
	if (whole < source->size)
		report_bad_data(reading->diag, source, whole, "the last sample is cut short");
	device_set_typical(&device, reading->hints->target);
	err = reading_begin(reading, source->path, "bare PC samples")
		      ?: reading_add_process(reading, 0, &set.process);
	set.origin = reading->origin;
	return err ?: reading_add(reading, devices, device) ?: reading_add(reading, sample_sets, set);
}

static int read_source(struct reading *reading, const struct source *source)
{
	struct capture before = *reading->capture;
	const struct file_format *format;
	struct head head;
	int err;

	if (reading->hints->bare_samples)
		return read_bare_samples(reading, source);
	err = read_head(source, &head, reading->diag);
	if (err)
		return err;
	format = format_of(&head);
	if (format)
		err = format->read(reading, source);
	else if (!source->memory && viewer_is_stats(source))
		err = viewer_read_stats(reading, source);
	else
		err = not_a_capture(source, &head, reading->diag);
	if (err)
		capture_rewind(reading->capture, &before);
	return err;
}

static int read_one_file(struct reading *reading, const char *path)
{
	struct source source;

	return reading_open(reading, path, &source) ?: read_source(reading, &source);
}

/* A part may be both named and found. Its name is unique. */
static bool is_part_already_read(const struct capture *capture, const char *path)
{
	for (u32 i = 0; job_of_part(path) && i < capture->files.count; i++) {
		if (!strcmp(path_leaf(capture->files.items[i]), path_leaf(path)))
			return true;
	}
	return false;
}

static int read_job_parts(struct reading *reading, const char *first, struct job_mark job)
{
	struct folder_tree tree = { 0 };
	struct diag ignored = { 0 };
	u32 files = 1;
	int err = 0;

	/* A folder that may be entered but not listed shows as missing parts. */
	if (job_list_folder(&tree, first, &ignored) == -ENOMEM)
		err = diag_no_memory(reading->diag);
	for (u32 i = 0; !err && tree.folders.count && i < tree.folders.items->files.count; i++) {
		const char *path = tree.folders.items->files.items[i];

		if (job_of_part(path) != job.id)
			continue;
		files++;
		if (!is_part_already_read(reading->capture, path))
			err = diag_contain(reading->diag, read_one_file(reading, path));
	}
	folder_tree_free(&tree);
	if (files < job.recorders)
		diag_warn(
			reading->diag,
			"%s: %u processes recorded together, and its folder has the captures of %u",
			first, job.recorders, files);
	else if (files > 1)
		diag_note(reading->diag,
			  "%s: merged the captures of %u processes that recorded together", first,
			  files);
	return err;
}

/* Reads a file, and any parts that it stands for. */
static int read_file(struct reading *reading, const char *path)
{
	struct capture *capture = reading->capture;
	u32 origin = capture->origins.count;
	struct job_mark job;
	int err;

	if (is_part_already_read(capture, path))
		return 0;
	err = read_one_file(reading, path);
	if (err || origin == capture->origins.count)
		return err;
	/* A copy of this capture holds the parts, and must not lead to them again. */
	job = capture->origins.items[origin].job;
	capture->origins.items[origin].job =
		(struct job_mark){ .rank_plus_one = job.rank_plus_one };
	return job.id ? read_job_parts(reading, path, job) : 0;
}

/* A trace has no magic number, so where its first word is damaged its name decides. */
static enum rank rank_of_file(const char *path)
{
	const struct file_format *format;
	struct diag ignored = { 0 };
	struct source source;
	struct head head;
	u64 first;

	if (source_from_file(&source, path, &ignored) || read_head(&source, &head, &ignored))
		return RANK_UNREADABLE;
	format = format_of(&head);
	if (format)
		return format->rank;
	first = get_le64(head.bytes);
	if (ends_with(path, ATT_SUFFIX) ||
	    (FIELD_GET(ATT_HEADER_TAG, first) == ATT_TAG && att_header_target(first)))
		return RANK_ATT;
	return head.size < sizeof(DATA_MAGIC) ? RANK_UNREADABLE : RANK_NONE;
}

struct found_file {
	const char *path;
	const char *stem; /* the path without its ending */
	enum rank rank;
	bool by_name; /* only its name speaks for it, so it displaces no other kind */
};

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
static struct found_file rank_in_folder(const char *path, bool in_viewer_folder)
{
	struct found_file file = { .path = path, .rank = RANK_NONE };

	if (ends_with(path, ATT_SUFFIX)) {
		file.rank = RANK_ATT;
	} else if (!in_viewer_folder && !ends_with(path, DATA_OLD_SUFFIX) && !job_of_part(path) &&
		   !ends_with(path, ".csv") && !ends_with(path, ".out")) {
		enum rank rank = rank_of_file(path);

		file.by_name = rank == RANK_ATT || rank >= RANK_NONE;
		file.rank = file.by_name ? rank_by_name(path, rank == RANK_UNREADABLE) : rank;
	}
	return file;
}

/* What a folder and those below it hold. */
struct findings {
	struct folder_tree tree;
	VEC(struct found_file) files; /* all but the traces */
	enum rank best;
};

/* By stem, so that x.rgp comes before x.2.rgp. */
static int compare_found(const void *left, const void *right)
{
	const struct found_file *a = left, *b = right;

	return strverscmp(a->stem, b->stem) ?: strcmp(a->path, b->path);
}

static int search_folder(struct reading *reading, const char *path, struct findings *found)
{
	int err = folder_tree_list(&found->tree, path, FOLDER_DEPTH_MAX, reading->diag);

	if (found->tree.too_deep)
		diag_warn(reading->diag, "%s was not searched: it is more than %u folders deep",
			  found->tree.too_deep, FOLDER_DEPTH_MAX);
	found->best = viewer_found(&found->tree) ? RANK_VIEWER : RANK_NONE;
	vec_for_each(folder, &found->tree.folders) {
		bool is_viewer = is_viewer_folder(folder);

		for (u32 i = 0; !err && i < folder->files.count; i++) {
			struct found_file file = rank_in_folder(folder->files.items[i], is_viewer),
					  *slot;

			if (file.rank != RANK_SAMPLES && !file.by_name)
				found->best = min(found->best, file.rank);
			if (file.rank == RANK_ATT || file.rank == RANK_NONE)
				continue;
			file.stem = pool_strndup(&found->tree.pool, file.path,
						 path_stem_length(file.path));
			slot = file.stem ? vec_push(&found->files) : NULL;
			if (!slot)
				return diag_no_memory(reading->diag);
			*slot = file;
		}
	}
	vec_sort(&found->files, compare_found);
	return err;
}

static bool holds_traces(const struct folder *folder)
{
	vec_for_each(file, &folder->files) {
		if (ends_with(*file, ATT_SUFFIX))
			return true;
	}
	return false;
}

static int read_traces(struct reading *reading, const char *path, const struct folder_tree *tree,
		       const char *only)
{
	int err = 0;

	/* The runs of a sweep lie in folders of their own, and their rows must say which. */
	vec_for_each(folder, &tree->folders) {
		const char *name = folder == tree->folders.items ? path : folder->path;

		if (!err && (only || holds_traces(folder)))
			err = reading_begin(reading, name, ATT_SUFFIX " traces")
				      ?: att_read_folder(reading, folder, only);
	}
	return err;
}

static int read_found_files(struct reading *reading, const struct findings *found)
{
	const char *first_left = NULL;
	u32 left = 0;

	vec_for_each(file, &found->files) {
		int err;

		if (found->best != RANK_NONE && file->rank != found->best &&
		    file->rank != RANK_SAMPLES) {
			first_left = first_left ?: file->path;
			left++;
			continue;
		}
		if (file->rank == RANK_RGP && rgp_is_leftover(file->path)) {
			diag_note(reading->diag,
				  "left out %s, which is from another run than the first file of "
				  "its series; -i reads any file",
				  file->path);
			continue;
		}
		err = read_file(reading, file->path);
		if (err != -ENODATA && diag_contain(reading->diag, err))
			return err;
	}
	if (left)
		diag_note(reading->diag,
			  "left out %s%s, since a folder's other formats are usually copies; "
			  "-i reads any file",
			  first_left, left > 1 ? " and more" : "");
	return 0;
}

static int nothing_found(const char *path, const struct folder_tree *tree, struct diag *diag)
{
	vec_for_each(folder, &tree->folders) {
		vec_for_each(file, &folder->files) {
			if (strstr(path_leaf(*file), "pc_sampling") && ends_with(*file, ".csv"))
				return diag_fail(diag, ENOENT, "%s: this is " CSV_ADVICE, *file);
		}
	}
	return diag_fail(
		diag, ENOENT,
		"%s: holds no " ATT_SUFFIX
		" traces, RGP files, sqtrace.data, or rocprofv3's viewer folders, statistics or JSON",
		path);
}

static int read_folder(struct reading *reading, const char *path)
{
	struct findings found = { 0 };
	int err = search_folder(reading, path, &found);

	if (!err && found.best == RANK_NONE && !found.files.count)
		err = nothing_found(path, &found.tree, reading->diag);
	if (!err && found.best == RANK_ATT)
		err = read_traces(reading, path, &found.tree, NULL);
	if (!err && (found.best == RANK_ATT || found.best == RANK_VIEWER))
		err = viewer_read(reading, &found.tree, found.best == RANK_ATT);
	err = err ?: read_found_files(reading, &found);
	folder_tree_free(&found.tree);
	vec_free(&found.files);
	return err;
}

static int read_single_trace(struct reading *reading, const char *path)
{
	char *folder = strndup(path, (size_t)(path_leaf(path) - path));
	struct folder_tree tree = { 0 };
	int err = folder ? folder_tree_list(&tree, folder, 0, reading->diag)
			 : diag_no_memory(reading->diag);

	err = err ?: read_traces(reading, path, &tree, path);
	folder_tree_free(&tree);
	free(folder);
	return err;
}

static u64 data_count(const struct capture *capture)
{
	return (u64)capture->streams.count + capture->sample_sets.count +
	       capture->counter_sets.count + capture->derived_sets.count;
}

/* A file that fails costs only itself, but some must be left. */
static int read_parts(struct reading *reading, const char *path, bool is_folder)
{
	u64 before = data_count(reading->capture);
	int err = is_folder ? read_folder(reading, path) : read_single_trace(reading, path);

	if (err || data_count(reading->capture) > before)
		return err;
	return diag_fail(reading->diag, EBADMSG, "%s: no trace or sample in it could be read",
			 path);
}

static int finish(struct reading *reading, const struct capture *before, const char *path,
		  int result)
{
	struct capture *capture = reading->capture;

	if (result)
		capture_rewind(capture, before);
	else if (capture->streams.count > before->streams.count &&
		 capture->objects.count == before->objects.count)
		diag_warn(reading->diag,
			  "%s: no code objects came with its traces, so waves are timed but "
			  "instructions have no address or kernel",
			  path);
	return result;
}

int capture_read_source(struct capture *capture, const struct source *source,
			const struct input_hints *hints, struct diag *diag)
{
	struct reading reading = {
		.capture = capture, .hints = hints, .diag = diag, .spill.owner = &capture->pool
	};
	struct capture before = *capture;
	struct loss_watch watch;
	int err;

	loss_watch_begin(&watch, &capture->losses, diag);
	err = read_source(&reading, source);
	return finish(&reading, &before, source->path, loss_watch_end(&watch, err));
}

int capture_read(struct capture *capture, const char *path, const struct input_hints *hints,
		 struct diag *diag)
{
	struct reading reading = {
		.capture = capture, .hints = hints, .diag = diag, .spill.owner = &capture->pool
	};
	struct capture before = *capture;
	struct loss_watch watch;
	struct stat status;
	int err;

	if (!strcmp(path, "-"))
		return diag_fail(
			diag, EINVAL,
			"a capture is not read in order, so it cannot come from a pipe; save it to a file");
	if (stat(path, &status))
		return diag_errno(diag, "%s", path);
	loss_watch_begin(&watch, &capture->losses, diag);
	if (!hints->bare_samples && (S_ISDIR(status.st_mode) || rank_of_file(path) == RANK_ATT))
		err = read_parts(&reading, path, S_ISDIR(status.st_mode));
	else
		err = read_file(&reading, path);
	return finish(&reading, &before, path, loss_watch_end(&watch, err));
}
