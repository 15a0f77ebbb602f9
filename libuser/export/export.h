/* SPDX-License-Identifier: MIT */
/* A profile in the formats of other tools. Each shows what the capture lacks as well as what it holds. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "analyze/health.h"
#include "analyze/profile.h"
#include "base/output.h"
#include "code/symbolize/inspect.h"
#include "code/symbolize/listing.h"

struct exporter {
	const struct profile *profile; /* with the parts that the format asks for */
	struct health *health;	       /* a format that reads the counters adds them */
	struct inspector *inspector;
	struct listings *listings;
	struct progress *progress; /* may be NULL */
	struct output *output;
	struct diag *diag;
};

#define STATS_CSV_PARTS 0
int export_stats_csv(const struct exporter *exporter);

#define STACK_PARTS PROFILE_REASONS
int export_folded(const struct exporter *exporter);
int export_pprof(const struct exporter *exporter);

#define PERFETTO_PARTS PROFILE_MARKERS
int export_perfetto(const struct exporter *exporter);

#define HTML_PARTS (PROFILE_REASONS | PROFILE_OCCUPANCY)
int export_html(const struct exporter *exporter);

/* What a reader must know before trusting the figures; empty if nothing. */
struct caveat {
	char text[256];
};

struct caveat export_caveat(const struct exporter *exporter);

#endif
