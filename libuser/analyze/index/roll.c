// SPDX-License-Identifier: MIT
/* Numbers the traced waves, and lists what a checkpoint must hold of them. */
#include "analyze/index/build.h"

/* Moves it to the front. Waves whose launch is not shown are told apart by where they start. */
static struct roll_launch *use_launch(struct roll *roll, u32 dispatch, u32 site)
{
	struct roll_launch *launches = roll->launches, used = { dispatch, site, 0, 0 };
	u32 place = 0;

	for (; place < ROLL_LAUNCHES - 1; place++) {
		if (launches[place].dispatch == dispatch &&
		    (dispatch != NO_INDEX || launches[place].site == site)) {
			used = launches[place];
			break;
		}
	}
	memmove(launches + 1, launches, place * sizeof(*launches));
	*launches = used;
	return launches;
}

/* As in barriers.c, waves that begin together are ranked by their SIMDs. */
static void begin_wave(struct roll *roll, const struct trace_wave *wave)
{
	struct roll_launch *launch = use_launch(roll, wave->dispatch, wave->site);
	struct roll_wave new = { .is_alive = true,
				 .wave = *wave,
				 .serial = roll->serials++,
				 .rank = launch->begun++,
				 .group_waves = launch->group_waves };

	for (struct roll_wave *other = roll->waves; other < roll->waves + TRACE_TRACKS; other++) {
		if (other->is_alive && other->wave.begin == wave->begin &&
		    other->wave.dispatch == wave->dispatch && other->wave.simd > wave->simd) {
			other->rank++;
			new.rank--;
		}
	}
	roll->waves[wave->track] = new;
}

void roll_take_event(struct roll *roll, const struct trace_event *event)
{
	if (event->kind == TRACE_DISPATCH)
		use_launch(roll, event->dispatch.index, NO_SITE)->group_waves =
			(u32)min(gfx9_group_waves(&event->dispatch), (u64)TRACE_TRACKS);
	else if (event->kind == TRACE_WAVE_BEGIN && event->wave.track != NO_TRACK)
		begin_wave(roll, &event->wave);
	else if (event->kind == TRACE_WAVE_END && event->wave.track != NO_TRACK)
		roll->waves[event->wave.track].is_alive = false;
}

static void carry_in_flight(struct carrier *carrier, struct in_flight *in_flight)
{
	carry_before(carrier, in_flight, rings);
	for (u32 counter = 0; counter < WAIT_COUNTER_COUNT; counter++) {
		struct issued_access *ring = in_flight->rings[counter];

		for (u32 age = 1; age <= in_flight_count(in_flight, counter); age++)
			carry_value(carrier,
				    ring[(in_flight->raised[counter] - age) % MOST_IN_FLIGHT]);
	}
}

void list_wave_states(struct carrier *carrier, void *context)
{
	struct wave_states *states = context;

	carry_value(carrier, *states->roll);
	for (u32 track = 0; track < TRACE_TRACKS; track++) {
		struct traced_wave *wave = states->waves[track];
		bool is_followed = wave;

		carry_value(carrier, is_followed);
		if (!wave || !is_followed) {
			states->waves[track] = NULL;
			continue;
		}
		carry_value(carrier, wave->reached);
		carry(carrier, &wave->last, sizeof(void *));
		carry_before(carrier, wave->past, in_flight);
		carry_in_flight(carrier, &wave->past->in_flight);
	}
}
