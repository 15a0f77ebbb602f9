// SPDX-License-Identifier: MIT
#include "cmd/record/launcher.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/number.h"

/* One launcher often runs inside another, so the usual inner ones come first. */
static const struct {
	const char *rank, *size, *job;
} variables[] = {
	{ "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID" },
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE" },
	{ "PMI_RANK", "PMI_SIZE", "PMI_JOBID" }, /* MPICH and its relatives */
	{ "PALS_RANKID", "PMI_SIZE", "PALS_APID" },
	{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID" },
	{ "SLURM_PROCID", "SLURM_NTASKS", "SLURM_STEP_ID" },
};

static const char *value_of(const char *variable)
{
	return getenv(variable) ?: "";
}

static u32 mix(u32 key, const char *text)
{
	u64 both[] = { key, hash_bytes(text, strlen(text)).low };

	return (u32)hash_bytes(both, sizeof(both)).low;
}

struct launcher launcher_ask(const char *purpose)
{
	u32 key = mix(mix(0, purpose), value_of("SLURM_JOB_ID"));

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *size = value_of(variables[i].size);
		u64 rank;

		if (!parse_u64(value_of(variables[i].rank), &rank) || rank >= NO_INDEX ||
		    !strcmp(size, "1"))
			continue;
		return (struct launcher){ (u32)rank,
					  mix(mix(key, size), value_of(variables[i].job)) };
	}
	return (struct launcher){ NO_INDEX, key };
}
