/* SPDX-License-Identifier: MIT */
/*
 * A tape is a folder laid out like a capture: .att files, code objects, load_addresses.txt, and
 * perhaps pcs.txt, with a hexadecimal address and a weight on each line. These exit on failure.
 */
#ifndef VM_TAPE_H
#define VM_TAPE_H

#include "base/util.h"

void tape_load_code(const char *folder, bool from_memory);
/* Queues each dispatch for a window of its own, or several if the GPU has too few engines. */
void tape_queue_traces(int gpu, const char *folder, u32 flags);
/* Without pcs.txt there are no waves. */
void tape_start_waves(int gpu, const char *folder, u32 share);
void tape_stop_waves(int gpu);

#endif
