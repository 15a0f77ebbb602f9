/* SPDX-License-Identifier: MIT */
/* The steps of "doctor --self-test". Each opens its GPU, and leaves it as it was. */
#ifndef TOOLS_CMD_DOCTOR_STEPS_H
#define TOOLS_CMD_DOCTOR_STEPS_H

#include "cmd/doctor/doctor.h"
#include "record/recorder.h"

#define TRIAL_WINDOW_NS (20 * NSEC_PER_MSEC)
#define TRIAL_BUFFER_SIZE MIB(1)

struct trial {
	struct gpu_node node;
	struct diag diag; /* its error text becomes the step's detail, even on success */
	bool saw_waves;	  /* in an earlier step */
};

#define trial_result(trial, result, ...) (diag_set(&(trial)->diag, __VA_ARGS__), (result))

/* These steps trace only the tracer's own jobs. */
enum doctor_result try_own_trace(struct trial *trial);
enum doctor_result try_counters(struct trial *trial);
enum doctor_result try_kill(struct trial *trial);
enum doctor_result try_memory_pressure(struct trial *trial);

#endif
