// SPDX-License-Identifier: MIT
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/text.h"
#include "format/att.h"
#include "format/data_layout.h"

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
	err = reading_begin(reading, source->path, "bare PC samples") ?:
		      reading_add_process(reading, 0, &set.process) ?:
		      reading_add(reading, devices, device);
	set.origin = reading->origin;
	return err ?: reading_add(reading, sample_sets, set);
}

int capture_read_source(struct capture *capture, const struct source *source,
			const struct input_hints *hints, struct diag *diag)
{
	struct reading reading = { .capture = capture, .hints = hints, .diag = diag };

	if (hints->bare_samples)
		return read_bare_samples(&reading, source);
	return data_read(&reading, source);
}

static int read_att(struct reading *reading, const char *path, bool single)
{
	char *folder = strndup(path, single ? (size_t)(path_leaf(path) - path) : strlen(path));
	u32 before = reading_next(reading, streams);
	struct folder_tree tree = { 0 };
	int err = folder ? folder_tree_list(&tree, folder, single ? 0 : FOLDER_DEPTH_MAX,
					    reading->diag)
			 : diag_no_memory(reading->diag);

	err = err ?: reading_begin(reading, path, ".att traces");
	vec_for_each(each, &tree.folders)
		err = err ?: att_read_folder(reading, each, single ? path : NULL);
	folder_tree_free(&tree);
	free(folder);
	if (!err && before == reading_next(reading, streams))
		return diag_fail(reading->diag, EBADMSG, "%s: no trace could be read", path);
	return err;
}

int capture_read(struct capture *capture, const char *path, const struct input_hints *hints,
		 struct diag *diag)
{
	struct reading reading = { .capture = capture, .hints = hints, .diag = diag };
	struct source source;
	struct stat status;

	if (stat(path, &status))
		return diag_errno(diag, "%s", path);
	if (S_ISDIR(status.st_mode) || ends_with(path, ATT_SUFFIX))
		return read_att(&reading, path, !S_ISDIR(status.st_mode));
	path = pool_strdup(&capture->pool, path);
	if (!path)
		return diag_no_memory(diag);
	return source_from_file(&source, path, diag)
		       ?: capture_read_source(capture, &source, hints, diag);
}
