// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/health.h"
#include "base/bytes.h"
#include "base/number.h"
#include "base/text.h"
#include "cmd/record/output.h"
#include "format/data/data.h"
#include "format/rgp/rgp.h"
#include "format/writer.h"

#define RGP_ENDING ".rgp"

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

int record_output_name(struct record_output *output, const char *pattern, struct diag *diag)
{
	struct buffer name = {}, data = {};
	int err = expand(&name, pattern, diag);
	char *path = (char *)name.bytes;

	*output = (struct record_output){ .data_path = path };
	if (err || !ends_with(path, RGP_ENDING))
		return err;

	/* A name that varies is there to keep ranks apart, so their data files must vary too. */
	if (strchr(pattern, '%'))
		buffer_printf(&data, "%.*s.data", (int)(name.size - strlen(RGP_ENDING)), path);
	else
		buffer_printf(&data, "%.*s" DATA_DEFAULT_PATH, (int)(path_leaf(path) - path), path);
	*output = (struct record_output){ .data_path = (char *)data.bytes, .rgp_path = path };
	return data.failed ? diag_no_memory(diag) : 0;
}

void record_output_free(struct record_output *output)
{
	free(output->data_path);
	free(output->rgp_path);
}

int record_output_check(const struct record_output *output, struct diag *diag)
{
	const char *paths[] = { output->data_path, output->rgp_path };
	struct output trial;

	for (size_t i = 0; i < ARRAY_SIZE(paths) && paths[i]; i++) {
		int err;

		if (!output_is_file(paths[i]))
			return diag_fail(diag, EINVAL,
					 "cannot record to %s: it must be a regular file",
					 paths[i]);
		err = output_create(&trial, paths[i], S_IRUSR, diag);
		if (err)
			return err;
		output_discard(&trial);
	}
	return 0;
}

static void summarize(const char *path, const struct capture *capture, struct diag *diag)
{
	struct buffer text = {};
	struct health health;
	u64 sample_bytes = 0;

	health_init(&health, capture);
	vec_for_each(set, &capture->sample_sets)
		sample_bytes += set->source.size;

	buffer_printf(&text, "wrote %s: ", path);
	if (capture->windows.count)
		buffer_printf(&text, "%s window%s, ", count_text(capture->windows.count).text,
			      plural(capture->windows.count));
	if (health.uncovered_ns)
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
	if (!text.failed)
		diag_note(diag, "%s", text.bytes);
	buffer_free(&text);

	if (health.probes && !sample_bytes)
		diag_warn(diag, "none of %s probes found a wave of the recorded processes",
			  count_text(health.probes).text);
	health_report_losses(capture, diag);
}

int record_output_finish(const struct record_output *output, const struct capture *capture,
			 struct diag *diag)
{
	summarize(output->data_path, capture, diag);
	if (!output->rgp_path)
		return 0;
	return rgp_write(capture, output->rgp_path, &(struct rgp_options){}, diag);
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

int record_output_save(struct record_output *output, const struct capture *capture,
		       struct diag *diag)
{
	int err = output->saved ? set_aside(output->data_path, diag) : 0;

	err = err ?: data_write(capture, output->data_path, diag);
	if (err)
		return err;
	output->saved = true;
	return record_output_finish(output, capture, diag);
}
