// SPDX-License-Identifier: MIT
#include "view/resources.h"

#include "base/number.h"

void add_limit(struct buffer *text, const struct occupancy *occupancy)
{
	static const char *const names[LIMITER_COUNT] = {
		[LIMITER_VGPRS] = "VGPRs",
		[LIMITER_SGPRS] = "SGPRs",
		[LIMITER_LDS] = "LDS",
		[LIMITER_WORKGROUP] = "the workgroup size",
	};
	u32 limiters = occupancy->limiters, slots = occupancy->limits[LIMITER_SLOTS];
	const char *before = "";

	if (occupancy->limiter == LIMITER_SLOTS) {
		buffer_printf(text, "room for %u", slots);
		return;
	}
	for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++) {
		if (limiters & BIT(limiter)) {
			buffer_printf(text, "%s%s", before, names[limiter]);
			before = " and ";
		}
	}
	buffer_printf(text, " allow%s %u of %u",
		      limiters == BIT(LIMITER_LDS) || limiters == BIT(LIMITER_WORKGROUP) ? "s" : "",
		      occupancy->limits[occupancy->limiter], slots);
}

void add_next_needs(struct buffer *text, const struct occupancy *occupancy)
{
	const struct next_wave *next = &occupancy->next;
	const char *before = "at most ";

	if (next->vgprs) {
		buffer_printf(text, "%s%u VGPRs%s", before, next->vgprs,
			      occupancy->resources.agprs && occupancy->target->cdna >= CDNA2
				      ? " (with AGPRs)"
				      : "");
		before = " and ";
	}
	if (next->sgprs) {
		buffer_printf(text, "%s%u SGPRs", before, next->sgprs);
		before = " and ";
	}
	if (next->lds_bytes)
		buffer_printf(text, "%s%s LDS", before, size_text(next->lds_bytes).text);
}

void add_simds(struct buffer *text, const struct profile *profile,
	       const struct profile_kernel *kernel)
{
	struct simd_count there = traced_engines_simds(profile, kernel);

	if (there.simds > kernel->simds)
		buffer_printf(text, "%s SIMD%s of %s%s", count_text(kernel->simds).text,
			      plural(kernel->simds), there.is_typical ? "a typical " : "",
			      count_text(there.simds).text);
	else
		buffer_printf(text, "%s SIMD%s", count_text(kernel->simds).text,
			      plural(kernel->simds));
}
