// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/health.h"
#include "base/bytes.h"
#include "base/number.h"
#include "base/text.h"
#include "cmd/record/output.h"
#include "command.h"
#include "format/data/data.h"
#include "record/recorder.h"
#include "ui/ui.h"

/* @text follows "%q". Gives how much of it was used. */
static int expand_variable(struct buffer *name, const char *text, struct diag *diag)
{
	int length = (int)strcspn(text, "}");
	char variable[NAME_MAX];
	const char *value;

	if (text[0] != '{' || !text[length])
		return diag_fail(diag, EINVAL,
				 "-o: %%q needs a variable's name, as in %%q{SLURM_PROCID}");
	snprintf(variable, sizeof(variable), "%.*s", length - 1, text + 1);
	value = getenv(variable);
	/* Every rank would write the same file. */
	if (!value)
		return diag_fail(diag, EINVAL, "-o: the variable %s is not set", variable);
	buffer_printf(name, "%s", value);
	return length + 1;
}

static int expand(struct buffer *name, const char *pattern, struct diag *diag)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	for (const char *at = pattern; *at; at++) {
		int used;

		if (*at != '%' || *++at == '%') {
			buffer_printf(name, "%c", *at);
		} else if (*at == 'h') {
			buffer_printf(name, "%s", host);
		} else if (*at == 'p') {
			buffer_printf(name, "%d", getpid());
		} else if (*at == 'q') {
			used = expand_variable(name, at + 1, diag);
			if (used < 0)
				return used;
			at += used;
		} else {
			return diag_fail(
				diag, EINVAL,
				"-o: '%%%.1s' means nothing; there are %%h, %%p, %%q{VAR} and %%%%",
				at);
		}
	}
	if (name->failed)
		return diag_no_memory(diag);
	return name->size ? 0 : diag_fail(diag, EINVAL, "-o: the name is empty");
}

/* The data goes beside the converted file or folder @path. */
static const char *data_path_for(struct record_output *output, const char *path, bool varies)
{
	size_t stem = strlen(path) - strlen(output->writer->ending);
	const char *slash;

	while (output->writer->flags & IS_FOLDER && stem && path[stem - 1] == '/')
		stem--;
	/* A name that varies is there to keep ranks apart, so their data files must vary too. */
	if (varies)
		return pool_printf(&output->names, "%.*s" DATA_SUFFIX, (int)stem, path);
	slash = memrchr(path, '/', stem);
	return pool_printf(&output->names, "%.*s" DATA_DEFAULT_PATH,
			   slash ? (int)(slash + 1 - path) : 0, path);
}

int record_output_name(struct record_output *output, const char *pattern, struct diag *diag)
{
	struct buffer name = {};
	int err = expand(&name, pattern, diag);
	const struct writer *writer;

	*output = (struct record_output){};
	if (!err)
		output->data_path = pool_strdup(&output->names, (char *)name.bytes);
	buffer_free(&name);
	writer = output->data_path ? writer_for_path(output->data_path) : NULL;
	if (writer && !(writer->flags & IS_NATIVE)) {
		output->writer = writer;
		output->converted_path = output->data_path;
		output->data_path = data_path_for(output, output->converted_path,
						  strchr(pattern, '%'));
	}
	return err ?: output->data_path ? 0 : diag_no_memory(diag);
}

void record_output_free(struct record_output *output)
{
	job_free(&output->job);
	pool_free(&output->names);
}

int record_output_problem(const struct record_output *output, u32 events, struct diag *diag)
{
	const struct writer *writer = output->writer;

	if (!writer || events & BIT(EVENT_SQTT) ||
	    (events & BIT(EVENT_PC) && writer->flags & HOLDS_SAMPLES) ||
	    (events & BIT(EVENT_SPM) && writer->flags & HOLDS_COUNTERS))
		return 0;
	return diag_fail(diag, EINVAL,
			 "%s cannot hold %s; add sqtt to -e, or choose another ending",
			 writer->noun, events & BIT(EVENT_PC) ? "PC samples" : "counters");
}

static int check_file(const char *path, struct diag *diag)
{
	struct output trial;
	int err;

	if (!output_is_file(path))
		return diag_fail(diag, EINVAL, "cannot record to %s: it must be a regular file",
				 path);
	err = output_create(&trial, path, S_IRUSR, diag);
	output_discard(&trial);
	return err;
}

static int check_folder(const char *path, struct diag *diag)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;
	bool is_empty = true;

	if (!dir)
		return errno == ENOENT ? 0 : diag_errno(diag, "cannot record to %s", path);
	while (is_empty && (entry = readdir(dir)))
		is_empty = !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..");
	closedir(dir);
	return is_empty ? 0 : diag_fail(diag, EEXIST, "cannot record to %s: it is not empty", path);
}

int record_output_open(struct record_output *output, struct diag *diag)
{
	const char *converted = output->converted_path;
	bool to_folder = converted && output->writer->flags & IS_FOLDER;
	size_t folder_length = (size_t)(path_leaf(output->data_path) - output->data_path);
	/* "-o a.rgp" and "-o b.rgp" are two jobs, though both would save to sqtrace.data. */
	const char *purpose = converted ? converted + folder_length : "";
	int err = converted && !to_folder ? check_file(converted, diag) : 0;

	err = err ?: check_file(output->data_path, diag);
	err = err ?: job_join(&output->job, output->data_path, purpose, diag);
	if (err)
		return err;
	output->data_path = output->job.path;
	/* A late rank keeps its capture even if the others have filled the folder. */
	return to_folder && output->job.is_new ? check_folder(converted, diag) : 0;
}

int record_output_claim(struct record_output *output, struct capture *capture, struct diag *diag)
{
	struct job_mark mark;
	const char *label;
	int err = job_claim(&output->job, &output->data_path, &mark, diag);

	if (err)
		return err;
	label = pool_strdup(&capture->pool, output->data_path);
	if (!label)
		return diag_no_memory(diag);
	vec_for_each(origin, &capture->origins) {
		origin->path = label;
		origin->job.rank_plus_one = mark.rank_plus_one;
	}
	capture->origins.items[0].job = mark;
	return 0;
}

void record_output_tell(const struct record_output *output, const struct capture *capture,
			struct diag *diag)
{
	struct buffer text = {};
	struct health health;
	u64 sample_bytes = 0;

	health_init(&health, capture);
	vec_for_each(set, &capture->sample_sets)
		sample_bytes += set->source.size;

	buffer_printf(&text, "wrote %s: ", output->data_path);
	if (capture->windows.count)
		buffer_printf(&text, "%s window%s, ", count_text(capture->windows.count).text,
			      plural(capture->windows.count));
	if (health.uncovered_ns && !capture->launch_sets.count)
		buffer_printf(&text, "%s traced and %s between them, ",
			      duration_text(health.covered_ns).text,
			      duration_text(health.uncovered_ns).text);
	if (capture->streams.count)
		buffer_printf(&text, "%s of thread trace, ", size_text(health.trace_bytes).text);
	if (capture->sample_sets.count)
		buffer_printf(&text, "%s PC sample%s, ",
			      count_text(sample_bytes / SAMPLE_RECORD_SIZE).text,
			      plural(sample_bytes / SAMPLE_RECORD_SIZE));
	buffer_printf(&text, "%s code object%s", count_text(capture->objects.count).text,
		      plural(capture->objects.count));
	if (output->data_path != output->job.path)
		buffer_printf(&text, "; it is read as part of %s", output->job.path);
	if (!text.failed)
		diag_note(diag, "%s", text.bytes);
	buffer_free(&text);

	if (health.probes && !sample_bytes)
		diag_warn(diag, "none of %s probes found a wave of the recorded processes",
			  count_text(health.probes).text);
	/* A conversion tells of them when it reads the file. */
	if (!output->writer)
		health_report_losses(capture, diag);
}

static int set_aside(const char *path, struct diag *diag)
{
	char earlier[PATH_MAX];
	struct stat taken;
	u32 number = 0;

	do
		snprintf(earlier, sizeof(earlier), "%s.%u", path, ++number);
	while (!lstat(earlier, &taken));
	if (rename(path, earlier) && errno != ENOENT)
		return diag_errno(diag, "cannot keep the last save as %s", earlier);
	return 0;
}

int record_output_save(struct record_output *output, struct capture *capture, struct diag *diag)
{
	int err = output->job.claimed_id ? 0 : record_output_claim(output, capture, diag);

	if (!err && output->saved)
		err = set_aside(output->data_path, diag);
	err = err ?: data_write(capture, output->data_path, diag);
	if (err)
		return err;
	output->saved = true;
	record_output_tell(output, capture, diag);
	return 0;
}

int record_output_convert(const struct record_output *output)
{
	struct write_request request = { .path = output->converted_path };
	struct inputs inputs = {};
	int status;

	if (!output->writer)
		return EXIT_DONE;
	status = ui_exit_status(inputs_open_paths(&inputs, &output->job.path, 1)
					?: writer_run(output->writer, &inputs, &request));
	inputs_close(&inputs);
	if (status)
		diag_note(&ui_diag, "the recording is kept in %s, for 'sqtrace convert'",
			  output->job.path);
	else
		diag_note(&ui_diag, "wrote %s", request.path);
	return status;
}

int record_output_close(struct record_output *output)
{
	bool is_last = output->job.path && job_leave(&output->job);
	int status = is_last ? record_output_convert(output) : EXIT_DONE;

	job_free(&output->job);
	output->job = (struct job){};
	return status;
}
