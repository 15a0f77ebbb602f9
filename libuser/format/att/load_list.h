/* SPDX-License-Identifier: MIT */
/* Text files that say where code objects were loaded. */
#ifndef FORMAT_ATT_LOAD_LIST_H
#define FORMAT_ATT_LOAD_LIST_H

#include "base/io/source.h"
#include "base/pool.h"

#define LOAD_LIST_SIZE_MAX MIB(16)

struct listed_load {
	const char *name; /* of the file, without its folder */
	u64 address;
	u64 number; /* from rocprofv2's table; else 0 */
	u32 line;
};

/* All zeros is an empty one. */
struct load_list {
	VEC(struct listed_load) loads;
	u64 dispatch; /* from rocprofv2's table; else 0 */
	struct pool pool;
};

/* A file name and a hexadecimal address on each line, however they were typed or saved. */
int load_list_read(struct load_list *list, const struct source *source, struct diag *diag);

/* rocprofv2's: a line about the dispatch, then address, size, number and name on each. */
int load_list_read_rocprofv2(struct load_list *list, const struct source *source,
			     struct diag *diag);

void load_list_free(struct load_list *list);

#endif
