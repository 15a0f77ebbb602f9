/* SPDX-License-Identifier: MIT */
/* A profile in the formats of other tools. Each shows what the capture lacks as well as what it holds. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "base/io/output.h"
#include "code/symbolize/listing.h"
#include "view/caveat.h"

struct comparison;

struct messages {
	VEC(const char *) texts;
	struct pool pool;
};

struct exporter {
	struct analysis *analysis;     /* with the parts that the format asks for */
	const struct profile *profile; /* its profile */
	struct listings *listings;
	const struct messages *messages; /* what the user has been told of the inputs */
	struct output *output;
	struct diag *diag;
};

#define STATS_CSV_PARTS 0
int export_stats_csv(const struct exporter *exporter);

#define STACK_PARTS (PROFILE_REASONS | PROFILE_CALLS | PROFILE_WAVES | PROFILE_LAUNCHED)
/* Without host frames, a stack starts at its kernel, and following the waves would only take time. */
static inline u32 stack_parts(const struct capture *capture)
{
	return capture->frames.count ? STACK_PARTS : PROFILE_REASONS;
}

int export_folded(const struct exporter *exporter);
int export_pprof(const struct exporter *exporter);

u32 perfetto_parts(const struct profile_filter *filter);
int export_perfetto(const struct exporter *exporter);

int export_summary(const struct exporter *exporter); /* needs SUMMARY_PARTS */

#define HTML_PLOT_STEPS 240
u32 html_parts(void);
int export_html(const struct exporter *exporter);
/* The same, or with a @comparison the page of its two captures. */
int export_html_page(const struct exporter *exporter, struct comparison *comparison);

#endif
