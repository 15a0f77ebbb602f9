// SPDX-License-Identifier: MIT
/* The decoding thread writes what happens as records, into a ring of chunks that the reader empties. */
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "decode/ahead.h"
#include "decode/decoder.h"

#define CHUNK_SIZE KIB(64)
#define CHUNKS 32

/* Waking a thread costs microseconds, so one that waits sleeps until it has this many to work on. */
#define WAKING_CHUNKS (CHUNKS / 2)

enum record_kind {
	RECORD_EVENT,	/* a trace_event, then its instructions or its name */
	RECORD_SUMMARY, /* a trace_summary, whenever it may have changed */
	RECORD_MESSAGE, /* a diag_level, then its text */
};

/* The parts of a record are each padded to a multiple of this. */
#define PART_SIZE 16U

struct record {
	enum record_kind kind;
	u32 head_size, rest_size;
	u32 padding;
};

struct trace_ahead {
	struct trace_decoder *decoder;
	pthread_t thread;

	/* The decoding thread's: */
	struct buffer filling;
	struct diag diag;

	pthread_mutex_t lock; /* for the rest of this paragraph */
	pthread_cond_t changed;
	struct buffer ring[CHUNKS];
	u64 filled, taken;
	bool ended, stopped;
	int result; /* once @ended */

	/* The reader's: */
	struct buffer reading;
	size_t at;
	struct trace_event event;
	struct trace_summary summary;
	struct diag *reader_diag;
};

/*
 * The reader's core holds the chunk from its last turn. Where the two share no cache, taking it
 * back would make writing take twice as long, so these stores go past the caches.
 */
static inline void store_part(u8 *to, const void *from)
{
#ifdef __SSE2__
	_mm_stream_si128((void *)to, _mm_loadu_si128(from));
#else
	memcpy(to, from, PART_SIZE);
#endif
}

static void finish_stores(void)
{
#ifdef __SSE2__
	_mm_sfence();
#endif
}

/* Gives where the next part goes. */
static inline u8 *put_part(u8 *to, const u8 *from, size_t size)
{
	u8 last[PART_SIZE] = { 0 };

#pragma GCC unroll 4
	for (; size >= PART_SIZE; size -= PART_SIZE, from += PART_SIZE, to += PART_SIZE)
		store_part(to, from);
	if (!size)
		return to;
	store_part(to, memcpy(last, from, size));
	return to + PART_SIZE;
}

static __always_inline void add_record(struct trace_ahead *ahead, enum record_kind kind,
				       const void *head, size_t head_size, const void *rest,
				       size_t rest_size)
{
	struct record record = { kind, (u32)round_up(head_size, PART_SIZE),
				 (u32)round_up(rest_size, PART_SIZE), 0 };
	size_t at = ahead->filling.size,
	       size = sizeof(record) + record.head_size + record.rest_size;
	u8 *to;

	/* Unlike buffer_extend() alone, this seldom clears what is about to be filled in. */
	if (size > ahead->filling.capacity - at && !buffer_extend(&ahead->filling, size))
		return;
	ahead->filling.size = at + size;
	to = put_part(ahead->filling.bytes + at, (const u8 *)&record, sizeof(record));
	put_part(put_part(to, head, head_size), rest, rest_size);
}

static void add_message(void *ahead, enum diag_level level, const char *text)
{
	add_record(ahead, RECORD_MESSAGE, &level, sizeof(level), text, strlen(text) + 1);
}

static void add_event(struct trace_ahead *ahead, const struct trace_event *event)
{
	const void *rest = NULL;
	size_t size = 0;

	if (event->kind == TRACE_INSNS) {
		rest = event->insns.items;
		size = event->insns.count * sizeof(*event->insns.items);
	} else if (event->kind == TRACE_MARKER) {
		rest = event->marker.name;
		size = strlen(event->marker.name) + 1;
	}
	add_record(ahead, RECORD_EVENT, event, sizeof(*event), rest, size);
}

/* Gives 1 if there is more, or else what ended the stream. */
static int fill_chunk(struct trace_ahead *ahead)
{
	const struct trace_event *event;
	int result = 1;

	ahead->filling.size = 0;
	while (result > 0 && ahead->filling.size < CHUNK_SIZE && !ahead->filling.failed) {
		result = trace_next(ahead->decoder, &event);
		/* The summary changes only while the queue is filled, and so before its first event. */
		if (result <= 0 || ahead->decoder->events_delivered == 1)
			add_record(ahead, RECORD_SUMMARY, &ahead->decoder->summary,
				   sizeof(ahead->summary), NULL, 0);
		if (result > 0)
			add_event(ahead, event);
	}
	finish_stores();
	if (!ahead->filling.failed)
		return result;
	ahead->filling.size = 0;
	return diag_no_memory(&ahead->diag);
}

static void *decode(void *context)
{
	struct trace_ahead *ahead = context;

	for (bool ended = false; !ended;) {
		int result = fill_chunk(ahead);

		pthread_mutex_lock(&ahead->lock);
		swap(ahead->filling, ahead->ring[ahead->filled % CHUNKS]);
		ahead->filled++;
		ahead->result = result;
		ahead->ended = result <= 0;
		if (ahead->ended || ahead->filled - ahead->taken >= WAKING_CHUNKS)
			pthread_cond_signal(&ahead->changed);
		while (!ahead->ended && !ahead->stopped && ahead->filled - ahead->taken == CHUNKS)
			pthread_cond_wait(&ahead->changed, &ahead->lock);
		ended = ahead->ended || ahead->stopped;
		pthread_mutex_unlock(&ahead->lock);
	}
	return NULL;
}

/* False if there are no more. */
static bool take_chunk(struct trace_ahead *ahead)
{
	bool has_chunk;

	pthread_mutex_lock(&ahead->lock);
	while (ahead->taken == ahead->filled && !ahead->ended)
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	has_chunk = ahead->taken < ahead->filled;
	if (has_chunk) {
		swap(ahead->reading, ahead->ring[ahead->taken % CHUNKS]);
		ahead->taken++;
		ahead->at = 0;
	}
	if (CHUNKS - (ahead->filled - ahead->taken) >= WAKING_CHUNKS)
		pthread_cond_signal(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	return has_chunk;
}

/* Gives whether it was an event. */
static bool take_record(struct trace_ahead *ahead)
{
	const struct record *record = (void *)(ahead->reading.bytes + ahead->at);
	const void *head = record + 1, *rest = head + record->head_size;

	ahead->at += sizeof(*record) + record->head_size + record->rest_size;
	if (record->kind == RECORD_SUMMARY) {
		ahead->summary = *(const struct trace_summary *)head;
	} else if (record->kind == RECORD_MESSAGE) {
		diag_notify(ahead->reader_diag, *(const enum diag_level *)head, "%s",
			    (const char *)rest);
	} else {
		ahead->event = *(const struct trace_event *)head;
		if (ahead->event.kind == TRACE_INSNS)
			ahead->event.insns.items = rest;
		else if (ahead->event.kind == TRACE_MARKER)
			ahead->event.marker.name = rest;
	}
	return record->kind == RECORD_EVENT;
}

int trace_ahead_next(struct trace_ahead *ahead, const struct trace_event **event)
{
	*event = &ahead->event;
	do {
		while (ahead->at < ahead->reading.size) {
			if (take_record(ahead))
				return 1;
		}
	} while (take_chunk(ahead));
	if (ahead->result)
		diag_set(ahead->reader_diag, "%s", ahead->diag.error);
	return ahead->result;
}

static void free_ahead(struct trace_ahead *ahead)
{
	ahead->decoder->diag = ahead->reader_diag;
	for (u32 i = 0; i < CHUNKS; i++)
		buffer_free(&ahead->ring[i]);
	buffer_free(&ahead->filling);
	buffer_free(&ahead->reading);
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
	free(ahead);
}

struct trace_ahead *trace_ahead_start(struct trace_decoder *decoder)
{
	struct trace_ahead *ahead = calloc(1, sizeof(*ahead));

	if (!ahead)
		return NULL;
	ahead->decoder = decoder;
	ahead->reader_diag = decoder->diag;
	ahead->diag.listener = add_message;
	ahead->diag.context = ahead;
	decoder->diag = &ahead->diag;
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->changed, NULL);
	if (!pthread_create(&ahead->thread, NULL, decode, ahead))
		return ahead;
	free_ahead(ahead);
	return NULL;
}

void trace_ahead_stop(struct trace_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->stopped = true;
	pthread_cond_signal(&ahead->changed);
	pthread_mutex_unlock(&ahead->lock);
	pthread_join(ahead->thread, NULL);
	ahead->decoder->summary = ahead->summary;
	free_ahead(ahead);
}

struct code_address trace_site_address(struct trace_decoder *decoder, u32 site)
{
	struct code_address address;

	pthread_mutex_lock(&decoder->sites.lock);
	address = trace_site(decoder, site).address;
	pthread_mutex_unlock(&decoder->sites.lock);
	return address;
}
