/* SPDX-License-Identifier: MIT */
/* Why RGP would refuse a file, as far as its documents and the files that it opens tell. */
#ifndef FORMAT_RGP_CHECK_H
#define FORMAT_RGP_CHECK_H

#include "format/markers/survey.h"

/* Numbered on from enum stream_fault. The reader notes them in origin->rgp_faults. */
enum file_fault {
	FAULT_GFX9 = STREAM_FAULT_COUNT,
	FAULT_OLD_VERSION,
	FAULT_CHUNK_COUNT,
	FAULT_UNALIGNED,
	FAULT_NO_TRACE,
	FAULT_ZERO_CLOCK,
	FAULT_ZERO_COUNT,
	FAULT_OTHER_GENERATION,
	FAULT_API,
	FAULT_ENGINE,
	RGP_FAULT_COUNT,
};

/* In origin->rgp_faults: the input is itself an RGP file, and not something made from one. */
#define RGP_FILE_WAS_READ BIT(RGP_FAULT_COUNT)

struct rgp_refusal {
	const char *reason;
	const char *path; /* of the first input that it holds for */
	u32 inputs;
};

struct rgp_verdict {
	bool has_rgp_file;
	struct rgp_refusal refusals[RGP_FAULT_COUNT];
	u32 count;
};

/* Judges the inputs that are RGP files. Of any other it says only if it is gfx9. */
int rgp_check(struct rgp_verdict *verdict, const struct capture *capture, struct diag *diag);

#endif
