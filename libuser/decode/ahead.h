/* SPDX-License-Identifier: MIT */
/*
 * Decodes a stream on a thread of its own, ahead of the one that reads its events. The reader gets
 * the same events, messages and result as from trace_next(), in the same order.
 */
#ifndef DECODE_AHEAD_H
#define DECODE_AHEAD_H

#include "decode/trace.h"

struct trace_ahead;

/*
 * Follows trace_start(). Until the stop, the caller may use @decoder only for trace_site_address().
 * NULL if there is no thread to be had, and then trace_next() still serves.
 */
struct trace_ahead *trace_ahead_start(struct trace_decoder *decoder);

int trace_ahead_next(struct trace_ahead *ahead, const struct trace_event **event);

/* Leaves the decoder's summary as it was at the last event that was read. @ahead may be NULL. */
void trace_ahead_stop(struct trace_ahead *ahead);

/* trace_site()'s address, for any thread. */
struct code_address trace_site_address(struct trace_decoder *decoder, u32 site);

#endif
