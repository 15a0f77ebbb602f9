// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "format/selection.h"

static bool take_number(const char **text, u64 *number)
{
	char *end;

	if (!isdigit((u8) * *text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, 10);
	*text = end;
	return !errno;
}

static bool take_range(const char **text, u64 *first, u64 *last)
{
	if (!take_number(text, first))
		return false;
	*last = *first;
	if (**text != '-')
		return true;
	(*text)++;
	*last = UINT64_MAX;
	return !**text || **text == ',' || (take_number(text, last) && *last >= *first);
}

int selection_parse(struct selection *selection, const char *text, struct diag *diag)
{
	for (const char *at = text;; at++) {
		u64 first, last;

		if (!take_range(&at, &first, &last) || (*at && *at != ','))
			return diag_fail(diag, EINVAL, "'%s' is not a list such as 1,4-6,20-",
					 text);
		if (selection->count == SELECTION_RANGES_MAX)
			return diag_fail(diag, EINVAL, "over the limit of %u ranges",
					 SELECTION_RANGES_MAX);
		selection->ranges[selection->count].first = first;
		selection->ranges[selection->count++].last = last;
		if (!*at)
			return 0;
	}
}

static bool all_are_first(const struct capture *capture)
{
	return !vec_find(window, &capture->windows, window->number != 1);
}

int selection_apply(struct selection *selection, const struct capture *capture, struct diag *diag)
{
	u64 lowest = UINT64_MAX, highest = 0;

	if (!capture->windows.count)
		return 0;
	if (all_are_first(capture))
		selection->counted_from = capture->windows.items;
	vec_for_each(window, &capture->windows) {
		if (selection_has(selection, window))
			return 0;
		lowest = min(lowest, selection_number(selection, window));
		highest = max(highest, selection_number(selection, window));
	}
	return diag_fail(diag, ENODATA,
			 "no window has such a number; the first is %" PRIu64
			 " and the last %" PRIu64,
			 lowest, highest);
}

u64 selection_number(const struct selection *selection, const struct window *window)
{
	return selection->counted_from ? (u64)(window - selection->counted_from) + 1
				       : window->number;
}

bool selection_has(const struct selection *selection, const struct window *window)
{
	u64 number = selection_number(selection, window);

	return !selection->count || find_first(range, selection->ranges, selection->count,
					       number >= range->first && number <= range->last);
}
