/* SPDX-License-Identifier: MIT */
/* Where a row came from: its input, that input's rank, and its GPU. */
#ifndef VIEW_PROVENANCE_H
#define VIEW_PROVENANCE_H

#include "analyze/profile.h"

/*
 * Every file brings its own record of a device. Those of different inputs are taken for one GPU,
 * unless something that both state tells them apart.
 */
struct gpus {
	VEC(u32) devices;   /* the first record of each GPU */
	const char **names; /* for each record: its PCI address, rocprofv3's agent, or a number */
	struct pool pool;
};

/* Fails only with -ENOMEM. Leaves @gpus fit to free. */
int gpus_find(struct gpus *gpus, const struct capture *capture);
void gpus_free(struct gpus *gpus);

struct provenance {
	u32 origin;	 /* NO_INDEX if there are several, or none */
	const char *gpu; /* NULL likewise */
};

#define NO_PROVENANCE ((struct provenance){ .origin = NO_INDEX })

struct provenances {
	struct gpus gpus;
	size_t shared_folder; /* the length of the folder that all the inputs' paths start with */
	/* For each of the profile's; they belong to the pool of @gpus. */
	struct provenance *of_kernel, *of_process;
};

/* As gpus_find(). To free it, free its @gpus. */
int provenances_find(struct provenances *provenances, const struct profile *profile);

struct provenance window_provenance(const struct provenances *provenances,
				    const struct capture *capture, u32 window);
struct provenance dispatch_provenance(const struct provenances *provenances,
				      const struct profile_dispatch *dispatch);

#endif
