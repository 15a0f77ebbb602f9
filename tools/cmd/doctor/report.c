// SPDX-License-Identifier: MIT
/* Shows the doctor's rows as they come. A self-test may hang the machine, so it also saves each. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/launch.h"
#include "cmd/doctor/doctor.h"
#include "ui/row.h"

#define CHECK_WIDTH 24
#define RESULT_WIDTH 9
#define DETAIL_INDENT (2 + RESULT_WIDTH + CHECK_WIDTH)
#define MIN_DETAIL_WIDTH ((size_t)40)

#define HOMES "/home/"

struct row {
	enum doctor_section section;
	const char *check;
	u32 gpu;
	enum doctor_result result;
	char detail[DIAG_TEXT_MAX], fix[DIAG_TEXT_MAX];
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
	[RESULT_OK] = { "ok", STYLE_GREEN },	     [RESULT_FAILED] = { "failed", STYLE_RED },
	[RESULT_SKIPPED] = { "skipped", STYLE_DIM }, [RESULT_MANUAL] = { "manual", STYLE_YELLOW },
	[RESULT_INFO] = { "info", STYLE_DIM },	     [RESULT_TRYING] = { "trying", STYLE_PLAIN },
};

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

static void set_style(const struct doctor *doctor, struct output *output, enum ui_style style)
{
	if (output != &doctor->saved)
		ui_style(output, style);
}

static void write_row(const struct doctor *doctor, struct output *output, const struct row *row)
{
	struct short_text name;

	if (!doctor->row_count || row->section != doctor->shown_section) {
		set_style(doctor, output, STYLE_BOLD);
		output_printf(output, "%s%s\n", doctor->row_count ? "\n" : "",
			      sections[row->section].title);
		set_style(doctor, output, STYLE_PLAIN);
	}
	if (row->gpu == NO_INDEX)
		snprintf(name.text, sizeof(name.text), "%s", row->check);
	else
		snprintf(name.text, sizeof(name.text), "GPU %u %s", row->gpu, row->check);
	set_style(doctor, output, results[row->result].style);
	output_printf(output, "  %-*s", RESULT_WIDTH, results[row->result].name);
	set_style(doctor, output, STYLE_PLAIN);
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

static void columns(struct view *view, const void *item)
{
	const struct row *row = item;

	COLUMN(view, "section", COLUMN_NAME, sections[row->section].name, NULL);
	COLUMN(view, "check", COLUMN_NAME, row->check, NULL);
	COLUMN(view, "gpu", COLUMN_NUMBER, CELL_IF(row->gpu != NO_INDEX, row->gpu), NULL);
	COLUMN(view, "result", COLUMN_NAME, results[row->result].name, NULL);
	COLUMN(view, "detail", COLUMN_NAME, row->detail, NULL);
	COLUMN(view, "fix", COLUMN_NAME, row->fix, NULL);
}

/* The report is meant to be made public, and a home folder bears its user's name. */
static void hide_homes(char *text)
{
	for (char *home = text; (home = strstr(home, HOMES)); *home++ = '~') {
		char *rest = home + strlen(HOMES) + strcspn(home + strlen(HOMES), "/ ");

		memmove(home + 1, rest, strlen(rest) + 1);
	}
}

/* fsync() fails on a terminal or a pipe, where there is nothing more to do. */
static void write_through(struct output *output)
{
	output_flush(output);
	fsync(output->fd);
}

void doctor_add(struct doctor *doctor, const char *check, enum doctor_result result,
		const char *fix, const char *detail, ...)
{
	struct row row = { doctor->section, check, doctor->gpu, result, "", "" };
	va_list arguments;

	va_start(arguments, detail);
	vsnprintf(row.detail, sizeof(row.detail), detail, arguments);
	va_end(arguments);
	snprintf(row.fix, sizeof(row.fix), "%s", fix ?: "");
	if (doctor->self_test) {
		hide_homes(row.detail);
		hide_homes(row.fix);
	}

	if (doctor->printer.format == FORMAT_TEXT)
		write_row(doctor, doctor->printer.output, &row);
	else if (result != RESULT_TRYING)
		print_row(&doctor->printer, columns, &row);
	if (doctor->saved.buffer) {
		write_row(doctor, &doctor->saved, &row);
		write_through(&doctor->saved);
		write_through(doctor->printer.output);
	} else {
		output_flush(doctor->printer.output);
	}
	doctor->shown_section = row.section;
	doctor->row_count++;
	doctor->counts[row.section][result]++;
}

/* Keeps the last report, which may be all that is left of a run that hung. */
static int start_saving(struct doctor *doctor, struct diag *diag)
{
	int fd, folder, err = launch_create_files_as_sudo_user(diag);

	if (err)
		return err;
	rename(SELF_TEST_FILE, SELF_TEST_FILE ".old");
	fd = open(SELF_TEST_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OUTPUT_MODE);
	if (fd < 0)
		return diag_errno(diag, "cannot create " SELF_TEST_FILE);
	folder = open(".", O_RDONLY | O_CLOEXEC);
	if (folder >= 0) {
		fsync(folder);
		close(folder);
	}
	err = output_to_fd(&doctor->saved, fd, SELF_TEST_FILE, diag);
	if (err)
		close(fd);
	return err;
}

int doctor_report_open(struct doctor *doctor)
{
	doctor->printer = (struct printer){ .output = ui_output_open(false),
					    .format = chosen_format };
	if (!doctor->printer.output)
		return diag_no_memory(&ui_diag);
	if (!doctor->self_test || !doctor->gpus.nodes.count)
		return 0;
	if (start_saving(doctor, &ui_diag))
		diag_warn(&ui_diag, "%s, so a hang may lose the report", ui_diag.error);
	else
		diag_note(&ui_diag, "saving each result to " SELF_TEST_FILE " as it comes");
	return 0;
}

int doctor_report_close(struct doctor *doctor, int result)
{
	if (doctor->saved.buffer) {
		int fd = doctor->saved.fd;
		struct diag why = {};

		if (output_commit(&doctor->saved, &why))
			diag_warn(&ui_diag, "%s", why.error);
		close(fd);
	}
	return ui_output_close(print_end(&doctor->printer, result));
}
