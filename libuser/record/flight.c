// SPDX-License-Identifier: MIT
#include <string.h>

#include "record/flight.h"

static int own_bytes(struct source *source)
{
	u8 *copy = malloc(source->size ?: 1);

	if (!copy)
		return -ENOMEM;
	source->memory = memcpy(copy, source->memory, source->size);
	return 0;
}

/* Copies the bytes of a list's new items. Without memory it drops the rest, whose bytes will go. */
#define own_new(list, owned)                                                                \
	({                                                                                  \
		bool whole;                                                                 \
		while ((owned) < (list)->count && !own_bytes(&(list)->items[owned].source)) \
			(owned)++;                                                          \
		whole = (owned) == (list)->count;                                           \
		(list)->count = (owned);                                                    \
		whole;                                                                      \
	})

#define drop_first(list) \
	memmove((list)->items, (list)->items + 1, --(list)->count * sizeof(*(list)->items))

#define drop_first_owned(list, owned)                         \
	do {                                                  \
		free((void *)(list)->items[0].source.memory); \
		drop_first(list);                             \
		(owned)--;                                    \
	} while (0)

static void forget_oldest_window(struct flight *flight, struct capture *capture)
{
	drop_first(&capture->windows);
	while (capture->streams.count && !capture->streams.items[0].window)
		drop_first_owned(&capture->streams, flight->streams);
	while (capture->counter_sets.count && !capture->counter_sets.items[0].window)
		drop_first_owned(&capture->counter_sets, flight->counter_sets);
	while (capture->snapshots.count && !capture->snapshots.items[0].window)
		drop_first(&capture->snapshots);

	vec_for_each(stream, &capture->streams)
		stream->window--;
	vec_for_each(set, &capture->counter_sets)
		set->window--;
	vec_for_each(snapshot, &capture->snapshots)
		snapshot->window--;
}

int flight_keep(void *context, struct capture *capture, struct diag *diag)
{
	struct flight *flight = context;
	bool copied = own_new(&capture->streams, flight->streams);

	copied &= own_new(&capture->counter_sets, flight->counter_sets);
	copied &= own_new(&capture->sample_sets, flight->sample_sets);

	while (capture->windows.count > (u64)flight->windows * capture->devices.count)
		forget_oldest_window(flight, capture);
	while (capture->sample_sets.count &&
	       capture->sample_sets.items[0].end_time + flight->samples_ns <
		       vec_last(&capture->sample_sets)->end_time)
		drop_first_owned(&capture->sample_sets, flight->sample_sets);
	return copied ? 0 : diag_no_memory(diag);
}

void flight_free(struct flight *flight, struct capture *capture)
{
	while (flight->streams)
		free((void *)capture->streams.items[--flight->streams].source.memory);
	while (flight->counter_sets)
		free((void *)capture->counter_sets.items[--flight->counter_sets].source.memory);
	while (flight->sample_sets)
		free((void *)capture->sample_sets.items[--flight->sample_sets].source.memory);
}
