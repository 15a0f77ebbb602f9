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

bool selection_has(const struct selection *selection, u64 number)
{
	for (u32 i = 0; i < selection->count; i++) {
		if (number >= selection->ranges[i].first && number <= selection->ranges[i].last)
			return true;
	}
	return !selection->count;
}
