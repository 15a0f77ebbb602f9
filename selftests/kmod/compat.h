/* SPDX-License-Identifier: MIT */
/* What compat_test and its 32-bit caller send each other. */
#ifndef KMOD_COMPAT_H
#define KMOD_COMPAT_H

#include <linux/sqtrace.h>

#define COMPAT_SAMPLES 4

/* The caller reads this from its standard input, makes each call in order, and writes it back. */
struct compat_session {
	struct sqtrace_attach attach;
	struct sqtrace_pin pin;
	struct sqtrace_sampler sampler;
	struct sqtrace_read_samples read;
	struct sqtrace_arm arm;
	struct sqtrace_disarm disarm;
	struct sqtrace_snapshot snapshot;
	struct sqtrace_recover recover;
	struct sqtrace_info info;

	struct sqtrace_wave_sample samples[COMPAT_SAMPLES];
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	__s32 device_fd;
	/* The first error, as a negative errno. */
	__s32 result;
};

#endif
