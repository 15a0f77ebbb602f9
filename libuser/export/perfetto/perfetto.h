/* SPDX-License-Identifier: MIT */
/* Between the files of the Perfetto export. */
#ifndef EXPORT_PERFETTO_PERFETTO_H
#define EXPORT_PERFETTO_PERFETTO_H

#include "export/export.h"
#include "export/perfetto/track.h"
#include "timeline/timeline.h"

/* The tracks under a device, from the top. */
enum {
	KEY_LOSSES,
	KEY_WINDOWS,
	KEY_MARKERS,
	KEY_OTHER_MARKERS,
	KEY_DISPATCHES,
	KEY_SAMPLES,
	KEY_COUNTERS,
	KEY_ENGINES
};

struct perfetto {
	const struct exporter *exporter;
	const struct profile *profile;
	const struct capture *capture;
	struct tracks tracks;
	bool *shown_windows; /* by the filter */
};

static inline bool shows_time(const struct perfetto *perfetto, u64 begin_ns, u64 end_ns)
{
	const struct profile_filter *filter = &perfetto->profile->filter;

	return !filter->by_time || (begin_ns < filter->end_ns && end_ns >= filter->begin_ns);
}

/* One of the tracks of a window's device. */
u32 window_track(struct perfetto *perfetto, u32 index, u32 key, const char *name);
u32 losses_track(struct perfetto *perfetto, u32 window);

const char *kernel_label(const struct profile *profile, u32 kernel);

/* streams.c */
int write_streams(struct perfetto *perfetto);

#endif
