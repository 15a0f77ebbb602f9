/* SPDX-License-Identifier: MIT */
/* Files for AMD's Radeon GPU Profiler. One holds one window. */
#ifndef FORMAT_RGP_RGP_H
#define FORMAT_RGP_RGP_H

#include "format/selection.h"

#define RGP_SUFFIX ".rgp"
/* More files than this are written only for windows that were asked for. */
#define RGP_FILES_MAX 16

#define RGP_GFX9_REFUSAL \
	"RGP never opens gfx9 (Vega, Instinct); convert to .pftrace for a timeline in Perfetto, or to .html"

enum rgp_spm {
	RGP_SPM_AS_IS,	 /* whichever kinds the capture holds */
	RGP_SPM_RAW,	 /* the counters themselves */
	RGP_SPM_DERIVED, /* hit rates, for RGP 2.6 and later */
};

/* All zeros gives the defaults. */
struct rgp_options {
	enum rgp_spm spm;
	struct selection windows;
};

/*
 * Writes the first window that has waves to @path, "x.rgp", and later ones to "x.2.rgp" and so on.
 * An RDNA trace gets the markers that it lacks. Each file appears whole or not at all.
 * What RGP cannot hold or will refuse is told to @diag.
 */
int rgp_write(const struct capture *capture, const char *path, const struct rgp_options *options,
	      struct diag *diag);

#endif
