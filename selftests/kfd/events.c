// SPDX-License-Identifier: MIT
/* KFD's events, which stand for interrupts, and the HSA signals that raise them. */
#include <linux/kfd_ioctl.h>

#include "kfd/kfd.h"

#define MAX_EVENTS (2 * KFD_SIGNAL_EVENT_LIMIT)
/* Any offset will do: with a discrete GPU, the runtime brings the page itself. */
#define EVENT_PAGE_OFFSET PAGE_SIZE

/* amd_signal_t */
struct signal {
	u64 kind;
	s64 value;
	u64 mailbox;
	u32 event;
	u32 reserved;
	u64 start, end;
};

static struct event {
	bool used, auto_reset, signaled;
	u32 waiters;
	u64 age; /* counts from 1, and rises at each set */
} events[MAX_EVENTS];

static pthread_cond_t any_set = PTHREAD_COND_INITIALIZER;

static struct event *find_event(u32 id)
{
	return id < MAX_EVENTS && events[id].used ? &events[id] : NULL;
}

/* Only the events of signals have a slot in the event page, and its index is their id. */
int kfd_create_event(void *data)
{
	struct kfd_ioctl_create_event_args *args = data;
	bool has_slot = args->event_type == KFD_IOC_EVENT_SIGNAL;
	u32 id = has_slot ? 1 : KFD_SIGNAL_EVENT_LIMIT;
	u32 end = has_slot ? KFD_SIGNAL_EVENT_LIMIT : MAX_EVENTS;

	while (id < end && events[id].used)
		id++;
	if (id == end)
		return -ENOSPC;
	events[id] = (struct event){ .used = true, .auto_reset = args->auto_reset, .age = 1 };
	args->event_id = id;
	args->event_trigger_data = id;
	args->event_slot_index = has_slot ? id : 0;
	args->event_page_offset = EVENT_PAGE_OFFSET;
	return 0;
}

int kfd_destroy_event(void *data)
{
	struct event *event = find_event(((struct kfd_ioctl_destroy_event_args *)data)->event_id);

	if (!event)
		return -EINVAL;
	event->used = false;
	pthread_cond_broadcast(&any_set);
	return 0;
}

static int set_event(u32 id)
{
	struct event *event = find_event(id);

	if (!event)
		return -EINVAL;
	event->signaled = !event->auto_reset || !event->waiters;
	event->age++;
	if (event->waiters)
		pthread_cond_broadcast(&any_set);
	return 0;
}

int kfd_set_event(void *data)
{
	return set_event(((struct kfd_ioctl_set_event_args *)data)->event_id);
}

int kfd_reset_event(void *data)
{
	struct event *event = find_event(((struct kfd_ioctl_reset_event_args *)data)->event_id);

	if (event)
		event->signaled = false;
	return event ? 0 : -EINVAL;
}

/* Since KFD 1.14 a waiter may say, in the first word of its entry, what age it last saw. */
static u64 *last_seen_age(struct kfd_event_data *entry)
{
	return entry->event_id < KFD_SIGNAL_EVENT_LIMIT && *(u64 *)entry ? (u64 *)entry : NULL;
}

/* Gives the age that the event has for as long as this waiter must sleep. */
static u64 begin_wait(struct kfd_event_data *entry)
{
	struct event *event = &events[entry->event_id];
	bool signaled = event->signaled;

	event->waiters++;
	event->signaled &= !event->auto_reset;
	return signaled ? 0 : last_seen_age(entry) ? *last_seen_age(entry) : event->age;
}

static bool wait_is_over(const struct kfd_ioctl_wait_events_args *args, const u64 *ages)
{
	const struct kfd_event_data *entries = u64_to_user_ptr(args->events_ptr);
	u32 fired = 0;

	for (u32 i = 0; i < args->num_events; i++)
		fired += !events[entries[i].event_id].used ||
			 events[entries[i].event_id].age != ages[i];
	return args->wait_for_all ? fired == args->num_events : fired;
}

int kfd_wait_events(void *data)
{
	struct kfd_ioctl_wait_events_args *args = data;
	struct kfd_event_data *entries = u64_to_user_ptr(args->events_ptr);
	u64 end = ktime_get_ns() + args->timeout * NSEC_PER_MSEC, *ages;
	struct timespec deadline = { (time_t)(end / NSEC_PER_SEC), (long)(end % NSEC_PER_SEC) };

	for (u32 i = 0; i < args->num_events; i++) {
		if (!find_event(entries[i].event_id))
			return -EINVAL;
	}
	ages = calloc(args->num_events + 1, sizeof(*ages));
	if (!ages)
		return -ENOMEM;
	for (u32 i = 0; i < args->num_events; i++)
		ages[i] = begin_wait(&entries[i]);
	while (!wait_is_over(args, ages) &&
	       !pthread_cond_clockwait(&any_set, &kfd.lock, CLOCK_MONOTONIC, &deadline))
		;
	args->wait_result = wait_is_over(args, ages) ? KFD_IOC_WAIT_RESULT_COMPLETE
						     : KFD_IOC_WAIT_RESULT_TIMEOUT;
	for (u32 i = 0; i < args->num_events; i++) {
		events[entries[i].event_id].waiters--;
		if (last_seen_age(&entries[i]))
			*last_seen_age(&entries[i]) = events[entries[i].event_id].age;
	}
	free(ages);
	return 0;
}

s64 kfd_signal_value(struct kfd_gpu *gpu, u64 address)
{
	struct signal *signal = kfd_memory(gpu, address, sizeof(*signal));

	return signal ? __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE) : 0;
}

void kfd_complete_signal(struct kfd_gpu *gpu, u64 address, u64 start, u64 end)
{
	struct signal *signal = address ? kfd_memory(gpu, address, sizeof(*signal)) : NULL;
	u32 event;

	if (!signal)
		return;
	/* Its owner may destroy it as soon as the value has changed. */
	event = signal->mailbox ? signal->event : 0;
	if (end) {
		signal->start = sim_gpu_clock(&gpu->xccs[0].sim, start);
		signal->end = sim_gpu_clock(&gpu->xccs[0].sim, end);
	}
	__atomic_fetch_sub(&signal->value, 1, __ATOMIC_RELEASE);
	set_event(event);
}
