// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "cli/filter.h"

#define PIDS_MAX 256
#define ITEM_TEXT_MAX 64

struct profile_filter chosen_filter;

static bool has_word(const char *text)
{
	while (*text && !isalnum((u8)*text))
		text++;
	return *text;
}

static int parse_kernel(const char *pattern, void *variable __maybe_unused, struct diag *diag)
{
	static regex_t compiled;
	char reason[128];
	int err;

	if (chosen_filter.kernel)
		return diag_fail(diag, EINVAL, "give one kernel pattern; '|' joins several");
	err = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
	/* One with a word in it may still be a kernel's name, as only the capture can tell. */
	if (err && !has_word(pattern)) {
		regerror(err, &compiled, reason, sizeof(reason));
		return diag_fail(diag, EINVAL, "'%s' is no regular expression: %s", pattern,
				 reason);
	}
	chosen_filter.kernel = pattern;
	chosen_filter.kernel_pattern = err ? NULL : &compiled;
	return 0;
}

/* Copies what comes before @separator, and gives what follows it, or NULL if there is none. */
static const char *split(const char *text, char separator, char item[ITEM_TEXT_MAX])
{
	const char *end = strchrnul(text, separator);
	size_t length = (size_t)(end - text);

	/* An item that is too long becomes "?", since its cut form might parse. */
	if (length >= ITEM_TEXT_MAX)
		memcpy(item, "?", sizeof("?"));
	else
		*(char *)mempcpy(item, text, length) = '\0';
	return *end ? end + 1 : NULL;
}

static int parse_pids(const char *text, void *variable, struct diag *diag)
{
	static u32 pids[PIDS_MAX];
	struct profile_filter *filter = variable;

	filter->pids = pids;
	for (const char *rest = text; rest;) {
		char item[ITEM_TEXT_MAX];
		u64 pid;

		rest = split(rest, ',', item);
		if (!parse_u64(item, &pid) || pid > UINT32_MAX)
			return diag_fail(diag, EINVAL, "'%s' is no list of pids, such as 812,813",
					 text);
		if (filter->pid_count == PIDS_MAX)
			return diag_fail(diag, EINVAL, "more than %d pids", PIDS_MAX);
		pids[filter->pid_count++] = (u32)pid;
	}
	return 0;
}

static int parse_dispatches(const char *text, void *variable, struct diag *diag)
{
	struct profile_filter *filter = variable;
	char first[ITEM_TEXT_MAX];
	const char *last = split(text, '-', first) ?: first;

	filter->by_dispatch = true;
	filter->last_dispatch = UINT64_MAX;
	if (!parse_u64(first, &filter->first_dispatch) ||
	    (*last && !parse_u64(last, &filter->last_dispatch)) ||
	    filter->last_dispatch < filter->first_dispatch)
		return diag_fail(diag, EINVAL, "'%s' is no dispatch or range, such as 7, 7-9 or 7-",
				 text);
	return 0;
}

static int parse_times(const char *text, void *variable, struct diag *diag)
{
	struct profile_filter *filter = variable;
	char begin[ITEM_TEXT_MAX];
	const char *end = split(text, ',', begin);

	filter->by_time = true;
	filter->begin_ns = 0;
	filter->end_ns = UINT64_MAX;
	if (!end || (*begin && !parse_duration(begin, &filter->begin_ns)) ||
	    (*end && !parse_duration(end, &filter->end_ns)) || filter->end_ns <= filter->begin_ns)
		return diag_fail(diag, EINVAL,
				 "'%s' is no stretch of time, such as 1ms,2.5ms or 40us, or ,1s",
				 text);
	return 0;
}

const struct option_spec filter_options[] = {
	{ .letter = 'k',
	  .name = "kernel",
	  .kind = OPTION_CUSTOM,
	  .variable = &chosen_filter,
	  .argument = "REGEX",
	  .help = "Only the kernel with this name, as any table prints it, or else those that match",
	  .parse = parse_kernel },
	{ .letter = 'p',
	  .name = "pid",
	  .kind = OPTION_CUSTOM,
	  .variable = &chosen_filter,
	  .argument = "PID,...",
	  .help = "Only these processes",
	  .parse = parse_pids },
	{ .name = "dispatch",
	  .kind = OPTION_CUSTOM,
	  .variable = &chosen_filter,
	  .argument = "FIRST[-LAST]",
	  .help = "Only these dispatches, numbered as in 'report --by dispatch'",
	  .parse = parse_dispatches },
	{ .name = "time",
	  .kind = OPTION_CUSTOM,
	  .variable = &chosen_filter,
	  .argument = "BEGIN,END",
	  .help = "Only this time from each input's start, as in 1ms,2.5ms; either may be left out",
	  .parse = parse_times },
	{ 0 },
};
