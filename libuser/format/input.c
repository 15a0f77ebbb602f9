// SPDX-License-Identifier: MIT
#include "base/progress.h"
#include "base/text.h"
#include "format/att/att.h"
#include "format/code/match.h"
#include "format/data/job.h"
#include "format/losses.h"
#include "format/rgp/series.h"
#include "format/search.h"
#include "format/viewer/viewer.h"

#define USUALLY_COPIES ", since a folder's other formats are usually copies; -i reads any file"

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

static int read_one_file(struct reading *reading, const char *path)
{
	struct source source;
	int err = reading_open(reading, path, &source);
	struct capture before = *reading->capture;

	if (!err && reading->hints->bare_samples)
		err = read_bare_samples(reading, &source);
	else if (!err)
		err = detect_and_read(reading, &source);
	if (err)
		capture_rewind(reading->capture, &before);
	return err;
}

/* A part may be both named and found. Its name is unique. */
static bool is_part_already_read(const struct capture *capture, const char *path)
{
	return job_of_part(path) &&
	       vec_find(file, &capture->files, !strcmp(path_leaf(*file), path_leaf(path)));
}

/* @folder lists the files beside @first, or is NULL for those on the disk. */
static int read_job_parts(struct reading *reading, const char *first, const struct folder *folder,
			  struct job_mark job)
{
	struct folder_tree tree = { 0 };
	struct diag ignored = { 0 };
	u32 files = 1;
	int err = 0;

	/* A folder that may be entered but not listed shows as missing parts. */
	if (!folder && job_list_folder(&tree, first, &ignored) == -ENOMEM)
		err = diag_no_memory(reading->diag);
	folder = folder ?: tree.folders.items;
	for (u32 i = 0; !err && folder && i < folder->files.count; i++) {
		const char *path = folder->files.items[i];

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
static int read_file(struct reading *reading, const char *path, const struct folder *folder)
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
	return job.id ? read_job_parts(reading, path, folder, job) : 0;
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

		if (found->best < RANK_SIDE && file->rank != found->best &&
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
		err = read_file(reading, file->path,
				unpacked_has(reading->unpacked, file->path)
					? &found->tree.folders.items[file->folder]
					: NULL);
		if (err != -ENODATA && diag_contain(reading->diag, err))
			return err;
	}
	if (left)
		diag_note(reading->diag, "left out %s%s" USUALLY_COPIES, first_left,
			  left > 1 ? " and more" : "");
	return 0;
}

static int read_tree(struct reading *reading, const struct findings *found)
{
	int err = 0;

	if (found_no_capture(found))
		return no_capture_in(reading, found->path, &found->tree);
	if (found->best == RANK_ATT)
		err = read_traces(reading, found->path, &found->tree, NULL);
	if (!err && (found->best == RANK_ATT || found->best == RANK_VIEWER))
		err = viewer_read(reading, &found->tree, found->best == RANK_ATT);
	else if (!err && viewer_found(&found->tree))
		diag_note(
			reading->diag,
			"%s: left out its viewer folders and statistics, since a folder's other formats are usually copies; -i reads any of them",
			found->path);
	err = err ?: read_found_files(reading, found);
	if (err || (found->best != RANK_DATA && found->best != RANK_RGP))
		return err
			       ?: side_read_all(reading, found->side_files.items,
						found->side_files.count);
	if (found->side_files.count)
		diag_note(reading->diag, "left out %s%s" USUALLY_COPIES,
			  found->side_files.items->path,
			  found->side_files.count > 1 ? " and more" : "");
	return 0;
}

static u64 data_count(const struct capture *capture)
{
	return (u64)capture->streams.count + capture->sample_sets.count +
	       capture->counter_sets.count + capture->derived_sets.count +
	       capture->launch_sets.count;
}

/* A file that fails costs only itself, but some must be left. */
static int read_parts(struct reading *reading, const struct findings *found)
{
	u64 before = data_count(reading->capture);
	int err;

	reading->unsupported = NULL;
	err = found->is_tree ? read_tree(reading, found)
			     : read_traces(reading, found->path, &found->tree, found->path);
	if (err)
		return err;
	if (data_count(reading->capture) > before) {
		if (reading->unsupported)
			diag_warn(reading->diag, "left out the traces of one GPU: %s",
				  reading->unsupported);
		return 0;
	}
	if (reading->unsupported)
		return diag_fail(reading->diag, EOPNOTSUPP, "%s", reading->unsupported);
	if (reading->repeats_traces)
		return 0;
	return diag_fail(reading->diag, EBADMSG, "%s: no trace or sample in it could be read",
			 found->path);
}

static void warn_if_no_code(struct reading *reading, const struct capture *before, const char *path)
{
	const struct capture *capture = reading->capture;

	if (capture->streams.count > before->streams.count &&
	    capture->objects.count == before->objects.count)
		diag_warn(reading->diag,
			  "%s: no code objects came with its traces, so waves are timed but "
			  "instructions have no address or kernel",
			  path);
}

static int read_input(struct reading *reading, const struct findings *found)
{
	struct capture before = *reading->capture;
	int err;

	reading->repeats_traces = false;
	if (found->is_tree || found->best == RANK_ATT)
		err = read_parts(reading, found);
	else if (found->best == RANK_SIDE)
		err = side_read_named(reading, found->path);
	else
		err = read_file(reading, found->path, NULL);

	if (!err && reading->repeats_traces)
		diag_note(reading->diag,
			  "%s: has a dispatch whose traces are in another input; it counts once",
			  found->path);
	/* Traces have been matched folder by folder, together with the code beside them. */
	if (!err && found->best != RANK_ATT)
		err = code_match(reading, before.streams.count, NULL);
	if (!err)
		warn_if_no_code(reading, &before, found->path);
	return err;
}

static int add_if_code(struct reading *reading, const char *path, struct loose_code *code)
{
	struct source source;

	if (reading_look(reading, path, &source, &(struct diag){ 0 }) || !may_embed_code(&source))
		return 0;
	return reading_open(reading, path, &source) ?: loose_code_add(code, &source, reading->diag);
}

/* Adds the code of an input that holds no capture. If it has some, that is all there is to read. */
static int take_code(struct reading *reading, struct findings *found, struct loose_code *code)
{
	u32 before = code->files.count;
	int err = found->is_tree ? 0 : add_if_code(reading, found->path, code);

	vec_for_each(folder, &found->tree.folders) {
		vec_for_each(path, &folder->files)
			err = err ?: add_if_code(reading, *path, code);
	}
	found->is_code = code->files.count > before;
	return err;
}

/* What rocprofv3 makes of traces is read after them, to find those that it belongs to. */
enum turn {
	TURN_CAPTURES,
	TURN_VIEWER,
	TURN_SIDE,
	TURN_COUNT
};

static enum turn turn_of(const struct findings *found)
{
	if (found->best == RANK_SIDE)
		return TURN_SIDE;
	if (found->best == RANK_VIEWER ||
	    (!found->is_tree && found->best == RANK_NONE && ends_with(found->path, ".csv")))
		return TURN_VIEWER;
	return TURN_CAPTURES;
}

/* Code may be named before or after its traces, so every input is searched before any is read. */
static int read_inputs(struct reading *reading, const char *const *paths, struct findings *inputs,
		       size_t count)
{
	struct loose_code code = { 0 };
	bool any_capture = false;
	int err = 0;

	progress_begin(PHASE_SEARCHING, TALLY_FILES, 0);
	for (size_t i = 0; !err && i < count; i++) {
		if (inputs[i].is_gathered)
			continue;
		err = search_run_parts(reading, &paths[i], &inputs[i], count - i);
		if (!err && !inputs[i].is_tree)
			err = search_input(reading, paths[i], &inputs[i]);
		if (!err && found_no_capture(&inputs[i]))
			err = take_code(reading, &inputs[i], &code);
		any_capture |= !inputs[i].is_code;
	}
	progress_begin(PHASE_READING, TALLY_READ, 0);
	reading->named_code = code.files.count ? &code : NULL;
	for (enum turn turn = 0; turn < TURN_COUNT; turn++) {
		for (size_t i = 0; !err && i < count; i++) {
			/* With nothing but code, reading it tells why that is too little. */
			if (!inputs[i].is_gathered && (!inputs[i].is_code || !any_capture) &&
			    turn_of(&inputs[i]) == turn)
				err = read_input(reading, &inputs[i]);
		}
	}
	if (!err)
		loose_code_tell(&code, reading);
	reading->named_code = NULL;
	loose_code_free(&code);
	return err;
}

int capture_read_all(struct capture *capture, const char *const *paths, size_t count,
		     const struct input_hints *hints, struct diag *diag)
{
	struct unpacked unpacked = { .spill.owner = &capture->pool, .diag = diag };
	struct reading reading = {
		.capture = capture,
		.hints = hints,
		.diag = diag,
		.unpacked = &unpacked,
		.replays.owner = &capture->pool,
	};
	struct findings *inputs = calloc(count, sizeof(*inputs));
	struct capture before = *capture;
	struct loss_watch watch;
	int err;

	if (!inputs)
		return diag_no_memory(diag);
	loss_watch_begin(&watch, &capture->losses, diag);
	err = loss_watch_end(&watch, read_inputs(&reading, paths, inputs, count));
	if (err)
		capture_rewind(capture, &before);
	for (size_t i = 0; i < count; i++)
		findings_free(&inputs[i]);
	free(inputs);
	unpacked_free(&unpacked);
	return err;
}
