/* SPDX-License-Identifier: MIT */
/* Shortening one name, perhaps in contrast with others. */
#ifndef CODE_SYMBOLIZE_SHORTEN_H
#define CODE_SYMBOLIZE_SHORTEN_H

#include "base/map.h"

/* Counts the words of @full_name into @sharers. Fails only with -ENOMEM. */
int count_sharers(const char *full_name, struct map *sharers);

/* Favours the words that few of the counted names share. For free(); NULL without memory. */
char *shorten(const char *full_name, size_t width, const struct map *sharers);

#endif
