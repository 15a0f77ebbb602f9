// SPDX-License-Identifier: MIT
#include "cmd/doctor/doctor.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/gpus.h"
#include "command.h"
#include "record/amdgpu/module.h"
#include "ui/row.h"

#define CHECK_WIDTH 24
#define RESULT_WIDTH 9
#define DETAIL_INDENT (2 + RESULT_WIDTH + CHECK_WIDTH)
#define MIN_DETAIL_WIDTH ((size_t)40)

static bool self_test, risky, recover;

static const struct option_spec options[] = {
	{ .name = "self-test",
	  .kind = OPTION_FLAG,
	  .variable = &self_test,
	  .help = "Also try the hardware, and print a report to paste into a bug" },
	{ .name = "risky",
	  .kind = OPTION_FLAG,
	  .variable = &risky,
	  .help = "Add the steps that may hang the GPU or corrupt other programs" },
	{ .name = "recover",
	  .kind = OPTION_FLAG,
	  .variable = &recover,
	  .help = "Only try again to stop the GPUs in quarantine, and release their buffers" },
	{ 0 },
};

static const struct {
	const char *name, *title;
} sections[SECTION_COUNT] = {
	[SECTION_SYSTEM] = { "system", "System" },
	[SECTION_MODULE] = { "module", "Recording through the module" },
	[SECTION_RUNTIMES] = { "runtimes", "Recording through a runtime" },
	[SECTION_ROUTES] = { "routes", "What works here" },
	[SECTION_SELF_TEST] = { "self_test", "Self-test" },
};

static const struct {
	const char *name;
	enum ui_style style;
} results[] = {
	[RESULT_OK] = { "ok", STYLE_GREEN },
	[RESULT_FAILED] = { "failed", STYLE_RED },
	[RESULT_SKIPPED] = { "skipped", STYLE_DIM },
	[RESULT_MANUAL] = { "manual", STYLE_YELLOW },
};

void doctor_add(struct doctor *doctor, const char *check, enum doctor_result result,
		const char *fix, const char *detail, ...)
{
	struct doctor_row row = { doctor->section, check, doctor->gpu, result, NULL, NULL };
	char text[DIAG_TEXT_MAX];
	va_list arguments;

	va_start(arguments, detail);
	vsnprintf(text, sizeof(text), detail, arguments);
	va_end(arguments);
	row.detail = pool_strdup(&doctor->pool, text);
	row.fix = pool_strdup(&doctor->pool, fix ?: "");
	if (!row.detail || !row.fix || vec_add(&doctor->rows, row))
		doctor->out_of_memory = true;
}

/* How much of @text goes on a line. A command in quotes stays whole, so that it can be copied. */
static size_t line_length(const char *text, size_t width)
{
	size_t last_space = 0, at;
	bool quoted = false;

	for (at = 0; text[at] && (at <= width || !last_space); at++) {
		quoted ^= text[at] == '"';
		if (text[at] == ' ' && !quoted)
			last_space = at;
	}
	return at > width && last_space ? last_space : at;
}

static void write_wrapped(struct output *output, const char *text)
{
	size_t width = max(ui_width(), DETAIL_INDENT + MIN_DETAIL_WIDTH) - DETAIL_INDENT;
	char line[DIAG_TEXT_MAX];

	while (*text) {
		size_t length = line_length(text, width);

		snprintf(line, sizeof(line), "%.*s", (int)length, text);
		output_text(output, line, TEXT_TERMINAL);
		text += length + (text[length] == ' ');
		output_printf(output, "\n%*s", *text ? DETAIL_INDENT : 0, "");
	}
}

static void write_row(struct output *output, const struct doctor_row *row)
{
	struct short_text name;

	if (row->gpu == NO_INDEX)
		snprintf(name.text, sizeof(name.text), "%s", row->check);
	else
		snprintf(name.text, sizeof(name.text), "GPU %u %s", row->gpu, row->check);
	ui_style(output, results[row->result].style);
	output_printf(output, "  %-*s", RESULT_WIDTH, results[row->result].name);
	ui_style(output, STYLE_PLAIN);
	if (*row->detail)
		output_printf(output, "%-*s", CHECK_WIDTH, name.text);
	else
		output_printf(output, "%s\n", name.text);
	write_wrapped(output, row->detail);
	if (!*row->fix)
		return;
	output_printf(output, "%*s", DETAIL_INDENT, "fix: ");
	write_wrapped(output, row->fix);
}

static void write_text(struct output *output, const struct doctor *doctor)
{
	enum doctor_section section = SECTION_COUNT;

	vec_for_each(row, &doctor->rows) {
		if (row->section != section) {
			ui_style(output, STYLE_BOLD);
			output_printf(output, "%s%s\n", section == SECTION_COUNT ? "" : "\n",
				      sections[row->section].title);
			ui_style(output, STYLE_PLAIN);
		}
		section = row->section;
		write_row(output, row);
	}
	if (self_test && doctor->simulated)
		output_string(output,
			      "\nThe GPU is simulated, so this says nothing about hardware.\n");
}

static void columns(struct view *view, const void *item)
{
	const struct doctor_row *row = item;

	COLUMN(view, "section", COLUMN_NAME, sections[row->section].name, NULL);
	COLUMN(view, "check", COLUMN_NAME, row->check, NULL);
	COLUMN(view, "gpu", COLUMN_NUMBER, CELL_IF(row->gpu != NO_INDEX, row->gpu), NULL);
	COLUMN(view, "result", COLUMN_NAME, results[row->result].name, NULL);
	COLUMN(view, "detail", COLUMN_NAME, row->detail, NULL);
	COLUMN(view, "fix", COLUMN_NAME, row->fix, NULL);
}

static int write_table(struct output *output, const struct doctor *doctor)
{
	struct printer printer = { .output = output, .format = chosen_format };

	vec_for_each(row, &doctor->rows)
		print_row(&printer, columns, row);
	return print_end(&printer, 0);
}

static int write_rows(const struct doctor *doctor)
{
	struct output *output = doctor->out_of_memory ? NULL : ui_output_open(false);

	if (!output)
		return diag_no_memory(&ui_diag);
	if (chosen_format != FORMAT_TEXT)
		return ui_output_close(write_table(output, doctor));
	write_text(output, doctor);
	return ui_output_close(0);
}

static bool any_row(const struct doctor *doctor, enum doctor_section section,
		    enum doctor_result result)
{
	vec_for_each(row, &doctor->rows) {
		if (row->section == section && row->result == result)
			return true;
	}
	return false;
}

static bool is_well(const struct doctor *doctor)
{
	if (!self_test)
		return any_row(doctor, SECTION_ROUTES, RESULT_OK);
	return any_row(doctor, SECTION_SELF_TEST, RESULT_OK) &&
	       !any_row(doctor, SECTION_SELF_TEST, RESULT_FAILED);
}

static int examine(void)
{
	struct doctor doctor = {};
	int err = gpus_chosen(&doctor.gpus) ?: doctor_examine(&doctor), status;

	if (!err && self_test)
		doctor_self_test(&doctor, risky);
	status = ui_exit_status(err ?: write_rows(&doctor));
	if (!status && !is_well(&doctor))
		status = EXIT_CHECK_FAILED;
	vec_free(&doctor.gpus.nodes);
	vec_free(&doctor.findings.list);
	vec_free(&doctor.rows);
	pool_free(&doctor.pool);
	return status;
}

static int clear_quarantine(void)
{
	struct sqtrace_recover result = {};
	struct module module;
	int err = module_open(&module, &ui_diag), status;

	if (err) {
		diag_prefix(&ui_diag, "%s",
			    err == -ENOENT ? "without the module there is no quarantine"
					   : "recovering needs root");
		return ui_exit_status(err);
	}
	err = module_recover(&module, &result, &ui_diag);
	module_close(&module);
	if (result.released)
		diag_note(&ui_diag, "released %u GPU%s from quarantine", result.released,
			  plural(result.released));
	else if (!err)
		diag_note(&ui_diag, "no GPU was in quarantine");
	status = ui_exit_status(err);
	if (err)
		diag_note(
			&ui_diag,
			"\"sudo sqtrace status\" shows the unit. Reboot; or reset the GPU, which ends its other work, with \"sudo cat " DEBUGFS_DRI
			"/N/amdgpu_gpu_recover\" and try again");
	return status;
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	if (risky && !self_test)
		return ui_usage_error("--risky needs --self-test");
	if (recover && self_test)
		return ui_usage_error("give --recover or --self-test, not both");
	return recover ? clear_quarantine() : examine();
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what recording lacks here, and each fix",
	.description =
		"Checks the GPUs, the module and what it needs, the ROCm agent, Mesa, rocprofv3 and "
		"LLVM, then says which ways to record will work. It exits 3 if none will.\n"
		"--self-test goes on to trace and sample each GPU, and exits 3 if a step fails or none "
		"can run. Its first step traces a small HIP kernel, and needs no root. For the others, "
		"keep a GPU program running meanwhile, so that there are waves to find. Use "
		"--risky only on a machine that you can afford to reboot.",
	.examples = "sqtrace doctor\n"
		    "sudo sqtrace doctor --self-test >report.txt\n"
		    "sudo sqtrace doctor --recover",
	.options = { options, gpu_options, format_options },
	.run = run,
};
