/* SPDX-License-Identifier: MIT */
/* The first items of a capture that is recorded on this machine. */
#ifndef RECORD_ORIGIN_H
#define RECORD_ORIGIN_H

#include "capture/capture.h"

/* Adds an origin that describes this machine. @path is the capture's. Both strings are copied. */
int origin_add_local(struct capture *capture, const char *path, const char *command,
		     struct diag *diag);

int origin_add_device(struct capture *capture, const struct device *device, struct diag *diag);

/* Adds a process to the latest origin. @command is copied. */
int origin_add_process(struct capture *capture, u32 pid, const char *command, struct diag *diag);

#endif
