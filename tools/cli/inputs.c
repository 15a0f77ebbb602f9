// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/health.h"
#include "base/map.h"
#include "base/parallel.h"
#include "cli/inputs.h"
#include "cli/sources.h"
#include "format/data/data.h"
#include "format/input.h"
#include "format/rgp/series.h"
#include "format/writer.h"
#include "ui/ui.h"

static struct string_list input_paths;
static u32 bare_format = NO_INDEX;
static const struct target *named_target;
static u64 thread_count;

static int parse_target(const char *text, void *variable, struct diag *diag)
{
	struct suggestion suggestion = { .typed = text };
	const struct target **target = variable;

	*target = target_by_name(text);
	if (*target)
		return 0;
	for (size_t i = 0; target_at(i); i++)
		suggestion_consider(&suggestion, target_at(i)->name);
	return diag_fail(diag, EINVAL, "no target '%s'; it is a name such as %s", text,
			 suggestion.best ?: "gfx942");
}

const struct option_spec input_options[] = {
	{ .letter = 'i',
	  .name = "input",
	  .kind = OPTION_LIST,
	  .variable = &input_paths,
	  .argument = "PATH",
	  .help = "A file, folder or archive (- is standard input); repeat it to merge several, or to add code [" DATA_DEFAULT_PATH
		  "]" },
	{ 0 },
};

const struct option_spec reading_options[] = {
	{ .name = "input-format",
	  .kind = OPTION_CHOICE,
	  .variable = &bare_format,
	  .argument = "LAYOUT",
	  .help = "Read bare 64-byte ROCr PC samples; needs --target",
	  .choices = (const char *const[]){ "host-trap", "stochastic", "stochastic-memory",
					    NULL } },
	{ .name = "target",
	  .kind = OPTION_CUSTOM,
	  .variable = &named_target,
	  .argument = "GFX",
	  .help = "The GPU's architecture, such as gfx942, for an input that names none",
	  .parse = parse_target },
	{ .letter = 'j',
	  .name = "jobs",
	  .kind = OPTION_NUMBER,
	  .variable = &thread_count,
	  .help = "Threads to decode with [one for each CPU]",
	  .least = 1,
	  .most = THREADS_MAX },
	{ 0 },
};

int inputs_add_path(const char *path)
{
	return vec_add(&input_paths.strings, path) ? diag_no_memory(&ui_diag) : 0;
}

bool inputs_is_path(const char *word)
{
	return !input_paths.strings.count && !access(word, F_OK) &&
	       (strpbrk(word, "/.") || access(DATA_DEFAULT_PATH, F_OK));
}

const char *inputs_usage_problem(void)
{
	if (bare_format != NO_INDEX && !named_target)
		return "--input-format needs --target, such as --target gfx942";
	return NULL;
}

/* A path that cannot be looked at is left for its reader to complain of. */
static int warn_if_repeated(struct map *seen, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return 0;
	if (map_get(seen, status.st_dev, status.st_ino) != NO_INDEX)
		diag_warn(&ui_diag, "%s is named twice, so it counts twice", path);
	return map_set(seen, status.st_dev, status.st_ino, 0) ? diag_no_memory(&ui_diag) : 0;
}

int inputs_open_paths(struct inputs *inputs, const char *const *paths, u32 count)
{
	struct input_hints hints = { .target = named_target };
	struct map seen = { 0 };
	int err = 0;

	ui_keep_messages();
	*inputs = (struct inputs){ .threads = (u32)thread_count };
	ui_progress_start();
	if (bare_format != NO_INDEX) {
		hints.bare_samples = true;
		hints.sample_format = SAMPLES_HOST_TRAP + bare_format;
	}
	for (u32 i = 0; !err && i < count; i++)
		err = warn_if_repeated(&seen, paths[i])
			      ?: listings_add_capture(&source_files, paths[i], &ui_diag);
	err = err ?: capture_read_all(&inputs->capture, paths, count, &hints, &ui_diag);
	map_free(&seen);
	err = err ?: refuse_overwrite(&inputs->capture, "-", &ui_diag);
	err = err ?: listings_add_copies(&source_files, &inputs->capture, &ui_diag);
	if (err)
		return err;
	rgp_tell_of_unread_files(&inputs->capture, &ui_diag);
	health_report_losses(&inputs->capture, &ui_diag);
	inputs->code = code_cache_new(&inputs->capture);
	return inputs->code ? 0 : diag_no_memory(&ui_diag);
}

int inputs_open(struct inputs *inputs)
{
	static const char *const default_path = DATA_DEFAULT_PATH;

	if (input_paths.strings.count)
		return inputs_open_paths(inputs, input_paths.strings.items,
					 input_paths.strings.count);
	if (access(default_path, F_OK) && errno == ENOENT) {
		*inputs = (struct inputs){ 0 };
		return diag_fail(&ui_diag, ENOENT,
				 "no %s here; run 'sqtrace record' first, or name a capture",
				 default_path);
	}
	return inputs_open_paths(inputs, &default_path, 1);
}

void inputs_close(struct inputs *inputs)
{
	ui_progress_stop();
	listings_report(&source_files, &ui_diag);
	listings_free(&source_files);
	if (inputs->code) {
		code_cache_report(inputs->code, &ui_diag);
		code_cache_free(inputs->code);
	}
	inputs->code = NULL;
	capture_free(&inputs->capture);
}
