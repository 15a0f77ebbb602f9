/* SPDX-License-Identifier: MIT */
/* The module's ioctls with their usual arguments. An int result is 0 or a negative errno. */
#ifndef KMOD_CALLS_H
#define KMOD_CALLS_H

#include <linux/sqtrace.h>

#include "support.h"

#define DEVICE_PATH "/dev/sqtrace"
/* Never passes during a test. */
#define LONG_DEADLINE_MS 60000
#define BOTH_UNITS (SQTRACE_ARM_SQTT | SQTRACE_ARM_SPM)

int open_device(void);
struct sqtrace_info get_info(int fd);
int do_pin(int fd, int dmabuf_fd, uint32_t flags, uint32_t phase_offset);
int do_arm(int fd, uint32_t flags, uint32_t deadline_ms);
int do_disarm(int fd, struct sqtrace_disarm *result);
int do_snapshot(int fd, struct sqtrace_snapshot *result,
		struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES]);
int stop_sampler(int fd);
int read_samples(int fd, struct sqtrace_wave_sample *samples, uint32_t capacity,
		 uint32_t timeout_ms, struct sqtrace_read_samples *result);
/* Waits until it has read that many. */
void take_samples(int fd, struct sqtrace_wave_sample *samples, uint32_t count);
struct sqtrace_sampler_totals get_totals(int fd);

/* These two use a file of their own. */
struct sqtrace_info module_info(void);
int module_recover(struct sqtrace_recover *result);

#endif
