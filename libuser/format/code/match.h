/* SPDX-License-Identifier: MIT */
/*
 * Loose code is code that nothing ties to a trace: an unnumbered NAME.hsaco, a bundle for several
 * GPUs, a host program. Where waves ran without code, each loose object is tried in that place,
 * and one is used only if it fits the instructions that ran.
 */
#ifndef FORMAT_CODE_MATCH_H
#define FORMAT_CODE_MATCH_H

#include "format/code/embedded.h"
#include "format/reader.h"

struct loose_file {
	struct source source;
	struct embedded_objects objects; /* once @searched */
	bool searched;
	bool fits;	    /* some trace */
	const char *misfit; /* a trace that it was tried on, or NULL */
};

/* All zeros is an empty set. */
struct loose_code {
	VEC(struct loose_file) files;
};

/* @file is searched for code objects only when a trace lacks some. */
int loose_code_add(struct loose_code *code, const struct source *file, struct diag *diag);

/* Names the files that were not used, and why. */
void loose_code_tell(const struct loose_code *code, const struct reading *reading);
void loose_code_free(struct loose_code *code);

/*
 * Adds the code that the streams from @first_stream on lack, out of the files that the user named
 * or else out of @beside, which may be NULL.
 */
int code_match(struct reading *reading, u32 first_stream, struct loose_code *beside);

#endif
