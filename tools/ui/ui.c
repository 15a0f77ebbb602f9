// SPDX-License-Identifier: MIT
/* Messages, and the progress bar that shares their line. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "command.h"
#include "export/export.h"
#include "ui/ui.h"

/* A capture of many thousand streams can have as many complaints. */
#define SHOWN_PER_LEVEL_MAX 20
#define BAR_WIDTH 30
#define BAR_INTERVAL_NS (250 * NSEC_PER_MSEC)
#define ERASE_LINE "\r\033[K"

static const char *command_name;
static u64 message_counts[DIAG_DAMAGE + 1];
static struct messages kept;
static bool keeps_messages;

static struct {
	pthread_mutex_t lock; /* also keeps messages and the bar apart */
	pthread_cond_t stopping;
	pthread_t thread;
	struct progress *progress; /* NULL while there is no bar */
	const char *label;
	bool drawn;
} bar = { .lock = PTHREAD_MUTEX_INITIALIZER, .stopping = PTHREAD_COND_INITIALIZER };

static void erase_bar(void)
{
	if (bar.drawn)
		fputs(ERASE_LINE, stderr);
	bar.drawn = false;
}

static void show(const char *label, const char *text)
{
	struct diag unheard = { 0 };
	struct output output;

	pthread_mutex_lock(&bar.lock);
	erase_bar();
	if (output_to_fd(&output, STDERR_FILENO, "standard error", &unheard)) {
		fprintf(stderr, "sqtrace: %s\n", unheard.error);
	} else {
		output_printf(&output, "sqtrace: %s", label);
		output_text(&output, text, TEXT_TERMINAL);
		output_char(&output, '\n');
		output_flush(&output);
		output_discard(&output);
	}
	pthread_mutex_unlock(&bar.lock);
}

static void listen(void *context __maybe_unused, enum diag_level level, const char *text)
{
	static const char *const labels[] = {
		[DIAG_NOTE] = "note: ",
		[DIAG_WARNING] = "warning: ",
		[DIAG_DAMAGE] = "damage: ",
	};
	u64 count = ++message_counts[level];

	if (count > SHOWN_PER_LEVEL_MAX + 1)
		return;
	if (count > SHOWN_PER_LEVEL_MAX)
		text = "there is more, which is not shown";
	show(labels[level], text);
	text = keeps_messages ? pool_strdup(&kept.pool, text) : NULL;
	if (text && vec_push(&kept.texts))
		*vec_last(&kept.texts) = text;
}

const struct messages *ui_keep_messages(void)
{
	keeps_messages = true;
	return &kept;
}

struct diag ui_diag = { .listener = listen };

u64 ui_message_count(enum diag_level level)
{
	return message_counts[level];
}

int ui_exit_status(int result)
{
	if (result >= 0)
		return EXIT_DONE;
	/* A reader that has seen enough, such as head, needs no complaint. */
	if (result != -EPIPE)
		show("", result == -ENOMEM && !ui_diag.error[0] ? "out of memory" : ui_diag.error);
	return EXIT_FAILED;
}

void ui_set_command(const char *name)
{
	command_name = name;
}

int ui_usage_error(const char *format, ...)
{
	char text[DIAG_TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	show("", text);
	fprintf(stderr, "See 'sqtrace %s%s--help'.\n", command_name ?: "", command_name ? " " : "");
	return EXIT_USAGE;
}

static void draw_bar(void)
{
	u64 total = bar.progress->total, done = min((u64)bar.progress->done, total);
	double share = total ? (double)done / (double)total : 0;
	char cells[BAR_WIDTH + 1] = { 0 };

	for (int i = 0; i < BAR_WIDTH; i++)
		cells[i] = i < share * BAR_WIDTH ? '#' : '.';
	fprintf(stderr, ERASE_LINE "%s [%s] %3.0f%% of %s", bar.label, cells, 100 * share,
		size_text(total).text);
	bar.drawn = true;
}

static void *keep_drawing(void *unused __maybe_unused)
{
	pthread_mutex_lock(&bar.lock);
	while (bar.progress) {
		struct timespec next;

		clock_gettime(CLOCK_MONOTONIC, &next);
		next.tv_nsec += (long)BAR_INTERVAL_NS;
		next.tv_sec += next.tv_nsec / (long)NSEC_PER_SEC;
		next.tv_nsec %= (long)NSEC_PER_SEC;
		if (pthread_cond_clockwait(&bar.stopping, &bar.lock, CLOCK_MONOTONIC, &next) &&
		    bar.progress)
			draw_bar();
	}
	erase_bar();
	pthread_mutex_unlock(&bar.lock);
	return NULL;
}

void ui_progress_start(struct progress *progress, const char *label)
{
	if (bar.progress || !ui_is_terminal(STDERR_FILENO))
		return;
	bar.progress = progress;
	bar.label = label;
	if (pthread_create(&bar.thread, NULL, keep_drawing, NULL))
		bar.progress = NULL;
}

void ui_progress_stop(void)
{
	if (!bar.progress)
		return;
	pthread_mutex_lock(&bar.lock);
	bar.progress = NULL;
	pthread_cond_signal(&bar.stopping);
	pthread_mutex_unlock(&bar.lock);
	pthread_join(bar.thread, NULL);
}
