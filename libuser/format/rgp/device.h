/* SPDX-License-Identifier: MIT */
/* A device as RGP describes it, and back. */
#ifndef FORMAT_RGP_DEVICE_H
#define FORMAT_RGP_DEVICE_H

#include "format/rgp/layout.h"

/* @engines is how many the window's streams need. No clock is left at zero. */
void rgp_asic_from_device(struct rgp_asic *asic, const struct device *device,
			  const struct window *window, u32 engines);

/* NULL for a GPU that is not known. *@exact tells whether more than its generation is. */
const struct target *rgp_asic_target(const struct rgp_asic *asic, bool *exact);

void rgp_device_from_asic(struct device *device, const struct rgp_asic *asic,
			  const struct target *target);

/* The version of a generation's trace format, as a trace's description gives it. */
u32 rgp_trace_version(enum generation generation);
const struct target *rgp_trace_version_target(u32 version);

/* RDF numbers the types of memory in order. This gives the classic file's number. */
u32 rgp_memory_type_of_rdf(u32 rdf_type);

#endif
