// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "format/writer.h"

static int note_file(struct map *inputs, const char *path)
{
	struct stat status;

	if (!path || stat(path, &status))
		return 0;
	return map_set(inputs, status.st_dev, status.st_ino, 0);
}

static int note_source(void *inputs, const struct source *source)
{
	return note_file(inputs, source->path);
}

static int list_inputs(struct overwrite_guard *guard)
{
	int err = capture_for_each_source(guard->capture, note_source, &guard->inputs);

	vec_for_each(path, &guard->capture->files)
		err = err ?: note_file(&guard->inputs, *path);
	return err;
}

int overwrite_guard_check(struct overwrite_guard *guard, const char *path, struct diag *diag)
{
	struct stat status;

	/* An empty file that the shell's ">" made among the inputs has nothing to lose. */
	if (output_stat(path, &status) || (!status.st_size && !output_is_file(path)))
		return 0;
	if (!guard->listed && list_inputs(guard))
		return diag_no_memory(diag);
	guard->listed = true;
	if (map_get(&guard->inputs, status.st_dev, status.st_ino) == NO_INDEX)
		return 0;
	return diag_fail(diag, EEXIST, "cannot write %s: it is also an input; choose another name",
			 strcmp(path, "-") ? path : "standard output");
}

void overwrite_guard_free(struct overwrite_guard *guard)
{
	map_free(&guard->inputs);
}

int refuse_overwrite(const struct capture *capture, const char *path, struct diag *diag)
{
	struct overwrite_guard guard = { .capture = capture };
	int err = overwrite_guard_check(&guard, path, diag);

	overwrite_guard_free(&guard);
	return err;
}

void omissions_add(struct omissions *omissions, bool present, const char *what)
{
	size_t length = strlen(omissions->text);

	if (present)
		snprintf(omissions->text + length, sizeof(omissions->text) - length, "%s%s",
			 length ? ", " : "", what);
}

void omissions_add_recording(struct omissions *omissions, const struct capture *capture)
{
	bool processes = vec_find(process, &capture->processes, process->pid);
	bool status = capture->snapshots.count ||
		      vec_find(stream, &capture->streams, stream->verdict != VERDICT_UNKNOWN);
	omissions_add(omissions, processes, "processes");
	omissions_add(omissions, status, "trace status");
	omissions_add(omissions, capture->launch_sets.count, "launch records");
}

void omissions_tell(const struct omissions *omissions, const char *format, struct diag *diag)
{
	if (*omissions->text)
		diag_note(diag, "left out what %s cannot hold: %s", format, omissions->text);
}
