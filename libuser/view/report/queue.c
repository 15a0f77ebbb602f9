// SPDX-License-Identifier: MIT
#include "analyze/queues.h"
#include "view/columns.h"
#include "view/views.h"

static int find_rows(struct view *view)
{
	struct profile_queues queues;
	int err = profile_queues_build(&queues, view->profile, view->analysis->diag);

	view_adopt_rows(view, queues.queues.items, queues.queues.count);
	view_rank(view, struct profile_queue);
	if (!view->profile->capture->queue_events.count && view->profile->waves.seen)
		view_note(view, "the capture holds no queue timings, so these are the hardware's "
				"queues, and idle time includes what was not traced");
	return err;
}

static void columns(struct view *view, const void *item)
{
	const struct profile_queue *queue = item;
	bool any_timed = view->profile->capture->queue_events.count, timed = queue->timed;

	COLUMN(view, "queue", COLUMN_NAME, queue->name,
	       "Its type and number, or the hardware's micro engine and pipe", SHOWN("queue"));
	COLUMN(view, "id", COLUMN_NUMBER, CELL_IF(timed, queue->id), "The API's handle for it");
	COLUMN(view, "submits", COLUMN_COUNT, CELL_IF(timed, queue->events[QUEUE_SUBMIT]),
	       "Command buffers submitted to it", SHOWN_IF(any_timed, "submits"));
	COLUMN(view, "signals", COLUMN_COUNT, CELL_IF(timed, queue->events[QUEUE_SIGNAL]),
	       "Semaphores that it signalled");
	COLUMN(view, "waits", COLUMN_COUNT, CELL_IF(timed, queue->events[QUEUE_WAIT]),
	       "Semaphores that it waited for", SHOWN_IF(any_timed, "waits"));
	COLUMN(view, "presents", COLUMN_COUNT, CELL_IF(timed, queue->events[QUEUE_PRESENT]),
	       "Images that it presented", SHOWN_IF(any_timed, "presents"));
	COLUMN(view, "dispatches", COLUMN_COUNT, CELL_IF(!timed, queue->dispatches),
	       "Launches on a hardware queue", SHOWN_IF(!any_timed, "dispatches"));
	COLUMN(view, "busy_ns", COLUMN_DURATION, CELL_IF(queue->span_ns, queue->busy_ns),
	       "The time in which it had work", SHOWN("busy"));
	COLUMN(view, "idle_ns", COLUMN_DURATION,
	       CELL_IF(queue->span_ns, queue->span_ns - queue->busy_ns),
	       "The time in which it had none, between its first work and its last", SHOWN("idle"));
	wave_columns(view, &queue->waves);
	cost_columns(view, &queue->cost, COST_BRIEF);
}

const struct view_spec queue_view = {
	.name = "queue",
	.help = "A row for each queue that the driver timed, else for each hardware queue",
	.parts = PROFILE_MARKERS,
	.item_size = sizeof(struct profile_queue),
	.find_rows = find_rows,
	.columns = columns,
};
