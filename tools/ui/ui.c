// SPDX-License-Identifier: MIT
/* Messages, and the progress bar that shares their line. */
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "command.h"
#include "export/export.h"
#include "ui/ui.h"

/* A capture of many thousand streams can have as many complaints. */
#define SHOWN_PER_LEVEL_MAX 20
#define BAR_WIDTH 20
#define BAR_INTERVAL_NS (250 * NSEC_PER_MSEC)
#define ERASE_LINE "\r\033[K"

struct progress sqtrace_command_progress;

static const char *command_name;
static u64 message_counts[DIAG_DAMAGE + 1];
static struct messages kept;
static bool keeps_messages;

static struct {
	pthread_mutex_t lock; /* also keeps messages and the bar apart */
	pthread_cond_t stopping;
	pthread_t thread;
	bool running, drawn;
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

static const char *const phase_labels[PHASE_COUNT] = {
	[PHASE_SEARCHING] = "Searching folders",
	[PHASE_UNPACKING] = "Unpacking",
	[PHASE_READING] = "Reading",
	[PHASE_LOADING_CODE] = "Loading code",
	[PHASE_CLOCKS] = "Reading clocks",
	[PHASE_DECODING] = "Decoding",
	[PHASE_SUMMING] = "Summing up",
	[PHASE_DISASSEMBLING] = "Disassembling",
	[PHASE_LINES] = "Reading source lines",
	[PHASE_CHECKING] = "Checking",
	[PHASE_CONVERTING] = "Converting",
	[PHASE_TIMELINE] = "Writing waves",
	[PHASE_WRITING] = "Writing",
};

/* NULL for bytes. */
static const char *const tally_units[TALLY_COUNT] = {
	[TALLY_FILES] = " files", [TALLY_KERNELS] = " kernels", [TALLY_INSNS] = " instructions",
	[TALLY_ROWS] = " rows",	  [TALLY_STEPS] = " steps",
};

/* The seconds go on even where nothing is counted, or the count has reached its total. */
static void draw_bar(u64 seconds)
{
	struct progress_goal goal = progress_goal(&sqtrace_command_progress);
	const char *label = phase_labels[goal.phase], *unit = tally_units[goal.tally];
	u64 tally = sqtrace_command_progress.tallies[goal.tally];
	u64 done = tally - min(tally, goal.start), total = goal.total, amount = total ?: done;
	struct short_text text = unit ? count_text(amount) : size_text(amount);
	char cells[BAR_WIDTH + 1] = { 0 };

	if (done < total) {
		for (u64 i = 0; i < BAR_WIDTH; i++)
			cells[i] = i < done * BAR_WIDTH / total ? '#' : '.';
		fprintf(stderr, ERASE_LINE "%s [%s] %2" PRIu64 "%% of %s%s", label, cells,
			done * 100 / total, text.text, unit ?: "");
	} else if (done && !total) {
		fprintf(stderr, ERASE_LINE "%s: %s%s", label, text.text, unit ?: "");
	} else {
		fprintf(stderr, ERASE_LINE "%s", label);
	}
	fprintf(stderr, " (%" PRIu64 " s)", seconds);
	bar.drawn = true;
}

static void *keep_drawing(void *unused __maybe_unused)
{
	u64 start = clock_ns(CLOCK_MONOTONIC);

	pthread_mutex_lock(&bar.lock);
	while (bar.running) {
		struct timespec next;

		clock_gettime(CLOCK_MONOTONIC, &next);
		next.tv_nsec += (long)BAR_INTERVAL_NS;
		next.tv_sec += next.tv_nsec / (long)NSEC_PER_SEC;
		next.tv_nsec %= (long)NSEC_PER_SEC;
		if (pthread_cond_clockwait(&bar.stopping, &bar.lock, CLOCK_MONOTONIC, &next) &&
		    bar.running)
			draw_bar((clock_ns(CLOCK_MONOTONIC) - start) / NSEC_PER_SEC);
	}
	erase_bar();
	pthread_mutex_unlock(&bar.lock);
	return NULL;
}

/* Writers hold signals back until their files are whole, so the bar's thread must take none. */
void ui_progress_start(void)
{
	sigset_t all, before;

	if (bar.running || !ui_is_terminal(STDERR_FILENO))
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bar.running = true;
	if (pthread_create(&bar.thread, NULL, keep_drawing, NULL))
		bar.running = false;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void ui_progress_stop(void)
{
	if (!bar.running)
		return;
	pthread_mutex_lock(&bar.lock);
	bar.running = false;
	pthread_cond_signal(&bar.stopping);
	pthread_mutex_unlock(&bar.lock);
	pthread_join(bar.thread, NULL);
}
