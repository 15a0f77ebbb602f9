/* SPDX-License-Identifier: MIT */
/* The steps of "doctor --self-test". Each opens its GPU, and leaves it as it was. */
#ifndef TOOLS_CMD_DOCTOR_STEPS_H
#define TOOLS_CMD_DOCTOR_STEPS_H

#include "cmd/doctor/doctor.h"
#include "record/recorder.h"

#define TRIAL_WINDOW_NS (20 * NSEC_PER_MSEC)
#define TRIAL_BUFFER_SIZE MIB(1)

struct trial {
	struct doctor *doctor;
	struct gpu_node node;
	struct diag diag; /* its error text becomes the step's detail, even on success */
	bool saw_waves;	  /* in an earlier step */
};

#define trial_result(trial, result, ...) (diag_set(&(trial)->diag, __VA_ARGS__), (result))

#define trial_fact(trial, name, ...) \
	doctor_add((trial)->doctor, name, RESULT_INFO, NULL, __VA_ARGS__)

/* A tracer of the self-test's own jobs, which are idle packets with no shader. */
struct rig {
	struct gpu gpu;
	struct module module;
	struct tracer tracer;
	struct window_timer timer;
	struct window_result result;
	struct capture capture; /* of the last window */
};

/* Call rig_close() even if this fails. */
int rig_open(struct rig *rig, struct trial *trial, enum recorder_event event, u64 window_ns);
void rig_close(struct rig *rig, struct trial *trial);

/* Traces a HIP kernel through the agent, which needs neither root nor the module. */
enum doctor_result try_rocm(struct trial *trial);

/* These leave other programs' work alone. */
enum doctor_result try_registers(struct trial *trial);
enum doctor_result try_idle_job(struct trial *trial);
enum doctor_result try_counters(struct trial *trial);
enum doctor_result try_own_trace(struct trial *trial);
enum doctor_result try_interference(struct trial *trial);
enum doctor_result try_kill(struct trial *trial);
enum doctor_result try_memory_pressure(struct trial *trial);

/* These record every process. */
enum doctor_result try_samples(struct trial *trial);
enum doctor_result try_other_processes(struct trial *trial);

#endif
