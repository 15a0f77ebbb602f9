/* SPDX-License-Identifier: MIT */
/* The part of ROCm's runtime that a profiler sees from outside: its list of code objects. */
#ifndef VM_RUNTIME_H
#define VM_RUNTIME_H

#include "base/util.h"

#pragma GCC visibility push(default)
/* Lists the file by its path, or as a copy in this process's memory. Exits on failure. */
void runtime_load(const char *path, u64 load_address, bool from_memory);
void runtime_unload_all(void);
bool runtime_has_code(void);
/* Whether another process has read the list, which has code, since this was last true. */
bool runtime_was_read(void);
#pragma GCC visibility pop

#endif
