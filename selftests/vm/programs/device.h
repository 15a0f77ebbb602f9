/* SPDX-License-Identifier: MIT */
/* For the programs that run in the guest. These exit on failure. */
#ifndef VM_DEVICE_H
#define VM_DEVICE_H

#include "base/util.h"
#include "sim/control.h"

struct sim_state device_state(u32 slot);
/* Opens the render node of the simulated GPU in that slot. */
int device_open(u32 slot);
u32 number_argument(const char *text);

#endif
