/* SPDX-License-Identifier: MIT */
/* The code objects of a trace, and the files that say where they were loaded and ran. */
#ifndef TRACES_PROGRAM_H
#define TRACES_PROGRAM_H

#include "base/map.h"
#include "base/pool.h"
#include "code/object/image.h"

struct program_object {
	const char *path;
	struct code_image *image;
	u64 base;
	bool listed; /* in load_addresses.txt */
};

struct hot_spot {
	u64 pc;
	u64 cycles;
};

struct program {
	const char *folder;
	VEC(struct program_object) objects;
	VEC(struct hot_spot) hot_spots;
	struct map hot_spot_at;
	struct pool pool;
};

/* Adds code_object_N.out from @source, which is assembly or OpenCL C. @define may be NULL. */
int program_compile(struct program *program, const struct target *target, const char *source,
		    const char *define, struct program_object **result, struct diag *diag);

/* NULL if no object has the symbol. The latest object wins. */
const struct program_object *program_find(const struct program *program, const char *name,
					  u64 *vaddr);

int program_add_cycles(struct program *program, u64 pc, u64 cycles);

/* Writes load_addresses.txt, and pcs.txt if anything was played. */
int program_write_lists(const struct program *program, struct diag *diag);

void program_free(struct program *program);

#endif
