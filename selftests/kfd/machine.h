/* SPDX-License-Identifier: MIT */
/*
 * The simulated machine, which all processes under one simkfd share. It is a folder that holds
 * their /dev and /sys, this description, and what they report.
 */
#ifndef KFD_MACHINE_H
#define KFD_MACHINE_H

#include <limits.h>

#include "sim/sim.h"

#define MACHINE_VARIABLE "SIMKFD_ROOT"
#define MACHINE_FILE "machine"
#define VIOLATIONS_FILE "violations"

#define MAX_XCCS 8
#define FIRST_RENDER_MINOR 128
#define FIRST_GPU_ID 1000

struct machine_gpu {
	char chip[SIM_NAME_SIZE];   /* in sim/chips.c */
	char target[SIM_NAME_SIZE]; /* "gfx942" */
	u32 xccs;
};

struct machine {
	struct machine_gpu gpus[SIM_MAX_GPUS];
	u32 gpu_count;
	char log[PATH_MAX];  /* or empty */
	char tape[PATH_MAX]; /* or empty */
	u32 first_cu;	     /* where an engine's first waves land */
	u32 extra_ms;	     /* added to each dispatch */
	u32 largest_mib;     /* of a VRAM allocation that succeeds; 0 for any */
	u32 write_errors;    /* a bit for each engine of an XCC whose trace fails */
	bool samples;	     /* the driver offers PC sampling, as only AMD's own does */
};

#endif
