/* SPDX-License-Identifier: MIT */
/*
 * The code objects in a file: the file itself, or those in an offload bundle, or in the host
 * program or library that embeds bundles.
 */
#ifndef FORMAT_CODE_EMBEDDED_H
#define FORMAT_CODE_EMBEDDED_H

#include "capture/target.h"
#include "format/packed/spill.h"

struct embedded_object {
	struct source source;
	const struct target *target; /* NULL if it names none that is supported */
	const char *unsupported;     /* else the name of its GPU, or NULL if it names none at all */
	u64 load_size;		     /* of all its segments in memory, as load markers give it */
};

struct embedded_objects {
	VEC(struct embedded_object) list;
};

/* Whether it starts like a file that can hold code objects. */
bool may_embed_code(const struct source *file);

/*
 * Appends the objects in @file. Those of compressed bundles are unpacked into @spill.
 * A damaged one is reported and left out.
 */
int embedded_find(struct spill *spill, const struct source *file, struct embedded_objects *found,
		  struct diag *diag);

#endif
