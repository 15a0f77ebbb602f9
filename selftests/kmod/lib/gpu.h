/* SPDX-License-Identifier: MIT */
/* Simulated GPUs, as a test plugs them in, breaks them and asks what happened. */
#ifndef KMOD_GPU_H
#define KMOD_GPU_H

#include "sim/control.h"
#include "support.h"

/* A GPU is known by its state when it was plugged in. */
struct sim_state gpu_plug(const char *chip, uint32_t flags);
void gpu_unplug(const struct sim_state *gpu);
struct sim_state gpu_now(const struct sim_state *gpu);
/* A value of 0 clears the fault. */
void gpu_fault(const struct sim_state *gpu, enum sim_fault_kind kind, uint32_t value);
/* Lets @skip calls through, and spoils the next @times, or with 0 all that follow. */
void gpu_fault_after(const struct sim_state *gpu, enum sim_fault_kind kind, uint32_t value,
		     uint32_t skip, uint32_t times);
void gpu_fault_once(const struct sim_state *gpu, enum sim_fault_kind kind, uint32_t value,
		    uint32_t skip);
void gpu_reset(const struct sim_state *gpu, uint32_t flags);
int gpu_open_node(const struct sim_state *gpu);
int gpu_open_debugfs(const struct sim_state *gpu, const char *name, int mode);

struct sim_verdict gpus_verdict(void);
/*
 * Waits until the module holds nothing and every GPU is as it was found. If that never happens, or
 * a simulated GPU saw a violation, says what is wrong.
 */
bool gpus_are_clean(void);
/* Takes away whatever a test left behind, so that its failure does not spread. */
void gpus_clear(uint32_t slots_to_keep);
uint32_t gpus_present(void);

#endif
