/* SPDX-License-Identifier: MIT */
/* What mpirun, srun and their like tell a process that they start. */
#ifndef TOOLS_CMD_RECORD_LAUNCHER_H
#define TOOLS_CMD_RECORD_LAUNCHER_H

#include "base/util.h"

struct launcher {
	u32 rank; /* NO_INDEX unless it is one of several */
	u32 key;  /* equal for all ranks; differs between jobs as far as the launcher shows */
};

/* Recorders that pass a different @purpose get a different key. */
struct launcher launcher_ask(const char *purpose);

#endif
