// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "command.h"
#include "format/att.h"
#include "format/data.h"
#include "format/rgp.h"
#include "format/writer.h"
#include "inputs.h"
#include "ui.h"

static const char *output_path;
static u32 chosen_writer = NO_INDEX;
static u32 chosen_spm = NO_INDEX;
static struct selection chosen_windows;

static int write_rgp(struct inputs *inputs, const char *path)
{
	struct rgp_options options = {
		.spm = chosen_spm == NO_INDEX ? RGP_SPM_AS_IS : RGP_SPM_RAW + chosen_spm,
		.windows = chosen_windows,
	};

	return rgp_write(&inputs->capture, path, &options, &ui_diag);
}

static int write_data(struct inputs *inputs, const char *path)
{
	return data_write(&inputs->capture, path, &ui_diag);
}

static int write_att(struct inputs *inputs, const char *path)
{
	return att_write(&inputs->capture, path, &chosen_windows, &ui_diag);
}

/* The options that only some formats take. */
enum writer_option {
	TAKES_WINDOW = BIT(0),
	TAKES_SPM = BIT(1),
};

/* A row for each format: its name for --to, the ending that implies it, its options, its writer. */
/* clang-format off */
#define WRITERS(ROW)							\
	ROW("rgp",	".rgp",		TAKES_WINDOW | TAKES_SPM,	write_rgp)	\
	ROW("sqtrace",	".data",	0,				write_data)	\
	ROW("att",	"/",		TAKES_WINDOW,			write_att)
/* clang-format on */

#define AS_WRITER(...) { __VA_ARGS__ },
#define AS_NAME(name, ...) name,

static const struct writer {
	const char *name;
	const char *ending; /* or NULL */
	u32 options;
	int (*write)(struct inputs *inputs, const char *path);
} writers[] = { WRITERS(AS_WRITER) };

static int parse_windows(const char *text, void *selection, struct diag *diag)
{
	return selection_parse(selection, text, diag);
}

static const struct option_spec options[] = {
	{ .letter = 'o',
	  .name = "output",
	  .kind = OPTION_STRING,
	  .variable = &output_path,
	  .argument = "PATH",
	  .help = "What to write; - is standard output" },
	{ .name = "to",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_writer,
	  .argument = "FORMAT",
	  .help = "The format to write [by the output's ending]",
	  .choices = (const char *const[]){ WRITERS(AS_NAME) NULL } },
	{ .name = "window",
	  .kind = OPTION_CUSTOM,
	  .variable = &chosen_windows,
	  .argument = "LIST",
	  .help = "The windows or dispatches to write, by number, such as 1,4-6,20- [all]",
	  .parse = parse_windows },
	{ .name = "spm",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_spm,
	  .argument = "KIND",
	  .help = "RGP's counters: raw, or the hit rates that RGP 2.6 and later read [as captured]",
	  .choices = (const char *const[]){ "raw", "derived", NULL } },
	{ 0 },
};

static const struct writer *pick_writer(void)
{
	if (chosen_writer != NO_INDEX)
		return &writers[chosen_writer];
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		if (writers[i].ending && ends_with(output_path, writers[i].ending))
			return &writers[i];
	}
	return NULL;
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	const struct writer *writer;
	struct inputs inputs;
	int err;

	if (!output_path || !*output_path)
		return ui_usage_error("name the output, as in -o capture.rgp");
	writer = pick_writer();
	if (!writer)
		return ui_usage_error("the ending of '%s' implies no format; choose one with --to",
				      output_path);
	if (chosen_windows.count && !(writer->options & TAKES_WINDOW))
		return ui_usage_error("--window does not apply to --to %s", writer->name);
	if (chosen_spm != NO_INDEX && !(writer->options & TAKES_SPM))
		return ui_usage_error("--spm does not apply to --to %s", writer->name);

	err = inputs_open(&inputs) ?: refuse_overwrite(&inputs.capture, output_path, &ui_diag);
	err = err ?: writer->write(&inputs, output_path);
	inputs_close(&inputs);
	return ui_exit_status(err);
}

const struct command convert_command = {
	.name = "convert",
	.summary = "Write a capture in another format",
	.description =
		"Writes any input in the format that the output's ending implies: .rgp for AMD's "
		"Radeon GPU Profiler, .data for sqtrace's own file, or / for a folder of .att "
		"traces with their code. Only sqtrace's own file holds everything; a notice names "
		"what another leaves out.\n"
		"An RGP file holds one window or dispatch. The first that has waves goes to x.rgp, "
		"later ones to x.2.rgp and so on, up to 16 files unless --window selects more.",
	.examples = "sqtrace convert -o capture.rgp\n"
		    "# Two dispatches of a rocprofv3 run\n"
		    "sqtrace convert -i rocprof_out --window 5,6 -o gemm.rgp\n"
		    "# Every rank, in one file to keep or send\n"
		    "sqtrace convert -i rank0 -i rank1 -o job.data",
	.options = { options, input_options, reading_options },
	.run = run,
};
